"""The pairing accepts the right function and no near miss."""

import numpy as np
import pytest
import sympy
from networks import feedforward, take

from everystep import CheckError, D
from everystep.models import backprop

net, h, j, x, y, v, w, b, g, E, eta, gamma, theta, y_hat = take(
    feedforward(), "net h j x y v w b g E eta gamma theta y_hat"
)
UPDATE = net.derive(-eta * D(E, w[h, j]), "5.11").eq(eta * g[j] * b[h])


def test_agreement_is_recorded():
    result = net.pair(UPDATE, backprop.weight_update, g, b, eta=eta, listing=True)
    assert result.record == {
        "kind": "pairing",
        "formula": "5.11",
        "numpy": "everystep.models.backprop.weight_update",
    }
    assert "def weight_update" in repr(result) and "axes (h, j)" in repr(result)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda g, b, eta: -eta * np.outer(b, g), "values differ"),
        (lambda g, b, eta: eta * np.outer(b, g) * (1 + 1e-6), "values differ"),
        (lambda g, b, eta: eta * np.outer(g, b), "has shape"),
        (lambda g, b, eta: eta * np.outer(b, g)[None], "has shape"),
        (lambda g, b, eta: np.outer(b, g) * np.nan, "NaN"),
        (lambda g, b, eta: None, "not an array"),
        (lambda g, b, eta: g @ b, "raised ValueError"),
    ],
)
def test_a_near_miss_raises_with_the_inputs(function, message):
    with pytest.raises(CheckError, match=message) as caught:
        net.pair(UPDATE, function, g, b, eta)
    assert "eta = " in str(caught.value)
    attempt = net.pair(UPDATE, function, g, b, eta, strict=False)
    assert attempt.verdict == "disagrees" and attempt.record is None


def test_axes_in_a_stated_order():
    assert net.pair(UPDATE, lambda g, b, eta: eta * np.outer(g, b), g, b, eta, axes=(j, h))
    with pytest.raises(ValueError, match="lacks h"):
        net.pair(UPDATE, np.outer, g, b, axes=j)


def test_tuples_and_batches():
    assert net.pair((b, y_hat), backprop.forward, x, v, gamma, w, theta, batch=x)
    assert not net.pair((y_hat, b), backprop.forward, x, v, gamma, w, theta, strict=False)
    assert net.pair(UPDATE, backprop.weight_update, g, b, eta, batch=(x, y), mean=True)
    summed = net.pair(
        UPDATE, lambda g, b, eta: eta * b.T @ g, g, b, eta, batch=(x, y), mean=True, strict=False
    )
    assert not summed


def test_an_index_is_passed_from_zero():
    assert net.pair(w[h, j], lambda w, h: w[h], w, h)
    assert not net.pair(w[h, j], lambda w, h: w[h - 1], w, h, strict=False)


def test_an_adapter_must_call_the_function():
    assert net.pair(b, backprop.forward, x, v, gamma, w, theta, call=lambda f, *a: f(*a)[0])
    with pytest.raises(CheckError, match="never called"):
        net.pair(b, backprop.forward, b, call=lambda f, b: b)


def test_sympys_own_derivative():
    small = net.at_sizes(d=2, q=3, l=2)
    gradient = sympy.diff(small(E), small(w))
    assert small.pair(gradient, backprop.weight_gradient, b, y_hat, y)
    assert not small.pair(-gradient, backprop.weight_gradient, b, y_hat, y, strict=False)
    with pytest.raises(TypeError, match="written-out"):
        small.pair(D(E, w), backprop.weight_gradient, b, y_hat, y)
