"""The restricted Boltzmann machine, (5.22) to (5.24): d visible units v and q hidden units h.

W is d × q, visible by hidden; a and b are the visible and the hidden biases. Exact sums run over
the states of the smaller layer, which may have up to 25 units.
"""

from typing import NamedTuple

import numpy as np

from everystep.models._arrays import (
    Array,
    bernoulli,
    dot,
    log_sum_exp,
    logistic,
    mean_outer,
    mean_row,
    product,
    softplus_total,
)
from everystep.models._checks import checked
from everystep.models._states import state_blocks

__all__ = [
    "RBM",
    "data_moments",
    "energy",
    "exact_gradient",
    "free_energy",
    "hidden_bias_gradient",
    "hidden_conditional",
    "hidden_probability",
    "log_likelihood",
    "log_partition",
    "model_moments",
    "random_rbm",
    "sample_hidden",
    "sample_visible",
    "visible_bias_gradient",
    "visible_conditional",
    "visible_probability",
    "weight_gradient",
]

SAMPLER = "Gibbs sampling (contrastive.cd_gradient)"
ESTIMATOR = "annealed importance sampling (annealing.rbm_log_partition)"


class RBM(NamedTuple):
    """The weights and both biases, or a quantity for each of them. Pass it on as `*model`.

    Shapes: W (d, q), a (d,), b (q,)
    """

    W: Array
    a: Array
    b: Array


@checked
def random_rbm(d: int, q: int, rng: np.random.Generator, scale: float = 0.01) -> RBM:
    """A starting point: normal weights of deviation `scale`, and zero biases."""
    return RBM(rng.normal(0, scale, (d, q)), np.zeros(d), np.zeros(q))


@checked
def energy(v: Array, h: Array, W: Array, a: Array, b: Array) -> Array:
    """(5.22) E(v, h) = −vᵀWh − aᵀv − bᵀh.

    Shapes: v (..., d) binary, h (..., q) binary, W (d, q), a (d,), b (q,) -> (...,)
    """
    return -dot(v @ W, h) - v @ a - h @ b


@checked
def visible_probability(h: Array, W: Array, a: Array) -> Array:
    """(5.22) P(v_i = 1 | h) = f(Σ_j W_ij h_j + a_i).

    Shapes: h (..., q) fractions, W (d, q), a (d,) -> (..., d)
    """
    return logistic(h @ W.T + a)


@checked
def visible_conditional(v: Array, h: Array, W: Array, a: Array) -> Array:
    """(5.22) P(v | h) = Π_i P(v_i | h).

    Shapes: v (..., d) binary, h (..., q) binary, W (d, q), a (d,) -> (...,)
    """
    p = visible_probability(h, W, a)
    return product(p**v * (1 - p) ** (1 - v))


@checked
def hidden_probability(v: Array, W: Array, b: Array) -> Array:
    """(5.23) P(h_j = 1 | v) = f(Σ_i v_i W_ij + b_j).

    Shapes: v (..., d) fractions, W (d, q), b (q,) -> (..., q)
    """
    return logistic(v @ W + b)


@checked
def hidden_conditional(h: Array, v: Array, W: Array, b: Array) -> Array:
    """(5.23) P(h | v) = Π_j P(h_j | v).

    Shapes: h (..., q) binary, v (..., d) binary, W (d, q), b (q,) -> (...,)
    """
    p = hidden_probability(v, W, b)
    return product(p**h * (1 - p) ** (1 - h))


@checked
def free_energy(v: Array, W: Array, a: Array, b: Array) -> Array:
    """(5.23) F(v) = −ln Σ_h e^−E(v, h) = −aᵀv − Σ_j ln(1 + exp(Σ_i v_i W_ij + b_j)).

    Shapes: v (..., d) fractions, W (d, q), a (d,), b (q,) -> (...,)
    """
    return -(v @ a) - softplus_total(v @ W + b)


@checked
def sample_hidden(v: Array, W: Array, b: Array, rng: np.random.Generator) -> Array:
    """(5.24) Draw h from P(h | v): h_j is 1 if a uniform number falls below P(h_j = 1 | v).

    Shapes: v (..., d) fractions, W (d, q), b (q,) -> (..., q)
    """
    return bernoulli(hidden_probability(v, W, b), rng)


@checked
def sample_visible(h: Array, W: Array, a: Array, rng: np.random.Generator) -> Array:
    """(5.24) Draw v from P(v | h): v_i is 1 if a uniform number falls below P(v_i = 1 | h).

    Shapes: h (..., q) fractions, W (d, q), a (d,) -> (..., d)
    """
    return bernoulli(visible_probability(h, W, a), rng)


@checked
def log_partition(W: Array, a: Array, b: Array) -> float:
    """(5.24) ln Z = ln Σ_v e^−F(v), block by block over the smaller layer.

    Shapes: W (d, q), a (d,), b (q,) -> ()
    """
    if len(b) < len(a):  # the energy treats the two layers alike
        return log_partition(W.T, b, a)
    blocks = state_blocks(len(a), len(b), ESTIMATOR)
    return log_sum_exp(-free_energy(v, W, a, b) for v in blocks)


@checked
def log_likelihood(v: Array, W: Array, a: Array, b: Array) -> Array:
    """(5.24) ln P(v) = −F(v) − ln Z, for each sample.

    Shapes: v (..., d) binary, W (d, q), a (d,), b (q,) -> (...,)
    """
    return -free_energy(v, W, a, b) - log_partition(W, a, b)


@checked
def data_moments(v: Array, W: Array, b: Array) -> RBM:
    """(5.24) The positive phase: v_i P(h_j = 1 | v), v_i and P(h_j = 1 | v), over the data.

    Shapes: v (..., d) fractions, W (d, q), b (q,) -> (d, q), (d,), (q,)
    """
    h = hidden_probability(v, W, b)
    return RBM(mean_outer(v, h), mean_row(v), mean_row(h))


@checked
def model_moments(W: Array, a: Array, b: Array) -> RBM:
    """(5.24) The negative phase: the same three, summed over every v with the weight P(v).

    Shapes: W (d, q), a (d,), b (q,) -> (d, q), (d,), (q,)
    """
    if len(b) < len(a):  # the energy treats the two layers alike
        swapped = model_moments(W.T, b, a)
        return RBM(swapped.W.T, swapped.b, swapped.a)
    blocks = state_blocks(len(a), len(b), SAMPLER)
    log_z, moments = log_partition(W, a, b), RBM(*map(np.zeros_like, (W, a, b)))
    for v in blocks:
        p, h = np.exp(-free_energy(v, W, a, b) - log_z), hidden_probability(v, W, b)
        moments = RBM(moments.W + (p * v.T) @ h, moments.a + p @ v, moments.b + p @ h)
    return moments


@checked
def exact_gradient(v: Array, W: Array, a: Array, b: Array) -> RBM:
    """(5.24) ∂ ln P(v) by W, a and b: what the data show, less what the model expects.

    Shapes: v (..., d) fractions, W (d, q), a (d,), b (q,) -> (d, q), (d,), (q,)
    """
    data, model = data_moments(v, W, b), model_moments(W, a, b)
    return RBM(data.W - model.W, data.a - model.a, data.b - model.b)


@checked
def weight_gradient(v: Array, W: Array, a: Array, b: Array) -> Array:
    """(5.24) ∂ ln P(v)/∂W_ij = v_i P(h_j = 1 | v) − Σ_v′ P(v′) v′_i P(h_j = 1 | v′).

    Shapes: v (..., d) fractions, W (d, q), a (d,), b (q,) -> (d, q)
    """
    return exact_gradient(v, W, a, b).W


@checked
def visible_bias_gradient(v: Array, W: Array, a: Array, b: Array) -> Array:
    """(5.24) ∂ ln P(v)/∂a_i = v_i − Σ_v′ P(v′) v′_i.

    Shapes: v (..., d) fractions, W (d, q), a (d,), b (q,) -> (d,)
    """
    return exact_gradient(v, W, a, b).a


@checked
def hidden_bias_gradient(v: Array, W: Array, a: Array, b: Array) -> Array:
    """(5.24) ∂ ln P(v)/∂b_j = P(h_j = 1 | v) − Σ_v′ P(v′) P(h_j = 1 | v′).

    Shapes: v (..., d) fractions, W (d, q), a (d,), b (q,) -> (q,)
    """
    return exact_gradient(v, W, a, b).b
