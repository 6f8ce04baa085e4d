"""What the points have shown of a claim that none of them refutes."""

from __future__ import annotations

from collections import Counter

from everystep.checker.evaluator import plans
from everystep.checker.evaluator.errors import Diverges, Empty, TooLarge, Undefined, Unsettled
from everystep.checker.evaluator.points import Style
from everystep.checker.evaluator.question import Outcome, Question
from everystep.checker.language.text import plain_name
from everystep.checker.language.theory import Array, Function

SizesKey = tuple[int, ...]
_GENERIC = (Style.ORDINARY, Style.POSITIVE, Style.NEGATIVE, Style.WIDE)


class Tally:
    def __init__(self, question: Question) -> None:
        self.question = question
        self.held: Counter[SizesKey] = Counter()
        self.met: set[SizesKey] = set()  # the sizes at which the assumptions were
        self.obstacle: Undefined | None = None
        self.lone: tuple[str, Undefined] | None = None  # a side that alone was undefined
        self._objection: str | None = None
        self._divergences: list[str] = []
        self._styles: Counter[Style] = Counter()

    def record(self, key: SizesKey, style: Style, outcome: Outcome, is_telling: bool) -> None:
        if outcome.is_met:
            self.met.add(key)
            self.obstacle = self.obstacle or outcome.obstacle
        if outcome.holds:
            self.held[key] += 1
        self._styles[style] += 1 if outcome.holds else -outcome.is_met
        if outcome.lone_side and outcome.obstacle and style in _GENERIC and not self.lone:
            self.lone = outcome.lone_side, outcome.obstacle
        if outcome.is_doubtful and is_telling:
            self._objection = "it seems to fail somewhere, but by too little for estimates to show"
        if isinstance(outcome.obstacle, Empty) and self.question.is_inequality:
            self._objection = "a size may be 0, and an inequality of empty matrices is not judged"
        if isinstance(outcome.obstacle, Diverges) and outcome.lone_side:
            where = f"on the {outcome.lone_side} side, at some values that meet the assumptions"
            self._divergences.append(f"{where}, {outcome.obstacle}")

    @property
    def objection(self) -> str | None:
        """A reason not to accept it, short of a counterexample."""
        excused = self.held.total() if self._divergences and self._has_stand_ins() else 0
        return self._divergences[-1] if len(self._divergences) > excused else self._objection

    def _has_stand_ins(self) -> bool:
        """Then what diverges may do so only for the function or the sequence that was drawn."""
        declared = map(self.question.theory.names.get, self.question.reached)
        return any(
            (isinstance(one, Function) and one.body is None)
            or (isinstance(one, Array) and None in one.axes)
            for one in declared
        )

    def fruitful_style(self) -> Style:
        """The kind of random values at which the claim has most often been defined."""
        return max(plans.GENERIC, key=self._styles.__getitem__)

    def coverage(self) -> str:
        points = self.held.total()
        detail = f"held at {points} point{'s' * (points != 1)}"
        spans = []
        for name, tried in zip(
            self.question.sizes.least, zip(*self.held, strict=True), strict=True
        ):
            low, high = min(tried), max(tried)
            spans.append(
                plain_name(name) + (f" = {low}" if low == high else f" from {low} to {high}")
            )
        if spans:
            detail += f", with {', '.join(spans)}"
        if self.lone:
            side, obstacle = self.lone
            detail += f"; at others the {side} side alone is undefined: {obstacle}"
        return detail

    def hindrance(self) -> str:
        """Why it held nowhere."""
        question = self.question
        if isinstance(self.obstacle, TooLarge | Unsettled):
            return str(self.obstacle)
        if self.obstacle:
            return f"no point was found where both sides are defined: {self.obstacle}"
        if self.met:
            return "the two sides are too close to tell apart at every point"
        if question.premises:
            return "no point was found where the premise holds"
        if question.demands or question.restrictions:
            return "no point was found that meets the assumptions"
        return "the range of a free index is empty at every size"
