"""Backpropagation, (5.3) to (5.15), in a network of d inputs, q hidden units and l outputs."""

from typing import NamedTuple

import numpy as np

from everystep.models._arrays import Array, logistic, mean_outer, mean_row, total
from everystep.models._checks import checked

__all__ = [
    "Network",
    "apply_update",
    "descent_step",
    "error",
    "forward",
    "gradients",
    "hidden_input",
    "hidden_output",
    "hidden_term",
    "hidden_threshold_update",
    "hidden_weight_update",
    "output",
    "output_input",
    "output_input_gradient",
    "output_term",
    "predict",
    "random_network",
    "sigmoid",
    "sigmoid_derivative",
    "sigmoid_slope",
    "threshold_update",
    "updates",
    "weight_gradient",
    "weight_update",
]


class Network(NamedTuple):
    """The weights and thresholds of both layers, or a change to each. Pass it on as `*net`.

    Shapes: v (d, q), gamma (q,), w (q, l), theta (l,)
    """

    v: Array
    gamma: Array
    w: Array
    theta: Array


@checked
def random_network(d: int, q: int, l: int, rng: np.random.Generator, scale: float = 1.0) -> Network:
    """A starting point: normal weights of deviation scale / √(inputs), and zero thresholds."""
    v = rng.normal(0, scale / np.sqrt(d), (d, q))
    w = rng.normal(0, scale / np.sqrt(q), (q, l))
    return Network(v, np.zeros(q), w, np.zeros(l))


@checked
def sigmoid(z: Array) -> Array:
    """(5.3) f(z) = 1 / (1 + e^−z), without overflow.

    Shapes: z any -> the same
    """
    return logistic(z)


@checked
def hidden_input(x: Array, v: Array) -> Array:
    """(5.3) α_h = Σ_i v_ih x_i.

    Shapes: x (..., d), v (d, q) -> (..., q)
    """
    return x @ v


@checked
def hidden_output(alpha: Array, gamma: Array) -> Array:
    """(5.3) b_h = f(α_h − γ_h).

    Shapes: alpha (..., q), gamma (q,) -> (..., q)
    """
    return sigmoid(alpha - gamma)


@checked
def output_input(b: Array, w: Array) -> Array:
    """(5.3) β_j = Σ_h w_hj b_h.

    Shapes: b (..., q), w (q, l) -> (..., l)
    """
    return b @ w


@checked
def output(beta: Array, theta: Array) -> Array:
    """(5.3) ŷ_j = f(β_j − θ_j).

    Shapes: beta (..., l), theta (l,) -> (..., l)
    """
    return sigmoid(beta - theta)


@checked
def forward(x: Array, v: Array, gamma: Array, w: Array, theta: Array) -> tuple[Array, Array]:
    """(5.3) The forward pass: the hidden outputs b and the outputs ŷ.

    Shapes: x (..., d), v (d, q), gamma (q,), w (q, l), theta (l,) -> (..., q), (..., l)
    """
    b = hidden_output(hidden_input(x, v), gamma)
    return b, output(output_input(b, w), theta)


@checked
def predict(x: Array, v: Array, gamma: Array, w: Array, theta: Array) -> Array:
    """(5.3) The outputs ŷ, from the inputs.

    Shapes: x (..., d), v (d, q), gamma (q,), w (q, l), theta (l,) -> (..., l)
    """
    _, y_hat = forward(x, v, gamma, w, theta)
    return y_hat


@checked
def error(y_hat: Array, y: Array) -> Array:
    """(5.4) E_k = ½ Σ_j (ŷ_j − y_j)², for each sample.

    Shapes: y_hat (..., l), y (..., l) -> (...,)
    """
    return total((y_hat - y) ** 2) / 2


@checked
def apply_update(v: Array, delta: Array) -> Array:
    """(5.5) v ← v + Δv, for any parameter v.

    Shapes: v any, delta any -> the same
    """
    return v + delta


@checked
def descent_step(gradient: Array, eta: float) -> Array:
    """(5.6) Δw = −η ∂E_k/∂w: a step against the gradient.

    Shapes: gradient any, eta () -> the same
    """
    return -eta * gradient


@checked
def weight_gradient(b: Array, y_hat: Array, y: Array) -> Array:
    """(5.7) ∂E_k/∂w_hj = ∂E_k/∂ŷ_j · ∂ŷ_j/∂β_j · ∂β_j/∂w_hj.

    Shapes: b (..., q), y_hat (..., l), y (..., l) -> (q, l)
    """
    return mean_outer(b, (y_hat - y) * sigmoid_slope(y_hat))


@checked
def output_input_gradient(b: Array, w: Array) -> Array:
    """(5.8) ∂β_j/∂w_hj = b_h: the same for every j, whatever the weights are.

    Shapes: b (q,), w (q, l) -> (q, l)
    """
    return b[:, None] * np.ones_like(w)


@checked
def sigmoid_slope(f: Array) -> Array:
    """(5.9) f′ = f (1 − f): the slope, from the value that the forward pass has already found.

    Shapes: f any -> the same
    """
    return f * (1 - f)


@checked
def sigmoid_derivative(z: Array) -> Array:
    """(5.9) f′(z) = f(z) (1 − f(z)).

    Shapes: z any -> the same
    """
    return sigmoid_slope(sigmoid(z))


@checked
def output_term(y_hat: Array, y: Array) -> Array:
    """(5.10) g_j = ŷ_j (1 − ŷ_j)(y_j − ŷ_j).

    Shapes: y_hat (..., l), y (..., l) -> (..., l)
    """
    return sigmoid_slope(y_hat) * (y - y_hat)


@checked
def weight_update(g: Array, b: Array, eta: float) -> Array:
    """(5.11) Δw_hj = η g_j b_h.

    Shapes: g (..., l), b (..., q), eta () -> (q, l)
    """
    return mean_outer(b, eta * g)


@checked
def threshold_update(g: Array, eta: float) -> Array:
    """(5.12) Δθ_j = −η g_j.

    Shapes: g (..., l), eta () -> (l,)
    """
    return -eta * mean_row(g)


@checked
def hidden_weight_update(e: Array, x: Array, eta: float) -> Array:
    """(5.13) Δv_ih = η e_h x_i.

    Shapes: e (..., q), x (..., d), eta () -> (d, q)
    """
    return mean_outer(x, eta * e)


@checked
def hidden_threshold_update(e: Array, eta: float) -> Array:
    """(5.14) Δγ_h = −η e_h.

    Shapes: e (..., q), eta () -> (q,)
    """
    return -eta * mean_row(e)


@checked
def hidden_term(b: Array, w: Array, g: Array) -> Array:
    """(5.15) e_h = b_h (1 − b_h) Σ_j w_hj g_j.

    Shapes: b (..., q), w (q, l), g (..., l) -> (..., q)
    """
    return sigmoid_slope(b) * (g @ w.T)


@checked
def updates(
    x: Array, y: Array, v: Array, gamma: Array, w: Array, theta: Array, eta: float
) -> Network:
    """(5.10) to (5.15) One pass forward and one back: Δv, Δγ, Δw and Δθ.

    Shapes: x (..., d), y (..., l), v (d, q), gamma (q,), w (q, l), theta (l,), eta () -> Network
    """
    b, y_hat = forward(x, v, gamma, w, theta)
    g = output_term(y_hat, y)
    e = hidden_term(b, w, g)
    return Network(
        hidden_weight_update(e, x, eta),
        hidden_threshold_update(e, eta),
        weight_update(g, b, eta),
        threshold_update(g, eta),
    )


@checked
def gradients(x: Array, y: Array, v: Array, gamma: Array, w: Array, theta: Array) -> Network:
    """(5.6) The gradient of E_k, or of (5.16) for a batch: the update at η = −1.

    Shapes: x (..., d), y (..., l), v (d, q), gamma (q,), w (q, l), theta (l,) -> Network
    """
    return updates(x, y, v, gamma, w, theta, eta=-1.0)
