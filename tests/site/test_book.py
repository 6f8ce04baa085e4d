"""The real book, built once: its ledger, its sources, and each of its pages in Chromium."""

import json
import pkgutil
import re
from urllib.parse import unquote, urlsplit

import pytest
import yaml
from books import ROOT
from bs4 import BeautifulSoup
from playwright.sync_api import expect

from everystep.book.site import notebooks

FORMULAS = [f"5.{n}" for n in range(1, 25)] + [f"MF.{n}" for n in range(1, 11)]
CONTENTS = yaml.safe_load((ROOT / "_toc.yml").read_text())
PAGES = [CONTENTS["root"], *(c["file"] for part in CONTENTS["parts"] for c in part["chapters"])]
NOTEBOOKS = sorted(ROOT.glob("chapters/*.ipynb"))

# MathJax marks a syntax error, and prints an unknown command in red.
TEX_FAULTS = """() => {
    const errors = document.querySelectorAll('mjx-merror, mjx-mtext[style*="color: red"]');
    const untypeset = [...document.querySelectorAll('.math')].filter(
        (node) => !node.querySelector('mjx-container'));
    return [...errors, ...untypeset].map((node) => (node.closest('.math') ?? node).textContent);
}"""


@pytest.fixture(scope="module")
def site(book):
    return book / "_build/html"


@pytest.fixture(scope="module")
def ledger(site):
    return json.loads((site / "ledger.json").read_bytes())


def test_every_chapter_is_in_the_contents():
    files = [*NOTEBOOKS, *ROOT.glob("chapters/*.md")]
    assert {f"chapters/{path.stem}" for path in files} == set(PAGES)


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_is_committed_as_refreshing_leaves_it(path):
    notebook = notebooks.read(path)
    counts = [cell.execution_count for cell in notebooks.code_cells(notebook)]
    assert counts and counts == list(range(1, len(counts) + 1)), "run `make refresh`"
    normal = notebooks.to_text(notebooks.normalised(notebook))
    is_normal = normal == path.read_text(encoding="utf-8")
    assert is_normal, "run `make refresh`"


@pytest.mark.parametrize("number", FORMULAS)
def test_every_formula_is_checked_and_has_a_numpy_partner(ledger, number):
    (formula,) = [formula for formula in ledger["formulas"] if formula["id"] == number]
    assert formula["latex"]
    assert sum(formula["steps"].values()) or formula["definitions"] or formula["approximations"]
    assert formula["numpy"]
    for name in formula["numpy"]:
        assert name.startswith("everystep.models.")
        assert callable(pkgutil.resolve_name(name))


def test_at_least_95_percent_of_steps_are_proved_and_the_rest_tested(ledger):
    steps = ledger["steps"]
    assert steps.keys() == {"proved", "tested"}
    assert steps["proved"] >= 0.95 * sum(steps.values()) > 0


def test_no_internal_link_is_broken(site, ledger):
    pages = {
        path.resolve(): BeautifulSoup(path.read_bytes(), "html.parser")
        for path in [site / "search.html", *(site / f"{name}.html" for name in PAGES)]
    }
    anchors = {path: {tag["id"] for tag in page.select("[id]")} for path, page in pages.items()}
    links = [(site / "ledger.json", formula["page"]) for formula in ledger["formulas"]]
    for path, page in pages.items():
        links += [(path, tag.get("href", tag.get("src"))) for tag in page.select("[href], [src]")]

    def is_broken(path, link):
        address = urlsplit(link)
        target = (path.parent / unquote(address.path)).resolve() if address.path else path
        anchor = unquote(address.fragment)
        lacks_anchor = anchor and anchor not in anchors.get(target, ())
        return not address.scheme and (not target.is_file() or lacks_anchor)

    assert [(path.name, link) for path, link in links if is_broken(path, link)] == []


def test_the_formula_index_links_each_formula_to_its_section_and_functions(site, ledger):
    page = BeautifulSoup((site / "chapters/formula-index.html").read_bytes(), "html.parser")
    rows = page.select("table.formula-index tbody tr")
    for row, formula in zip(rows, ledger["formulas"], strict=True):
        section = formula["page"].removeprefix("chapters/")
        functions = [f"reference.html#{name}" for name in formula["numpy"]]
        assert [link["href"] for link in row.select("a")] == [section, *functions]


@pytest.mark.parametrize("name", PAGES)
def test_a_page_typesets_and_fits_a_phone(page, site, name):
    missing = []
    page.on("requestfailed", lambda request: missing.append(request.url))
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto((site / f"{name}.html").as_uri())
    page.evaluate("document.querySelectorAll('details').forEach((fold) => { fold.open = true; })")
    page.evaluate("MathJax.startup.promise.then(() => document.fonts.ready).then(() => true)")
    assert page.evaluate(TEX_FAULTS) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert page.locator(".bd-article img:is(:not([alt]), [alt$='.png'])").count() == 0
    assert missing == []


def test_the_contents_open_on_a_phone(page, site):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto((site / f"{PAGES[0]}.html").as_uri())
    page.locator(".bd-header-article .primary-toggle").click()
    expect(page.locator(".bd-docs-nav a").first).to_be_in_viewport()


@pytest.mark.parametrize("number", ["5.1", "5.13", "MF.8"])
def test_searching_for_a_number_finds_its_section_first(page, site, ledger, number):
    (section,) = [formula["page"] for formula in ledger["formulas"] if formula["id"] == number]
    page.goto(f"{(site / 'search.html').as_uri()}?q={number}")
    first = page.locator("ul.search li a").first
    expect(first).to_have_attribute("href", re.compile(f"{re.escape(section)}$"))
