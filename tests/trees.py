"""Short ways to write the checker's trees in tests, and one theory that declares the usual names."""

from fractions import Fraction

from everystep.checker import tree as t
from everystep.checker.theory import Array, Definition, Domain, Function, Index, Size, Theory


class Term:
    """A tree with Python's operators. `==` and the inequalities give relations."""

    def __init__(self, node):
        self.node = node

    def __add__(self, other):
        return make(t.Add, (self, other))

    def __radd__(self, other):
        return make(t.Add, (other, self))

    def __sub__(self, other):
        return Term(t.subtract(self.node, tree(other)))

    def __rsub__(self, other):
        return Term(t.subtract(tree(other), self.node))

    def __neg__(self):
        return Term(t.negate(self.node))

    def __mul__(self, other):
        return make(t.Mul, (self, other))

    def __rmul__(self, other):
        return make(t.Mul, (other, self))

    def __truediv__(self, other):
        return make(t.Div, self, other)

    def __rtruediv__(self, other):
        return make(t.Div, other, self)

    def __pow__(self, other):
        return make(t.Pow, self, other)

    def __rpow__(self, other):
        return make(t.Pow, other, self)

    def __getitem__(self, indices):
        indices = tree(indices if isinstance(indices, tuple) else (indices,))
        if isinstance(self.node, t.Ref):
            return Term(t.Ref(self.node.name, self.node.indices + indices))
        return Term(t.Entry(self.node, indices))

    def __call__(self, *arguments, primes=0):
        return Term(t.Call(self.node.name, tree(arguments), primes))

    def __eq__(self, other):
        return t.Relation("=", self.node, tree(other))

    def __ne__(self, other):
        return t.Relation("!=", self.node, tree(other))

    def __lt__(self, other):
        return t.Relation("<", self.node, tree(other))

    def __le__(self, other):
        return t.Relation("<=", self.node, tree(other))

    def __gt__(self, other):
        return t.Relation(">", self.node, tree(other))

    def __ge__(self, other):
        return t.Relation(">=", self.node, tree(other))

    @property
    def T(self):
        return make(t.Transpose, self)


def tree(value):
    if isinstance(value, tuple):
        return tuple(map(tree, value))
    if isinstance(value, int | Fraction):
        return t.number(value)
    return value.node if isinstance(value, Term) else value


def make(kind, *fields):
    return Term(kind(*map(tree, fields)))


def num(value):
    return Term(t.number(Fraction(value)))


def named(names):
    return [Term(t.Ref(name)) for name in names.split()]


def _built_in(name):
    return lambda *arguments: make(t.Apply, name, arguments)


def _reduction(kind):
    def reduction(index, high, body, low=1, where=None):
        return make(t.Reduce, kind, index.node.name, low, high, body, where)

    return reduction


def _of(kind):
    return lambda *fields: make(kind, *fields)


exp, log, sigmoid, Abs, sign, floor = map(_built_in, "exp log sigmoid abs sign floor".split())
sin, cos, tan, arctan = map(_built_in, "sin cos tan arctan".split())
sinh, cosh, tanh, factorial = map(_built_in, "sinh cosh tanh factorial".split())
larger, smaller, binomial = map(_built_in, "max min binomial".split())
Sum, Product, Max, Min = map(_reduction, ("sum", "product", "max", "min"))
tr, det, diag, eye, hadamard = map(_of, (t.Trace, t.Det, t.Diag, t.Identity, t.Hadamard))
indicator = _of(t.Indicator)
half, pi = num("1/2"), Term(t.Pi())


def sqrt(value):
    return value**half


def norm(matrix, order=2):
    return Term(t.Norm(tree(matrix), order))


def D(body, variable, transposed=False, tied=True):
    return Term(t.Derivative(tree(body), tree(variable), transposed, tied))


def states(name, size, body, values=(0, 1)):
    return Term(t.StateSum(name.node.name, tree(size), tree(body), values))


def at(body, name, value):
    return make(t.At, body, name.node.name, value)


def cases(value, condition, otherwise):
    return make(t.Cases, ((value, condition),), otherwise)


def table(body, *axes):
    return make(t.Table, tuple((index.node.name, size) for index, size in axes), body)


def grid(*rows):
    return make(t.Grid, tuple(map(tuple, rows)))


def implies(premise, conclusion):
    return t.Implication(premise, conclusion)


def iff(premise, conclusion):
    return t.Implication(premise, conclusion, both_ways=True)


def both(*conditions):
    return t.And(conditions)


def either(*conditions):
    return t.Or(conditions)


n, m, i, j, k, l = named("n m i j k l")
a, b, c, r, u, z = named("a b c r u z")
x, y, w, p, h, s, v, o = named("x y w p h s v o")
A, B, W, S, J, C, X = named("A B W S J C X")
f, g, sq, loss, act, out, E, Z = named("f g sq loss act out E Z")


def theory(*assumptions):
    """i and j run to n, k and l to m. Each name keeps one meaning throughout the tests."""
    N, M = tree(n), tree(m)
    made = Theory()
    for declaration in (
        *(Size("n"), Size("m"), Index("i", N), Index("j", N), Index("k", M), Index("l", M)),
        *(Array("a"), Array("b"), Array("c"), Array("r", (), Domain.POSITIVE)),
        *(Array("u", (), Domain.UNIT), Array("z", (), Domain.INTEGER)),
        *(Array("x", (N,)), Array("y", (N,)), Array("w", (N,)), Array("p", (N,), Domain.UNIT)),
        *(Array("h", (N,), Domain.BINARY), Array("s", (N,), Domain.SPIN)),
        *(Array("v", (M,), Domain.BINARY), Array("o", (None,))),
        *(Array("A", (N, N)), Array("B", (N, N)), Array("W", (M, N)), Array("X", (None, N))),
        Array("S", (N, N), symmetric=True),
        Array("J", (N, N), symmetric=True, zero_diagonal=True),
        Array("C", (N, N), positive_definite=True),
        *(Function("f", ("a",)), Function("g", ("a",), positive=True)),
        Function("sq", ("a",), tree(exp(a) * a + 1)),
        Definition("act", (("k", M),), tree(Sum(i, n, W[k, i] * x[i]))),
        Definition("out", (("k", M),), tree(sigmoid(act[k] - b))),
        Function("loss", ("x",), tree(Sum(k, m, out[k] ** 2))),
        Definition("E", (), tree(-(v.T * W * h) - w.T * h)),
        Definition("Z", (), tree(states(v, m, states(h, n, exp(-E))))),
    ):
        made.declare(declaration)
    for assumption in assumptions:
        made.assume(assumption)
    return made
