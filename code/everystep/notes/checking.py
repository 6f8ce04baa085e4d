"""One run of `everystep check`: the files, then the reports."""

import os
import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import suppress
from pathlib import Path
from signal import SIG_DFL, SIGINT, signal

from tqdm import tqdm

from everystep.notes import streams
from everystep.notes.documents import load
from everystep.notes.documents.document import Unreadable
from everystep.notes.documents.files import LATEX, MARKDOWN, NOTEBOOK, STANDARD_INPUT, files_of
from everystep.notes.findings import Outcome, findings_of
from everystep.notes.reports import machine, page
from everystep.notes.reports.terminal import Terminal
from everystep.notes.reports.wording import file_name, inert
from everystep.notes.streams import say

_BAR = "{percentage:3.0f}%|{bar:20}| {elapsed} {desc}"
_FILES_PER_WORKER = 4  # fewer do not repay starting a process


def check(args: Namespace) -> int:
    """Check and report; return the exit status."""
    if not args.files and (sys.stdin is None or streams.is_terminal(sys.stdin)):
        return _refuse("name a file or a folder, as in: everystep check notes.md")
    outcomes = _listed(args.files or [STANDARD_INPUT])
    if args.html is not None and (objection := _objection_to(args.html, outcomes)):
        return _refuse(f"--html {args.html}: {objection}")
    try:
        _report(outcomes, args)
    except OSError as error:
        return _refuse(f"the report could not be written: {(error.strerror or str(error)).lower()}")
    if not args.files and outcomes[0].is_empty:
        # More likely a pattern that matched no file than a note: it must not pass.
        return _refuse("no file was named, and standard input holds no step")
    return max(outcome.status(args.strict) for outcome in outcomes)


def _refuse(reason: str) -> int:
    say([f"everystep check: error: {inert(reason)}"], sys.stderr)
    return 2


def _listed(names: Sequence[str]) -> list[Outcome]:
    """An outcome to fill in for each file, once however often it is named."""
    outcomes: dict[str, Outcome] = {}
    for name in names:
        try:
            found = [Outcome(file) for file in files_of(name)]
        except Unreadable as error:
            found = [Outcome(name, error=str(error))]
        for outcome in found:
            outcomes.setdefault(os.path.normpath(outcome.name), outcome)
    return list(outcomes.values())


def _objection_to(target: str, outcomes: Sequence[Outcome]) -> str | None:
    """Why the page must not be written there. Asked before the work, not after it."""
    path = Path(os.path.realpath(target))
    inputs = (outcome.name for outcome in outcomes if os.path.exists(outcome.name))
    if os.path.exists(path) and any(os.path.samefile(path, name) for name in inputs):
        return "that is one of the files to check"
    if path.suffix.lower() in MARKDOWN + LATEX + NOTEBOOK:
        return "that is the name of a note; write --html report.html, then the files to check"
    if os.path.isdir(path):
        return "that is a folder; name a file such as report.html"
    return None if os.path.isdir(path.parent) else "its folder does not exist"


def _report(outcomes: list[Outcome], args: Namespace) -> None:
    terminal = Terminal(streams.takes_colour(sys.stdout), args.verbose, streams.line_width())
    for outcome in _checked(outcomes):
        if not args.json:
            say(terminal.file(outcome), sys.stdout)
        if outcome.error:
            say([Terminal(streams.takes_colour(sys.stderr)).error(outcome)], sys.stderr)
        if args.github:
            say(machine.annotations(outcome, args.strict), sys.stderr if args.json else sys.stdout)
    say([machine.as_json(outcomes)] if args.json else terminal.summary(outcomes), sys.stdout)
    if args.html is not None:
        page.write_whole(Path(args.html), page.as_page(outcomes, args.verbose))


def _checked(outcomes: list[Outcome]) -> Iterator[Outcome]:
    """Fill in each outcome, under a progress bar that is cleared whenever one is ready."""
    hidden = not streams.is_terminal(sys.stderr) or os.getenv("TERM") == "dumb"
    with tqdm(total=len(outcomes), bar_format=_BAR, disable=hidden, leave=False, miniters=0) as bar:
        elsewhere = _side_by_side(outcomes)
        for done, outcome in enumerate(outcomes):
            if filled := next(elsewhere, None):
                outcome.findings, outcome.error = filled.findings, filled.error
            for line, share in [(1, 1.0)] if filled else _fill(outcome):
                bar.set_description_str(f"{file_name(outcome)}:{line}", refresh=False)
                bar.update(done + share - bar.n)
            bar.clear()
            yield outcome


def _side_by_side(outcomes: list[Outcome]) -> Iterator[Outcome]:
    """The outcomes in order, from one process per core. The caller does any that do not come."""
    workers = min(os.cpu_count() or 1, len(outcomes) // _FILES_PER_WORKER)
    if workers < 2 or any(outcome.name == STANDARD_INPUT for outcome in outcomes):
        return
    with suppress(OSError, NotImplementedError, BrokenExecutor, RecursionError):
        # Ctrl-C reaches the workers too, and should end them without a traceback.
        pool = ProcessPoolExecutor(workers, initializer=signal, initargs=(SIGINT, SIG_DFL))
        try:
            yield from pool.map(_filled, outcomes)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


def _filled(outcome: Outcome) -> Outcome:
    for _ in _fill(outcome):
        pass
    return outcome


def _fill(outcome: Outcome) -> Iterator[tuple[int, float]]:
    """Check one file, yielding the line reached and the share of the file that is done."""
    if outcome.error:
        return
    try:
        document = load(outcome.name)
        last = max(document.places, default=1)
        for finding in findings_of(document):
            outcome.findings.append(finding)
            yield finding.place.line, min(finding.statement.line / last, 1)
    except Unreadable as error:
        outcome.error = str(error)
    except Exception as error:  # A bug of ours: say so and fail, but check the other files.
        reached = f" after line {outcome.findings[-1].place.line}" if outcome.findings else ""
        outcome.error = f"the checker failed{reached}, through no fault of the file: {error!r:.200}"
