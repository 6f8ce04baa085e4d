"""From the rows of a block to its chains: where one statement ends and the next begins."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from everystep.notes.latex import spellings as s
from everystep.notes.latex.atoms import Atom, Atoms, Sort, split
from everystep.notes.latex.brackets import nest_rows

_OPERATORS = ("+", "-", r"\cdot", r"\times", "/", r"\odot")
_PUNCTUATION = (",", ";", ".", ":")
_QUALIFIES = re.compile(r"(for|if|when|whenever)\b|当|若|对", re.IGNORECASE)
_EXPLAINS = re.compile(r"(where|with)\b|其中", re.IGNORECASE)
_CONSTRAINS = re.compile(r"s\. ?t\.?|st$|subject to|such that", re.IGNORECASE)


@dataclass
class Run:
    """Atoms that make one statement. `role` is "if", "where" or "subject to" after such prose."""

    atoms: list[Atom] = field(default_factory=list)
    role: str = ""
    row: int = 0
    separator: Atom | None = None

    @property
    def has_relation(self) -> bool:
        return any(map(is_relation, self.atoms))

    @property
    def is_alternative(self) -> bool:
        return self.separator is not None and self.separator.text.lower() in ("or", "或", "或者")

    @property
    def is_unfinished(self) -> bool:
        return not self.atoms or is_relation(self.atoms[-1]) or self.atoms[-1].is_sign(*_OPERATORS)


def is_relation(atom: Atom) -> bool:
    return atom.sort is Sort.SIGN and (atom.text in s.RELATIONS or atom.text in s.ARROWS)


def runs_of(atoms: Atoms) -> list[Run]:
    """The statements of a block, each with its rows joined."""
    rows, _ = split(_flattened(nest_rows(_flattened(atoms))), lambda atom: atom.is_sign("\\\\"))
    runs: list[Run] = []
    for number, row in enumerate(rows):
        if not (pieces := _pieces(row, number)):
            continue
        main = next((run for run in reversed(runs) if not run.role and run.has_relation), None)
        if runs and not runs[-1].role and not runs[-1].has_relation and runs[-1].separator is None:
            main = runs[-1]
        if main and not pieces[0].role and _continues(main, pieces[0], row):
            _join(main, pieces.pop(0))
        runs.extend(pieces)
    return runs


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


def _pieces(row: Atoms, number: int) -> list[Run]:
    """A row cut at punctuation, wide spaces and prose, and mended where that cut a statement."""
    pieces = [Run(row=number)]
    tabs = 0
    for atom in row:
        tabs += atom.is_sign("&")
        last = pieces[-1]
        if atom.is_sign("&") and (tabs == 1 or not last.has_relation or last.is_unfinished):
            continue
        if atom.is_sign(".") and last.atoms and last.atoms[-1].sort is Sort.DIGIT:
            last.atoms.append(atom)
        elif atom.sort is Sort.PROSE or atom.is_sign("&", r"\quad", r"\forall", *_PUNCTUATION):
            role = _role(atom) or (last.role if last.role != "note" or not last.atoms else "")
            separator = last.separator if not last.atoms and atom.is_sign("&", r"\quad") else atom
            pieces.append(Run([], role, number, separator))
        else:
            last.atoms.append(atom)
    mended: list[Run] = []
    for piece in pieces:
        if piece.atoms and piece.atoms[-1].is_sign("."):
            piece.atoms.pop()
        if piece.atoms and mended and _belongs(mended[-1], piece):
            commas = [piece.separator] if piece.separator and piece.separator.is_sign(",") else []
            mended[-1].atoms += commas + piece.atoms
        elif piece.atoms:
            mended.append(piece)
    return mended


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
        return (lists_values and counts) or not before.has_relation or is_relation(first)
    if before.is_unfinished or is_relation(first):
        return True
    spaced = not separator or separator.sort is Sort.SIGN
    continued = first.is_sign(*_OPERATORS) and not piece.has_relation
    return spaced and (continued or not before.has_relation) and piece.role == before.role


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
