"""Arithmetic that knows its own error, so that rounding can never pass for a counterexample.

A number is one of Arb's balls, an `Exact` fraction, or a `Dual` of those. While Arb integrates,
the balls are complex: a function then takes only a ball on which it is analytic.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from functools import lru_cache
from threading import RLock

from flint import acb, arb, ctx, fmpq

from everystep.checker import limits
from everystep.checker.evaluator.duals import Dual, Number, moves, primal
from everystep.checker.evaluator.errors import TooClose, TooLarge, Undefined
from everystep.checker.evaluator.exact import Exact

PRECISION = 256
_ZERO = arb(0)
_LARGEST, _LEAST = arb((1, limits.NUMBER_BITS)), arb((1, -limits.NUMBER_BITS))
_TURN = RLock()


@contextmanager
def precision(bits: int) -> Iterator[None]:
    """Work to so many bits. Arb has one precision for the whole process, so threads take turns."""
    with _TURN:
        before, ctx.prec = ctx.prec, bits  # `ctx.workprec` costs as much as a small point
        try:
            yield
        finally:
            ctx.prec = before


@lru_cache(maxsize=1024)
def two_to(exponent: int) -> arb:
    return arb((1, exponent))


def fraction(value: Fraction) -> fmpq:
    return fmpq(value.numerator, value.denominator)


def too_large() -> TooLarge:
    return TooLarge(f"the limit of 2^±{limits.NUMBER_BITS:,} on the size of numbers was reached")


def ball(x: Number) -> arb:
    """A real ball around it, without its nudges."""
    while type(x) is Dual:
        x = x.value
    found: arb = x if type(x) is arb else arb(x.value) if type(x) is Exact else x.real
    return found


def middle(x: Number) -> arb:
    """A plain float that is close to it."""
    return (x if type(x) is arb else ball(x)).mid()


def moderate(x: arb) -> arb:
    """The same ball, if its digits can be written out."""
    if not (size := abs(x)) < _LARGEST or _LEAST > size > _ZERO:
        raise too_large()
    return x


def as_fraction(x: Number) -> fmpq:
    """Its value if that is exact, else its middle."""
    x = primal(x)
    return x.value if type(x) is Exact else moderate(middle(x)).fmpq()


def like(x: Number, value: int) -> Number:
    """A constant in the same arithmetic as x."""
    return Exact(fmpq(value)) if type(primal(x)) is Exact else arb(value)


def difference(x: Number, y: Number) -> Number:
    """x − y. A number less itself is 0, however wide its ball."""
    return like(x, 0) if x is y else x - y


def sign_of(x: Number) -> int:
    while type(x) is Dual:
        x = x.value
    if type(x) is not arb:
        x = ball(x)
    if x > _ZERO:
        return 1
    if x < _ZERO:
        return -1
    if x == _ZERO:
        return 0
    raise TooClose("a number is too close to zero to tell its sign")


def side_of(x: Number) -> int:
    """Its sign, where a jump depends on it."""
    side = sign_of(x)
    if not side and type(x) is Dual:
        raise Undefined("it differentiates at a jump")
    return side


def whole(x: Number) -> int | None:
    """The integer that it equals, if it does and no nudge moves it."""
    if type(x) is Dual:
        return None
    if type(x) is Exact:
        return int(x.value) if x.value.q == 1 else None
    if type(x) is acb and not x.imag.is_zero():
        return None
    if (x := ball(x)).is_integer():
        return int(moderate(x).fmpz())
    if x.contains_integer():
        raise TooClose("a number is too close to a whole number to tell if it is one")
    return None


def rounded_down(x: Number) -> int:
    nearest = int(moderate((middle(x) + 0.5).mid().floor().mid()).fmpz())
    below = nearest - (side_of(x - nearest) < 0)
    if sign_of(x - below) < 0 or sign_of(x - (below + 1)) >= 0:
        raise TooClose("every digit of a number was lost")
    return below


def divide(numerator: Number, denominator: Number) -> Number:
    if type(denominator) is arb and (denominator > _ZERO or denominator < _ZERO):
        return numerator / denominator
    plain = primal(denominator)
    if not (type(plain) is acb and abs(plain) > _ZERO) and not sign_of(plain):
        raise Undefined("it divides by zero")
    return numerator / denominator


def whole_power(base: Number, count: int) -> Number:
    if count == 2:
        return base * base
    if abs(count) > limits.EXPONENT:
        raise TooLarge(f"the limit of {limits.EXPONENT:,} on an exponent was reached")
    if count < 0:
        return divide(1, whole_power(base, -count))
    if count <= 1:
        return base if count else like(base, 1)
    if type(base) is arb and (found := base**count).is_finite():  # not so around 0
        return found
    half = whole_power(base, count // 2)
    return half * half * base if count % 2 else half * half


def magnitude(x: Number) -> Number:
    if type(x) is arb:
        return abs(x)
    side = sign_of(x)
    if not side and moves(x):
        raise Undefined("it differentiates at a kink")
    return -x if side < 0 else x


def largest(numbers: Sequence[Number]) -> Number:
    if not numbers:
        raise Undefined("it takes the largest or smallest of no numbers")
    best = max(numbers, key=middle)
    for other in numbers:
        if other is best or (type(best) is arb is type(other) and best >= other):
            continue
        try:
            side = sign_of(gap := best - other)
        except TooClose:
            if type(gap) is not arb:
                raise
            best = ball(best).max(ball(other))
            continue
        if not side and moves(gap):
            raise Undefined("it differentiates at a kink")
        if side < 0:
            best = other
    return best


def smallest(numbers: Sequence[Number]) -> Number:
    negated = [-x for x in numbers]
    best = largest(negated)
    return next((x for x, y in zip(numbers, negated, strict=True) if y is best), -best)
