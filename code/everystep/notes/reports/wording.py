"""The words that all reports share, and text that stays text."""

from collections.abc import Sequence

from everystep.notes.documents.files import STANDARD_INPUT
from everystep.notes.findings import Finding, Outcome, kind_counts, verdict_counts
from everystep.notes.statements import Kind

NO_STEPS = "no steps to check: a step is a displayed relation, such as $$a + a = 2a$$"


def inert(text: str) -> str:
    """One line, on which escape codes, bidi controls and log commands are seen and cannot act."""
    if not text.isprintable():
        text = "".join(map(_visible, text))
    return text.replace("##[", r"#\x23[")


def _visible(character: str) -> str:
    if character.isprintable():
        return character
    return " " if character in "\t\xa0\u2009\u202f\u3000" else ascii(character)[1:-1]


def file_name(outcome: Outcome) -> str:
    if outcome.name == STANDARD_INPUT:
        return "<stdin>"
    name = inert(outcome.name)
    # A line that begins with two colons is a command to GitHub Actions.
    return f"./{name}" if name.lstrip().startswith("::") else name


def cell_of(finding: Finding) -> str:
    place = finding.place
    return f"cell {place.cell}, line {place.cell_line}" if place.cell else ""


def needs_attention(finding: Finding) -> bool:
    """Faults, unknowns, steps saved by a second reading, and conditions.

    A wrong identity `… = 0` looks like a condition.
    """
    if finding.verdict:
        return not finding.verdict.accepted or bool(finding.hints)
    return finding.statement.kind is Kind.CONDITION


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def tally(outcomes: Sequence[Outcome]) -> str:
    return ", ".join(f"{count:,} {verdict}" for verdict, count in verdict_counts(outcomes).items())


def scope(outcomes: Sequence[Outcome]) -> str:
    steps = counted(sum(len(outcome.steps) for outcome in outcomes), "step")
    return f"{steps} in {counted(len(outcomes), 'file')}"


def remarks(outcomes: Sequence[Outcome]) -> list[str]:
    """What the counts of verdicts leave unsaid."""
    lines = []
    if kinds := kind_counts(outcomes):
        nouns = {kind: "skipped block" if kind is Kind.SKIPPED else kind for kind in kinds}
        lines.append("not steps: " + ", ".join(counted(n, nouns[k]) for k, n in kinds.items()))
    judgements = [step.statement.judgement for outcome in outcomes for step in outcome.steps]
    if provisional := sum(bool(one and one.side_conditions) for one in judgements):
        lines.append(f"side conditions on {counted(provisional, 'proof')}")
    if unread := sum(bool(outcome.error) for outcome in outcomes):
        lines.append(f"{counted(unread, 'file')} could not be read")
    return lines
