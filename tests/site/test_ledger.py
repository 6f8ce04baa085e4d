"""From records to the ledger, and from docstrings to the reference."""

import sys
import types

import pytest
from books import RECORD, code, prose
from nbformat.v4 import new_notebook, new_output

from everystep.book.site import listings
from everystep.book.site.files import BookError
from everystep.book.site.ledger import compile_ledger


def shows(kind, formula, *tags, **record):
    cell = code("pass", *tags)
    record |= {"kind": kind, "formula": formula}
    cell.outputs = [new_output("display_data", {RECORD: record})]
    return cell


def ledger_of(*cells):
    return compile_ledger({"chapters/a": new_notebook(cells=list(cells))})


def test_steps_count_under_their_formula_and_nothing_else_counts_as_a_step():
    ledger = ledger_of(
        prose("(formula-5-10)=\n## Later\n\n(formula-5-2)=\n## Earlier"),
        shows("definition", "5.10", latex="g = 1", verdicts=["proved"]),
        shows("steps", "5.2", latex="a lemma", verdicts=["proved", "tested"]),
        shows("steps", "5.2", "statement", latex="a = b", verdicts=["proved"]),
        shows("steps", "5.2", "statement", latex="a corollary"),
        shows("pairing", "5.2", latex="b", numpy="everystep.models.f"),
        shows("pairing", "5.2", numpy="everystep.models.f"),
        shows("mistake", "5.2", verdicts=["proved", "refuted"]),
        shows("steps", "5.2", "exercise", verdicts=["proved", "unknown"]),
        shows("steps", None, verdicts=["proved"]),
    ).to_json()
    assert ledger["format"] == 1
    assert ledger["steps"] == {"proved": 3, "tested": 1}
    earlier, later = ledger["formulas"]
    assert earlier == {
        "id": "5.2",
        "page": "chapters/a.html#formula-5-2",
        "latex": "a = b",
        "steps": {"proved": 2, "tested": 1},
        "definitions": 0,
        "approximations": 0,
        "numpy": ["everystep.models.f"],
    }
    assert (later["steps"], later["definitions"]) == ({"proved": 0, "tested": 0}, 1)


@pytest.mark.parametrize("verdict", ["refuted", "malformed", "unknown"])
def test_a_step_that_failed_without_raising_stops_the_build(verdict):
    with pytest.raises(BookError, match=f"shows a step that is {verdict}"):
        ledger_of(shows("steps", None, verdicts=["proved", verdict]))


def test_a_section_needs_a_record_and_a_record_a_section():
    ledger = ledger_of(prose("(formula-mf-4)=\n## A"), shows("steps", "5.1", verdicts=["proved"]))
    assert ledger.gaps == [
        "chapters/a checks 5.1, but no section is (formula-5-1)=",
        "chapters/a has (formula-mf-4)=, but no cell checks it",
    ]


def test_the_reference_lists_public_names_and_keeps_docstrings_as_text(monkeypatch):
    def shown(x: int, scale=2, *, through=len):
        """Gives a*b*c for `a*b`, if i<j."""

    shown.__module__ = "everystep.example"
    module = types.ModuleType("example")
    module.__dict__.update(shown=shown, hidden=shown, __all__=["shown"])
    monkeypatch.setitem(sys.modules, "example", module)
    page = listings.reference("example")
    assert "shown(x, scale=2, *, through=...)" in page
    assert r"Gives a\*b\*c for `a*b`, if i\<j." in page
    assert "hidden" not in page
