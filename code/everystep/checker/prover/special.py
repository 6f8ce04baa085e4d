"""The remaining functions. Most are rewritten in terms of exp and sign; the rest have few rules."""

from __future__ import annotations

from collections.abc import Callable
from math import factorial, floor

from gmpy2 import mpq

from everystep.checker.prover import atoms as a
from everystep.checker.prover import comparisons, integers, powers, quotients, signs
from everystep.checker.prover.attempt import Unprovable, memoised
from everystep.checker.prover.polynomial import Poly, constant, product_of

_HALF = mpq(1, 2)
_LARGEST_LITERAL, _LARGEST_OFFSET = 64, 6
_PASCAL_ROW = -2  # binomials are brought down to row n − 2, so that rows n and n − 1 can meet


@memoised
def apply(name: str, arguments: tuple[Poly, ...]) -> Poly:
    if name in _RULES and (value := _RULES[name](*arguments)) is not None:
        return value
    return a.Special(name, arguments).poly


def unspecified(
    name: str, positive: bool, derivatives: tuple[int, ...], arguments: tuple[Poly, ...]
) -> Poly:
    return a.Unspecified(name, positive, tuple(sorted(derivatives)), arguments).poly


def _odd(name: str) -> Callable[[Poly], Poly | None]:
    def rule(x: Poly) -> Poly | None:
        return x if not x else -apply(name, (-x,)) if quotients.monic(x)[0] < 0 else None

    return rule


def _cos(x: Poly) -> Poly | None:
    return constant(1) if not x else apply("cos", (-x,)) if quotients.monic(x)[0] < 0 else None


def _floor(x: Poly) -> Poly | None:
    if x.is_constant:
        return constant(floor(x.constant_term))
    return x if integers.is_integer(x) else None


def _factorial(n: Poly) -> Poly | None:
    offset = n.constant_term
    if not (integers.is_integer(n) and integers.at_least_zero(n)):
        raise Unprovable("the factorial of what may be no natural number")
    if n.is_constant:
        return constant(factorial(int(offset))) if offset <= _LARGEST_LITERAL else None
    if abs(offset) <= _LARGEST_OFFSET and integers.at_least_zero(n - 1):
        return n * apply("factorial", (n - 1,))
    return None


def _binomial(n: Poly, k: Poly) -> Poly | None:
    if not integers.is_integer(k):
        raise Unprovable("a binomial needs an integer below")
    if signs.is_positive(-k):
        return constant(0)
    if k.is_constant and (count := int(k.constant_term)) <= _LARGEST_LITERAL:
        return product_of(n - j for j in range(count)).scaled(mpq(1, factorial(count)))
    if not n.is_constant and _PASCAL_ROW < n.constant_term <= _LARGEST_OFFSET:
        return apply("binomial", (n - 1, k)) + apply("binomial", (n - 1, k - 1))
    return None


_RULES: dict[str, Callable[..., Poly | None]] = {
    "exp": lambda x: powers.exp(x),
    "sigmoid": lambda x: quotients.reciprocal(powers.exp(-x) + 1),
    "sinh": lambda x: (powers.exp(x) - powers.exp(-x)).scaled(_HALF),
    "cosh": lambda x: (powers.exp(x) + powers.exp(-x)).scaled(_HALF),
    "tanh": lambda x: 1 - quotients.reciprocal(powers.exp(x.scaled(2)) + 1).scaled(2),
    "abs": lambda x: powers.magnitude(x),
    "sign": lambda x: comparisons.sign(x),
    "max": lambda x, y: (x + y + powers.magnitude(x - y)).scaled(_HALF),
    "min": lambda x, y: (x + y - powers.magnitude(x - y)).scaled(_HALF),
    "sin": _odd("sin"),
    "arctan": _odd("arctan"),
    "cos": _cos,
    "floor": _floor,
    "factorial": _factorial,
    "binomial": _binomial,
}
