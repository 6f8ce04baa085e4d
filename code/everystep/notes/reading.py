"""From blocks of LaTeX to judged statements."""

from collections.abc import Iterable, Iterator

from everystep.checker.verdicts import Judgement, Verdict
from everystep.notes.statements import Block, Kind, Statement


def read(blocks: Iterable[Block]) -> Iterator[Statement]:
    """The statements of one note, in reading order, each as soon as it is judged."""
    for chain, block in enumerate(blocks):
        if block.displayed:
            unread = Judgement(Verdict.UNKNOWN, "this notation is not read")
            yield Statement(block.line, Kind.STEP, right=block.tex, judgement=unread, chain=chain)
