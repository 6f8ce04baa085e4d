"""Looking up names: arrays, definitions, sizes, and whatever a binder has bound."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import product
from math import prod
from typing import TYPE_CHECKING, Any

from everystep.checker import tree as t
from everystep.checker.evaluator.errors import OutOfRange, Undefined
from everystep.checker.evaluator.machine import Code, Entries, Local, Machine, Scope, code
from everystep.checker.evaluator.matrices import Matrix, Value, dot
from everystep.checker.evaluator.numbers import Number, middle
from everystep.checker.evaluator.points import Place, contains
from everystep.checker.shapes import SCALAR, Shape
from everystep.checker.text import plain_name, text
from everystep.checker.theory import Array, Definition, Domain

if TYPE_CHECKING:
    from everystep.checker.evaluator.compiler import Compiler

Change = Callable[[Entries], Entries]


class Quantity:
    """An array or a definition. Its register changes wherever it is set or nudged."""

    register: int
    entries: Code

    def __init__(self, compiler: Compiler, name: str) -> None:
        self.name, self.machine = name, compiler.machine
        self.axes = compiler.shapes.axes(name)
        self.lengths = [compiler.integer(axis, {}) if axis else None for axis in self.axes]

    def changed(self, change: Change) -> Any:
        """What its register must hold for its entries to be changed so."""
        raise NotImplementedError

    def set_to(self, entries: Entries) -> Any:
        """What its register must hold for it to have these entries."""
        raise NotImplementedError

    def entries_of(self, value: Value) -> Entries:
        """A value of the same shape, ready to take its place."""

        def find(place: Place) -> Number:
            self.check(place)
            if type(value) is not Matrix:
                return value
            return entry(value, place if len(place) == 2 else along(value, place[0]), self.name)

        return Entries(find)

    def check(self, place: Place) -> None:
        for index, length in zip(place, self.lengths, strict=True):
            if length and not 1 <= index <= length.run():
                axes = "×".join(text(axis) if axis else "any" for axis in self.axes)
                raise _outside(plain_name(self.name), place, axes)


class Unknown(Quantity):
    """An array. Its register holds its entries."""

    def __init__(self, compiler: Compiler, array: Array) -> None:
        super().__init__(compiler, array.name)
        self.array = array
        self.register = self.machine.register(self._drawn)
        self.entries = self.machine.read(self.register)

    def changed(self, change: Change) -> Entries:
        return change(self.machine.registers[self.register])

    def set_to(self, entries: Entries) -> Entries:
        return entries

    def _drawn(self) -> Entries:
        array, machine = self.array, self.machine
        factor = Entries(self._factor)

        def find(place: Place) -> Number:
            self.check(place)
            if len(place) >= 2:
                *family, row, column = place
                if array.zero_diagonal and row == column:
                    return machine.zero
                if array.symmetric and row < column:
                    return drawn[(*family, column, row)]
                if array.positive_definite:
                    return self._gram(factor, tuple(family), row, column)
            elif array.positive_definite:
                return machine.draw((array.name, place), Domain.POSITIVE)
            return machine.draw((array.name, place), array.domain)

        drawn = Entries(find)
        return drawn

    def _factor(self, place: Place) -> Number:
        """An entry of the triangular L in LLᵀ, which reaches every positive definite matrix."""
        is_free = place[-1] != place[-2] and self.array.domain is Domain.REAL
        return self.machine.draw((self.name, place), Domain.REAL if is_free else Domain.POSITIVE)

    def _gram(self, factor: Entries, family: Place, row: int, column: int) -> Number:
        if column < 1:
            raise Undefined("the rows of a positive definite matrix count from 1")
        self.machine.repeat(column, 4)
        rows = ([factor[(*family, i, k + 1)] for k in range(column)] for i in (row, column))
        value = dot(*rows)
        if not contains(self.array.domain, middle(value)):
            raise Undefined(f"no positive definite {plain_name(self.name)} was found in its domain")
        return value


class Defined(Quantity):
    """A definition. Its register holds the changes that are made to its entries, in order."""

    def __init__(self, compiler: Compiler, definition: Definition) -> None:
        super().__init__(compiler, definition.name)
        machine = self.machine
        scope = {i: Local(machine.register(), SCALAR, True) for i, _ in definition.indices}
        self._indices = [scope[index].register for index, _ in definition.indices]
        self._body = compiler.value(definition.body, scope)
        self.register = machine.register(tuple)
        reads = self._body.reads.difference(self._indices) | {self.register}
        self.entries = machine.cached(Code(self._entries, 4, reads))

    def changed(self, change: Change) -> tuple[Change, ...]:
        return (*self.machine.registers[self.register], change)

    def set_to(self, entries: Entries) -> tuple[Change, ...]:
        return (lambda _: entries,)

    def _entries(self) -> Entries:
        entries = Entries(self._find)
        for change in self.machine.registers[self.register]:
            entries = change(entries)
        return entries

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


def along(vector: Matrix, index: int) -> Place:
    """The row and column of an entry of a vector or a row."""
    return (index, 1) if vector.width == 1 else (1, index)


def entry(matrix: Matrix, place: Place, name: str) -> Number:
    row, column = place if len(place) == 2 else along(matrix, place[0])
    if not (1 <= row <= matrix.height and 1 <= column <= matrix.width):
        size = f"{matrix.height}×{matrix.width}" if len(place) == 2 else str(matrix.count)
        raise _outside(plain_name(name), place, size)
    return matrix.rows[row - 1][column - 1]


def place_of(compiler: Compiler, indices: Sequence[t.Expr], scope: Scope) -> Code:
    """Code for a tuple of indices."""
    parts = [compiler.integer(index, scope) for index in indices]
    match [part.run for part in parts]:
        case []:
            return Code(tuple, 0)
        case [only]:
            return code(lambda: (only(),), parts, 0)
        case [first, second]:
            return code(lambda: (first(), second()), parts, 0)
    return code(lambda: tuple([part.run() for part in parts]), parts)


def places(machine: Machine, lengths: Sequence[int]) -> list[Place]:
    """Every place in an array with these axes, row by row."""
    if min(lengths, default=1) < 1:
        raise Undefined("an array has no entries")
    machine.repeat(prod(lengths), 2, "entries in a matrix")
    return list(product(*(range(1, length + 1) for length in lengths)))


def reference(compiler: Compiler, ref: t.Ref, scope: Scope) -> Code:
    machine = compiler.machine
    if compiler.is_integer(ref, scope):
        integer = compiler.integer(ref, scope)
        return code(lambda: machine.number(integer.run()), [integer], 2)
    place = place_of(compiler, ref.indices, scope)
    if ref.name in scope:
        return _local(compiler, ref, scope[ref.name], place)
    quantity, shape = compiler.quantity(ref.name), compiler.shape(ref, scope)
    entries, where = quantity.entries.run, place.run
    if len(ref.indices) == len(quantity.axes):
        return code(lambda: entries()[where()], [quantity.entries, place], 0)
    lengths = [length for length in quantity.lengths[len(ref.indices) :] if length]

    def gather() -> Value:
        table, start, sizes = entries(), where(), [length.run() for length in lengths]
        return shaped([table[start + rest] for rest in places(machine, sizes)], shape, sizes[-1])

    return machine.cached(code(gather, [quantity.entries, place, *lengths], 15))


def shaped(flat: Sequence[Number], shape: Shape, width: int) -> Value:
    """Entries, row by row, as a value of this shape; `width` counts if it has columns."""
    if shape == SCALAR:
        return flat[0]
    return Matrix.filled(flat, 1 if shape.columns == t.ONE else width)


def _local(compiler: Compiler, ref: t.Ref, local: Local, place: Code) -> Code:
    held = compiler.machine.read(local.register)
    if not ref.indices:
        return held
    if len(ref.indices) == len(local.shape.axes):
        return code(lambda: entry(held.run(), place.run(), ref.name), [held, place], 4)

    def row() -> Matrix:
        matrix, start = held.run(), place.run()
        compiler.machine.spend(4 * matrix.width)
        return Matrix([[entry(matrix, (*start, k + 1), ref.name)] for k in range(matrix.width)])

    return compiler.machine.cached(code(row, [held, place]))
