"""Frozen dataclasses that are quick to define, to make and to compare.

`dataclass` writes and compiles four functions for each class, and there are seventy kinds of node.
"""

from __future__ import annotations

from dataclasses import MISSING, FrozenInstanceError, dataclass, fields
from typing import Any, ClassVar, NoReturn, Self, dataclass_transform


@dataclass_transform(frozen_default=True, eq_default=False)
class Record:
    """Immutable, and equal to any other of its class with equal fields."""

    field_names: ClassVar[tuple[str, ...]] = ()
    fields: ClassVar[tuple[Any, ...]]
    _defaults: ClassVar[dict[str, Any]]
    _left_out: ClassVar[dict[int, tuple[Any, ...]]]  # the defaults that follow so many values
    _compared: ClassVar[tuple[Any, ...]]  # its fields, or those of one that it was found to equal
    _hash: ClassVar[int]
    _key: ClassVar[Any] = None  # a function of the fields, to be hashed in their place

    def __init_subclass__(cls) -> None:
        own = fields(dataclass(init=False, repr=False, eq=False)(cls))  # type: ignore[arg-type]
        cls.field_names = tuple(field.name for field in own)
        cls._defaults = {field.name: field.default for field in own if field.default is not MISSING}
        defaults = tuple(cls._defaults.values())
        cls._left_out = {len(own) - len(defaults[k:]): defaults[k:] for k in range(len(own) + 1)}

    def __init__(self, *values: Any, **named: Any) -> None:
        kind, own = type(self), self.__dict__
        rest = kind._left_out.get(len(values))
        values = kind._completed(values, named) if named or rest is None else values + rest
        own.update(zip(kind.field_names, values))  # noqa: B905
        own["fields"] = own["_compared"] = values
        own["_hash"] = hash((kind, kind._key(values) if kind._key else values))

    @classmethod
    def _completed(cls, values: tuple[Any, ...], named: dict[str, Any]) -> tuple[Any, ...]:
        """All its fields in order, from those that were given by place and by name."""
        rest, known = cls.field_names[len(values) :], cls._defaults | named
        if not rest or not named.keys() <= set(rest) <= known.keys():
            raise TypeError(f"{cls.__name__} takes the fields {', '.join(cls.field_names)}")
        return (*values, *map(known.__getitem__, rest))

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        if other is self:
            return True
        if type(other) is not type(self) or self._hash != other._hash:
            return False
        if self._compared is not other._compared:
            if self._compared != other._compared:
                return False
            other.__dict__["_compared"] = self._compared  # so the trees are gone through once
        return True

    def __repr__(self) -> str:
        parts = map("{}={!r}".format, self.field_names, self.fields)
        return f"{type(self).__qualname__}({', '.join(parts)})"

    def __setattr__(self, name: str, value: object = None) -> NoReturn:
        raise FrozenInstanceError(f"a {type(self).__name__} cannot be changed")

    __delattr__ = __setattr__

    def __reduce__(self) -> tuple[type[Self], tuple[Any, ...]]:
        return type(self), self.fields  # a hash is valid in one process only
