"""Small dense matrices of any kind of number."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from operator import add, mul
from typing import TypeAlias

from flint import arb, arb_mat

from everystep.checker.evaluator.duals import Dual, Number
from everystep.checker.evaluator.errors import Undefined
from everystep.checker.evaluator.newton import dot_with_gradient
from everystep.checker.evaluator.numbers import like, middle, sign_of

Value: TypeAlias = Number  # where the shape is a scalar's; else a Matrix
_WORTH_ARB = 3  # the least side at which Arb's product repays the copying


class Matrix:
    """At least one row and one column. It never changes, and is cached by its identity."""

    __slots__ = ("count", "flat", "height", "width")

    def __init__(self, flat: Sequence[Number], width: int) -> None:
        self.flat = flat  # row by row
        self.count, self.height, self.width = len(flat), len(flat) // width, width

    @staticmethod
    def of(rows: Sequence[Sequence[Number]]) -> Matrix:
        return Matrix([x for row in rows for x in row], len(rows[0]))

    @property
    def rows(self) -> list[Sequence[Number]]:
        if self.height == 1:
            return [self.flat]
        return [self.flat[start : start + self.width] for start in range(0, self.count, self.width)]

    @property
    def columns(self) -> list[Sequence[Number]]:
        if self.width == 1:
            return [self.flat]
        return [self.flat[start :: self.width] for start in range(self.width)]

    def map(self, function: Callable[[Number], Number]) -> Matrix:
        return Matrix(list(map(function, self.flat)), self.width)

    def combine(self, function: Callable[[Number, Number], Number], other: Matrix) -> Matrix:
        return Matrix(list(map(function, self.flat, other.flat)), self.width)

    def transposed(self) -> Matrix:
        if self.width == 1 or self.height == 1:
            return Matrix(self.flat, self.height)
        return Matrix.of(self.columns)

    def diagonal(self) -> Sequence[Number]:
        return self.flat[:: self.width + 1]

    def __add__(self, other: Matrix) -> Matrix:
        return self.combine(add, other)

    def __matmul__(self, other: Matrix) -> Matrix:
        if self.width == 1:
            return Matrix([x * y for x in self.flat for y in other.flat], other.width)
        kinds = {*map(type, self.flat), *map(type, other.flat)}
        if kinds == {arb} and min(self.height, self.width, other.width) >= _WORTH_ARB:
            return Matrix((self._in_arb() * other._in_arb()).entries(), other.width)
        is_solving = Dual in kinds and kinds <= {arb, Dual} and _have_gradients(self, other)
        multiply, columns = dot_with_gradient if is_solving else dot, other.columns
        return Matrix([multiply(row, one) for row in self.rows for one in columns], other.width)

    def _in_arb(self) -> arb_mat:
        return arb_mat(self.height, self.width, list(self.flat))


def _have_gradients(*matrices: Matrix) -> bool:
    """Whether the solver alone moves their entries."""
    duals = (x for matrix in matrices for x in matrix.flat if type(x) is Dual)
    return all(not x.tag and type(x.value) is arb for x in duals)


def entries(value: Value) -> Sequence[Number]:
    """Row by row; a scalar has one."""
    return value.flat if type(value) is Matrix else [value]


def dot(left: Iterable[Number], right: Iterable[Number]) -> Number:
    return reduce(add, map(mul, left, right))


def diagonal_matrix(diagonal: Sequence[Number]) -> Matrix:
    zero, size = like(diagonal[0], 0), len(diagonal)
    return Matrix.of([[zero] * k + [x] + [zero] * (size - k - 1) for k, x in enumerate(diagonal)])


def identity_like(matrix: Matrix) -> Matrix:
    return diagonal_matrix([like(matrix.flat[0], 1)] * matrix.height)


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
    return Matrix.of([row[size:] for row in rows])


def determinant(matrix: Matrix) -> Number:
    """By Bird's algorithm: it never divides, so it has a derivative at a singular matrix too."""
    columns, current = matrix.columns, matrix.rows
    for _ in range(matrix.height - 1):
        below, following = like(current[0][0], 0), []
        for k in reversed(range(matrix.height)):
            row = [-below, *current[k][k + 1 :]]
            following.append([dot(row, column[k:]) for column in columns])
            below = below + current[k][k]
        current = list(reversed(following))
    return current[0][0] if matrix.height % 2 else -current[0][0]


def matrix_power(matrix: Matrix, count: int) -> Matrix:
    if count < 0:
        return matrix_power(inverse(matrix), -count)
    if count <= 1:
        return matrix if count else identity_like(matrix)
    half = matrix_power(matrix, count // 2)
    return half @ half @ matrix if count % 2 else half @ half
