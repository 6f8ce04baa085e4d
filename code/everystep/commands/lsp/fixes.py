"""Quick fixes. A repair is offered only once the step has been accepted with it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from itertools import count, islice
from typing import NamedTuple

from everystep.checker.judge import Obligation
from everystep.checker.keeping import NOWHERE
from everystep.checker.language.verdicts import Verdict
from everystep.commands.lsp.checking import Memory, checked
from everystep.commands.lsp.sheets import NEWLINE, Edit, Sheet
from everystep.commands.lsp.slips import respelt, slips
from everystep.languages import tr
from everystep.notes.diagnostics import Diagnostic, Ruling
from everystep.notes.documents import LATEX, RESTRUCTURED
from everystep.notes.documents.document import Gap
from everystep.notes.policy.judges import Judges
from everystep.notes.reasons import Unreadable
from everystep.reports import wording

_MOST_TRIED = 60
_AROUND = 24  # characters
_MOST_FAILURES = 3  # of a step's first readings, before a change is given up
_OPENER = re.compile(r"\$\$|\\\[|\\begin|```|~~~|:::|\.\. math::|\\be")
_BOUNDARY = re.compile(rf"^[\s>]*$|^\s*(#|[-=~]{{3}}|\\\w*section)|\\\]|\\end|{_OPENER.pattern}")
_CLOSER = re.compile(r"[ \t>]*(?:\$\$|\\\])")


class Fix(NamedTuple):
    shown: str
    edit: Edit
    is_repair: bool = False

    @property
    def title(self) -> str:
        return tr("Repair: {0}" if self.is_repair else "Add {0}", wording.inert(self.shown))


def fixes(sheet: Sheet, step: Diagnostic, memory: Memory) -> list[Fix]:
    return [*_repair(sheet, step, memory), *_pastes(sheet, step)]


def _repair(sheet: Sheet, step: Diagnostic, memory: Memory) -> Iterator[Fix]:
    if not (step.verdict and step.verdict.fault):
        return
    position = sheet.outcome.diagnostics.index(step)
    for edit in islice(slips(sheet, step), _MOST_TRIED):
        if not _is_promising(sheet, step, edit, memory):
            continue
        after = checked(sheet.job_after(edit), edit.applied_to(sheet.text), memory, lambda _: None)
        was, now = sheet.outcome.diagnostics, after.outcome.diagnostics
        if len(was) == len(now) and _is_mended(was[: position + 1], now[: position + 1]):
            yield Fix(_shown(sheet, step, edit), edit, is_repair=True)
            return


def _shown(sheet: Sheet, step: Diagnostic, edit: Edit) -> str:
    """What it will say, with a little of what stands on either side."""
    side = sheet.right(step) if edit.start >= sheet.start(step) else sheet.whole(step)
    before = sheet.text[
        max(side.start, sheet.line(sheet.line_number(edit.start)).start) : edit.start
    ]
    after = sheet.text[edit.end : min(side.end, sheet.line(sheet.line_number(edit.end)).end)]
    before = before if len(before) <= _AROUND else f"…{before[-_AROUND:]}"
    after = after if len(after) <= _AROUND else f"{after[:_AROUND]}…"
    return " ".join(f"{before}{edit.text}{after}".split())


def _is_mended(was: list[Diagnostic], now: list[Diagnostic]) -> bool:
    """The last step stands, and so does each that did: its left side ends the step before it."""
    stands = [[bool(one.verdict and one.verdict.accepted) for one in side] for side in (was, now)]
    is_a_copy = "".join(now[-1].left.split()) == "".join(now[-1].right.split())
    return stands[1][-1] and not is_a_copy and all(a <= b for a, b in zip(*stands, strict=True))


class _Glanced(BaseException):
    """Enough is known. The policy would go on to prove the step, or to repair the repair."""

    def __init__(self, holds: bool) -> None:
        self.holds = holds


class _Impatient(Judges):
    """They stop at a reading that holds, or at a failure under the theory of the first fault."""

    def __init__(self, memory: Memory, fault: Ruling) -> None:
        super().__init__(memory)
        glance, failures = self.glance, count(1)

        def impatient(obligation: Obligation) -> Verdict:
            verdict, is_as_before = glance(obligation), obligation.theory == fault.theory
            if verdict.accepted or is_as_before or next(failures) >= _MOST_FAILURES:
                raise _Glanced(verdict.accepted)
            return verdict

        self.glance = cache(impatient)


def _is_promising(sheet: Sheet, step: Diagnostic, edit: Edit, memory: Memory) -> bool:
    """Whether the changed step alone holds at a glance, in one of its first readings."""
    assert step.ruling
    place = [one for one in sheet.outcome.diagnostics if one.chain == step.chain].index(step)
    try:
        task = next(islice(memory.tasks(sheet.job_after(edit).document), step.chain, None), None)
        if task and not isinstance(task.found, Gap):
            alone = task._replace(found=task.found[place : place + 1])
            alone.ruled(lambda _: None, _Impatient(memory, step.ruling), NOWHERE)
    except _Glanced as glanced:
        return glanced.holds
    except Unreadable:  # it has grown past a limit
        pass
    return False


def _pastes(sheet: Sheet, step: Diagnostic) -> Iterator[Fix]:
    if not (step.ruling and (formula := sheet.formula(step))):
        return
    newline = found[0] if (found := NEWLINE.search(sheet.text)) else "\n"
    for line in wording.to_paste(step):
        if line.startswith("%"):
            yield Fix(line, _with_comment(sheet, step, formula.end, line, newline))
            continue
        line = respelt(line, step.ruling)
        start = _paragraph_above(sheet, formula.start)
        margin = re.compile(r"[ \t>]*").match(sheet.text, start)
        rows = [*_in_its_format(line, sheet.outcome.name.lower()), ""]
        text = "".join(f"{margin[0] if margin else ''}{row}".rstrip() + newline for row in rows)
        yield Fix(line, Edit(start, start, text))


def _with_comment(sheet: Sheet, step: Diagnostic, end: int, comment: str, newline: str) -> Edit:
    """Inside the formula, where it is not typeset, if a line ends there. Or else just after it."""
    start, line_end = sheet.start(step), sheet.line(step.place.line).end
    if line_end < end:
        other = re.compile(r"\s*(?<!\\)%").search(sheet.text, start, line_end)
        at = other.start() if other else line_end
        return Edit(at, at, f" {comment}")
    at = closer.end() if (closer := _CLOSER.match(sheet.text, end)) else end
    return Edit(at, at, f" {comment}" + newline * bool(sheet.text[at:line_end].strip()))


def _paragraph_above(sheet: Sheet, formula: int) -> int:
    """The start of the words that lead into a formula, so that no sentence is split."""

    def text(number: int) -> str:
        return sheet.text[slice(*sheet.line(number))]

    number = sheet.line_number(formula)
    number = next((n for n in range(number, 0, -1)[:6] if _OPENER.search(text(n))), number)
    while number > 1 and not _BOUNDARY.search(text(number - 1)):
        number -= 1
    return sheet.line(number).start


def _in_its_format(line: str, name: str) -> list[str]:
    """The rows for a line that is written for Markdown."""
    _, tex, *rest = re.split(r"\$+", line)
    comment, is_displayed = "".join(rest), line.startswith("$$")
    if name.endswith(RESTRUCTURED):
        return [f".. math:: {tex}{comment}"] if is_displayed else [f"Let :math:`{tex}`."]
    if not is_displayed:
        return [f"Let {line}."]
    return [rf"\[ {tex} \]{comment}"] if name.endswith(LATEX) else [line]
