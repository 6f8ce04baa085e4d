"""Names with their indices, and the built-in functions."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from everystep.checker.language import tree as t
from everystep.checker.language.names import original
from everystep.checker.language.shapes import SCALAR
from everystep.checker.language.verdicts import Malformed
from everystep.checker.latex import tex
from everystep.checker.notation import bold, fill, has_script, slots

if TYPE_CHECKING:
    from everystep.checker.latex.printer import Printer

_NAMED = {
    name: rf"\operatorname{{{name}}}" for name in ("sigmoid", "sign", "erf", "loggamma", "digamma")
}
_NAMED["log"] = r"\ln"


def reference(p: Printer, ref: t.Ref) -> str:
    name, given = original(ref.name), len(ref.indices)
    templates = p.notation.get(name, {})
    if given in templates:
        return filled(p, templates[given], ref.indices)
    try:
        left = len(p.shapes.axes(ref.name, p.bound)) - given
    except Malformed:
        left = 0
    symbol = tex.symbol(name)
    if left > 0:
        symbol = bold(symbol, left > 1 and name[:-1] + name[-1:].upper() not in _others(p, name))
    if not given:
        return symbol
    symbol = f"{{{symbol}}}" if has_script(symbol, "_") else symbol
    return f"{symbol}_{{{subscript(p, ref.indices)}}}"


def _others(p: Printer, name: str) -> set[str]:
    return p.theory.names.keys() - {name}


def subscript(p: Printer, indices: Sequence[t.Expr]) -> str:
    parts = [p.show(index) for index in indices]
    letters = all(re.fullmatch(r"[A-Za-z]", part) for part in parts)
    return ("" if letters else ",").join(parts)


def filled(p: Printer, template: str, parts: Sequence[t.Expr]) -> str:
    if side_by_side := slots("".join(re.findall(r"#\d(?:#\d)+", template))):
        simple = all(re.fullmatch(r"[A-Za-z]", p.show(parts[k - 1])) for k in side_by_side)
        template = template if simple else re.sub(r"(?<=#\d)(?=#)", ",", template)
    return fill(template, lambda k, alone: (p.show if alone else p.tight)(parts[k]))


def applied(p: Printer, node: t.Apply) -> str:
    inside = p.listed(node.arguments)
    match node.function, node.arguments:
        case "exp", (t.Apply("loggamma", arguments),):
            return r"\Gamma" + tex.bracket(p.listed(arguments))
        case "exp", (argument,) if _is_exponent(p, argument, inside):
            return "e" if argument == t.ONE else f"e^{{{inside}}}"
        case "log", (t.Ref() | t.Call() | t.Div() | t.Reduce() | t.StateSum(),):
            return rf"\ln {inside}"
        case "abs", (argument,) if p.shape(argument) in (SCALAR, None):
            return tex.bracket(inside, r"\lvert ", r"\rvert")
        case "abs", _:  # bars around a matrix would be its determinant
            return r"\operatorname{abs}" + tex.bracket(inside)
        case "floor", _:
            return tex.bracket(inside, r"\lfloor ", r"\rfloor")
        case "factorial", (argument,):
            return p.base(argument) + "!"
        case "binomial", (top, bottom):
            return rf"\binom{{{p.show(top)}}}{{{p.show(bottom)}}}"
    return _NAMED.get(node.function, "\\" + node.function) + tex.bracket(inside)


def _is_exponent(p: Printer, argument: t.Expr, shown: str) -> bool:
    """Whether e^x is legible, and can be taken neither for a matrix power nor for a name e."""
    taken = "e" in p.bound or ("e" in p.theory.names and p.all_scalar([t.Ref("e")]))
    return not taken and not tex.is_tall(shown) and p.shape(argument) in (SCALAR, None)
