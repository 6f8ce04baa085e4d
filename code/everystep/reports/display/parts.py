"""A row cut into words and mathematics, as both HTML and LaTeX set it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from everystep.checker.explanation.changes import changed
from everystep.checker.language import tree as t
from everystep.checker.language.tree import Node
from everystep.checker.latex import Printer
from everystep.checker.notation import is_safe
from everystep.languages import tr
from everystep.reports.display.rows import Phrase, Row

_LONG_TEX = 200  # characters


def right_pieces(row: Row, printer: Printer) -> list[str]:
    """The relation and the right side, with what has changed marked."""
    if (side := row.right) is None:
        return []
    first, *others = pieces(side, printer, row.above)
    return [f"{{}}{sign} {first}" if (sign := row.signs[0]) else first, *others]


def pieces(side: Node | str, printer: Printer, above: Node | None = None) -> list[str]:
    """With what is new marked, if there is a line above."""
    if isinstance(side, str):
        return _typed_terms(side)
    if (key := (side, above, printer.theory)) not in printer.printed:
        side, parts = (side, []) if above is None else changed(above, side)
        printer.printed[key] = replace(printer, marked=frozenset(map(id, parts))).pieces(side)
    return printer.printed[key]


def _typed_terms(tex: str) -> list[str]:
    """A long side from a note, cut before each + and − that stands outside all groups."""
    terms, depth = [""], 0
    for token in re.findall(r"[\^_]\s*[+-]|\\[A-Za-z]+|\\?.", tex):
        depth += (token in ("{", r"\left", r"\begin")) - (token in ("}", r"\right", r"\end"))
        if token in ("+", "-") and not depth and terms[-1] and len(tex) > _LONG_TEX:
            terms.append("{}")
        terms[-1] += token
    return terms


def starts_term(piece: str) -> bool:
    """A line breaks between terms, and inside a term only if that alone is too wide."""
    return piece.startswith("{}") and not piece.startswith(r"{}\cdot")


def runs(words: str | Phrase, printer: Printer) -> Iterator[str | list[str]]:
    """Text, and the pieces of each formula. $...$ is one if it does nothing but draw symbols."""
    if isinstance(words, str):
        for k, part in enumerate(re.split(r"(\$[^$]+\$)", words)):
            yield [part[1:-1]] if k % 2 and is_safe(part[1:-1]) else part
        return
    for is_text, run in groupby(words, lambda part: isinstance(part, str)):
        if is_text:  # as one text, in which a citation can be seen
            yield "".join(map(str, run))
        else:
            yield from (pieces(part, printer) for part in run)


def with_conditions(rows: Sequence[Row]) -> Iterator[tuple[Row, Sequence[Row]]]:
    """Each row, with the rows whose conditions stand under it.

    The same words under each of several neighbours would drown the derivation.
    """

    def shared_words(row: Row) -> set[str]:
        is_all_words = all(isinstance(one, t.Proviso) for one in row.conditions)
        return set(provisos([row])) if is_all_words else set()

    for words, neighbours in groupby(rows, shared_words):
        run = list(neighbours)
        if words:
            yield from ((row, run if row is run[-1] else ()) for row in run)
        else:
            yield from ((row, [row] if row.conditions else ()) for row in run)


def provisos(rows: Sequence[Row]) -> dict[str, list[t.Proviso]]:
    """Provisos would repeat the rows' own integrals, so each kind is said once, in words."""
    kinds: dict[str, list[t.Proviso]] = {}
    for one in dict.fromkeys(one for row in rows for one in row.conditions):
        if isinstance(one, t.Proviso):
            kinds.setdefault(_in_words(one), []).append(one)
    return kinds


def _in_words(proviso: t.Proviso) -> str:
    subject = {
        t.Integral: tr("the integrals"),
        t.Reduce: tr("the series"),
        t.Expectation: tr("the means"),
        t.Limit: tr("the limits"),
    }.get(type(proviso.subject), tr("the integrals, series and means"))
    is_mean = isinstance(proviso.subject, t.Expectation)
    return {
        "exists": tr("{0} exist" if is_mean else "{0} converge", subject),
        "termwise": tr("{0} converge term by term", subject),
        "order": tr("{0} converge absolutely", subject),
        "derivative": tr("the derivative may be taken inside {0}", subject),
    }[proviso.kind]
