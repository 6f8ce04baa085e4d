"""Names. A name is a string; a `Name` is one more name with the spelling of another."""

from __future__ import annotations

from typing import Self


class Name(str):
    """Equal only to a name of the same spelling and identity; a plain string has identity 0.

    As text it is its spelling, so it prints as one. What is built from that text, as by
    `name + "'"`, is a plain string again. A reader counts its namesakes from 1; the negative
    identities are the checker's own.
    """

    identity: int

    def __new__(cls, spelling: str, identity: int) -> Self:
        name = super().__new__(cls, spelling)
        name.identity = identity
        return name

    def __reduce__(self) -> tuple[type[Self], tuple[str, int]]:
        return type(self), _key(self)

    def __repr__(self) -> str:
        return f"Name{_key(self)}" if self.identity else super().__repr__()

    __hash__ = str.__hash__  # namesakes are few, and a hash of our own would be slow

    def __eq__(self, other: object) -> bool:
        return str.__eq__(self, other) is True and self.identity == getattr(other, "identity", 0)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __lt__(self, other: str) -> bool:
        return _key(self) < _key(other)

    def __gt__(self, other: str) -> bool:
        return _key(self) > _key(other)


def spelling(name: str) -> str:
    """How it is written, as a plain string."""
    return str.__str__(name)


def identity(name: str) -> int:
    return name.identity if isinstance(name, Name) else 0


def _key(name: str) -> tuple[str, int]:
    return spelling(name), identity(name)


def reserved(name: str) -> Name:
    """The namesake that nobody can declare: the checker's own, for this name alone."""
    return Name(name, ~identity(name))


def original(name: str) -> str:
    """The name from which a reserved one was made; any other name is its own."""
    return reserved(name) if identity(name) < 0 else name
