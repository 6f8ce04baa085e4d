"""A seeded point with ordinary values, at which any expression can be evaluated."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from fractions import Fraction
from typing import Any

from flint import arb, fmpq

from everystep.checker import limits
from everystep.checker.evaluator.dense import Matrix, entries
from everystep.checker.evaluator.duals import Number
from everystep.checker.evaluator.errors import OutOfRange, TooClose, Unsatisfiable
from everystep.checker.evaluator.numbers import (
    PRECISION,
    as_fraction,
    ball,
    fraction,
    middle,
    precision,
)
from everystep.checker.evaluator.plans import Sizes, together
from everystep.checker.evaluator.points import Key, Place, Point, Style, at_sizes, noise
from everystep.checker.evaluator.ranges import Indices, Ranges
from everystep.checker.evaluator.runtime import Code
from everystep.checker.evaluator.setting import Setting
from everystep.checker.language import tree as t
from everystep.checker.language.text import plain_name
from everystep.checker.language.theory import Array, Size, Theory
from everystep.checker.language.verdicts import Budget, Malformed

ATTEMPTS = 24
EXTRA_BITS = 10  # so that a double integral too can be held against floats


def draw(
    theory: Theory,
    exprs: Sequence[t.Node],
    seed: int = 0,
    sizes: Mapping[str, int] | None = None,
    given: Mapping[str, Any] | None = None,
    positive: bool = False,
) -> Sample:
    """A point for these expressions that meets the assumptions, or `Unsatisfiable`.

    Sizes that are not given are drawn unequal. `given` pins arrays to numbers or nested lists.
    `positive` draws only positive values, where logarithms and roots are likelier to exist.
    """
    setting = Setting(theory, exprs, is_varied=True)
    return _drawn(setting, seed, sizes or {}, given or {}, positive)


def _drawn(
    setting: Setting, seed: int, sizes: Mapping[str, int], given: Mapping[str, Any], positive: bool
) -> Sample:
    theory = setting.theory
    fixed: dict[Key, fmpq] = {}
    for name, values in given.items():
        fixed |= _as_drawn(theory.names.get(name), dict(_flat(name, values, ())))
    every_size = [size for size in theory.names.values() if isinstance(size, Size)]
    for size in every_size:
        if sizes.get(size.name, size.least) < size.least:
            raise Unsatisfiable(f"{plain_name(size.name)} must be at least {size.least}")
    for attempt in range(ATTEMPTS):
        setting.machine.budget = Budget(limits.WORK_PER_STEP, "operations at one point")
        wanted = _unequal(every_size, list(setting.sizes.least), noise(seed, attempt)) | dict(sizes)
        if (near := setting.sizes.near(wanted, keep=sizes)) is None:
            continue
        style = Style.POSITIVE if positive or attempt % 4 == 3 else Style.ORDINARY
        point = Point(wanted | near, noise("sample", seed, attempt), style, fixed=fixed)
        with _evaluating(point):
            settled = setting.solver.settle(point, fixed) if setting.demands else point
        if settled is not None:
            return Sample(setting, settled)
    raise Unsatisfiable(f"no point was found that meets the assumptions{at_sizes(sizes)}")


def _unequal(sizes: list[Size], relevant: list[str], seed: int) -> Sizes:
    """From 2 to 5, and different for the first four that matter."""
    values = sorted(range(2, 6), key=lambda value: noise(seed, value))
    order = {name: k for k, name in enumerate(relevant)}
    return {
        size.name: max(size.least, values[order.get(size.name, k) % len(values)])
        for k, size in enumerate(sizes)
    }


def _flat(name: str, array: Any, place: Place) -> Iterator[tuple[Key, fmpq]]:
    if hasattr(array, "tolist"):
        array = array.tolist()
    if isinstance(array, list | tuple):
        for index, item in enumerate(array, 1):
            yield from _flat(name, item, (*place, index))
    else:
        yield (name, place), fraction(Fraction(array))


def _as_drawn(array: object, given: dict[Key, fmpq]) -> dict[Key, fmpq]:
    """A point holds a positive definite matrix as its Cholesky factor."""
    if not (isinstance(array, Array) and array.positive_definite and len(array.axes) > 1):
        return given
    factor: dict[Place, arb] = {}
    with precision(2 * PRECISION):
        for (_, (*family, i, j)), value in sorted(given.items()):
            if j <= i:
                rest = arb(value) - sum(
                    factor[*family, i, k] * factor[*family, j, k] for k in range(1, j)
                )
                if i == j and not rest > 0:
                    raise Unsatisfiable(
                        f"the given {plain_name(array.name)} is not positive definite"
                    )
                factor[*family, i, j] = rest.sqrt() if i == j else rest / factor[*family, j, j]
    return {(array.name, place): as_fraction(value) for place, value in factor.items()}


@contextmanager
def _evaluating(point: Point, bits: int = PRECISION) -> Iterator[None]:
    try:
        with precision(bits):
            yield
    except OutOfRange as error:
        raise Malformed(f"{error}{at_sizes(point.sizes)}") from None


def _float(number: Number) -> float:
    return float(middle(number))


def _precise(number: Number) -> Fraction:
    value = as_fraction(number)
    return Fraction(int(value.p), int(value.q))


class Sample:
    """A point. `sizes` and `arrays` name what the expressions that it was drawn for reach."""

    def __init__(self, setting: Setting, point: Point, bits: int = PRECISION) -> None:
        self._setting, self._point, self._bits = setting, point, bits
        self._compiler, self._machine = setting.compiler, setting.machine
        self._loaded = -1  # how many registers there were when code last ran
        self.sizes = {name: point.sizes[name] for name in setting.sizes.least}
        self.arrays = [array.name for array in setting.arrays]
        self.is_estimated = bool(setting.compiler.estimates)  # an integral, a series or a limit

    @property
    def origin(self) -> tuple[object, ...]:
        """All that its values depend on, as plain data."""
        sizes, seed, style, literals, fixed = self._point
        pinned = [(key, str(as_fraction(x) if type(x) is arb else x)) for key, x in fixed.items()]
        point = (dict(sizes), seed, style, literals, pinned)
        return self._setting.theory, together(self._setting.nodes), point, self._bits

    def moved(self, given: Mapping[str, Any], seed: int) -> Sample:
        """Another point at the same sizes, as `draw` would find it, with nothing to compile."""
        return _drawn(self._setting, seed, self.sizes, given, positive=False)

    def value(self, expr: t.Expr, indices: Mapping[str, int] | None = None) -> Any:
        """A float, a list for a column or a row, or a list of rows. It may raise `Undefined`."""
        return self._value(expr, indices or {}, _float)

    def precise(self, expr: t.Expr, indices: Mapping[str, int] | None = None) -> Any:
        """The same in fractions, from 256-bit arithmetic."""
        return self._value(expr, indices or {}, _precise)

    def rounding(self, expr: t.Expr, indices: Mapping[str, int], bits: int) -> Any:
        """A bound on the error of `value`, were each operation rounded to so many bits."""
        coarse = Sample(self._setting, self._point._replace(), bits)
        return coarse._value(expr, indices, lambda number: float(ball(number).rad()))

    def array(self, name: str, lengths: Sequence[int] = ()) -> Any:
        """An array or a definition as nested lists; `lengths` are those of its open axes."""
        quantity = self._compiler.quantity(name)
        if (needed := quantity.axes.count(None)) > len(lengths):
            raise ValueError(f"{plain_name(name)} needs the lengths of {needed} open axes")

        def nested(place: Place) -> Any:
            if (axis := len(place)) == len(quantity.axes):
                return _float(quantity.entries.run()[place])
            if (length := quantity.length(axis, place)) is None:
                length = lengths[quantity.axes[:axis].count(None)]
            return [nested((*place, index + 1)) for index in range(length)]

        with self._running():
            return nested(())

    def index_values(self, node: t.Node) -> list[Indices]:
        """Every allowed combination of its free indices, in row-major order of their names."""
        ranges = Ranges(self._compiler, [node], self._setting.restrictions)
        with self._running():
            return ranges.every()

    def _value(
        self, expr: t.Expr, indices: Mapping[str, int], form: Callable[[Number], object]
    ) -> Any:
        self._compiler.expect(expr)
        whole: Code = self._compiler.value(expr, {})
        for index in self._compiler.theory.free_indices(expr):
            if index.name not in indices:
                raise ValueError(f"the free index {plain_name(index.name)} needs a value")
            self._machine.registers[self._compiler.index_register(index.name)] = indices[index.name]
        with self._running():
            try:
                value = self._machine.run(whole)
            except TooClose:  # fractions may tell on which side of a jump it lies
                if self._bits < PRECISION:
                    raise
                self._loaded = -1
                self._machine.load(self._point, exact=True)
                value = self._machine.run(whole)
            if type(value) is not Matrix:
                return form(value)
            if len(self._compiler.shape(expr, {}).axes) == 1:
                return list(map(form, entries(value)))
            return [list(map(form, row)) for row in value.rows]

    @contextmanager
    def _running(self) -> Iterator[None]:
        self._machine.budget = Budget(limits.WORK_PER_STEP, "operations at one point")
        with _evaluating(self._point, self._bits):
            machine = self._machine  # which other samples may have used meanwhile
            if self._loaded < 0 or machine.point is not self._point:
                machine.load(self._point)
                machine.extra_bits = EXTRA_BITS
            else:  # what is cached stays, such as a normalising integral
                machine.start_registers(self._loaded)
            self._loaded = len(machine.registers)
            yield
