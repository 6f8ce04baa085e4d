"""A document as the checker sees it: pieces of mathematics, and where each line stands."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

from everystep.checker import limits
from everystep.notes.statements import Block


class Unreadable(Exception):
    """A file cannot be checked at all; the message says why."""

    @classmethod
    def too_long(cls) -> "Unreadable":
        return cls(f"the limit of {limits.NOTE_CHARACTERS:,} characters was passed; split the file")


@dataclass(frozen=True)
class Gap:
    """Mathematics that could not be handed to the reader, and the reason."""

    line: int
    reason: str
    column: int | None = None


Piece = Block | Gap


@dataclass(frozen=True)
class Place:
    """A line of a file with its text. In a notebook, also its cell and line there, from 1."""

    line: int
    source: str
    cell: int | None = None
    cell_line: int | None = None


@dataclass(frozen=True)
class Document:
    """`parts` are read apart from one another; `places` locates the lines of their pieces."""

    parts: list[list[Piece]]
    places: dict[int, Place]

    @classmethod
    def of(cls, text: str, pieces: Iterable[Piece]) -> "Document":
        """A text in one part, whose lines are those of its file."""
        lines = enumerate(text.split("\n"), start=1)
        return cls([bounded(pieces)], {number: Place(number, source) for number, source in lines})

    def place(self, line: int) -> Place:
        return self.places.get(line) or Place(line, "")


def bounded(pieces: Iterable[Piece]) -> list[Piece]:
    """The pieces up to the limit, then one gap for all the rest."""
    kept = list(islice(pieces, limits.NOTE_FORMULAS + 1))
    if len(kept) > limits.NOTE_FORMULAS:
        reason = f"the limit of {limits.NOTE_FORMULAS:,} formulas was reached; the rest is not read"
        kept[-1] = Gap(kept[-1].line, reason)
    return kept
