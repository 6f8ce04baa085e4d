import fcntl
import os
import shutil
from urllib.parse import urlsplit

import pytest
from books import code, prose, run, write_notebook, write_settings

PLAYGROUND = [
    prose("# Playground\n\nInline mathematics: $x^2$."),
    code("import matplotlib.pyplot as plt\nimport sympy\n\nfrom everystep.book import slider"),
    code("power = 7", "remove-cell"),
    code("x = sympy.Symbol('x')", "hide-input"),
    code("sympy.diff(x**power, x)"),
    code("def draw(k=2):\n    plt.plot([0, 1], [0, k])\n\n\nslider(draw, k=(1, 9))"),
    code("print('an attempt')", "exercise"),
    prose("The answer is:", "solution"),
    code("print(power * 6)", "solution"),
    code("x = 'no symbol any more'\nprint(x)"),
]


@pytest.fixture(scope="session")
def build_once(tmp_path_factory):
    """Builds a folder once for all tests, and for all the processes that run them."""
    shared = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        shared = shared.parent

    def build(name, prepare=None):
        folder, failure = shared / name, shared / f"{name}.failure"
        with (shared / f"{name}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not folder.exists():
                if prepare:
                    prepare(folder)
                result = run("everystep", "book", folder, cwd=shared)
                if result.returncode:
                    failure.write_text(result.stdout)
        if failure.exists():
            pytest.fail(f"The book did not build:\n{failure.read_text()}", pytrace=False)
        return folder

    return build


@pytest.fixture(scope="session")
def book(build_once):
    """The real book, laid into a new folder and built from nothing. Tests only read it."""
    return build_once("book")


@pytest.fixture(scope="session")
def playground(build_once):
    """A built book of one short page, with a cell of every kind. Tests only read it."""

    def prepare(folder):
        write_notebook(folder / "chapters/playground.ipynb", *PLAYGROUND)
        write_settings(folder, "playground")

    return build_once("playground", prepare)


@pytest.fixture(scope="module")
def browser():
    """Chromium. For one module at a time: while it is open, Playwright holds the event loop."""
    names = ("chromium", "chromium-browser", "google-chrome")
    path = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, names)), None)
    if path is None:
        stop = pytest.fail if os.environ.get("EVERYSTEP_REQUIRE_BROWSER") else pytest.skip
        stop("No browser was found. Put Chromium on PATH, or its path in CHROMIUM.")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=60_000)

    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=path)
        yield chromium
        chromium.close()


@pytest.fixture
def page(browser):
    """A new tab with no cookies. An outside request or a script's error fails the test."""
    context = browser.new_context(viewport={"width": 1280, "height": 900})
    context.set_default_timeout(120_000)
    faults = []

    def is_outside(url):
        return url.startswith("http") and urlsplit(url).hostname != "127.0.0.1"

    def refuse(route):
        faults.append(f"outside request: {route.request.url}")
        route.abort()

    context.route(is_outside, refuse)
    tab = context.new_page()
    tab.on("pageerror", lambda error: faults.append(f"script error: {error}"))
    yield tab
    context.close()
    assert not faults
