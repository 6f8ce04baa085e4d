"""Moving a point until it meets the assumptions."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from fractions import Fraction
from operator import mul
from typing import NamedTuple

from flint import arb, ctx, fmpq

from everystep.checker.evaluator.checks import Check, Comparison, Order, roughly
from everystep.checker.evaluator.duals import Dual, Number
from everystep.checker.evaluator.errors import Undefined
from everystep.checker.evaluator.newton import Gradient, Rates, Row, smallest_move
from everystep.checker.evaluator.numbers import (
    as_fraction,
    ball,
    fraction,
    middle,
    moderate,
    two_to,
)
from everystep.checker.evaluator.points import (
    DISCRETE,
    Coordinate,
    Key,
    Point,
    contains,
    noise,
    pick,
)
from everystep.checker.evaluator.runtime import Machine
from everystep.checker.language.theory import Domain

STEPS = 48
SETBACKS = 7  # steps that gain little or nothing, before it gives up
SPARE_BITS = 32  # a solution is good to all but these
ESTIMATED_BITS = 28  # or to these, where an integral or a series is estimated
GRADIENT_RATE = 6
_REAL, _OPEN = Domain.REAL, (Domain.POSITIVE, Domain.UNIT)
_HALF_LINES = (Domain.POSITIVE, Domain.NONNEGATIVE)
_ZERO, _ONE, _QUARTER, _SIXTEENTH = arb(0), arb(1), two_to(-2), two_to(-4)


class Miss(NamedTuple):
    """An equation, or an inequality that does not hold yet: `gap` should come to `goal`."""

    gap: Number
    goal: arb
    is_met: bool
    is_equation: bool

    @property
    def rates(self) -> Rates:
        rates: Rates = self.gap.slope.rates if type(self.gap) is Dual else {}
        return rates


class Unknown(NamedTuple):
    key: Key
    domain: Domain
    value: arb


class State(NamedTuple):
    point: Point
    misses: list[Miss]
    domains: dict[Key, Domain]
    unknowns: list[Unknown]
    error: arb  # the sum of the squared gaps


class Solver:
    """`demands` yields each check in turn, with its free indices in place."""

    def __init__(self, machine: Machine, demands: Callable[[], Iterator[Check]]) -> None:
        self.machine, self.demands = machine, demands

    def truth(self, order: Order) -> bool | None:
        """Whether the loaded point meets every demand."""
        truths = set()
        for check in self.demands():
            if (truth := check.truth(order)) is False:
                return False
            truths.add(truth)
        return None if None in truths else True

    def settle(self, point: Point, pinned: Collection[Key] = ()) -> Point | None:
        """A point nearby that meets the demands, with the pinned entries as they are."""
        try:
            if not point.is_solved and self._meets(point):
                return point
            if settled := self._solve(point, pinned):
                return settled
            flipped = self._flip(point, pinned)
            if flipped is point:
                return None
            return flipped if self._meets(flipped) else self._solve(flipped, pinned)
        except Undefined:
            return None

    def _meets(self, point: Point) -> bool:
        self.machine.load(point)
        return bool(self.truth(roughly(self.machine, point.is_solved)))

    def _state(self, point: Point, pinned: Collection[Key] | None) -> State:
        """What is amiss at a point; with the gradients, unless `pinned` is None."""

        numbers: dict[Key, int] = {}
        unknowns: list[Unknown] = []

        def unknown(key: Key, domain: Domain, value: Number) -> Number:
            if pinned is None or key in pinned or domain in DISCRETE:
                return value
            if (number := numbers.setdefault(key, len(unknowns))) == len(unknowns):
                unknowns.append(Unknown(key, domain, value))
            return Dual(0, value, Gradient({number: self.machine.one}))

        self.machine.load(point, rate=1 if pinned is None else GRADIENT_RATE, unknown=unknown)
        order = roughly(self.machine, point.is_solved)
        misses = [miss for check in self.demands() for miss in _misses(check, order, point.seed)]
        gaps = [middle(miss.gap) for miss in misses]
        error = sum(map(mul, gaps, gaps), _ZERO).mid()
        return State(point, misses, self.machine.drawn, unknowns, error)

    def _solve(self, point: Point, pinned: Collection[Key]) -> Point | None:
        """Levenberg and Marquardt's method, undamped at first so that linear systems are quick."""
        state, setbacks = self._state(point, pinned), 0
        damping = least = two_to(SPARE_BITS - 8 - ctx.prec)
        for _ in range(STEPS):
            rows, freedom = _linearised(state)
            if rows is None or setbacks > SETBACKS:
                return None
            if _is_solution(state, rows, self.machine.is_estimated):
                return _finished(state)
            self.machine.budget.spend(
                len(rows) ** 3 // 6 + sum(len(r) for _, r in rows) * (len(rows) // 2 + 12)
            )
            try:
                moved, clipped = _moved(state, smallest_move(rows, freedom, damping))
                trial = self._state(moved, pinned)
            except ArithmeticError:  # undefined there, or past the size of numbers
                trial = None
            if trial and (trial.error <= state.error or _is_tiny(trial.error)):
                setbacks += clipped or (damping < 1 and trial.error > state.error * 0.8)
                state, damping = trial, least.max(damping * damping.min(_QUARTER)).mid()
            else:
                setbacks += 1
                damping = least.max(8 * damping).max(state.error.sqrt().min(_QUARTER)).mid()
        return None

    def _flip(self, point: Point, pinned: Collection[Key]) -> Point:
        """Change binary and integer entries one at a time, while that brings the demands nearer."""

        def badness(state: State) -> arb:
            return (state.error + sum(not miss.is_met for miss in state.misses)).mid()

        best = self._state(point, None)
        keys = [key for key, kind in best.domains.items() if kind in DISCRETE and key not in pinned]
        for key in sorted(keys, key=lambda key: noise(point.seed, "flip", key)) * 3:
            domain = best.domains.get(key)
            if domain is None or all(miss.is_met for miss in best.misses):
                continue
            value = best.point.value(key, domain)
            for other in (value + step for step in (1, -1, 2, -2, 4, -4)):
                if contains(domain, other):
                    trial = self._state(best.point.having({key: other}), None)
                    best = min(best, trial, key=badness)
        return best.point


def _misses(check: Check, order: Order, seed: int) -> Iterator[Miss]:
    """Of alternatives, it pursues one that holds, or else one that the seed picks."""
    if not isinstance(check, Comparison):
        parts = check.parts
        if not check.every:
            if not parts:
                raise Undefined("there is no alternative")
            parts = (next((part for part in parts if part.truth(order)), pick(parts, seed)),)
        for part in parts:
            yield from _misses(part, order, seed + 1)
        return
    pairs = [(a, b, bool(check.holds_of(a, b, order))) for a, b in check.pairs()]
    if not check.every:
        pairs = [next((pair for pair in pairs if pair[2]), pick(pairs, seed))]
    for left, right, is_met in pairs:
        gap = right - left if check.operator in ("<", "<=") else left - right
        if check.operator == "=":
            yield Miss(gap, _ZERO, is_met, True)
        elif not is_met:  # aim past the boundary, by some share of the distance to it
            share = pick((1, 1 / 2, 1 / 8, 1 / 64), "past", seed)
            yield Miss(
                gap, share * (abs(middle(gap)) if order(left, right) else _ONE), False, False
            )


def _is_tiny(square: arb) -> bool:
    return square < two_to(-ctx.prec)


def _linearised(state: State) -> tuple[list[Row] | None, Rates]:
    """Residuals with their gradients (None if one cannot move), and each unknown's freedom."""
    freedom = {k: _room(one) for k, one in enumerate(state.unknowns) if one.domain is not _REAL}
    rows: list[Row] = []
    for miss in state.misses:
        rates = miss.rates
        if not all(_is_tiny(rate.mid() ** 2 * freedom.get(k, _ONE)) for k, rate in rates.items()):
            residual = middle(ball(miss.gap) - miss.goal)
            if not any(residual == other and _are_alike(rates, own) for other, own in rows):
                rows.append((residual, rates))
        elif not miss.is_met:
            return None, freedom
    return rows, freedom


def _are_alike(rates: Rates, others: Rates) -> bool:
    return rates.keys() == others.keys() and all(
        x.mid() == others[k].mid() for k, x in rates.items()
    )


def _room(unknown: Unknown) -> arb:
    """An entry moves in proportion to its distance from the edge of its domain."""
    _, domain, value = unknown
    return (value if domain in _HALF_LINES else value * (_ONE - value)).mid()


def _is_solution(state: State, rows: list[Row], is_estimated: bool) -> bool:
    """It judges by the distance to a root, since eˣ is small far from any."""
    tolerance = two_to(-ESTIMATED_BITS if is_estimated else SPARE_BITS - ctx.prec)
    return all(miss.is_met for miss in state.misses) and all(
        any(abs(residual) <= tolerance * abs(rate.mid()) for rate in rates.values())
        for residual, rates in rows
    )


def _moved(state: State, move: Rates) -> tuple[Point, bool]:
    """The point after a move, held inside the domains; and whether an open edge held it back."""
    values: dict[Key, Coordinate] = {}
    clipped = False
    for number, change in move.items():
        if change.is_zero():
            continue
        key, domain, before = state.unknowns[number]
        value = values[key] = moderate((before + change).mid())
        if domain in _OPEN:
            held = values[key] = _held(value, before, domain)
            clipped |= held != value
        elif domain is not _REAL and not contains(domain, value):
            values[key] = fmpq(int(value > 0))
    return state.point.having(values), clipped


def _held(value: arb, before: arb, domain: Domain) -> arb:
    """No more than 15/16 of the way to an open edge."""
    if value < (low := (before * _SIXTEENTH).mid()):
        return low
    if domain is Domain.UNIT:
        return min(value, (_ONE - (_ONE - before) * _SIXTEENTH).max(before).mid())
    return value


def _finished(state: State) -> Point:
    """Floats stand for nearby roots. Where only inequalities moved them, they are exact."""
    point = state.point
    if any(miss.is_equation for miss in state.misses):
        return point
    return point.having({k: as_fraction(x) for k, x in point.fixed.items() if type(x) is arb})


def as_fractions(point: Point) -> Point:
    """The point with each solved entry replaced by a simple fraction, if one agrees with it."""
    simple = {}
    for key, value in point.fixed.items():
        if isinstance(value, arb):
            exact = Fraction(int((ratio := value.fmpq()).p), int(ratio.q))
            near = exact.limit_denominator(2**64)
            if abs(near - exact) * 2**192 <= 1 + abs(exact):
                simple[key] = fraction(near)
    return point.having(simple)
