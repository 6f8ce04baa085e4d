"""One change at a time to the body of a NumPy function: operator, constant, transpose or axis."""

import ast
import copy
import inspect
import pkgutil
import sysconfig
import textwrap
from collections import Counter
from typing import NamedTuple

from everystep.models._checks import declarations

OPERATORS = {
    ast.Add: [ast.Sub],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Div, ast.Add],
    ast.Div: [ast.Mult],
    ast.Pow: [ast.Mult],
    ast.MatMult: [ast.Mult],
}
COMPARISONS = {
    ast.Lt: [ast.LtE, ast.Gt],
    ast.LtE: [ast.Lt, ast.GtE],
    ast.Gt: [ast.GtE, ast.Lt],
    ast.GtE: [ast.Gt, ast.LtE],
    ast.Eq: [ast.NotEq],
    ast.NotEq: [ast.Eq],
}


class Mutant(NamedTuple):
    """`change` reads `before -> after`, and `source` is the whole changed function."""

    function: str
    kind: str
    change: str
    source: str

    def __str__(self):
        return f"{self.function.removeprefix('everystep.models.')}: {self.change}"


def own_function(name):
    """The undecorated function of this full name; None for a library's or a notebook's own."""
    if name.startswith("__main__.") or "<" in name:
        return None
    function = inspect.unwrap(pkgutil.resolve_name(name))
    libraries = tuple(sysconfig.get_path(kind) for kind in ("stdlib", "purelib", "platlib"))
    is_own = inspect.isfunction(function) and not inspect.getfile(function).startswith(libraries)
    return function if is_own else None


def with_callees(names):
    """These functions, the book's own that their bodies name, and so on."""
    found, waiting = set(), list(names)
    while waiting:
        if (name := waiting.pop()) not in found and (function := own_function(name)):
            found.add(name)
            for _, node in _places(_definition(function)):
                if inspect.isfunction(callee := _named(node, function.__globals__)):
                    waiting.append(f"{callee.__module__}.{callee.__qualname__}")
    return found


def _named(node, names):
    if isinstance(node, ast.Attribute) and inspect.ismodule(module := _named(node.value, names)):
        return getattr(module, node.attr, None)
    return names.get(node.id) if isinstance(node, ast.Name) else None


def mutants(name):
    """Every mutant of a function. A change that reads like an earlier one is numbered."""
    function = own_function(name)
    definition, seen = _definition(function), Counter()
    matrices = _matrices(function)
    for parent, node in list(_places(definition)):
        for kind, changed in _changes(node, matrices):
            if ast.dump(changed) == ast.dump(node):  # as when the two sides of w @ w are swapped
                continue
            # A bare number or name says little, so it is shown in its surroundings.
            is_bare = isinstance(node, ast.Constant | ast.Name)
            shown = parent if is_bare and isinstance(parent, ast.expr | ast.keyword) else node
            change = f"{ast.unparse(shown)} -> {_written(shown, node, changed)}"
            seen[change] += 1
            change += f" ({seen[change]})" if seen[change] > 1 else ""
            yield Mutant(name, kind, change, _written(definition, node, changed))


def install(name, source):
    """Give the function this body. All who imported it see the change; its listing does not."""
    (code,) = filter(inspect.iscode, compile(source, "<mutant>", "exec").co_consts)
    function = own_function(name)
    old = function.__code__
    function.__code__ = code.replace(co_filename=old.co_filename, co_firstlineno=old.co_firstlineno)


def watch(name, called):
    """From now on, each call of the function adds its name to the set `called`."""
    function = own_function(name)
    definition = _definition(function)
    definition.body.insert(0, ast.parse(f"_called_functions.add({name!r})").body[0])
    function.__globals__["_called_functions"] = called
    install(name, ast.unparse(definition))


def _definition(function):
    """Its parameters and body: no decorator, default, docstring or annotation is a formula."""
    definition = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
    definition.decorator_list, definition.returns = [], None
    arguments = definition.args
    arguments.defaults, arguments.kw_defaults = [], [None] * len(arguments.kwonlyargs)
    for parameter in ast.walk(arguments):
        if isinstance(parameter, ast.arg):
            parameter.annotation = None
    if ast.get_docstring(definition):
        del definition.body[0]
    return definition


def _matrices(function):
    """The parameters that its `Shapes:` line makes matrices, and not symmetric ones."""
    return {
        name
        for name, declared in declarations(function).items()
        if len(declared.axes) == 2
        and not declared.axes[0].startswith("...")
        and declared.domain not in ("coupling", "mask")
    }


def _places(parent):
    """Each (parent, node) in reading order, outside annotations and guards against bad input."""
    for node in ast.iter_child_nodes(parent):
        if not _is_guard(node) and node is not getattr(parent, "annotation", None):
            if not (isinstance(parent, ast.Attribute) and isinstance(node, ast.Name)):
                yield parent, node
            yield from _places(node)


def _is_guard(node):
    """A refusal is no part of a formula. The models' own tests cover those."""
    is_lone_if = isinstance(node, ast.If) and not node.orelse
    return isinstance(node.body[0] if is_lone_if else node, ast.Raise)


def _changes(node, matrices):
    match node:
        case ast.BinOp(op=op) | ast.AugAssign(op=op):
            for other in OPERATORS.get(type(op), []):
                yield "operator", _with(node, op=other())
            if isinstance(node, ast.BinOp) and isinstance(op, ast.MatMult):
                yield "transpose", _with(node, left=node.right, right=node.left)
        case ast.UnaryOp(ast.USub() | ast.Not(), operand):
            yield "operator", operand
        case ast.Compare(ops=[op]):
            for other in COMPARISONS.get(type(op), []):
                yield "operator", _with(node, ops=[other()])
        case ast.Constant(bool(value)):
            yield "constant", ast.Constant(not value)
        case ast.Constant(int(value) | float(value)):
            yield "constant", ast.Constant(value + 1)
            yield "constant", ast.Constant(value - 1)
        case ast.Attribute(value, "T"):
            yield "transpose", value
        case ast.Name(name, ast.Load()) if name in matrices:
            yield "transpose", ast.Attribute(node, "T", ast.Load())
        case ast.Call(callee, [left, right]) if ast.unparse(callee).endswith("outer"):
            yield "transpose", _with(node, args=[right, left])
        case ast.keyword("axis", axis):
            yield "axis", _with(node, value=ast.Constant(-1 if ast.unparse(axis) == "0" else 0))
            yield "axis", _with(node, value=ast.Constant(None))
        case ast.Subscript(slice=ast.Tuple([*leading, first, second]) as axes):
            yield "axis", _with(node, slice=_with(axes, elts=[*leading, second, first]))


def _with(node, **fields):
    changed = copy.copy(node)
    vars(changed).update(fields)
    return changed


def _written(tree, old, new):
    """The tree as source, with `new` in the place of `old`."""
    if isinstance(new, ast.Constant) and isinstance(new.value, int | float) and new.value < 0:
        new = ast.UnaryOp(ast.USub(), ast.Constant(-new.value))  # so that it gets its brackets
    return ast.unparse(copy.deepcopy(tree, {id(old): new}))
