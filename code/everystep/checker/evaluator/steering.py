"""Steering a point to where a claim is likeliest to fail, which chance would seldom find."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from flint import arb, fmpq

from everystep.checker.evaluator.checks import Check, check_of
from everystep.checker.evaluator.duals import Number
from everystep.checker.evaluator.errors import Undefined
from everystep.checker.evaluator.numbers import middle, moderate
from everystep.checker.evaluator.points import DISCRETE, Point, contains, noise, pick
from everystep.checker.evaluator.question import Question
from everystep.checker.evaluator.ranges import Indices
from everystep.checker.evaluator.solver import Solver, as_fractions

STEP = fmpq(1, 16)
ENTRIES_TRIED = 6


def downhill(question: Question, point: Point, indices: Indices) -> Point | None:
    """Solve for the opposite of the claim, together with the assumptions."""
    opposite = check_of(question.compiler, question.conclusion, negated=True)

    def demands() -> Iterator[Check]:
        yield from question.each_demand()
        question.ranges.enter(indices)
        yield opposite

    return Solver(question.machine, demands).settle(point)


def onto_a_tie(question: Question, point: Point, indices: Indices) -> Point | None:
    """Move one entry until some branch or inequality is exactly level, if it is linear there."""
    before = _gaps(question, point, indices)
    drawn = question.machine.drawn
    apart = [position for position, gap in enumerate(before) if not gap.is_zero()]
    if not apart:
        return None
    position = pick(apart, "tie", point.seed)
    keys = [key for key, domain in drawn.items() if domain not in DISCRETE]
    for key in sorted(keys, key=lambda key: noise(point.seed, "tie", key))[:ENTRIES_TRIED]:
        value = point.value(key, drawn[key])
        after = _gaps(question, point.having({key: value + STEP}), indices)
        if len(after) == len(before) and abs(rise := after[position] - before[position]) > 0:
            root = moderate((value - STEP * before[position] / rise).mid())
            level = as_fractions(point._replace(fixed={key: root}))
            if not level.is_solved and contains(drawn[key], level.fixed[key]):
                return level
    return None


def _gaps(question: Question, point: Point, indices: Indices) -> list[arb]:
    """By how much each comparison that is made at this point misses a tie."""
    machine = question.machine
    machine.load(point)
    gaps: list[Number] = []
    machine.gaps = gaps

    def checks() -> Iterator[Check]:
        question.ranges.enter(indices)
        yield question.check
        yield from question.each_demand()

    with suppress(Undefined):
        for check in checks():
            for comparison in check.comparisons():
                pairs = comparison.pairs()
                if comparison.operator != "=":
                    gaps.extend([left - right for left, right in pairs])
    return [middle(gap) for gap in gaps]
