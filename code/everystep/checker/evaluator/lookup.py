"""Looking up names: arrays, definitions, sizes, and whatever a binder has bound."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from itertools import product
from math import prod
from operator import itemgetter
from typing import TYPE_CHECKING, Any

from everystep.checker.evaluator.dense import Matrix, Value, dot
from everystep.checker.evaluator.duals import Number
from everystep.checker.evaluator.errors import Empty, OutOfRange, Undefined
from everystep.checker.evaluator.numbers import middle
from everystep.checker.evaluator.points import Place, contains
from everystep.checker.evaluator.runtime import Code, Entries, Local, Locals, Machine, code
from everystep.checker.language import tree as t
from everystep.checker.language.shapes import SCALAR, Shape
from everystep.checker.language.text import plain_name, text
from everystep.checker.language.theory import Array, Definition, Domain

if TYPE_CHECKING:
    from everystep.checker.evaluator.compiler import Compiler

Change = Callable[[Entries], Entries]
Find = Callable[[Place], Number]


class Quantity:
    """An array, a definition or a recurrence. Its register changes wherever it is set or nudged."""

    register: int
    entries: Code

    def __init__(self, compiler: Compiler, name: str) -> None:
        self.name, self.machine = name, compiler.machine
        self.axes = compiler.shapes.axes(name)
        own = compiler.shapes.own_indices(name)
        is_ragged = any(axis and not axis.free.isdisjoint(own) for axis in self.axes)
        self._leading = [self.machine.register() for _ in own] if is_ragged else []
        scope = {i: Local(k, SCALAR, True) for i, k in zip(own, self._leading, strict=False)}
        self._lengths = [axis and compiler.integer(axis, scope) for axis in self.axes]
        self._ends = [(k, length.run) for k, length in enumerate(self._lengths) if length]

    def length(self, axis: int, start: Place) -> int | None:
        """Of one axis, which may depend on the indices before it. None if it has no end."""
        self._enter(start)
        return length.run() if (length := self._lengths[axis]) else None

    def open_lengths(self, start: Code, given: int) -> Code:
        """Code for the lengths of the axes that so many indices leave open."""
        lengths = [length for length in self._lengths[given:] if length]

        def run() -> list[int]:
            if self._leading:
                self._enter(start.run())
            return [length.run() for length in lengths]

        whole = code(run, lengths, 0)
        return whole._replace(reads=whole.reads.difference(self._leading) | start.reads)

    def _enter(self, start: Place) -> None:
        for register, index in zip(self._leading, start, strict=False):
            self.machine.registers[register] = index

    def changed(self, change: Change) -> object:
        """What its register must hold for its entries to be changed so."""
        raise NotImplementedError

    def set_to(self, entries: Entries) -> object:
        """What its register must hold for it to have these entries."""
        raise NotImplementedError

    def entries_of(self, value: Value) -> Entries:
        """A value of the same shape, ready to take its place."""
        entries = Entries(partial(self._entry_of, value))
        if not self.axes:  # an integral does this at each node, and then reads them all
            entries[()] = value
        elif len(self.axes) == 1 and type(value) is Matrix:
            for k, number in enumerate(value.flat, 1):
                entries[k,] = number
        return entries

    def _entry_of(self, value: Value, place: Place) -> Number:
        self.check(place)
        return entry(value, place, self.name) if type(value) is Matrix else value

    def check(self, place: Place) -> None:
        if self._leading:
            self._enter(place)
        for position, length in self._ends:
            if not 1 <= place[position] <= length():
                axes = "×".join(text(axis) if axis else "any" for axis in self.axes)
                raise _outside(plain_name(self.name), place, axes)


class Unknown(Quantity):
    """An array. Its register holds its entries."""

    def __init__(self, compiler: Compiler, array: Array) -> None:
        super().__init__(compiler, array.name)
        drawing = partial(self.machine.drawing, self.name)
        self.register = self.machine.holding(
            array_entries(self, array, drawing, self.machine.table)
        )
        self.entries = self.machine.read(self.register)

    def changed(self, change: Change) -> Entries:
        return change(self.machine.registers[self.register])

    def set_to(self, entries: Entries) -> Entries:
        return entries


def array_entries(
    quantity: Quantity,
    array: Array,
    drawing: Callable[[Domain], Find],
    table: Callable[[Find], Entries] = Entries,
) -> Entries:
    """Entries with the structure that the array is declared to have, from free ones."""
    machine, check, is_square = quantity.machine, quantity.check, len(array.axes) >= 2
    draw = drawing(Domain.POSITIVE if array.positive_definite and not is_square else array.domain)

    def plain(place: Place) -> Number:
        check(place)
        return draw(place)

    if not (is_square and (array.symmetric or array.zero_diagonal or array.positive_definite)):
        return table(plain if array.axes else draw)

    # The triangular L in LLᵀ, which reaches every positive definite matrix.
    diagonal = drawing(Domain.POSITIVE)
    below = drawing(Domain.REAL) if array.domain is Domain.REAL else diagonal
    factor = table(lambda place: (diagonal if place[-1] == place[-2] else below)(place))

    def structured(place: Place) -> Number:
        check(place)
        *family, row, column = place
        if array.zero_diagonal and row == column:
            return machine.zero
        if array.symmetric and row < column:
            return drawn[(*family, column, row)]
        if not array.positive_definite:
            return draw(place)
        if column < 1:
            raise Undefined("the rows of a positive definite matrix count from 1")
        machine.repeat(column, 4)
        value = dot(*([factor[(*family, i, k + 1)] for k in range(column)] for i in (row, column)))
        if not contains(array.domain, middle(value)):
            raise Undefined(
                f"no positive definite {plain_name(array.name)} was found in its domain"
            )
        return value

    drawn = table(structured)
    return drawn


class Derived(Quantity):
    """A quantity that is made from others. Its register holds the changes to it, in order."""

    def __init__(self, compiler: Compiler, name: str) -> None:
        super().__init__(compiler, name)
        self.register = self.machine.holding(())

    def own_entries(self) -> Entries:
        """Before any change."""
        raise NotImplementedError

    def changed(self, change: Change) -> tuple[Change, ...]:
        return (*self.machine.registers[self.register], change)

    def set_to(self, entries: Entries) -> tuple[Change, ...]:
        return (lambda _: entries,)

    def changed_entries(self) -> Entries:
        entries = self.own_entries()
        for change in self.machine.registers[self.register]:
            entries = change(entries)
        return entries


class Defined(Derived):
    """A definition."""

    def __init__(self, compiler: Compiler, definition: Definition) -> None:
        super().__init__(compiler, definition.name)
        machine = self.machine
        scope = {i: Local(machine.register(), SCALAR, True) for i, _ in definition.indices}
        self._indices = [scope[index].register for index, _ in definition.indices]
        self._body = compiler.value(definition.body, scope)
        reads = self._body.reads.difference(self._indices) | {self.register}
        self.entries = machine.cached(Code(self.changed_entries, 4, reads))

    def own_entries(self) -> Entries:
        return Entries(self._find)

    def _find(self, place: Place) -> Number:
        self.check(place)
        self.machine.spend(self._body.cost + 8)
        for register, index in zip(self._indices, place, strict=False):
            self.machine.registers[register] = index
        value, rest = self._body.run(), place[len(self._indices) :]
        return entry(value, rest, self.name) if rest else value


def _outside(name: str, place: Sequence[int], size: str) -> OutOfRange:
    listed = ", ".join(map(str, place))
    return OutOfRange(f"{name}[{listed}] lies outside {name}, whose size is {size}")


def entry(matrix: Matrix, place: Place, name: str) -> Number:
    flat = matrix.flat
    if len(place) == 1:
        if 1 <= place[0] <= len(flat):
            return flat[place[0] - 1]
        raise _outside(plain_name(name), place, str(len(flat)))
    row, column = place
    if not (1 <= row <= matrix.height and 1 <= column <= matrix.width):
        raise _outside(plain_name(name), place, f"{matrix.height}×{matrix.width}")
    return flat[(row - 1) * matrix.width + column - 1]


def place_of(compiler: Compiler, indices: Sequence[t.Expr], scope: Locals) -> Code:
    """Code for a tuple of indices."""
    parts = [compiler.integer(index, scope) for index in indices]
    registers, held = compiler.machine.registers, [part.register for part in parts]
    if len(parts) > 1 and None not in held:
        return code(partial(itemgetter(*held), registers), parts, 0)
    match [part.run for part in parts]:
        case []:
            return Code(tuple, 0)
        case [only]:
            return code(lambda: (only(),), parts, 0)
        case [first, second]:
            return code(lambda: (first(), second()), parts, 0)
    return code(lambda: tuple([part.run() for part in parts]), parts)


def places(machine: Machine, lengths: Sequence[int]) -> Sequence[Place]:
    """Every place in an array with these axes, row by row."""
    if lengths and min(lengths) < 1:
        raise Empty()
    machine.repeat(prod(lengths), 1, "entries in a matrix")
    return _places(tuple(lengths))


@lru_cache(maxsize=64)
def _places(lengths: tuple[int, ...]) -> Sequence[Place]:
    return tuple(product(*[range(1, length + 1) for length in lengths]))


def reference(compiler: Compiler, ref: t.Ref, scope: Locals) -> Code:
    machine = compiler.machine
    if compiler.is_integer(ref, scope):
        integer = compiler.integer(ref, scope)
        return code(lambda: machine.integers[integer.run()], [integer], 2)
    place = place_of(compiler, ref.indices, scope)
    if ref.name in scope:
        return _local(compiler, ref, scope, place)
    quantity, shaped = compiler.quantity(ref.name), shaper(compiler.shape(ref, scope))
    entries, where = quantity.entries.run, place.run
    if len(ref.indices) == len(quantity.axes):
        return code(_look_up(compiler, quantity, ref, scope, place), [quantity.entries, place], 0)
    lengths = quantity.open_lengths(place, len(ref.indices))

    def gather() -> Value:
        table, start, sizes = entries(), where(), lengths.run()
        return shaped([table[start + rest] for rest in places(machine, sizes)], sizes[-1])

    return machine.cached(code(gather, [quantity.entries, place, lengths], 15))


def _look_up(
    compiler: Compiler, quantity: Quantity, ref: t.Ref, scope: Locals, place: Code
) -> Callable[[], Number]:
    """The commonest operation of all, so its commonest forms read their registers directly."""
    registers, own = compiler.machine.registers, quantity.entries.register
    entries, where = quantity.entries.run, place.run
    match own, *(compiler.integer(index, scope).register for index in ref.indices):
        case int(array), int(i):
            return lambda: registers[array][registers[i],]
        case int(array), int(i), int(j):
            return lambda: registers[array][registers[i], registers[j]]
        case (int(array),):
            return lambda: registers[array][()]
        case None, int(i):
            return lambda: entries()[registers[i],]
    return lambda: entries()[where()]


def shaper(shape: Shape) -> Callable[[Sequence[Number], int], Value]:
    """Makes a value of this shape from its entries, row by row, and its last axis's length."""
    if shape == SCALAR:
        return lambda flat, width: flat[0]
    return (lambda flat, width: Matrix(flat, 1)) if shape.columns == t.ONE else Matrix


def _local(compiler: Compiler, ref: t.Ref, scope: Locals, place: Code) -> Code:
    local = scope[ref.name]
    held = compiler.machine.read(local.register)
    if not ref.indices:
        return held
    if len(ref.indices) == len(local.shape.axes):
        registers, register, where = compiler.machine.registers, local.register, place.run
        index = compiler.integer(ref.indices[0], scope).register
        if index is not None and len(ref.indices) == 1:
            return code(_of_vector(registers, register, index, ref.name), [held, place], 3)
        return code(lambda: entry(registers[register], where(), ref.name), [held, place], 3)

    def row() -> Matrix:
        matrix, start = held.run(), place.run()
        compiler.machine.spend(4 * matrix.width)
        return Matrix([entry(matrix, (*start, k + 1), ref.name) for k in range(matrix.width)], 1)

    return compiler.machine.cached(code(row, [held, place]))


def _of_vector(registers: list[Any], vector: int, index: int, name: str) -> Callable[[], Number]:
    """An energy reads its states so, in its innermost loop."""

    def run() -> Number:
        matrix, position = registers[vector], registers[index]
        if 0 < position <= matrix.count:
            return matrix.flat[position - 1]
        return entry(matrix, (position,), name)

    return run
