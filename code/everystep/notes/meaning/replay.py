"""From what a note has said to the scope of one reading. Only what bears on it is gone through."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from operator import or_

from everystep.checker.language import tree as t
from everystep.notes.latex import syntax as x
from everystep.notes.latex.chains import Chain, Link, Member
from everystep.notes.latex.syntax import Syntax
from everystep.notes.meaning import ranks
from everystep.notes.meaning.environment import Environment, Given, Role, families
from everystep.notes.meaning.habits import habits_of
from everystep.notes.meaning.translation import declarations
from everystep.notes.meaning.translation.definitions import Definition, Source, definition
from everystep.notes.meaning.translation.scope import Fact, Formula, Key, Scope
from everystep.notes.meaning.translation.sides import Sides
from everystep.notes.reasons import Refusal, Unread, reason

PLAIN = ("=", r"\equiv")
_FIRM = [role for role in Role if role.is_firm]


def bearing_on(
    environment: Environment, written: Iterable[Syntax], more: Sequence[Given]
) -> list[Given]:
    """The firm givens that these names lead to, and the premises `more`, in reading order."""
    names = families(written).union(*(given.mentions for given in more), [""])
    found, fresh = set(more), names
    while fresh:
        nearby = environment.about(fresh, *_FIRM)
        found.update(nearby)
        fresh = frozenset().union(*(given.mentions for given in nearby)) - names
        names |= fresh
    # A sentence may give a formula first, and the shapes of its names after it.
    return sorted(found, key=lambda given: (given.passage, given.role is Role.FORMULA, given.turn))


def ranks_in(
    environment: Environment, chains: Sequence[Chain], givens: Sequence[Given]
) -> ranks.Ranks:
    """The plain letters that these chains use as vectors and matrices, and no given declares."""
    stated: dict[x.Symbol, int] = {}
    for given in givens:
        if given.role is Role.DECLARATION:
            found = declarations.ranks(_written(given.chain), list(given.chain.relations))
            stated |= {ranks.key_of(symbol): rank for symbol, rank in found.items()}
        elif given.role is Role.DEFINITION and len(given.link.written) == 2:
            name, formula = given.link.written
            if isinstance(name, x.Symbol) and not name.bold and ranks.is_a_number(formula):
                stated[ranks.key_of(name)] = 0
    used = [*chains, *(given.chain for given in givens if given.role is not Role.DECLARATION)]
    return ranks.inferred(used, environment.ranks, stated)


class Replay:
    """A scope with these givens recorded in it. `shaped` sets a chain as the scope spells names."""

    def __init__(self, environment: Environment, chain: Chain, givens: Sequence[Given]) -> None:
        self.ranks = ranks_in(environment, [chain], givens)
        far = (given.chain for given in givens if given.section != environment.section)
        habits = reduce(or_, map(habits_of, far), environment.habits)
        self.scope = Scope(habits, environment.section)
        self.scope.by_use = {symbol.name for symbol in self.ranks}
        parts = (part for side in chain.written for part in side.walk())
        moving = families(part.variable for part in parts if isinstance(part, x.Derivative))
        for given in givens:
            self.scope.saying = given
            with suppress(Refusal):  # it was reported where it stands
                _record(self.scope, given, self.shaped(given.chain), moving)
        self.scope.saying = None

    def shaped(self, chain: Chain) -> Chain:
        if not self.ranks:
            return chain
        members = tuple(map(self.member, chain.members))
        return replace(chain, members=members, qualifiers=tuple(map(self.shaped, chain.qualifiers)))

    def member(self, member: Member) -> Member:
        if member.syntax is None or not self.ranks:
            return member
        return replace(member, syntax=ranks.emboldened(member.syntax, self.ranks))


def _record(scope: Scope, given: Given, chain: Chain, moving: frozenset[str]) -> None:
    """`moving` are the names that the step differentiates by: their recurrences hold throughout."""
    if given.role is Role.DECLARATION:
        if not declare(scope, chain) and (made := definition_in(scope, chain.links[0])):
            made.lists_own_entries()
    elif given.role in (Role.ASSUMPTION, Role.RELATION):
        assume(scope, chain)
    elif made := definition_in(scope, chain.links[0]):
        if given.role is Role.DEFINITION or made.is_new():
            define(made, chain)
        elif given.subjects & moving and made.is_recursive():
            assume(scope, chain)
    elif given.role is Role.DEFINITION:
        _lose(scope, chain, chain.written[:1])


def _written(chain: Chain) -> list[Syntax]:
    return [member.syntax or x.Dots() for member in chain.members]


def declare(scope: Scope, chain: Chain) -> bool:
    """Record the chain as a declaration, if it is one."""
    if not chain.members[0].syntax or not chain.members[-1].syntax or chain.directive == "claim":
        return False
    written, relations = _written(chain), list(chain.relations)
    if declarations.declare(scope, written, relations):
        return True
    interval = None if chain.displayed else declarations.as_interval(written, relations)
    return interval is not None and declarations.declare(scope, interval, [r"\in"])


def assume(scope: Scope, chain: Chain) -> tuple[Sides, list[t.Relation]]:
    """Record each link as a fact. A step that needs one which was not read is no fault."""
    # i ≠ j speaks of the free indices of later steps, so they keep their names.
    is_about_letters = all(symbol.is_plain for part in chain.written for symbol in x.symbols(part))
    try:
        sides = Sides(scope, chain.links, chain, for_all=not is_about_letters)
        relations = [sides.relation(link) for link in chain.links]
        if sides.unread_qualifier:
            raise Refusal(sides.unread_qualifier)
        if any(side.remarks.has_constant or side.remarks.series for side in sides.sides.values()):
            raise Unread("loose-outside-equation")
        for relation in relations:
            sides.check_shapes(relation)
    except Refusal:
        is_whole = all(member.syntax for member in chain.members)
        _lose(scope, chain, chain.written if is_whole else None)
        raise
    for relation in relations:
        scope.facts.append(Fact(relation, sides.c.ranges, given=scope.saying))
        if scope.saying and scope.saying.role is Role.ASSUMPTION:
            scope.explain(relation)
    return sides, relations


def _lose(scope: Scope, chain: Chain, about: list[Syntax] | None) -> None:
    names = about and {symbol.name for part in about for symbol in x.symbols(part)}
    scope.lost.append((names or None, reason("given-lost", line=chain.members[0].place.line)))


def definition_in(scope: Scope, link: Link) -> Definition | None:
    """The link as a definition, if it has the form of one. `:=` may name either side."""
    left, relation, right = link
    plain = relation in PLAIN
    orders = [(left, right), (right, left)]
    for name, formula in orders[1:] if relation == "=:" else orders[:1] if plain else orders:
        source = Source(formula.syntax, right.place.line, plain, formula.problem)
        if name.syntax and (made := definition(scope, name.syntax, source)):
            return made
    return None


def define(made: Definition, chain: Chain) -> t.Expr | None:
    """Record it, and return its formula. One that holds only under a condition is not used."""
    entity = made.record()
    remarks = (remark for remark in chain.qualifiers if not _is_range(remark))
    if not all(_leaves_it_whole(made.scope, remark) for remark in remarks):
        entity.unread = reason("conditional-definition", line=entity.line)
    if isinstance(entity, Formula) and len(entity.slots) == len(entity.parameters) == 1:
        argument = made.scope.quantities.get(Key(x.letter(entity.slots[0].written) or ""))
        entity.given_on = argument.domain if argument else entity.given_on
    return entity.body


def _is_range(chain: Chain) -> bool:
    return not chain.relations or declarations.is_range(_written(chain), list(chain.relations))


def _leaves_it_whole(scope: Scope, remark: Chain) -> bool:
    """A domain after a definition says where its names lie; after "if" it picks one case."""
    return (remark.role != "if" or r"\in" in remark.relations) and declare(scope, remark)
