"""From the rows of a block to its chains: where one statement ends and the next begins."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from itertools import takewhile

from everystep.notes.latex import spellings as s
from everystep.notes.latex.atoms import Atom, Atoms, Sort, broken, split, tex
from everystep.notes.latex.brackets import nest_rows
from everystep.notes.reasons import reason

_OPERATORS = ("+", "-", r"\cdot", r"\times", "/", r"\odot", r"\otimes")
_PUNCTUATION = (",", ";", ".", ":")
_QUALIFIES = re.compile(
    r"(for|if|when|whenever|provided|given|assuming|as long as)\b|当|若|对", re.IGNORECASE
)
_EXPLAINS = re.compile(r"(where|with)\b|其中", re.IGNORECASE)
_NUMBERED = re.compile(r"[A-Z]?[\d.-]+[a-z']?|[ivx]+|[a-e]|(?:\*|\\dagger ?)+|")
_WORD = re.compile(r"[A-Za-z][a-z]{4,}")
_CONSTRAINS = re.compile(r"s\. ?t\.?|st$|subject to|such that", re.IGNORECASE)


@dataclass
class Run:
    """Atoms that make one statement.

    `role` is "if", "where" or "subject to" after such words, and "note" after any others.
    """

    atoms: list[Atom] = field(default_factory=list)
    role: str = ""
    row: int = 0
    separator: Atom | None = None
    is_apart: bool = False  # a tab or a wide space stands between it and the run before

    @property
    def has_relation(self) -> bool:
        return any(map(is_relation, self.atoms))

    @property
    def is_alternative(self) -> bool:
        return self.separator is not None and self.separator.text.lower() in ("or", "或", "或者")

    @property
    def is_a_condition(self) -> bool:
        """A comparison that is set after a formula, in its row."""
        signs = [atom.text for atom in self.atoms if is_relation(atom)]
        return self.separator is not None and bool(signs) and set(signs) <= s.ORDERS

    @property
    def is_remark(self) -> bool:
        """An equation's number, or a bracket with words or a relation in it."""
        if len(self.atoms) != 1 or self.atoms[0].text not in ("(", "["):
            return False
        inside = self.atoms[0].parts[0]
        has_words = any(a.sort in (Sort.PROSE, Sort.WORD) or is_relation(a) for a in inside)
        return has_words or bool(_NUMBERED.fullmatch(tex(inside)))

    @property
    def is_one_word(self) -> bool:
        """As "Algebra" is, set apart from the formula."""
        word = self.atoms[0].text if [atom.sort for atom in self.atoms] == [Sort.WORD] else ""
        return self.is_apart and word.lower() not in s.BARE_WORDS and bool(_WORD.fullmatch(word))

    @property
    def is_unfinished(self) -> bool:
        return not self.atoms or is_relation(self.atoms[-1]) or self.atoms[-1].is_sign(*_OPERATORS)


def is_relation(atom: Atom) -> bool:
    return atom.sort is Sort.SIGN and (atom.text in s.RELATIONS or atom.text in s.ARROWS)


def runs_of(atoms: Atoms) -> list[Run]:
    """The statements of a block, each with its rows joined."""
    rows, _ = split(_flattened(nest_rows(_flattened(atoms))), lambda atom: atom.is_sign("\\\\"))
    runs: list[Run] = []
    every = [(row, pieces) for n, row in enumerate(rows) if (pieces := _pieces(row, n))]
    every = [(row, pieces) for row, pieces in every if tex(tuple(pieces[0].atoms)) != r"\dots"]
    for (row, pieces), following in zip(every, [*every[1:], None], strict=False):
        if _is_another_case(pieces, runs):
            _as_unread_cases(pieces, runs)
            continue
        stating = (run for run in reversed(runs) if not run.role and run.has_relation)
        is_equal = pieces[0].atoms[0].is_sign("=")
        main = next((run for run in stating if not (is_equal and run.is_a_condition)), None)
        if runs and not runs[-1].role and not runs[-1].has_relation and runs[-1].separator is None:
            main = runs[-1]
        if main and not pieces[0].role and _continues(main, pieces[0], row):
            _join(main, pieces.pop(0))
        elif main and _is_left_over(pieces[0], following[1][0] if following else None):
            rest = pieces.pop(0).atoms
            main.atoms += rest if row[0].is_sign("&", r"\quad") else [_left_over(rest)]
        runs.extend(pieces)
    return runs


def _is_another_case(pieces: list[Run], runs: list[Run]) -> bool:
    """`f = a, x ≥ 0` and then `= b, x < 0` gives f in two pieces, and does not say that a = b."""
    first, last = pieces[0], pieces[-1]
    if len(runs) < 2 or not (first.atoms[0].is_sign("=") and last.is_a_condition):
        return False
    return runs[-1].is_a_condition and tex(tuple(runs[-1].atoms)) != tex(tuple(last.atoms))


def _as_unread_cases(pieces: list[Run], runs: list[Run]) -> None:
    formula = next((run for run in reversed(runs) if not run.is_a_condition), runs[0])
    formula.atoms.append(broken(tuple(pieces[0].atoms), reason("cases-in-rows")))


def _flattened(atoms: Atoms) -> Atoms:
    """Environments that only lay statements out give way to their rows."""
    flat: list[Atom] = []
    for atom in atoms:
        if atom.sort is Sort.ENVIRONMENT and _lays_out(atom, flat):
            if flat and flat[-1].text == r"\{":
                flat.pop()
            flat.extend(_flattened(atom.parts[0]))
        else:
            flat.append(atom)
    return tuple(flat)


def _lays_out(environment: Atom, before: list[Atom]) -> bool:
    visible = [atom for atom in before[-4:] if not atom.is_sign("&", r"\quad")]
    braced = bool(visible) and visible[-1].text == r"\{"
    lead = visible[-1 - braced :][:1] if len(visible) > braced else []
    if not lead or lead[0].is_sign("\\\\", *s.ARROWS):
        related = any(map(is_relation, environment.parts[0]))
        return environment.text in s.LAYOUTS or (environment.text in ("array", "cases") and related)
    return environment.text in s.LAYOUTS and not braced


def _is_left_over(piece: Run, following: Run | None) -> bool:
    """A row with no relation that starts no chain: an indented one carries a product on."""
    starts_chain = following is not None and (
        is_relation(following.atoms[0]) or following.atoms[0].is_sign(*_OPERATORS)
    )
    return not (
        piece.role or piece.has_relation or piece.is_unfinished or starts_chain or piece.is_remark
    )


def _left_over(atoms: list[Atom]) -> Atom:
    return broken(tuple(atoms), reason("left-over", what=tex(tuple(atoms))[:40]))


def _pieces(row: Atoms, number: int) -> list[Run]:
    """A row cut at punctuation, wide spaces and prose, and mended where that cut a statement."""
    pieces = [Run(row=number)]
    tabs = 0
    for at, atom in enumerate(row, 1):
        tabs += atom.is_sign("&")
        last = pieces[-1]
        if atom.is_sign("&") and (not last.has_relation or last.is_unfinished):
            continue
        if atom.is_sign("&") and tabs == 1 and not _is_a_statement(row[at:]):
            continue
        if atom.is_sign(".") and last.atoms and last.atoms[-1].sort is Sort.DIGIT:
            last.atoms.append(atom)
        elif atom.is_sign(":") and _is_label(last, row):
            last.atoms, last.role = [], "subject to"
        elif atom.is_sign(":") and last.atoms and not last.role:  # a ratio, which is not read
            last.atoms.append(atom)
        elif atom.sort is Sort.PROSE or atom.is_sign("&", r"\quad", r"\forall", *_PUNCTUATION):
            role = _role(atom) or (last.role if last.role != "note" or not last.atoms else "")
            separator = last.separator if not last.atoms and atom.is_sign("&", r"\quad") else atom
            is_apart = atom.sort is not Sort.PROSE or (not last.atoms and last.is_apart)
            pieces.append(Run([], role, number, separator or atom, is_apart))
        else:
            last.atoms.append(atom)
    mended: list[Run] = []
    for piece in pieces:
        if piece.atoms and piece.atoms[-1].is_sign(".", ":"):
            piece.atoms.pop()
        if piece.atoms and mended and _belongs(mended[-1], piece):
            commas = [piece.separator] if piece.separator and piece.separator.is_sign(",") else []
            mended[-1].atoms += commas + piece.atoms
        elif piece.atoms:
            mended.append(piece)
    return _with_conditions_last(_accounted_for(mended))


def _is_a_statement(atoms: Atoms) -> bool:
    """Whether a relation begins here that stands on its own, as in the second column of a table."""
    first = [atom for atom in atoms[:1] if not (is_relation(atom) or atom.is_sign(*_OPERATORS))]
    return bool(first) and any(map(is_relation, atoms))


def _is_label(run: Run, row: Atoms) -> bool:
    """The H_0 of `H_0: μ = 0`, which names a hypothesis or a model; not the a of a : b = c : d."""
    if not run.atoms or run.role or not all(atom.is_script for atom in run.atoms[1:]):
        return False
    first = run.atoms[0]
    is_name = first.sort is Sort.WORD or (
        first.sort is Sort.LETTER and (first.text.isupper() or len(run.atoms) > 1)
    )
    return is_name and sum(atom.is_sign(":") for atom in row) == 1


def _accounted_for(pieces: list[Run]) -> list[Run]:
    """Mathematics after a statement is a remark, or else part of it: it is never dropped."""
    kept: list[Run] = []
    for piece in pieces:
        goes_on = piece.atoms[0].is_sign(*_OPERATORS) and piece.role in ("", "note")
        is_aside = piece.role and (piece.is_apart or piece.role != "note") and not goes_on
        is_aside = is_aside or (piece.is_one_word and piece is pieces[-1])
        if not kept or piece.has_relation or piece.is_remark or is_aside or kept[-1].role:
            kept.append(piece)
        elif piece.separator and piece.separator.is_sign(r"\quad") and not piece.role:
            kept[-1].atoms += piece.atoms
        else:
            kept[-1].atoms.append(_left_over(piece.atoms))
    return kept


def _with_conditions_last(pieces: list[Run]) -> list[Run]:
    """`For x > 0, a = b` and `∀x: a = b` as `a = b for x > 0`."""
    if len(pieces) < 2 or {piece.role for piece in pieces} != {"if"}:
        return pieces
    *conditions, main = pieces
    return [replace(main, role="", separator=None), *conditions] if main.has_relation else pieces


def _role(separator: Atom) -> str:
    if separator.is_sign(r"\forall"):
        return "if"
    if separator.sort is not Sort.PROSE or separator.text.lower() in ("and", "or", "so", "then"):
        return ""
    for role, pattern in (("if", _QUALIFIES), ("where", _EXPLAINS), ("subject to", _CONSTRAINS)):
        if pattern.match(separator.text):
            return role
    return "note"


def _belongs(before: Run, piece: Run) -> bool:
    """Whether a separator fell inside one statement: a wide space, or a comma in a list."""
    first, separator = piece.atoms[0], piece.separator
    if separator and separator.is_sign(","):
        lists_values = not piece.has_relation and any(a.is_sign("=") for a in before.atoms)
        counts = first.sort is Sort.DIGIT or any(
            atom.is_sign(r"\dots") for atom in (first, before.atoms[-1])
        )
        names_one = all(atom.is_script for atom in takewhile(_is_operand, piece.atoms[1:]))
        lists_names = not before.has_relation and (before.role != "if" or names_one)
        return (lists_values and counts) or lists_names or is_relation(first)
    if before.is_unfinished or is_relation(first):
        return True
    if separator and separator.is_sign(":"):
        return False
    spaced = not separator or separator.sort is Sort.SIGN
    continued = first.is_sign(*_OPERATORS) and not piece.has_relation
    return spaced and (continued or not before.has_relation) and piece.role == before.role


def _is_operand(atom: Atom) -> bool:
    return not is_relation(atom)


def _continues(chain: Run, piece: Run, row: Atoms) -> bool:
    """Whether a new row carries on the chain above it."""
    first = piece.atoms[0]
    if chain.is_unfinished or is_relation(first):
        return True
    if first.is_sign("-"):  # a new equation may start with a minus, but then before its tab
        return not piece.has_relation or not chain.has_relation or _is_indented(row, chain)
    return first.is_sign(*_OPERATORS)


def _is_indented(row: Atoms, chain: Run) -> bool:
    aligned_at_relation = any(atom.is_sign("=") for atom in chain.atoms)
    return row[0].is_sign("&") and len(row) > 1 and row[1].is_sign(r"\quad") and aligned_at_relation


def _join(chain: Run, piece: Run) -> None:
    """An operator or a relation may be repeated on both sides of the break."""
    last, first = chain.atoms[-1], piece.atoms[0]
    repeated = last.sort is Sort.SIGN and last.text == first.text and first.text != "-"
    chain.atoms[len(chain.atoms) - repeated :] = piece.atoms
    chain.row = piece.row
