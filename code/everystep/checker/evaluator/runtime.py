"""What compiled expressions run on: registers, caches and a count of the work done."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from enum import Enum, auto
from functools import partial
from itertools import takewhile
from operator import itemgetter
from typing import Any, NamedTuple

from flint import arb, ctx, fmpq

from everystep.checker import limits
from everystep.checker.evaluator.dense import Value
from everystep.checker.evaluator.duals import Number
from everystep.checker.evaluator.exact import exactly
from everystep.checker.evaluator.points import DISCRETE, Key, Place, Point
from everystep.checker.language.shapes import Shape
from everystep.checker.language.theory import Domain
from everystep.checker.language.verdicts import Budget, LimitReached

LOAD_COST, START_COST = 40, 3  # for a point, and for each register that it fills
DRAW_COST = 12
CACHE_COST = 3


class Code(NamedTuple):
    """A compiled expression: its value depends on the point and on the registers in `reads`.

    `cost` is the work that the caller must count for one run; loops and caches count their own.
    """

    run: Callable[[], Any]
    cost: int = 1
    reads: frozenset[int] = frozenset()
    register: int | None = None  # if it only reads that register


def code(run: Callable[[], Any], parts: Iterable[Code], cost: int = 1) -> Code:
    """Code that runs each of its parts once."""
    reads: frozenset[int] = frozenset()
    for part in parts:
        cost += part.cost
        reads |= part.reads
    return Code(run, cost, reads)


class Local(NamedTuple):
    """A bound name. The register of an index holds a Python integer."""

    register: int
    shape: Shape
    is_index: bool = False


Locals = Mapping[str, Local]


class Role(Enum):
    """What an argument does to an integrand."""

    EDGE = auto()  # there is a jump, a kink or a pole where it is 0
    EXPONENT = auto()
    SMOOTH = auto()  # the argument of any other function that levels off or grows


class Site:
    """One place in the code where an argument is watched."""

    def __init__(self, role: Role) -> None:
        self.role = role


Watched = dict[Site, list[Number]]


class Entries(dict[Place, Number]):
    """The entries of an array or a definition, each found once. It is cached by its identity."""

    __slots__ = ("find",)
    __hash__ = object.__hash__  # type: ignore[assignment]
    __eq__ = object.__eq__

    def __init__(self, find: Callable[[Place], Number]) -> None:
        self.find = find

    def __missing__(self, place: Place) -> Number:
        value = self[place] = self.find(place)
        return value


class Integers(dict[int, Number]):
    """One number for each integer, so that caches, which go by identity, know it again."""

    def __init__(self, number: Callable[[int], Number]) -> None:
        self.number = number

    def __missing__(self, integer: int) -> Number:
        value = self[integer] = self.number(integer)
        return value


class Machine:
    """Holds one point at a time. No code is re-entered, but for the step of a recurrence."""

    def __init__(self) -> None:
        self.registers: list[Any] = []
        self._caches: list[dict[Any, Any]] = []
        self.budget = Budget(limits.WORK_PER_POINT, "operations at one point")
        self.rate = 1  # what one operation costs in the present arithmetic
        self.nudges = 0  # how many have been made, to tag the next
        self.order = 0  # how many are in force
        self.point = Point({}, 0)
        self.drawn: dict[Key, Domain] = {}
        self.widths: dict[tuple[str, int], int] = self.cache()  # the indexed sizes that were read
        self.is_exact = False
        self.number: Callable[[int | fmpq | arb], Number] = arb
        self.integers = Integers(self.number)
        self.unknown: Callable[[Key, Domain, Number], Number] | None = None
        self.gaps: list[Number] | None = None  # if set, it collects what each branch turns on
        self.watched: Watched | None = None  # while an integrand runs
        self.depth = 0  # how many integrals are under way
        self.integrals = 0  # how many have been begun
        self.is_in_three_dimensions = False
        self.is_bounding = False  # Arb is integrating, and numbers are complex
        self.extra_bits = 0  # for estimates, beyond their usual accuracy
        self.is_estimated = False  # some radius at this point is an estimate, not a bound
        self.is_swapped = False  # and a derivative was taken inside that estimate
        self.zero: Number = None
        self.one: Number = None
        # What registers hold when a point is loaded: made for it, or the same as last time.
        self._starts: dict[int, Callable[[], Any]] = {}
        self._held: dict[int, object] = {}
        self._constants: dict[int, Callable[[], Any]] = {}
        self._arithmetic: tuple[bool, int] | None = None  # in which the constants were made
        self._of_values: set[int] = set()
        self.rebound: set[int] = set()  # the registers through which an integral may reach code
        self.states: dict[object, list[Any]] = self.cache()

    def load(
        self,
        point: Point,
        exact: bool = False,
        rate: int = 1,
        unknown: Callable[[Key, Domain, Number], Number] | None = None,
    ) -> None:
        """Start afresh at a point, in balls or `exact` fractions; `unknown` may wrap each entry."""
        self.point, self.is_exact, self.rate, self.unknown = point, exact, rate, unknown
        self.drawn, self.gaps = {}, None
        self.is_estimated = self.is_swapped = self.is_in_three_dimensions = False
        for cache in filter(None, self._caches):
            cache.clear()
        if (arithmetic := (exact, ctx.prec)) != self._arithmetic:
            self.number = exactly if exact else arb
            self.integers = Integers(self.number)
            self.zero, self.one = self.integers[0], self.integers[1]
            self._held |= {register: make() for register, make in self._constants.items()}
            self._arithmetic = arithmetic
        registers = self.registers
        for register, content in self._held.items():
            registers[register] = content
        for register, start in self._starts.items():
            registers[register] = start()
        self.budget.spend(LOAD_COST + START_COST * (len(self._starts) + len(self._held)))

    def start_registers(self, first: int) -> None:
        """Ready the code that was compiled since there were so many registers."""
        for starts in (self._constants, self._starts):
            for register in takewhile(first.__le__, reversed(starts)):
                self.registers[register] = starts[register]()

    def register(self, start: Callable[[], Any] | None = None) -> int:
        """A new register, and what it holds when a point is loaded."""
        self.registers.append(None)
        if start:
            self._starts[len(self.registers) - 1] = start
        return len(self.registers) - 1

    def holding(self, content: object) -> int:
        """A new register, which holds this at every point."""
        register = self.register()
        self.registers[register] = self._held[register] = content
        return register

    def value_register(self) -> int:
        """A register for numbers and matrices. Balls have no hash, so caches go by identity."""
        self._of_values.add(register := self.register())
        self.rebound.add(register)
        return register

    def read(self, register: int) -> Code:
        return Code(
            partial(self.registers.__getitem__, register), 1, frozenset({register}), register
        )

    def steady(self, start: Callable[[], Any]) -> Code:
        """Code for something that stays the same throughout a point."""
        register = self.register(start)
        return Code(partial(self.registers.__getitem__, register), register=register)

    def constant(self, make: Callable[[], Number]) -> Code:
        """Code for a number that depends on the arithmetic alone."""
        self._constants[register := self.holding(None)] = make
        self._arithmetic = None
        return Code(partial(self.registers.__getitem__, register), register=register)

    def table(self, find: Callable[[Place], Number]) -> Entries:
        """Entries that are forgotten at each point."""
        self._caches.append(entries := Entries(find))
        return entries

    def cache(self) -> dict[Any, Any]:
        """A dictionary that is emptied at each point."""
        self._caches.append({})
        return self._caches[-1]

    def cached(self, slow: Code) -> Code:
        """The same code, run once for each content of the registers that it reads."""
        run, cost, reads, _ = slow
        cache, registers, reads_several = self.cache(), self.registers, len(reads) > 1
        key_of: Callable[[list[Any]], Any] = itemgetter(*sorted(reads)) if reads else type

        def look_up() -> Any:
            key = key_of(registers)
            value = cache.get(key)
            if value is None:
                self.budget.spend(cost * self.rate + CACHE_COST)
                value = cache[key] = run()
            return value

        def look_up_by_identity() -> Any:
            contents = key_of(registers)
            key = tuple(map(id, contents)) if reads_several else id(contents)
            found = cache.get(key)
            if found is None:
                self.budget.spend(cost * self.rate + CACHE_COST)
                found = cache[key] = run(), contents  # kept, so that no identity is used again
            return found[0]

        by_value = self._of_values.isdisjoint(reads)
        return Code(look_up if by_value else look_up_by_identity, CACHE_COST, reads)

    def watch(self, site: Site, argument: Number) -> None:
        if self.watched is not None:
            self.watched[site].append(argument)

    def on_its_own(self, run: Callable[[], Value]) -> Value:
        """Run an integral that is a constant to any around it, as if there were none."""
        around = self.depth, self.watched, self.is_bounding
        self.depth, self.watched, self.is_bounding = 0, None, False
        try:
            return run()
        finally:
            self.depth, self.watched, self.is_bounding = around

    def estimate(self, whole: Code) -> Code:
        """The cached code of an integral, a series, a limit or a mean."""

        def run() -> Value:
            is_constant = self.rebound.isdisjoint(whole.reads)
            return self.on_its_own(whole.run) if is_constant else whole.run()

        return self.cached(whole._replace(run=run))

    def estimated(self, value: Value) -> Value:
        """Note that the radius of this value is no bound."""
        self.is_estimated = True
        self.is_swapped |= self.order > 0
        return value

    def run(self, whole: Code) -> Any:
        self.spend(whole.cost)
        return whole.run()

    def spend(self, operations: int) -> None:
        budget = self.budget
        budget.left -= operations * self.rate  # in the innermost loops, one call fewer
        if budget.left < 0:
            budget.spend(0)

    def repeat(self, count: int, cost: int, what: str = "terms") -> None:
        """Count a loop before it starts."""
        if count > limits.TERMS:
            raise LimitReached(f"the limit of {limits.TERMS:,} {what} was reached")
        self.budget.spend(count * (cost + 1) * self.rate)

    def drawing(self, name: str, domain: Domain) -> Callable[[Place], Number]:
        """Draws the entries of an array from the point that is loaded, and notes which it drew."""
        is_discrete = domain in DISCRETE
        loaded: Point | None = None
        source: Mapping[Place, fmpq] = {}

        def draw(place: Place) -> Number:
            nonlocal loaded, source
            self.budget.spend(DRAW_COST)
            if (point := self.point) is not loaded:
                loaded, source = point, point.source(name, domain)
            key = name, place
            self.drawn[key] = domain
            if not point.fixed or (found := point.fixed.get(key)) is None:
                found = source[place]
            is_whole = is_discrete and type(found) is fmpq and found.q == 1
            value = self.integers[int(found)] if is_whole else self.number(found)  # type: ignore[arg-type]
            return self.unknown(key, domain, value) if self.unknown else value

        return draw
