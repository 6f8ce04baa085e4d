"""Code for whatever binds a name: sums and products, sums over states, tables, substitution."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial, reduce
from itertools import product
from operator import add, mul
from typing import TYPE_CHECKING

from everystep.checker import limits
from everystep.checker.evaluator import branches, lookup
from everystep.checker.evaluator.dense import Matrix, Value
from everystep.checker.evaluator.errors import Empty
from everystep.checker.evaluator.numbers import largest, smallest
from everystep.checker.evaluator.runtime import Code, Local, Locals, Machine, code
from everystep.checker.language import tree as t
from everystep.checker.language.shapes import SCALAR, Shape
from everystep.checker.language.theory import Array, Definition
from everystep.checker.language.verdicts import LimitReached, Malformed

if TYPE_CHECKING:
    from everystep.checker.evaluator.compiler import Compiler

LOOP_COST = 8


def _looping(machine: Machine, run: Callable[[], Value], parts: list[Code], *bound: int) -> Code:
    """Code that binds these registers and counts its own work."""
    return machine.cached(Code(run, LOOP_COST, code(run, parts).reads.difference(bound)))


def estimating(machine: Machine, run: Callable[[], Value], parts: list[Code], bound: int) -> Code:
    """The same for an integral, a series or a limit."""
    return machine.estimate(Code(run, LOOP_COST, code(run, parts).reads - {bound}))


def _summed(machine: Machine, terms: list[Value]) -> Value:
    if type(terms[0]) is Matrix:
        machine.spend(len(terms) * (terms[0].count + 6))
    return reduce(add, terms)


def reduction(compiler: Compiler, expr: t.Reduce, scope: Locals) -> Code:
    machine, registers = compiler.machine, compiler.machine.registers
    register = compiler.counter(expr.index, scope)
    inside = {**scope, expr.index: Local(register, SCALAR, True)}
    span, body = compiler.bounds(expr.low, expr.high, scope), compiler.value(expr.body, inside)
    where = branches.condition(compiler, expr.where, inside) if expr.where else None
    zero = compiler.value_as(t.ZERO, compiler.shape(expr, scope), scope)
    term, holds, cost = body.run, where and where.run, body.cost + (where.cost if where else 0)
    finishes: dict[str, Callable[[list[Value]], Value]] = {
        "sum": lambda terms: _summed(machine, terms) if terms else zero.run(),
        "product": lambda terms: reduce(mul, terms, machine.one),
        "max": largest,
        "min": smallest,
    }
    finish = finishes[expr.reduction]

    def plain_sum() -> Value:
        indices, total = span.run(), None
        machine.repeat(max(0, indices.stop - indices.start), cost)
        for registers[register] in indices:
            total = term() if total is None else total + term()
        return machine.zero if total is None else total

    def run() -> Value:
        indices, terms = span.run(), []
        machine.repeat(max(0, indices.stop - indices.start), cost)
        for registers[register] in indices:
            if holds is None or holds():
                terms.append(term())
        return finish(terms)

    is_plain = expr.reduction == "sum" and not where and compiler.shape(expr, scope) == SCALAR
    parts = [span, body, zero, *([where] if where else [])]
    loop = plain_sum if is_plain else run
    if compiler.is_varied:  # a definition that it uses may have a sum with the same register
        loop = partial(with_register, machine, register, None, loop)
    return _looping(machine, loop, parts, register)


def table(compiler: Compiler, expr: t.Table, scope: Locals) -> Code:
    machine, shaped = compiler.machine, lookup.shaper(compiler.shape(expr, scope))
    own = [machine.register() for _ in expr.axes]
    indices = {i: Local(k, SCALAR, True) for (i, _), k in zip(expr.axes, own, strict=True)}
    body = compiler.value(expr.body, {**scope, **indices})
    lengths = [compiler.length(size, scope) for _, size in expr.axes]

    def run() -> Value:
        sizes, flat = [length.run() for length in lengths], []
        for place in lookup.places(machine, sizes):
            machine.spend(body.cost + 3)
            for register, index in zip(own, place, strict=True):
                machine.registers[register] = index
            flat.append(body.run())
        return shaped(flat, sizes[-1])

    return _looping(machine, run, [body, *lengths], *own)


def with_register(
    machine: Machine, register: int, content: object, run: Callable[[], Value]
) -> Value:
    """Run with a register changed, and put it back whatever happens."""
    before = machine.registers[register]
    machine.registers[register] = content
    try:
        return run()
    finally:
        machine.registers[register] = before


def _without(scope: Locals, name: str) -> Locals:
    return {other: local for other, local in scope.items() if other != name}


def at(compiler: Compiler, expr: t.At, scope: Locals) -> Code:
    machine = compiler.machine
    if not isinstance(compiler.theory.names[expr.name], Array | Definition):
        return _at_integer(compiler, expr, scope)
    quantity = compiler.quantity(expr.name)
    value = compiler.value_as(expr.value, compiler.shape(t.Ref(expr.name), {}), scope)
    body = compiler.value(expr.body, _without(scope, expr.name))

    def run() -> Value:
        content = quantity.set_to(quantity.entries_of(value.run()))
        return with_register(machine, quantity.register, content, body.run)

    machine.rebound.add(quantity.register)
    reads = value.reads | (body.reads - {quantity.register})
    return machine.cached(Code(run, LOOP_COST + value.cost + body.cost, reads))


def _at_integer(compiler: Compiler, expr: t.At, scope: Locals) -> Code:
    """A size or an index is set where it is written; the axes of arrays stay as they are."""
    machine, register = compiler.machine, compiler.machine.value_register()
    value = compiler.value(expr.value, scope)
    body = compiler.value(expr.body, {**scope, expr.name: Local(register, SCALAR)})
    whole = code(lambda: with_register(machine, register, value.run(), body.run), [value, body])
    return whole._replace(reads=whole.reads - {register})


class Bound:
    """A body with a name bound. Definitions see the name too, if it is declared with that shape.

    The value of an index is a Python integer.
    """

    def __init__(
        self,
        compiler: Compiler,
        name: str,
        shape: Shape,
        body: t.Expr,
        scope: Locals,
        is_index: bool = False,
    ) -> None:
        machine = self.machine = compiler.machine
        self.quantity = compiler.quantity(name) if _is_declared(compiler, name, shape) else None
        self._is_index = is_index
        if self.quantity:
            self.register, inside = self.quantity.register, _without(scope, name)
        else:
            self.register = machine.register() if is_index else machine.value_register()
            inside = {**scope, name: Local(self.register, shape, is_index)}
        self.code = compiler.value(body, inside)
        machine.rebound.add(self.register)

    def content(self, value: Value) -> object:
        """What the register holds while the name has this value."""
        if not self.quantity:
            return value
        value = self.machine.number(value) if self._is_index else value
        return self.quantity.set_to(self.quantity.entries_of(value))

    def at(self, value: Value) -> Value:
        self.machine.spend(self.code.cost)
        content = self.content(value) if self.quantity else value
        return with_register(self.machine, self.register, content, self.code.run)


def state_sum(compiler: Compiler, expr: t.StateSum, scope: Locals) -> Code:
    machine = compiler.machine
    shape = Shape(compiler.shapes.size(expr.size or t.ONE), t.ONE)
    length = compiler.length(expr.size or t.ONE, scope)
    bound = Bound(compiler, expr.name, shape, expr.body, scope)
    quantity, register, body = bound.quantity, bound.register, bound.code
    zero = compiler.value_as(t.ZERO, compiler.shape(expr, scope), scope)
    kind, registers, term = (quantity, shape == SCALAR, expr.values), machine.registers, body.run

    def terms_of(states: list[object]) -> list[Value]:
        terms = []
        for registers[register] in states:
            terms.append(term())
        return terms

    def run() -> Value:
        # Sums over the same states share them, and so share whatever is cached for each state.
        key = (kind, size := length.run())
        if key not in machine.states:
            states = _states(machine, shape, size, expr.values)
            machine.states[key] = list(map(bound.content, states))
        machine.repeat(len(machine.states[key]), body.cost + 2)
        terms = with_register(machine, register, None, partial(terms_of, machine.states[key]))
        return _summed(machine, terms) if terms else zero.run()

    return _looping(machine, run, [length, body, zero], register)


def _is_declared(compiler: Compiler, name: str, shape: Shape) -> bool:
    if not isinstance(compiler.theory.names.get(name), Array | Definition):
        return False
    try:
        return compiler.shapes.of(t.Ref(name)) == shape
    except Malformed:  # a family has no shape
        return False


def _states(machine: Machine, shape: Shape, size: int, values: tuple[int, ...]) -> list[Value]:
    if size < 1:
        raise Empty()
    if size > limits.STATES or len(values) ** size > limits.STATES:
        raise LimitReached(f"the limit of {limits.STATES:,} states in one sum was reached")
    machine.repeat(len(values) ** size, 2 * size + 8)
    numbers = [machine.integers[value] for value in values]
    shaped = lookup.shaper(shape)
    return [shaped(state, 1) for state in product(numbers, repeat=size)]
