"""Bounds on linear expressions in sizes and indices."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations

from everystep.checker.language.theory import Domain
from everystep.checker.prover.attempt import current
from everystep.checker.prover.forms import atoms as a
from everystep.checker.prover.forms.polynomial import Atom, Poly, total_of


def is_integer(poly: Poly) -> bool:
    return all(
        coefficient.denominator == 1 and all(_is_whole(x) and power > 0 for x, power in monomial)
        for monomial, coefficient in poly.terms.items()
    )


def _is_whole(atom: Atom) -> bool:
    if isinstance(atom, a.Entry):
        return atom.array.domain is Domain.INTEGER
    return isinstance(atom, a.Integer | a.Bit | a.IsZero | a.Sign)


def is_linear(poly: Poly) -> bool:
    """Whether it is a linear function of sizes and indices."""
    return all(
        len(monomial) == 1 and monomial[0][1] == 1 and isinstance(monomial[0][0], a.Integer)
        for monomial in poly.terms
        if monomial
    )


def lowest(poly: Poly) -> Poly:
    """A lower bound in sizes alone, with each index of a linear expression at its worse end."""
    while indices := [x for x in poly.atoms if isinstance(x, a.Integer) and x.high is not None]:
        index = max(indices, key=_depth)  # its bounds may mention the others
        slope = poly.terms[((index, 1),)]
        poly += ((index.low if slope > 0 else a.extent(index)) - index.poly).scaled(slope)
    return poly


def highest(poly: Poly) -> Poly:
    return -lowest(-poly)


def _depth(index: Atom) -> int:
    if not isinstance(index, a.Integer):
        return 0
    return 1 + max(map(_depth, index.low.free | a.extent(index).free), default=0)


def least_value(poly: Poly) -> Poly | None:
    """A constant lower bound of a linear expression, if it has one."""
    bound = lowest(poly)
    for size in bound.atoms:
        assert isinstance(size, a.Integer)
        if (slope := bound.terms[((size, 1),)]) < 0:
            return None
        bound += (size.low - size.poly).scaled(slope)
    return bound


def margin(poly: Poly, given: Sequence[Poly] = ()) -> int:
    """1 if a linear expression is positive, 0 if not negative, else −1; `given` are each ≥ 0."""
    known = [*current().inequalities, *given]
    best = -1
    for count in range(3):
        for used in combinations(known, count):
            current().budget.spend()
            bound = least_value(poly - total_of(used) if used else poly)
            if bound is not None and bound.constant_term >= 0:
                if bound:
                    return 1
                best = 0
    return best


def at_least_zero(poly: Poly, given: Sequence[Poly] = ()) -> bool:
    return is_linear(poly) and margin(poly, given) >= 0


def as_bounds(poly: Poly, possible: frozenset[int]) -> list[Poly]:
    """Linear expressions that are ≥ 0, if the polynomial has only these signs."""
    if not is_linear(poly):
        return []
    gap = int(0 not in possible and is_integer(poly))
    return [poly.scaled(side) - gap for side in (1, -1) if -side not in possible]
