"""What the reader found, as data. Each report, in each language, is a rendering of this."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from everystep.checker.language.caching import cached_property
from everystep.checker.language.theory import Theory
from everystep.checker.language.tree import Claim, Condition
from everystep.checker.language.verdicts import Counterexample, Verdict
from everystep.notes.documents.document import Place
from everystep.notes.reasons import Reason


class Kind(StrEnum):
    """What a statement is. Only a step claims anything."""

    STEP = "step"
    DECLARATION = "declaration"
    DEFINITION = "definition"
    ASSUMPTION = "assumption"
    CONDITION = "condition"
    UPDATE = "update"
    APPROXIMATION = "approximation"
    SKIPPED = "skipped"


class Meaning(NamedTuple):
    """How a name was understood: `w` is a vector of length n, real, declared."""

    name: str
    traits: tuple[Reason, ...]


class Premise(NamedTuple):
    """What a verdict leans on. A `:=` only names something, so it `is_a_definition`."""

    line: int
    what: Reason
    is_a_definition: bool = False


@dataclass(frozen=True)
class Ruling:
    """A verdict with its grounds. `claim` and `theory` are what was judged."""

    verdict: Verdict
    reason: Reason
    premises: tuple[Premise, ...] = ()
    side_conditions: tuple[Condition, ...] = ()
    provisos: tuple[Reason, ...] = ()  # what was taken for granted in reading it
    counterexample: Counterexample | None = None
    hint: Reason | None = None
    names: tuple[Meaning, ...] = ()
    claim: Claim | None = None
    theory: Theory | None = None

    @property
    def is_conditional(self) -> bool:
        leans = any(not premise.is_a_definition for premise in self.premises)
        return leans or bool(self.side_conditions or self.provisos)

    @cached_property
    def names_a_line(self) -> bool:
        """If not, it is the same wherever its step stands."""
        return _names_a_line(tuple(vars(self).values()))


def _names_a_line(part: object) -> bool:
    if isinstance(part, Reason):
        return any(name == "line" or _names_a_line(value) for name, value in part.arguments)
    return isinstance(part, Premise) or (isinstance(part, tuple) and any(map(_names_a_line, part)))


@dataclass(frozen=True)
class Diagnostic:
    """One relation of a note, and what became of it.

    A step always has a ruling. Any other kind has one only if it is malformed or could not be
    read. `left`, `relation` and `right` are TeX that typesets alone, with macros expanded; where
    a block could not be split, all of it is in `right`. The steps of `a = b = c` share a `chain`.
    `slip` marks the step whose right side is wrong, where it and the next fail and the outer
    members agree.
    """

    place: Place
    kind: Kind
    left: str = ""
    relation: str = ""
    right: str = ""
    ruling: Ruling | None = None
    slip: bool = False
    chain: int = 0
    column: int | None = None

    @property
    def verdict(self) -> Verdict | None:
        return self.ruling.verdict if self.ruling else None

    @property
    def label(self) -> str:
        """Its verdict, or else what kind of statement it is."""
        return self.verdict or self.kind


@dataclass
class Outcome:
    """All that was found in one file. `error` says why it could not be read, or not to its end."""

    name: str
    diagnostics: list[Diagnostic] = field(default_factory=list)
    error: Reason | None = None
    is_part: bool = False  # of a document whose steps may all lie in its other files

    @property
    def steps(self) -> list[Diagnostic]:
        """The claims, and whatever else is malformed or was not read."""
        return [diagnostic for diagnostic in self.diagnostics if diagnostic.verdict]

    @property
    def is_empty(self) -> bool:
        return not (self.error or self.steps or self.is_part)

    def status(self, strict: bool) -> int:
        """The exit code that this file alone would give."""
        if self.error:
            return 2
        counts = verdict_counts([self])
        faulty = any(count for verdict, count in counts.items() if verdict.fault)
        return int(faulty or (strict and (counts[Verdict.UNKNOWN] > 0 or self.is_empty)))


def verdict_counts(outcomes: Iterable[Outcome]) -> dict[Verdict, int]:
    """Every verdict with its count, zeros too."""
    counts = Counter(step.verdict for outcome in outcomes for step in outcome.steps)
    return {verdict: counts[verdict] for verdict in Verdict}


def kind_counts(outcomes: Iterable[Outcome]) -> dict[Kind, int]:
    """How many statements of each kind claim nothing."""
    found = (diagnostic for outcome in outcomes for diagnostic in outcome.diagnostics)
    counts = Counter(diagnostic.kind for diagnostic in found if not diagnostic.verdict)
    return {kind: counts[kind] for kind in Kind if counts[kind]}
