"""The lines that a diagnostic names: its own, and those of what it leans on."""

from collections.abc import Callable
from dataclasses import fields, replace
from functools import partial
from typing import Any

from everystep.notes.diagnostics import Diagnostic, Premise, Ruling
from everystep.notes.documents.document import Document
from everystep.notes.reasons import Argument, Reason, reason


def placing(document: Document) -> Callable[[Diagnostic], Diagnostic]:
    """Gives a diagnostic the lines of the files. The reader counts cells and inputs as one text."""
    if all(n == at.line and not (at.cell or at.file) for n, at in document.places.items()):
        return lambda found: replace(found, place=document.place(found.place.line))
    return partial(_placed, document)


def _placed(document: Document, diagnostic: Diagnostic) -> Diagnostic:
    here = document.place(diagnostic.place.line)

    def cited(line: int) -> Argument:
        there = document.place(line)
        if there.cell:
            return reason("line-of-cell", number=there.cell_line or 0, cell=there.cell)
        if there.file != here.file:
            return reason("line-of-file", number=there.line, file=there.file or document.name)
        return there.line

    return replace(moved(diagnostic, lambda line: document.place(line).line, cited), place=here)


def moved(
    diagnostic: Diagnostic,
    new: Callable[[int], int],
    cited: Callable[[int], Argument] | None = None,
) -> Diagnostic:
    """With a new number for each line. `cited` gives it within a reason, if that differs."""

    def inside(part: Any) -> Any:
        """Through every field, so that one which a ruling gains later is not left behind."""
        if isinstance(part, Reason):
            pairs = (
                (k, (cited or new)(v) if k == "line" and isinstance(v, int) else inside(v))
                for k, v in part.arguments
            )
            return Reason(part.code, tuple(pairs)) if part.arguments else part
        if isinstance(part, Ruling):
            return Ruling(*(inside(getattr(part, field.name)) for field in fields(part)))
        if isinstance(part, Premise):
            part = part._replace(line=new(part.line))
        if isinstance(part, tuple):
            return getattr(part, "_make", tuple)(map(inside, part))
        return part

    place = replace(diagnostic.place, line=new(diagnostic.place.line))
    ruling = diagnostic.ruling
    if ruling and ruling.names_a_line:
        ruling = inside(ruling)
    return replace(diagnostic, place=place, ruling=ruling)
