"""Contrastive divergence, (5.24): training an RBM with a short Gibbs chain in place of Σ_v P(v)."""

from operator import iadd
from typing import Literal, get_args

import numpy as np

from everystep.models._arrays import Array, bernoulli, mean_outer, mean_row
from everystep.models._checks import checked
from everystep.models._loops import Run, batches, counting, is_due, shuffled
from everystep.models._states import MATRIX_LIMIT, all_states, state_counts
from everystep.models.rbm import (
    RBM,
    exact_gradient,
    hidden_conditional,
    hidden_probability,
    sample_hidden,
    sample_visible,
    visible_conditional,
    visible_probability,
)

__all__ = [
    "bias_update",
    "cd_bias",
    "cd_gradient",
    "expected_cd_gradient",
    "gibbs_chain",
    "negative_phase",
    "reconstruction_error",
    "train",
    "transition_matrix",
    "updates",
    "weight_update",
]

Method = Literal["cd", "pcd", "exact"]
SAMPLER = "Gibbs sampling (contrastive.gibbs_chain)"


@checked
def weight_update(v: Array, h: Array, v_prime: Array, h_prime: Array, eta: float) -> Array:
    """(5.24) ΔW = η (v hᵀ − v′h′ᵀ). Each h may be a sample or its probability.

    Shapes: v (..., d), h (..., q), v_prime (...c, d), h_prime (...c, q), eta () -> (d, q)
    """
    return mean_outer(v, eta * h) - mean_outer(v_prime, eta * h_prime)


@checked
def bias_update(s: Array, s_prime: Array, eta: float) -> Array:
    """(5.24) Δa = η (v − v′), and likewise Δb = η (h − h′).

    Shapes: s (..., n), s_prime (...c, n), eta () -> (n,)
    """
    return eta * (mean_row(s) - mean_row(s_prime))


@checked
def updates(v: Array, h: Array, v_prime: Array, h_prime: Array, eta: float) -> RBM:
    """(5.24) ΔW, Δa and Δb, from the data's v and h and the chain's v′ and h′.

    Shapes: v (..., d), h (..., q), v_prime (...c, d), h_prime (...c, q), eta () -> RBM
    """
    return RBM(
        W=weight_update(v, h, v_prime, h_prime, eta),
        a=bias_update(v, v_prime, eta),
        b=bias_update(h, h_prime, eta),
    )


@checked
def gibbs_chain(
    v: Array, W: Array, a: Array, b: Array, steps: int, rng: np.random.Generator
) -> Array:
    """(5.24) v⁽ˢ⁾, from v⁽⁰⁾ = v: for t = 0, ..., s − 1, draw h⁽ᵗ⁾ and then v⁽ᵗ⁺¹⁾.

    Shapes: v (..., d) fractions, W (d, q), a (d,), b (q,) -> (..., d)
    """
    for _ in range(steps):
        h = sample_hidden(v, W, b, rng)
        v = sample_visible(h, W, a, rng)
    return v


@checked
def negative_phase(
    h: Array, W: Array, a: Array, b: Array, steps: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """(5.24) v′ = v⁽ˢ⁾ and h′ = P(h = 1 | v′), where h = P(h = 1 | v⁽⁰⁾) is known already.

    Shapes: h (..., q) fractions, W (d, q), a (d,), b (q,) -> (..., d), (..., q)
    """
    v = sample_visible(bernoulli(h, rng), W, a, rng)
    v = gibbs_chain(v, W, a, b, steps - 1, rng)
    return v, hidden_probability(v, W, b)


@checked
def cd_gradient(
    v: Array, W: Array, a: Array, b: Array, steps: int, rng: np.random.Generator
) -> RBM:
    """(5.24) CD-s: an estimate of `rbm.exact_gradient`, from a chain that starts at the data.

    Shapes: v (..., d) fractions, W (d, q), a (d,), b (q,) -> (d, q), (d,), (q,)
    """
    h = hidden_probability(v, W, b)
    v_prime, h_prime = negative_phase(h, W, a, b, steps, rng)
    return updates(v, h, v_prime, h_prime, eta=1.0)


@checked
def transition_matrix(W: Array, a: Array, b: Array) -> Array:
    """(5.24) T(v, v′) = Σ_h P(h | v) P(v′ | h): one step of the chain, for d, q ≤ 12.

    Shapes: W (d, q), a (d,), b (q,) -> (2^d, 2^d)
    """
    v, h = all_states(len(a), SAMPLER, MATRIX_LIMIT), all_states(len(b), SAMPLER, MATRIX_LIMIT)
    up = np.array([hidden_conditional(h, state, W, b) for state in v])
    down = np.array([visible_conditional(v, state, W, a) for state in h])
    return up @ down


@checked
def expected_cd_gradient(v: Array, W: Array, a: Array, b: Array, steps: int) -> RBM:
    """(5.24) The exact mean of `cd_gradient`: v⁽ˢ⁾ is distributed as the data times Tˢ.

    Shapes: v (..., d) binary, W (d, q), a (d,), b (q,) -> (d, q), (d,), (q,)
    """
    T = transition_matrix(W, a, b)
    start = end = state_counts(v) / len(np.atleast_2d(v))
    for _ in range(steps):
        end = end @ T
    every_v = all_states(len(a), SAMPLER)
    p, h = start - end, hidden_probability(every_v, W, b)
    return RBM((p * every_v.T) @ h, p @ every_v, p @ h)


@checked
def cd_bias(v: Array, W: Array, a: Array, b: Array, steps: int) -> RBM:
    """(5.24) The mean of CD-s less the true gradient, with no sampling.

    Shapes: v (..., d) binary, W (d, q), a (d,), b (q,) -> (d, q), (d,), (q,)
    """
    mean, true = expected_cd_gradient(v, W, a, b, steps), exact_gradient(v, W, a, b)
    return RBM(mean.W - true.W, mean.a - true.a, mean.b - true.b)


@checked
def reconstruction_error(v: Array, W: Array, a: Array, b: Array) -> float:
    """The mean squared error per pixel after passing probabilities up and down. Not a likelihood.

    Shapes: v (..., d) fractions, W (d, q), a (d,), b (q,) -> ()
    """
    return float(np.mean((v - visible_probability(hidden_probability(v, W, b), W, a)) ** 2))


@checked
def train(
    model: RBM,
    v: Array,
    *,
    eta: float,
    epochs: int,
    rng: np.random.Generator,
    method: Method = "cd",
    steps: int = 1,
    batch_size: int | None = None,
    decay: float = 0.0,
    record_every: int | None = None,
    progress: bool | None = None,
) -> Run[RBM]:
    """Climb ln P(v) from `model`, on shuffled mini-batches or on all the data at once.

    "cd" starts a chain of `steps` steps at each batch. "pcd" keeps one chain for each row of the
    first batch, and never restarts them. "exact" enumerates the smaller layer. The rate in epoch
    t = 0, 1, ... is η / (1 + decay · t).

    Shapes: v (m, d) fractions -> Run
    """
    if method not in get_args(Method):
        raise ValueError(f"method must be one of {get_args(Method)}, not {method!r}")
    run, chains = Run([0], [model]), None
    for epoch in counting(epochs, progress):
        rate = eta / (1 + decay * (epoch - 1))
        for batch in batches(v, batch_size, shuffled(len(v), batch_size, rng)):
            if method == "exact":
                delta = RBM(*(rate * part for part in exact_gradient(batch, *model)))
            else:
                delta, ends = _sampled_updates(batch, chains, model, steps, rate, rng)
                chains = ends if method == "pcd" else None
            model = RBM(*map(iadd, delta, model))  # the sum goes into delta: the snapshots stay
        if is_due(epoch, epochs, record_every):
            run.record(epoch, model)
    return run


def _sampled_updates(
    v: Array, chains: Array | None, model: RBM, steps: int, eta: float, rng: np.random.Generator
) -> tuple[RBM, Array]:
    """One batch's updates, and where the chains ended. With no chains, they start at the batch."""
    h = hidden_probability(v, model.W, model.b)
    v_prime, h_prime = negative_phase(h if chains is None else chains, *model, steps, rng)
    return updates(v, h, v_prime, h_prime, eta), h_prime
