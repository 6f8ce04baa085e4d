"""One damped Gauss-Newton step: the smallest move that cancels the residuals, to first order."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from flint import arb, arb_mat

from everystep.checker.evaluator.duals import Dual, Number

Rates = dict[int, arb]  # by the number of the unknown
Row = tuple[arb, Rates]  # a residual and its gradient

_ZERO = arb(0)


class Gradient:
    """The slopes by all unknowns at once, as the slope of one dual number."""

    __slots__ = ("rates",)

    def __init__(self, rates: Rates) -> None:
        self.rates = rates

    def is_zero(self) -> bool:
        return all(rate.is_zero() for rate in self.rates.values())

    def __neg__(self) -> Gradient:
        return Gradient({unknown: -rate for unknown, rate in self.rates.items()})

    def __mul__(self, factor: arb | int) -> Gradient:
        return Gradient({unknown: rate * factor for unknown, rate in self.rates.items()})

    def __add__(self, other: Gradient) -> Gradient:
        rates = self.rates.copy()
        for unknown, rate in other.rates.items():
            rates[unknown] = rates[unknown] + rate if unknown in rates else rate
        return Gradient(rates)


def dot_with_gradient(left: Sequence[Number], right: Sequence[Number]) -> Number:
    """Σ xy of balls and the solver's duals, with one gradient for the sum and none for a term."""
    total, rates = _ZERO, Rates()
    for x, y in zip(left, right, strict=True):
        u, v = x.value if type(x) is Dual else x, y.value if type(y) is Dual else y
        total += u * v
        for moving, factor, other in ((x, v, y), (y, u, x)):
            if type(moving) is Dual and not (other is factor and factor.is_zero()):
                for k, rate in moving.slope.rates.items():
                    rates[k] = rates[k] + rate * factor if k in rates else rate * factor
    return Dual(0, total, Gradient(rates)) if rates else total


def smallest_move(rows: Sequence[Row], freedom: Mapping[int, arb], damping: arb) -> Rates:
    """−DJᵀ(JDJᵀ + damping)⁻¹r for rows (r, J) and D = `freedom`, which is 1 unless given.

    Rows may be dependent.
    """
    unknowns: Rates = {}
    for _, rates in rows:
        unknowns |= rates
    columns = {unknown: k for k, unknown in enumerate(unknowns)}
    jacobian = arb_mat(len(rows), len(columns))
    for i, (_, rates) in enumerate(rows):
        for unknown, rate in rates.items():
            jacobian[i, columns[unknown]] = rate
    jacobian = jacobian.mid()
    weighted = jacobian.transpose()
    for i, (_, rates) in enumerate(rows if freedom else ()):
        for unknown in rates.keys() & freedom.keys():
            weighted[columns[unknown], i] *= freedom[unknown]
    gram, growth = jacobian * weighted, 1 + damping
    for i in range(len(rows)):
        gram[i, i] *= growth
    residuals = arb_mat(len(rows), 1, [-residual for residual, _ in rows])
    move = weighted * gram.solve(residuals, algorithm="approx")
    return dict(zip(columns, move.mid().entries(), strict=True))
