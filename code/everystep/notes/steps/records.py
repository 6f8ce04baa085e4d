"""The statements that the reader hands out, made from links and outcomes."""

from dataclasses import replace

from everystep.notes.latex.chains import Chain
from everystep.notes.statements import Kind, Statement
from everystep.notes.steps.glossary import meanings
from everystep.notes.steps.trials import Link, Outcome


def links_of(chain: Chain) -> list[Link]:
    return list(map(Link, chain.members, chain.relations, chain.members[1:]))


def tex_of(links: list[Link]) -> str:
    return links[0].left.tex + "".join(f" {link.relation} {link.right.tex}" for link in links)


def of_link(link: Link, kind: Kind, outcome: Outcome | None = None) -> Statement:
    """It is placed where its right side starts."""
    line, column = link.right.place
    statement = Statement(line, kind, link.left.tex, link.relation, link.right.tex, column=column)
    if outcome is None:
        return statement
    statement = replace(statement, judgement=outcome.judgement, hint=outcome.hint)
    if outcome.setting is None:
        return statement
    return replace(statement, tree=outcome.setting.statement, names=meanings(outcome.setting))


def of_chain(chain: Chain, kind: Kind, outcome: Outcome | None = None) -> Statement:
    """A whole chain as one statement."""
    first, links = chain.members[0], links_of(chain)
    if not links:
        return replace(of_link(Link(first, "", first), kind, outcome), left="")
    rest = tex_of(links[1:]) if links[1:] else links[0].right.tex
    return replace(of_link(links[0], kind, outcome), right=rest)
