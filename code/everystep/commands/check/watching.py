"""`--watch`: check again whenever a note, or a file that bears on it, is saved."""

import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from typing import NoReturn

from watchfiles import Change, watch

from everystep.commands.check import files, settings, streams
from everystep.commands.check.jobs import jobs_for
from everystep.languages import tr
from everystep.notes.documents import SUFFIXES
from everystep.notes.reasons import Unreadable

_BROUGHT_IN = (*SUFFIXES, ".sty")
_SETTINGS = (*settings.FILES, *files.MACRO_SETTINGS)


def forever(
    names: Sequence[str], encoding: str | None, baseline: str | None, report: Callable[[], object]
) -> NoReturn:
    """Until Ctrl-C. Each watch begins before its report, so that no change falls between them."""
    while True:
        inputs = {os.path.abspath(path) for path in (*_inputs(names, encoding), *[baseline or ""])}
        named = {os.path.abspath(path) for name in names for path in files.folders_under(name)}
        around = {str(folder) for path in inputs for folder in _folders_of(path)}

        def matters(
            _: Change, path: str, inputs: set[str] = inputs, named: set[str] = named
        ) -> bool:
            folder, name = os.path.split(path)
            if path in inputs or path in named or name in _SETTINGS:
                return True
            is_new_folder = folder in named and os.path.isdir(path)
            is_near = folder in named or any(
                one.startswith(folder) for one in inputs if one.endswith(".tex")
            )
            return not name.startswith(".") and (
                is_new_folder or (is_near and name.lower().endswith(_BROUGHT_IN))
            )

        changes = watch(
            *filter(os.path.isdir, named | around),
            watch_filter=matters,
            recursive=False,
            rust_timeout=100,
            yield_on_timeout=True,
            ignore_permission_denied=True,
        )
        with closing(changes), suppress(FileNotFoundError):  # a folder has just been removed
            next(changes)
            if streams.is_terminal(sys.stdout) and os.getenv("TERM") != "dumb":
                print("\x1b[H\x1b[2J", end="", flush=True)
            report()
            said = tr("checked at {0}; watching for changes, until Ctrl-C", time.strftime("%X"))
            streams.say([said], sys.stderr)
            next(filter(None, changes))


def _inputs(names: Sequence[str], encoding: str | None) -> Iterator[str]:
    for job in jobs_for(names, encoding):
        yield from (job.main, *job.asked)
        with suppress(Unreadable):
            project = settings.settings_for(job.main)
            yield from (*project.macro_files, project.baseline or job.main)
            yield from {place.file for place in job.document.places.values() if place.file}


def _folders_of(path: str) -> Iterator[str]:
    """Where it lies, or its link leads, and where settings for it may appear."""
    yield os.path.dirname(os.path.realpath(path))
    yield from map(str, settings.folders_around(path))
