"""A block as chains: members joined by relations, each read on its own."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from everystep.checker import limits
from everystep.checker.language.tree import Node
from everystep.notes.documents.document import Block
from everystep.notes.latex import syntax as x
from everystep.notes.latex.atoms import Atom, Atoms, Sort, split, tex
from everystep.notes.latex.ellipses import filled_in
from everystep.notes.latex.grammar import Grammar
from everystep.notes.latex.layout import Run, is_relation, runs_of
from everystep.notes.latex.macros import Macros
from everystep.notes.latex.scanning import atoms_of
from everystep.notes.latex.spellings import ARROWS, ORDERS
from everystep.notes.latex.syntax import Syntax
from everystep.notes.latex.tokens import directive, tokenize, too_deep
from everystep.notes.latex.words import Words
from everystep.notes.reasons import Position, Reason, Unread, placed, reason

_BOUNDS = {*ORDERS, r"\ne", r"\in", r"\succ", r"\succeq"}


@dataclass(frozen=True, eq=False)
class Member:
    """One side of a relation: its syntax, or why it has none."""

    tex: str
    place: Position
    syntax: Syntax | None = None
    problem: Reason | None = None
    others: tuple[Syntax, ...] = ()  # the less usual ways to read it
    strained: tuple[Syntax, ...] = ()  # those of them that may excuse a step, but prove none

    def read(self) -> Syntax:
        if self.syntax is None:
            raise Unread(self.problem or "expression-missing")
        return self.syntax


class Link(NamedTuple):
    left: Member
    relation: str
    right: Member

    @property
    def written(self) -> list[Syntax]:
        return [member.syntax for member in (self.left, self.right) if member.syntax]

    @property
    def tex(self) -> str:
        return f"{self.left.tex} {self.relation} {self.right.tex}"


@dataclass(frozen=True, eq=False)
class Chain:
    """`a = b ≤ c`, with arrows among the relations. A missing first member has no TeX."""

    members: tuple[Member, ...]
    relations: tuple[str, ...]
    displayed: bool
    directive: str | None = None
    role: str = ""  # as a run's; "or" for one of several alternatives; or "broken"
    qualifiers: tuple[Chain, ...] = ()  # as in "…, i ≠ j"
    words: str = ""  # the prose inside its block
    head: Member | None = None  # the first member of an earlier display, which this one continues

    @property
    def links(self) -> list[Link]:
        return list(map(Link, self.members, self.relations, self.members[1:]))

    @property
    def written(self) -> list[Syntax]:
        """The syntax of the members that were read, with those of its qualifiers."""
        own = [member.syntax for member in self.members if member.syntax]
        return own + [syntax for qualifier in self.qualifiers for syntax in qualifier.written]

    @property
    def tex(self) -> str:
        rest = (f" {link.relation} {link.right.tex}" for link in self.links)
        return self.members[0].tex + "".join(rest)


class Chains:
    """Reads the blocks of one note, and remembers its macros and the words that it defines."""

    def __init__(self) -> None:
        self.macros, self.words = Macros(), Words()

    def of(self, *blocks: Block) -> list[Chain]:
        """Several blocks are the rows of one."""
        first = blocks[0]
        order = next(filter(None, map(directive, blocks)), None)
        whole = Member(first.tex.strip(), Position(first.line, first.column))
        try:
            atoms = tuple(self._atoms(blocks))
            if order == "skip":
                return [Chain((whole,), (), first.displayed, order)]
            said = " ".join(_prose_in(atoms))
            read = [(self._chain(run, first.displayed, order, said), run) for run in runs_of(atoms)]
            return _arranged(read)
        except (Unread, RecursionError) as error:
            problem = (error if isinstance(error, Unread) else too_deep(whole.place)).reason
        return [Chain((replace(whole, problem=problem),), (), first.displayed, order, "broken")]

    def _atoms(self, blocks: Sequence[Block]) -> Iterator[Atom]:
        for block in blocks:
            yield from atoms_of(self.macros.expand(tokenize(block)))
            yield Atom(Sort.SIGN, "\\\\", Position(block.line))

    def _chain(self, run: Run, displayed: bool, order: str | None, said: str) -> Chain:
        parts, signs = split(tuple(run.atoms), is_relation)
        relations = _with_arrows([sign.text for sign in signs])
        self.words.learn(parts[0], relations[:1], displayed)
        places = [(part or [sign])[0].place for part, sign in zip(parts, signs, strict=False)]
        places.append((parts[-1] or signs[-1:])[0].place)
        members = tuple(map(_member, map(self.words.joined, parts), places))
        return Chain(members, relations, displayed, order, run.role, words=said)


def _prose_in(atoms: Atoms) -> Iterator[str]:
    for atom in atoms:
        if atom.sort is Sort.PROSE:
            yield atom.text
        for part in atom.parts:
            yield from _prose_in(part)


def _with_arrows(relations: list[str]) -> tuple[str, ...]:
    """Between two relations, → is "implies" and not "tends to"."""
    neighbours = zip([r"\to", *relations], relations, [*relations[1:], r"\to"], strict=False)
    return tuple(
        r"\Rightarrow" if sign == r"\to" and sign not in (before, after) else sign
        for before, sign, after in neighbours
    )


def _member(atoms: Atoms, place: Position) -> Member:
    usual = Grammar()
    try:
        syntax = _read(atoms, usual)
    except Unread as error:
        return Member(tex(atoms), place, problem=placed(error.reason, place))
    flips = [frozenset({k}) for k in list(usual.choices)[:4]]
    others: dict[Syntax, bool] = {}
    for grammar in map(Grammar, flips + [frozenset(usual.choices)] * (len(flips) > 1)):
        with suppress(Unread):
            if (other := _read(atoms, grammar)) != syntax:
                others.setdefault(other, grammar.is_strained)
    return Member(tex(atoms), place, syntax, None, tuple(others), tuple(filter(others.get, others)))


def _read(atoms: Atoms, grammar: Grammar) -> Syntax:
    """A list, such as `a, b` before ∈, is a bracket without delimiters."""
    is_list = any(atom.is_sign(",") for atom in atoms)
    syntax = x.Bracket("list", *grammar.listed(atoms)) if is_list else grammar.expression(atoms)
    level: list[Node] = [syntax]
    for _ in range(2 * limits.NESTING):  # a/b/c/… nests with no bracket to show it
        level = [child for node in level for child in node.children]
        if not level:
            return filled_in(syntax)
    raise too_deep(atoms[0].place)


def _arranged(read: list[tuple[Chain, Run]]) -> list[Chain]:
    """Qualifiers join the chain that they follow. A "where" or a remark goes before it."""
    chains: list[Chain] = []
    at: int | None = None
    for chain, run in read:
        main = chains[at] if at is not None and run.separator is not None else None
        if at is not None and run.is_alternative and ARROWS.intersection(chains[at].relations):
            *members, last = chains[at].members
            unread = replace(last, syntax=None, problem=reason("alternatives"))
            chains[at] = replace(chains[at], members=(*members, unread))
        elif at is not None and run.is_alternative and _are_lone(chains[at], chain):
            chains[at:] = [replace(one, role="or") for one in (*chains[at:], chain)]
            at = len(chains) - 1
        elif main and at is not None and (chain.role == "if" or _qualifies(chain, main)):
            chains[at] = replace(main, qualifiers=(*main.qualifiers, _opened(chain)))
        elif main and at is not None and chain.relations and chain.role in ("where", "note"):
            chains.insert(at, replace(chain, displayed=chain.displayed and chain.role == "where"))
            at += 1
        elif chain.relations or len(read) == 1 or not read[0][0].displayed:
            at = len(chains)
            chains.append(chain)
    return chains


def _are_lone(*chains: Chain) -> bool:
    return all(len(chain.relations) == 1 and chain.role in ("", "or") for chain in chains)


def _qualifies(remark: Chain, main: Chain) -> bool:
    """`x ≥ 0` or `a, b > 0` after a statement about them, or a remark on its indices."""
    remark = _opened(remark)
    if not remark.relations or not all(member.syntax for member in remark.members):
        return False
    found = [symbol for part in remark.written for symbol in x.symbols(part)]
    named = [symbol for part in main.written for symbol in x.symbols(part)]
    if _only_bounds(remark) and not _only_bounds(main) and main.displayed:
        return any(symbol in named for symbol in found)
    scripts = x.letters(*(item for symbol in named for item in symbol.lower + symbol.upper))
    return all(symbol.is_plain for symbol in found) and any(s.name in scripts for s in found)


def _only_bounds(chain: Chain) -> bool:
    """Whether it sets names against numbers, one another or a set."""
    sides = chain.members[:1] if chain.relations == (r"\in",) else chain.members
    items = (item for member in sides if member.syntax for item in x.listed(member.syntax))
    are_simple = all(isinstance(i, x.Symbol) or not any(x.symbols(i)) for i in items)
    return set(chain.relations) <= _BOUNDS and are_simple


def _opened(chain: Chain) -> Chain:
    """A remark in brackets, as the chain that it holds."""
    first = chain.members[0]
    if chain.relations or not isinstance(first.syntax, x.Bracket):
        return chain
    *names, comparison = first.syntax.items
    if not isinstance(comparison, x.Comparison) or not all(isinstance(n, x.Symbol) for n in names):
        names, (comparison, *rest) = [], first.syntax.items
    else:
        rest = []
    if not isinstance(comparison, x.Comparison):
        return chain
    operands = list(comparison.operands)
    for at, items in ((0, (*names, operands[0])), (-1, (operands[-1], *rest))):
        if items[1:]:
            operands[at] = x.Bracket("list", items, first.syntax.separators)
    members = tuple(Member(x.written(operand), first.place, operand) for operand in operands)
    return Chain(members, comparison.relations, chain.displayed, role="if")
