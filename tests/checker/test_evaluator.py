"""Every kind of node, in a true claim and in a false one that is nearly the same."""

import gc

import pytest
from flint import arb
from trees import *  # noqa: F403

from everystep.checker.evaluator import examine
from everystep.checker.evaluator.dense import dot
from everystep.checker.evaluator.duals import Dual
from everystep.checker.evaluator.newton import Gradient, dot_with_gradient
from everystep.checker.evaluator.runtime import Machine
from everystep.checker.language import tree as t
from everystep.checker.language.verdicts import Verdict

# ruff: noqa: F405
(q,) = named("q")
P = exp(-E) / Z
MARGINAL = Over(h, n, P)

# name: (left side, what it equals, what it does not)
EQUATIONS = {
    "pi": (4 * arctan(num(1)), PI, num("355/113")),
    "exp": (exp(a + b), exp(a) * exp(b), exp(a) + exp(b)),
    "log": (log(r * u), log(r) + log(u), log(r) * log(u)),
    "sigmoid": (sigmoid(-a), 1 - 1 / (1 + exp(-a)), 1 / (1 + exp(-a))),
    "abs": (absolute(a), a * sign(a), a),
    "floor": (floor(a + 1), floor(a) + 1, -floor(-a)),
    "factorial": (factorial(n), Product(i, n, i), n * n - n + 1),
    "gamma": (exp(loggamma(r + 1)), r * exp(loggamma(r)), (r + 1) * exp(loggamma(r))),
    "digamma": (D(loggamma(r + 1), r), D(loggamma(r), r) + 1 / r, D(loggamma(r), r)),
    "binomial": (Sum(i, n, binomial(n, i), low=-1), 2**n, 2 * n),
    "real binomial": (binomial(a, 2), a * (a - 1) / 2, a * (a + 1) / 2),
    "sine": (sin(2 * a), 2 * sin(a) * cos(a), 2 * sin(a)),
    "tangent": (D(tan(a), a), 1 / cos(a) ** 2, 1 / cos(a)),
    "arctangent": (D(arctan(a), a), 1 / (1 + a**2), 1 / (1 + a)),
    "hyperbolic": (D(tanh(a) * cosh(a), a), D(sinh(a), a), D(cosh(a), a)),
    "larger": (maximum(a, b) + minimum(a, b), a + b, 2 * a),
    "entrywise": (maximum(x, 0)[i], (x[i] + absolute(x[i])) / 2, x[i]),
    "root": (sqrt(a**2), absolute(a), a),
    "power": (r ** (a + b), r**a * r**b, r ** (a * b)),
    "zero to the zero": (num(0) ** (n - n), 1, 0),
    "negative base": (num(-1) ** (2 * n), 1, num(-1) ** n),
    "matrix power": (A**3, A * A * A, A * A),
    "n-th power": (A ** (m + 1), A * A**m, A**m),
    "inverse": ((A * B) ** -1, B**-1 * A**-1, A**-1 * B**-1),
    "zeroth power": (A**0, eye(n), A),
    "scalar in a product": (W * (x.T * y) * w, (y.T * x) * (W * w), (w.T * x) * (W * y)),
    "flat product": (chain(W, x.T, y, w), (y.T * x) * (W * w), (w.T * x) * (W * y)),
    "outer product": ((x * y.T)[i, j], x[i] * y[j], x[j] * y[i]),
    "quotient": ((x / r)[i], x[i] / r, x[i] * r),
    "zero of any shape": (A - A + 0, 0, A),
    "sum": (Sum(i, n, i), n * (n + 1) / 2, n * (n - 1) / 2),
    "empty sum": (Sum(i, 1, o[i], low=3), 0, -o[2]),
    "empty sum of vectors": (Sum(i, 0, X[i]), 0, x),
    "restricted sum": (Sum(j, n, x[j], where=j != i), Sum(j, n, x[j]) - x[i], Sum(j, n, x[j])),
    "shadowed index": (Sum(i, n, x[i] * Sum(i, n, y[i])), Sum(i, n, x[i]) * Sum(j, n, y[j]), 0),
    "shadowed size": (Sum(n, m, x.T * x), m * norm(x) ** 2, m * x[1] ** 2),
    "fractional bound": (Sum(i, n / 2, 1), floor(n / 2), n / 2),
    "empty product": (Product(i, 0, o[i]), 1, 0),
    "max": (Max(i, n, x[i]), -Min(i, n, -x[i]), Min(i, n, x[i])),
    "open axis": (Sum(i, n, o[i] - o[i - 1]), o[n] - o[0], o[n] - o[1]),
    "family": (Sum(k, m, X[k] * X[k].T)[i, j], Sum(k, m, X[k, i] * X[k, j]), X[1, i] * X[1, j]),
    "row": (W[k].T * x, act[k], act[1]),
    "states": (Over(h, n, exp(w.T * h)), Product(i, n, 1 + exp(w[i])), 1 + exp(w[1])),
    "spins": (Over(s, n, s[i] * s[j], (-1, 1)), 2**n * when(i == j), 0),
    "scalar state": (Over(q, None, exp(a * q)), 1 + exp(a), exp(a)),
    "states through definitions": (Over(v, m, MARGINAL), 1, MARGINAL),
    "undeclared states": (Over(q, n, E), 2**n * E, Over(h, n, E)),
    "states of another shape": (Over(h, m, E), 2**m * E, E),
    "at": (at(act[k], x, y), (W * y)[k], act[k]),
    "at zero": (at(E, h, 0), 0, E),
    "at a definition": (at(out[k], act, W * y), at(out[k], x, y), out[k]),
    "parameter seen through": (loss(y), Sum(k, m, sigmoid((W * y)[k] - b) ** 2), loss(x)),
    "entries of a parameter": (first(y, W), y[1] * Sum(k, m, (W * y)[k]), y[1] * (W * y)[1]),
    "by a vector parameter": (slopes(y, W), W.T * W * y + W[1], W.T * W * y),
    "by a matrix parameter": (corner(W), W[m, 1], W[1, n]),
    "cases": (cases(log(a), a > 0, 0), when(a > 0) * log(absolute(a)), log(absolute(a))),
    "connectives": (
        when(t.Not(both(a > 0, b > 0))),
        when(either(a <= 0, b <= 0)),
        when(both(a <= 0, b <= 0)),
    ),
    "matrices differ": (when(h != 0), Max(i, n, h[i]), Min(i, n, h[i])),
    "call by entry": (sq(x)[i], x[i] * exp(x[i]) + 1, x[i] * exp(x[i])),
    "nested call": (sq(sq(a)), sq(a) * exp(sq(a)) + 1, sq(a)),
    "primes": (sq(a, primes=2), (a + 2) * exp(a), (a + 1) * exp(a)),
    "primes by entry": (f(x, primes=1)[i], D(f(x[i]), x[i]), f(x[i])),
    "chain rule": (D(f(a**2), a), 2 * a * f(a**2, primes=1), 2 * a * f(a, primes=1)),
    "function of a vector": (D(log(g(x)), x), D(g(x), x) / g(x), D(g(x), x)),
    "positive function": (absolute(g(a)), g(a), absolute(f(a))),
    "by an entry": (D(Sum(i, n, w[i] * x[i]), w[i]), x[i], Sum(i, n, x[i])),
    "by a definition": (D(out[k], act[l]), when(k == l) * out[k] * (1 - out[k]), 0),
    "by a definition alone": (D(Sum(i, n, W[k, i] * x[i]), act[k]), 0, 1),
    "through definitions": (D(out[k], W[k, i]), D(out[k], act[k]) * x[i], D(out[k], act[k])),
    "by a bound name": (D(Over(h, n, h[i]), h[i]), 0, 2**n),
    "derivative at": (at(D(a**3, a), a, b), 3 * b**2, 3 * a**2),
    "at under a derivative": (D(at(a**3, a, 2 * a), a), 24 * a**2, 12 * a**2),
    "symmetric": (D(x.T * S * x, S[i, j]), (2 - when(i == j)) * x[i] * x[j], x[i] * x[j]),
    "untied": (D(x.T * S * y, S, tied=False), x * y.T, x * y.T + y * x.T),
    "zero diagonal": (D(x.T * J * x, J[i, j]), 2 * when(i != j) * x[i] * x[j], 0),
    "gradient": (D(x.T * A * x, x), (A + A.T) * x, 2 * A * x),
    "gradient by a row": (D(x.T * y, x, transposed=True), y.T, x.T),
    "by a matrix": (D(v.T * W * x, W), v * x.T, v * y.T),
    "by its transpose": (D(v.T * W * x, W, transposed=True), x * v.T, y * v.T),
    "matrix by a scalar": (D(a**2 * A, a), 2 * a * A, a * A),
    "Jacobian": (D(A * x, x, transposed=True), A, A.T),
    "denominator layout": (D(A * x, x), A.T, A),
    "row by a column": (D((A * x).T, x), A.T, A),
    "Hessian": (D(D(x.T * A * x, x), x, transposed=True), A + A.T, 2 * A),
    "third derivative": (D(D(D(a**3 * b**2, a), b), a), 12 * a * b, 6 * a * b),
    "log determinant": (D(log(det(A) ** 2), A), 2 * (A**-1).T, 2 * A**-1),
    "ties that do not move": (
        D(Sum(i, n, Sum(j, n, absolute(x[i] - x[j]))), x[i]),
        2 * Sum(j, n, sign(x[i] - x[j])),
        Sum(j, n, sign(x[i] - x[j])),
    ),
    "likelihood gradient": (
        D(log(MARGINAL), W[k, i]),
        Over(h, n, P / MARGINAL * v[k] * h[i]) - Over(v, m, Over(h, n, P * v[k] * h[i])),
        Over(h, n, P * v[k] * h[i]) - Over(v, m, Over(h, n, P * v[k] * h[i])),
    ),
    "transpose": ((A * B).T, B.T * A.T, A.T * B.T),
    "trace": (trace(A * B), trace(B * A), trace(A) * trace(B)),
    "determinant": (det(A * B), det(A) * det(B), det(A) + det(B)),
    "scaled determinant": (det(a * A), a**n * det(A), a * det(A)),
    "positive definite": (sign(det(C)) * C, C.T, sign(det(S)) * C),
    "Frobenius norm": (norm(W), sqrt(trace(W.T * W)), trace(W.T * W)),
    "1-norm": (norm(x, 1), Sum(i, n, absolute(x[i])), Sum(i, n, x[i])),
    "3-norm": (norm(x, 3) ** 3, Sum(i, n, absolute(x[i]) ** 3), Sum(i, n, x[i] ** 3)),
    "largest magnitude": (norm(x, None), Max(i, n, absolute(x[i])), Max(i, n, x[i])),
    "Hadamard": (hadamard(x, y), diag(x) * y, diag(x) * x),
    "diagonal": (diag(A), table(A[i, i], (i, n)), table(A[i, 1], (i, n))),
    "identity": (trace(eye(n + 1)), n + 1, n),
    "grid": (det(grid((a, b), (c, r))), a * r - b * c, a * r + b * c),
    "table": (table(W[k, i], (i, n), (k, m)), W.T, -W.T),
    "binary": (h[i] ** 2 * s[j] ** 2, h[i], s[j]),
    "erf": (D(apply("erf", a), a), 2 * exp(-(a**2)) / sqrt(PI), exp(-(a**2))),
    "trigamma": (D(apply("digamma", r + 1) - apply("digamma", r), r), -1 / r**2, 1 / r**2),
    "integral": (Int(a, a * exp(-r * a), 0), 1 / r**2, 1 / r),
    "limit": (Lim(a, 0, sin(b * a) / a), b, 1),
    "expectation": (Mean(a), a, 1),
    "integer": (floor(z), z, absolute(z)),
}


@pytest.mark.parametrize("name", EQUATIONS)
def test_the_true_form_is_tested(name):
    left, right, _ = EQUATIONS[name]
    judgement = examine(left == right, theory())
    assert judgement.verdict is Verdict.TESTED, judgement.detail


@pytest.mark.parametrize("name", EQUATIONS)
def test_the_false_form_is_refuted(name):
    left, _, wrong = EQUATIONS[name]
    judgement = examine(left == wrong, theory())
    assert judgement.verdict is Verdict.REFUTED, judgement.detail
    assert judgement.counterexample.left != judgement.counterexample.right


def test_the_pairs_use_every_node_and_function():
    nodes = [node for left, right, _ in EQUATIONS.values() for node in (left == right).walk()]
    kinds = (kind for kind in vars(t).values() if isinstance(kind, type))
    language = {kind for kind in kinds if issubclass(kind, t.Expr)} - {t.Expr, t.Binder}
    assert {type(node) for node in nodes} >= language
    assert {node.function for node in nodes if isinstance(node, t.Apply)} == set(t.FUNCTIONS)


def test_products_of_matrices_have_the_gradient_of_their_terms():
    """The solver's own product, against that of dual numbers."""

    def unknown(number, value):
        return Dual(0, arb(value), Gradient({number: arb(1), 9: arb(number)}))

    left = [unknown(0, 2), arb(3), unknown(1, 0), arb(0), unknown(0, 2), arb(7)]
    right = [unknown(2, 5), unknown(3, -1), unknown(4, 4), unknown(5, 6), arb(0), arb(2)]
    fused, plain = dot_with_gradient(left, right), dot(left, right)
    assert fused.value == plain.value == 21
    assert fused.slope.rates == plain.slope.rates and 5 not in fused.slope.rates


def test_the_code_for_a_claim_goes_when_the_claim_is_judged():
    claim, given = Sum(k, m, out[k]) == Sum(k, m, out[k] * 1), theory(Sum(i, n, p[i]) == 1)
    gc.collect()
    gc.disable()
    try:
        before = sum(type(one) is Machine for one in gc.get_objects())
        assert examine(claim, given).verdict is Verdict.TESTED
        assert sum(type(one) is Machine for one in gc.get_objects()) == before
    finally:
        gc.enable()
