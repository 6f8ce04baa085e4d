"""Slow and plain ways to the same numbers, which share no code with the models."""

from itertools import product

import numpy as np


def gradient(f, x, step=1e-5):
    """Central differences of the scalar f, entry by entry."""
    x = np.array(x, dtype=float)
    result = np.zeros_like(x)
    for index in np.ndindex(x.shape):
        nudge = np.zeros_like(x)
        nudge[index] = step
        result[index] = (f(x + nudge) - f(x - nudge)) / (2 * step)
    return result


def mirrored(upper):
    return np.triu(upper, 1) + np.triu(upper, 1).T


def gradients(f, model):
    """Central differences of f(model) by each field; a coupling moves with its mirror image."""

    def by(name):
        part = getattr(model, name)
        coupling = part.ndim == 2 and np.array_equal(part, part.T) and not part.diagonal().any()
        keep = mirrored if coupling else np.asarray
        return keep(gradient(lambda x: f(model._replace(**{name: keep(x)})), part))

    return [by(name) for name in model._fields]


def states(n):
    return np.array(list(product([0.0, 1.0], repeat=n)))


def energy(s, w, theta):
    n = len(s)
    edges = sum(w[i, j] * s[i] * s[j] for i in range(n) for j in range(i + 1, n))
    return -edges - sum(theta[i] * s[i] for i in range(n))


def weights(W, L, J, a, b):
    """The table of e^−E(v, h), with a row for each v and a column for each h."""
    return np.array(
        [
            [np.exp(v @ W @ h - energy(v, L, a) - energy(h, J, b)) for h in states(len(b))]
            for v in states(len(a))
        ]
    )


def assert_close(actual, expected):
    assert np.shape(actual) == np.shape(expected)
    np.testing.assert_allclose(actual, expected, rtol=1e-7, atol=1e-9, equal_nan=False)


def assert_all_close(actual, expected):
    for one, other in zip(actual, expected, strict=True):
        assert_close(one, other)


def assert_mean(samples, expected):
    """The mean of independent samples lies within five of its standard errors."""
    samples = np.asarray(samples)
    error = samples.std(axis=0, ddof=1) / np.sqrt(len(samples))
    assert np.all(np.abs(samples.mean(axis=0) - expected) <= 5 * error + 1e-12)


def assert_drawn_from(samples, p):
    """Each state's share of independent samples lies within five binomial standard errors."""
    shares = (samples[:, None] == states(samples.shape[1])).all(axis=2).mean(axis=0)
    assert np.all(np.abs(shares - p) <= 5 * np.sqrt(p * (1 - p) / len(samples)) + 1e-12)
