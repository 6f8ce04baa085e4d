"""Checking the files: one job for each document, side by side where that repays it."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, partial

from everystep import cache
from everystep.checker.keeping import Store, digest
from everystep.checker.language.garbage import seldom_collected
from everystep.commands.check import files, settings
from everystep.commands.check.files import Unsaved
from everystep.notes.diagnostics import Diagnostic, Kind, Outcome
from everystep.notes.documents.document import Document
from everystep.notes.reasons import Reason, Unreadable, reason
from everystep.reports import wording
from everystep.reports.wording import STANDARD_INPUT

RAISE_BUGS = "EVERYSTEP_RAISE_BUGS"  # set by the tests, and by whoever wants the traceback
_FILES_PER_WORKER = 4  # fewer do not repay starting a process
_TELLING = (Kind.DECLARATION, Kind.DEFINITION, Kind.ASSUMPTION)

Progress = Callable[[int, float], None]  # told the line reached, and the share that is done
Checker = Callable[[Document], Iterable[Diagnostic]]


@dataclass(frozen=True)
class Job:
    """A document, and those of its files that were asked for. With its main file, all are."""

    main: str
    asked: tuple[str, ...]
    encoding: str | None = None
    error: Reason | None = None
    unsaved: Unsaved = field(default_factory=dict)

    @cached_property
    def document(self) -> Document:
        if self.error:
            raise Unreadable(self.error)
        return files.load(self.main, self.encoding, self.unsaved)


def jobs_for(names: Sequence[str], encoding: str | None) -> list[Job]:
    """Each file is in one job, however often it is named."""
    mains = files.MainFiles(encoding)
    asked: dict[str, dict[str, str]] = {}
    firsts: dict[str, Job] = {}
    for name in names:
        try:
            found = [(mains.of(file), file, None) for file in files.files_of(name)]
        except Unreadable as error:
            found = [(name, name, error.reason)]  # type: ignore[list-item]
        for main, file, problem in found:
            firsts.setdefault(os.path.abspath(main), Job(main, (), encoding, problem))
            asked.setdefault(os.path.abspath(main), {}).setdefault(os.path.abspath(file), file)
    return [
        Job(asked[key].get(key, job.main), tuple(asked[key].values()), encoding, job.error)
        for key, job in firsts.items()
    ]


def checked(document: Document, store: Store | None = None, cores: int = 1) -> Iterator[Diagnostic]:
    """The diagnostics of a document, through the user's cache unless another store is given."""
    store = store or cache.shared()
    if (found := store.get(key := _key(document))) is not None:
        yield from found
        return
    # The reader and the judges take longer to import than a kept document takes to report.
    from everystep.commands.check import sharing
    from everystep.notes import session

    found = []
    for one in (
        sharing.check(document, store, cores) if cores > 1 else session.check(document, store=store)
    ):
        found.append(one)
        yield one
    store.put(key, found)


def _key(document: Document) -> str:
    return digest(("document", repr(document)))


@seldom_collected()
def outcomes_of(
    job: Job, progress: Progress = lambda *_: None, check: Checker = checked
) -> list[Outcome]:
    """One for each file asked for, and with a main file for each part that has a formula."""
    outcomes = {os.path.abspath(name): Outcome(name) for name in job.asked}
    first, line = next(iter(outcomes.values())), 0
    try:
        document = job.document
        order = {place: number for number, place in enumerate(document.places.values())}
        for diagnostic in check(document):
            name, line = diagnostic.place.file or job.main, diagnostic.place.line
            if os.path.basename(name) in settings.FILES and diagnostic.place.file:
                _require_declaration(name, diagnostic)
                continue
            if job.main in job.asked:
                outcomes.setdefault(os.path.abspath(name), Outcome(name))
            if outcome := outcomes.get(os.path.abspath(name)):
                outcome.diagnostics.append(diagnostic)
            progress(line, order.get(diagnostic.place, 0) / len(order))
    except Unreadable as error:
        first.error = error.reason
    except Exception as error:  # A bug of ours: say so and fail, but check the other files.
        if os.environ.get(RAISE_BUGS):
            raise
        first.error = reason("bug", number=line, said=f"{error!r:.200}")
    for outcome in outcomes.values():
        outcome.is_part = len(outcomes) > 1 and any(other.steps for other in outcomes.values())
    return list(outcomes.values())


def _require_declaration(file: str, found: Diagnostic) -> None:
    """A shared line that is not understood would quietly leave every document without it."""
    if found.ruling or found.kind not in _TELLING:
        why = "define with :=, or end it with % assume"
        if found.ruling and not found.relation:
            why = wording.said(wording.cause(found.ruling))
        line = found.place.line
        raise settings.faulty(file, f"line {line}: {found.place.source} declares nothing: {why}")


def all_outcomes(
    jobs: Sequence[Job], store: Store, cores: int, progress: Callable[[int, int, float], None]
) -> Iterator[list[Outcome]]:
    """Those of each job in turn. `progress` is also told the number of the job."""
    are_many = cores > 1 and len(jobs) >= 2 * _FILES_PER_WORKER
    new = {n: job for n, job in enumerate(jobs) if are_many and _needs_work(job, store)}
    workers = min(cores, len(new) // _FILES_PER_WORKER)
    if workers < 2:
        for number, job in enumerate(jobs):
            check = partial(checked, store=store, cores=cores)
            yield outcomes_of(job, partial(progress, number), check)
        return
    from everystep.commands.check.workers import begun, results

    check = partial(checked, store=store)
    work = partial(outcomes_of, check=check)
    with begun(work, new.values(), workers) as futures:
        elsewhere = results(futures)
        for number, job in enumerate(jobs):
            found = next(elsewhere, None) if number in new else None
            yield found or outcomes_of(job, partial(progress, number), check)


def _needs_work(job: Job, store: Store) -> bool:
    """That a worker can do: standard input and other pipes can be read only once."""
    if job.main == STANDARD_INPUT or not os.path.isfile(job.main):
        return False
    with suppress(Exception):  # it is reported when its turn comes
        return not (store.keeps and store.has(_key(job.document)))
    return True
