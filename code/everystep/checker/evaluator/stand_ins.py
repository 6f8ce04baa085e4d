"""Random smooth functions, to stand in for those that have no body.

Their coefficients are entries of the point, so they too are solved for and made simple: (k, j) is
the weight of input j in plane k, where input 0 is the constant 1, and (k, −1) a height.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from enum import Enum, auto
from typing import NamedTuple

from flint import arb, fmpq

from everystep.checker.evaluator.dense import Value, dot, entries
from everystep.checker.evaluator.duals import Number
from everystep.checker.evaluator.elementary import arctan, exp, sin
from everystep.checker.evaluator.points import Place, Point
from everystep.checker.evaluator.runtime import Entries, Machine, Role, Site
from everystep.checker.language.theory import Domain, Function

WAVES = 3
COST = 25 * WAVES
_HALF, _MINUS_HALF = fmpq(1, 2), fmpq(-1, 2)


class Form(Enum):
    WAVY = auto()  # a plane and a few waves
    FADING = auto()  # a plane and a wave, times a Gaussian, so that it has an integral
    LEVEL = auto()  # the same beside an arctangent, so that it has two limits


def form_at(point: Point, reaches_infinity: bool) -> Form:
    if not reaches_infinity:
        return Form.WAVY
    return (Form.FADING, Form.FADING, Form.WAVY, Form.LEVEL, Form.FADING)[point.seed % 5]


class _Shape(NamedTuple):
    """Of a density in one input. It keeps what is `given`, so that no identity is used again."""

    mean: Number
    tightness: Number
    skew: Number
    height: Number
    given: list[Number]


class StandIn:
    def __init__(self, machine: Machine, function: Function, reaches_infinity: bool) -> None:
        self.machine, self.function, self.reaches_infinity = machine, function, reaches_infinity
        draw = machine.drawing(function.name, Domain.REAL)
        self._table = machine.steady(lambda: Entries(draw))
        self._bell = Site(Role.EXPONENT)
        # An integral calls it at thousands of nodes, so what they share is kept.
        self._weights: dict[tuple[int, int], list[Number]] = machine.cache()
        self._shapes: dict[tuple[int, ...], _Shape] = machine.cache()

    def __call__(self, *arguments: Value) -> Number:
        machine, count = self.machine, self.function.density_of
        inputs = [machine.one, *(x for argument in arguments for x in entries(argument))]
        machine.spend(3 * (WAVES + 1) * len(inputs))
        if count:
            own = sum(len(entries(argument)) for argument in arguments[:count])
            return self._density(inputs[1 : own + 1], [machine.one, *inputs[own + 1 :]])
        table, form = self._table.run(), form_at(machine.point, self.reaches_infinity)
        value = self._plane(0, inputs)
        if form is Form.WAVY:
            for k in range(1, WAVES + 1):
                value = value + table[k, -1] * sin(self._plane(k, inputs))
            return exp(value) if self.function.positive else value
        half = machine.number(_HALF)
        value = (value + sin(self._plane(1, inputs) * half)) * half
        bell = self._gaussian(dot(inputs[1:], inputs[1:]))
        level = table[2, -1] * arctan(inputs[-1]) + table[3, -1] if form is Form.LEVEL else None
        if self.function.positive:
            return exp(value) * bell if level is None else exp(value) * bell + exp(level)
        return value * bell if level is None else value * bell + level

    def _plane(self, k: int, inputs: Sequence[Number]) -> Number:
        if (weights := self._weights.get(key := (k, len(inputs)))) is None:
            table = self._table.run()
            weights = self._weights[key] = [table[k, j] for j in range(len(inputs))]
        return dot(weights, inputs)

    def _gaussian(self, square: Number) -> Number:
        exponent = square * self.machine.number(_MINUS_HALF)
        self.machine.watch(self._bell, exponent)
        return exp(exponent)

    def _density(self, own: Sequence[Number], given: list[Number]) -> Number:
        """Each input in turn, given those before it: a Gaussian, skewed by an odd wave."""
        value = self.machine.one
        for k, x in enumerate(own):
            self.machine.spend(COST)
            mean, tightness, skew, height, _ = self._shape(k, given)
            gap = (x - mean) * tightness
            value = value * self._gaussian(gap * gap) * (1 + sin(gap) * skew) * height
            given = [*given, x]
        return value

    def _shape(self, k: int, given: list[Number]) -> _Shape:
        if (shape := self._shapes.get(key := (k, *map(id, given)))) is None:
            half = self.machine.number(_HALF)
            tightness = exp(sin(self._table.run()[2 * k, -1]) * half)
            mean = self._plane(2 * k, given) * half
            skew = sin(self._plane(2 * k + 1, given) * half) * half
            height = tightness / (2 * arb.pi()).sqrt()
            shape = self._shapes[key] = _Shape(mean, tightness, skew, height, given)
        return shape


def formula(
    function: Function, form: Form, table: Mapping[Place, fmpq], written: Callable[[fmpq], str]
) -> tuple[list[str], str]:
    """The names of its inputs, and the stand-in as plain text."""
    arity = max(j for _, j in table)
    if function.density_of:
        arity += 1
    inputs = ["u"] if arity == 1 else [f"u{j + 1}" for j in range(arity)]

    def combination(terms: list[tuple[fmpq, str]]) -> str:
        parts = [_term(factor, symbol, written) for factor, symbol in terms if factor]
        return " + ".join(parts).replace("+ -", "- ") or "0"

    def plane(k: int, symbols: list[str], share: fmpq | int = 1) -> list[tuple[fmpq, str]]:
        return [(table[k, j] * share, symbol) for j, symbol in enumerate(["", *symbols])]

    half = fmpq(1, 2)
    if function.density_of:
        count, factors = 1 + max(k for k, _ in table) // 2, []
        for k, x in enumerate(inputs[:count]):
            given = [*inputs[count:], *inputs[:k]]
            mean, phase = (combination(plane(2 * k + j, given, half)) for j in (0, 1))
            scale = f"s = exp(sin({written(table[2 * k, -1])})/2)"
            factors.append(
                f"(s φ(r) (1 + sin(r) sin({phase})/2) with r = s ({x} - ({mean})) and {scale})"
            )
        return inputs, " ".join(factors) + " for the standard normal density φ"
    if form is Form.WAVY:
        phases = ((k, combination(plane(k, inputs))) for k in range(1, WAVES + 1))
        waves = [(table[k, -1], f"sin({phase})") for k, phase in phases if phase != "0"]
        value = combination(plane(0, inputs) + waves)
        return inputs, f"exp({value})" if function.positive else value
    wave = f"sin({combination(plane(1, inputs, half))})"
    value = combination([*plane(0, inputs, half), (half, wave)])
    outer = "exp" if function.positive else ""
    text = f"{outer}({value}) exp(-({' + '.join(f'{u}^2' for u in inputs)})/2)"
    if form is Form.LEVEL:
        level = combination([(table[2, -1], f"arctan({inputs[-1]})"), (table[3, -1], "")])
        text += f" + {outer}({level})"
    return inputs, text


def _term(factor: fmpq, symbol: str, written: Callable[[fmpq], str]) -> str:
    if symbol and abs(factor) == 1:
        return symbol if factor == 1 else f"-{symbol}"
    return f"{written(factor)} {symbol}".strip()
