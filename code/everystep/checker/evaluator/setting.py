"""What the points for some expressions must satisfy, compiled."""

from __future__ import annotations

import weakref
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction

from everystep.checker import limits
from everystep.checker.evaluator import plans
from everystep.checker.evaluator.checks import Check, demand_of
from everystep.checker.evaluator.compiler import Compiler
from everystep.checker.evaluator.ranges import Indices, Ranges, SizeChooser
from everystep.checker.evaluator.solver import Solver
from everystep.checker.evaluator.spaces import Space
from everystep.checker.language import tree as t
from everystep.checker.language.theory import (
    Array,
    Random,
    Size,
    Theory,
)
from everystep.checker.language.verdicts import LimitReached


class Setting:
    """The sizes, free indices and assumptions that bear on some nodes, and any premise.

    While `focus` is set, the premise is demanded at those indices alone.
    Its code can be run only while it lives.
    """

    def __init__(
        self,
        theory: Theory,
        nodes: Sequence[t.Node],
        premise: t.Condition | None = None,
        is_varied: bool = False,
    ) -> None:
        self.theory = theory
        self.premises = list(conjuncts(premise)) if premise else []
        subjects = [*nodes, *self.premises]
        bearing = theory.assumptions_on(plans.together(subjects))
        given = [*(part for whole in bearing for part in conjuncts(whole)), *self.premises]
        independence = [one for one in given if isinstance(one, t.Independent)]
        given = [one for one in given if one not in independence]
        self.restrictions = list(filter(theory.is_about_integers, given))
        self.reached = sorted(theory.reach(n for node in (*nodes, *given) for n in node.free))
        self.nodes = plans.nodes_under(theory, [*nodes, *given])
        means = (node for node in self.nodes if isinstance(node, t.Expectation))
        conditions = {ref.name for mean in means for ref in mean.given}
        random = [array for array in self.arrays if isinstance(array, Random)]
        space = Space(random, independence, conditions)
        self.compiler = Compiler(theory, self.nodes, space, is_varied)
        weakref.finalize(self, self.compiler.discard).atexit = False
        self.machine = self.compiler.machine
        self.literals = _literals(self.nodes)
        self.ranges = Ranges(self.compiler, [*subjects, *self.restrictions], self.restrictions)
        sizes = [size for n in self.reached if isinstance(size := theory.names.get(n), Size)]
        whole = [int(abs(value)) for value in self.literals] + [size.least for size in sizes]
        self.sizes = SizeChooser(sizes, self.ranges, whole)
        self.focus: Indices | None = None
        self.demands = [
            (
                demand_of(self.compiler, condition),
                Ranges(self.compiler, [condition], self.restrictions),
                condition in self.premises,
            )
            for condition in given
            if condition not in self.restrictions
        ]

    @property
    def solver(self) -> Solver:
        return Solver(self.machine, self.each_demand)

    def each_demand(self) -> Iterator[Check]:
        for check, ranges, is_premise in self.demands:
            for indices in [self.focus] if is_premise and self.focus else ranges.every():
                ranges.enter(indices)
                yield check

    @property
    def arrays(self) -> list[Array]:
        return [a for name in self.reached if isinstance(a := self.theory.names.get(name), Array)]


def conjuncts(condition: t.Condition) -> Iterator[t.Condition]:
    if isinstance(condition, t.And):
        for part in condition.conditions:
            yield from conjuncts(part)
    else:
        yield condition


def length_of(value: Fraction) -> int:
    return max(value.numerator.bit_length(), value.denominator.bit_length())


def _literals(nodes: Iterable[t.Node]) -> list[Fraction]:
    found = sorted({node.value for node in nodes if isinstance(node, t.Num)})
    if any(length_of(value) > limits.LITERAL_BITS for value in found):
        raise LimitReached(f"the limit of {limits.LITERAL_BITS:,} bits in a number was reached")
    return found
