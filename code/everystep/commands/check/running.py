"""One run of `everystep check`: the files, then the reports."""

import os
import sys
import tempfile
from argparse import Namespace
from collections.abc import Iterator, Sequence
from pathlib import Path

from everystep import cache
from everystep.checker.keeping import NOWHERE
from everystep.commands.check import streams
from everystep.commands.check.jobs import Job, all_outcomes, jobs_for
from everystep.commands.check.standards import Standards
from everystep.commands.check.streams import say
from everystep.languages import retold, tr
from everystep.notes.diagnostics import Outcome
from everystep.notes.documents import SUFFIXES
from everystep.notes.reasons import Unreadable
from everystep.reports import machine
from everystep.reports.terminal import Terminal
from everystep.reports.wording import STANDARD_INPUT, file_name, inert, said
from everystep.system import cores, write_whole

_BAR = "{percentage:3.0f}%|{bar:20}| {elapsed} {desc}"


def check(args: Namespace) -> int:
    """Check and report, once or at every change; return the exit status."""
    if not args.files and (args.watch or sys.stdin is None or streams.is_terminal(sys.stdin)):
        return _refuse("name a file or a folder, as in: everystep check notes.md")
    if not args.watch:
        return _once(args)
    if STANDARD_INPUT in args.files:
        return _refuse("--watch takes files and folders, not standard input")
    if args.update_baseline:
        return _refuse("--watch with --update-baseline would excuse every new fault")
    from everystep.commands.check import watching

    try:
        watching.forever(args.files, args.encoding, args.baseline, lambda: _once(args))
    except OSError as error:
        return _refuse(f"the files cannot be watched: {error}")


def _once(args: Namespace) -> int:
    jobs = jobs_for(args.files or [STANDARD_INPUT], args.encoding)
    if args.html is not None and (objection := _objection_to(args.html, jobs)):
        return _refuse(f"--html {args.html}: {objection}")
    try:
        if args.explain is not None:
            return _explain(jobs, args)
        standards = Standards(args, [name for job in jobs for name in job.asked])
        if args.update_baseline and not standards.have_baselines:
            return _refuse("--update-baseline needs files, and --baseline FILE or that setting")
        outcomes = _report(jobs, args, standards)
    except Unreadable as error:
        return _refuse(said(error.reason))
    except OSError as error:
        return _refuse(f"the report could not be written: {(error.strerror or str(error)).lower()}")
    if not args.files and outcomes[0].is_empty:
        # More likely a pattern that matched no file than a note: it must not pass.
        return _refuse("no file was named, and standard input holds no step")
    return max(outcome.status(standards.is_strict(outcome)) for outcome in outcomes)


def _refuse(reason: str) -> int:
    say([f"everystep check: {tr('error')}: {inert(retold(reason))}"], sys.stderr)
    return 2


def _objection_to(target: str, jobs: Sequence[Job]) -> str | None:
    """Why the page cannot or must not be written there. Asked before the work, not after it."""
    path = Path(os.path.realpath(target))
    inputs = (name for job in jobs for name in job.asked if os.path.exists(name))
    if os.path.exists(path) and any(os.path.samefile(path, name) for name in inputs):
        return "that is one of the files to check"
    if path.suffix.lower() in SUFFIXES:
        return "that is the name of a note; write --html report.html, then the files to check"
    if os.path.isdir(path):
        return "that is a folder; name a file such as report.html"
    if os.path.exists(target) and not os.path.isfile(target):  # such as /dev/stdout
        return None
    if not os.path.isdir(path.parent):
        return "its folder does not exist"
    try:  # The page is drafted beside its place, and only trying tells whether that will work.
        tempfile.TemporaryFile(dir=path.parent, prefix=path.name[:-8]).close()
        if os.path.exists(path):
            path.open("ab").close()
    except OSError as error:
        return f"it cannot be written: {(error.strerror or str(error)).lower()}"
    return None


def _terminal(verbose: bool = False) -> Terminal:
    return Terminal(streams.takes_colour(sys.stdout), verbose, streams.line_width())


def _say_error(outcome: Outcome) -> None:
    say([Terminal(streams.takes_colour(sys.stderr)).error(outcome)], sys.stderr)


def _explain(jobs: list[Job], args: Namespace) -> int:
    from everystep.reports import explaining

    line = args.explain
    if len(jobs) != 1 or len(jobs[0].asked) != 1:
        return _refuse("--explain takes one file, as in: everystep check --explain 12 notes.md")
    outcome, *_ = _checked(jobs, args)
    if outcome.error:
        _say_error(outcome)
        return 2
    if not (steps := [step for step in outcome.steps if step.place.line == line]):
        nearest = sorted({step.place.line for step in outcome.steps}, key=lambda n: abs(n - line))[
            :1
        ]
        advice = "".join(f"; the nearest is on line {number}" for number in nearest)
        return _refuse(f"line {line} of {file_name(outcome)} has no step{advice}")
    for step in steps:
        say([*_terminal().diagnostic(outcome, step), *explaining.lines(step)], sys.stdout)
    return Outcome(outcome.name, steps).status(strict=False)


def _report(jobs: list[Job], args: Namespace, standards: Standards) -> list[Outcome]:
    """Returns the outcomes without the steps that a baseline excuses."""
    terminal, outcomes, new = _terminal(args.verbose), list[Outcome](), list[Outcome]()
    shown = outcomes if args.verbose else new
    for outcome in _checked(jobs, args):
        outcomes.append(outcome)
        new.append(standards.sifted(outcome))
        say([] if args.json else terminal.first(shown[-1]), sys.stdout)
        if outcome.error:
            _say_error(outcome)
    if args.update_baseline:
        with streams.uninterrupted():
            standards.write_baselines()
    if args.json:
        say([machine.as_json(outcomes, new)], sys.stdout)
    else:
        say((line for outcome in shown for line in terminal.rest(outcome)), sys.stdout)
        say([*terminal.summary(outcomes), *standards.remarks()], sys.stdout)
    if args.github:
        say(machine.annotations(new, standards.is_strict), sys.stderr if args.json else sys.stdout)
        if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
            with open(summary, "a", encoding="utf-8") as file:
                file.write(machine.job_summary(outcomes, new, standards.remarks()))
    if args.html is not None:
        from everystep.reports import page

        content = page.as_page(outcomes, args.verbose).encode("utf-8", "backslashreplace")
        with streams.uninterrupted():
            write_whole(Path(args.html), content)
    return new


def _checked(jobs: list[Job], args: Namespace) -> Iterator[Outcome]:
    """The outcomes in order, under a progress bar that is cleared whenever one is ready."""
    store = NOWHERE if args.no_cache else cache.shared()
    workers = min(args.cores or cores(), cores())
    if not streams.is_terminal(sys.stderr) or os.getenv("TERM") == "dumb":
        for outcomes in all_outcomes(jobs, store, workers, lambda *_: None):
            yield from outcomes
        return
    from tqdm import tqdm

    with tqdm(total=len(jobs), bar_format=_BAR, leave=False, miniters=0) as bar:

        def progress(done: int, line: int, share: float) -> None:
            bar.set_description_str(f"{file_name(Outcome(jobs[done].main))}:{line}", refresh=False)
            bar.update(done + share - bar.n)

        for done, outcomes in enumerate(all_outcomes(jobs, store, workers, progress)):
            progress(done, 1, 1.0)
            bar.clear()
            yield from outcomes
