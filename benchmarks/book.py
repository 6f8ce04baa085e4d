"""How long the book takes to build and to validate: python benchmarks/book.py [--runs N]

Each run starts from a new copy of the book. The peer is Jupyter Book on its own, which runs the
same notebooks one after another, and all of them again after any change. For an edited step, it is
the first release with its own book.
"""

import argparse
import os
import platform
import re
import shutil
import statistics
import subprocess
import sysconfig
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import released
import yaml
from timing import print_header, print_speedup, side_by_side

from everystep import cache
from everystep.book.site import notebooks
from everystep.book.site.kernel import steady_environment
from everystep.book.site.layout import lay_out
from everystep.system import cores, write_whole

ROOT = Path(__file__).parents[1]
BUILD = ["everystep", "book", "."]
NBVAL = ["pytest", "-q", "--nbval", "chapters", "-n", "auto", "--dist", "loadscope"]
TARGETS = {"from nothing": 180, "nbval": 120}
STEP = re.compile(r'^( +\.eq\()(.+)(, r?".*"\))$', re.MULTILINE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--edit", action="store_true", help="only the row for an edited step")
    parser.add_argument("--released", type=Path, metavar="PROGRAM", help="its `everystep`")
    options = parser.parse_args()
    if not options.edit:
        print_builds(options.runs)
    programs = Path(sysconfig.get_path("scripts"), BUILD[0]), options.released or released.command()
    with tempfile.TemporaryDirectory() as own, tempfile.TemporaryDirectory() as other:
        edits = map(editing, programs, map(Path, (own, other)))
        ours, theirs = side_by_side(*edits, repeats=options.runs)
    print_header()
    work = f"One step edited, in {ours.result} and in {theirs.result}"
    print_speedup(work, ours, released.COMMIT, theirs, 2)


def print_builds(runs: int) -> None:
    times = defaultdict(list)
    for _ in range(runs):
        with tempfile.TemporaryDirectory() as folder:
            for name, seconds in measure(Path(folder)).items():
                times[name].append(seconds)
    print(f"{platform.machine()}, {cores()} cores, Python {platform.python_version()}\n")
    print("| Work | Median | Range | Target |\n| --- | --- | --- | --- |")
    for name, each in times.items():
        spread = f"{min(each):.0f} to {max(each):.0f} s"
        target = f"{TARGETS[name]} s" if name in TARGETS else ""
        print(f"| {name} | {statistics.median(each):.0f} s | {spread} | {target} |")
    print()


def editing(program: Path, folder: Path) -> Callable[[], str]:
    """Build a program's own book. What is returned edits its slowest chapter, and builds again."""
    build = [str(program), "book", "book"]
    ran = chapter_times(timed(build, folder)[1])
    slowest = max(ran, key=ran.__getitem__)

    def again() -> str:
        edit_a_step(folder / "book" / "chapters" / slowest)
        assert list(chapter_times(timed(build, folder)[1])) == [slowest]
        return slowest

    return again


def measure(folder: Path) -> dict[str, float]:
    """One timing of each kind of work, in seconds."""
    book, times = folder / "book", {}
    lay_out(book, ROOT)
    shutil.copy(ROOT / "conftest.py", book)
    peer = shutil.copytree(book, folder / "peer")

    times["from nothing"], said = timed(BUILD, book)
    ran = chapter_times(said)
    assert len(ran) == len(list(book.glob("chapters/*.ipynb")))

    times["with nothing changed"], said = timed(BUILD, book)
    assert not chapter_times(said)
    times["nbval"], _ = timed(NBVAL, book)

    use_plain_jupyter_book(peer)
    times["peer: Jupyter Book alone, from nothing"], said = timed(
        ["jupyter-book", "build", "."], peer
    )
    assert said.count("Executed notebook in") == len(ran)
    return times


def timed(command: list[str], folder: Path) -> tuple[float, str]:
    """The seconds that a command takes, and what it prints."""
    program = Path(sysconfig.get_path("scripts"), command[0])
    start = time.perf_counter()
    result = subprocess.run(
        [program, *command[1:]],
        cwd=folder,
        env={**os.environ, **steady_environment(), cache.FOLDER: str(folder / ".cache")},
        capture_output=True,
        text=True,
    )
    if result.returncode:
        raise SystemExit(f"{' '.join(command)} failed:\n{result.stdout}{result.stderr}")
    return time.perf_counter() - start, result.stdout


def chapter_times(said: str) -> dict[str, float]:
    """The chapters that a build ran, from its lines `rbm.ipynb: ran 40 cells in 9.1 s`."""
    lines = [line.split() for line in said.splitlines() if ".ipynb: ran " in line]
    return {words[0].rstrip(":"): float(words[-2]) for words in lines}


def edit_a_step(path: Path) -> None:
    """Put `1 *` before a line in the middle of a chain, so that two steps are new, and true."""
    notebook = notebooks.read(path)
    for cell in notebooks.code_cells(notebook):
        for step in STEP.finditer(cell.source):
            if cell.source[step.end() :].lstrip().startswith(".eq("):
                edited = step.expand(r"\g<1>1 * (\2)\3")
                cell.source = cell.source.replace(step[0], edited, 1)
                return write_whole(path, notebooks.to_text(notebook).encode())
    raise SystemExit(f"{path.name} has no chain of two steps")


def use_plain_jupyter_book(folder: Path) -> None:
    config = yaml.safe_load((folder / "_config.yml").read_text())
    config["sphinx"]["extra_extensions"].remove("everystep.book.site.extension")
    config["execute"] = {"execute_notebooks": "force", "timeout": -1, "raise_on_error": True}
    (folder / "_config.yml").write_text(yaml.safe_dump(config))


if __name__ == "__main__":
    main()
