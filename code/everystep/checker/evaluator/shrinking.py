"""Making a counterexample small: the least sizes, then the simplest values."""

from __future__ import annotations

from collections.abc import Iterator

from flint import fmpq

from everystep.checker.evaluator.errors import OutOfRange
from everystep.checker.evaluator.numbers import as_fraction
from everystep.checker.evaluator.plans import Sizes
from everystep.checker.evaluator.points import SIMPLE, Key, Point, Style, contains
from everystep.checker.evaluator.question import Failure, Question
from everystep.checker.evaluator.ranges import Indices
from everystep.checker.language.verdicts import Budget, LimitReached

SIZE_WORK, VALUE_WORK = 400_000, 1_200_000
_STYLES = (Style.ORDINARY, Style.SIMPLE, Style.POSITIVE, Style.SIGNS, Style.BY_NAME, Style.SIMPLE)


class Shrinker:
    """Each change is kept only if the claim certainly fails there too."""

    def __init__(self, question: Question, failure: Failure) -> None:
        self.question, self.best = question, failure
        self._left = 0

    def run(self) -> Failure:
        is_affordable = not self.best.is_estimated or self.best.cost < VALUE_WORK
        self._left = SIZE_WORK
        while any(self._try(point) for point in self._smaller_points()):
            pass
        self._left = VALUE_WORK if is_affordable else 0
        self._simplify_values()
        return self.best

    def _smaller_points(self) -> Iterator[Point]:
        point = self.best.point
        for sizes in self._smaller_sizes(dict(point.sizes)):
            yield point._replace(sizes=sizes)
            for seed, style in enumerate(_STYLES):
                yield Point(sizes, seed, style, point.literals)

    def _smaller_sizes(self, sizes: Sizes) -> Iterator[Sizes]:
        least = self.question.sizes.least
        options = [dict(least)]
        for name, size in sizes.items():
            lower = sorted({*range(least[name], min(size, least[name] + 7)), size // 2, size - 1})
            options += [sizes | {name: value} for value in lower if value >= least[name]]
        options.append({name: max(least[name], size - 1) for name, size in sizes.items()})
        return (option for option in options if option != sizes)

    def _simplify_values(self) -> None:
        pinned: set[Key] = set()
        tried: set[Key] = set()
        while self._left > 0 and (keys := sorted(set(self.best.drawn) - tried)):
            tried.add(key := keys[0])
            domain = self.best.drawn[key]
            present = self.best.point.value(key, domain)
            exact = present if isinstance(present, fmpq) else as_fraction(present)
            nearby = [fmpq((exact * scale + fmpq(1, 2)).floor(), scale) for scale in (1, 10, 1000)]
            for value in dict.fromkeys((*SIMPLE, *nearby)):
                if value == present and type(value) is type(present):
                    pinned.add(key)
                    break
                point = self.best.point.having({key: value})
                if contains(domain, value) and self._try(point, self.best.indices, pinned | {key}):
                    pinned.add(key)
                    break

    def _try(
        self, point: Point, only: Indices | None = None, pinned: set[Key] | None = None
    ) -> bool:
        if self._left <= 0:
            return False
        budget = self.question.machine.budget = Budget(self._left, "operations")
        try:
            failure = self.question.trial(point, self.best.bits // 2, only, pinned or ()).failure
        except (OutOfRange, LimitReached):
            failure = None
        self._left -= budget.limit - budget.left
        self.best = failure or self.best
        return failure is not None
