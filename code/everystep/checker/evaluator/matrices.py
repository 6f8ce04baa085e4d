"""Small dense matrices of any kind of number."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from operator import add, mul
from typing import Any, TypeAlias

from everystep.checker.evaluator.errors import Undefined
from everystep.checker.evaluator.numbers import Number, like, middle, sign_of

Value: TypeAlias = Any  # a Number where the shape is a scalar's, else a Matrix


class Matrix:
    """At least one row and one column. It never changes, and is cached by its identity."""

    __slots__ = ("rows",)

    def __init__(self, rows: Sequence[Sequence[Number]]) -> None:
        self.rows = rows

    @staticmethod
    def filled(entries: Sequence[Number], width: int) -> Matrix:
        """Row by row."""
        return Matrix([entries[start : start + width] for start in range(0, len(entries), width)])

    @property
    def height(self) -> int:
        return len(self.rows)

    @property
    def width(self) -> int:
        return len(self.rows[0])

    @property
    def count(self) -> int:
        return len(self.rows) * len(self.rows[0])

    def map(self, function: Callable[[Number], Number]) -> Matrix:
        return Matrix([list(map(function, row)) for row in self.rows])

    def combine(self, function: Callable[[Number, Number], Number], other: Matrix) -> Matrix:
        pairs = zip(self.rows, other.rows, strict=True)
        return Matrix([list(map(function, mine, theirs)) for mine, theirs in pairs])

    def transposed(self) -> Matrix:
        return Matrix(list(zip(*self.rows, strict=True)))

    def diagonal(self) -> list[Number]:
        return [row[k] for k, row in enumerate(self.rows)]

    def __add__(self, other: Matrix) -> Matrix:
        return self.combine(add, other)

    def __matmul__(self, other: Matrix) -> Matrix:
        columns = list(zip(*other.rows, strict=True))
        return Matrix([[dot(row, column) for column in columns] for row in self.rows])


def entries(value: Value) -> list[Number]:
    """Row by row; a scalar has one."""
    return [x for row in value.rows for x in row] if type(value) is Matrix else [value]


def dot(left: Iterable[Number], right: Iterable[Number]) -> Number:
    return reduce(add, map(mul, left, right))


def diagonal_matrix(diagonal: Sequence[Number]) -> Matrix:
    zero, size = like(diagonal[0], 0), len(diagonal)
    return Matrix([[zero] * k + [x] + [zero] * (size - k - 1) for k, x in enumerate(diagonal)])


def identity_like(matrix: Matrix) -> Matrix:
    return diagonal_matrix([like(matrix.rows[0][0], 1)] * matrix.height)


def inverse(matrix: Matrix) -> Matrix:
    """By Gauss-Jordan elimination with partial pivoting."""
    size, identity = matrix.height, identity_like(matrix)
    rows = [[*row, *unit] for row, unit in zip(matrix.rows, identity.rows, strict=True)]
    for k in range(size):
        _, best = max((abs(middle(rows[i][k])), i) for i in range(k, size))
        rows[k], rows[best] = rows[best], rows[k]
        if not sign_of(rows[k][k]):
            raise Undefined("it inverts a singular matrix")
        scale = 1 / rows[k][k]
        pivot = [x * scale for x in rows[k]]
        rows = [
            pivot if i == k else [x - row[k] * y for x, y in zip(row, pivot, strict=True)]
            for i, row in enumerate(rows)
        ]
    return Matrix([row[size:] for row in rows])


def determinant(matrix: Matrix) -> Number:
    """By Bird's algorithm: it never divides, so it has a derivative at a singular matrix too."""
    columns, current = matrix.transposed().rows, matrix.rows
    for _ in range(matrix.height - 1):
        below, following = like(current[0][0], 0), []
        for k in reversed(range(matrix.height)):
            row = [-below, *current[k][k + 1 :]]
            following.append([dot(row, column[k:]) for column in columns])
            below = below + current[k][k]
        current = following[::-1]
    return current[0][0] if matrix.height % 2 else -current[0][0]


def matrix_power(matrix: Matrix, count: int) -> Matrix:
    if count < 0:
        return matrix_power(inverse(matrix), -count)
    if count <= 1:
        return matrix if count else identity_like(matrix)
    half = matrix_power(matrix, count // 2)
    return half @ half @ matrix if count % 2 else half @ half
