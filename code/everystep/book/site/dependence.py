"""Which cells of a notebook an edit to its steps can reach, going by the names that they share.

A cell may change any object that it can name. So two cells that share one run together or not at
all, whichever comes first. Only an import can be used without that.
"""

import ast
import builtins
import symtable
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_STEPS = frozenset({"eq", "le", "lt", "ge", "gt", "implies", "iff"})  # methods of a derivation
_BUILT_IN = frozenset(vars(builtins)) - {"eval", "exec", "globals", "locals", "vars", "_"}


class _Untold(Exception):
    """The code reaches its names in a way that cannot be read off it."""


class _Binding(NamedTuple):
    cell: int
    is_an_import: bool


def reached(before: Sequence[str], after: Sequence[str], wanted: set[int]) -> set[int] | None:
    """The cells that must run, with those `wanted`. None, for all, if more than steps changed."""
    if len(before) != len(after):
        return None
    edited = {k for k, source in enumerate(after) if source != before[k]}
    try:
        if any(_without_steps(before[k]) != _without_steps(after[k]) for k in edited):
            return None
        needs, always = _needs(after)
    except (SyntaxError, RecursionError, _Untold):
        return None
    found, fresh = set[int](), edited | wanted | always
    while fresh:
        found |= fresh
        fresh = set[int]().union(*(needs[cell] for cell in fresh)) - found
    return found


class _Stepless(ast.NodeTransformer):
    def visit_Call(self, node: ast.Call) -> ast.AST:
        if isinstance(node.func, ast.Attribute) and node.func.attr in _STEPS:
            return self.visit(node.func.value)  # type: ignore[no-any-return]
        return self.generic_visit(node)


def _without_steps(source: str) -> str:
    return ast.dump(_Stepless().visit(ast.parse(source)))


def _needs(sources: Sequence[str]) -> tuple[dict[int, set[int]], set[int]]:
    """For each cell, those that must run if it does; and the cells that change a module."""
    needs: dict[int, set[int]] = defaultdict(set)
    bindings: dict[str, set[_Binding]] = defaultdict(set)  # that may be in force
    waiting: dict[str, set[int]] = defaultdict(set)  # the cells whose functions read it when called
    always = set()

    def link(cell: int, binding: _Binding) -> None:
        needs[cell].add(binding.cell)
        if not binding.is_an_import:
            needs[binding.cell].add(cell)

    for cell, source in enumerate(sources):
        for statement in ast.parse(source).body:
            names = _names(statement)
            if names.read - _BUILT_IN - names.bound - {k for k, known in bindings.items() if known}:
                raise _Untold
            for name in names.read | names.read_later:
                for binding in bindings[name]:
                    link(cell, binding)
            for name in names.read_later:
                waiting[name].add(cell)
            if any(one.is_an_import for name in _changed(statement) for one in bindings[name]):
                always.add(cell)
            own = _Binding(cell, isinstance(statement, ast.Import | ast.ImportFrom))
            for name in names.bound:
                bindings[name] = {own} if name in names.surely_bound else bindings[name] | {own}
                for reader in waiting[name]:
                    link(reader, own)
    if any(not bindings[name] for name in waiting.keys() - _BUILT_IN):
        raise _Untold
    return needs, always


class _Names(NamedTuple):
    """The global names of one statement."""

    read: set[str]
    read_later: set[str]  # in the body of a function
    bound: set[str]
    surely_bound: set[str]


def _names(statement: ast.stmt) -> _Names:
    for node in ast.walk(statement):
        if isinstance(node, ast.Global) or (isinstance(node, ast.alias) and node.name == "*"):
            raise _Untold
    top = symtable.symtable(ast.unparse(statement), "<cell>", "exec")
    bound = {one.get_name() for one in top.get_symbols() if one.is_assigned() or one.is_imported()}
    read = {one.get_name() for one in top.get_symbols() if one.is_referenced()}
    later = set[str]()
    for inner in top.get_children():
        is_eager = inner.get_name() in ("listcomp", "setcomp", "dictcomp")
        later |= set(_read_in(inner, itself=not is_eager))
        read |= set(_read_in(inner, itself=True)) if is_eager else set()
    match statement:
        case ast.Import() | ast.ImportFrom():
            return _Names(read, later, bound, bound)
        case ast.FunctionDef(name) | ast.ClassDef(name):
            return _Names(read, later, bound, {name})
        case ast.Assign(targets):
            return _Names(read, later, bound, set(_stored(*targets)))
        case ast.For(target, values):
            own = set(_stored(target)) - {getattr(node, "id", "") for node in ast.walk(values)}
            return _Names((read | bound) - own, later, bound, set())
    return _Names(read | bound, later, bound, set())


def _read_in(scope: symtable.SymbolTable, itself: bool) -> Iterator[str]:
    """The global names of the scopes within this one, and perhaps its own."""
    if itself:
        yield from (one.get_name() for one in scope.get_symbols() if one.is_global())
    for inner in scope.get_children():
        yield from _read_in(inner, itself=True)


def _stored(*targets: ast.expr) -> Iterator[str]:
    for node in (node for target in targets for node in ast.walk(target)):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id


def _changed(statement: ast.stmt) -> Iterator[str]:
    """The names to whose attributes or items it assigns."""
    for node in ast.walk(statement):
        if isinstance(node, ast.Attribute | ast.Subscript) and not isinstance(node.ctx, ast.Load):
            yield from (part.id for part in ast.walk(node.value) if isinstance(part, ast.Name))
