"""The worked example of docs/extending.md, added to a copy of the package as the page says."""

import json
import re
import shutil

import pytest
from books import ROOT, code, prose, replace_once, run, write_notebook, write_settings

PAGE = (ROOT / "docs" / "extending.md").read_text(encoding="utf-8")


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)\n```", PAGE, re.DOTALL)


@pytest.fixture
def fork(tmp_path):
    module, *cells = blocks("python")
    package = shutil.copytree(ROOT / "code" / "everystep", tmp_path / "code" / "everystep")
    (package / "models" / "ridge.py").write_text(module + "\n", encoding="utf-8")
    section = prose(*blocks("markdown"))
    write_notebook(tmp_path / "chapters" / "ridge.ipynb", section, *map(code, cells))
    write_settings(tmp_path, "ridge")
    return tmp_path


def test_the_example_reaches_the_ledger(fork):
    built = run("everystep", "book", ".", cwd=fork, PYTHONPATH=fork / "code")
    assert built.returncode == 0, built.stdout
    (formula,) = json.loads((fork / "_build/html/ledger.json").read_bytes())["formulas"]
    assert (formula["id"], formula["page"]) == ("R.1", "chapters/ridge.html#formula-r-1")
    assert formula["steps"] == {"proved": 3, "tested": 0}
    assert formula["numpy"] == ["everystep.models.ridge.gradient"]


def test_a_slip_in_the_example_stops_the_refresh(fork):
    replace_once(fork / "code/everystep/models/ridge.py", "+ penalty * w", "- penalty * w")
    refresh = ("-m", "everystep.book.site", "refresh", "ridge")
    refreshed = run("python", *refresh, cwd=fork, PYTHONPATH=fork / "code")
    assert refreshed.returncode != 0 and "disagrees" in refreshed.stdout
