"""Rows for a page or a notebook."""

import re
from collections.abc import Sequence
from dataclasses import replace
from html import escape

from everystep.checker.explanation import Explanation
from everystep.checker.language import tree as t
from everystep.checker.language.text import text
from everystep.checker.language.theory import Theory
from everystep.checker.latex import Printer
from everystep.checker.latex.tex import width
from everystep.checker.notation import Notation
from everystep.languages import retold, tr
from everystep.reports.display import parts
from everystep.reports.display.assets import style
from everystep.reports.display.citations import CITATION
from everystep.reports.display.explanations import blocks
from everystep.reports.display.plain import printable, side_text
from everystep.reports.display.rows import Phrase, Row, provided
from everystep.reports.display.words import HEADINGS

CHAIN = '<div class="es-chain">'  # all HTML that has a verdict holds this
_MATH = '<span class="math">'
_MARGIN = 16  # characters of a left side that may stand beside the chain


def as_html(
    rows: Sequence[Row],
    theory: Theory | None = None,
    notation: Notation | None = None,
    title: str = "",
    styled: bool = True,
) -> str:
    """An aligned chain with one relation, one reason and one verdict per line.

    A page that holds `STYLE` once need not have each chain `styled`.
    """
    printer = Printer(theory or Theory(), notation or {})
    chain = _chain(title, rows, printer, "es-row")
    return f"<style>{style()}</style>" * styled + _div("es", chain)


def explanation_html(explanation: Explanation, printer: Printer) -> str:
    """All that a row opens into. It belongs inside an element of the class `es`."""
    printer = replace(printer, theory=explanation.theory)
    return "".join(
        _chain(heading, rows, printer, "es-step") for heading, rows in blocks(explanation)
    )


def _chain(title: str | Phrase, rows: Sequence[Row], printer: Printer, kind: str) -> str:
    heading = _div("es-title", _prose(title, printer)) if title else ""
    lines = (
        _row(row, conditional, row.printer or printer, kind)
        for row, conditional in parts.with_conditions(rows)
    )
    return f"{CHAIN}{heading}{''.join(lines)}</div>"


def _row(row: Row, conditional: Sequence[Row], printer: Printer, kind: str) -> str:
    cells = [_div("es-number", escape(str(row.number)))] if row.number else []
    if row.left is not None:
        left = parts.pieces(row.left, printer)  # a short name may be printed as a long formula
        long = max(len(side_text(row.left)), width("".join(left))) > _MARGIN or row.right is None
        cells.append(_div("es-left" + " es-long" * long, _mathematics(left)))
    size = r"\displaystyle " if row.right is None else ""
    reason = _div("es-why", _prose(row.reason, printer, size)) if row.reason else ""
    cells.append(_div("es-line", _right_side(row, printer) + reason))
    inside = _inside(row, printer)
    if row.badge:
        cue = '<span class="es-cue" aria-hidden="true"></span>' if inside else ""
        cells.append(_div(f"es-label es-{row.tone}", _literal(row.badge) + cue))
    notes = [*map(_literal, row.notes)]
    if conditional:
        notes.insert(0, provided(_conditions(conditional, printer), len(conditional)))
    if notes:
        cells.append(_div("es-notes", "".join(_div("es-note", note) for note in notes)))
    anchor = f' id="{escape(row.anchor)}"' if row.anchor else ""
    return f'<div class="{kind}{" es-failed" * row.failed}"{anchor}>{"".join(cells)}{inside}</div>'


def _conditions(rows: Sequence[Row], printer: Printer) -> list[str]:
    formulas = [
        _span(printer.show(one)) for one in rows[-1].conditions if not isinstance(one, t.Proviso)
    ]
    return formulas + [
        f'<span title="{escape("; ".join(retold(text(one)) for one in whole))}">{words}</span>'
        for words, whole in parts.provisos(rows).items()
    ]


def _inside(row: Row, printer: Printer) -> str:
    """Its formulas are not of the class `math` until `SCRIPT` sees the row opened.

    JupyterLab runs no script, and typesets them with the rest.
    """
    if (explanation := row.explained()) is None:
        return ""
    content = explanation_html(explanation, printer).replace(_MATH, '<span class="es-later">')
    summary = tr(HEADINGS["summary of"], row.number) if row.number else tr(HEADINGS["summary"])
    inside = _div("es-inside mathjax_ignore", content)
    found = "rule" if explanation.is_one_rule else "steps" if explanation.is_found else "none"
    opening = f'<details class="es-how" data-found="{found}">'
    return f"{opening}<summary>{escape(summary)}</summary>{inside}</details>"


def _right_side(row: Row, printer: Printer) -> str:
    pieces = parts.right_pieces(row, printer)
    return _div("es-fit", _div("es-right", _mathematics(pieces))) if pieces else ""


def _mathematics(pieces: list[str]) -> str:
    terms: list[str] = []
    for piece in pieces:
        if not terms or parts.starts_term(piece):
            terms.append("")
        terms[-1] += _span(rf"\displaystyle {piece}")
    return "".join(_div("es-term", term) for term in terms)


def _div(classes: str, content: str) -> str:
    return f'<div class="{classes}">{content}</div>'


def _span(tex: str) -> str:
    return rf"{_MATH}\({escape(tex, quote=False)}\)</span>"


def _prose(words: str | Phrase, printer: Printer, style: str = "") -> str:
    """A cited formula becomes a link without an address, which only the book can give it."""
    style = "" if isinstance(words, str) else style
    return "".join(
        _linked(run) if isinstance(run, str) else "<wbr>".join(_span(style + x) for x in run)
        for run in parts.runs(words, printer)
    )


def _linked(words: str) -> str:
    return CITATION.sub(r'<a class="es-cite" data-formula="\1">\g<0></a>', _literal(words))


def _literal(words: str) -> str:
    """Escaped for HTML. MathJax finds no delimiter that a tag cuts in two or fences in."""
    clean = "\n".join(map(printable, words.split("\n")))
    return re.sub(r"[\\$]", r"<span>\g<0></span>", escape(clean))
