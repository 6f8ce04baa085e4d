"""Judging a claim at one point: quickly in balls, and whatever is in doubt again in fractions."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

from flint import arb, ctx

from everystep.checker import limits
from everystep.checker.evaluator import plans
from everystep.checker.evaluator.checks import (
    GUARD_BITS,
    Comparison,
    Order,
    check_of,
    closely,
    either,
    narrowly,
    nearly,
    quickly,
    surely,
    widely,
)
from everystep.checker.evaluator.errors import TooClose, TooLarge, Undefined, Unsettled
from everystep.checker.evaluator.numbers import PRECISION, ball, moderate, precision, two_to
from everystep.checker.evaluator.points import Coordinate, Key, Point
from everystep.checker.evaluator.ranges import Indices, in_turn
from everystep.checker.evaluator.setting import Setting, length_of
from everystep.checker.evaluator.solver import as_fractions
from everystep.checker.language import tree as t
from everystep.checker.language.theory import Domain, Index, Size, Theory

EXACT_RATE = 12
CAREFUL_RATE = 4  # the nodes of a rule are balls, so little is done in fractions
INDEX_WORK = 12_000  # at one point, once each pattern of coinciding indices has had its turn
ESTIMATE_WORK = 100_000  # beyond this, integrals leave the other patterns to other points
PATTERNS = 15  # all that four indices have
SUSPECTS = 4  # combinations of indices at one point that are looked into exactly


class Failure(NamedTuple):
    """Where the claim is certainly false, with the entries that were read to show it."""

    point: Point
    indices: Indices
    bits: int
    drawn: dict[Key, Domain]
    is_estimated: bool  # so it rests on a margin, not on a bound
    cost: int = 0  # of finding it, in operations


@dataclass
class Outcome:
    """What one point showed."""

    is_met: bool = False  # the assumptions and the premise
    holds: bool = False  # at some indices, and was not found to fail at any
    failure: Failure | None = None
    obstacle: Undefined | None = None
    is_doubtful: bool = False  # estimates speak against it, but not clearly enough to refute
    needs_digits: bool = False  # and could have enough, as in e⁵⁰⁰ + b − e⁵⁰⁰
    lone_side: str | None = None  # the side that was undefined where the other was not
    suspects: list[tuple[Indices, arb]] = field(default_factory=list)  # with the gap there
    ties: list[Indices] = field(default_factory=list)  # where balls could not choose a branch


class Question(Setting):
    """Does the conclusion hold wherever the assumptions and the premise do?"""

    def __init__(
        self, theory: Theory, conclusion: t.Condition, premise: t.Condition | None = None
    ) -> None:
        super().__init__(theory, [conclusion], premise)
        self.conclusion = conclusion
        self.check = check_of(self.compiler, conclusion)
        self._restrictions = check_of(self.compiler, t.And(tuple(self.restrictions)))
        longest = max(map(length_of, self.literals), default=0)
        self.bits = PRECISION + 2 * max(0, longest - 32)
        if any(isinstance(node, t.Limit) for node in self.nodes):
            self.bits *= 4  # (f(x + h) − f(x))/h loses as many digits as h has zeros

    @property
    def is_rough(self) -> bool:
        nodes, declared = plans.nodes_under(self.theory, [self.conclusion]), self.theory.names
        integers = {name for name in self.reached if isinstance(declared.get(name), Size | Index)}
        return plans.is_rough(nodes, integers | plans.bound_indices(nodes))

    @property
    def is_inequality(self) -> bool:
        return any(part.operator != "=" for part in self.check.comparisons())

    def trial(
        self,
        point: Point,
        bits: int = 0,
        only: Indices | None = None,
        pinned: Collection[Key] = (),
        careful: bool = False,
    ) -> Outcome:
        """Settle the point and judge the claim there, at telling indices or the given ones.

        A `careful` trial takes the last look even where the first found nothing.
        """
        outcome, bits = Outcome(), max(bits, self.bits)
        groups = [[only]] if only is not None else self.sizes.groups(point.sizes)
        if not groups:
            return outcome
        try:
            with precision(bits):
                settled = self.solver.settle(point, pinned) if self.demands else point
                if settled is None:
                    return outcome
                outcome.is_met = True
                self._first_look(settled, groups, outcome)
            if careful:
                outcome.ties.append(next(in_turn(groups, point.seed)))
            if outcome.suspects or outcome.ties:  # a suspicion is never dropped to save work
                self.machine.budget.limit += limits.WORK_PER_STEP
                self.machine.budget.left += limits.WORK_PER_STEP
            if outcome.suspects and not (settled.is_solved or self.machine.is_estimated):
                self._second_look(settled, bits, outcome)
            if outcome.suspects or outcome.ties:
                self._last_look(settled, 2 * bits, pinned, outcome)
            if outcome.needs_digits and not (outcome.holds or outcome.failure):
                self._last_look(settled, 8 * bits, pinned, outcome)
        except Undefined as obstacle:
            outcome.obstacle = obstacle.with_traceback(None)
        return outcome

    def _first_look(self, point: Point, groups: list[list[Indices]], outcome: Outcome) -> None:
        self.machine.load(point, rate=_rate())
        order, enough = (
            quickly(self.machine, point.is_solved),
            self.machine.budget.left - INDEX_WORK,
        )
        for count, indices in enumerate(in_turn(groups, point.seed)):
            if count >= min(len(groups), PATTERNS) and self.machine.budget.left < enough:
                break
            if self.machine.is_estimated and self.machine.budget.left < enough - ESTIMATE_WORK:
                break
            self.ranges.enter(indices)
            try:
                if self.check.truth(order):
                    outcome.holds = True
                else:
                    outcome.suspects.append((indices, self._widest_gap()))
            except TooClose:
                outcome.ties.append(indices)
            except Undefined as obstacle:
                outcome.obstacle = obstacle.with_traceback(None)
                if not isinstance(obstacle, TooLarge) and type(obstacle) is not Unsettled:
                    outcome.lone_side = outcome.lone_side or self._lone_side()

    def _widest_gap(self) -> arb:
        if not isinstance(self.check, Comparison):
            return arb(0)
        return max(ball(left - right).abs_upper() for left, right in self.check.pairs())

    def _lone_side(self) -> str | None:
        if not isinstance(self.check, Comparison):
            return None
        undefined = []
        for name, side in (("left", self.check.left), ("right", self.check.right)):
            try:
                self.machine.run(side)
            except Undefined:
                undefined.append(name)
        return undefined[0] if len(undefined) == 1 else None

    def _second_look(self, point: Point, bits: int, outcome: Outcome) -> None:
        """A gap that all but vanishes with twice the digits was only rounding.

        It repeats work that has been counted, and so takes no point from the search.
        """
        with precision(2 * bits):
            self.machine.load(point, rate=0)
            remaining = []
            for indices, gap in outcome.suspects:
                self.ranges.enter(indices)
                if self.check.truth(closely(gap.min(1) * two_to(bits))):
                    outcome.holds = True
                else:
                    remaining.append((indices, gap))
            outcome.suspects = remaining

    def _last_look(
        self, point: Point, bits: int, pinned: Collection[Key], outcome: Outcome
    ) -> None:
        machine = self.machine
        with precision(bits):
            if (sure := self._certain(point, pinned)) is None:
                outcome.is_met = outcome.holds
                return
            suspects = sorted((i for i, _ in outcome.suspects), key=lambda i: list(i.values()))
            for indices in [*suspects, *outcome.ties][:SUSPECTS]:
                self.ranges.enter(indices)
                try:
                    if not self._restrictions.truth(surely):
                        continue
                    if self.check.truth(self.certainly) is False:
                        self._require_moderate_sides()
                        outcome.failure = Failure(
                            sure, indices, bits, dict(machine.drawn), machine.is_estimated
                        )
                        return
                    truth = self.check.truth(self._possibly)
                    outcome.holds |= bool(truth)
                    if truth is None and not machine.is_estimated:
                        outcome.needs_digits = self._widest_gap() < two_to(3 * bits)
                    outcome.is_doubtful |= machine.is_estimated and truth is False
                except Undefined as obstacle:
                    outcome.obstacle = obstacle.with_traceback(None)

    @property
    def certainly(self) -> Order:
        """What a refutation may rest on, at the loaded point."""
        return either(self.machine, surely, widely(self.machine.point.is_solved))

    @property
    def _possibly(self) -> Order:
        return either(self.machine, narrowly, nearly(self.machine.point.is_solved))

    def _require_moderate_sides(self) -> None:
        """A counterexample must be one that can be written down."""
        for comparison in self.check.comparisons():
            if comparison.truth(self.certainly) is False:
                for side in chain.from_iterable(comparison.pairs()):
                    moderate(ball(side))
                return

    def _certain(self, point: Point, pinned: Collection[Key]) -> Point | None:
        """Load, exactly, a point at which the demands surely hold."""
        for candidate in (as_fractions(point), None) if point.is_solved else (point,):
            polished = candidate or self.solver.settle(point, pinned)
            if polished is None:
                return None
            self.load_exactly(polished)
            try:
                truth = self.solver.truth(self.certainly)
            except Undefined:
                continue
            if truth:
                return polished
            # An equation can hold to all digits by saturation too, as σ(x) = 1 does far out.
            is_final = candidate is None or not point.is_solved
            values = (polished.value(*item) for item in self.machine.drawn.items())
            if truth is None and is_final and _are_moderate(values):
                return polished if self.solver.truth(self._possibly) else None
        return None

    def load_exactly(self, point: Point) -> None:
        rate = CAREFUL_RATE if self.compiler.estimates else EXACT_RATE
        self.machine.load(point, exact=True, rate=rate)


def _rate() -> int:
    """Work costs more with more digits."""
    return max(1, (ctx.prec + GUARD_BITS) // 400)


def _are_moderate(values: Iterable[Coordinate]) -> bool:
    sizes = (abs(arb(value)) for value in values)
    return all(size <= 16 and not 2**-200 < size < 2**-12 for size in sizes)
