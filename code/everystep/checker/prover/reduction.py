"""The rules that reduce one monomial, so that equal products come out identical."""

from __future__ import annotations

from math import floor

from everystep.checker.prover import atoms as a
from everystep.checker.prover import (
    comparisons,
    integers,
    powers,
    quotients,
    signs,
    special,
    substitution,
)
from everystep.checker.prover.attempt import current
from everystep.checker.prover.polynomial import Atom, Poly, Rational, constant, term

Powers = dict[Atom, Rational]


def reaction(atom: Atom, monomial: Powers) -> Poly | None:
    """The monomial rewritten by the rule for one of its atoms, or None if that has no work."""
    exponent = monomial[atom]

    def with_power(new: Rational) -> Poly:
        return term(monomial | {atom: new})

    match atom:
        case a.Bit() | a.IsZero() if exponent > 1:  # h² = h
            return with_power(1)
        case a.IsZero():
            return _under_equality(atom, monomial)
        case a.Sign(argument) if exponent > 1:  # sgn² x = 1 − [x = 0]
            return with_power(exponent - 2) * (1 - comparisons.is_zero(argument))
        case a.Parity() if exponent not in (0, 1):
            return with_power(exponent % 2)
        case a.Root(argument) if not 0 < exponent < 1:
            whole = floor(exponent)
            return with_power(exponent - whole) * powers.raised(powers.magnitude(argument), whole)
        case a.Special("cos", arguments) if exponent > 1:
            return with_power(exponent - 2) * (1 - special.apply("sin", arguments) ** 2)
        case a.Reciprocal():
            divided = _divided(atom, monomial)
            return _partial_fractions(atom, monomial) if divided is None else divided
    return None


def _under_equality(equality: a.IsZero, monomial: Powers) -> Poly | None:
    """δ_ij x_i = δ_ij x_j."""
    if a.Sign(equality.argument) in monomial:
        return constant(0)
    if solution := comparisons.solved(equality.argument):
        unknown, value = solution
        rest = {atom: exponent for atom, exponent in monomial.items() if atom is not equality}
        if any(unknown in atom.parts for atom in rest):
            return equality.poly * substitution.substitute(term(rest), {unknown: value})
    return constant(0) if _contradicts_an_assumption(monomial) else None


def _contradicts_an_assumption(monomial: Powers) -> bool:
    """δ_in δ_jn is 0 if i ≠ j is assumed."""
    assumed = [fact for fact in current().facts if integers.is_linear(fact.poly)]
    if not assumed:
        return False
    deltas = (atom.argument for atom in monomial if isinstance(atom, a.IsZero))
    solutions = dict(filter(None, map(comparisons.solved, filter(integers.is_linear, deltas))))
    return any(
        not fact.possible & signs.signs(substitution.substitute(fact.poly, solutions))
        for fact in assumed
        if not fact.scope.indices
    )


def _divided(reciprocal: a.Reciprocal, monomial: Powers) -> Poly | None:
    """Long division in the denominator's highest atom x: x/(1 + x) = 1 − 1/(1 + x).

    It leaves x with an exponent from 0 up to, but short of, the denominator's degree.
    """
    denominator = reciprocal.argument
    x = denominator.atoms[0]
    coefficients = denominator.by_powers_of(x)
    degree, exponent = max(coefficients), monomial.get(x, 0)
    if 0 <= exponent < degree:
        return None
    end = degree if exponent > 0 else 0
    if len(coefficients[end].terms) > 1:
        return None
    ((cofactor, coefficient),) = coefficients[end].terms.items()
    quotient = monomial | {x: exponent - end}
    for atom, needed in cofactor:
        quotient[atom] = quotient.get(atom, 0) - needed
        if quotient[atom] < 0 and not signs.is_nonzero(atom.poly):
            return None
    others = denominator - coefficients[end] * term({x: end})
    cancelled = term(quotient | {reciprocal: monomial[reciprocal] - 1})
    # The quotient is multiplied out before it is reduced, or the division would undo itself.
    for other, weight in others.terms.items():
        raised = quotient | {atom: quotient.get(atom, 0) + power for atom, power in other}
        cancelled -= term(raised).scaled(weight)
    return cancelled.scaled(1 / coefficient)


def _partial_fractions(first: a.Reciprocal, monomial: Powers) -> Poly | None:
    """1/((x + 1)(x + 2)) = 1/(x + 1) − 1/(x + 2), where the gap between the two cannot vanish."""
    p, x = first.argument, first.argument.atoms[0]
    for second in monomial:
        if isinstance(second, a.Reciprocal) and second is not first:
            q = second.argument
            if q.atoms[0] is x:
                lead_p, lead_q = (max(side.by_powers_of(x).items())[1] for side in (p, q))
                gap = lead_p * q - lead_q * p
                if x not in gap.atoms and signs.is_nonzero(gap):
                    over_p = term(monomial | {second: monomial[second] - 1})
                    over_q = term(monomial | {first: monomial[first] - 1})
                    return (lead_p * over_p - lead_q * over_q) * quotients.reciprocal(gap)
    return None
