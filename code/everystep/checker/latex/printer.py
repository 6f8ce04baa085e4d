"""The printer: what is in scope, and which module writes each kind of node."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import lru_cache

from everystep.checker import idioms
from everystep.checker.language import tree as t
from everystep.checker.language.shapes import SCALAR, Shape, Shapes
from everystep.checker.language.theory import Index, Theory
from everystep.checker.language.verdicts import Malformed
from everystep.checker.latex import binders, matrices, products, symbols, tex
from everystep.checker.notation import Notation, has_script


def latex(node: t.Node, theory: Theory | None = None, notation: Notation | None = None) -> str:
    """The node as LaTeX. With a theory, vectors and matrices are bold."""
    return Printer(theory or Theory(), notation or {}).show(node)


def unit_name(state: str, index: t.Expr) -> str:
    """The name that a sum over one unit of a state binds."""
    return tex.unit(state, latex(index))


_shapes_in = lru_cache(maxsize=8)(Shapes)  # each part of a formula is asked about many times


@dataclass(frozen=True)
class Printer:
    """Prints in a theory; `bound` gives the shapes of the parameters and indices in scope."""

    theory: Theory
    notation: Notation = field(default_factory=dict)
    bound: Mapping[str, Shape] = field(default_factory=dict)
    may_break: bool = True  # inside a long bracket too
    marked: frozenset[int] = frozenset()  # nodes to tint, by `id`: an equal one may be unchanged
    # For a caller to keep pieces in: a result is set once for each form and each language.
    printed: dict[object, list[str]] = field(default_factory=dict, compare=False, repr=False)

    def show(self, node: t.Node) -> str:
        first, *others = replace(self, may_break=False).pieces(node)
        return " ".join([first, *(piece.removeprefix("{}") for piece in others)])

    def pieces(self, node: t.Node) -> list[str]:
        """The LaTeX in balanced pieces, between which a line may break."""
        if id(node) not in self.marked:
            return self._pieces(node)
        plain = replace(self, marked=frozenset())
        return list(map(tex.marked, plain.pieces(node) if self.may_break else [plain.show(node)]))

    def _pieces(self, node: t.Node) -> list[str]:
        match node:
            case t.Add(terms) if terms:
                return [
                    piece
                    for k, term in enumerate(terms)
                    for piece in products.term(self, term, k == 0)
                ]
            case t.Mul() | t.Table() if units := idioms.as_state(node):
                return [f"({self.listed(units)})"]
            case t.Mul(factors) if factors:
                return products.product(self, factors)
            case t.Div() | t.Apply() | t.Derivative() if broken := products.broken(self, node):
                return broken
            case t.Reduce():
                return binders.reduction(self, node)
            case t.StateSum():
                return binders.state_sum(self, node)
            case t.Integral():
                return binders.integral(self, node)
            case t.Limit():
                return binders.limit(self, node)
            case t.Relation(operator, left, right):
                return [
                    *self.pieces(left),
                    *tex.led(f"{{}}{tex.SIGNS[operator]} ", self.pieces(right)),
                ]
            case t.Condition() | t.Implication():
                return [self._logic(node)]
        return [self._scalar(node)]

    def _scalar(self, node: t.Node) -> str:
        match node:
            case t.Num(value):
                return tex.number(value)
            case t.Pi():
                return r"\pi"
            case t.Infinity(negative):
                return "-" * negative + r"\infty"
            case t.Expectation():
                return binders.mean(self, node)
            case t.Add() | t.Mul():
                return "0" if isinstance(node, t.Add) else "1"
            case t.Ref():
                return symbols.reference(self, node)
            case t.Call(name, arguments, primes):
                if template := self.notation.get(name, {}).get(len(arguments)):
                    if not primes:
                        return symbols.filled(self, template, arguments)
                    if template.endswith("(#1)"):
                        name = template.removesuffix("(#1)")
                name = (
                    f"{{{tex.symbol(name)}}}"
                    if primes and has_script(name, "^")
                    else tex.symbol(name)
                )
                return name + "'" * primes + tex.bracket(self.listed(arguments))
            case t.Apply():
                return symbols.applied(self, node)
            case t.Div(numerator, denominator):
                return rf"\frac{{{self.show(numerator)}}}{{{self.show(denominator)}}}"
            case t.Pow(base, t.Num(value)) if value == Fraction(1, 2):
                return rf"\sqrt{{{self.show(base)}}}"
            case t.Pow(base, exponent):
                return f"{self.base(base)}^{{{self.show(exponent)}}}"
            case t.Derivative():
                return binders.derivative(self, node)
            case t.At(body, name, value):
                setting = t.Relation("=", t.Ref(name), value)
                if (entry := idioms.as_with_entry(value)) and entry[0] == t.Ref(name):
                    setting = t.Relation("=", t.Ref(name, (entry[1],)), entry[2])
                shown = self.show(body) if isinstance(body, t.Derivative) else self.tight(body)
                return rf"\left.{shown}\right|_{{{self.condition(setting)}}}"
            case t.Cases(branches, otherwise):
                rows = [f"{self.show(value)} & {self.condition(test)}" for value, test in branches]
                rows.append(rf"{self.show(otherwise)} & \text{{otherwise}}")
                return tex.environment("cases", rows)
            case t.Indicator(t.Relation("=", t.Ref(_, ()) as i, t.Ref(_, ()) as j)) if (
                r"\delta" not in self.theory.names
                and all(isinstance(self.theory.names.get(k.name), Index) for k in (i, j))
            ):
                return rf"\delta_{{{symbols.subscript(self, (i, j))}}}"
            case t.Indicator(condition):
                return r"\mathbb{I}" + tex.bracket(self.condition(condition))
        return matrices.show(self, node)

    def _logic(self, node: t.Node) -> str:
        match node:
            case t.And(()) | t.Or(()):
                return r"\text{true}" if isinstance(node, t.And) else r"\text{false}"
            case t.And(parts) | t.Or(parts):
                word = r" \text{ and } " if isinstance(node, t.And) else r" \text{ or } "
                return word.join(
                    self.condition(part) if isinstance(part, t.Relation) else self.tight(part)
                    for part in parts
                )
            case t.Independent(groups):
                return r" \perp ".join(map(self.listed, groups))
            case t.Proviso(_, subject):
                before, after = (words and rf"\text{{{words}}}" for words in node.words)
                return before + self.show(subject) + after
            case t.Not(condition):
                return r"\neg" + tex.bracket(self.condition(condition))
            case t.Implication(premise, conclusion, both_ways):
                arrow = r"\iff" if both_ways else r"\Rightarrow"
                return f"{self.condition(premise)} {arrow} {self.condition(conclusion)}"
        raise TypeError(f"{type(node).__name__} has no LaTeX form")

    def condition(self, condition: t.Condition) -> str:
        if isinstance(condition, t.Relation):
            sign = tex.SIGNS[condition.operator]
            return f"{self.show(condition.left)} {sign} {self.show(condition.right)}"
        return self._logic(condition)

    def listed(self, nodes: Iterable[t.Expr]) -> str:
        return ", ".join(map(self.show, nodes))

    def tight(self, node: t.Node) -> str:
        """In brackets, unless it is one piece."""
        operators = t.Reduce | t.StateSum | t.Integral | t.Limit | t.Derivative
        loose = t.Add | t.Mul | t.Hadamard | t.Condition | operators
        is_log = isinstance(node, t.Apply) and node.function == "log"
        shown = self.show(node)
        return tex.bracket(shown) if isinstance(node, loose) or is_log or shown[0] == "-" else shown

    def wrapped(self, node: t.Expr) -> str:
        """Ready to take a subscript."""
        shown = self.show(node)
        plain = isinstance(node, t.Ref) and not has_script(shown, "_")
        return shown if plain else tex.bracket(shown)

    def base(self, node: t.Expr) -> str:
        """Ready to take a superscript."""
        shown = self.show(node)
        match node:
            case t.Ref() if not has_script(shown, "^") and not shown.startswith(r"\Delta "):
                return shown
            case t.Call(name) if shown.endswith(")") and name not in self.notation:
                return shown
            case t.Pi() | t.Norm() | t.Identity() | t.Grid() | t.Trace():
                return shown
            case t.Num() if shown.isdigit():
                return shown
        return tex.bracket(shown)

    @property
    def shapes(self) -> Shapes:
        return _shapes_in(self.theory)

    def binding(self, name: str, size: t.Expr | None = None) -> Printer:
        shape = Shape(self.shapes.size(size), t.ONE) if size else SCALAR
        return replace(self, bound={**self.bound, name: shape})

    def shape(self, expr: t.Expr) -> Shape | None:
        try:
            return self.shapes.of(expr, self.bound)
        except Malformed:  # a malformed line is printed too
            return None

    def all_scalar(self, parts: Iterable[t.Expr]) -> bool:
        return all(self.shape(part) == SCALAR for part in parts)
