"""A page's Markdown as passages to translate, and the same page with their translations.

A passage is a paragraph, a heading, a table's row or an admonition's title. All else stays as it
is, to the character: displays, labels, code, comments and the marks that give a page its structure.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from markdown_it.renderer import RendererHTML
from markdown_it.token import Token
from myst_parser.config.main import MdParserConfig
from myst_parser.parsers.mdit import create_md_parser

_SYNTAX = MdParserConfig(enable_extensions={"amsmath", "colon_fence", "deflist", "dollarmath"})
MARKDOWN = create_md_parser(_SYNTAX, RendererHTML)

_ADMONITION = re.compile(
    r"\{(?:admonition|attention|caution|danger|dropdown|error|hint|important|margin|note|seealso"
    r"|sidebar|tip|warning)\}\s*(?P<title>.*)"
)
_OPTIONS = re.compile(r"---\n.*?^---\n|(?::[\w-]+:[^\n]*\n)*", re.DOTALL | re.MULTILINE)


@dataclass(frozen=True)
class Passage:
    """Some lines of Markdown, less the marks before and after them, from line `start` on."""

    start: int
    lines: tuple[str, ...]
    is_heading: bool = False

    @property
    def text(self) -> str:
        """The passage on one line, so that wrapping it anew does not lose its translation."""
        return " ".join(self.lines)


@lru_cache(maxsize=1)  # a page is split to see what it lacks, and then to be translated
def split(source: str) -> list[Passage]:
    """The passages that have words in them, in order."""
    return [passage for passage in _passages(source, 0) if _has_words(passage.text)]


def translated(source: str, translations: Mapping[str, str]) -> str:
    """The source with each passage replaced by its translation, if it has one."""
    lines = source.split("\n")
    for passage in reversed(split(source)):
        if translation := translations.get(passage.text):
            first, last = passage.start, passage.start + len(passage.lines) - 1
            before = lines[first].rpartition(passage.lines[0])[0]
            after = lines[last].rpartition(passage.lines[-1])[2]
            lines[first : last + 1] = [before + translation + after]
    return "\n".join(lines)


def spans(text: str) -> list[Token]:
    """The words, formulas, links and marks of emphasis in a passage."""
    return MARKDOWN.parseInline(text)[0].children or []


def _passages(source: str, offset: int) -> Iterator[Passage]:
    tokens = MARKDOWN.parse(source)
    for token, following in pairwise([*tokens, Token("end", "", 0)]):
        if token.map is None:
            continue
        start = offset + token.map[0]
        if token.type in ("paragraph_open", "heading_open", "dt_open"):
            lines = tuple(line.strip() for line in following.content.split("\n"))
            yield Passage(start, lines, is_heading=token.type == "heading_open")
        elif token.type == "tr_open":
            yield Passage(start, (source.split("\n")[token.map[0]].lstrip("> \t").rstrip(),))
        elif token.type.endswith("fence") and (box := _ADMONITION.match(token.info.strip())):
            yield Passage(start, (box["title"],))
            body = _OPTIONS.sub(lambda options: "\n" * options[0].count("\n"), token.content, 1)
            yield from _passages(body, start + 1)


def _has_words(text: str) -> bool:
    return any(span.type == "text" and re.search("[A-Za-z]", span.content) for span in spans(text))
