"""The book's small data sets. Each call returns new arrays, with a sample in each row."""

import numpy as np

from everystep.models._arrays import Array
from everystep.models._checks import checked
from everystep.models._states import all_states

__all__ = ["bars_and_stripes", "encoder_patterns", "li_hang", "one_hot", "watermelon", "xor"]


def watermelon() -> tuple[Array, Array]:
    """Zhou's watermelon data 3.0α: density and sugar, (17, 2), and 1 for a good melon, (17,)."""
    good = [(0.697, 0.460), (0.774, 0.376), (0.634, 0.264), (0.608, 0.318)]
    good += [(0.556, 0.215), (0.403, 0.237), (0.481, 0.149), (0.437, 0.211)]
    bad = [(0.666, 0.091), (0.243, 0.267), (0.245, 0.057), (0.343, 0.099), (0.639, 0.161)]
    bad += [(0.657, 0.198), (0.360, 0.370), (0.593, 0.042), (0.719, 0.103)]
    return np.array(good + bad), np.array([1.0] * len(good) + [0.0] * len(bad))


def xor() -> tuple[Array, Array]:
    """The corners of the unit square, (4, 2), and their exclusive or, (4,)."""
    return np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]]), np.array([0.0, 1, 1, 0])


def li_hang() -> tuple[Array, Array]:
    """Example 2.1 of Li Hang's *Statistical Learning Methods*: points, (3, 2), and labels, (3,)."""
    return np.array([[3.0, 3], [4, 3], [1, 1]]), np.array([1.0, 1, 0])


@checked
def bars_and_stripes(side: int = 4) -> Array:
    """Square images made of whole rows or of whole columns; the blank and the full one occur twice.

    Shapes: -> (2 · 2^side, side²)
    """
    lines = all_states(side, "a smaller side", limit=12)
    return np.vstack([np.repeat(lines, side, axis=1), np.tile(lines, side)])


@checked
def encoder_patterns(n: int = 4) -> Array:
    """The encoder problem: two groups of n units, with the same single unit on in both.

    Shapes: -> (n, 2n)
    """
    return np.hstack([np.eye(n), np.eye(n)])


@checked
def one_hot(labels: Array, classes: int) -> Array:
    """Targets for a network with an output for each class, from labels 0, 1, ..., classes − 1.

    Shapes: labels (m,) -> (m, classes)
    """
    targets = labels[:, None] == np.arange(classes)
    for label in labels[~targets.any(axis=1)]:
        raise ValueError(f"labels must be whole numbers from 0 to {classes - 1}, not {label:g}")
    return np.asarray(targets, dtype=np.float64)
