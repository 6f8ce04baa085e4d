"""Points: sizes, and a value for every entry, drawn when it is first asked for."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from enum import IntEnum, auto
from fractions import Fraction
from functools import lru_cache
from hashlib import blake2b
from types import MappingProxyType
from typing import NamedTuple, TypeVar

from flint import arb, fmpq

from everystep.checker.evaluator.numbers import fraction
from everystep.checker.language.text import plain_name
from everystep.checker.language.theory import Domain, Size

Place = tuple[int, ...]
Key = tuple[str, Place]
Coordinate = fmpq | arb
T = TypeVar("T")

DISCRETE = (Domain.BINARY, Domain.SPIN, Domain.INTEGER)
SIMPLE = tuple(map(fmpq, ("0", "1", "-1", "2", "1/2", "-2", "-1/2", "3", "1/4", "3/4")))
_POOL = 4093  # values of each style
_MOST_KEPT = 256  # entries of one array at one point: a series may draw thousands
_GRID = 2**24  # coarse enough for a double to hold each value exactly


class Style(IntEnum):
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
_PLAIN = frozenset(_PURE) - {Style.CONSTANT, Style.TIED, Style.LITERAL}  # one pool for all points
_WITHOUT_LITERALS = frozenset(_PURE) - {Style.LITERAL}
_RANGES = {
    Style.ORDINARY: (-2, 2),
    Style.POSITIVE: (0, 3),
    Style.NEGATIVE: (-3, 0),
    Style.FRACTION: (0, 1),
    Style.WIDE: (-12, 12),
}
_ORDINARY_RANGES: dict[Domain, tuple[int | fmpq, int | fmpq]] = {
    **dict.fromkeys((Domain.POSITIVE, Domain.NONNEGATIVE), (fmpq(1, 4), fmpq(9, 4))),
    **dict.fromkeys((Domain.UNIT, Domain.CLOSED_UNIT), (fmpq(1, 16), fmpq(15, 16))),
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


class Point(NamedTuple):
    """`fixed` overrides what would be drawn: a fraction is exact, a float was solved for."""

    sizes: Mapping[str, int]
    seed: int
    style: Style = Style.ORDINARY
    literals: tuple[Fraction, ...] = ()
    fixed: Mapping[Key, Coordinate] = MappingProxyType({})

    @property
    def is_solved(self) -> bool:
        return arb in map(type, self.fixed.values())

    def having(self, values: Mapping[Key, Coordinate]) -> Point:
        return self._replace(fixed={**self.fixed, **values})

    def value(self, key: Key, domain: Domain) -> Coordinate:
        return self.fixed[key] if key in self.fixed else self.source(key[0], domain)[key[1]]

    def width(self, size: Size, index: int) -> int:
        """n[index], for an indexed size. All are alike up to n = 2; beyond, n is their most."""
        most = self.sizes[size.name]
        if most <= 2:
            return most
        bits = noise(size.name, sorted(self.sizes.items()))
        less = (bits + index * (1 if bits % 2 else -1) if most == 3 else noise(bits, index)) % 3
        return max(size.least, most - less)

    def source(self, name: str, domain: Domain) -> Mapping[Place, fmpq]:
        """What is drawn for the entries of one array, by place."""
        literals = () if self.style in _WITHOUT_LITERALS else self.literals  # slow to hash
        return _source(name, domain, self.style, self.seed, literals)


class _Source(dict[Place, fmpq]):
    """The solver comes back to a point at each step, and the next claim has the same seeds."""

    def __init__(
        self, name: str, domain: Domain, style: Style, seed: int, literals: tuple[Fraction, ...]
    ) -> None:
        self.salt = noise(name, seed) >> 32
        if style is Style.BY_NAME:
            style = _PURE[self.salt % len(_PURE)]
        styles = _PURE if style is Style.BY_ENTRY else (style,)
        self.pools = [_pool_at(one, domain, seed, literals) for one in styles]

    def __missing__(self, place: Place) -> fmpq:
        bits, pools = self.salt, self.pools
        for index in place:  # a quick hash: multiply, then fold the high bits down
            bits = (bits + index) * 0x9E3779B97F4A7C15 & 0xFFFFFFFFFFFFFFFF
            bits ^= bits >> 29
        value = pools[(bits >> 40) % len(pools)][bits % _POOL]
        if len(self) < _MOST_KEPT:
            self[place] = value
        return value


def _pool_at(style: Style, domain: Domain, seed: int, literals: tuple[Fraction, ...]) -> _Pool:
    if style in _PLAIN:
        return _pool(style, domain, 0)
    if style is Style.LITERAL:
        return _pool(style, domain, 0, literals)
    return _pool(style, domain, seed % (8 if style is Style.TIED else 5))


class _Pool(dict[int, fmpq]):
    """The values of one style in one domain, each made once: drawing is most of a small point."""

    def __init__(
        self, style: Style, domain: Domain, turn: int, literals: tuple[Fraction, ...] = ()
    ) -> None:
        """`turn` picks the one value of a constant or tied pool."""
        self.style, self.domain, self.turn = style, domain, turn
        self.literals = list(map(fraction, literals))

    def __missing__(self, position: int) -> fmpq:
        bits = _noise(position)
        value = self[position] = _into(self.domain, self._real(bits), bits)
        return value

    def _real(self, bits: int) -> fmpq:
        style, choice = self.style, bits >> 32
        if style is Style.ORDINARY and self.domain in _ORDINARY_RANGES:
            return _uniform(*_ORDINARY_RANGES[self.domain], bits)
        if style in _RANGES:
            return _uniform(*_RANGES[style], bits)
        match style:
            case Style.LARGE | Style.TINY:
                scale = fmpq(10) ** (1, 1, 2, 3, 4, 5, 6, 12)[choice % 8]
                return _uniform(-2, 2, bits) * (scale if style is Style.LARGE else 1 / scale)
            case Style.SIGNS:
                return SIMPLE[choice % 3]
            case Style.CONSTANT:
                return SIMPLE[self.turn]
            case Style.TIED:
                return _uniform(-2, 2, _noise(self.turn)) * (1 if choice % 4 else -1)
            case Style.LITERAL if self.literals and choice % 4:
                offset = (0, 0, 0, 0, 1, -1, fmpq(1, 1024), fmpq(-1, 1024))[(choice >> 2) % 8]
                literal = self.literals[(choice >> 8) % len(self.literals)]
                return literal * (1 if bits % 3 else -1) + offset
        return SIMPLE[choice % len(SIMPLE)]


_source = lru_cache(maxsize=2048)(_Source)
_pool = lru_cache(maxsize=256)(_Pool)  # no key holds an fmpq, which is slow to hash
_noise = lru_cache(maxsize=_POOL)(noise)


def _uniform(low: int | fmpq, high: int | fmpq, bits: int) -> fmpq:
    return low + (high - low) * fmpq(bits % _GRID | 1, _GRID)


def contains(domain: Domain, value: Coordinate) -> bool:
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
    return isinstance(value, fmpq) and value.q == 1


def _into(domain: Domain, value: fmpq, bits: int) -> fmpq:
    """The value, or one of the same character in the domain."""
    if contains(domain, value):
        return value
    match domain:
        case Domain.BINARY:
            return fmpq(bits >> 80 & 1)
        case Domain.SPIN:
            return fmpq(1 if bits >> 80 & 1 else -1)
        case Domain.INTEGER:
            return fmpq(value.floor())
        case Domain.POSITIVE | Domain.NONNEGATIVE:
            return abs(value) or fmpq(1)
    if 0 < abs(value) < 1:
        return abs(value)
    return abs(value) / (1 + abs(value)) or fmpq(1, 2)
