"""Claims and assumptions, compiled so that rounding is allowed for when they are judged."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache
from itertools import starmap
from typing import NamedTuple

from flint import arb, ctx

from everystep.checker.evaluator.branches import COMPARE, not_judged, sides
from everystep.checker.evaluator.compiler import Compiler
from everystep.checker.evaluator.dense import entries
from everystep.checker.evaluator.duals import Number
from everystep.checker.evaluator.errors import TooClose
from everystep.checker.evaluator.expectations import at_every_outcome
from everystep.checker.evaluator.numbers import ball, difference, sign_of, two_to
from everystep.checker.evaluator.runtime import Code, Machine
from everystep.checker.language import tree as t
from everystep.checker.language.probability import probability

# The sign of left − right, or None if it cannot be told.
Order = Callable[[Number, Number], int | None]

GUARD_BITS = 64  # that rounding may spoil before a tie counts as too wide
TIE = two_to(-18)  # the widest gap between estimates that may be a tie, as a share of 1 + |left|
MARGIN, ERRORS = two_to(-16), 1_000  # a gap refutes beyond this share and so many times its error
_OPPOSITE = {"=": "!=", "!=": "=", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}


class Comparison(NamedTuple):
    """Two sides, compared at every entry or at some entry."""

    machine: Machine
    operator: str
    left: Code
    right: Code
    every: bool

    def pairs(self) -> list[tuple[Number, Number]]:
        left = entries(self.machine.run(self.left))
        self.machine.spend(6 * len(left))
        return list(zip(left, entries(self.machine.run(self.right)), strict=True))

    def holds_of(self, left: Number, right: Number, order: Order) -> bool | None:
        sign = order(left, right)
        return None if sign is None else bool(COMPARE[self.operator](sign, 0))

    def truth(self, order: Order) -> bool | None:
        signs = frozenset(starmap(order, self.pairs()))
        return _truth_of(signs, self.operator, self.every)

    def comparisons(self) -> Iterator[Comparison]:
        yield self


class Junction(NamedTuple):
    """Every part holds, or some part does."""

    parts: tuple[Check, ...]
    every: bool

    def truth(self, order: Order) -> bool | None:
        return _combined((part.truth(order) for part in self.parts), self.every)

    def comparisons(self) -> Iterator[Comparison]:
        for part in self.parts:
            yield from part.comparisons()


Check = Comparison | Junction


def _combined(truths: Iterable[bool | None], every: bool) -> bool | None:
    """And or or, where None is a truth that cannot be told."""
    result: bool | None = every
    for truth in truths:
        if truth is None:
            result = None
        elif truth != every:
            return truth
    return result


@cache
def _truth_of(signs: frozenset[int | None], operator: str, every: bool) -> bool | None:
    compare = COMPARE[operator]
    return _combined([None if sign is None else compare(sign, 0) for sign in signs], every)


def check_of(compiler: Compiler, condition: t.Condition, negated: bool = False) -> Check:
    match condition:
        case t.Not(inner):
            return check_of(compiler, inner, not negated)
        case t.Relation(operator):
            left, right = sides(compiler, condition, {})
            wanted = _OPPOSITE[operator] if negated else operator
            return Comparison(compiler.machine, wanted, left, right, (operator != "!=") != negated)
        case t.Independent() | t.Proviso():
            raise not_judged(condition)
    parts = tuple(check_of(compiler, part, negated) for part in condition.fields[0])
    return Junction(parts, isinstance(condition, t.And) != negated)


def demand_of(compiler: Compiler, condition: t.Condition) -> Check:
    """An assumption or a premise. One that is random must hold at every outcome."""
    theory = compiler.theory
    if not theory.is_random(condition):
        return check_of(compiler, condition)
    has_law = any(getattr(theory.names.get(x), "law", None) for x in theory.reach(condition.free))
    if has_law or not isinstance(condition, t.Relation) or condition.operator == "!=":
        return check_of(compiler, t.Relation("=", probability(t.Not(condition)), t.ZERO))
    left, right = at_every_outcome(compiler, *sides(compiler, condition, {}))
    return Comparison(compiler.machine, condition.operator, left, right, True)


def surely(left: Number, right: Number) -> int | None:
    """Only what is certain."""
    try:
        return sign_of(difference(left, right))
    except TooClose:
        return None


def narrowly(left: Number, right: Number) -> int | None:
    """A tie where they overlap, unless that is only because their digits were lost."""
    if (sign := surely(left, right)) is not None:
        return sign
    return 0 if abs(ball(left - right)) < two_to(-GUARD_BITS) * (1 + abs(ball(left))) else None


def closely(scale: arb | int = 0, is_solved: bool = False) -> Order:
    """A tie where they overlap and agree to nearly all bits, of themselves or of `scale`.

    At a point that was solved for, the balls do not hold its error, so they need not overlap.
    """
    tolerance, zero = two_to(GUARD_BITS - ctx.prec), arb(0)
    floor = arb(scale) + is_solved

    def order(left: Number, right: Number) -> int | None:
        if left is right or (gap := ball(left - right)).is_zero():
            return 0
        sign = 1 if gap > zero else -1 if gap < zero else None
        if (sign is None or is_solved) and abs(gap) <= tolerance * (abs(ball(left)) + floor):
            return 0
        return sign

    return order


def nearly(is_solved: bool) -> Order:
    """For estimates: a tie where they differ by little more than their small errors."""

    def order(left: Number, right: Number) -> int | None:
        gap = ball(difference(left, right))
        is_small = abs(gap) < TIE * (1 + abs(ball(left)))
        if abs(gap.mid()) > 4 * gap.rad() and not (is_small and is_solved):
            return 1 if gap > 0 else -1
        return 0 if is_small else None

    return order


def widely(is_solved: bool) -> Order:
    """For estimates: only a difference that dwarfs their errors."""

    def order(left: Number, right: Number) -> int | None:
        gap = ball(difference(left, right))
        scale = abs(ball(left)).max(abs(ball(right))) + is_solved
        if abs(gap) > (MARGIN * scale).max(ERRORS * gap.rad()):
            return 1 if gap > 0 else -1
        return 0 if gap.is_zero() and left is right else None

    return order


def either(machine: Machine, of_bounds: Order, of_estimates: Order) -> Order:
    """The one until an estimate has been made at the point, and from then on the other."""
    return lambda left, right: (of_estimates if machine.is_estimated else of_bounds)(left, right)


def quickly(machine: Machine, is_solved: bool) -> Order:
    """For a first look."""
    return either(machine, *_first_orders(ctx.prec, is_solved))


@lru_cache(maxsize=32)
def _first_orders(_bits: int, is_solved: bool) -> tuple[Order, Order]:
    return closely(is_solved=is_solved), nearly(is_solved)


def roughly(machine: Machine, is_solved: bool) -> Order:
    """The same, and a tie too where it cannot be told."""
    order = quickly(machine, is_solved)
    return lambda left, right: order(left, right) or 0
