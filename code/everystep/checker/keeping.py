"""Answers that were worked out before. Where they are kept is up to the caller."""

from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from enum import Enum
from fractions import Fraction
from functools import lru_cache, partial
from hashlib import sha256
from typing import Any, TypeVar

from everystep.checker.language.tree import Node

Answer = TypeVar("Answer")


class Store:
    """Values by their digests. It may forget any of them, and this one forgets all."""

    keeps = False

    def get(self, key: str) -> Any:
        """None, if it is not there."""

    def has(self, key: str) -> bool:
        """Whether it is likely to be there, which is quicker to tell."""
        return False

    def put(self, key: str, value: object) -> None:
        """The value must not be changed afterwards."""

    def call(self, function: Callable[..., Answer], *arguments: object) -> Answer:
        """The result of a function that depends on its arguments alone."""
        work = partial(function, *arguments)
        return self.recall(work, lambda: (function.__module__, function.__qualname__, arguments))

    def recall(self, work: Callable[[], Answer], question: Callable[[], object]) -> Answer:
        """The result of some work. `question` gives all that it depends on, as plain data."""
        if not self.keeps:
            return work()
        try:
            key = digest(question())
        except RecursionError:
            return work()
        answer: Answer | None = self.get(key)
        if answer is None:
            self.put(key, answer := work())
        return answer


NOWHERE = Store()


def digest(value: object) -> str:
    """A hash of plain data that is the same in every process, which `hash` and pickles are not."""
    return sha256(_written(value).encode("utf-8", "surrogatepass")).hexdigest()


def _written(value: object) -> str:
    if isinstance(value, Node | frozenset):
        return _shared(value)
    if value is None or isinstance(value, str | int | Fraction | Enum):
        return repr(value)
    if isinstance(value, tuple | list):
        parts = value
    elif isinstance(value, Mapping):
        parts = list(value.items())
    elif is_dataclass(value):
        parts = [getattr(value, field.name) for field in fields(value)]
    else:
        raise TypeError(f"a {type(value).__name__} is not plain data")
    return f"{type(value).__name__}({','.join(map(_written, parts))})"


@lru_cache(maxsize=2**14)
def _shared(value: Node | frozenset[object]) -> str:
    """Trees share their parts, and written out in full they could be exponentially long."""
    if isinstance(value, Node):
        return digest((type(value).__module__, type(value).__name__, value.fields))
    return digest(sorted(map(_written, value)))
