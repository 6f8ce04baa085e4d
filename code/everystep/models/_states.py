"""Enumerating {0, 1}^n, within stated limits."""

from collections.abc import Iterator

import numpy as np

from everystep.models._arrays import Array

MATRIX_LIMIT = 12  # units, for a matrix with a row and a column for each state
TABLE_LIMIT = 20  # units, for a table with a row for each state
SUM_LIMIT = 25  # units, for a sum that is taken block by block
BLOCK = 2**16  # entries in a block's widest array, so that it stays in the processor's cache


def refuse_beyond(limit: int, n: int, instead: str) -> None:
    """Raise at once, naming the alternative, if n units have too many states to enumerate."""
    if n > limit:
        raise ValueError(
            f"{n} units have 2^{n} states, and the limit for enumerating them is {limit} units; "
            f"use {instead} instead"
        )


def all_states(n: int, instead: str, limit: int = TABLE_LIMIT) -> Array:
    """Every state, one in each row, in the order of counting in binary."""
    refuse_beyond(limit, n, instead)
    return _numbered(0, 2**n, n)


def state_blocks(n: int, width: int, instead: str) -> Iterator[Array]:
    """Every state, in blocks so small that `width` numbers for each state take little memory."""
    refuse_beyond(SUM_LIMIT, n, instead)
    rows = max(1, BLOCK // width)
    return (_numbered(start, min(start + rows, 2**n), n) for start in range(0, 2**n, rows))


def state_counts(s: Array) -> Array:
    """How often each state occurs among the rows of s, in the order of `all_states`."""
    n = s.shape[-1]
    numbers = s.reshape(-1, n).astype(np.int64) @ (1 << np.arange(n)[::-1])
    return np.bincount(numbers, minlength=2**n).astype(np.float64)


def _numbered(start: int, stop: int, n: int) -> Array:
    bits = np.unpackbits(np.arange(start, stop, dtype=">u4").view(np.uint8)).reshape(-1, 32)
    return bits[:, 32 - n :].astype(np.float64)
