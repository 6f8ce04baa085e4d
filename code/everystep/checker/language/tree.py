"""The checker's language: an inert tree that nothing simplifies behind our back.

Every expression is a matrix: a scalar is 1×1, a vector n×1 and its transpose 1×n. Indices
count from 1. What a name stands for is recorded in a `Theory`.

An expression is undefined where it divides by zero, takes the logarithm of a number that is not
positive or a fractional power of a negative one, inverts a singular matrix, differentiates at a
kink, or takes an integral, series, limit or expectation that has no finite value. 0⁰ is 1, an empty
sum 0 and an empty product 1. A claim speaks only of the points where both of its sides are defined.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from typing import Any, ClassVar, Literal, Self, TypeVar, cast

from everystep.checker.language.caching import cached_property
from everystep.checker.language.records import Record

Operator = Literal["=", "!=", "<", "<=", ">", ">="]
Reduction = Literal["sum", "product", "max", "min"]

# The built-in functions, with their numbers of arguments.
FUNCTIONS = {
    **dict.fromkeys(("exp", "log", "sigmoid", "abs", "sign", "floor", "factorial"), 1),
    **dict.fromkeys(("sin", "cos", "tan", "arctan", "sinh", "cosh", "tanh"), 1),
    "erf": 1,
    **dict.fromkeys(("loggamma", "digamma"), 1),  # ln Γ(x) and its derivative, for x > 0
    **dict.fromkeys(("max", "min", "binomial"), 2),
}


class Node(Record):
    """An immutable node, equal to any other of the same structure."""

    @cached_property
    def children(self) -> tuple[Node, ...]:
        return tuple(_nodes_in(self.fields))

    @cached_property
    def free(self) -> frozenset[str]:
        """The names that it mentions and does not bind; definitions are not opened."""
        return frozenset().union(*[child.free for child in self.children])

    def map(self, change: Callable[[Any], Any]) -> Self:
        """The same node with each child changed."""
        return type(self)(*_map_nodes(change, self.fields))

    def walk(self) -> Iterator[Node]:
        """Each distinct node of the tree, once, parents first."""
        seen: set[Node] = set()
        stack: list[Node] = [self]
        while stack:
            if (node := stack.pop()) not in seen:
                seen.add(node)
                yield node
                stack.extend(reversed(node.children))


SomeNode = TypeVar("SomeNode", bound=Node)


def _nodes_in(fields: tuple[Any, ...]) -> list[Node]:
    found = []
    for field in fields:
        if isinstance(field, Node):
            found.append(field)
        elif isinstance(field, tuple):
            found += _nodes_in(field)
    return found


def _map_nodes(change: Callable[[Any], Any], field: Any) -> Any:
    if not isinstance(field, tuple):
        return change(field) if isinstance(field, Node) else field
    changed = []
    for item in field:
        if isinstance(item, Node):
            item = change(item)
        elif isinstance(item, tuple):
            item = _map_nodes(change, item)
        changed.append(item)
    return tuple(changed)


class Expr(Node):
    """Something with a value."""


class Condition(Node):
    """Something that is true or false."""


class Binder(Expr):
    """It gives names a meaning in its `body` and its `where`, but not in its other parts.

    There a name loses its outer value, domain and assumptions. If the binder `reaches_definitions`
    and the name is an array or a definition declared with the bound shape, then the definitions
    and functions used in the body see the bound value too. Such a name cannot be changed.
    """

    reaches_definitions: ClassVar[bool] = True

    @property
    def bound(self) -> tuple[str, ...]:
        return (vars(self)["name"],)

    def map_parts(self, outer: Callable[[Any], Any], inner: Callable[[Any], Any]) -> Self:
        """The same node, with `inner` changing the children that see its names."""
        changes = (inner if name in _INNER else outer for name in self.field_names)
        return type(self)(*map(_map_nodes, changes, self.fields))

    @cached_property
    def free(self) -> frozenset[str]:
        found: set[str] = set()
        for name, field in zip(self.field_names, self.fields, strict=True):
            for child in _nodes_in((field,)):
                found |= child.free.difference(self.bound) if name in _INNER else child.free
        return frozenset(found)


_INNER = ("body", "where")


class Num(Expr):
    """An exact number. In a relation, 0 stands for a zero of any shape."""

    value: Fraction

    @staticmethod
    def _key(fields: tuple[Any, ...]) -> object:
        return fields[0].as_integer_ratio()  # a fraction's own hash takes much longer


class Pi(Expr):
    """The constant π. Euler's number is `Apply("exp", (ONE,))`."""


class Infinity(Expr):
    """An end of a range, or where a limit tends. As a value it is never judged."""

    negative: bool = False


class Ref(Expr):
    """A name, with indices for its leading axes: one axis left is a vector, two a matrix."""

    name: str
    indices: tuple[Expr, ...] = ()

    @cached_property
    def free(self) -> frozenset[str]:
        return frozenset({self.name}).union(*[index.free for index in self.indices])


class Call(Expr):
    """A declared function at its arguments; `primes` derivatives of a function of one scalar.

    A function of one scalar acts on a matrix entry by entry, if its body would not take the matrix
    whole or would branch on it.
    """

    name: str
    arguments: tuple[Expr, ...]
    primes: int = 0

    @cached_property
    def free(self) -> frozenset[str]:
        return frozenset({self.name}).union(*(argument.free for argument in self.arguments))


class Apply(Expr):
    """One of `FUNCTIONS`, entry by entry; a scalar argument stands for every entry.

    sign(0) is 0. binomial(n, k) needs an integer k and is n(n−1)…(n−k+1)/k!, or 0 if k < 0.
    """

    function: str
    arguments: tuple[Expr, ...]


class Add(Expr):
    """A sum of terms of one shape."""

    terms: tuple[Expr, ...]


class Mul(Expr):
    """A product in the order written: of matrices where neither factor is a scalar."""

    factors: tuple[Expr, ...]


class Div(Expr):
    """Anything over a scalar."""

    numerator: Expr
    denominator: Expr


class Pow(Expr):
    """A scalar to a scalar power, or a square matrix to a literal integer (−1: its inverse)."""

    base: Expr
    exponent: Expr


class Reduce(Binder):
    """Σ, Π, max or min over `low ≤ index ≤ high`, where the condition holds.

    Only a sum may have a matrix for its body. An empty max or min is undefined. With `INFINITY` for
    `high` it is the limit of the partial results as `high` grows: a series is summed in order.
    """

    reaches_definitions = False

    reduction: Reduction
    index: str
    low: Expr
    high: Expr
    body: Expr
    where: Condition | None = None

    @property
    def bound(self) -> tuple[str, ...]:
        return (self.index,)


class StateSum(Binder):
    """Σ over every vector `name` of length `size` (None: a scalar) with entries in `values`."""

    name: str
    size: Expr | None
    body: Expr
    values: tuple[int, ...] = (0, 1)


class Integral(Binder):
    """∫ body d(name) from `low` to `high`, entry by entry of the body. Either end may be infinite.

    It is Lebesgue's: the body must be defined almost everywhere in the range, and ∫ |body| finite.
    So there is no principal value, and ∫ sin x / x over the line is undefined. Swapping the ends
    changes the sign. With a `size`, the name is a vector and each entry runs from `low` to `high`.
    Nested integrals are taken from the inside out.
    """

    name: str
    low: Expr
    high: Expr
    body: Expr
    size: Expr | None = None


class Limit(Binder):
    """The finite limit of the body, entry by entry, as the scalar `name` tends to `point`.

    It comes from above if `side` is 1, from below if −1, and if 0 from both sides, which must
    agree. The body must be defined all along each side taken, near enough to the point. An infinite
    point has one side, and there `whole` lets the name run through the integers only.
    """

    name: str
    point: Expr
    body: Expr
    side: int = 0
    whole: bool = False


class Expectation(Expr):
    """The mean of the body over all random arrays (`theory.Random`), entry by entry.

    E|body| must be finite. With names of random arrays `given`, it is conditional on the whole of
    each, and so is random itself. A derivative or `At` around it reaches the laws' parameters.
    """

    body: Expr
    given: tuple[Ref, ...] = ()


class At(Binder):
    """The body with the array or definition `name` set to `value`, through definitions too."""

    body: Expr
    name: str
    value: Expr


class Cases(Expr):
    """The value of the first branch whose condition holds; the others are not evaluated."""

    branches: tuple[tuple[Expr, Condition], ...]
    otherwise: Expr


class Indicator(Expr):
    """1 where the condition holds, else 0. Kronecker's delta is the indicator of i = j."""

    condition: Condition


class Derivative(Expr):
    """The rate at which the body changes when the named quantity is nudged.

    The nudge is added wherever `variable` is looked up, through definitions too, and all else
    stays as it is; so the variable may itself be defined. A scalar by a matrix has the matrix's
    shape, and a matrix by a scalar the body's. For a vector by a vector, a column by a row is the
    Jacobian, and otherwise the variable runs down the rows (denominator layout).

    `transposed` differentiates by the transpose of the variable. With `tied`, nudging an entry of
    a symmetric matrix moves its mirror image too, and a zero diagonal does not move.
    """

    body: Expr
    variable: Ref
    transposed: bool = False
    tied: bool = True


class Transpose(Expr):
    matrix: Expr


class Trace(Expr):
    matrix: Expr


class Det(Expr):
    matrix: Expr


class Norm(Expr):
    """The p-norm of all entries: Euclidean or Frobenius for 2, the largest magnitude for None."""

    matrix: Expr
    order: int | None = 2


class Hadamard(Expr):
    """The entry-by-entry product of two matrices of one shape."""

    left: Expr
    right: Expr


class Diag(Expr):
    """The diagonal matrix of a vector, or the diagonal of a square matrix as a vector."""

    matrix: Expr


class Identity(Expr):
    size: Expr


class Grid(Expr):
    """A matrix written out as rows of scalars."""

    rows: tuple[tuple[Expr, ...], ...]


class Table(Binder):
    """The vector or matrix with the scalar `body` for its entries: one (index, size) per axis."""

    reaches_definitions = False

    axes: tuple[tuple[str, Expr], ...]
    body: Expr

    @property
    def bound(self) -> tuple[str, ...]:
        return tuple(index for index, _ in self.axes)


class Entry(Expr):
    """An entry of any expression: one index for a vector or a row, two for a matrix."""

    matrix: Expr
    indices: tuple[Expr, ...]


class Relation(Condition):
    """Two sides compared entry by entry; `!=` holds where any entry differs."""

    operator: Operator
    left: Expr
    right: Expr


class And(Condition):
    conditions: tuple[Condition, ...]


class Or(Condition):
    conditions: tuple[Condition, ...]


class Not(Condition):
    condition: Condition


class Independent(Condition):
    """These groups of random arrays, each named whole, are mutually independent. Only assumed."""

    groups: tuple[tuple[Ref, ...], ...]


class Proviso(Condition):
    """What a proof took for granted of an integral, series or expectation. Only shown."""

    kind: Literal["exists", "termwise", "order", "derivative"]
    subject: Expr

    @property
    def words(self) -> tuple[str, str]:
        """Those before the subject, and those after it."""
        return {
            "exists": ("", " exists" if isinstance(self.subject, Expectation) else " converges"),
            "termwise": ("", " converges term by term"),
            "order": ("", " converges absolutely"),
            "derivative": ("the derivative may be taken inside ", ""),
        }[self.kind]


class Implication(Node):
    """The conclusion holds wherever the premise does, for every value of its free indices."""

    premise: Condition
    conclusion: Condition
    both_ways: bool = False


Claim = Relation | Implication


def number(value: int | Fraction) -> Num:
    return Num(Fraction(value))


ZERO, ONE, MINUS_ONE = number(0), number(1), number(-1)
INFINITY, MINUS_INFINITY = Infinity(), Infinity(negative=True)


def negate(expr: Expr) -> Expr:
    return Mul((MINUS_ONE, expr))


def subtract(left: Expr, right: Expr) -> Expr:
    return Add((left, negate(right)))


def substitute(node: SomeNode, values: Mapping[str, Expr]) -> SomeNode:
    """With values for free scalar names, such as indices. Definitions are not opened.

    Raises `Captured` if a binder would take a name of a value for its own.
    """

    def visit(part: Node, values: Mapping[str, Expr]) -> Node:
        if not (values := {name: values[name] for name in values if name in part.free}):
            return part
        if isinstance(part, Ref) and part.name in values and not part.indices:
            return values[part.name]
        if not isinstance(part, Binder):
            return part.map(lambda child: visit(child, values))
        inner = {name: value for name, value in values.items() if name not in part.bound}
        if any(value.free.intersection(part.bound) for value in inner.values()):
            raise Captured(", ".join(part.bound))
        return part.map_parts(lambda child: visit(child, values), lambda child: visit(child, inner))

    return cast(SomeNode, visit(node, values))


class Captured(ValueError):
    """A substitution would have changed what a name refers to."""
