"""What is typed is what is printed, and stock SymPy goes in and comes out."""

import subprocess
import sys

import pytest
import sympy
from networks import feedforward, take

import everystep
from everystep import Context, D, Eq, Max, Ne, Sum, cases, exp, indicator, log, sqrt

NET = Context()
n = NET.size("n")
i, j = NET.indices("i j", n)
a, b, c = (NET.scalar(name) for name in "abc")
x, w = NET.array("x", n), NET.array("w", n, n)
s = NET.array("s", n, domain="binary")
y = NET.array("y_hat", n, latex=r"\hat{y}_{#1}^k")
E = NET.function("E", s, s.T @ w @ s)


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        (c * b * a, r"c \,b \,a"),
        (a / a, r"\frac{a}{a}"),
        ((b - a) * 1 * (-1), r"(b - a) \cdot 1 \cdot (-1)"),
        (a - (b - c), "a - (b - c)"),
        (a - (-b), "a - (-b)"),
        (-a * b + c, r"-a \,b + c"),
        ((-a) ** 2, "(-a)^{2}"),
        ((a**b) ** c, "(a^{b})^{c}"),
        ((a / b) ** 2, r"\left(\frac{a}{b}\right)^{2}"),
        (0.1 * a + 1 / 2, r"0.1 \,a + \frac{1}{2}"),
        (y[i] ** 2, r"(\hat{y}_{i}^k)^{2}"),
        (y.T @ w @ x, r"(\hat{\mathbf{y}}^k)^{\mathrm{T}} \,\mathbf{W} \,\mathbf{x}"),
        (w[i, j] + w[1, j + 1], "w_{ij} + w_{1,j + 1}"),
        (Sum(x[i], i) * a, r"\left(\sum_{i=1}^{n} x_{i}\right) \,a"),
        (Sum(x[i] + a, i), r"\sum_{i=1}^{n} [x_{i} + a]"),
        (Sum(w[i, j], i, j, where=i < j), r"\sum_{i<j} w_{ij}"),
        (Sum(w[i, j], j, where=Ne(j, i)), r"\sum_{j \ne i} w_{ij}"),
        (Sum(x[i], i, where=i < j), r"\sum_{\substack{i=1 \\ i < j}}^{n} x_{i}"),
        (Sum(exp(-E(s)), s), r"\sum_{\mathbf{s}} e^{-E(\mathbf{s})}"),
        (Sum(E(s), s[i]), r"\sum_{s_{i}} E(\mathbf{s})"),
        (E(s.with_entry(i, 1)), r"E(\mathbf{s}_{s_{i}=1})"),
        (E(s).at(s[i], 0), r"\left.E(\mathbf{s})\right|_{s_{i} = 0}"),
        (log(a) * b, r"\ln(a) \,b"),
        (b * log(a), r"b \,\ln a"),
        (D(E(s), a, 2), r"\frac{\partial^{2} E(\mathbf{s})}{\partial a^{2}}"),
        (D(a * b, a), r"\frac{\partial}{\partial a}[a \,b]"),
        (indicator(Eq(i, j)), r"\delta_{ij}"),
        (w @ x.hadamard(x), r"\mathbf{W} \,(\mathbf{x} \odot \mathbf{x})"),
        (abs(w), r"\operatorname{abs}(\mathbf{W})"),
        (sqrt(Max(a, 0)), r"\sqrt{\max(a, 0)}"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_printed_as_typed(expression, expected):
    assert isinstance(expression, sympy.Expr)
    assert sympy.latex(expression) == expected


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda: 1 / 3 * a, r"Rational\(1, 3\)"),
        (lambda: float("nan") * a, "not a number"),
        (lambda: a + "b", "not str"),
        (lambda: x * x, "write @"),
        (lambda: Sum(x[i], i, where=i != j), r"Ne\(a, b\)"),
        (lambda: Sum(x[i], a), "cannot sum over a"),
        (lambda: D(a, a + b), "define a name"),
        (lambda: D(x[i], i), "index or a size"),
        (lambda: a + Context().scalar("a"), "another Context"),
        (lambda: NET.array("m", n, domain="odd"), "none of"),
        (lambda: NET.array("m", n, symmetric=True), "not square"),
        (lambda: NET.array("m", a), "not a size"),
        (lambda: NET.array("m", n, n, latex="m_{#1}"), "must use #1, #2"),
        (lambda: NET.scalar(r"\href{x}{y}"), "not a plain LaTeX symbol"),
        (lambda: NET.scalar("i"), "already declared"),
        (lambda: NET.derive(a, 5.10), "is a string"),
        (lambda: NET.derive(a).implies(a > 0), "starts from a relation"),
        (lambda: NET.derive(a).le(a + 1).ge(a), "both up and down"),
    ],
)
def test_misuse_is_named(misuse, message):
    with pytest.raises((TypeError, ValueError), match=message):
        misuse()


def test_substitution_captures_nothing():
    renamed = Sum(x[i] * y[j], i).subs(j, i)
    assert NET.derive(renamed).eq(y[i] * Sum(x[j], j)).accepted


def test_stock_sympy_is_accepted():
    k, m, size = sympy.symbols("k m N")
    u, z = sympy.IndexedBase("u", shape=(size,)), sympy.Symbol("z", positive=True)
    net = Context()
    net.index("m", size)
    total = sympy.Sum(u[k] ** 2, (k, 1, size))
    picked = sympy.Sum(2 * u[k] * sympy.KroneckerDelta(k, m), (k, 1, size))
    assert net.derive(sympy.Derivative(total, u[m])).eq(picked).eq(2 * u[m]).accepted
    assert net.derive(sympy.Piecewise((z, z > 1), (1, True))).eq(sympy.Max(z, 1)).accepted
    A, B = sympy.MatrixSymbol("A", size, size), sympy.MatrixSymbol("B", size, size)
    assert net.derive(sympy.Trace(A * B)).eq(sympy.Trace(B * A)).accepted
    assert net.derive(A * B, strict=False).eq(B * A).verdict == "refuted"
    assert net.derive(total, strict=False).eq(u[k]).verdict == "malformed"


def test_stock_functions_work_on_terms():
    assert NET.derive(sympy.Sum(sympy.exp(x[i]), (i, 1, n))).eq(Sum(exp(x[j]), j)).accepted
    assert NET.derive(sympy.diff(sympy.exp(a * x[i]), x[i])).eq(a * exp(a * x[i])).accepted
    assert sympy.simplify(a / a) == 1
    assert sympy.expand(a * (b + 1)) == sympy.sympify("a*b + a")


@pytest.mark.parametrize(
    "expression",
    [x.T @ w @ x - a, Sum(w[i, j], j, where=Ne(j, i)), cases((a, a > b), otherwise=b), w.T @ x],
    ids=str,
)
def test_the_stock_form_means_the_same(expression):
    stock = expression.stock()
    assert not stock.atoms(everystep.Term)
    assert NET.derive(expression).eq(stock).accepted


def test_written_out_derivatives_agree_with_stock_diff():
    net, E, theta, g, v, e, x, i, h = take(feedforward(), "net E theta g v e x i h")
    small = net.at_sizes(d=2, q=1, l=2)
    point = dict(zip(sorted(small(E).free_symbols, key=str), range(1, 99), strict=False))
    point = {symbol: sympy.Rational(k, 10) for symbol, k in point.items()}
    assert not small(E).atoms(sympy.Sum, everystep.Term)
    for ours, variable in ((g, theta), (-x[i] * e[h], v)):
        gap = (small(ours) - sympy.diff(small(E), small(variable))).subs(point)
        assert max(abs(entry.evalf(30)) for entry in sympy.flatten(gap)) < 1e-25


def test_writing_out_states_and_structure():
    net = Context()
    m = net.size("m")
    J, t = (
        net.array("J", m, m, symmetric=True, zero_diagonal=True),
        net.array("t", m, domain="spin"),
    )
    small = net.at_sizes(m=2)
    assert small(J)[1, 0] == small(J[1, 2]) and small(J)[0, 0] == 0
    coupling = small(J[1, 2])
    assert small(Sum(exp(t.T @ J @ t / 2), t)) == 2 * sympy.exp(coupling) + 2 * sympy.exp(-coupling)
    assert small(D(t.T @ J @ t, J[1, 2])) == 2 * small(t[1] * t[2])
    with pytest.raises(ValueError, match="size m is needed"):
        net.at_sizes()(J)


def test_the_package_imports_lazily():
    code = "import sys, everystep, everystep.book; sys.exit('sympy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
    assert all(getattr(everystep, name) for name in everystep.__all__)


@pytest.mark.parametrize("function", [sympy.sin, sympy.cos, sympy.tanh, sympy.sinh])
def test_stock_functions_take_declared_names(function):
    assert NET.derive(function(2 * a)).eq(function(a + a)).verdict == "proved"
    assert NET.derive(function(a), strict=False).eq(function(b)).verdict == "refuted"
