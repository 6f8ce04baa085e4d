"""Numbers for the lines of a text that stay as they are when lines come or go above them.

The reader only compares lines, and names them in its reports. So a stretch of lines may have any
numbers that keep its place, and one that has only moved is the same to the reader as it was.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import takewhile
from operator import eq

from everystep.notes.documents.document import Block, Document, Gap, Piece

_LONGEST = 2**24  # more lines than a note can have
_APART = 2**30  # the slots of two stretches, at first. Each new one between them halves that.

Stretch = list[tuple[object, ...]]  # what its pieces are, and where in it they stand


class Numbering:
    """Of one version of a document. Line k of the stretch in slot s is s × `_LONGEST` + k.

    The first stretch, which has any lines below 1, keeps its own numbers.
    """

    def __init__(self, document: Document, before: Numbering | None) -> None:
        pieces = [piece for part in document.parts for piece in part.pieces]
        self._firsts = [0, *_cuts(pieces)]
        self._stretches: list[Stretch] = [[] for _ in self._firsts]
        for piece in pieces:
            number, line = self._within(piece.line)
            self._stretches[number].append((line, _content(piece)))
        later = before and _kept(before._slots[1:], before._stretches[1:], self._stretches[1:])
        self._slots: list[int] = [0, *(later or range(_APART, _APART * len(self._firsts), _APART))]
        self._first_in = dict(zip(self._slots, self._firsts, strict=True))
        parts = [
            replace(part, pieces=[replace(one, line=self._number(one.line)) for one in part.pieces])
            for part in document.parts
        ]
        self.document = replace(document, parts=parts)

    def line(self, number: int) -> int:
        """The one that has this number."""
        slot, within = divmod(number, _LONGEST)
        return self._first_in[slot] + within if slot > 0 else number

    def _number(self, line: int) -> int:
        stretch, within = self._within(line)
        return self._slots[stretch] * _LONGEST + within

    def _within(self, line: int) -> tuple[int, int]:
        stretch = max(bisect_right(self._firsts, line) - 1, 0)
        return stretch, line - self._firsts[stretch]


def _cuts(pieces: Sequence[Piece]) -> list[int]:
    """The lines on which a piece begins, and into which nothing but space runs on from above."""
    crossed: set[int] = set()
    for piece in pieces:
        if not isinstance(piece, Gap):
            text = piece.tex if isinstance(piece, Block) else piece.text.rstrip()
            crossed.update(range(piece.line + 1, piece.line + 1 + text.count("\n")))
    return sorted({piece.line for piece in pieces if piece.line > 1} - crossed)


def _content(piece: Piece) -> dict[str, object]:
    return {**vars(piece), "line": None}


def _kept(slots: list[int], old: list[Stretch], new: list[Stretch]) -> list[int] | None:
    """The slots for the new stretches, or None if there is no room between those that stay."""
    top = _count(map(eq, old, new))
    bottom = _count(map(eq, reversed(old[top:]), reversed(new[top:])))
    # Those in between were edited, and may still hold pieces that were not.
    top = min(len(old), len(new)) - bottom
    above, below, added = slots[:top], slots[len(old) - bottom :], len(new) - top - bottom
    low = above[-1] if above else 0
    step = (below[0] - low) // (added + 1) if below else _APART
    return [*above, *(low + step * (k + 1) for k in range(added)), *below] if step else None


def _count(matches: Iterable[bool]) -> int:
    return len(list(takewhile(bool, matches)))
