"""Reading notebooks, and the one form in which they are committed."""

from collections import Counter
from pathlib import Path
from typing import Any

import nbformat

from everystep.book.site.files import BookError, digest

# nbformat's nodes are dictionaries whose keys are also attributes.
Notebook = Any
Cell = Any

METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "pygments_lexer": "ipython3"},
}
_KEPT_CELL_METADATA = {"tags", "mystnb"}


def is_notebook(path: Path) -> bool:
    """Whether it has cells to run: it is Jupyter's, or MyST with a notebook's front matter."""
    if path.suffix != ".md":
        return path.suffix == ".ipynb"
    from myst_nb.core.read import is_myst_markdown_notebook

    return bool(is_myst_markdown_notebook(path.read_text(encoding="utf-8-sig", errors="replace")))


def read(path: Path) -> Notebook:
    """The notebook in a file."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        return _from_myst(text, path) if path.suffix == ".md" else nbformat.reads(text, 4)
    except OSError as error:
        raise BookError(f"{path}: {error.strerror}") from None
    except (ValueError, AttributeError, KeyError, TypeError, nbformat.ValidationError) as error:
        raise BookError(f"{path} is not a notebook: {str(error).splitlines()[0]}") from None


def _from_myst(text: str, path: Path) -> Notebook:
    from myst_nb.core.read import read_myst_markdown_notebook

    try:
        return read_myst_markdown_notebook(text, path=path)
    except Exception as error:  # myst-nb keeps some of its kinds of error private
        raise ValueError(str(error)) from None


def code_cells(notebook: Notebook) -> list[Cell]:
    """The cells that run, in order."""
    return [cell for cell in notebook.cells if cell.cell_type == "code" and cell.source.strip()]


def tags(cell: Cell) -> list[str]:
    """The cell's tags."""
    return list(cell.metadata.get("tags", []))


def normalised(notebook: Notebook) -> Notebook:
    """A copy without anything that depends on the editor, the machine or the hour."""
    cells = [nbformat.from_dict(cell) for cell in notebook.cells if cell.source.strip()]
    seen: Counter[str] = Counter()
    for cell in cells:
        cell.id = digest(cell.source, str(seen[cell.source]))[:8]
        seen[cell.source] += 1
        cell.metadata = {k: v for k, v in cell.metadata.items() if k in _KEPT_CELL_METADATA and v}
    return nbformat.from_dict(
        {"cells": cells, "metadata": METADATA, "nbformat": 4, "nbformat_minor": 5}
    )


def to_text(notebook: Notebook) -> str:
    """The notebook as Jupyter would save it."""
    return str(nbformat.writes(notebook)) + "\n"
