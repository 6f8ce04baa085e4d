"""Training a network, (5.16) and (5.17): batches, regularisation, early stopping and restarts."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from everystep.models._arrays import Array
from everystep.models._checks import checked
from everystep.models._loops import batches, counting, is_due, refuse_divergence, shuffled
from everystep.models.backprop import (
    Network,
    apply_update,
    descent_step,
    error,
    gradients,
    predict,
    random_network,
    updates,
)

__all__ = [
    "Fit",
    "Samples",
    "accumulated_error",
    "accuracy",
    "all_weights",
    "regularised_error",
    "regularised_gradient",
    "restarts",
    "train",
    "train_step",
]


@checked
def accumulated_error(y_hat: Array, y: Array) -> float:
    """(5.16) E = (1/m) Σ_k E_k.

    Shapes: y_hat (m, l), y (m, l) -> ()
    """
    return float(np.mean(error(y_hat, y)))


@checked
def regularised_error(y_hat: Array, y: Array, w: Array, lam: float) -> float:
    """(5.17) E = λ (1/m) Σ_k E_k + (1 − λ) Σ_i w_i², where w is `all_weights`.

    Shapes: y_hat (m, l), y (m, l), w (n,), lam () fractions -> ()
    """
    return lam * accumulated_error(y_hat, y) + (1 - lam) * float(w @ w)


@checked
def regularised_gradient(gradient: Array, w: Array, lam: float) -> Array:
    """(5.17) ∂E/∂w_i = λ · (the gradient of (5.16)) + 2 (1 − λ) w_i.

    Shapes: gradient any, w any, lam () fractions -> the same
    """
    return lam * gradient + 2 * (1 - lam) * w


@checked
def all_weights(v: Array, gamma: Array, w: Array, theta: Array) -> Array:
    """(5.17) The w_i of the penalty: every weight and every threshold, in one vector.

    Shapes: v (d, q), gamma (q,), w (q, l), theta (l,) -> (dq + q + ql + l,)
    """
    return np.concatenate([v.ravel(), gamma, w.ravel(), theta])


@checked
def accuracy(y_hat: Array, y: Array) -> float:
    """The share of samples whose largest output is the right one; a lone output is cut at ½.

    Shapes: y_hat (m, l), y (m, l) fractions -> ()
    """
    if y.shape[1] == 1:
        return float(np.mean((y_hat >= 0.5) == (y >= 0.5)))
    return float(np.mean(y_hat.argmax(axis=1) == y.argmax(axis=1)))


@checked
def train_step(net: Network, x: Array, y: Array, eta: float, lam: float = 1.0) -> Network:
    """(5.5) The network after one step down (5.17), on one sample or on a batch.

    Shapes: x (..., d), y (..., l) fractions -> Network
    """
    if lam == 1:  # no penalty
        return Network(*map(apply_update, net, updates(x, y, *net, eta)))
    pairs = zip(gradients(x, y, *net), net, strict=True)
    steps = [descent_step(regularised_gradient(gradient, w, lam), eta) for gradient, w in pairs]
    return Network(*map(apply_update, net, steps))


class Samples(NamedTuple):
    """Inputs with their targets, held out from training. A plain pair will do.

    Shapes: x (held_out, d), y (held_out, l) fractions
    """

    x: Array
    y: Array


@dataclass
class Fit:
    """A trained network, the epoch it is from, and (5.16) as measured at each of `epochs`."""

    model: Network = field(repr=False)
    epoch: int = 0
    stopped_early: bool = False
    epochs: list[int] = field(default_factory=list, repr=False)
    errors: list[float] = field(default_factory=list, repr=False)
    validation_errors: list[float] = field(default_factory=list, repr=False)


@checked
def train(
    net: Network,
    x: Array,
    y: Array,
    *,
    eta: float,
    epochs: int,
    batch_size: int | None = 1,
    lam: float = 1.0,
    validation: Samples | None = None,
    patience: int | None = None,
    record_every: int | None = 1,
    rng: np.random.Generator | None = None,
    progress: bool | None = None,
) -> Fit:
    """Descend (5.17) from `net`, which is left as it was.

    A `batch_size` of 1 is standard backpropagation, and None the accumulated kind. An `rng`
    shuffles each epoch. Errors are measured at the start, every `record_every` epochs and at the
    end; with None, never. With `patience`, training stops once that many measurements have not
    lowered the `validation` error, and the result is the network for which it was lowest.

    Shapes: x (m, d), y (m, l) fractions -> Fit
    """
    if patience is not None and (validation is None or record_every is None):
        raise ValueError("patience needs validation=(x, y), and a record_every that is not None")
    fit, best = Fit(net), 0
    if record_every is not None:
        _measure(fit, 0, net, Samples(x, y), validation)
    for epoch in counting(epochs, progress):
        order = shuffled(len(x), batch_size, rng)
        inputs, targets = batches(x, batch_size, order), batches(y, batch_size, order)
        for batch in zip(inputs, targets, strict=True):
            net = train_step(net, *batch, eta, lam)
        if not is_due(epoch, epochs, record_every):
            continue
        refuse_divergence(epoch, net)
        if record_every is not None:
            _measure(fit, epoch, net, Samples(x, y), validation)
        if patience is None or fit.validation_errors[-1] < fit.validation_errors[best]:
            fit.model, fit.epoch, best = net, epoch, len(fit.epochs) - 1
        elif len(fit.epochs) - 1 - best >= patience:
            fit.stopped_early = True
            break
    return fit


def _measure(fit: Fit, epoch: int, net: Network, seen: Samples, held_out: Samples | None) -> None:
    fit.epochs.append(epoch)
    for samples, errors in (seen, fit.errors), (held_out, fit.validation_errors):
        if samples is not None:
            errors.append(accumulated_error(predict(samples.x, *net), samples.y))


@checked
def restarts(
    x: Array,
    y: Array,
    *,
    q: int,
    tries: int,
    eta: float,
    epochs: int,
    rng: np.random.Generator,
    scale: float = 1.0,
    batch_size: int | None = None,
    record_every: int = 1,
    progress: bool | None = None,
) -> list[Fit]:
    """Train from `tries` random networks of q hidden units; the lowest final error comes first.

    Shapes: x (m, d), y (m, l) fractions -> a Fit for each try
    """
    fits = [
        train(
            random_network(x.shape[1], q, y.shape[1], rng, scale),
            x,
            y,
            eta=eta,
            epochs=epochs,
            batch_size=batch_size,
            record_every=record_every,
            rng=rng,
            progress=False,
        )
        for _ in counting(tries, progress, unit="try")
    ]
    return sorted(fits, key=lambda fit: fit.errors[-1])
