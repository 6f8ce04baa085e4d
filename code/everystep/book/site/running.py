"""Running notebooks side by side, with a cache that cannot serve a stale result.

A run is remembered under a hash of everything it could depend on: the notebook's code, the files
beside it and in the book's `code`, every file of this package, and the versions of Python and of
each installed library. It holds only while every other file that the run read stays as it was.
The outputs that a notebook was saved with are never read.

After an edit to steps alone every cell that shows a verdict runs again, but an experiment or a
figure that shares no name with those does not.
"""

import json
import threading
import time
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import nbformat

from everystep import opened
from everystep.book.site import dependence, kernel, notebooks
from everystep.book.site.files import (
    BookError,
    digest,
    digest_files,
    software_digest,
)
from everystep.book.site.freshness import data_files
from everystep.book.site.notebooks import Cell, Notebook
from everystep.reports.display.html import CHAIN
from everystep.system import cores, write_whole

Outputs = list[list[kernel.Output]]


class _Run(NamedTuple):
    """The last one of a notebook that came to its end."""

    key: str
    sources: list[str]
    outputs: Outputs
    read: opened.Signs


def run_notebooks(
    paths: Sequence[Path],
    cache: Path | None,
    say: Callable[[str], object],
    *,
    apart: Collection[Path] = (),
    seconds: int | None = None,
    software: Callable[[], str] = software_digest,
    read: dict[Path, opened.Signs] | None = None,
    words: Callable[[Path], kernel.Words] = lambda _: {},
) -> tuple[dict[Path, Notebook], dict[Path, BookError]]:
    """The notebooks that ran, normalised and with fresh outputs, and why the others did not.

    See `kernel.run_cells` for those that run `apart`, and for `seconds` and `words`. `software`
    hashes what all of them rest on, and `read` is filled with the files that each one read.
    """
    shared, stop, signs = software(), threading.Event(), {} if read is None else read
    kernel.prepare_fonts()

    def run(path: Path) -> Notebook:
        notebook = notebooks.normalised(notebooks.read(path))
        cells = notebooks.code_cells(notebook)
        for count, cell in enumerate(cells, start=1):
            cell.execution_count = count
        own, sources = words(path), [cell.source for cell in cells]
        key = _key(path, notebook, shared, path in apart, own)
        entry = _entry(cache, path) if cache else None
        last = _recall(entry, key, path) if entry else None
        if last and last.sources == sources:
            signs[path] = last.read
            say(f"{path.name}: nothing it depends on has changed")
            _show(cells, last.outputs)
            return notebook
        start = time.perf_counter()
        execute = partial(
            kernel.run_cells, path, stop=stop, apart=path in apart, seconds=seconds, words=own
        )
        some = _in_part(cells, last, execute) if last and path not in apart else None
        count, signs[path] = some or (len(cells), execute(notebook))
        say(f"{path.name}: ran {count} cells in {time.perf_counter() - start:.1f} s")
        # If a file was edited meanwhile, nobody knows which version the kernel saw.
        if entry and key == _key(path, notebook, software(), path in apart, own):
            ran = _Run(key, sources, [cell.outputs for cell in cells], signs[path])
            write_whole(entry, json.dumps(ran._asdict()).encode())
        return notebook

    def attempt(path: Path) -> Notebook | BookError:
        try:
            return run(path)
        except BookError as error:
            say(f"{path.name}: FAILED")
            signs[path] = error.read if isinstance(error, kernel.CellFailed) else {}
            return error

    order = sorted(paths, key=partial(_urgency, cache), reverse=True)
    with ThreadPoolExecutor(cores()) as pool:
        try:
            results = dict(zip(order, pool.map(attempt, order), strict=True))
        finally:
            stop.set()
    failures = {path: results[path] for path in paths if isinstance(results[path], BookError)}
    return {path: results[path] for path in paths if path not in failures}, failures


def _entry(cache: Path, path: Path) -> Path:
    return cache / f"{path.stem}.json"


def _urgency(cache: Path | None, path: Path) -> tuple[bool, int]:
    """One that was saved since its last run goes first, and then the long: no core should wait."""
    size, saved, _ = opened.sign_of(path) or (0, 0, 0)
    _, ran, _ = (cache and opened.sign_of(_entry(cache, path))) or (0, 0, 0)
    return saved > ran, size


def _key(path: Path, notebook: Notebook, software: str, apart: bool, words: kernel.Words) -> str:
    """Of all but the code in its cells."""
    beside = digest_files(data_files(path.parent), path.parent)
    tags = [notebooks.tags(cell) for cell in notebooks.code_cells(notebook)] if apart else None
    return digest(json.dumps([tags, words]), beside, software)


def _recall(entry: Path, key: str, path: Path) -> _Run | None:
    with suppress(OSError, ValueError, TypeError):
        last = _Run(**json.loads(entry.read_bytes()))
        is_whole = last.key == key and len(last.sources) == len(last.outputs)
        if is_whole and not opened.changed(dict(last.read), path.resolve().parent):
            return last
    return None


def _in_part(
    cells: list[Cell], last: _Run, execute: Callable[[Notebook], opened.Signs]
) -> tuple[int, opened.Signs] | None:
    """Run the cells with a verdict and those that they reach. Returns how many, and what is read.

    None, if all must run. They must if one fails, or shows something new though it was not edited:
    either may be for want of a cell that was left out.
    """
    with_verdicts = {k for k, shown in enumerate(last.outputs) if any(map(_has_verdicts, shown))}
    places = dependence.reached(last.sources, [cell.source for cell in cells], with_verdicts)
    if places is None or len(places) == len(cells):
        return None
    try:
        read = execute(nbformat.NotebookNode(cells=[cells[k] for k in sorted(places)]))
    except kernel.CellFailed:
        return None
    _show(cells, [cells[k].outputs if k in places else old for k, old in enumerate(last.outputs)])
    for cell, source, shown in zip(cells, last.sources, last.outputs, strict=True):
        if cell.source == source and cell.outputs != shown:
            return None
    return len(places), {**last.read, **read}


def _has_verdicts(output: kernel.Output) -> bool:
    return CHAIN in output.get("data", {}).get("text/html", "")


def _show(cells: list[Cell], outputs: Outputs) -> None:
    for cell, shown in zip(cells, outputs, strict=True):
        cell.outputs = nbformat.from_dict(shown)
        for output in cell.outputs:
            if "execution_count" in output:
                output.execution_count = cell.execution_count
