"""Fewer searches for garbage while the checker works."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_ALLOCATIONS = 50_000  # between two searches. Python's 700 cost a quarter of the time.
_SEARCHES = 40  # of the new objects, before those that outlived one are gone through again


@contextmanager
def seldom_collected() -> Iterator[None]:
    """Caches hold most of what a judge makes until it is done, so a search finds little."""
    usual = gc.get_threshold()
    if not 0 < usual[0] < _ALLOCATIONS:  # the program's own choice, or an outer call's
        yield
        return
    gc.set_threshold(_ALLOCATIONS, _SEARCHES)
    try:
        yield
    finally:
        gc.set_threshold(*usual)
