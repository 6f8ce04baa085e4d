"""The book's networks, declared through the Python interface."""

from types import SimpleNamespace

from everystep import Context, D, Sum, exp


def feedforward():
    net = Context()
    d, q, l = net.sizes("d q l")
    i, h, j = net.index("i", d), net.index("h", q), net.index("j", l)
    x, y = net.array("x", d), net.array("y", l, latex="y_{#1}^k")
    v, w = net.array("v", d, q), net.array("w", q, l)
    gamma, theta = net.array("gamma", q), net.array("theta", l)
    eta, z = net.scalar("eta", domain="positive"), net.scalar("z")
    f = net.function("f", z, 1 / (1 + exp(-z)))
    alpha = net.define("alpha", Sum(v[i, h] * x[i], i), h)
    b = net.define("b", f(alpha[h] - gamma[h]), h)
    beta = net.define("beta", Sum(w[h, j] * b[h], h), j)
    y_hat = net.define("y_hat", f(beta[j] - theta[j]), j, latex=r"\hat{y}_{#1}^k")
    E = net.define("E_k", 1 / 2 * Sum((y_hat[j] - y[j]) ** 2, j))
    g = net.define("g", -D(E, y_hat[j]) * D(y_hat[j], beta[j]), j)
    e = net.define("e", -D(E, b[h]) * D(b[h], alpha[h]), h)
    return SimpleNamespace(**locals())


def take(namespace, names):
    return [getattr(namespace, name) for name in names.split()]
