"""From a tree to closures, once for each claim."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import prod
from typing import Any

from everystep.checker.evaluator import (
    algebra,
    applications,
    branches,
    derivatives,
    expectations,
    infinite,
    integrals,
    lookup,
    loops,
    plans,
    recurrences,
)
from everystep.checker.evaluator.dense import Matrix, Value
from everystep.checker.evaluator.duals import Number
from everystep.checker.evaluator.errors import Undefined
from everystep.checker.evaluator.numbers import rounded_down, whole
from everystep.checker.evaluator.runtime import Code, Locals, Machine, Role, Site, code
from everystep.checker.evaluator.spaces import Space
from everystep.checker.language import tree as t
from everystep.checker.language.caching import cached_property
from everystep.checker.language.shapes import SCALAR, Shape, Shapes
from everystep.checker.language.text import plain_name
from everystep.checker.language.theory import (
    Array,
    Definition,
    Index,
    Random,
    Recurrence,
    Size,
    Theory,
)
from everystep.checker.language.verdicts import Malformed

WORTH_CACHING = 24  # operations

_RULES: dict[type, Callable[[Compiler, Any, Locals], Code]] = {
    t.Num: algebra.literal,
    t.Pi: algebra.pi,
    t.Ref: lookup.reference,
    t.Call: applications.call,
    t.Apply: applications.built_in,
    t.Add: algebra.total,
    t.Mul: algebra.product,
    t.Div: algebra.quotient,
    t.Pow: algebra.power,
    t.Infinity: infinite.infinity,
    t.Reduce: infinite.reduction,
    t.Expectation: expectations.expectation,
    t.Limit: infinite.limit,
    t.Integral: integrals.integral,
    t.StateSum: loops.state_sum,
    t.At: loops.at,
    t.Table: loops.table,
    t.Cases: branches.cases,
    t.Indicator: branches.indicator,
    t.Derivative: derivatives.derivative,
    t.Transpose: algebra.transpose,
    t.Trace: algebra.trace,
    t.Det: algebra.det,
    t.Norm: algebra.norm,
    t.Hadamard: algebra.hadamard,
    t.Diag: algebra.diag,
    t.Identity: algebra.identity,
    t.Grid: algebra.grid,
    t.Entry: algebra.entry,
}


class Compiler:
    """Compiles expressions of one theory for one machine. Equal subtrees share their code."""

    def __init__(
        self, theory: Theory, nodes: Sequence[t.Node], space: Space, is_varied: bool = False
    ) -> None:
        """`nodes` are all that it is expected to meet, but for variants of them if `is_varied`."""
        self._space, self.is_varied = space, is_varied
        self._counters: dict[object, int] = {}
        self.theory = theory
        self.estimates = any(map(plans.is_estimate, nodes))
        self.reaches_infinity = any(isinstance(node, t.Infinity) for node in nodes)
        self.shapes = Shapes(theory)
        self.machine = Machine()
        self.functions: dict[object, applications.Body] = {}
        self._values: dict[object, Code] = {}
        self.quantities: dict[str, lookup.Quantity] = {}
        self._sizes: dict[str, Code] = {}
        self._indices: dict[str, int] = {}
        self._expected: set[t.Node | str] = set()  # nodes and names that call for no estimate

    @cached_property
    def chance(self) -> expectations.Chance:
        return expectations.Chance(self, self._space)

    def discard(self) -> None:
        """Untie the code, which would otherwise wait for a costly search for garbage."""
        self.machine.registers.clear()
        for part in (*self.quantities.values(), self.machine, self):
            vars(part).clear()

    def expect(self, expr: t.Expr) -> None:
        """Code that an integral may run must be watched, so what was compiled without goes."""
        if not self.estimates and self._calls_for_estimate(expr):
            self.estimates = True
            for compiled in (self.functions, self._values, self.quantities):
                compiled.clear()

    def _calls_for_estimate(self, expr: t.Expr) -> bool:
        """A sample is asked about hundreds of expressions that share most of their parts."""
        stack: list[t.Node] = [expr]
        if not self._expected.issuperset(expr.free):
            stack = plans.nodes_under(self.theory, [expr])
            self._expected.update(expr.free)
        while stack:
            if (node := stack.pop()) not in self._expected:
                if plans.is_estimate(node):
                    return True
                self._expected.add(node)
                stack += node.children
        return False

    def value(self, expr: t.Expr, scope: Locals) -> Code:
        """Code for a number if the shape is a scalar's, else for a matrix."""
        key: object = expr
        if scope and not expr.free.isdisjoint(scope):
            key = expr, frozenset([item for item in scope.items() if item[0] in expr.free])
        if (made := self._values.get(key)) is None:
            self.shape(expr, scope)
            made = _RULES[type(expr)](self, expr, scope)
            if made.cost > WORTH_CACHING:
                made = self.machine.cached(made)
            self._values[key] = made
        return made

    def value_as(self, expr: t.Expr, shape: Shape, scope: Locals) -> Code:
        """The same, where 0 may stand for a zero of this shape."""
        if expr != t.ZERO or shape == SCALAR:
            return self.value(expr, scope)
        machine = self.machine
        rows, columns = (self.length(size, scope) for size in shape)

        def zeros() -> Value:
            count = len(lookup.places(machine, (rows.run(), columns.run())))
            return Matrix([machine.zero] * count, columns.run())

        return machine.cached(code(zeros, [rows, columns]))

    def watching(
        self, function: Callable[..., Number], role: Role, watched: Callable[..., Number]
    ) -> Callable[..., Number]:
        """The same function, which shows `watched` of its arguments to any integral around it."""
        machine, site = self.machine, Site(role)

        def apply(*arguments: Number) -> Number:
            if machine.watched is not None:
                machine.watched[site].append(watched(*arguments))
            return function(*arguments)

        return apply if self.estimates else function

    def shape(self, expr: t.Expr, scope: Locals) -> Shape:
        return self.shapes.of(expr, self.bound(scope) if scope else None)

    @staticmethod
    def bound(scope: Locals) -> dict[str, Shape]:
        return {name: local.shape for name, local in scope.items()}

    def quantity(self, name: str) -> lookup.Quantity:
        if name not in self.quantities:
            match self.theory.names.get(name):
                case Random() as array:
                    self.quantities[name] = expectations.Sampled(self, array)
                case Array() as array:
                    self.quantities[name] = lookup.Unknown(self, array)
                case Definition() as definition:
                    self.quantities[name] = lookup.Defined(self, definition)
                case Recurrence():
                    recurrences.compile_circle(self, name)
                case _:
                    raise Malformed(f"{plain_name(name)} is neither an array nor a definition")
        return self.quantities[name]

    def index_register(self, name: str) -> int:
        """Where the value of a free index is kept."""
        if name not in self._indices:
            self._indices[name] = self.machine.register()
        return self._indices[name]

    def counter(self, index: str, scope: Locals) -> int:
        """The register for the index of a sum. Variants of a sum share it, and so their parts."""
        if not self.is_varied:
            return self.machine.register()
        if (key := (index, *scope.items())) not in self._counters:
            self._counters[key] = self.machine.register()
        return self._counters[key]

    def is_integer(self, expr: t.Expr, scope: Locals) -> bool:
        """Whether it only adds and multiplies sizes, indices and whole numbers."""
        match expr:
            case t.Num(value):
                return value.denominator == 1
            case t.Ref(name) if name in scope:
                return scope[name].is_index
            case t.Ref(name):
                return isinstance(self.theory.names.get(name), Size | Index)
            case t.Add(parts) | t.Mul(parts):
                return all(self.is_integer(part, scope) for part in parts)
        return False

    def integer(self, expr: t.Expr, scope: Locals) -> Code:
        """Code for a Python integer, to use as an index."""
        if not self.is_integer(expr, scope):
            number = self.value(expr, scope)
            return code(lambda: _index(number.run()), [number], 3)
        match expr:
            case t.Num(value):
                return Code(int(value).__index__, 0)
            case t.Ref(name) if name in scope:
                return self.machine.read(scope[name].register)
            case t.Ref(name) if isinstance(self.theory.names[name], Index):
                return self.machine.read(self.index_register(name))
            case t.Ref(name, (index,)):
                return self._width(name, self.integer(index, scope))
            case t.Ref(name):
                if name not in self._sizes:
                    machine = self.machine
                    self._sizes[name] = machine.steady(lambda: machine.point.sizes[name])
                return self._sizes[name]
        parts = [self.integer(part, scope) for part in expr.fields[0]]
        combine = sum if isinstance(expr, t.Add) else prod
        return code(lambda: combine([part.run() for part in parts]), parts)

    def bounds(self, low: t.Expr, high: t.Expr, scope: Locals) -> Code:
        """Code for the range of the integers from `low` to `high`."""
        below, last = self._floor(t.negate(low), scope), self._floor(high, scope)
        if isinstance(low, t.Num) and low.value.denominator == 1:
            first, highest = int(low.value), last.run
            return code(lambda: range(first, highest() + 1), [last])
        return code(lambda: range(-below.run(), last.run() + 1), [below, last])

    def length(self, size: t.Expr, scope: Locals) -> Code:
        """Code for the length of an axis, where no binder hides a declared size."""
        is_size = (Size, Definition)
        visible = {k: v for k, v in scope.items() if type(self.theory.names.get(k)) not in is_size}
        return self.integer(size, visible)

    def _width(self, name: str, index: Code) -> Code:
        machine, size = self.machine, self.theory.names[name]
        assert isinstance(size, Size)

        def run() -> int:
            if (key := (name, index.run())) not in machine.widths:
                machine.widths[key] = machine.point.width(size, key[1])
            return machine.widths[key]

        return code(run, [index])

    def _floor(self, expr: t.Expr, scope: Locals) -> Code:
        if self.is_integer(expr, scope):
            return self.integer(expr, scope)
        number = self.value(expr, scope)
        return code(lambda: rounded_down(number.run()), [number], 6)


def _index(number: Value) -> int:
    index = whole(number)
    if index is None:
        raise Undefined("an index is not a whole number")
    return index
