"""A project's files, checked with its settings, and their faults as Sphinx's warnings."""

import os
from argparse import Namespace
from collections.abc import Sequence
from typing import NamedTuple

from docutils import nodes
from sphinx.environment import BuildEnvironment
from sphinx.errors import ConfigError
from sphinx.util import logging

from everystep import cache
from everystep.commands.check.jobs import Job, all_outcomes
from everystep.commands.check.settings import settings_for
from everystep.commands.check.standards import Standards
from everystep.languages import tr
from everystep.notes.diagnostics import Diagnostic, Outcome
from everystep.notes.documents import SUFFIXES
from everystep.notes.documents.document import Document
from everystep.notes.reasons import Unreadable
from everystep.reports import wording
from everystep.system import cores

_log = logging.getLogger(__name__)
_NO_OPTIONS = Namespace(strict=None, baseline=None, no_baseline=False, update_baseline=False)


class Checked(NamedTuple):
    document: Document
    outcome: Outcome


def source_of(formula: nodes.math_block) -> str:
    return os.path.abspath(formula.source or "")


def sources_of(page: str, env: BuildEnvironment) -> list[str]:
    """Its own file, and those from which it includes a displayed formula."""
    formulas = env.get_doctree(page).findall(nodes.math_block)
    files = dict.fromkeys([os.path.abspath(env.doc2path(page)), *map(source_of, formulas)])
    return [file for file in files if file.lower().endswith(SUFFIXES) and os.path.isfile(file)]


def check(files: Sequence[str]) -> dict[str, Checked]:
    """Those that could be read and are not excluded."""
    try:
        wanted = [file for file in dict.fromkeys(files) if not settings_for(file).excludes(file)]
        standards = Standards(_NO_OPTIONS, wanted)
    except Unreadable as error:
        raise ConfigError(f"everystep: {wording.said(error.reason)}") from None
    jobs = [Job(file, (file,)) for file in wanted]
    _log.info("everystep: checking %s", wording.counted(len(jobs), "file"))
    checked, outcomes = {}, list[Outcome]()
    results = all_outcomes(jobs, cache.shared(), cores(), lambda *_: None)
    for job, (own, *parts) in zip(jobs, results, strict=True):
        for outcome in own, *parts:
            outcomes.append(outcome)
            _warn(standards.sifted(outcome), standards.is_strict(outcome))
        if not own.error:
            checked[job.main] = Checked(job.document, own)
    for line in f"{wording.scope(outcomes)}: {wording.tally(outcomes)}", *standards.remarks():
        _log.info("everystep: %s", line)
    return checked


def _warn(outcome: Outcome, strict: bool) -> None:
    def warn(words: str, line: int | str, kind: str) -> None:
        place = f"{outcome.name}:{line}"
        _log.warning("%s", wording.inert(words), location=place, type="everystep", subtype=kind)

    for step in outcome.steps:
        if step.verdict and (step.verdict.fault or (strict and not step.verdict.accepted)):
            warn(_words(step), step.place.line, step.verdict.value)
    if outcome.error:
        warn(wording.said(outcome.error), "", "unread")


def _words(step: Diagnostic) -> str:
    words = tr("; ").join(
        [tr("{0}: {1}", tr(step.label), wording.detail(step)), *wording.hints(step)]
    )
    return tr("{0}: {1}", cell, words) if (cell := wording.cell_of(step)) else words
