"""Sums over one index: any range as a standard one, shifts, and the closed forms."""

from __future__ import annotations

from contextlib import suppress
from math import comb
from typing import NamedTuple

from flint import fmpq

from everystep.checker.prover.attempt import Unprovable, rule
from everystep.checker.prover.forms import atoms as a
from everystep.checker.prover.forms.polynomial import Atom, Monomial, Poly, constant, term, total_of
from everystep.checker.prover.rules import (
    asymptotes,
    comparisons,
    integers,
    quotients,
    signs,
    substitution,
    sums,
)

_MOST_WRITTEN_OUT = 24  # terms taken one by one, at the ends of a range or as all of it
_HIGHEST_POWER = 8


class Piece(NamedTuple):
    """Part of a range: one place, or an index from 1. `weight` is 1 inside the range, else 0."""

    indices: tuple[a.Variable, ...]
    place: Poly
    weight: Poly


def pieces(low: Poly, high: Poly, taken: frozenset[Atom]) -> list[Piece]:
    """A standard range and a few places at its ends that cover this range, whatever its bounds."""
    if not all(integers.is_linear(end) and integers.is_integer(end) for end in (low, high)):
        raise Unprovable("a bound is not a linear integer expression")
    least, top = integers.least_value(low), integers.highest(high)
    if least is None or a.infinity().atoms[0] in top.atoms:
        raise Unprovable("the range lies within no standard one")
    first, beyond = int(least.constant_term), int(top.constant_term)
    indices: tuple[a.Variable, ...] = ()
    if top.is_constant and beyond - first < _MOST_WRITTEN_OUT:
        places = [constant(k) for k in range(first, beyond + 1)]
    else:
        size, beyond = (top, 0) if top.is_constant else (top - beyond, max(beyond, 0))
        if not integers.at_least_zero(size) or beyond - min(first, 1) >= _MOST_WRITTEN_OUT:
            raise Unprovable("the range is not near a standard one")
        places = [*map(constant, range(first, 1)), *(size + k + 1 for k in range(beyond))]
        indices = a.unused([a.index_up_to(size)], taken | low.free | high.free)
        if size == high and low == (one := constant(1)):  # the standard range itself
            return [Piece(indices, indices[0].poly, one)]

    def weight(place: Poly) -> Poly:
        return comparisons.indicator(">=", place - low) * comparisons.indicator("<=", place - high)

    found = [Piece((), place, weight(place)) for place in places]
    found += [Piece((index,), index.poly, weight(index.poly)) for index in indices]
    return [piece for piece in found if piece.weight]


def _over_range(index: a.Integer, body: Poly, low: Poly, high: Poly, shift: Poly) -> Poly:
    """The sum of body(k − shift) from k = low to high."""
    return total_of(
        sums.summation(indices, weight * quotients.total(_at(body, index, place - shift)))
        for indices, place, weight in pieces(low, high, body.free)
    )


def root_of(linear: Poly, index: Atom) -> Poly | None:
    """The integer at which the index makes a linear expression vanish."""
    slope = linear.terms.get(((index, 1),))
    if slope is None or not integers.is_linear(linear):
        return None
    place = index.poly - linear.scaled(1 / slope)
    return place if integers.is_integer(place) and index not in place.free else None


@rule("telescoping", "Σ_{i≤n} (g(i) − g(i − 1)) = g(n) − g(0)")
def telescoped(index: a.Variable, body: Poly) -> Poly | None:
    """Σ g(i) − g(i − 1) = g(n) − g(0), where g holds i as a number; subscripts are `_shifted`."""
    if not isinstance(index, a.Integer) or a.is_outcome(index):
        return None
    for monomial, coefficient in body.terms.items():
        if -coefficient in body.terms.values() and _holds_as_a_number(monomial, index):
            g = term(monomial).scaled(coefficient)
            with suppress(Unprovable):
                rest = body - (g - _at(g, index, index.poly - 1))
                if len(rest.terms) <= len(body.terms) - 2:
                    ends = _last(g, index) - _at(g, index, constant(0))
                    return quotients.total(ends) + sums.summation([index], rest)
    return None


def _last(g: Poly, index: a.Integer) -> Poly:
    return asymptotes.limit(g, index) if a.is_endless(index) else _at(g, index, a.extent(index))


def _holds_as_a_number(monomial: Monomial, index: Atom) -> bool:
    return any(
        atom is index or any(_holds_as_a_number(m, index) for x in atom.operands for m in x.terms)
        for atom, _ in monomial
        if index in atom.free
        and not isinstance(atom, a.Entry | a.Bit | a.IsZero | a.Sign | a.Inverse)
    )


def closed_form(index: a.Variable, monomial: Monomial) -> Poly | None:
    """The sum over one index, if it can be done or brought nearer to a standard form."""
    if not isinstance(index, a.Integer) or not a.is_finite(index):
        return None
    for method in (_whole_series, _split_at_sign, _shifted):
        try:
            if (value := method(index, monomial)) is not None:
                return value
        except Unprovable:
            continue
    return None


def _whole_series(index: a.Integer, monomial: Monomial) -> Poly | None:
    size = a.extent(index)
    is_standard = (
        size.constant_term > _MOST_WRITTEN_OUT if size.is_constant else not size.constant_term
    )
    if not is_standard:
        return _over_range(index, term(monomial), constant(1), size, constant(0))
    return _partial_sum(index, monomial, size)


@rule("powers and geometric series", "Σ_{i≤n} iᵏ and Σ_{i≤n} rⁱ have closed forms", "r ≠ 1")
def _partial_sum(index: a.Integer, monomial: Monomial, last: Poly) -> Poly | None:
    """The first `last` terms of Σ iᵏ or of Σ rⁱ."""
    if all(atom is index and 0 < power <= _HIGHEST_POWER for atom, power in monomial):
        return _sum_of_powers(int(dict(monomial).get(index, 0)), last)
    body, ratio = term(monomial), ratio_of(index, monomial)
    if ratio is None or not signs.is_nonzero(ratio - 1):
        return None
    ends = _at(body, index, last + 1) - _at(body, index, constant(1))
    return quotients.total(ends) * quotients.reciprocal(ratio - 1)


def ratio_of(index: a.Integer, monomial: Monomial) -> Poly | None:
    """That of each term to the one before, if it is always the same."""
    if not all(isinstance(atom, a.Exp | a.Parity) for atom, _ in monomial):
        return None
    body = term(monomial)
    if any(isinstance(x, a.Entry | a.Bit) and index in x.free for x in a.everything_in(body)):
        return None
    backwards = term({atom: -power for atom, power in monomial})
    ratio = _at(body, index, index.poly + 1) * backwards
    return None if index in ratio.free else ratio


def _sum_of_powers(power: int, last: Poly) -> Poly:
    """Pascal's recurrence, from summing (i + 1)ᵏ⁺¹ − iᵏ⁺¹."""
    lower = total_of(_sum_of_powers(k, last).scaled(comb(power + 1, k)) for k in range(power))
    return ((last + 1) ** (power + 1) - 1 - lower).scaled(fmpq(1, power + 1))


@rule("splitting a range", "Σ_i sgn(i − k) x_i = Σ_{i>k} x_i − Σ_{i<k} x_i", "k is in range")
def _split_at_sign(index: a.Integer, monomial: Monomial) -> Poly | None:
    size = a.extent(index)
    for atom, _ in monomial:
        if not isinstance(atom, a.Sign) or (place := root_of(atom.argument, index)) is None:
            continue
        if comparisons.within(place, size) != constant(1):
            continue
        rest = tuple(pair for pair in monomial if pair[0] is not atom)
        whole, through, before = (
            _partial_sum(index, rest, last)
            if place.free
            else _over_range(index, term(rest), constant(1), last, constant(0))
            for last in (size, place, place - 1)
        )
        if whole is not None and through is not None and before is not None:
            is_rising = atom.argument.terms[((index, 1),)] > 0
            return (whole - through - before).scaled(1 if is_rising else -1)
    return None


@rule("shifting an index", "Σ_{i=1..n} x_{i+1} = Σ_{i=2..n+1} x_i")
def _shifted(index: a.Integer, monomial: Monomial) -> Poly | None:
    """Move or turn the range so that the index occurs bare: Σ x_{i+1} becomes a sum of x_i."""
    body, size = term(monomial), a.extent(index)
    uses = uses_of(body, index)
    slopes = {use.terms[((index, 1),)] for use in uses}
    if slopes == {-1}:
        return sums.summation([index], _at(body, index, size + 1 - index.poly))
    if slopes != {1}:
        return None
    offset = min((use - index.poly for use in uses), key=lambda x: (len(x.atoms), x.constant_term))
    if offset.free:
        offset = constant(offset.constant_term)
    if not offset:
        return None
    return _over_range(index, body, offset + 1, size + offset, offset)


def uses_of(poly: Poly, index: Atom) -> list[Poly]:
    """The subscripts and arguments in which the index occurs linearly."""
    found = []
    for atom in poly.atoms:
        if index in atom.free:
            for operand in atom.operands:
                takes_index = isinstance(atom, a.Entry | a.Bit | a.Special | a.Unspecified)
                if takes_index and ((index, 1),) in operand.terms and integers.is_linear(operand):
                    found.append(operand)
                else:
                    found += uses_of(operand, index)
    return found


def _at(poly: Poly, index: Atom, place: Poly) -> Poly:
    return substitution.substitute(poly, {index: place})
