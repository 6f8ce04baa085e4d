"""The site in another language, written by a Sphinx of its own beside the English one.

It is handed the notebooks as they ran, so it runs nothing and cannot come to another verdict.
"""

import gc
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from sphinx.application import Sphinx
from sphinx.errors import ExtensionError
from sphinx.util.docutils import docutils_namespace, patch_docutils

from everystep.book.site.files import BookError
from everystep.book.site.notebooks import Notebook
from everystep.languages import TAGS
from everystep.system import write_whole

_WARNED = 3  # an exit status


class Run(NamedTuple):
    """The notebooks by page, with their outputs in every language, and each page's digest."""

    notebooks: dict[str, Notebook]
    digests: dict[str, str]


class Sibling:
    """Gets ready while the notebooks run. `settings` are those that the English build was given."""

    def __init__(self, app: Sphinx, code: str, settings: dict[str, Any]) -> None:
        self.code, self._site = code, Path(app.outdir)
        self._private = tempfile.TemporaryDirectory()
        order, self._log = (Path(self._private.name, name) for name in ("order", "log"))
        own = {
            "extensions": [*app.config.extensions, *app.extensions],
            "language": TAGS[code].replace("-", "_"),
            "everystep_run": str(Path(self._private.name, "run")),
        }
        arguments = {
            "srcdir": str(app.srcdir),
            "confdir": str(app.confdir) if Path(app.confdir, "conf.py").exists() else None,
            "outdir": str(self._site / code),
            "doctreedir": f"{app.doctreedir}-{code}",
            "confoverrides": settings | own,
        }
        order.write_bytes(pickle.dumps(arguments))
        with self._log.open("wb") as log:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, str(order)],
                env={**os.environ, "PYTHONIOENCODING": "utf-8", "NO_COLOR": "1"},
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=subprocess.STDOUT,
            )

    def hand(self, run: Run) -> None:
        write_whole(Path(self._private.name, "run"), pickle.dumps(run))
        self._release()

    def finish(self) -> tuple[bool, str]:
        """Whether it ended with no warning, and what it said. One that broke off is removed."""
        with self._private:
            status = self._process.wait()
            if status not in (0, _WARNED):
                withdraw(self._site, self.code)
            return status == 0, self._log.read_text("utf-8", "replace").rstrip()

    def stop(self) -> None:
        self._process.kill()
        self._release()
        self.finish()

    def _release(self) -> None:
        assert self._process.stdin
        self._process.stdin.close()


def handed(path: str) -> Run:
    """Once the English build has let go of standard input, as it also does if it dies."""
    sys.stdin.read()
    run: Run = pickle.loads(Path(path).read_bytes())
    return run


def withdraw(site: Path, code: str) -> None:
    """Remove an edition, but not an author's own folder of that name."""
    if (site / code / "_static" / "formulas.js").exists():
        shutil.rmtree(site / code)
    with suppress(OSError):
        (site / code).rmdir()  # which a Sphinx that was never handed a run leaves empty


def _main(order: Path) -> int:
    gc.set_threshold(100_000)  # as in jupyter_book.py
    arguments = pickle.loads(order.read_bytes())
    with patch_docutils(arguments["confdir"]), docutils_namespace():
        app = Sphinx(
            **arguments, buildername="html", status=None, warningiserror=True, keep_going=True
        )
        app.build()
    gc.freeze()
    return _WARNED if app.statuscode else 0


if __name__ == "__main__":
    try:
        sys.exit(_main(Path(sys.argv[1])))
    except ExtensionError as error:
        if not isinstance(error.orig_exc, BookError):
            raise
        sys.exit(str(error.orig_exc))
