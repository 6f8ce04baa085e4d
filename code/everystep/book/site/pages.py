"""What a notebook that has run becomes: the source of its page, and the copy to download."""

from itertools import groupby

import nbformat

from everystep.book.site import notebooks
from everystep.book.site.ledger import RECORD
from everystep.book.site.notebooks import Cell, Notebook


def page_source(notebook: Notebook) -> str:
    """The notebook with solutions folded away, and each code cell tagged with its number."""
    page = nbformat.from_dict(notebook)
    for number, cell in enumerate(notebooks.code_cells(page)):
        cell.metadata["tags"] = [*notebooks.tags(cell), f"cell-{number}"]
        for output in cell.outputs:
            output.get("data", {}).pop(RECORD, None)
    page.cells = _fold_solutions(page.cells)
    return notebooks.to_text(notebooks.normalised(page))


def download(notebook: Notebook) -> bytes:
    """The notebook with the outputs of this build. Warnings, which name local paths, are cut."""
    copy = nbformat.from_dict(notebook)
    for cell in notebooks.code_cells(copy):
        cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
    return notebooks.to_text(copy).encode()


def _fold_solutions(cells: list[Cell]) -> list[Cell]:
    """Put each run of cells tagged `solution` into one drop-down."""
    folded = []
    for is_solution, run in groupby(cells, lambda cell: "solution" in notebooks.tags(cell)):
        if is_solution:
            folded += [_html('<details class="solution"><summary>Solution</summary>'), *run]
            folded.append(_html("</details>"))
        else:
            folded += run
    return folded


def _html(text: str) -> Cell:
    return nbformat.v4.new_markdown_cell(text)
