"""∝ and + const: the ratio, or the difference, is the same at a second value of the variable."""

from everystep.checker import tree as t
from everystep.checker.shapes import SCALAR
from everystep.checker.tree import Expr
from everystep.checker.verdicts import Malformed
from everystep.notes.latex import syntax as x
from everystep.notes.latex.syntax import Symbol, Syntax
from everystep.notes.latex.tokens import Unread
from everystep.notes.meaning import names, overloads, probability
from everystep.notes.meaning.scope import Quantity
from everystep.notes.steps.doubts import listing
from everystep.notes.steps.trials import Outcome, Step, Trial, failure, unknown


def is_loose(trial: Trial, step: Step) -> bool:
    constant = any(trial.sides[member].remarks.has_constant for member in step.members)
    return constant or step.link.relation == r"\propto"


def attempt(trial: Trial, step: Step) -> Outcome:
    try:
        left, right = trial.value(step.link.left), trial.value(step.link.right)
    except (Unread, Malformed, RecursionError) as error:
        return Outcome(failure(error))
    if step.premises or step.link.relation not in ("=", r"\propto"):
        return unknown("a constant or a factor left out is read only in an equation")
    is_ratio = step.link.relation == r"\propto"
    if is_ratio and {left.shape, right.shape} != {SCALAR}:
        return unknown("∝ is read only between scalars")

    def varying(variables: list[Quantity]) -> Outcome:
        moved = _moved(trial, variables, left.expr, right.expr)
        join = t.Mul if is_ratio else t.Add
        return trial.judged(
            t.Relation("=", join((left.expr, moved[1])), join((moved[0], right.expr)))
        )

    if stated := _stated(trial, trial.links[0].left.syntax):
        return varying(stated)
    shared = _shared(trial, left.expr, right.expr)
    if not shared:
        return unknown("the two sides share no variable: define the left side")
    if (whole := varying(shared)).verdict.accepted or len(shared) == 1:
        return whole
    holding = [q.name for q in shared if not varying([q]).verdict.fault]
    if not holding:
        return whole
    name = names.shown(holding[0])
    return unknown(f"it may hold in {listing(holding)}: name the variable, as in p({name}) ∝ …")


def _stated(trial: Trial, first: Syntax | None) -> list[Quantity]:
    """The chain starts with p(w | D), or its logarithm, so it is about w."""
    while isinstance(first, x.Application) and first.head.stem in ("log", "ln"):
        first = first.bracket.items[0]
    if not isinstance(first, x.Application):
        return []
    if not (probability.is_probability(first.head) or overloads.definition_of(trial.c, first)):
        return []
    signs = first.bracket.separators
    count = next((k + 1 for k, sign in enumerate(signs) if sign != ","), len(signs) + 1)
    found = [names.find(trial.c, i) if isinstance(i, Symbol) else None for i in first.bracket.items]
    whole = [f[0] for f in found[:count] if f and not f[1] and _can_vary(f[0])]
    return whole if len(whole) == count else []


def _shared(trial: Trial, left: Expr, right: Expr) -> list[Quantity]:
    first, second = trial.scope.reach(left.free), trial.scope.reach(right.free)
    return [e for n, e in first.items() if n in second and isinstance(e, Quantity) and _can_vary(e)]


def _can_vary(quantity: Quantity) -> bool:
    sized = all(axis.size is not None for axis in quantity.axes) and len(quantity.axes) <= 2
    return sized and not quantity.body and not quantity.is_size


def _moved(trial: Trial, variables: list[Quantity], *sides: Expr) -> list[Expr]:
    moved = list(sides)
    for variable in variables:
        copy = trial.scope.new_quantity(variable.name.strip() + "′", variable.axes)
        copy.domain, copy.origin = variable.domain, variable.origin
        copy.symmetric, copy.positive_definite = variable.symmetric, variable.positive_definite
        if any(variable.name in fact.condition.free for fact in trial.scope.facts):
            copy.doubt = f"the assumptions on {names.shown(variable.name)} were not used for ∝"
        moved = [t.At(side, variable.name, t.Ref(copy.name)) for side in moved]
    return moved
