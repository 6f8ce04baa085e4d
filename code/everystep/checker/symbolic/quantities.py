"""An expression as a NumPy array, at a point that the evaluator drew."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from everystep import cache
from everystep.checker.evaluator import Sample, Undefined
from everystep.checker.language import tree as t
from everystep.checker.language.shapes import Shapes
from everystep.checker.language.text import plain_name, text
from everystep.checker.language.theory import Array, Index, Size, Theory
from everystep.checker.symbolic.binding import indices_in_order


@dataclass(frozen=True)
class Quantity:
    """An expression whose free indices are its leading axes."""

    node: t.Expr
    axes: tuple[str, ...]
    shown: t.Expr

    @classmethod
    def of(
        cls,
        node: t.Expr,
        theory: Theory,
        shown: t.Expr | None = None,
        order: list[str] | None = None,
        among_others: bool = False,
    ) -> Quantity:
        shown = shown or node
        both = t.Add((shown, node))
        axes = indices_in_order(both, {index.name for index in theory.free_indices(both)})
        if order is not None:
            if missing := [i.name for i in theory.free_indices(node) if i.name not in order]:
                raise ValueError(f"`axes` lacks {', '.join(missing)}, free in {text(node)}")
            if wrong := [name for name in order if not isinstance(theory.names.get(name), Index)]:
                raise TypeError(f"`axes` takes indices, and {plain_name(wrong[0])} is none")
            axes = [name for name in order if name in axes or not among_others]
        return cls(node, tuple(axes), shown)

    def nodes(self) -> list[t.Expr]:
        return [self.node, *map(t.Ref, self.axes)]

    def shaping(self, theory: Theory) -> list[str]:
        """The indices on which its shape depends, as on a layer's. Each value needs a call."""
        if isinstance(self.node, t.Ref) and not self.node.indices and not self.axes:
            return []  # a whole array, or a whole family of them
        bounds = [index.high for index in theory.free_indices(t.Add(tuple(self.nodes())))]
        sizes = t.Add((*bounds, *Shapes(theory).of(self.node)))
        return [index.name for index in theory.free_indices(sizes)]

    def values(self, sample: Sample, theory: Theory, held: Mapping[str, int]) -> Any:
        """Its entries; those that an assumption such as i ≠ j rules out are masked."""
        work = partial(self._entries, sample, theory, held, partial(sample.value, self.node))
        if isinstance(self.node, t.Ref) and not self.node.indices:
            declared = theory.names.get(self.node.name)
            if isinstance(declared, Index):
                return held[declared.name] - _range(declared, sample, held).start
            if isinstance(declared, Array) and declared.index:  # its members differ in shape
                return [np.array(member) for member in sample.array(declared.name)]
            if isinstance(declared, Size):
                return sample.sizes[declared.name]
            if len(Shapes(theory).axes(self.node.name)) > 2:
                return np.array(sample.array(self.node.name), dtype=float)
            if isinstance(declared, Array):
                return work()
        # In a build they are kept. The function that they are held against is called every time.
        return cache.in_a_build().recall(
            work, lambda: ("values", self, theory, held, sample.origin)
        )

    def rounding(self, sample: Sample, theory: Theory, held: Mapping[str, int], bits: int) -> Any:
        """How far each entry could be off, if it were computed as written in floats."""
        if isinstance(self.node, t.Ref) and isinstance(theory.names.get(self.node.name), Array):
            return np.zeros_like(self.values(sample, theory, held))
        return self._entries(sample, theory, held, lambda at: sample.rounding(self.node, at, bits))

    def _entries(
        self,
        sample: Sample,
        theory: Theory,
        held: Mapping[str, int],
        entry_at: Callable[[Mapping[str, int]], Any],
    ) -> Any:
        axes = [
            index
            for name in self.axes
            if name not in held
            for index in [theory.names[name]]
            if isinstance(index, Index)
        ]
        ranges = [_range(index, sample, held) for index in axes]
        allowed = index_settings(sample, [*(index.name for index in axes), *held])
        entries = {}
        for place in product(*map(enumerate, ranges)):
            setting = {**held, **{index.name: k for index, (_, k) in zip(axes, place, strict=True)}}
            if setting in allowed:
                entries[tuple(k for k, _ in place)] = entry_at(setting)
        if not entries:
            raise Undefined("no value of the indices is allowed")
        shape = (*map(len, ranges), *np.shape(next(iter(entries.values()))))
        values = np.ma.MaskedArray(np.zeros(shape), mask=True)
        for position, entry in entries.items():
            values[position] = entry
        return values if np.ma.is_masked(values) else values.data[()]


def index_settings(sample: Sample, names: Sequence[str]) -> list[dict[str, int]]:
    return list(sample.index_values(t.Add(tuple(map(t.Ref, names))))) if names else [{}]


def _range(index: Index, sample: Sample, held: Mapping[str, int]) -> range:
    low, high = (int(np.asarray(sample.value(end, held))) for end in (index.low, index.high))
    return range(low, high + 1)
