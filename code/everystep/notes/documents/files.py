"""Which files a name on the command line stands for."""

import os
from collections.abc import Iterator
from pathlib import Path

from everystep.notes.documents.document import Unreadable

STANDARD_INPUT = "-"
MARKDOWN = (".md", ".markdown", ".mdown", ".mkd", ".myst", ".qmd", ".rmd")
LATEX = (".tex", ".latex", ".ltx")
NOTEBOOK = (".ipynb",)
_GENERATED = {"_build", "_site", "build", "dist", "node_modules", "site-packages", "__pycache__"}


def files_of(name: str) -> list[str]:
    """The name itself, or for a folder the notes anywhere under it, sorted."""
    if name == STANDARD_INPUT or not os.path.isdir(name):
        return [name]
    if notes := sorted(_notes_under(name), key=lambda path: Path(path).parts):
        return notes
    raise Unreadable("this folder holds no Markdown, LaTeX or notebook file")


def _notes_under(top: str) -> Iterator[str]:
    # A folder that cannot be listed is passed on like a file, so that it gets its own error.
    closed: list[OSError] = []
    for folder, folders, files in os.walk(top, onerror=closed.append):
        folders[:] = [name for name in folders if not _is_skipped(Path(folder, name))]
        for name in files:
            path = Path(folder, name)
            is_note = not name.startswith(".") and name.lower().endswith(
                MARKDOWN + LATEX + NOTEBOOK
            )
            if is_note and (os.path.isfile(path) or not os.path.exists(path)):
                yield os.path.join(folder, name)
    yield from (error.filename for error in closed)


def _is_skipped(folder: Path) -> bool:
    is_environment = os.path.exists(folder / "pyvenv.cfg")
    return folder.name.startswith(".") or folder.name in _GENERATED or is_environment
