"""The mathematics in a LaTeX file, with the macros of its preamble."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from heapq import merge
from pathlib import Path

from everystep.checker import limits
from everystep.notes.documents.decoding import decode, read_bytes
from everystep.notes.documents.document import Piece, Unreadable
from everystep.notes.documents.macros import DEFINES
from everystep.notes.documents.page import ENVIRONMENT, WALL, Page, blanked
from everystep.notes.documents.scanner import OPENER, Found, Scanner
from everystep.notes.statements import Block

_VERBATIM = r"[Vv]erbatim|lstlisting|minted|alltt|comment|filecontents|tikzpicture"
_HIDDEN = re.compile(
    r"\\[\\%$]|(?P<comment>%[^\n]*+)"
    rf"|(?P<wall>\\begin ?\{{(?P<name>(?:{_VERBATIM})\*?)\}}.*?(?:\\end ?\{{(?P=name)\}}|\Z)"
    r"|\\end ?\{document\}.*)"
    r"|(?P<code>\\(?:url|href|path|lstinline(?:\[[^\]\n]{0,200}\])?|mintinline\{\w+\})"
    r"\{[^{}\n]*+\}"
    r"|\\(?:verb\*?|lstinline(?:\[[^\]\n]{0,200}\])?|mintinline\{\w+\})"
    r"(?P<mark>[^A-Za-z\s])[^\n]{0,500}?(?P=mark))",
    re.DOTALL,
)
_CONDITIONAL = re.compile(r"\\(?:if(?!f\b|thenelse)[A-Za-z@]*|else|fi)(?![A-Za-z])")
_ALIAS = re.compile(
    rf"{DEFINES}\*?\s*+\{{?(\\[A-Za-z]++)\}}?\s*+\{{\s*+({ENVIRONMENT}|\\[\[\]])\s*+\}}"
)
_INPUT = re.compile(r"\\(input|include|usepackage)(?:\[[^\[\]]*+\])?\s*+\{([^{}]++)\}")


def tex_pieces(text: str, folder: Path | None = None) -> Iterator[Piece]:
    r"""Every formula and macro definition, with the macros of the files that it `\input`s."""
    page = Page(text, _visible(text))
    borrowed = _borrowed_macros(page, folder) if folder else []
    scanner = _TexScanner(page, "\n".join([*(macro.tex for macro in borrowed), page.visible]))
    return merge(borrowed, scanner.pieces(), key=lambda piece: piece.line)


def _visible(text: str) -> str:
    def hide(found: re.Match[str]) -> str:
        if found["wall"]:
            return blanked(found[0], WALL)
        return blanked(found[0]) if found["comment"] or found["code"] else found[0]

    return _without_false_branches(_HIDDEN.sub(hide, text))


def _without_false_branches(text: str) -> str:
    r"""Blank what stands between `\iffalse` and its `\else` or `\fi`."""
    kept, done, start, depth = [], 0, 0, 0
    for found in _CONDITIONAL.finditer(text):
        if not depth:
            start, depth = found.start(), int(found[0] == r"\iffalse")
        elif found[0].startswith(r"\if"):
            depth += 1
        elif found[0] == r"\fi" or depth == 1:
            depth -= 1
            if not depth:
                kept += [text[done:start], blanked(text[start : found.end()])]
                done = found.end()
    return "".join(kept) + text[done:]


def _borrowed_macros(page: Page, folder: Path) -> list[Block]:
    """Macros from neighbouring files, each as if typed on the line that brings its file in."""
    seen: set[str] = set()
    return [
        replace(macro, line=page.position(found.start())[0], column=None)
        for found in _INPUT.finditer(page.visible)
        for macro in _macros_of(found, folder, seen)
    ]


def _macros_of(command: re.Match[str], folder: Path, seen: set[str]) -> Iterator[Block]:
    suffix = ".sty" if command[1] == "usepackage" else ".tex"
    for name in command[2].split(","):
        path = os.path.normpath(folder / (name.strip().removesuffix(suffix) + suffix))
        if path in seen or len(seen) >= limits.NOTE_INPUTS or not os.path.isfile(path):
            continue
        seen.add(path)
        try:
            text = _visible(decode(read_bytes(path))[: limits.NOTE_CHARACTERS])
        except Unreadable:
            continue  # its macros are then reported as notation that is not read
        for inner in _INPUT.finditer(text):
            yield from _macros_of(inner, folder, seen)
        for piece in Scanner(Page(text, text)).pieces():
            if isinstance(piece, Block) and re.match(DEFINES, piece.tex):
                yield replace(piece, tex=" ".join(piece.tex.split()))


class _TexScanner(Scanner):
    r"""Also knows shorthands such as `\newcommand{\be}{\begin{equation}}`."""

    opener = re.compile(rf"{OPENER}|\\[A-Za-z]+")

    def __init__(self, page: Page, preamble: str) -> None:
        super().__init__(page)
        self.aliases = {name: meant.replace(" ", "") for name, meant in _ALIAS.findall(preamble)}
        self.alias_ends: dict[int, int] = {}
        for command in re.finditer(r"\\[A-Za-z]+|\\.", page.visible if self.aliases else ""):
            if meant := self.aliases.get(command[0]):
                page.mark(meant, command.start())
                self.alias_ends[command.start()] = command.end()

    def take(self, opener: str, start: int, inside: int) -> Found:
        meant = self.aliases.get(opener, opener)
        if not re.fullmatch(OPENER, meant):
            return None, inside
        piece, end = super().take(meant, start, inside)
        if meant != opener and isinstance(piece, Block):
            piece = replace(piece, column=None)
        return piece, end

    def closer_end(self, opener: str, close: int) -> int:
        return self.alias_ends.get(close) or super().closer_end(opener, close)
