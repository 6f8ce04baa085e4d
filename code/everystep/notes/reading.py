"""From blocks of LaTeX to judged statements."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

from everystep.checker import limits
from everystep.checker.verdicts import Judgement, Malformed, Verdict
from everystep.notes.latex import spellings
from everystep.notes.latex import syntax as x
from everystep.notes.latex.chains import Chain, Chains, Member
from everystep.notes.latex.tokens import Unread
from everystep.notes.meaning import declarations
from everystep.notes.meaning.conditions import OPERATORS
from everystep.notes.meaning.definitions import Definition
from everystep.notes.meaning.names import shown
from everystep.notes.meaning.scope import Fact, Quantity, Scope
from everystep.notes.meaning.survey import Survey
from everystep.notes.statements import Block, Kind, Statement
from everystep.notes.steps.glossary import meanings
from everystep.notes.steps.judging import Judge
from everystep.notes.steps.trials import Link, Outcome, Step, Trial, failure, unknown

_CLAIMS_NOTHING = {
    r"\approx": Kind.APPROXIMATION,
    r"\gets": Kind.UPDATE,
    r"\in": Kind.DECLARATION,
    r"\sim": Kind.DECLARATION,
    **dict.fromkeys((r"\to", r"\notin", r"\subset", r"\succ", r"\succeq"), Kind.SKIPPED),
}
_MOST_ASIDES = 6


def read(blocks: Iterable[Block]) -> Iterator[Statement]:
    """The statements of one note, in reading order, each as soon as it is judged."""
    parser = Chains()
    chains = [chain for block in blocks for chain in parser.of(block)]
    note = Note(Scope(Survey(chains)))
    for number, chain in enumerate(chains):
        for statement in note.statements(chain):
            yield replace(statement, chain=number)


class Note:
    """Takes the chains of a note one by one, and remembers what they have said."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.previous: Chain | None = None  # the displayed chain that a leading = or ⇒ continues
        self.condition: Link | None = None  # the last relation, if it was a condition
        self.conditions: deque[Link] = deque(maxlen=_MOST_ASIDES)
        self.asides: list[Link] = []
        self.steps = 0

    def statements(self, chain: Chain) -> Iterator[Statement]:
        try:
            if not chain.displayed and chain.directive != "assume":
                yield from self._inline(chain)
                return
            chain = self._continued(chain)
            yield from self._displayed(chain)
        except (Unread, Malformed, RecursionError) as error:
            if chain.displayed:
                yield _whole(chain, Kind.STEP, failure(error))
        self.previous = chain
        self.asides = []

    def _continued(self, chain: Chain) -> Chain:
        if chain.members[0].tex or not chain.relations or not (before := self.previous):
            return chain
        kept = 1 + (chain.relations[0] in spellings.ARROWS and bool(before.relations))
        members = [*before.members[-kept:], *chain.members[1:]]
        relations = before.relations[len(before.relations) - kept + 1 :] + chain.relations
        return replace(chain, members=members, relations=relations, role="continued")

    def _inline(self, chain: Chain) -> Iterator[Statement]:
        """Prose declares and defines; its other relations may excuse the next step."""
        links = _links(chain)
        if not links or chain.directive == "skip":
            return
        declared = self._declares(chain)
        if declared:
            yield _whole(chain, Kind.DECLARATION)
        if links[0].relation == ":=" or (links[0].relation == "=" and _is_formula(links[0].right)):
            if statement := self._definition(links[0], chain):
                yield statement
                return
        if len(links) == 1 and links[0].relation in OPERATORS and not declared:
            self.asides = [*self.asides, *links][-_MOST_ASIDES:]

    def _declares(self, chain: Chain) -> bool:
        members = [member.syntax for member in chain.members]
        if not members[0] or not members[-1] or chain.directive == "claim":
            return False
        known = [member or x.Dots() for member in members]
        return declarations.declare(self.scope, known, chain.relations)

    def _displayed(self, chain: Chain) -> Iterator[Statement]:
        if chain.role == "broken" and chain.directive != "skip":
            raise Unread(chain.members[0].problem)
        if not chain.relations:
            yield _whole(chain, Kind.SKIPPED)
        elif (len(chain.relations) == 1 or "=" not in chain.relations) and self._declares(chain):
            yield _whole(chain, Kind.DECLARATION)
        elif chain.directive == "assume":
            yield from self._assumptions(chain)
        elif chain.role == "subject to":
            yield _whole(chain, Kind.CONDITION)
        elif set(chain.relations) & spellings.ARROWS:
            yield from self._implications(chain)
        else:
            yield from self._calculation(chain)

    def _assumptions(self, chain: Chain) -> Iterator[Statement]:
        links = _links(chain)
        try:
            trial = Trial(self.scope, links, chain.qualifiers, assumed=not _is_about_letters(chain))
            relations = [trial.relation(link) for link in links]
            if trial.unread_qualifier:
                raise Unread(trial.unread_qualifier)
        except (Unread, Malformed) as error:
            self._cast_doubt(chain, "was not read")
            yield _whole(chain, Kind.ASSUMPTION, failure(error))
            return
        for link, relation in zip(links, relations, strict=True):
            if problem := trial.misfit(relation):
                self._cast_doubt(chain, "does not fit the shapes")
                yield _statement(link, Kind.ASSUMPTION, problem)
            else:
                self.scope.facts.append(Fact(relation, trial.c.ranges))
                self.scope.explain(relation)
                yield replace(_statement(link, Kind.ASSUMPTION), tree=relation)

    def _cast_doubt(self, assumption: Chain, why: str) -> None:
        """A step that needs an assumption which could not be used is no fault."""
        doubt = f"the assumption on line {assumption.members[0].place.line} {why}"
        written = [m.syntax for m in assumption.members if m.syntax]
        whole = len(written) == len(assumption.members)
        stems = {symbol.name for member in written for symbol in x.symbols(member)}
        self.scope.lost.append((stems if whole else None, doubt))

    def _definition(self, link: Link, chain: Chain) -> Statement | None:
        """The link as a definition or an update, if it is one."""
        left, relation, right = link
        plain = relation in ("=", r"\equiv")
        if plain and (chain.directive == "claim" or _is_zero(right)):
            return None
        for name, formula in [(left, right), (right, left)][relation == "=:" : 2 - plain]:
            if name.syntax is None:
                continue
            definition = Definition(
                self.scope, name.syntax, formula.syntax, right.place.line, plain
            )
            if not (definition.is_new() if plain else definition.is_possible()):
                continue
            if _is_update(name, formula):
                return _statement(link, Kind.UPDATE)
            if _is_set(formula) or definition.lists_own_entries():
                return _statement(link, Kind.DECLARATION)
            return self._recorded(definition, link, formula, chain)
        return None

    def _recorded(
        self, definition: Definition, link: Link, formula: Member, chain: Chain
    ) -> Statement:
        try:
            entity = definition.record(formula.problem)
        except (Unread, Malformed) as error:
            quiet = not chain.displayed and definition.plain
            return _statement(link, Kind.DEFINITION, None if quiet else Outcome(failure(error)))
        if not chain.displayed and definition.plain and getattr(entity, "solved", False):
            entity.doubt = f"the prose on line {entity.line} may not be meant as a definition"
        if chain.qualifiers and not all(map(_is_range, chain.qualifiers)):
            entity.unread = f"the definition on line {entity.line} holds only under its condition"
        return replace(_statement(link, Kind.DEFINITION), tree=entity.body)

    def _calculation(self, chain: Chain) -> Iterator[Statement]:
        links = _links(chain)
        settled: dict[Link, Statement] = {}
        for link in links:
            defines = link.relation in (":=", "=:") or (
                link is links[0] and link.relation in ("=", r"\equiv")
            )
            if link.relation in _CLAIMS_NOTHING:
                settled[link] = _statement(link, _CLAIMS_NOTHING[link.relation])
            elif defines and (statement := self._definition(link, chain)):
                settled[link] = statement
        claims = [link for link in links if link not in settled]
        judge = self._judge(claims, chain)
        outcomes = {link: self._outcome(judge, Step(link)) for link in claims}
        for link, following in zip(links, [*links[1:], None], strict=True):
            if link in settled:
                yield settled[link]
                continue
            outcome = outcomes[link]
            if link is links[0] and outcome and not outcome.verdict.accepted and not judge.insists:
                if _is_update(link.left, link.right) and self._is_unknown(link):
                    yield _statement(link, Kind.UPDATE)
                    continue
                if self._rearranges_condition(link, chain):
                    outcome = None
                else:
                    self._take_as_redefinition(link, outcome, chain)
            self.condition = None if outcome else link
            self.conditions.extend([] if outcome else [link])
            statement = _statement(link, Kind.STEP if outcome else Kind.CONDITION, outcome)
            after = outcomes.get(following) if following else None
            if following and outcome and after and outcome.verdict.fault and after.verdict.fault:
                statement = replace(statement, slip=_outer_members_agree(judge, link, following))
            yield statement

    def _rearranges_condition(self, link: Link, chain: Chain) -> bool:
        """Notes solve an equation row by row, with no arrows: each row is that condition again."""
        if self.condition is None or link.relation != "=":
            return False
        trial = Trial(self.scope, [self.condition, link], chain.qualifiers)
        return trial.attempt(Step(link, (self.condition,))).verdict.accepted

    def _is_unknown(self, link: Link) -> bool:
        assert link.left.syntax is not None
        known = Definition(self.scope, link.left.syntax, None, 0, plain=True).known()
        return known is None or known.body is None

    def _take_as_redefinition(self, link: Link, outcome: Outcome, chain: Chain) -> None:
        """Notes reuse a name. After `E = …` that nothing explains, E means the newer formula."""
        left, relation, right = link
        if outcome.verdict.fault or relation != "=" or not (left.syntax and right.syntax):
            return
        line = right.place.line
        definition = Definition(self.scope, left.syntax, right.syntax, line, True, tentative=True)
        old = definition.known() if definition.is_possible() else None
        if old and old.plain:
            old.doubt = f"{shown(left.syntax)} is given a second formula on line {right.place.line}"
            if not definition.mentions_itself():
                with suppress(Unread, Malformed):
                    definition.record().doubt = old.doubt

    def _implications(self, chain: Chain) -> Iterator[Statement]:
        """A premise is no claim. The rest of a conclusion, as in `⇒ x = a = b`, may use it."""
        groups: list[list[Link]] = [[]]
        arrows = []
        for link in _links(chain):
            if link.relation in spellings.ARROWS:
                groups.append([])
                arrows.append(link)
            else:
                groups[-1].append(link)
        judge = self._judge([link for group in groups for link in group], chain)
        for before, arrow, after in zip(groups, arrows, groups[1:], strict=False):
            if not before or not after:
                problem = unknown("an arrow is read only between equations or inequalities")
                yield _statement(arrow, Kind.STEP, problem)
                continue
            first, *others = after
            premises = self._informative(judge, before)
            step = Step(first, premises, both_ways=arrow.relation == r"\iff")
            if arrow.relation == r"\Leftarrow":
                step = Step(premises[-1], (first,))
            statement = _statement(arrow, Kind.STEP, self._outcome(judge, step))
            yield replace(statement, left=_tex(before), right=_tex([first]))
            for link in others:
                yield self._consequence(judge, link, premises)

    def _informative(self, judge: Judge, links: list[Link]) -> tuple[Link, ...]:
        """Of `a = b = 0`, the links that are no identities."""
        if len(links) == 1:
            return tuple(links)
        kept = [link for link in links if not judge.trial.attempt(Step(link)).verdict.accepted]
        return tuple(kept or links[-1:])

    def _consequence(self, judge: Judge, link: Link, premises: tuple[Link, ...]) -> Statement:
        if link.relation in _CLAIMS_NOTHING:
            return _statement(link, _CLAIMS_NOTHING[link.relation])
        alone = self._outcome(judge, Step(link))
        if alone and alone.verdict.accepted:
            return _statement(link, Kind.STEP, alone)
        given = self._outcome(judge, Step(link, premises))
        if given and given.verdict.accepted:
            return _statement(link, Kind.STEP, given)
        if alone and alone.verdict.fault and given and given.verdict is Verdict.UNKNOWN:
            hard = given.setting and not judge.trial.attempt(Step(link, premises)).verdict.fault
            alone = given if hard else alone
        return _statement(link, Kind.STEP if alone else Kind.CONDITION, alone)

    def _judge(self, links: list[Link], chain: Chain) -> Judge:
        if self.steps >= limits.STEPS_PER_FILE:
            links = []
        trial = Trial(self.scope, links, chain.qualifiers)
        return Judge(trial, [*self.asides, *self.conditions], insists=chain.directive == "claim")

    def _outcome(self, judge: Judge, step: Step) -> Outcome | None:
        self.steps += 1
        if self.steps > limits.STEPS_PER_FILE:
            return unknown(f"the limit of {limits.STEPS_PER_FILE:,} steps in a file was reached")
        if step.link.relation == r"\ne" and not (judge.insists or step.premises):
            return None
        outcome = judge.outcome(step)
        for entity in outcome.setting.entities.values() if outcome and outcome.setting else ():
            if isinstance(entity, Quantity):
                entity.in_steps = True
        return outcome


def _links(chain: Chain) -> list[Link]:
    return list(map(Link, chain.members, chain.relations, chain.members[1:]))


def _outer_members_agree(judge: Judge, first: Link, second: Link) -> bool:
    if first.relation != "=" and second.relation not in ("=", first.relation):
        return False
    relation = second.relation if first.relation == "=" else first.relation
    outer = judge.outcome(Step(Link(first.left, relation, second.right)))
    return bool(outer and outer.verdict.accepted)


def _is_formula(member: Member) -> bool:
    """In prose, `y = 1` and `x = a` pick a case; `z = wx + b` defines."""
    node = member.syntax and x.unbracketed(member.syntax)
    while isinstance(node, x.Negative):
        node = node.operand
    return bool(node) and not isinstance(node, x.Symbol) and any(x.symbols(node or x.Dots()))


def _is_zero(member: Member) -> bool:
    return isinstance(member.syntax, x.Number) and member.syntax.digits == "0"


def _is_update(name: Member, formula: Member) -> bool:
    """w = w - η g."""
    if not isinstance(name.syntax, x.Symbol) or not isinstance(formula.syntax, x.Sum):
        return False
    first = formula.syntax.terms[0]
    return name.syntax in (first.factors if isinstance(first, x.Product) else (first,))


def _is_set(member: Member) -> bool:
    node = member.syntax.base if isinstance(member.syntax, x.Power) else member.syntax
    if not isinstance(node, x.Bracket) or node.pair != r"\{\}":
        return False
    return len(node.items) > 1 or getattr(node.items[0], "name", "") == "row"


def _is_range(chain: Chain) -> bool:
    members = [member.syntax or x.Dots() for member in chain.members]
    return not chain.relations or declarations.is_range(members, chain.relations)


def _is_about_letters(chain: Chain) -> bool:
    """i ≠ j speaks of the free indices of later steps, so they keep their names."""
    return all(s.is_plain for m in chain.members if m.syntax for s in x.symbols(m.syntax))


def _tex(links: list[Link]) -> str:
    return links[0].left.tex + "".join(f" {link.relation} {link.right.tex}" for link in links)


def _statement(link: Link, kind: Kind, outcome: Outcome | None = None) -> Statement:
    line, column = link.right.place
    statement = Statement(line, kind, link.left.tex, link.relation, link.right.tex, column=column)
    if outcome is None:
        return statement
    statement = replace(statement, judgement=outcome.judgement, hint=outcome.hint)
    if outcome.setting is None:
        return statement
    return replace(statement, tree=outcome.setting.statement, names=meanings(outcome.setting))


def _whole(chain: Chain, kind: Kind, judgement: Judgement | None = None) -> Statement:
    first, links = chain.members[0], _links(chain)
    if not links:
        line, column = first.place
        return Statement(line, kind, right=first.tex, judgement=judgement, column=column)
    rest = links[0].right.tex + "".join(f" {link.relation} {link.right.tex}" for link in links[1:])
    return replace(_statement(links[0], kind), right=rest, judgement=judgement)
