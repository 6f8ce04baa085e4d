"""Helpers for the tests of the reader: a note in, its statements out."""

import re
from pathlib import Path
from typing import NamedTuple

from everystep.notes.documents.markdown import markdown_pieces
from everystep.notes.reading import read
from everystep.notes.statements import Block

CHOICE = re.compile("«(.*?)¦(.*?)»")


class Pair(NamedTuple):
    name: str
    right: str
    wrong: str
    line: int  # of the mistake


def statements(note):
    return list(read(piece for piece in markdown_pieces(note) if isinstance(piece, Block)))


def judged(note):
    return [statement for statement in statements(note) if statement.judgement]


def verdicts(note):
    return [str(statement.judgement.verdict) for statement in judged(note)]


def pairs():
    text = (Path(__file__).parent / "pairs.md").read_text(encoding="utf-8")
    for section in text.split("\n=== ")[1:]:
        name, note = section.split("\n", 1)
        line = note.count("\n", 0, note.index("«")) + 1
        yield Pair(name, CHOICE.sub(r"\1", note), CHOICE.sub(r"\2", note), line)
