"""The normal form: a polynomial with rational coefficients, whose variables are atoms."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, ClassVar, TypeAlias, dataclass_transform
from zlib import crc32

from flint import fmpq

from everystep.checker.language.caching import cached_property
from everystep.checker.language.names import identity
from everystep.checker.limits import PROOF_COEFFICIENT_BITS
from everystep.checker.prover.attempt import Unprovable, current

Rational: TypeAlias = Any  # an int or an fmpq
Monomial: TypeAlias = tuple[tuple["Atom", Rational], ...]  # atoms with exponents, in order of key

_NOUGHT, _UNIT = fmpq(0), fmpq(1)
_KEY, _RANK = attrgetter("key"), attrgetter("rank")


class _Exponent(fmpq):
    """A fraction that is quick to hash, as FLINT's is not: monomials are hashed all the time."""

    def __hash__(self) -> int:
        return hash((int(self.p), int(self.q)))


def as_exponent(value: Rational) -> Rational:
    """The form that a number has in a monomial."""
    return int(value.numerator) if value.denominator == 1 else _Exponent(value)


def is_odd(value: Rational) -> bool:
    return bool(value.denominator == 1 and value.numerator % 2)


class _Interned(type):
    def __call__(cls, *fields: Any) -> Any:
        atoms = current().atoms
        if (atom := atoms.get((cls, fields))) is None:
            atom = atoms[cls, fields] = super().__call__(*fields)
            vars(atom).update(fields=fields, key=digest((cls.__name__, fields)))
        return atom


@dataclass_transform(frozen_default=True, eq_default=False)
class Atom(metaclass=_Interned):
    """Something that the normal form does not look into. Equal atoms are one object."""

    fields: ClassVar[tuple[Any, ...]]
    key: ClassVar[int]  # a digest of its structure: it orders atoms alike on every run
    reacts: ClassVar[bool] = False  # whether a monomial that holds it may need reducing

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, eq=False)(cls)

    def reaction(self, powers: dict[Atom, Rational]) -> Poly | None:
        """What a monomial with this atom reduces to, if anything."""
        return None

    @cached_property
    def operands(self) -> tuple[Poly, ...]:
        flat = [x for field in self.fields for x in (field if type(field) is tuple else (field,))]
        return tuple(
            x.poly if isinstance(x, Atom) else x for x in flat if isinstance(x, Poly | Atom)
        )

    @cached_property
    def parts(self) -> frozenset[Atom]:
        """Itself, and every atom within it that has a meaning outside it."""
        return frozenset({self}).union(*(operand.parts for operand in self.operands))

    @cached_property
    def free(self) -> frozenset[Atom]:
        """The indices and states on which it depends."""
        return frozenset().union(*(operand.free for operand in self.operands))

    @cached_property
    def outline(self) -> int:
        """A digest that is the same whatever the indices are."""
        names = tuple(field for field in self.fields if isinstance(field, str))
        return digest((type(self).__name__, names, tuple(x.outline for x in self.operands)))

    @cached_property
    def rank(self) -> tuple[int, int, int]:
        """An order that renaming indices seldom changes."""
        return len(self.free), self.outline, self.key

    @cached_property
    def poly(self) -> Poly:
        return Poly({((self, 1),): _UNIT})


class Poly:
    """Coefficients by monomial. Products are reduced as they are formed."""

    def __init__(self, terms: dict[Monomial, Rational]) -> None:
        self.terms = terms

    @cached_property
    def key(self) -> int:
        return hash(
            sum([hash((key_of(monomial), digest(c))) for monomial, c in self.terms.items()])
        )

    @cached_property
    def lead(self) -> Rational:
        """The coefficient of its first term, in an order that renaming indices seldom changes."""
        if len(self.terms) == 1:
            return next(iter(self.terms.values()))
        return self.terms[max(self.terms, key=lambda m: (bool(m), outline_of(m), key_of(m)))]

    @cached_property
    def atoms(self) -> tuple[Atom, ...]:
        """Those that are factors of its terms, highest rank first."""
        found = {atom for monomial in self.terms for atom, _ in monomial}
        return tuple(sorted(found, key=_RANK, reverse=True))

    @cached_property
    def parts(self) -> frozenset[Atom]:
        return frozenset().union(*[atom.parts for term in self.terms for atom, _ in term])

    @cached_property
    def free(self) -> frozenset[Atom]:
        return frozenset().union(*[atom.free for term in self.terms for atom, _ in term])

    @cached_property
    def outline(self) -> int:
        return digest(tuple(sorted(map(outline_of, self.terms))))

    @property
    def constant_term(self) -> Rational:
        return self.terms.get((), _NOUGHT)

    @property
    def is_constant(self) -> bool:
        return not self.terms or (len(self.terms) == 1 and () in self.terms)

    @property
    def as_atom(self) -> Atom | None:
        """The atom that it is, if it is no more than one."""
        return self.atoms[0] if self.atoms and self == self.atoms[0].poly else None

    def exponents_of(self, atom: Atom) -> list[Rational]:
        """One for each term, which may be 0."""
        return [dict(monomial).get(atom, 0) for monomial in self.terms]

    def by_powers_of(self, atom: Atom) -> dict[Rational, Poly]:
        """The coefficient of each power of an atom."""
        found: dict[Rational, Poly] = {}
        for monomial, coefficient in self.terms.items():
            powers = dict(monomial)
            exponent = powers.pop(atom, 0)
            if exponent not in found:
                found[exponent] = Poly({})
            found[exponent].terms[tuple(powers.items())] = coefficient
        return found

    def by_factors_with(self, part: Atom) -> dict[Monomial, Poly]:
        """The coefficient of each product of factors that hold the part, at any depth."""
        found: dict[Monomial, Poly] = {}
        for monomial, coefficient in self.terms.items():
            inside = tuple(pair for pair in monomial if part in pair[0].parts)
            outside = tuple(pair for pair in monomial if part not in pair[0].parts)
            found.setdefault(inside, Poly({})).terms[outside] = coefficient
        return found

    def __bool__(self) -> bool:
        return bool(self.terms)

    def __hash__(self) -> int:
        return self.key

    def __eq__(self, other: object) -> bool:
        return type(other) is Poly and self.terms == other.terms

    def __add__(self, other: Poly | int) -> Poly:
        return total_of((self, other if isinstance(other, Poly) else constant(other)))

    def __neg__(self) -> Poly:
        return Poly({monomial: -c for monomial, c in self.terms.items()})

    def __sub__(self, other: Poly | int) -> Poly:
        return self + -other

    def __rsub__(self, other: int) -> Poly:
        return -self + other

    def scaled(self, factor: Rational) -> Poly:
        if factor is _UNIT or factor == 1:
            return self
        _require_short(factor)
        return Poly({monomial: c * factor for monomial, c in self.terms.items()} if factor else {})

    def __mul__(self, other: Poly) -> Poly:
        if other.is_constant:
            return self.scaled(other.constant_term)
        if self.is_constant:
            return other.scaled(self.constant_term)
        current().budget.spend(len(self.terms) * len(other.terms))
        terms: dict[Monomial, Rational] = {}
        for left, a in self.terms.items():
            for right, b in other.terms.items():
                _require_short(factor := a * b)
                for monomial, c in _reduced(monomial_of(merged(left, right))).terms.items():
                    _add_to(terms, monomial, factor if c is _UNIT else c * factor)
        return Poly(terms)

    def __pow__(self, exponent: int) -> Poly:
        if exponent <= 1:
            return self if exponent else constant(1)
        half = self ** (exponent // 2)
        return half * half * self if exponent % 2 else half * half


_KEYED = (Atom, Poly)
_ONE = Poly({(): _UNIT})  # it has no atom, so all attempts can share it


def constant(value: Rational) -> Poly:
    if type(value) is int and value == 1:
        return _ONE
    return Poly({(): fmpq(value)} if value else {})


def total_of(polys: Iterable[Poly]) -> Poly:
    terms: dict[Monomial, Rational] = {}
    for poly in polys:
        if not terms:
            terms = poly.terms.copy()
            continue
        for monomial, coefficient in poly.terms.items():
            _add_to(terms, monomial, coefficient)
    return Poly(terms)


def _add_to(terms: dict[Monomial, Rational], monomial: Monomial, coefficient: Rational) -> None:
    if (so_far := terms.get(monomial)) is None:
        terms[monomial] = coefficient
    elif total := so_far + coefficient:
        terms[monomial] = total
    else:
        del terms[monomial]


def _require_short(factor: Rational) -> None:
    bits = factor.bit_length() if isinstance(factor, int) else factor.height_bits()
    if bits > PROOF_COEFFICIENT_BITS:
        raise Unprovable("a coefficient is too large")


def product_of(polys: Iterable[Poly]) -> Poly:
    product = None
    for poly in polys:
        product = poly if product is None else product * poly
    return constant(1) if product is None else product


def merged(left: Monomial, right: Monomial) -> dict[Atom, Rational]:
    powers = dict(left)
    for atom, exponent in right:
        powers[atom] = powers.get(atom, 0) + exponent
    return powers


def monomial_of(powers: Mapping[Atom, Rational]) -> Monomial:
    pairs = []
    for atom in sorted(powers, key=_KEY):
        if exponent := powers[atom]:
            pairs.append((atom, exponent if type(exponent) is int else as_exponent(exponent)))
    return tuple(pairs)


def term(powers: Mapping[Atom, Rational] | Monomial) -> Poly:
    """A product of powers of atoms, reduced."""
    return _reduced(monomial_of(dict(powers)))


def _reduced(monomial: Monomial) -> Poly:
    for atom, _ in monomial:
        if atom.reacts:
            break
    else:
        return Poly({monomial: _UNIT})
    memo = current().memo
    reduced: Poly | None = memo.get(monomial)
    if reduced is None:
        current().budget.spend(len(monomial))
        reactions = (atom.reaction(dict(monomial)) for atom, _ in monomial if atom.reacts)
        reduced = next((r for r in reactions if r is not None), Poly({monomial: _UNIT}))
        memo[monomial] = reduced
    return reduced


def outline_of(monomial: Monomial) -> int:
    """Additive, so that x_i x_j and x_i² have one outline."""
    return digest(sum([atom.outline * exponent for atom, exponent in monomial]))


def key_of(monomial: Monomial) -> int:
    """Its `digest`, found more quickly."""
    return hash(tuple([hash((x.key, _OF_ONE if k == 1 else digest(k))) for x, k in monomial]))


def digest(value: Any) -> int:
    """A hash that depends neither on addresses nor on the interpreter's hash seed."""
    if type(value) is int:
        return hash((2 * value, 1))
    if type(value) is tuple:
        return hash(tuple([x.key if isinstance(x, _KEYED) else digest(x) for x in value]))
    if type(value) is fmpq:
        return hash((2 * int(value.p), int(value.q)))
    if isinstance(value, _KEYED):
        return value.key
    if value is None or isinstance(value, str):
        return crc32(str(value).encode(errors="replace")) + identity(value or "")
    return hash((2 * int(value.numerator), int(value.denominator)))  # hash(−1) is hash(−2)


_OF_ONE = digest(1)
