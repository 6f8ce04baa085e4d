"""The sizes and free indices that the assumptions allow."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import product, zip_longest
from math import prod

from everystep.checker.evaluator.branches import condition
from everystep.checker.evaluator.compiler import Compiler
from everystep.checker.evaluator.errors import OutOfRange, Undefined
from everystep.checker.evaluator.numbers import PRECISION, precision
from everystep.checker.evaluator.plans import Sizes, together
from everystep.checker.evaluator.points import Point, noise, pick
from everystep.checker.language import tree as t
from everystep.checker.language.theory import Size

Indices = dict[str, int]

SAMPLED_ABOVE = 700  # combinations of indices
REPAIR_TRIES = 400


class Ranges:
    """Some free indices, and those of the restrictions that speak of no others."""

    def __init__(
        self, compiler: Compiler, nodes: Iterable[t.Node], restrictions: Iterable[t.Condition]
    ) -> None:
        theory, self.machine = compiler.theory, compiler.machine
        indices = {index.name: index for index in theory.free_indices(together(nodes))}
        self.names = list(indices)  # each after those that its bounds use
        self._registers = {name: compiler.index_register(name) for name in self.names}
        self._spans = [compiler.bounds(indices[i].low, indices[i].high, {}) for i in self.names]
        reads = {register for span in self._spans for register in span.reads}
        self._is_ragged = not reads.isdisjoint(self._registers.values())
        ends = (end for index in indices.values() for end in (index.low, index.high))
        self._tests = [
            condition(compiler, restriction, {})
            for restriction in restrictions
            if all(index.name in indices for index in theory.free_indices(restriction))
        ]
        # Whole numbers are exact in any arithmetic, so it need not be changed for them.
        self.has_fractions = bool(self._tests) or not all(compiler.is_integer(e, {}) for e in ends)

    def enter(self, indices: Mapping[str, int]) -> None:
        for name, register in self._registers.items():
            self.machine.registers[register] = indices[name]

    def every(self) -> list[Indices]:
        """Each allowed combination, in row-major order."""
        if self._is_ragged:
            return self._allowed(list(self._extended(())))
        spans = [span.run() for span in self._spans]
        self.machine.repeat(_count(spans), 3, "combinations of indices")
        return self._allowed(product(*spans))

    def telling(self) -> list[list[Indices]]:
        """Allowed combinations, grouped by which indices coincide; a sample if they are many."""
        spans = self._last_spans()
        if (count := _count(spans)) > SAMPLED_ABOVE:
            self.machine.repeat(SAMPLED_ABOVE, 20 * len(spans))
        elif self._is_ragged:
            return _grouped(self.every())
        else:
            self.machine.repeat(count, 3, "combinations of indices")
        if self._is_ragged:
            return _grouped(self._allowed(self._ragged_sample()))
        if self._tests:
            return _grouped(self._allowed(_combinations(spans)))
        return _all_grouped(tuple(self.names), spans)

    def _last_spans(self) -> tuple[range, ...]:
        """The range of each index, where those before it have their last values."""
        spans: list[range] = []
        for span, register in zip(self._spans, self._registers.values(), strict=True):
            spans.append(values := span.run())
            if self._is_ragged and not values:
                break
            self.machine.registers[register] = values.stop - 1
        return tuple(spans)

    def _ragged_sample(self) -> Iterable[tuple[int, ...]]:
        found: dict[tuple[int, ...], None] = {}
        for seed in range(SAMPLED_ABOVE):
            chosen: tuple[int, ...] = ()
            for span, register in zip(self._spans, self._registers.values(), strict=True):
                if not (values := span.run()):
                    break
                chosen = _one_more(chosen, values, seed)
                self.machine.registers[register] = chosen[-1]
            else:
                found[chosen] = None
        return found

    def _extended(self, start: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
        """The combinations that begin so, where one index bounds another."""
        if len(start) == len(self.names):
            yield start
            return
        span, register = self._spans[len(start)].run(), self._registers[self.names[len(start)]]
        self.machine.repeat(_count([span]), 6, "combinations of indices")
        for value in span:
            self.machine.registers[register] = value
            yield from self._extended((*start, value))

    def _allowed(self, combinations: Iterable[Sequence[int]]) -> list[Indices]:
        named = [dict(zip(self.names, values, strict=True)) for values in combinations]
        return list(filter(self._allows, named)) if self._tests else named

    def _allows(self, indices: Indices) -> bool:
        self.enter(indices)
        try:
            return all(self.machine.run(test) for test in self._tests)
        except (Undefined, OutOfRange):
            return False


def _count(spans: Sequence[range]) -> int:
    return prod(max(0, span.stop - span.start) for span in spans)


def _grouped(combinations: Iterable[Indices]) -> list[list[Indices]]:
    groups: dict[tuple[int, ...], list[Indices]] = defaultdict(list)
    for indices in combinations:
        values = list(indices.values())
        groups[tuple(map(values.index, values))].append(indices)
    return list(groups.values())


@lru_cache(maxsize=256)
def _all_grouped(names: tuple[str, ...], spans: tuple[range, ...]) -> list[list[Indices]]:
    """Most claims have the same few indices, and no restriction on them."""
    return _grouped(dict(zip(names, values, strict=True)) for values in _combinations(spans))


def _combinations(spans: tuple[range, ...]) -> Iterable[tuple[int, ...]]:
    return product(*spans) if _count(spans) <= SAMPLED_ABOVE else _sample(spans)


@lru_cache(maxsize=64)
def _sample(spans: tuple[range, ...]) -> Iterable[tuple[int, ...]]:
    found: list[tuple[int, ...]] = [()] * SAMPLED_ABOVE
    for span in spans:
        found = [_one_more(chosen, span, seed) for seed, chosen in enumerate(found)]
    return dict.fromkeys(found)


def _one_more(chosen: tuple[int, ...], span: range, seed: int) -> tuple[int, ...]:
    """The next index of a combination. It often coincides with another, or lies at an end."""
    anywhere = span.start + _noise(seed, len(chosen)) % (span.stop - span.start)
    options = [anywhere, anywhere, span[0], span[-1], *[x for x in chosen if x in span]]
    return *chosen, options[_noise("end", seed, len(chosen)) % len(options)]


_noise = lru_cache(maxsize=2**14)(noise)


def in_turn(groups: Sequence[Sequence[Indices]], seed: int) -> Iterator[Indices]:
    """One from each group, then another from each, starting at a place that the seed picks."""
    if len(groups) == 1 == len(groups[0]):
        return iter(groups[0])
    turned = []
    for k, group in enumerate(groups):
        start = _noise(seed, k) % len(group) if len(group) > 1 else 0
        turned.append([*group[start:], *group[:start]])
    start = seed % max(1, len(turned))
    rows = zip_longest(*turned[start:], *turned[:start])
    return (indices for row in rows for indices in row if indices is not None)


class SizeChooser:
    """Finds allowed sizes near wanted ones. They must leave the free indices some value."""

    def __init__(self, sizes: Iterable[Size], ranges: Ranges, literals: Iterable[int]) -> None:
        self.least = {size.name: size.least for size in sizes}
        self.ranges = ranges
        near = {value + step for value in literals for step in (-1, 0, 1, 2)}
        self._pool = sorted({*range(17), *near})
        self._groups: dict[tuple[int, ...], list[list[Indices]]] = {}

    def groups(self, sizes: Mapping[str, int]) -> list[list[Indices]]:
        """The combinations of the free indices at these sizes; none if they are not allowed."""
        key = tuple(map(sizes.__getitem__, self.least))
        if key not in self._groups:
            try:
                with precision(PRECISION):
                    self.ranges.machine.load(Point(sizes, 0), exact=self.ranges.has_fractions)
                    self._groups[key] = self.ranges.telling()
            except Undefined:
                self._groups[key] = []
        return self._groups[key]

    def near(self, wanted: Mapping[str, int], keep: Iterable[str] = ()) -> Sizes | None:
        """The allowed sizes nearest to these; those in `keep` do not change."""
        start = {name: max(least, wanted[name]) for name, least in self.least.items()}
        if self.groups(start):
            return start
        free = [name for name in start if name not in keep]
        return next(filter(self.groups, self._around(start, free)), None)

    def _around(self, start: Sizes, free: list[str]) -> Iterator[Sizes]:
        options = {name: [v for v in self._pool if v >= self.least[name]] for name in free}
        single = [{**start, name: value} for name in free for value in options[name]]
        yield from sorted(single, key=lambda s: sum(abs(s[name] - start[name]) for name in free))
        for attempt in range(REPAIR_TRIES if len(free) > 1 else 0):
            reach = 3 + attempt // 20 if attempt % 2 else None  # small sizes first
            yield start | {n: pick(options[n][:reach] or [start[n]], attempt, n) for n in free}
