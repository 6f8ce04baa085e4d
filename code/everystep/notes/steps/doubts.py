"""Reasons not to trust a verdict: real notes lean on their prose."""

from __future__ import annotations

from collections.abc import Iterator

from everystep.checker import tree as t
from everystep.checker.tree import ZERO
from everystep.notes.latex.chains import Member
from everystep.notes.meaning.names import shown
from everystep.notes.meaning.scope import Differentiated, Entity, Formula, Origin, Quantity
from everystep.notes.meaning.theories import Setting
from everystep.notes.steps.trials import Step, Trial


def listing(names: list[str]) -> str:
    *others, last = list(dict.fromkeys(map(shown, names)))
    return f"{', '.join(others)} and {last}" if others else last


def one_sided(trial: Trial, step: Step) -> list[str]:
    """The names, never declared or defined, that stand on one side only."""
    left, right = (_undeclared(trial, half) for half in step.halves)
    return [name for key, name in (left | right).items() if (key in left) != (key in right)]


def _undeclared(trial: Trial, members: list[Member]) -> dict[object, str]:
    found = (item for member in members for item in trial.sides[member].remarks.undeclared.items())
    return {key: name for key, name in found if not getattr(key, "is_size", False)}


def against_a_fault(trial: Trial, step: Step, setting: Setting, insists: bool) -> Iterator[str]:
    """What could explain a failure, the most useful first."""
    yield from _hollow(trial, step, setting)
    reached = setting.entities.values()
    for derivative in _derivatives(trial, step, setting):
        for entity in trial.scope.reach(derivative.body.free).values():
            if _is_undefined_function(entity):
                yield f"{shown(entity.name)} is differentiated but never defined: define it"
    for node in (node for tree in (setting.statement, *_bodies(setting)) for node in tree.walk()):
        if isinstance(node, t.Call) and node.primes:
            if _is_undefined_function(setting.entities.get(node.name)):
                yield f"{shown(node.name)} is differentiated but never defined: define it"
    yield from (entity.doubt for entity in reached if entity.doubt)
    for concerned, doubt in trial.scope.lost_assumptions:
        if concerned is None or concerned & {name.strip() for name in setting.entities}:
            yield doubt
    if not insists and (names := one_sided(trial, step)):
        stand, them = ("stands", "it") if len(set(map(shown, names))) == 1 else ("stand", "them")
        yield f"{listing(names)} {stand} on one side only: define or declare {them}"
    for member in step.members:
        yield from trial.sides[member].remarks.doubts
    yield from filter(None, [trial.unread_qualifier])
    yield from _unstated_sizes(trial, step, setting)


def against_a_proof(trial: Trial, step: Step, setting: Setting) -> str | None:
    """A derivative that is 0 only because nothing was defined proves nothing."""
    return next(_hollow(trial, step, setting), None)


def _is_undefined_function(entity: Entity | None) -> bool:
    return isinstance(entity, Formula) and entity.body is None


def _bodies(setting: Setting) -> list[t.Expr]:
    return [entity.body for entity in setting.entities.values() if entity.body]


def _derivatives(trial: Trial, step: Step, setting: Setting) -> list[Differentiated]:
    written = [d for member in step.members for d in trial.sides[member].remarks.derivatives]
    return written + [d for entity in setting.entities.values() for d in entity.derivatives]


def _hollow(trial: Trial, step: Step, setting: Setting) -> Iterator[str]:
    """The derivatives whose bodies do not reach their variables, unless that is plainly meant."""
    reach = {d: trial.scope.reach(d.body.free) for d in _derivatives(trial, step, setting)}
    live = {d.variable for d, reached in reach.items() if d.variable in reached}
    is_zero = any(trial.value(member).expr == ZERO for member in step.members)
    for derivative, reached in reach.items():
        if derivative.variable in reached:
            continue
        loose = [e.name for e in reached.values() if _may_hide_more(e)]
        is_term = not derivative.is_name or not loose
        if (derivative.variable in live and is_term) or (is_zero and not loose) or not reached:
            continue
        variable = shown(derivative.variable)
        if loose:
            yield f"nothing says how {listing(loose[:3])} depends on {variable}: define it"
        else:
            yield f"by the definitions given, what is differentiated does not depend on {variable}"


def _may_hide_more(entity: Entity) -> bool:
    return entity.origin is Origin.INFERRED and not getattr(entity, "is_size", False)


def _unstated_sizes(trial: Trial, step: Step, setting: Setting) -> Iterator[str]:
    """tr I = n is right if the prose says that I is n × n."""
    if not any(placeholder in trial.scope.sizes for placeholder in setting.invented):
        return
    left, right = (
        trial.scope.reach(
            n for m in half for n in trial.scope.sizes.resolved(trial.value(m).expr).free
        )
        for half in step.halves
    )
    for name in sorted(left.keys() ^ right.keys()):
        entity = trial.scope.entities[name]
        if isinstance(entity, Quantity) and entity.is_size:
            yield f"{shown(name)} may be a size that is never stated: declare the shapes or bounds"
