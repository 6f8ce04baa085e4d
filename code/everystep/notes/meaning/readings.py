"""The fair readings of a step, as claims for the checker. The usual one comes first."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice, product

from everystep.checker.language import tree as t
from everystep.checker.language.theory import Theory
from everystep.checker.language.verdicts import Malformed
from everystep.notes.diagnostics import Meaning
from everystep.notes.latex import syntax as x
from everystep.notes.latex.chains import Chain, Link, Member
from everystep.notes.latex.syntax import Syntax
from everystep.notes.latex.tokens import too_deep
from everystep.notes.meaning import (
    conditionals,
    expansions,
    glossary,
    moments,
    proportions,
    replay,
    rewriting,
)
from everystep.notes.meaning.doubts import Doubts, Scrutiny
from everystep.notes.meaning.environment import Given, Role
from everystep.notes.meaning.expansions import Expansion
from everystep.notes.meaning.premises import Premises
from everystep.notes.meaning.proportions import Loose
from everystep.notes.meaning.step import Step
from everystep.notes.meaning.translation import conditions
from everystep.notes.meaning.translation.context import Conventions
from everystep.notes.meaning.translation.scope import Formula, Quantity
from everystep.notes.meaning.translation.sides import Sides
from everystep.notes.meaning.translation.theories import Setting, Supposing
from everystep.notes.reasons import Reason, Unread, listing, reason

_MOST_PARSES = 6


@dataclass(frozen=True)
class Manner:
    """One way to read a step. `note` says how it departs from the usual one."""

    note: Reason | None = None
    proves: bool = True  # if not, a step that holds so is excused, and `note` is the reason
    refutes: bool = True
    is_surprising: bool = False  # the author should make sure that it is what they mean
    is_slow: bool = False  # it needs quadrature, and is the one that can refute
    parses: tuple[tuple[Member, Syntax], ...] = ()
    conventions: Conventions = Conventions()
    supposing: Supposing = Supposing()
    afresh: bool = False  # without what earlier sections said, and what earlier use showed
    assumes: bool = True  # whether % assume counts
    varying: int | None = None  # under ∝, the one variable that moves


USUAL = Manner()


@dataclass(frozen=True)
class Reading:
    manner: Manner
    claim: t.Claim
    theory: Theory
    sides: tuple[t.Expr, t.Expr]  # of the link itself, which a repair would change
    givens: tuple[Given, ...]  # those that it reaches and may lean on
    names: tuple[Meaning, ...]
    doubts: Doubts
    loose: Loose | Expansion | None = None
    others: tuple[Manner, ...] = field(default=(), repr=False)

    def with_sides(
        self, left: t.Expr, right: t.Expr, operator: t.Operator | None = None
    ) -> t.Claim:
        """The claim, had the link been written so."""
        if self.loose:
            return self.loose.claim(left, right)
        if isinstance(self.claim, t.Relation):
            return t.Relation(operator or self.claim.operator, left, right)
        assert isinstance(self.claim.conclusion, t.Relation)
        conclusion = t.Relation(operator or self.claim.conclusion.operator, left, right)
        return replace(self.claim, conclusion=conclusion)


def read(step: Step, premises: Premises, manner: Manner = USUAL) -> Reading:
    """Raises `Unread` or `Meaningless` if it cannot be read so."""
    try:
        return _read(step, premises, manner)
    except Malformed as error:  # while its theory was put together
        raise Unread("checker", said=str(error)) from None
    except RecursionError:
        raise too_deep() from None


def _read(step: Step, premises: Premises, manner: Manner) -> Reading:
    parses = dict(manner.parses)
    typed = {
        member: replace(
            member, syntax=rewriting.rewritten(parses.get(member, member.syntax), premises.rewrites)
        )
        if member.syntax
        else member
        for member in step.members
    }
    played = _replayed(step, premises, manner, list(typed.values()))
    members = {member: played.member(own) for member, own in typed.items()}
    *given, link = (
        Link(members[a], sign, members[b]) for a, sign, b in (*step.antecedents, step.link)
    )
    sides = Sides(played.scope, [*given, link], played.shaped(step.chain), manner.conventions)
    left, right = sides.value(link.left), sides.value(link.right)
    head = played.member(step.chain.head or step.chain.members[0])
    series = expansions.expansion(sides, link, bool(given))
    proportion = proportions.loose(sides, link, head, bool(given), manner.varying)
    loose = proportion or series
    if proportion and series:
        raise Unread("order-of-growth")
    claim: t.Claim = loose.claim(left.expr, right.expr) if loose else sides.relation(link)
    pair = (left.expr, right.expr) if loose else (claim.children[0], claim.children[1])
    if given:
        premise = conditions.all_of([sides.relation(one) for one in given])
        both_ways = step.arrow is not None and step.arrow.relation == r"\iff"
        claim = t.Implication(premise, sides.relation(link), both_ways)
    setting = Setting(played.scope, claim, sides.c.ranges, manner.supposing)
    assert isinstance(setting.statement, t.Relation | t.Implication)
    first, second = ([members[member] for member in half] for half in step.halves)
    scrutiny = Scrutiny(sides, (first, second), setting)
    reached = (*scrutiny.givens(), *(rewrite.given for rewrite in premises.rewrites))
    settled = [setting.settled(side) for side in pair if isinstance(side, t.Expr)]
    return Reading(
        manner,
        setting.statement,
        setting.theory,
        (settled[0], settled[1]),
        tuple(sorted(set(reached), key=lambda given: given.turn)),
        glossary.meanings(setting),
        scrutiny.doubts(series),
        loose,
        tuple(_other_manners(scrutiny, proportion, manner)),
    )


def _replayed(
    step: Step, premises: Premises, manner: Manner, members: list[Member]
) -> replay.Replay:
    environment = step.environment
    written = [*step.written, *(member.syntax for member in members if member.syntax)]
    givens = replay.bearing_on(environment, written, [*premises.formulas, *premises.assumed])
    givens = [given for given in givens if manner.assumes or given.role is not Role.ASSUMPTION]
    if manner.afresh:
        environment = replace(environment, ranks={})
        is_far = [g.section != environment.section and g.role is Role.DECLARATION for g in givens]
        givens = [given for given, far in zip(givens, is_far, strict=True) if not far]
    relations = (
        ("=",) * (len(members) - 1)
        if step.link.relation == "=" and not step.antecedents
        else ("<",)
    )
    return replay.Replay(environment, Chain(tuple(members), relations, True), givens)


def grouped_otherwise(step: Step) -> Iterator[Manner]:
    """With another reach for a function, a slash or an operator."""
    members = [member for member in step.members if member.syntax]
    parses = product(*((member.syntax, *member.others) for member in members))
    for syntaxes in islice(parses, 1, _MOST_PARSES):
        chosen = tuple((m, syntax) for m, syntax in zip(members, syntaxes, strict=True) if syntax)
        if any(syntax in member.strained for member, syntax in chosen):
            yield Manner(reason("needs-brackets"), proves=False, refutes=False, parses=chosen)
        else:
            yield Manner(reason("less-usual-reach"), is_surprising=True, parses=chosen)


def written_otherwise(step: Step) -> Iterator[Manner]:
    """The other manners that its notation suggests, even if the usual one cannot be read."""
    members = [member for member in step.members if member.syntax]
    if inner := _under_one_operator(step):
        yield Manner(refutes=False, parses=inner)
    if joint := conditionals.from_one_joint(members):
        yield Manner(reason("one-joint"), parses=joint)
    if weighted := conditionals.with_means_written_out(members):
        yield Manner(reason("means-written-out"), parses=weighted)
    if spelt_out := moments.by_custom(members):
        yield Manner(reason("moments-by-custom"), parses=spelt_out)
    symbols = [symbol for member in members for symbol in x.symbols(member.read())]
    if any(symbol.primes for symbol in symbols):
        yield Manner(
            reason("prime-differentiates"), conventions=Conventions(prime_differentiates=True)
        )
        yield Manner(
            reason("prime-transposes"),
            is_surprising=True,
            conventions=Conventions(prime_transposes=True),
        )
    if {symbol.stem for symbol in symbols} == {"log"}:
        for base in (2, 10):
            yield Manner(
                reason("log-base", base=base),
                is_surprising=True,
                conventions=Conventions(log_base=base),
            )


def _under_one_operator(step: Step) -> tuple[tuple[Member, Syntax], ...]:
    """max f = max g wherever f = g: the two bodies, if the sides differ in nothing else."""
    left, relation, right = step.link
    if step.antecedents or relation != "=" or not (left.syntax and right.syntax):
        return ()
    first, second = left.syntax, right.syntax
    inner: tuple[tuple[Member, Syntax], ...] = ()
    while first.map(lambda _: x.Dots()) == second.map(lambda _: x.Dots()):
        pairs = [(a, b) for a, b in zip(first.children, second.children, strict=True) if a != b]
        if (
            len(pairs) != 1
            or not isinstance(pairs[0][0], Syntax)
            or not isinstance(pairs[0][1], Syntax)
        ):
            break
        if isinstance(first, x.Operator):
            has_range = any(
                isinstance(item, x.Comparison) and isinstance(item.operands[-1], x.Bracket)
                for item in first.below
            )
            if first.name not in _OPTIMA or has_range or pairs[0][0] is not first.body:
                break
            inner = ((left, pairs[0][0]), (right, pairs[0][1]))
        elif isinstance(first, x.Derivative | x.Gradient | x.Evaluated):
            break
        first, second = pairs[0][0], pairs[0][1]
    return inner


_OPTIMA = ("max", "min", "argmax", "argmin", "sup", "inf")


def _other_manners(scrutiny: Scrutiny, loose: Loose | None, manner: Manner) -> Iterator[Manner]:
    """The manners that its meaning suggests."""
    remarks, setting = scrutiny.remarks, scrutiny.setting
    quantities = [e for e in setting.entities.values() if isinstance(e, Quantity)]

    def by(note: Reason | None, is_surprising: bool = False, **changes: bool) -> Manner:
        conventions = manner.conventions._replace(**changes)
        return replace(manner, note=note, is_surprising=is_surprising, conventions=conventions)

    if derivatives := [d for remark in remarks for d in remark.derivatives]:
        if any(quantity.symmetric for quantity in quantities):
            yield by(reason("untied"), True, untied=True)
        if any(d.by_matrix for d in derivatives):
            yield replace(
                by(reason("numerator-layout-only"), numerator_layout=True),
                proves=False,
                refutes=False,
            )
        elif any(quantity.axes for quantity in quantities):
            yield by(reason("numerator-layout"), True, numerator_layout=True)
    if any(remark.has_raised_entry for remark in remarks):
        yield by(reason("entry-last"), True, entry_last=True)
    if has_densities := any(remark.has_densities for remark in remarks):
        yield by(reason("named-densities"), named_densities=True)
    has_unknown_functions = any(
        isinstance(e, Formula) and not (e.body or e.is_weight) for e in setting.entities.values()
    )
    bounded = [has_bounds for remark in remarks for has_bounds in remark.integrals]
    if bounded and all(bounded) and (not has_unknown_functions or len(bounded) <= 3):
        note = reason("named-densities") if has_densities else None
        yield replace(
            by(note, works_out_integrals=True, named_densities=has_densities), is_slow=True
        )
    if setting.random:
        yield replace(manner, supposing=Supposing(few_random=True))
    if any(quantity.law for quantity in quantities if quantity.name in setting.random):
        yield replace(manner, supposing=Supposing(few_random=True, laws=True), is_slow=True)
    for size in scrutiny.lone_sizes()[:2]:
        yield replace(
            manner,
            note=reason("sizes-taken-for", name=size.shown),
            supposing=Supposing(size=size.name),
        )
    for number, name in enumerate(loose.alone if loose else ()):
        yield Manner(reason("may-hold-in", name=name), proves=False, refutes=False, varying=number)
    guessed = [quantity for quantity in quantities if quantity.may_be_symmetric]
    squares = [q for q in guessed if _is_square(q, setting) and not q.symmetric]
    if covariances := [q.shown for q in squares if q.is_a_covariance_by_custom]:
        note = reason("taken-for-covariances", names=listing(*covariances))
        yield Manner(note, supposing=Supposing(covariances=True))
    if len(squares) > len(covariances):
        note = reason("holds-if-symmetric", names=listing(*(q.shown for q in squares)))
        yield Manner(note, proves=False, refutes=False, supposing=Supposing(symmetric=True))


def _is_square(quantity: Quantity, setting: Setting) -> bool:
    sizes = [setting.size(axis) for axis in quantity.axes[-2:]]
    return len(sizes) == 2 and sizes[0] is not None and sizes[0] == sizes[1]
