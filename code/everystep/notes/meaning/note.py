"""A note from its first passage to its last: each changes the environment for those after it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import islice, tee, zip_longest
from operator import call

from everystep.notes.documents.document import Gap
from everystep.notes.latex import syntax as x
from everystep.notes.latex.chains import Chain
from everystep.notes.latex.passages import Display, Heading, Passage, Sentence
from everystep.notes.latex.spellings import ORDERS
from everystep.notes.meaning import cues, prose
from everystep.notes.meaning.environment import Environment, Given, Role
from everystep.notes.meaning.statements import Stated, understand
from everystep.notes.meaning.step import Lead, Step

Statements = list[Stated | Step]
Reader = Callable[..., tuple[Environment, list[Statements]]]


def statements(passages: Iterable[Passage], through: Reader = call) -> Iterator[Statements | Gap]:
    """The statements of each chain in turn. `through` calls a reader, or knows what it returns."""
    environment = Environment()
    since: list[Sentence] = []  # the sentences since the last display
    taken: Sentence | None = None
    passages, ahead = tee(passages)
    for passage, following in zip_longest(passages, islice(ahead, 1, None)):
        found: list[Statements] = []
        match passage:
            case Gap():
                yield passage
            case Heading(text):
                environment = replace(
                    _in_theorem(environment, text).under_a_heading(), previous=None
                )
            case Sentence():
                environment = _in_theorem(environment, passage.text, cues.concludes(passage))
                if cues.turns_to_another_case(passage):
                    environment = environment.in_another_case()
                if passage is not taken:
                    environment, found = through(
                        _sentence, environment, passage, isinstance(following, Display)
                    )
                since.append(passage)
            case Display():
                after = following if isinstance(following, Sentence) else None
                taken = (
                    after
                    if after
                    and (cues.speaks_of_the_display(after) or cues.restricts_the_display(after))
                    else None
                )
                environment, found = through(
                    _display, environment, passage, _lead(passage, since, after), taken
                )
                since = []
        yield from filter(None, found)


def _in_theorem(environment: Environment, text: str, concludes: bool = False) -> Environment:
    """What a theorem concludes is no premise in its own proof."""
    if cues.states_a_theorem(text):
        environment = replace(environment, theorem=())
    if environment.theorem is None:
        return environment
    if cues.begins_a_proof(text):
        said = [
            given for given in environment.theorem if given.role in (Role.FORMULA, Role.RELATION)
        ]
        displayed = [given for given in said if given.chain.displayed] or said
        last = [given for given in displayed if given.passage == displayed[-1].passage]
        concluded = [
            given
            for given in said
            if given.order >= environment.conclusion and given.chain.displayed
        ]
        return replace(
            environment, theorem=None, to_prove=frozenset(concluded or last), conclusion=2**62
        )
    return (
        replace(environment, conclusion=min(environment.conclusion, environment.count))
        if concludes
        else environment
    )


def _lead(display: Display, since: list[Sentence], after: Sentence | None) -> Lead:
    last = since[-1] if since else None
    beside = filter(None, (last, after))
    return Lead(
        display.labels,
        display.pointers.union(*(sentence.pointers for sentence in since)),
        follows=len(since) < 3 and not any(map(cues.changes_the_subject, since)),
        tells=last is not None and cues.tells(last),
        takes_logarithms=len(since) == 1 and cues.takes_logarithms(since[0]),
        chosen=prose.chosen_in(after) if after else frozenset(),
        is_no_premise=last is not None and cues.withholds(last),
        offers_another=any(map(cues.offers_another, since[-2:])),
        denied=any(map(cues.shows_a_mistake, beside)),
    )


def _all(
    environment: Environment, chains: Iterable[tuple[Chain, Lead]]
) -> tuple[Environment, list[Statements]]:
    found = []
    for chain, lead in chains:
        environment, own = understand(environment, chain, lead)
        found.append([] if lead.in_words else own)
    return environment, found


def _display(
    environment: Environment, display: Display, lead: Lead, after: Sentence | None
) -> tuple[Environment, list[Statements]]:
    """The sentence after it comes first, if it explains the names or says where it holds."""
    chains, later = list(display.chains), list[Statements]()
    if after and cues.restricts_the_display(after):
        remarks = tuple(
            replace(c, role="if") for formula in after.formulas for c in formula if c.relations
        )
        chains = [replace(chain, qualifiers=chain.qualifiers + remarks) for chain in chains]
        environment, _ = _all(environment, ((c, Lead(in_words=True)) for c in prose.said_in(after)))
    elif after:
        environment, later = _sentence(environment, after, leads_on=True)
    said = [
        (c, Lead(in_words=True, is_passing=True))
        for chain in chains[:1]
        for c in prose.said_in_a_display(chain)
    ]
    leads = [lead, *[replace(lead, follows=True)] * len(chains)]
    environment, found = _all(environment, [*said, *zip(chains, leads, strict=False)])
    return environment, found + later


def _sentence(
    environment: Environment, sentence: Sentence, leads_on: bool
) -> tuple[Environment, list[Statements]]:
    typed: list[tuple[Chain, Lead]] = []
    cases = [*_cases(sentence), *cues.alternatives(sentence)]
    for name in prose.freed_in(sentence):
        environment = environment.told(Given(Role.WITHDRAWAL, name))
    is_in_a_case = False  # that is set aside, with all that the sentence says in it
    for number, formula in enumerate(sentence.formulas):
        clause = cues.clause_before(sentence, number)
        for chain in formula:
            is_passing = cues.is_supposed(clause) and not {r"\in", r"\sim", ":="} & set(
                chain.relations
            )
            is_aside = is_in_a_case and cues.comes_after_then(sentence, number)
            if is_passing and not leads_on and _is_a_bound(chain):
                is_in_a_case = is_aside = not clause.lower().startswith("case")
            is_aside = is_aside or cues.is_of_some_index(clause, chain)
            if chain.relations and (cues.is_denied(clause) or chain in cases or is_aside):
                environment = environment.told(Given(Role.UNREAD, chain, is_passing=True))
            else:
                typed.append((chain, Lead(is_passing=is_passing)))
    said = [(c, Lead(in_words=True, is_passing=c.role == "if")) for c in prose.said_in(sentence)]
    declared = [one for one in typed if r"\in" in one[0].relations]
    return _all(environment, [*declared, *said, *(one for one in typed if one not in declared)])


def _is_a_bound(chain: Chain) -> bool:
    return bool(chain.relations) and set(chain.relations) <= ORDERS


def _cases(sentence: Sentence) -> list[Chain]:
    """The relations that a sentence sets side by side as alternatives: x < 0 and x > 0."""
    simple = [
        chain
        for formula in sentence.formulas
        for chain in formula
        if len(chain.written) == len(chain.members) == 2
        and chain.relations[0] != r"\in"
        and x.constant(chain.written[1]) is not None
    ]
    sides = Counter((chain.written[0], chain.written[1]) for chain in simple)
    values = Counter(chain.written[0] for chain in simple if chain.relations == ("=",))
    return [c for c in simple if sides[c.written[0], c.written[1]] > 1 or values[c.written[0]] > 1]
