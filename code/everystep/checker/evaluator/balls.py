"""Numbers that know their own error, so that rounding can never pass for a counterexample."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import gmpy2
from gmpy2 import mpfr, mpq

from everystep.checker.evaluator.errors import TooClose

EXACT_BITS = 8_000  # a fraction that grows longer is rounded


class Ball:
    """A number within `radius` of `middle`. With radius 0 it is an exact fraction."""

    __slots__ = ("middle", "radius")

    def __init__(self, middle: Any, radius: Any = 0) -> None:
        self.middle = middle
        self.radius = radius

    @staticmethod
    def of(value: Any) -> Ball:
        """Fractions are exact. A float was solved for, and half of its digits are trusted."""
        if isinstance(value, mpfr):
            return Ball(value, gmpy2.mul_2exp(1 + abs(value), -(value.precision // 2)))
        return Ball(mpq(value))

    def sign(self) -> int:
        if self.radius and abs(self.middle) <= 2 * self.radius:
            raise TooClose("a number is too close to zero to tell its sign")
        return int(gmpy2.sign(self.middle))

    def mapped(self, function: Callable[[Any], Any]) -> Ball:
        """The image under a function that turns at most once within the ball."""
        middle = mpfr(self.middle)
        image = function(middle)
        if not self.radius and middle == self.middle and image.rc == 0:
            return _rounded(mpq(image), 0, image)
        radius = self.radius + _rounding(middle)
        if radius > 1 / 4 and function not in (gmpy2.log, gmpy2.sqrt):
            raise TooClose("every digit of a number was lost")
        spread = max(abs(function(middle + step) - image) for step in (radius, -radius))
        return Ball(image, 2 * spread + _rounding(image))

    def __bool__(self) -> bool:
        return bool(self.middle or self.radius)

    def __neg__(self) -> Ball:
        return Ball(-self.middle, self.radius)

    def __add__(self, other: Any) -> Any:
        if isinstance(other, int):
            other = Ball.of(other)
        elif not isinstance(other, Ball):
            return NotImplemented
        scale = max(abs(self.middle), abs(other.middle))
        return _rounded(self.middle + other.middle, self.radius + other.radius, scale)

    def __sub__(self, other: Any) -> Any:
        return Ball.of(0) if other is self else self + -other

    def __rsub__(self, other: Any) -> Any:
        return -self + other

    def __mul__(self, other: Any) -> Any:
        if isinstance(other, int):
            other = Ball.of(other)
        elif not isinstance(other, Ball):
            return NotImplemented
        if not (self and other):
            return Ball.of(0)
        product = self.middle * other.middle
        radius = abs(self.middle) * other.radius + (abs(other.middle) + other.radius) * self.radius
        return _rounded(product, radius, product)

    def __truediv__(self, other: Any) -> Any:
        return self * (1 / other) if isinstance(other, Ball) else NotImplemented

    def __rtruediv__(self, other: Any) -> Any:
        self.sign()
        inverse = 1 / self.middle
        return _rounded(inverse, 2 * self.radius * inverse * inverse, inverse) * other

    __radd__ = __add__
    __rmul__ = __mul__


def _rounded(middle: Any, radius: Any, scale: Any) -> Ball:
    """The result of one operation on numbers of about the size of `scale`."""
    if isinstance(middle, mpq) and (
        middle.numerator.bit_length() + middle.denominator.bit_length() <= EXACT_BITS
    ):
        return Ball(middle)
    return Ball(mpfr(middle), radius + _rounding(scale))


def _rounding(scale: Any) -> Any:
    return gmpy2.mul_2exp(abs(mpfr(scale)), 3 - gmpy2.get_context().precision)
