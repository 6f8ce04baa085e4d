"""The Sphinx extension. It runs the notebooks itself, so every way of building is equally safe."""

import copy
import json
import shutil
from collections.abc import Collection, Mapping
from importlib import resources
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.errors import SphinxError
from sphinx.util import logging

from everystep import languages
from everystep.book.site import citations, displays, downloads, listings, localising, pages, sibling
from everystep.book.site.building import STAMP
from everystep.book.site.edition import Edition
from everystep.book.site.files import BookError
from everystep.book.site.layout import MANIFEST
from everystep.book.site.ledger import Ledger, compile_ledger
from everystep.book.site.notebooks import Notebook, is_notebook
from everystep.book.site.reuse import Reuse
from everystep.book.site.sibling import Run, Sibling
from everystep.book.site.translations import Translation, languages_of
from everystep.languages import ENGLISH, TAGS
from everystep.reports.display import SCRIPT
from everystep.system import write_whole

_BOOK = Path(__file__).parents[1]
_UNUSED_MATHJAX = shutil.ignore_patterns(
    "mml-*", "tex-mml-*", "tex-svg*", "tex-chtml-*", "node-main.js"
)
# A page with this line promises that it shows nothing unchecked, and the build holds it to that.
PROMISE = "<!-- checked: displays and citations -->"
_log = logging.getLogger(__name__)


class CheckFailed(SphinxError):
    """Sphinx reports its own kind of error by message alone, with no traceback."""

    category = "The book was not built"


def setup(app: Sphinx) -> dict[str, Any]:
    """Connect one build to Sphinx's events."""
    build = Build(copy.deepcopy(app.config.overrides))  # before any extension has changed them
    app.add_config_value("everystep_run", "", "")  # set by `Sibling`
    app.add_search_language(localising.SearchChinese)
    app.connect("config-inited", build.choose_language, priority=100)
    app.setup_extension("everystep.book.browser.pages")
    app.connect("config-inited", _configure)
    app.connect("env-get-outdated", build.run)
    app.connect("source-read", build.supply_source)
    app.connect("doctree-read", build.localise, priority=400)  # before the contents are gathered
    app.connect("doctree-read", build.hold_displays)
    app.connect("doctree-read", build.hold_citations)
    app.connect("doctree-read", pages.frame_displays)
    app.connect("doctree-read", _describe_figures)
    app.connect("env-updated", build.list_formulas)
    app.connect("html-page-context", build.equip_page, priority=900)
    app.connect("build-finished", build.publish)
    app.setup_extension("everystep.book.pdf.offering")
    app.add_css_file("book.css", priority=900)
    app.add_css_file("print.css", priority=910, media="print")
    for script in ("formulas.js", "language.js", "book.js", "fitting.js", "previews.js"):
        app.add_js_file(script, priority=400)
    app.add_js_file(None, body=SCRIPT)
    app.set_html_assets_policy("always")  # A live cell may bring mathematics to any page.
    return {"parallel_read_safe": False, "parallel_write_safe": True}


def _configure(app: Sphinx, config: Any) -> None:
    """Settings on which the book's promise rests, so _config.yml cannot change them."""
    config.nb_execution_mode = "off"
    config.html_copy_source = False  # It would publish the outputs that were committed.
    shared = "../../_static/" if config.everystep_run else ""  # The English site has it.
    config.mathjax_path = f"{shared}mathjax/tex-chtml.js"
    # Otherwise each piece of each formula is a Tab stop, for the sake of MathJax's menu.
    options = {"menuOptions": {"settings": {"inTabOrder": False}}}
    config.mathjax3_config = {"options": options, **(config.mathjax3_config or {})}
    statics = [str(_BOOK / part / "static") for part in ("site", "live")]
    config.html_static_path = [*config.html_static_path, *statics]


class Build:
    """The notebooks as they ran for this build, and what is made from them."""

    edition: Edition
    reuse: Reuse
    translation: Translation

    def __init__(self, settings: dict[str, Any]) -> None:
        self.settings = settings
        self.siblings: list[Sibling] = []
        self.digests: dict[str, str] = {}
        self.notebooks: dict[str, Notebook] = {}
        self.ledger = Ledger([], {}, [])
        self.promising: set[str] = set()
        self.headlines: dict[str, str] = {}  # what is displayed under each number

    def choose_language(self, app: Sphinx, config: Any) -> None:
        """That of Sphinx's settings, if the book has catalogues for it."""
        folder, code = Path(app.srcdir), config.language.partition("_")[0]
        self.translation = Translation(folder, code if code in languages_of(folder) else ENGLISH)
        languages.choose(self.translation.code)
        if self.translation.code != ENGLISH:
            localising.translate_settings(config, self.translation)
            app.add_css_file(f"{code}.css", priority=950)

    def run(
        self, app: Sphinx, env: BuildEnvironment, added: object, changed: object, removed: set[str]
    ) -> list[str]:
        """Run the notebooks, and return the pages that must be read again."""
        site = Path(app.outdir)
        (site / STAMP).unlink(missing_ok=True)
        _withdraw(site, removed)
        sources = {page: Path(env.doc2path(page)) for page in sorted(env.found_docs)}
        paths = {page: path for page, path in sources.items() if is_notebook(path)}
        _read_as_jupyter(env, paths.values())
        if app.config.everystep_run:
            self._take(sibling.handed(app.config.everystep_run), paths)
            return self._outdated(app)
        self.edition = Edition(Path(app.srcdir), site)
        for code in languages.NAMES:
            if code != ENGLISH and code in _editions(app):
                self.siblings.append(Sibling(app, code, self.settings))
            else:
                sibling.withdraw(site, code)
        try:
            run = Run(self.edition.run(paths, _log.warning), self.edition.digests)
            self._take(run, paths)
        except BookError as error:
            # The last build's pages would go on saying "proved" of code that has since changed.
            self.edition.withdraw()
            _withdraw(site, [*sources, "index"])
            (site / "ledger.json").unlink(missing_ok=True)
            while self.siblings:
                self.siblings.pop().stop()
            raise CheckFailed(str(error)) from None
        for gap in self.ledger.gaps:
            _log.warning(gap, type="everystep", subtype="ledger")
        for other in self.siblings:
            other.hand(run)
        return self._outdated(app)

    def _outdated(self, app: Sphinx) -> list[str]:
        self.reuse = Reuse(app, self.notebooks, self.digests, self.ledger)
        self.headlines |= self.reuse.headlines
        return sorted(app.env.found_docs - self.reuse.pages)

    def _take(self, run: Run, paths: Mapping[str, Path]) -> None:
        translated = self.translation.notebook
        self.notebooks = {page: translated(paths[page], one) for page, one in run.notebooks.items()}
        self.ledger, self.digests = compile_ledger(self.notebooks), run.digests

    def supply_source(self, app: Sphinx, page: str, source: list[str]) -> None:
        """Put the fresh run in place of a saved notebook, and fill in the generated pages."""
        if page in self.notebooks:
            source[0] = pages.page_source(page, self.notebooks[page], self.ledger)
        else:
            text = self.translation.page(Path(app.env.doc2path(page)), source[0])
            source[0] = "\n".join(map(self._expand, text.splitlines()))
        if PROMISE in source[0]:
            self.promising.add(page)

    def _expand(self, line: str) -> str:
        match line.split():
            case ["%", "generated:", "formula-index"]:
                return listings.formula_index(self.ledger)
            case ["%", "generated:", "reference", module]:
                return listings.reference(module)
        return line

    def localise(self, app: Sphinx, doctree: nodes.document) -> None:
        if self.translation.code != ENGLISH:
            path = Path(app.env.doc2path(app.env.docname))
            localising.translate_captions(doctree, self.translation)
            localising.keep_anchors(doctree, self.translation.english(path))

    def hold_displays(self, app: Sphinx, doctree: nodes.document) -> None:
        """Mark each display that no cell checks. On a page that promised none, warn too."""
        page = app.env.docname
        numbers = {formula.id for formula in self.ledger.formulas}
        for node in displays.displayed(doctree):
            tex = node.astext()
            number = displays.number_of(tex)
            if fault := displays.fault(tex, page, self.ledger):
                node["classes"].append("unchecked")
                if page in self.promising and (number in numbers or not _is_a_readers(app)):
                    _log.warning(fault, type="everystep", subtype="display")
            elif number:
                self.headlines.setdefault(number, displays.without_number(tex))

    def hold_citations(self, app: Sphinx, doctree: nodes.document) -> None:
        """Warn of each citation that leads nowhere, or, on a page that promised, astray."""
        page = app.env.docname
        if not _is_a_readers(app):
            for fault in citations.faults(page, self.ledger, needs_bearing=page in self.promising):
                _log.warning(fault, type="everystep", subtype="citation")

    def list_formulas(self, app: Sphinx, env: BuildEnvironment) -> None:
        """Write each formula's place, title and statement, for the search and the previews."""
        formulas = {
            formula.id: {
                "address": formula.address,
                "title": formula.title,
                "latex": self.headlines.get(formula.id, formula.latex),
            }
            for formula in self.ledger.formulas
        }
        code = self.translation.code
        about = {
            "formulas": formulas,
            "language": code if app.config.everystep_run else ENGLISH,
            "editions": {c: {"name": languages.NAMES[c], "tag": TAGS[c]} for c in _editions(app)},
            "words": languages.catalogue(code, "pages").words,
        }
        script = f"window.everystep = {json.dumps(about)};\n"
        write_whole(Path(app.outdir, "_static", "formulas.js"), script.encode())

    def equip_page(
        self, app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: object
    ) -> None:
        """Give a chapter its buttons, and spare every page the scripts for outside services."""
        for files in ("script_files", "css_files"):
            context[files][:] = [file for file in context[files] if not _is_for_binder(file)]
        if page == "search":
            app.add_js_file("search.js", 500, "defer")
        if page in self.notebooks and self.translation.code != ENGLISH:
            words = json.dumps(self.translation.cell_words(Path(app.env.doc2path(page))))
            script = f"everystep.cellWords = {words};".replace("<", r"\u003c")
            app.add_js_file(None, 450, body=script)
        if page in self.digests:
            about = {"page": page, "edition": self.digests[page]}
            about["chapter"] = "yes" if page in self.notebooks else ""
            app.add_css_file("live.css", priority=900)
            app.add_js_file("live.js", 500, "defer", **{f"data-{k}": v for k, v in about.items()})

    def publish(self, app: Sphinx, error: Exception | None) -> None:
        """Write the notebooks beside their pages, the ledger, and MathJax."""
        if error is not None:
            for other in self.siblings:
                other.stop()
            return
        if lacking := self.translation.report():
            print("These stay in English:", *lacking, sep="\n    ")
        if app.builder.format == "latex":  # It must not vouch for the site's pages.
            return
        site = Path(app.outdir)
        for page in self.notebooks.keys() - self.reuse.pages:
            text = downloads.notebook_text(self.notebooks[page])
            write_whole(site / f"{page}.ipynb", text.encode())
            write_whole(site / f"{page}.ipynb.js", downloads.as_script(page, text).encode())
        if not app._warncount:
            self.reuse.record(self.headlines)
        if app.config.everystep_run:
            return
        _copy_mathjax(site / "_static" / "mathjax")
        for other in self.siblings:
            is_clean, said = other.finish()
            if not is_clean:
                _log.warning(f"In the edition {other.code}/:\n{said}", type="everystep")
            elif said:
                print(said)
        text = json.dumps(self.ledger.to_json(), indent=1, ensure_ascii=False) + "\n"
        for top in filter(Path.is_dir, [site, *(site / other.code for other in self.siblings)]):
            if self.edition.is_whole:
                write_whole(top / "ledger.json", text.encode())
            else:
                (top / "ledger.json").unlink(missing_ok=True)
        self.edition.record(app.env.found_docs)


def _editions(app: Sphinx) -> list[str]:
    """The languages of the site. Only an English one has others below it."""
    is_english = app.config.everystep_run or app.config.language.startswith(ENGLISH)
    others = languages_of(Path(app.srcdir)) if is_english and app.builder.name == "html" else []
    return [ENGLISH, *others]


def _read_as_jupyter(env: Any, notebooks: Collection[Path]) -> None:
    """A MyST notebook reaches Sphinx with its outputs, for which only Jupyter's format has room.

    myst-nb chooses a reader by how a path ends, and a whole path is such an end.
    """
    formats = dict.fromkeys(map(str, notebooks), "myst_nb.core.read.standard_nb_read")
    own = env.mystnb_config
    env.mystnb_config = own.copy(custom_formats={**own.custom_formats, **formats})


def _is_a_readers(app: Sphinx) -> bool:
    """Whether the book is a copy that was laid out for a reader, who may add what they like."""
    return Path(app.srcdir, MANIFEST).exists()


def _describe_figures(app: Sphinx, doctree: nodes.document) -> None:
    """A figure's plain-text form becomes its alt text, which would otherwise be a file name."""
    for image in doctree.findall(nodes.image):
        if "mime_type" in image.parent and "alt" not in image:
            for form in image.parent.parent.findall(nodes.container):
                if form.get("mime_type") == "text/plain":
                    image["alt"] = form.astext().removeprefix("Figure: ")


def _copy_mathjax(target: Path) -> None:
    """The site carries its own MathJax, so that no page makes an outside request."""
    source = Path(str(resources.files("mathjax")), "static", "mathjax")
    shutil.copytree(source / "es5", target, ignore=_UNUSED_MATHJAX, dirs_exist_ok=True)
    shutil.copy(source / "LICENSE", target)


def _withdraw(site: Path, names: Collection[str]) -> None:
    for name in names:
        for suffix in (".html", ".ipynb", ".ipynb.js"):
            (site / f"{name}{suffix}").unlink(missing_ok=True)


def _is_for_binder(file: Any) -> bool:
    """Jupyter Book always loads sphinx-thebe, which would fetch its scripts from a CDN."""
    return "thebe" in f"{file.filename} {file.attributes.get('body', '')}".lower()
