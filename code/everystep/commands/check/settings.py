"""A project's settings: `everystep.toml`, or the table `tool.everystep` of `pyproject.toml`."""

from __future__ import annotations

import json
import os
import re
import tomllib
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from everystep import languages
from everystep.notes.documents.decoding import decode
from everystep.notes.documents.document import Place
from everystep.notes.documents.settings import macros_in_yaml
from everystep.notes.reasons import Unreadable
from everystep.reports.wording import said

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

FILES = ("everystep.toml", "pyproject.toml")
_KEYS: dict[str, tuple[type, str]] = {
    "exclude": (list, 'a list of patterns, such as ["drafts/"]'),
    "strict": (bool, "true or false"),
    "baseline": (str, "the name of a file"),
    "macros": (dict, r"a table, such as { R = '\mathbb{R}' }"),
    "macro-files": (list, 'a list of files, such as ["macros.tex"]'),
    "declarations": (list, r"a list of formulas, such as ['x \in \mathbb{R}^n']"),
    "lang": (str, '"en" or "zh"'),
}
_QUOTES = "write TeX between single quotes, where a backslash is only a backslash"
# What TOML makes of \beta, \frac, \rho, \tau and \nu between double quotes.
_SWALLOWED = re.compile(r"[\b\f\r]|\t(?=[a-z])|(?<=.)\n(?=[a-z])|^\n")


@dataclass(frozen=True)
class Settings:
    """Its paths are relative to the working folder. Each declaration is placed in `file`."""

    file: str | None = None
    exclude: GitIgnoreSpec | None = None
    strict: bool = False
    baseline: str | None = None
    macros: tuple[str, ...] = ()
    macro_files: tuple[str, ...] = ()
    declarations: tuple[Place, ...] = ()
    lang: str = languages.ENGLISH

    def excludes(self, path: str | Path) -> bool:
        if not (self.file and self.exclude):
            return False
        inside = os.path.relpath(path, os.path.dirname(self.file) or os.curdir)
        return inside != os.curdir and self.exclude.match_file(inside + "/" * os.path.isdir(path))


def settings_for(path: str | Path) -> Settings:
    """The nearest to a file or folder. If they are faulty, raises `Unreadable`."""
    for folder in folders_around(path):
        for file in (folder / name for name in FILES):
            if os.path.isfile(file) and (found := _read(_shown(file))):
                return found
    return Settings()


def language_for(path: str | Path) -> str:
    """English if the settings are faulty, which checking the file will then report."""
    try:
        return settings_for(path).lang
    except Unreadable:
        return languages.ENGLISH


def folders_around(path: str | Path) -> Iterator[Path]:
    """From a folder itself, or a file's own, up to the root of its repository."""
    whole = Path(os.path.abspath(path))
    for folder in [whole] * os.path.isdir(whole) + list(whole.parents):
        yield folder
        if os.path.exists(folder / ".git"):
            return


def faulty(file: str, what: str) -> Unreadable:
    return Unreadable("in-settings", file=file, said=what)


def _shown(file: Path) -> str:
    here = Path.cwd()
    return (
        os.path.relpath(file)
        if here.is_relative_to(file.parent) or here in file.parents
        else str(file)
    )


def _read(file: str) -> Settings | None:
    try:
        content = Path(file).read_bytes()
        is_ours = os.path.basename(file) == FILES[0] or b"everystep" in content
        return _parsed(file, content) if is_ours else None
    except OSError as error:
        raise faulty(file, (error.strerror or str(error)).lower()) from None
    except Unreadable as error:
        raise (
            error if error.reason.code == "in-settings" else faulty(file, said(error.reason))
        ) from None


@lru_cache(maxsize=64)
def _parsed(file: str, content: bytes) -> Settings | None:
    text = decode(content)
    try:
        whole = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise faulty(file, f"this is not TOML: {error}{_advice(str(error), text)}") from None
    match whole:
        case {"tool": {"everystep": dict(table)}}:
            if os.path.basename(file) == FILES[0]:  # as when it was copied from the other file
                table = {key: whole[key] for key in whole if key != "tool"} | table
        case _ if os.path.basename(file) == FILES[0]:
            table = whole
        case _:
            return None
    if objection := next(_objections(table), None):
        raise faulty(file, objection)

    def beside(name: str) -> str:
        return os.path.normpath(os.path.join(os.path.dirname(file), name))

    from pathspec import GitIgnoreSpec  # slow to import, and most notes have no settings

    try:
        exclude = GitIgnoreSpec.from_lines(table.get("exclude", ()))
    except ValueError as error:
        raise faulty(file, f"exclude: {error}") from None
    return Settings(
        file,
        exclude,
        table.get("strict", False),
        beside(table["baseline"]) if "baseline" in table else None,
        tuple(macros_in_yaml(json.dumps({"macros": table.get("macros", {})}, ensure_ascii=False))),
        tuple(map(beside, table.get("macro-files", ()))),
        tuple(_placed(formula, file, text) for formula in table.get("declarations", ())),
        table.get("lang", languages.ENGLISH),
    )


def _advice(error: str, text: str) -> str:
    """On what is hard to see: an escape, or a sign that a web page or an input method put in."""
    if re.search("escaped|hex value", error):
        return f"; {_QUOTES}"
    if place := re.search(r"line (\d+), column (\d+)", error):
        sign = text.split("\n")[int(place[1]) - 1][int(place[2]) - 1 :][:1]
        if not sign.isascii():
            return f"; there stands a {unicodedata.name(sign, ascii(sign)).lower()}"
    return ""


def _objections(table: dict[str, Any]) -> Iterator[str]:
    for key, value in table.items():
        if key not in _KEYS:
            near = get_close_matches(key, _KEYS, 1)
            advice = f"did you mean {near[0]}?" if near else f"there are {', '.join(_KEYS)}"
            yield f"{key} is no setting; {advice}"
            continue
        kind, wanted = _KEYS[key]
        items = value.values() if isinstance(value, dict) else value if kind is list else ()
        if (
            key == "macros"
            and isinstance(value, dict)
            and (misplaced := _KEYS.keys() & value.keys())
        ):
            yield f"{min(misplaced)} stands under [macros]; move it above that heading"
        elif (
            not isinstance(value, kind)
            or not all(isinstance(item, str) for item in items)
            or (key == "lang" and value not in languages.NAMES)
        ):
            yield f"{key} must be {wanted}"
        elif key in ("macros", "declarations"):
            yield from (f"{key}: {tex!r}: {_QUOTES}" for tex in items if _SWALLOWED.search(tex))


def _placed(formula: str, file: str, text: str) -> Place:
    """TOML's reader gives no lines, so the formula is looked for as it may have been typed."""
    spellings = (f"'{formula}'", json.dumps(formula, ensure_ascii=False), formula, "declarations")
    start = next((text.index(one) for one in spellings if one in text), 0)
    return Place(text.count("\n", 0, start) + 1, formula.replace("$", "").strip(), file=file)
