"""Statements that give a name, or a function, its formula."""

from everystep.notes.latex import syntax as x
from everystep.notes.latex.syntax import Symbol, Syntax
from everystep.notes.meaning import products
from everystep.notes.meaning.definitions.base import Definition, Source
from everystep.notes.meaning.definitions.functions import FunctionDefinition, has_parameters
from everystep.notes.meaning.definitions.quantities import QuantityDefinition
from everystep.notes.meaning.expressions import Translator
from everystep.notes.meaning.scope import Scope

__all__ = ["Definition", "Source", "definition"]


def definition(scope: Scope, left: Syntax, source: Source) -> Definition | None:
    """None unless the left side is a name, or a function at its parameters."""
    match left:
        case Symbol():
            return QuantityDefinition(scope, left, source)
        case x.Application() if has_parameters(left):
            return FunctionDefinition(scope, left, source)
        case x.Subscripted(x.Application() as call, lower) if all(map(x.letter, lower)):
            return FunctionDefinition(scope, call, source, lower) if has_parameters(call) else None
        case x.Subscripted(x.Bracket("()" | "[]", (Symbol(bold=True, lower=()) as whole,)), lower):
            return QuantityDefinition(scope, whole.changed(lower=lower), source)
        case x.Power(Symbol(bold=False) as root, x.Number("2")):
            return QuantityDefinition(scope, root.squared, source, root)
        case x.Product((x.Power(Symbol() as head, x.Number("2")), x.Bracket("()") as bracket)):
            is_call = has_parameters(call := x.Application(head.squared, bracket))
            return FunctionDefinition(scope, call, source) if is_call and not source.plain else None
        case x.Power():
            name = products.regrouped(Translator(scope, [left]), left)
            return QuantityDefinition(scope, name, source) if isinstance(name, Symbol) else None
    return None
