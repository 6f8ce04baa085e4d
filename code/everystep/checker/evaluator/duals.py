"""Dual numbers: a value with the rate at which a nudge moves it."""

from __future__ import annotations

from typing import Any, TypeAlias

from flint import arb

Number: TypeAlias = Any  # arb | acb | Exact | Dual: any two have a sum, which no type can say
_ZERO = arb(0)


class Dual:
    """`value + slope·ε`, where ε² = 0. Each nudge has its own ε, told apart by `tag`.

    Nudges nest, for higher derivatives: value and slope may be duals with smaller tags.
    Tag 0 is the solver's, whose slope is a `Gradient`.
    """

    __slots__ = ("slope", "tag", "value")

    def __init__(self, tag: int, value: Number, slope: Number) -> None:
        self.tag = tag
        self.value = value
        self.slope = slope

    def __neg__(self) -> Dual:
        return Dual(self.tag, -self.value, -self.slope)

    def __add__(self, other: Number) -> Dual:
        if type(other) is not Dual or other.tag < self.tag:
            return Dual(self.tag, self.value + other, self.slope)
        if other.tag > self.tag:
            return Dual(other.tag, self + other.value, other.slope)
        return Dual(self.tag, self.value + other.value, self.slope + other.slope)

    def __sub__(self, other: Number) -> Number:
        # x − x does not move at all, so it is no kink for sign or cases
        if other is self:
            return self.value - self.value
        if type(other) is not Dual or other.tag < self.tag:
            return Dual(self.tag, self.value - other, self.slope)
        return self + -other

    def __rsub__(self, other: Number) -> Dual:
        return Dual(self.tag, other - self.value, -self.slope)

    def __mul__(self, other: Number) -> Number:
        if type(other) is not Dual or other.tag < self.tag:
            if other == _ZERO:
                return other
            return Dual(self.tag, self.value * other, self.slope * other)
        if other.tag > self.tag:
            return Dual(other.tag, self * other.value, other.slope * self)
        slope = self.slope * other.value + other.slope * self.value
        return Dual(self.tag, self.value * other.value, slope)

    def __truediv__(self, other: Number) -> Number:
        return self * (1 / other)

    def __rtruediv__(self, other: Number) -> Number:
        inverse = 1 / self.value
        return Dual(self.tag, inverse, self.slope * -(inverse * inverse)) * other

    __radd__ = __add__
    __rmul__ = __mul__


def primal(number: Number) -> Number:
    """The number without its nudges."""
    while type(number) is Dual:
        number = number.value
    return number


def moves(number: Number) -> bool:
    """Whether any of its slopes, of any order, differs from zero."""
    if type(number) is not Dual:
        return False
    return moves(number.value) or moves(number.slope) or not primal(number.slope).is_zero()


def slope(number: Number, tag: int, zero: Number) -> Number:
    """The rate at which the latest nudge moves it."""
    return number.slope if type(number) is Dual and number.tag == tag else zero
