"""One damped Gauss-Newton step: the smallest move that cancels the residuals, to first order."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from operator import mul
from typing import Any

import gmpy2

from everystep.checker.evaluator.points import Key


class Gradient:
    """The slopes by all unknowns at once, as the slope of one dual number."""

    __slots__ = ("rates",)

    def __init__(self, rates: dict[Key, Any]) -> None:
        self.rates = rates

    def __bool__(self) -> bool:
        return any(self.rates.values())

    def __neg__(self) -> Gradient:
        return self * -1

    def __mul__(self, factor: Any) -> Gradient:
        return Gradient({key: rate * factor for key, rate in self.rates.items()})

    def __add__(self, other: Gradient) -> Gradient:
        rates = self.rates | other.rates
        if len(rates) < len(self.rates) + len(other.rates):
            for key in self.rates.keys() & other.rates.keys():
                rates[key] += self.rates[key]
        return Gradient(rates)


def smallest_move(
    rows: Sequence[tuple[Any, Mapping[Key, Any]]], freedom: Mapping[Key, Any], damping: Any
) -> dict[Key, Any]:
    """−DJᵀ(JDJᵀ + damping)⁻¹r for rows (r, J) and D = `freedom`; rows may be dependent."""
    weighted = [{key: rate * freedom[key] for key, rate in rates.items()} for _, rates in rows]
    gram = [[_overlap(row, rates) for _, rates in rows[: i + 1]] for i, row in enumerate(weighted)]
    for row in gram:
        row[-1] *= 1 + damping
    move: dict[Key, Any] = {}
    for share, rates in zip(_solved(gram, [-r for r, _ in rows]), weighted, strict=True):
        for key, rate in rates.items():
            move[key] = move.get(key, 0) + share * rate
    return move


def _overlap(first: Mapping[Key, Any], second: Mapping[Key, Any]) -> Any:
    return sum([rate * second[key] for key, rate in first.items() if key in second])


def _solved(lower: list[list[Any]], target: list[Any]) -> list[Any]:
    """Solve a positive definite system, given its lower triangle, by Cholesky's method."""
    factor: list[list[Any]] = []
    for given in lower:
        row: list[Any] = []
        for value, above in zip(given, factor, strict=False):
            row.append((value - sum(map(mul, row, above))) / above[-1])
        factor.append([*row, gmpy2.sqrt(abs(given[-1] - sum(map(mul, row, row))))])
    solution: list[Any] = []
    for value, row in zip(target, factor, strict=True):
        solution.append((value - sum(map(mul, row, solution))) / row[-1])
    for i in reversed(range(len(factor))):
        solution[i] /= factor[i][-1]
        for j in range(i):
            solution[j] -= factor[i][j] * solution[i]
    return solution
