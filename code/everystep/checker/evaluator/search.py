"""The search for a point where a claim fails. Work is counted, so it is the same everywhere."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from itertools import count, cycle, islice
from operator import le

from everystep.checker import limits
from everystep.checker.evaluator import plans
from everystep.checker.evaluator.errors import OutOfRange, Undefined
from everystep.checker.evaluator.numbers import precision
from everystep.checker.evaluator.plans import Sizes
from everystep.checker.evaluator.points import Point, Style, at_sizes, pick
from everystep.checker.evaluator.question import Failure, Outcome, Question
from everystep.checker.evaluator.ranges import Indices, in_turn
from everystep.checker.evaluator.tally import SizesKey, Tally
from everystep.checker.language import tree as t
from everystep.checker.language.theory import Array, Domain
from everystep.checker.language.verdicts import Budget, LimitReached, Malformed

AT_MOST = 900_000  # operations, for the first points of a stage
_TINY = Fraction(1, 2**64)

Steer = Callable[[Question, Point, Indices], Point | None]


class Found(Exception):
    """Ends the search."""

    def __init__(self, failure: Failure) -> None:
        self.failure = failure


class Search:
    """Tries a question at points of the kinds that `stages` asks for, within their allowances.

    `pointwise` demands the premise at one combination of the free indices only.
    """

    def __init__(self, question: Question, budget: Budget, pointwise: bool = False) -> None:
        self.question, self.budget, self.pointwise = question, budget, pointwise
        self.names = list(question.sizes.least)
        self.tally = Tally(question)
        self.costs: dict[SizesKey, int] = {}
        self._too_costly: list[SizesKey] = []
        self._seeds = count()
        self._estimates = question.compiler.estimates
        self._turns = cycle(plans.MODERATE_STYLES if self._estimates else plans.STYLES)
        self._literals = tuple(value for value in question.literals if abs(value) > _TINY)

    def sweep(self, wanted: Iterable[Sizes], allowance: int, vital: int) -> None:
        """One point at each of these sizes while the allowance lasts; the first few regardless."""
        start = self.spent
        for position, sizes in enumerate(self.allowed(wanted)):
            left = (AT_MOST if position < vital else allowance) - (self.spent - start)
            if self._least_cost(sizes) < left:
                outcome = self.visit(sizes, self.tally.fruitful_style(), left)
                if outcome and not outcome.holds and self.spent - start < allowance:
                    self.visit(sizes, pick((Style.POSITIVE, Style.FRACTION), position), left)

    def special(self, points: int, allowance: int, vital: int) -> None:
        """Zeros, ties, extremes and the like, at sizes that leave room for many points."""
        start = self.spent
        usable = [key for key in self.costs if key in self.tally.met] or list(self.costs)
        if self.tally.held.total() >= 3:
            usable = [key for key in usable if key in self.tally.held]
        usable.sort(key=self.costs.__getitem__)
        cheap = [key for key in usable if self.costs[key] * 20 <= allowance]
        keys = cheap if len(cheap) > 2 else usable[:3]
        if self._estimates:
            keys = [key for key in usable if self.costs[key] * 6 <= allowance] or usable[:1]
        for position, style in enumerate(islice(self._turns, points)):
            left = (AT_MOST if position < vital else allowance) - (self.spent - start)
            key = pick(keys, self.spent)
            if self.costs[key] >= left:
                break
            self.visit(self.named(key), style, left)

    def steer(self, steer: Steer, style: Style, points: int, allowance: int) -> None:
        start, keys = self.spent, sorted(self.tally.held, key=self.costs.__getitem__)
        for key in islice(cycle(keys[:4]), points):
            if (left := allowance - (self.spent - start)) > 0:
                self.visit(self.named(key), style, left, steer=steer)

    def visit(
        self,
        sizes: Sizes,
        style: Style,
        allowance: int,
        *,
        bits: int = 0,
        needed: bool = False,
        careful: bool = False,
        steer: Steer | None = None,
    ) -> Outcome | None:
        """Try one more point. Unless it is needed, it is dropped if it reaches a limit."""
        point, key = Point(sizes, next(self._seeds), style, self._literals), tuple(sizes.values())
        start = self.spent
        try:
            outcome = self._trial(
                point, min(allowance, limits.WORK_PER_POINT), bits, steer, careful
            )
        except LimitReached:
            if needed or self.budget.left < 0:
                raise
            if key not in self.costs:
                self._too_costly.append(key)
            return None
        # At a special point, such as a = 0, a limit of derivatives may not be the derivative.
        is_telling = not self.question.machine.is_swapped or (style in plans.GENERIC and not steer)
        if outcome.failure and is_telling:
            raise Found(outcome.failure._replace(cost=self.spent - start))
        self.costs.setdefault(key, self.spent - start)
        self.tally.record(key, style, outcome, is_telling and not steer)
        return outcome

    def _trial(
        self, point: Point, allowance: int, bits: int, steer: Steer | None, careful: bool
    ) -> Outcome:
        question = self.question
        try:
            with self.metered(allowance):
                if not (steer or self.pointwise):
                    return question.trial(point, bits, careful=careful)
                indices = next(in_turn(question.sizes.groups(point.sizes), point.seed))
                question.focus = indices if self.pointwise else None
                with precision(question.bits):
                    steered = steer(question, point, indices) if steer else point
                return question.trial(steered, bits, indices) if steered else Outcome()
        except Undefined as obstacle:
            return Outcome(obstacle=obstacle.with_traceback(None))
        except OutOfRange as error:
            self._rule_on(error, point)
            return Outcome(is_met=True, obstacle=Undefined(str(error)))

    def _rule_on(self, error: OutOfRange, point: Point) -> None:
        """x[2] only needs n ≥ 2, but x[n + 1] lies outside however large n is."""
        question = self.question
        if self._has_data_for_indices():
            return
        shift = plans.index_literal(question.nodes) + 1
        if self._estimates:  # an integral over three entries is out of reach
            shift = max(1, shift - 1)
        for larger in self.allowed([{name: size + shift for name, size in point.sizes.items()}]):
            try:
                with self.metered(limits.WORK_PER_POINT):
                    for indices in islice(in_turn(question.sizes.groups(larger), 0), 200):
                        question.trial(point._replace(sizes=larger), only=indices)
            except OutOfRange:
                raise Malformed(f"{error}{at_sizes(point.sizes)}") from None

    def _has_data_for_indices(self) -> bool:
        """Then an index outside its array only shows what values the data cannot have."""
        theory = self.question.theory
        indexed = (node for node in self.question.nodes if isinstance(node, t.Ref | t.Entry))
        used = {name for node in indexed for index in node.indices for name in index.free}
        return any(array.domain is Domain.INTEGER for array in self.question.arrays) or any(
            isinstance(theory.names.get(name), Array)
            for name in theory.reach(used - plans.bound_indices(self.question.nodes))
        )

    def _least_cost(self, sizes: Sizes) -> int:
        """A guess from below at the work of a point, from the smaller sizes that were tried."""

        own = sizes.values()
        if any(all(map(le, key, own)) for key in self._too_costly):
            return limits.WORK_PER_STEP
        below = [self.costs[key] for key in self.tally.held if all(map(le, key, own))]
        return max(below, default=0)

    def allowed(self, wanted: Iterable[Sizes], once: bool = True) -> Iterator[Sizes]:
        for sizes in wanted:
            try:
                with self.metered(limits.WORK_PER_POINT):
                    near = self.question.sizes.near(sizes)
            except LimitReached:
                if not self.costs or self.budget.left < 0:
                    raise
                continue
            if near is not None and not (once and tuple(near.values()) in self.costs):
                yield near

    @contextmanager
    def metered(self, allowance: int) -> Iterator[None]:
        """Give the machine an allowance, and charge the step for what it uses."""
        budget = self.question.machine.budget = Budget(allowance, "operations at one point")
        try:
            yield
        finally:
            self.budget.spend(budget.limit - max(0, budget.left))

    def named(self, key: SizesKey) -> Sizes:
        return dict(zip(self.names, key, strict=True))

    @property
    def spent(self) -> int:
        return self.budget.limit - self.budget.left
