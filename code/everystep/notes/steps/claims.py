"""Displayed chains that claim something: calculations, and equations joined by arrows."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from dataclasses import replace

from everystep.checker import limits
from everystep.notes.latex.chains import Chain
from everystep.notes.latex.spellings import ARROWS, SET_EQUAL
from everystep.notes.meaning.scope import Quantity, Scope
from everystep.notes.statements import Kind, Statement
from everystep.notes.steps import givens
from everystep.notes.steps.judging import Judge
from everystep.notes.steps.records import links_of, of_link, tex_of
from everystep.notes.steps.trials import Link, Outcome, Step, Trial, unknown

_CLAIMS_NOTHING = {
    r"\approx": Kind.APPROXIMATION,
    r"\gets": Kind.UPDATE,
    SET_EQUAL: Kind.CONDITION,
    **dict.fromkeys((r"\in", r"\sim"), Kind.DECLARATION),
    **dict.fromkeys((r"\to", r"\notin", r"\subset", r"\succ", r"\succeq"), Kind.SKIPPED),
}
_MOST_ASIDES = 6


class Claims:
    """Judges chain after chain, and remembers the conditions that later steps may lean on."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.asides: deque[Link] = deque(maxlen=_MOST_ASIDES)  # relations in the prose just before
        self._conditions: deque[Link] = deque(maxlen=_MOST_ASIDES)
        self._follows_condition = False
        self._steps = 0

    def calculation(self, chain: Chain) -> Iterator[Statement]:
        links = links_of(chain)
        given = {link: made for link in links if (made := self._given(link, chain))}
        judge = self._judge([link for link in links if link not in given], chain)
        outcomes = {link: self._outcome(judge, Step(link)) for link in judge.trial.links}
        for link, following in zip(links, [*links[1:], None], strict=True):
            if link in given:
                yield given[link]
                continue
            statement = self._step(link, outcomes[link], chain)
            both = (outcomes[link], outcomes.get(following or link))
            if following and all(outcome and outcome.verdict.fault for outcome in both):
                statement = replace(statement, slip=_outer_members_agree(judge, link, following))
            yield statement

    def implications(self, chain: Chain) -> Iterator[Statement]:
        """A premise is no claim. The rest of a conclusion, as in `⇒ x = a = b`, may use it."""
        groups: list[list[Link]] = [[]]
        arrows = []
        for link in links_of(chain):
            if link.relation in ARROWS:
                groups.append([])
                arrows.append(link)
            else:
                groups[-1].append(link)
        judge = self._judge([link for group in groups for link in group], chain)
        for before, arrow, after in zip(groups, arrows, groups[1:], strict=False):
            if not before or not after:
                problem = unknown("an arrow is read only between equations or inequalities")
                yield of_link(arrow, Kind.STEP, problem)
                continue
            first, *others = after
            premises = self._informative(judge, before)
            step = Step(first, premises, both_ways=arrow.relation == r"\iff")
            if arrow.relation == r"\Leftarrow":
                step = Step(premises[-1], (first,))
            statement = of_link(arrow, Kind.STEP, self._outcome(judge, step))
            yield replace(statement, left=tex_of(before), right=tex_of([first]))
            yield from (self._consequence(judge, link, premises) for link in others)

    @property
    def _is_spent(self) -> bool:
        return self._steps >= limits.STEPS_PER_FILE

    def _given(self, link: Link, chain: Chain) -> Statement | None:
        if link.relation in _CLAIMS_NOTHING:
            return of_link(link, _CLAIMS_NOTHING[link.relation])
        opens = link.left is chain.members[0] and not chain.continues
        if link.relation in (":=", "=:") or (opens and link.relation in givens.PLAIN):
            return givens.define(self.scope, link, chain)
        return None

    def _step(self, link: Link, outcome: Outcome | None, chain: Chain) -> Statement:
        """An equation that fails may yet be an update, a condition again, or a new definition."""
        fails = outcome is not None and not outcome.verdict.accepted and not self._is_spent
        if outcome and fails and link.relation == ":=" and chain.directive != "claim":
            return givens.unrecorded(self.scope, link)
        if outcome and fails and link.left is chain.members[0] and chain.directive != "claim":
            if len(chain.relations) == 1 and givens.is_update(self.scope, link):
                return of_link(link, Kind.UPDATE)
            if self._rearranges_condition(link, chain):
                outcome = None
            elif not outcome.verdict.fault:
                givens.redefine(self.scope, link)
        self._follows_condition = outcome is None
        if outcome is None:
            self._conditions.append(link)
        return of_link(link, Kind.STEP if outcome else Kind.CONDITION, outcome)

    def _rearranges_condition(self, link: Link, chain: Chain) -> bool:
        """Notes solve an equation row by row, with no arrows: each row is that condition again."""
        if not self._follows_condition or link.relation != "=":
            return False
        premise = self._conditions[-1]
        trial = Trial(self.scope, [premise, link], chain.qualifiers)
        return trial.attempt(Step(link, (premise,))).verdict.accepted

    def _informative(self, judge: Judge, links: list[Link]) -> tuple[Link, ...]:
        """Of `a = b = 0`, the links that are no identities."""
        if len(links) == 1 or self._is_spent:
            return tuple(links)
        kept = [link for link in links if not judge.trial.attempt(Step(link)).verdict.accepted]
        return tuple(kept or links[-1:])

    def _consequence(self, judge: Judge, link: Link, premises: tuple[Link, ...]) -> Statement:
        if link.relation in _CLAIMS_NOTHING:
            return of_link(link, _CLAIMS_NOTHING[link.relation])
        outcome = self._outcome(judge, Step(link))
        if not self._is_spent and (outcome is None or not outcome.verdict.accepted):
            under_premise = judge.trial.attempt(Step(link, premises))
            if not under_premise.verdict.fault:
                outcome = judge.outcome(Step(link, premises))
        return of_link(link, Kind.STEP if outcome else Kind.CONDITION, outcome)

    def _judge(self, links: list[Link], chain: Chain) -> Judge:
        trial = Trial(self.scope, links, chain.qualifiers)
        return Judge(trial, [*self.asides, *self._conditions], insists=chain.directive == "claim")

    def _outcome(self, judge: Judge, step: Step) -> Outcome | None:
        if self._is_spent:
            return unknown(f"the limit of {limits.STEPS_PER_FILE:,} steps in a file was reached")
        self._steps += 1
        self.scope.passage += 1
        if step.link.relation == r"\ne" and not (judge.insists or step.premises):
            return None
        outcome = judge.outcome(step)
        for entity in outcome.setting.entities.values() if outcome and outcome.setting else ():
            if isinstance(entity, Quantity):
                entity.in_steps = True
        return outcome


def _outer_members_agree(judge: Judge, first: Link, second: Link) -> bool:
    if first.relation != "=" and second.relation not in ("=", first.relation):
        return False
    relation = second.relation if first.relation == "=" else first.relation
    outer = judge.outcome(Step(Link(first.left, relation, second.right)))
    return bool(outer and outer.verdict.accepted)
