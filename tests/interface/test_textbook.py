"""The book's longest derivations, stated line by line through the public interface."""

from networks import feedforward, take

from everystep import Context, D, Eq, Expectation, Ne, Product, Sum, exp, log
from everystep.models import backprop, rbm


def test_output_threshold():
    net, j, y, y_hat, theta, beta, f, E, g, eta = take(
        feedforward(), "net j y y_hat theta beta f E g eta"
    )
    z, outer, slope = beta[j] - theta[j], D(E, y_hat[j]), y_hat[j] * (1 - y_hat[j])
    steps = (
        net.derive(D(E, theta[j]), "5.12")
        .eq(outer * D(y_hat[j], theta[j]))
        .eq(outer * D(f(z), theta[j]))
        .eq(outer * f.prime(z) * (-1))
        .eq(outer * f(z) * (1 - f(z)) * (-1))
        .eq(outer * slope * (-1))
        .eq(D(1 / 2 * Sum((y_hat[j] - y[j]) ** 2, j), y_hat[j]) * slope * (-1))
        .eq(1 / 2 * (2 * (y_hat[j] - y[j])) * 1 * slope * (-1))
        .eq((y[j] - y_hat[j]) * slope)
        .eq(g[j])
    )
    assert steps.verdicts == ["proved"] * 9
    assert steps.record["latex"] == r"\frac{\partial E_k}{\partial \theta_{j}} = g_{j}"
    assert net.pair(steps, backprop.output_term, y_hat, y)
    assert net.pair(-eta * steps.result, backprop.threshold_update, g, eta)


def test_hidden_weight():
    net, i, h, j, x, v, w, b, alpha, beta, gamma, y_hat, f, E, g, e, eta = take(
        feedforward(), "net i h j x v w b alpha beta gamma y_hat f E g e eta"
    )
    above, slope = D(E, y_hat[j]) * D(y_hat[j], beta[j]), f.prime(alpha[h] - gamma[h])
    steps = (
        net.derive(D(E, v[i, h]), "5.13")
        .eq(Sum(above * D(beta[j], b[h]) * D(b[h], alpha[h]) * D(alpha[h], v[i, h]), j))
        .eq(Sum(above * D(beta[j], b[h]) * D(b[h], alpha[h]) * x[i], j))
        .eq(Sum(above * D(beta[j], b[h]) * slope * x[i], j))
        .eq(Sum(above * w[h, j] * slope * x[i], j))
        .eq(Sum(-g[j] * w[h, j] * slope * x[i], j))
        .eq(-slope * Sum(g[j] * w[h, j] * x[i], j))
        .eq(-b[h] * (1 - b[h]) * Sum(g[j] * w[h, j] * x[i], j))
        .eq(-e[h] * x[i])
    )
    assert steps.verdicts == ["proved"] * 8
    update = net.derive(-eta * D(E, v[i, h])).eq(eta * e[h] * x[i])
    assert net.pair(update, backprop.hidden_weight_update, e, x, eta)


def restricted_machine():
    net = Context()
    d, q = net.sizes("d q")
    j, (i, l) = net.index("j", d), net.indices("i l", q)
    v, h = net.array("v", d, domain="binary"), net.array("h", q, domain="binary")
    w, a, b = net.array("w", q, d), net.array("alpha", d), net.array("beta", q)
    u = net.scalar("u", domain="binary")
    E = net.function("E", (v, h), -h.T @ w @ v - a.T @ v - b.T @ h)
    Z = net.define("Z", Sum(exp(-E(v, h)), v, h))
    P = net.function("P", (v, h), 1 / Z * exp(-E(v, h)))
    Pv = net.function("P_v", v, Sum(P(v, h), h), latex="P(#1)")
    Ph = net.function("P_h", (h, v), P(v, h) / Pv(v), latex=r"P(#1 \mid #2)")
    unit = Sum(Ph(h.with_entry(i, u), v), h, but=i)
    Pi = net.function("P_i", (i, u, v), unit.at(h, 0), latex=r"P(h_{#1} = #2 \mid #3)")
    return net, i, j, l, v, h, w, a, b, E, Z, P, Pv, Ph, Pi


def test_log_likelihood_gradient():
    net, i, j, _, v, h, w, a, b, E, Z, P, Pv, Ph, Pi = restricted_machine()
    vk = net.array("v^k", net.size("d"), domain="binary")
    slope, data_slope = D(E(v, h), w[i, j]), D(E(vk, h), w[i, j])
    data, model = Sum(exp(-E(vk, h)), h), Sum(exp(-E(v, h)), v, h)
    likelihood = (
        net.derive(log(Pv(vk)))
        .eq(log(Sum(P(vk, h), h)))
        .eq(log(Sum(1 / Z * exp(-E(vk, h)), h)))
        .eq(log(data) - log(Z))
        .eq(log(data) - log(model))
    )
    gradient = (
        net.derive(D(log(Pv(vk)), w[i, j]), "5.24")
        .eq(D(log(data), w[i, j]) - D(log(model), w[i, j]))
        .eq(-Sum(exp(-E(vk, h)) * data_slope, h) / data + Sum(exp(-E(v, h)) * slope, v, h) / model)
        .eq(-Sum(Ph(h, vk) * data_slope, h) + Sum(P(v, h) * slope, v, h))
        .eq(-Sum(Ph(h, vk) * data_slope, h) + Sum(Pv(v) * Sum(Ph(h, v) * slope, h), v))
        .eq(Pi(i, 1, vk) * vk[j] - Sum(Pv(v) * Pi(i, 1, v) * v[j], v))
    )
    assert likelihood.accepted and gradient.accepted
    assert gradient.record["latex"].endswith(
        r"P(h_{i} = 1 \mid \mathbf{v}^k) \,v^k_{j} - "
        r"\sum_{\mathbf{v}} P(\mathbf{v}) \,P(h_{i} = 1 \mid \mathbf{v}) \,v_{j}"
    )
    small = [{"d": 3, "q": 2}, {"d": 2, "q": 3}]
    assert net.pair(gradient, rbm.weight_gradient, vk, w.T, a, b, axes=(j, i), sizes=small)


def test_summing_out_the_hidden_units():
    net, i, j, l, v, h, w, _, _, E, _, _, _, Ph, Pi = restricted_machine()
    others = Product(Pi(l, h[l], v), l, where=Ne(l, i))
    steps = (
        net.derive(Sum(Ph(h, v) * D(E(v, h), w[i, j]), h), "5.24")
        .eq(-Sum(Ph(h, v) * h[i] * v[j], h))
        .eq(-Sum(Product(Pi(l, h[l], v), l) * h[i] * v[j], h))
        .eq(-Sum(Pi(i, h[i], v) * others * h[i] * v[j], h))
        .eq(-Sum(Pi(i, h[i], v) * h[i] * v[j] * Sum(others, h, but=i), h[i]))
        .eq(-Sum(Pi(i, h[i], v) * h[i] * v[j] * 1, h[i]))
        .eq(-(Pi(i, 0, v) * 0 * v[j] + Pi(i, 1, v) * 1 * v[j]))
        .eq(-Pi(i, 1, v) * v[j])
    )
    assert steps.accepted
    page = steps._repr_mimebundle_()["text/html"]
    for expected in (r"\sum_{h_{i}} P(h_{i} \mid", r"\sum_{\mathbf{h}_{-i}}", r"\prod_{l \ne i}"):
        assert expected in page


def mean_field():
    net = Context()
    d, p = net.sizes("D P")
    i, (j, l) = net.index("i", d), net.indices("j l", p)
    v, h = net.array("v", d, domain="binary"), net.array("h", p, domain="binary")
    W, J = net.array("W", d, p), net.array("J", p, p, symmetric=True, zero_diagonal=True)
    phi, u = net.array("phi", p, domain="unit"), net.scalar("u", domain="binary")
    Qj = net.function("Q_j", (j, u), phi[j] ** u * (1 - phi[j]) ** (1 - u), latex="Q(h_{#1} = #2)")
    Q = net.function("Q", h, Product(Qj(j, h[j]), j))
    return net, i, j, l, v, h, W, J, phi, Qj, Q


def test_entropy():
    net, _, j, _, _, h, _, _, phi, Qj, Q = mean_field()
    own = Qj(j, h[j])
    steps = (
        net.derive(-Sum(Q(h) * log(Q(h)), h), "MF.6")
        .eq(Sum(Product(own, j) * log(Product(1 / own, j)), h))
        .eq(Sum(Product(own, j) * Sum(log(1 / own), j), h))
        .eq(Sum(own * log(1 / own), j, h[j]))
        .eq(Sum(Qj(j, 1) * log(1 / Qj(j, 1)) + Qj(j, 0) * log(1 / Qj(j, 0)), j))
        .eq(Sum(phi[j] * log(1 / phi[j]) + (1 - phi[j]) * log(1 / (1 - phi[j])), j))
    )
    assert steps.accepted


def test_fixed_point():
    net, i, j, l, v, h, W, J, phi, _, Q = mean_field()
    first = net.define("Lambda_1", Expectation(v.T @ W @ h, Q(h), h))
    second = net.define("Lambda_2", Expectation(1 / 2 * h.T @ J @ h, Q(h), h))
    third = net.define("Lambda_3", -Sum(Q(h) * log(Q(h)), h))
    field = Sum(v[i] * W[i, j], i) + Sum(J[j, l] * phi[l], l, where=Ne(l, j))
    steps = (
        net.derive(Eq(D(first + second + third, phi[j]), 0), "MF.8")
        .iff(Eq(field - log(phi[j] / (1 - phi[j])), 0))
        .iff(Eq(phi[j] * (1 + exp(field)), exp(field)))
        .implies(Eq(phi[j], 1 / (1 + exp(-field))))
    )
    assert steps.accepted
    assert r"\Rightarrow" in steps.record["latex"]
    assert net.show(first).record["latex"].startswith(r"\Lambda_1 = \mathbb{E}_{Q}[")
    wrong = net.derive(steps.result, strict=False).implies(Eq(phi[j], 1 / (1 + exp(field))))
    assert wrong.verdict == "refuted"
