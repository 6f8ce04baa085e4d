"""The block structure of Markdown: which lines are code, and which are fenced mathematics."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.admon import admon_plugin
from mdit_py_plugins.footnote import footnote_plugin

_MATH = re.compile(r"math(?![\w-])|katex\b|\{math\}", re.IGNORECASE)
_DIRECTIVE = re.compile(r"\{([\w:-]+)\}")
# Directives that hold code. `{r}` and its like are the code cells of R Markdown and Quarto.
_CODE = (
    "code|code-block|code-cell|sourcecode|literalinclude|parsed-literal|raw|raw-cell|eval-rst"
    "|mermaid|graphviz|dot|tikz|doctest|testcode|testoutput|ipython3?|jupyter-execute|plot"
    "|python|r|julia|ojs|bash|sh|sql|stan|js|css|cpp|rcpp|octave|matlab"
)
_COLONS = re.compile(rf"([ \t>]*+)(:{{3,}}+)( *+\{{(?:math|{_CODE})\}}.*| *)", re.IGNORECASE)
_TEX_TILDES = re.compile(r"""^([ \t>]*+)~(?=~~[^"'\n]*$)(?!~*+ *+\{)(?=.*[\\=&$^])""", re.M)
_DEEPEST_DIRECTIVE = 12


class Holds(Enum):
    PROSE = auto()
    INDENTED_CODE = auto()
    CODE = auto()
    BACKTICKS = auto()  # a directive's own, which open no code span
    MATH = auto()


@dataclass(frozen=True)
class Region:
    """The lines from `first` up to `end`, from 0, with their fences."""

    holds: Holds
    first: int
    end: int
    closed: bool = True


def regions(text: str) -> Iterator[Region]:
    """The leaves of the document in order, seen through quotes, lists and directives."""
    # In TeX a tilde is a space, so a line of a formula may well begin with three.
    return _regions(_colons_as_tildes(_TEX_TILDES.sub(r"\1.", text)), 0, 0)


def _regions(text: str, shift: int, depth: int) -> Iterator[Region]:
    for token in _parser().parse(text if text.endswith("\n") else text + "\n"):
        if token.map is None:
            continue
        first, end = token.map[0] + shift, token.map[1] + shift
        if token.type == "fence":
            yield from _fenced(token, first, end, depth)
        elif token.type == "code_block":
            yield Region(Holds.INDENTED_CODE, first, end)
        elif token.type in ("inline", "html_block"):
            yield Region(Holds.PROSE, first, end)


def _fenced(fence: Token, first: int, end: int, depth: int) -> Iterator[Region]:
    info = fence.info.strip()
    closed = fence.content.count("\n") + 2 == end - first
    directive = _DIRECTIVE.match(info)
    if _MATH.match(info):
        yield Region(Holds.MATH, first, end, closed)
    elif not directive or re.fullmatch(_CODE, directive[1].lower()) or depth > _DEEPEST_DIRECTIVE:
        yield Region(Holds.CODE, first, end, closed)
    else:
        yield Region(Holds.BACKTICKS, first, first + 1)
        yield from _regions(fence.content, first + 1, depth + 1)
        if closed:
            yield Region(Holds.BACKTICKS, end - 1, end)


def _colons_as_tildes(text: str) -> str:
    """Make fences of `:::{math}` and `:::{code}`. What other colons enclose is prose anyway."""
    lines, is_open = text.split("\n"), False
    for number, line in enumerate(lines):
        if (fence := _COLONS.fullmatch(line)) and is_open != bool(fence[3].strip()):
            lines[number] = fence[1] + "~" * len(fence[2]) + fence[3]
            is_open = not is_open
    return "\n".join(lines)


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark").use(admon_plugin).use(footnote_plugin)
    return parser.disable(["inline", "reference", "lheading", "footnote_tail"])
