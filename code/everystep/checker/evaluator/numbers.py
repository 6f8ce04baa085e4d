"""The built-in functions, on floats, balls and dual numbers alike."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NoReturn, TypeAlias

import gmpy2
from gmpy2 import mpfr

from everystep.checker import limits
from everystep.checker.evaluator.balls import Ball
from everystep.checker.evaluator.duals import Dual, moves, primal
from everystep.checker.evaluator.errors import TooClose, TooLarge, Undefined

Number: TypeAlias = Any  # an mpfr, a Ball, or a Dual of either

PRECISION = 256
LARGEST_ANGLE = 2**1000
LARGEST_FACTORIAL = 5_000


@contextmanager
def precision(bits: int) -> Iterator[None]:
    """Work to so many bits in this thread, whatever the caller's settings were."""
    span = limits.NUMBER_BITS
    try:
        with gmpy2.context(
            precision=bits, emax=span, emin=-span, trap_overflow=True, trap_underflow=True
        ):
            yield
    except (gmpy2.OverflowResultError, gmpy2.UnderflowResultError):
        raise _too_large() from None


def _too_large() -> TooLarge:
    return TooLarge(f"the limit of 2^±{limits.NUMBER_BITS:,} on the size of numbers was reached")


def middle(x: Number) -> Any:
    """A plain float or fraction that is close to it."""
    x = primal(x)
    return x.middle if type(x) is Ball else x


def like(x: Number, value: Any) -> Number:
    """A constant in the same arithmetic as x."""
    return Ball.of(value) if type(primal(x)) is Ball else mpfr(value)


def sign_of(x: Number) -> int:
    while type(x) is Dual:
        x = x.value
    sign: int = x.sign() if type(x) is Ball else gmpy2.sign(x)
    return sign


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
    if type(x) is not Ball:
        return int(x) if x.is_integer() else None
    nearest = int(round(x.middle))
    return None if (x - nearest).sign() else nearest


def rounded_down(x: Number) -> int:
    nearest = int(round(middle(x)))
    return nearest - (side_of(x - nearest) < 0)


def divide(numerator: Number, denominator: Number) -> Number:
    if not (denominator if type(denominator) is mpfr else sign_of(denominator)):
        raise Undefined("it divides by zero")
    return numerator / denominator


def _smooth(
    function: Callable[[Any], Any], derivative: Callable[[Number, Number], Number]
) -> Callable[[Number], Number]:
    """Extend a function of floats; its derivative is given in terms of x and y = f(x)."""

    def extended(x: Number) -> Number:
        if type(x) is Dual:
            y = extended(x.value)
            return Dual(x.tag, y, x.slope * derivative(x.value, y))
        return x.mapped(function) if type(x) is Ball else function(x)

    return extended


exp = _smooth(gmpy2.exp, lambda x, y: y)
sinh = _smooth(gmpy2.sinh, lambda x, y: cosh(x))
cosh: Callable[[Number], Number] = _smooth(gmpy2.cosh, lambda x, y: sinh(x))
tanh = _smooth(gmpy2.tanh, lambda x, y: 1 - y * y)
arctan = _smooth(gmpy2.atan, lambda x, y: 1 / (1 + x * x))
_log = _smooth(gmpy2.log, lambda x, y: 1 / x)
_sqrt = _smooth(gmpy2.sqrt, lambda x, y: 1 / (2 * y))
_sin = _smooth(gmpy2.sin, lambda x, y: cos(x))
_cos = _smooth(gmpy2.cos, lambda x, y: -sin(x))
_digamma = _smooth(gmpy2.digamma, lambda x, y: _trigamma())
_loggamma = _smooth(gmpy2.lngamma, lambda x, y: _digamma(x))


def _trigamma() -> NoReturn:
    raise TooLarge("the limit of one derivative of Γ was reached")


def _angle(x: Number) -> Number:
    if abs(middle(x)) > LARGEST_ANGLE:
        raise TooLarge("the limit of 2^1,000 on the size of an angle was reached")
    return x


def sin(x: Number) -> Number:
    return _sin(_angle(x))


def cos(x: Number) -> Number:
    return _cos(_angle(x))


def log(x: Number) -> Number:
    if sign_of(x) <= 0:
        raise Undefined("it takes the logarithm of a number that is not positive")
    return _log(x)


def loggamma(x: Number) -> Number:
    if sign_of(x) <= 0:
        raise Undefined("it takes Γ of a number that is not positive")
    return _loggamma(x)


def sqrt(x: Number) -> Number:
    side = side_of(x)
    if side < 0:
        raise Undefined("it takes a fractional power of a negative number")
    return _sqrt(x) if side else x


def power(base: Number, exponent: Number) -> Number:
    side = sign_of(base)
    try:
        count = whole(exponent)
    except TooClose:
        if side <= 0:
            raise
        count = None
    if count is not None:
        return whole_power(base, count)
    if side > 0:
        return exp(exponent * _log(base))
    if side < 0:
        raise Undefined("it takes a fractional power of a negative number")
    if sign_of(exponent) <= 0 or type(base) is Dual:
        raise Undefined("it divides by zero")
    return base


def whole_power(base: Number, count: int) -> Number:
    if abs(count) > limits.EXPONENT:
        raise TooLarge(f"the limit of {limits.EXPONENT:,} on an exponent was reached")
    if count < 0:
        return divide(1, whole_power(base, -count))
    if count == 0:
        return like(base, 1)
    if count == 2:
        return base * base
    if type(base) is mpfr:
        return base**count
    if count == 1:
        return base
    half = whole_power(base, count // 2)
    return half * half * base if count % 2 else half * half


def magnitude(x: Number) -> Number:
    if type(x) is Ball:
        return Ball(abs(x.middle), x.radius)
    side = sign_of(x)
    if not side and moves(x):
        raise Undefined("it differentiates at a kink")
    return -x if side < 0 else x


def largest(numbers: Sequence[Number]) -> Number:
    if not numbers:
        raise Undefined("it takes the largest or smallest of no numbers")
    best = max(numbers, key=middle)
    if Dual in map(type, numbers):
        for other in numbers:
            if not sign_of(gap := best - other) and moves(gap):
                raise Undefined("it differentiates at a kink")
    elif type(best) is Ball:
        rivals = [x for x in numbers if x.middle + 2 * x.radius >= best.middle - 2 * best.radius]
        if radius := max(x.radius for x in rivals):
            return best + Ball(mpfr(0), 2 * radius) if len(rivals) > 1 else best
    return best


def smallest(numbers: Sequence[Number]) -> Number:
    negated = [-x for x in numbers]
    best = largest(negated)
    return next((x for x, y in zip(numbers, negated, strict=True) if y is best), -best)


def count_of(x: Number, what: str) -> int:
    """The whole number that a factorial or a binomial counts up to."""
    count = whole(x)
    if count is None:
        raise Undefined(f"{what} needs a whole number")
    if count > LARGEST_FACTORIAL:
        raise TooLarge(f"the limit of {LARGEST_FACTORIAL:,} on {what} was reached")
    return count


def factorial(x: Number) -> Number:
    if (count := count_of(x, "a factorial")) < 0:
        raise Undefined("it takes the factorial of a negative number")
    return like(x, gmpy2.fac(count))


def binomial(n: Number, k: Number) -> Number:
    count = count_of(k, "a binomial")
    result = like(k, int(count >= 0))
    for step in range(count):
        result = result * (n - step) / like(k, step + 1)
    return result


# Each built-in function, with its cost in operations.
BUILT_IN: dict[str, tuple[Callable[..., Number], int]] = {
    "exp": (exp, 12),
    "log": (log, 20),
    "sigmoid": (lambda x: 1 / (1 + exp(-x)), 16),
    "abs": (magnitude, 3),
    "sign": (lambda x: like(x, side_of(x)), 5),
    "floor": (lambda x: like(x, rounded_down(x)), 8),
    "factorial": (factorial, 10),
    "loggamma": (loggamma, 200),
    "sin": (sin, 16),
    "cos": (cos, 16),
    "tan": (lambda x: divide(sin(x), cos(x)), 32),
    "arctan": (arctan, 50),
    "sinh": (sinh, 16),
    "cosh": (cosh, 16),
    "tanh": (tanh, 16),
    "max": (lambda x, y: largest((x, y)), 8),
    "min": (lambda x, y: smallest((x, y)), 12),
    "binomial": (binomial, 20),
}
