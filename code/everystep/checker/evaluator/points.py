"""Points: sizes, and a value for every entry, drawn when it is first asked for."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from hashlib import blake2b
from typing import Any, TypeVar

from gmpy2 import mpfr, mpq

from everystep.checker.text import plain_name
from everystep.checker.theory import Domain

Place = tuple[int, ...]
Key = tuple[str, Place]
T = TypeVar("T")

DISCRETE = (Domain.BINARY, Domain.SPIN, Domain.INTEGER)
SIMPLE = tuple(map(mpq, ("0", "1", "-1", "2", "1/2", "-2", "-1/2", "3", "1/4", "3/4")))
_GRID = 2**24  # coarse enough for a double to hold each value exactly


class Style(Enum):
    """The kind of values that a point has."""

    ORDINARY = auto()
    POSITIVE = auto()
    NEGATIVE = auto()
    FRACTION = auto()  # between 0 and 1
    WIDE = auto()
    LARGE = auto()
    TINY = auto()
    SIGNS = auto()  # −1, 0 and 1, where ties abound
    SIMPLE = auto()
    CONSTANT = auto()  # one simple value for every entry
    TIED = auto()  # one ordinary value or its negative
    LITERAL = auto()  # at or beside a number that the claim mentions
    BY_NAME = auto()  # one of the above for each array
    BY_ENTRY = auto()


_PURE = tuple(style for style in Style if style not in (Style.BY_NAME, Style.BY_ENTRY))
_RANGES = {
    Style.ORDINARY: (-2, 2),
    Style.POSITIVE: (0, 3),
    Style.NEGATIVE: (-3, 0),
    Style.FRACTION: (0, 1),
    Style.WIDE: (-12, 12),
}
_ORDINARY_RANGES = {
    **dict.fromkeys((Domain.POSITIVE, Domain.NONNEGATIVE), (mpq(1, 4), mpq(9, 4))),
    **dict.fromkeys((Domain.UNIT, Domain.CLOSED_UNIT), (mpq(1, 16), mpq(15, 16))),
    Domain.INTEGER: (-4, 7),
}


def noise(*parts: object) -> int:
    """96 random bits that depend on these parts alone, in every run."""
    return int.from_bytes(blake2b(repr(parts).encode(), digest_size=12).digest())


def pick(options: Sequence[T], *parts: object) -> T:
    return options[noise(*parts) % len(options)]


def at_sizes(sizes: Mapping[str, int]) -> str:
    listed = ", ".join(f"{plain_name(name)} = {size}" for name, size in sizes.items())
    return f", at {listed}" if listed else ""


@dataclass(frozen=True)
class Point:
    """`fixed` overrides what would be drawn: a fraction is exact, a float was solved for."""

    sizes: Mapping[str, int]
    seed: int
    style: Style = Style.ORDINARY
    literals: tuple[Any, ...] = ()
    fixed: Mapping[Key, Any] = field(default_factory=dict)

    @property
    def is_solved(self) -> bool:
        return any(isinstance(value, mpfr) for value in self.fixed.values())

    def having(self, values: Mapping[Key, Any]) -> Point:
        return replace(self, fixed={**self.fixed, **values})

    def value(self, key: Key, domain: Domain) -> Any:
        if key in self.fixed:
            return self.fixed[key]
        bits, style = noise(self.seed, key), self.style
        if style in (Style.BY_NAME, Style.BY_ENTRY):
            style = pick(_PURE, "style", self.seed, key[0] if style is Style.BY_NAME else key)
        if style is Style.ORDINARY and domain in _ORDINARY_RANGES:
            return _into(domain, _uniform(*_ORDINARY_RANGES[domain], bits), bits)
        return _into(domain, self._real(style, bits), bits)

    def _real(self, style: Style, bits: int) -> Any:
        if style in _RANGES:
            return _uniform(*_RANGES[style], bits)
        choice = bits >> 32
        match style:
            case Style.LARGE | Style.TINY:
                scale = mpq(10) ** (1, 1, 2, 2, 3, 4, 6, 12)[choice % 8]
                return _uniform(-2, 2, bits) * (scale if style is Style.LARGE else 1 / scale)
            case Style.SIGNS:
                return SIMPLE[choice % 3]
            case Style.CONSTANT:
                return SIMPLE[self.seed % 5]
            case Style.TIED:
                return _uniform(-2, 2, noise(self.seed)) * (1 if choice % 4 else -1)
            case Style.LITERAL if self.literals and choice % 4:
                offset = (0, 0, 0, 0, 1, -1, mpq(1, 1024), mpq(-1, 1024))[(choice >> 2) % 8]
                literal = self.literals[(choice >> 8) % len(self.literals)]
                return literal * (1 if bits % 3 else -1) + offset
        return SIMPLE[choice % len(SIMPLE)]


def _uniform(low: Any, high: Any, bits: int) -> Any:
    return low + (high - low) * mpq(bits % _GRID | 1, _GRID)


def contains(domain: Domain, value: Any) -> bool:
    match domain:
        case Domain.REAL:
            return True
        case Domain.POSITIVE:
            return bool(value > 0)
        case Domain.NONNEGATIVE:
            return bool(value >= 0)
        case Domain.UNIT:
            return bool(0 < value < 1)
        case Domain.CLOSED_UNIT:
            return bool(0 <= value <= 1)
        case Domain.BINARY:
            return value in (0, 1)
        case Domain.SPIN:
            return value in (-1, 1)
    return bool(value == int(value))


def _into(domain: Domain, value: Any, bits: int) -> Any:
    """The value, or one of the same character in the domain."""
    if contains(domain, value):
        return value
    match domain:
        case Domain.BINARY:
            return mpq(bits >> 80 & 1)
        case Domain.SPIN:
            return mpq(1 if bits >> 80 & 1 else -1)
        case Domain.INTEGER:
            return mpq(value // 1)
        case Domain.POSITIVE | Domain.NONNEGATIVE:
            return abs(value) or mpq(1)
    if 0 < abs(value) < 1:
        return abs(value)
    return abs(value) / (1 + abs(value)) or mpq(1, 2)
