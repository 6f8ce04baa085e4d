"""Training the general machine, (MF.10): mean field for the data, persistent chains for the model.

A deep Boltzmann machine is the same machine with a mask: its hidden layers stand one after the
other in h, and only neighbouring layers are joined.
"""

from collections.abc import Sequence

import numpy as np

from everystep.models import boltzmann
from everystep.models._arrays import Array, as_coupling, bernoulli, mean_outer
from everystep.models._checks import checked
from everystep.models._domains import DOMAINS, count
from everystep.models._loops import Run, batches, counting, is_due, shuffled
from everystep.models.contrastive import bias_update
from everystep.models.machine import Machine, as_network, random_machine
from everystep.models.meanfield import coordinate_ascent

__all__ = [
    "coupling_update",
    "gibbs_chain",
    "layer_mask",
    "random_deep_machine",
    "train",
    "updates",
    "weight_update",
]


@checked
def weight_update(v: Array, phi: Array, v_model: Array, h_model: Array, eta: float) -> Array:
    """(MF.10) ΔW = η (E_data[v hᵀ] − E_model[v hᵀ]), with φ for the data's h.

    Shapes: v (..., d), phi (..., q), v_model (...c, d), h_model (...c, q), eta () -> (d, q)
    """
    return eta * (mean_outer(v, phi) - mean_outer(v_model, h_model))


@checked
def coupling_update(s: Array, s_model: Array, eta: float) -> Array:
    """(MF.10) ΔL = η (E_data[v vᵀ] − E_model[v vᵀ]) off the diagonal, and likewise ΔJ.

    Shapes: s (..., n), s_model (...c, n), eta () -> (n, n)
    """
    return as_coupling(weight_update(s, s, s_model, s_model, eta))


@checked
def updates(v: Array, phi: Array, v_model: Array, h_model: Array, eta: float) -> Machine:
    """(MF.10) ΔW, ΔL, ΔJ, Δa and Δb, from the data with their φ and from the chains' states.

    Shapes: v (..., d), phi (..., q), v_model (...c, d), h_model (...c, q), eta () -> Machine
    """
    return Machine(
        W=weight_update(v, phi, v_model, h_model, eta),
        L=coupling_update(v, v_model, eta),
        J=coupling_update(phi, h_model, eta),
        a=bias_update(v, v_model, eta),
        b=bias_update(phi, h_model, eta),
    )


def layer_mask(sizes: Sequence[int]) -> Machine:
    """(MF.10) A deep machine as a pattern of zeros. `sizes` lists the layers, the visible first."""
    if np.ndim(sizes) != 1 or len(sizes) < 2:
        raise ValueError(f"sizes must list a visible and at least one hidden layer, not {sizes!r}")
    layer = np.repeat(range(len(sizes)), [count("each layer's size", size) for size in sizes])
    joined, d = (abs(layer[:, None] - layer) == 1).astype(np.float64), sizes[0]
    return Machine(
        joined[:d, d:], joined[:d, :d], joined[d:, d:], np.ones(d), np.ones(len(layer) - d)
    )


@checked
def random_deep_machine(
    sizes: Sequence[int], rng: np.random.Generator, scale: float = 0.1
) -> Machine:
    """A starting point: normal parameters of deviation `scale`, under `layer_mask(sizes)`."""
    mask = layer_mask(sizes)
    return _masked(random_machine(len(mask.a), len(mask.b), rng, scale), mask)


@checked
def gibbs_chain(
    model: Machine, v: Array, h: Array, *, sweeps: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """(MF.10) The chains' states after more Gibbs sweeps over all units.

    Shapes: v (chains, d) binary, h (chains, q) binary -> (chains, d), (chains, q)
    """
    s, net = np.hstack([v, h]), as_network(*model)
    for _ in range(sweeps):
        s = boltzmann.gibbs_sweep(s, *net, rng)
    return s[:, : len(model.a)], s[:, len(model.a) :]


@checked
def train(
    model: Machine,
    v: Array,
    *,
    eta: float,
    epochs: int,
    rng: np.random.Generator,
    mask: Machine | None = None,
    batch_size: int | None = None,
    chains: int = 100,
    steps: int = 1,
    sweeps: int = 10,
    decay: float = 0.0,
    record_every: int | None = None,
    progress: bool | None = None,
) -> Run[Machine]:
    """Climb the ELBO from `model`, keeping at zero whatever is zero in `mask`.

    Each batch takes up to `sweeps` sweeps of mean field, and moves the persistent chains on by
    `steps` Gibbs sweeps. The rate in epoch t = 0, 1, ... is η / (1 + decay · t).

    Shapes: v (m, d) fractions -> Run
    """
    for name, part in mask._asdict().items() if mask else ():
        DOMAINS["binary"](f"mask.{name}", part)
    model = _masked(model, mask)
    run = Run([0], [model])
    states = [bernoulli(np.full((chains, n), 0.5, v.dtype), rng) for n in model.W.shape]
    for epoch in counting(epochs, progress):
        rate = eta / (1 + decay * (epoch - 1))
        for batch in batches(v, batch_size, shuffled(len(v), batch_size, rng)):
            phi = coordinate_ascent(batch, model.W, model.J, model.b, sweeps=sweeps).phi
            states = list(gibbs_chain(model, *states, sweeps=steps, rng=rng))
            delta = _masked(updates(batch, phi, states[0], states[1], rate), mask)
            model = Machine(*map(np.add, model, delta))
        if is_due(epoch, epochs, record_every):
            run.record(epoch, model)
    return run


def _masked(model: Machine, mask: Machine | None) -> Machine:
    return model if mask is None else Machine(*map(np.multiply, model, mask))
