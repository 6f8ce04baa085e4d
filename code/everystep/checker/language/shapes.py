"""Shapes, and the errors that need no numbers: stray names and operands that do not fit."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from everystep.checker.language import tree as t
from everystep.checker.language.text import plain_name, text
from everystep.checker.language.theory import (
    Array,
    Definition,
    Function,
    Random,
    Recurrence,
    Size,
    Theory,
    linear,
)
from everystep.checker.language.tree import ONE, ZERO, Expr
from everystep.checker.language.verdicts import Malformed


class Shape(NamedTuple):
    """Rows and columns. Equal sizes are equal trees, and 1 is always `ONE`."""

    rows: Expr
    columns: Expr

    @property
    def axes(self) -> tuple[Expr, ...]:
        """The sizes of the indices that pick out an entry."""
        if self.columns == ONE:
            return () if self.rows == ONE else (self.rows,)
        return (self.columns,) if self.rows == ONE else (self.rows, self.columns)

    @property
    def transposed(self) -> Shape:
        return Shape(self.columns, self.rows)

    def __str__(self) -> str:
        if self == SCALAR:
            return "a scalar"
        return "×".join(f"({text(n)})" if isinstance(n, t.Add) else text(n) for n in self)


SCALAR = Shape(ONE, ONE)
Bound = Mapping[str, Shape]


class Shapes:
    """Finds shapes in a theory. `bound` gives those of the parameters and indices in scope."""

    def __init__(self, theory: Theory) -> None:
        self.theory = theory
        self._known: dict[object, Shape] = {}
        self._sizes: dict[Expr, Expr] = {}
        self._checked: set[str] = set()

    def of(self, expr: Expr, bound: Bound | None = None) -> Shape:
        """The shape of an expression; raises `Malformed` if it has none."""
        key: object = expr
        if bound and not expr.free.isdisjoint(bound):
            key = expr, frozenset([item for item in bound.items() if item[0] in expr.free])
        if (shape := self._known.get(key)) is None:
            shape = self._known[key] = self._infer(expr, bound or {})
        return shape

    def check(self, statement: t.Node, bound: Bound | None = None) -> None:
        """Raise `Malformed` unless every part of a claim or condition fits."""
        if isinstance(statement, t.Relation):
            self.compared(statement, bound)
        elif isinstance(statement, t.Independent):
            self._random(*(ref for group in statement.groups for ref in group))
        else:
            for child in statement.children:
                self.check(child, bound)

    def compared(self, relation: t.Relation, bound: Bound | None = None) -> Shape:
        """The shape that the two sides of a relation share."""
        left, right = self.of(relation.left, bound), self.of(relation.right, bound)
        if left != right and ZERO not in (relation.left, relation.right):
            raise Malformed(f"the left side is {left} and the right side is {right}")
        return right if relation.left == ZERO else left

    def axes(self, name: str, bound: Bound | None = None) -> tuple[Expr | None, ...]:
        """The size of each index that a name can take. It may use one of `own_indices`."""
        if bound and name in bound:
            return bound[name].axes
        match self.theory.names.get(name):
            case None:
                raise Malformed(f"{plain_name(name)} is neither declared nor bound")
            case Function():
                raise Malformed(f"the function {plain_name(name)} is used without its arguments")
            case Array(_, axes):
                return tuple(axis and self.size(axis) for axis in axes)
            case Size(indexed=True):
                return (None,)
            case Recurrence(axes=own_axes):
                return (None, *map(self.size, own_axes))
            case Definition(_, indices) as definition:
                own = tuple(size and self.size(size) for _, size in indices)
                return own + self.of_body(definition).axes
        return ()

    def own_indices(self, name: str) -> tuple[str, ...]:
        """What a declaration calls its leading indices."""
        match self.theory.names.get(name):
            case Array(index=str(index)) | Recurrence(index=index):
                return (index,)
            case Definition(_, indices):
                return tuple(index for index, _ in indices)
        return ()

    def axes_at(self, ref: t.Ref, bound: Bound | None = None) -> tuple[Expr | None, ...]:
        """The axes of its name, given its indices: those of W[l + 1] are L, n[l + 1] and n[l]."""
        axes = self.axes(ref.name, bound)
        if bound and ref.name in bound:
            return axes
        return tuple(size and self._size_at(size, ref) for size in axes)

    def _size_at(self, size: Expr, ref: t.Ref) -> Expr:
        own = self.own_indices(ref.name)
        if size.free.isdisjoint(own):
            return size
        if not size.free.isdisjoint(own[len(ref.indices) :]):
            raise Malformed(f"{plain_name(ref.name)} needs its index, on which its size depends")
        return self.size(t.substitute(size, dict(zip(own, ref.indices, strict=False))))

    def of_body(self, definition: Definition) -> Shape:
        return self.of(definition.body, {index: SCALAR for index, _ in definition.indices})

    def size(self, size: Expr) -> Expr:
        """One spelling for each size, so that n + 1 and 1 + n are the same."""
        if (standard := self._sizes.get(size)) is None:
            standard = self._sizes[size] = self._standard(size)
        return standard

    def _standard(self, size: Expr) -> Expr:
        counts: Counter[Expr] = Counter()
        for part, count in linear(size, self.theory.names).items():
            counts[part.map(self.size) if isinstance(part, t.Ref) else part] += count
        terms = sorted(counts.items(), key=lambda term: (term[0] == ONE, text(term[0])))
        parts = [
            t.number(count)
            if part == ONE
            else part
            if count == 1
            else t.Mul((t.number(count), part))
            for part, count in terms
            if count
        ]
        return t.Add(tuple(parts)) if len(parts) > 1 else parts[0] if parts else ZERO

    def acts_by_entry(self, call: t.Call, bound: Bound | None = None) -> bool:
        """Whether this is a function of one scalar applied to each entry of a matrix."""
        function = self._function(call)
        shapes = [self.of(argument, bound) for argument in call.arguments]
        if len(shapes) != 1 or shapes[0] == SCALAR:
            return False
        if call.primes or function.body is None:
            return bool(call.primes)
        as_a_whole, as_scalar = self._tried(function, shapes[0]), self._tried(function, SCALAR)
        return as_scalar == SCALAR and (
            as_a_whole is None or self._branches_on(function, shapes[0])
        )

    def _tried(self, function: Function, argument: Shape) -> Shape | None:
        with suppress(Malformed):
            return self._result(function, [argument])
        return None

    def _branches_on(self, function: Function, argument: Shape) -> bool:
        """Whether it would compare a whole matrix, as ReLU's z < 0 does: that means each entry."""
        assert function.body is not None
        for node in function.body.walk():
            if isinstance(node, t.Relation):
                with suppress(Malformed):
                    if self.compared(node, {function.parameters[0]: argument}) != SCALAR:
                        return True
        return False

    def _infer(self, expr: Expr, bound: Bound) -> Shape:
        match expr:
            case t.Num() | t.Pi() | t.Infinity():
                return SCALAR
            case t.Ref():
                return self._reference(expr, bound)
            case t.Call():
                return self._call(expr, bound)
            case t.Apply(function, arguments):
                if len(arguments) != t.FUNCTIONS.get(function):
                    raise Malformed(f"{function} cannot take {len(arguments)} arguments")
                wide = [part for part in arguments if self.of(part, bound) != SCALAR]
                return self._alike(wide or arguments, bound, f"take the {function} of")
            case t.Add(terms):
                return self._alike(terms, bound, "add")
            case t.Hadamard(left, right):
                return self._alike((left, right), bound, "multiply entry by entry")
            case t.Mul(factors):
                return self.product([self.of(factor, bound) for factor in factors], expr)
            case t.Div(numerator, denominator):
                self._scalars(bound, "a denominator", denominator)
                return self.of(numerator, bound)
            case t.Pow(base, exponent):
                self._scalars(bound, "an exponent", exponent)
                shape = self._square(base, bound, "a power")
                if shape != SCALAR and not self._counts(exponent, bound):
                    raise Malformed(f"the power of the matrix {text(base)} must be a whole number")
                return shape
            case t.Reduce(reduction, index, low, high, body, where):
                self._scalars(bound, "a bound", low, high)
                inside = {**bound, index: SCALAR}
                if where:
                    self.check(where, inside)
                if reduction != "sum":
                    self._scalars(inside, f"the body of a {reduction}", body)
                return self._outside(expr, self.of(body, inside))
            case t.Integral(name, low, high, body, size):
                self._scalars(bound, "a bound", low, high)
                return self.of(body, {**bound, name: Shape(self.size(size or ONE), ONE)})
            case t.Limit(name, point, body):
                self._scalars(bound, "the point of a limit", point)
                return self._outside(expr, self.of(body, {**bound, name: SCALAR}))
            case t.Expectation(body, given):
                self._random(*given)
                return self.of(body, bound)
            case t.StateSum(name, size, body):
                return self.of(body, {**bound, name: Shape(self.size(size or ONE), ONE)})
            case t.At(body, name, value):
                whole_shape = self.of(t.Ref(name))
                if value != ZERO and (shape := self.of(value, bound)) != whole_shape:
                    raise Malformed(f"{plain_name(name)} is {whole_shape}, its new value {shape}")
                return self.of(body, {**bound, name: whole_shape})
            case t.Cases(branches, otherwise):
                for _, condition in branches:
                    self.check(condition, bound)
                return self._alike([*(value for value, _ in branches), otherwise], bound, "mix")
            case t.Indicator(condition):
                self.check(condition, bound)
                return SCALAR
            case t.Derivative():
                return self._derivative(expr, bound)
        return self._matrix(expr, bound)

    def _outside(self, binder: t.Binder, shape: Shape) -> Shape:
        """The shape of a binder's body, which must be one and the same throughout."""
        for part in (part for size in shape for part in size.walk()):
            if isinstance(part, t.Ref) and part.indices and part.free.intersection(binder.bound):
                raise Malformed(f"the terms of {text(binder)} differ in shape: each is {shape}")
        return shape

    def _random(self, *refs: t.Ref) -> None:
        for ref in refs:
            if ref.indices or not isinstance(self.theory.names.get(ref.name), Random):
                raise Malformed(f"{text(ref)} is not the name of a random variable")

    def _check_recurrence(self, recurrence: Recurrence) -> None:
        """Its first values and its step must have the shape that it declares."""
        if recurrence.name in self._checked:
            return
        self._checked.add(recurrence.name)
        name, index = recurrence.name, recurrence.index
        start = recurrence.high if recurrence.backward else recurrence.low
        if start is None:
            raise Malformed(f"{plain_name(name)} runs backward, so it needs a last index")
        direction = -1 if recurrence.backward else 1
        values: list[tuple[Expr, Expr, Bound]] = [
            (t.Add((start, t.number(direction * k))), value, {})
            for k, value in enumerate(recurrence.first)
        ]
        try:
            for place, value, bound in (*values, (t.Ref(index), recurrence.step, {index: SCALAR})):
                own = t.Ref(name, (self.size(place),))
                self.compared(t.Relation("=", own, value), bound)
        except Malformed as error:
            self._checked.remove(name)
            self._known.clear()  # some were found on the strength of it
            raise Malformed(f"in the recurrence for {plain_name(name)}, {error}") from None

    def _matrix(self, expr: Expr, bound: Bound) -> Shape:
        match expr:
            case t.Transpose(matrix):
                return self.of(matrix, bound).transposed
            case t.Trace(matrix) | t.Det(matrix):
                self._square(matrix, bound, "a trace or a determinant")
                return SCALAR
            case t.Norm(matrix):
                self.of(matrix, bound)
                return SCALAR
            case t.Diag(matrix):
                if len(axes := self.of(matrix, bound).axes) == 1:
                    return Shape(axes[0], axes[0])
                return Shape(self._square(matrix, bound, "a diagonal").rows, ONE)
            case t.Identity(size):
                return Shape(self.size(size), self.size(size))
            case t.Grid(rows):
                if len({len(row) for row in rows}) != 1 or not rows[0]:
                    raise Malformed("the rows of a matrix differ in length")
                self._scalars(bound, "an entry", *(entry for row in rows for entry in row))
                return Shape(t.number(len(rows)), t.number(len(rows[0])))
            case t.Table(table_axes, body) if len(table_axes) in (1, 2):
                self._scalars({**bound, **{i: SCALAR for i, _ in table_axes}}, "an entry", body)
                return Shape(*(*(self.size(size) for _, size in table_axes), ONE)[:2])
            case t.Entry(matrix, indices):
                self._scalars(bound, "an index", *indices)
                shape = self.of(matrix, bound)
                if not max(len(shape.axes), 1) <= len(indices) <= 2:
                    raise Malformed(f"{text(matrix)} is {shape} and has {len(indices)} indices")
                return SCALAR
        raise Malformed(f"{text(expr)} is not an expression")

    @staticmethod
    def product(shapes: list[Shape], expr: Expr) -> Shape:
        """Left to right; a row times a column is a scalar wherever it stands."""
        open_factors: list[Shape] = []
        for shape in shapes:
            while open_factors and shape != SCALAR and open_factors[-1].columns == shape.rows:
                shape = Shape(open_factors.pop().rows, shape.columns)
            if shape != SCALAR:
                open_factors.append(shape)
        if len(open_factors) > 1:
            first, second = open_factors[:2]
            raise Malformed(f"cannot multiply {first} by {second} in {text(expr)}")
        return open_factors[0] if open_factors else SCALAR

    def _reference(self, ref: t.Ref, bound: Bound) -> Shape:
        self._scalars(bound, "an index", *ref.indices)
        axes, name = self.axes_at(ref, bound), plain_name(ref.name)
        declared = None if ref.name in bound else self.theory.names[ref.name]
        if ref.name in bound and not ref.indices:
            return bound[ref.name]
        if isinstance(declared, Definition) and len(ref.indices) == len(declared.indices):
            return Shape(*(self._size_at(size, ref) for size in self.of_body(declared)))
        if isinstance(declared, Recurrence):
            self._check_recurrence(declared)
        if len(ref.indices) > len(axes):
            raise Malformed(f"{text(ref)} has too many indices: {name} takes {len(axes)}")
        rest = axes[len(ref.indices) :]
        known = [size for size in rest if size is not None]
        if len(rest) > 2 or len(known) < len(rest):
            raise Malformed(f"{name} is used without its index")
        return Shape(*(*known, ONE, ONE)[:2])

    def _function(self, call: t.Call) -> Function:
        function, name = self.theory.names.get(call.name), plain_name(call.name)
        if not isinstance(function, Function):
            raise Malformed(f"{name} is not a function")
        wanted, given = len(function.parameters), len(call.arguments)
        if given != wanted:
            raise Malformed(f"{name} takes {wanted} argument{'s' * (wanted != 1)}, not {given}")
        return function

    def _call(self, call: t.Call, bound: Bound) -> Shape:
        function = self._function(call)
        if call.primes and (len(call.arguments) != 1 or self._result(function, [SCALAR]) != SCALAR):
            raise Malformed(f"the prime in {text(call)} needs a scalar function of one scalar")
        shapes = [self.of(argument, bound) for argument in call.arguments]
        return shapes[0] if self.acts_by_entry(call, bound) else self._result(function, shapes)

    def _result(self, function: Function, arguments: list[Shape]) -> Shape:
        if function.body is None:
            return SCALAR
        return self.of(function.body, dict(zip(function.parameters, arguments, strict=True)))

    def _derivative(self, derivative: t.Derivative, bound: Bound) -> Shape:
        body, variable = self.of(derivative.body, bound), self.of(derivative.variable, bound)
        if derivative.transposed:
            variable = variable.transposed
        if SCALAR in (body, variable):
            return body if variable == SCALAR else variable
        if len(body.axes) > 1 or len(variable.axes) > 1:
            raise Malformed(f"{text(derivative)} is no matrix: it is {body} by {variable}")
        if body.columns == ONE == variable.rows:
            return Shape(body.rows, variable.columns)
        return Shape(variable.axes[0], body.axes[0])

    def _alike(self, parts: tuple[Expr, ...] | list[Expr], bound: Bound, verb: str) -> Shape:
        first, *others = [part for part in parts if part != ZERO] or [ZERO]
        shape = self.of(first, bound)
        for other in others:
            if (unlike := self.of(other, bound)) != shape:
                raise Malformed(
                    f"cannot {verb} {text(first)} ({shape}) and {text(other)} ({unlike})"
                )
        return shape

    def _square(self, matrix: Expr, bound: Bound, what: str) -> Shape:
        shape = self.of(matrix, bound)
        if shape.rows != shape.columns:
            raise Malformed(f"{what} needs a square matrix, and {text(matrix)} is {shape}")
        return shape

    def _counts(self, expr: Expr, bound: Bound) -> bool:
        """Whether it is made of whole numbers, sizes and indices alone."""
        match expr:
            case t.Num(value):
                return value.denominator == 1
            case t.Add(parts) | t.Mul(parts):
                return all(self._counts(part, bound) for part in parts)
            case t.Ref(name, ()):
                is_real = isinstance(self.theory.names.get(name), Array | Definition)
                return name in bound or not is_real
        return False

    def _scalars(self, bound: Bound, role: str, *parts: Expr) -> None:
        for part in parts:
            if (shape := self.of(part, bound)) != SCALAR:
                raise Malformed(f"{role} must be a scalar, and {text(part)} is {shape}")
