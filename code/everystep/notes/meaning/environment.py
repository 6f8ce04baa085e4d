"""What a note has said so far. It is kept as it was written, and it never changes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import dataclass, field, fields, replace
from enum import Enum, auto
from functools import reduce
from itertools import islice
from typing import Any, Self

from everystep.checker.language.caching import cached_property
from everystep.notes.latex import syntax as x
from everystep.notes.latex.chains import Chain, Link
from everystep.notes.latex.spellings import FUNCTION_WORDS, ORDERS
from everystep.notes.latex.syntax import Symbol, Syntax
from everystep.notes.meaning.habits import Habits, family_of, habits_of

_PROPERTIES = tuple(map(x.Label, ("symmetric", "zero diagonal", "independent", "iid")))
_NEAREST = 24  # of the givens about one name in one role, how many are kept


class Role(Enum):
    DECLARATION = auto()  # a shape, a domain, a range or a law
    DEFINITION = auto()  # with :=
    ASSUMPTION = auto()  # with % assume
    FORMULA = auto()  # a name, a plain =, and what it stands for
    RELATION = auto()  # any other that was told or claimed
    UNREAD = auto()  # one that was not read, and may explain a failure
    WITHDRAWAL = auto()  # "a general matrix A" or "A is not symmetric" ends the properties of A

    @property
    def is_firm(self) -> bool:
        """Whether every reading takes it. The others are premises that a step may use."""
        return self in (Role.DECLARATION, Role.DEFINITION, Role.ASSUMPTION)


@dataclass(frozen=True, eq=False)
class Given:
    """One thing that was said. `rests_on` are the steps that it is no stronger than."""

    role: Role
    chain: Chain
    rests_on: tuple[Link, ...] = ()
    labels: frozenset[str] = frozenset()
    in_words: bool = False
    is_passing: bool = False  # "if x > 0" opens a case, which a heading or "otherwise" closes
    is_set: bool = False  # it comes after "let" or "suppose", and may replace an earlier formula
    goes_on: Link | None = None  # the B = C after its A = B: if that fails, B may be the slip
    under: frozenset[Given] = frozenset()  # the properties of its names when it was said
    order: int = 0
    section: int = 0
    passage: int = 0  # how many displayed relations came before it

    @property
    def line(self) -> int:
        return self.chain.members[0].place.line if self.rests_on[1:] else self.link.right.place.line

    @property
    def turn(self) -> tuple[int, str]:
        """For sorting. Those that custom gives on the spot share one order."""
        return self.order, self.chain.members[0].tex

    @cached_property
    def link(self) -> Link:
        members = self.chain.members
        return self.chain.links[0] if members[1:] else Link(members[0], "", members[0])

    @cached_property
    def is_property(self) -> bool:
        """Whether it narrows what its names may be, as a bound does, and gives them no shape."""
        if self.role is not Role.DECLARATION:
            return self.role is Role.RELATION and self.in_words
        is_bound = bool({*ORDERS, r"\succ"}.intersection(self.chain.relations))
        return is_bound or self.link.right.syntax in _PROPERTIES

    @cached_property
    def mentions(self) -> frozenset[str]:
        return families(self.chain.written)

    @cached_property
    def subjects(self) -> frozenset[str]:
        """The families whose meaning it bears on."""
        if self.role in (Role.ASSUMPTION, Role.RELATION, Role.UNREAD):
            return self.mentions
        sides = [member.syntax for member in self.chain.members if member.syntax]
        if self.role is Role.DECLARATION:
            is_bound = not {r"\in", r"\sim", "="} & set(self.chain.relations)
            return frozenset(_heads(sides if is_bound else sides[:1]))
        is_named = any(isinstance(side, Symbol | x.Application) for side in sides[:1])
        is_firm = self.role is Role.DEFINITION and not is_named
        return frozenset(_heads(sides if is_firm or self.link.relation == "=:" else sides[:1]))


def families(written: Iterable[Syntax]) -> frozenset[str]:
    found = {family_of(symbol) for part in written for symbol in x.symbols(part)}
    has_angles = any(
        isinstance(node, x.Bracket) and node.pair == r"\langle\rangle"
        for part in written
        for node in part.walk()
    )
    unprimed = {family.replace("'", "") for family in found}
    return frozenset(found | unprimed | ({"⟨⟩"} if has_angles else set()))


def unknowns(written: Iterable[Syntax]) -> frozenset[str]:
    """The families that stand for values: not e, π, a function's name or a usual index."""
    return families(written) - {"e", r"\pi", *"ijk", *FUNCTION_WORDS}


def _heads(sides: Iterable[Syntax]) -> Iterator[str]:
    for side in sides:
        match side:
            case Symbol():
                yield family_of(side)
            case x.Application(head) | x.Product((x.Power(Symbol() as head), x.Bracket())):
                yield family_of(head)
            case x.Bracket("list", items):
                yield from _heads(items)
            case x.Subscripted(x.Number(), lower):
                yield from families(lower)
            case x.Power(base) | x.Subscripted(base) | x.Operator("row", _, _, base):
                yield from _heads([base])
            case _:
                yield from families([side])


@dataclass(frozen=True)
class Environment:
    """`habits` and `ranks` are those of the section; the givens reach further."""

    section: int = 0
    habits: Habits = Habits()
    ranks: Mapping[Symbol, int] = field(default_factory=dict)  # of plain letters, from their use
    previous: Chain | None = None  # the last display, which a leading = or ⇒ continues
    theorem: tuple[Given, ...] | None = None  # what is said of a theorem, until its proof begins
    conclusion: int = 2**62  # the order of the first given after the theorem's "then"
    to_prove: frozenset[Given] = frozenset()
    count: int = 0
    passage: int = 0
    _case: int = 0  # the order from which what is said in passing still holds
    _about: Mapping[str, tuple[Given, ...]] = field(default_factory=dict)

    def told(self, given: Given) -> Environment:
        declared = self.about(given.mentions, Role.DECLARATION) if given.rests_on else []
        under = frozenset(one for one in declared if one.is_property)
        given = replace(
            given, under=under, order=self.count, section=self.section, passage=self.passage
        )
        about = {name: _with(self._about.get(name, ()), given) for name in given.subjects or [""]}
        theorem = None if self.theorem is None else (*self.theorem, given)
        return replace(self, count=self.count + 1, theorem=theorem, _about={**self._about, **about})

    def having_seen(self, chain: Chain) -> Environment:
        return replace(self, habits=self.habits | habits_of(chain))

    def under_a_heading(self) -> Environment:
        return replace(self.in_another_case(), section=self.section + 1, habits=Habits(), ranks={})

    def in_another_case(self) -> Environment:
        return replace(self, _case=self.count)

    def about(self, names: Iterable[str], *roles: Role) -> list[Given]:
        """What still holds of these families in these roles, the nearest first."""
        found = {
            given
            for name in names
            for given in _standing(self._about.get(name, ()))
            if given.role in roles and given not in self.to_prove
            if not given.is_passing or given.order >= self._case
        }
        return sorted(found, key=lambda given: -given.order)

    def answers_as(self, other: Environment, asked: Mapping[str, Set[Role]]) -> bool:
        """Whether the two differ only in givens of other families and roles than these."""
        if any(getattr(self, name) != getattr(other, name) for name in _BESIDE_THE_GIVENS):
            return False
        pairs = ((self._about.get(n, ()), other._about.get(n, ()), r) for n, r in asked.items())
        return all(
            own == theirs
            or [g for g in _standing(own) if g.role in roles]
            == [g for g in _standing(theirs) if g.role in roles]
            for own, theirs, roles in pairs
        )

    def carried(self, start: Environment, other: Environment, **changes: Any) -> Self:
        """What it has been told since `start`, told after the givens of `other` instead."""
        about = dict(other._about)
        for name, known in self._about.items():
            if known and known[-1].order >= start.count:
                told = (given for given in known if given.order >= start.count)
                about[name] = reduce(_with, told, about.get(name, ()))
        return replace(self, _about=about, **changes)


_BESIDE_THE_GIVENS = [one.name for one in fields(Environment) if one.name != "_about"]


def _standing(known: tuple[Given, ...]) -> Iterator[Given]:
    is_withdrawn = False
    for given in reversed(known):
        is_withdrawn = is_withdrawn or given.role is Role.WITHDRAWAL
        if not (is_withdrawn and given.is_property):
            yield given


def _with(known: tuple[Given, ...], given: Given) -> tuple[Given, ...]:
    """The far ones of a role are let go, so that a long note takes no longer for each step."""
    if given.role in (Role.DEFINITION, Role.ASSUMPTION):
        return (*known, given)
    alike = (other for other in reversed(known) if other.role is given.role)
    stale = set(islice(alike, _NEAREST, None))
    return (*(other for other in known if other not in stale), given)
