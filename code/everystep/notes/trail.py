"""What the last check of a text left behind, for an editor that checks it again at every key.

`recall` spares a chain its ruling, but only after the chain has been parsed, understood and
described, which for a long text is most of the wait. Here a passage keeps the very objects that it
had, if all that it asked of the environment has the same answer. If it has moved, `numbering`
hides that from it.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, fields, replace
from itertools import tee
from typing import Any, NamedTuple

from everystep.checker.keeping import Store
from everystep.notes import session
from everystep.notes.diagnostics import Diagnostic
from everystep.notes.documents.document import Block, Document
from everystep.notes.latex.chains import Chain, Chains
from everystep.notes.meaning.environment import Environment, Given, Role
from everystep.notes.meaning.note import Reader, Statements
from everystep.notes.meaning.statements import Stated
from everystep.notes.meaning.step import Step
from everystep.notes.numbering import Numbering
from everystep.notes.placing import moved
from everystep.notes.policy.judges import Judges
from everystep.notes.recall import Ruled

_FIELDS = [field.name for field in fields(Environment)]


class Trail:
    """Of one document. `pause` is called before each block and passage, and may raise."""

    def __init__(self, pause: Callable[[], None]) -> None:
        self._pause = pause
        self._older: dict[Hashable, Any] = {}
        self._newer: dict[Hashable, Any] = {}
        self._numbering: Numbering | None = None

    def tasks(self, document: Document) -> Iterator[session.Task]:
        """Their lines are in the trail's own numbering."""
        return self._tasks(Numbering(document, self._numbering))

    def check(self, document: Document, judges: Judges, store: Store) -> Iterator[Diagnostic]:
        """As `session.check`. What the document no longer needs is then let go."""
        self._older, self._newer = self._older | self._newer, {}
        numbering = self._numbering = Numbering(document, self._numbering)
        yield from session.diagnostics(document, self._chains(numbering, judges, store))
        self._older = {}

    def get(self, key: Hashable) -> Any:
        self._pause()
        return self._newer.get(key) or self._older.get(key)

    def put(self, key: Hashable, value: object) -> None:
        self._newer[key] = value

    def _tasks(self, numbering: Numbering) -> Iterator[session.Task]:
        return session.tasks(numbering.document, lambda: _Parser(self), self._through)

    def _chains(self, numbering: Numbering, judges: Judges, store: Store) -> Iterator[Ruled]:
        tasks, before, after = tee(self._tasks(numbering), 3)
        ahead = (_rulings(task).get(task.typed_to_check) for task in before)
        for task, ruled in zip(after, session.in_turn(tasks, judges, store, ahead), strict=True):
            _rulings(task)[task.typed_to_check] = ruled
            placed = [moved(one, numbering.line) for one in ruled.diagnostics]
            yield ruled._replace(diagnostics=placed)

    def _through(
        self, read: Reader, environment: Environment, *passage: Any
    ) -> tuple[Environment, list[Statements]]:
        known: _Stride | None = self.get(key := (read, passage))
        stride = known and known.starting_from(environment)
        if stride is None:
            stride = _Stride.taken(read, environment, passage)
            if not stride.only_adds():
                return stride.after, [*stride.found]
        self.put(key, stride)
        return stride.after, [*stride.found]


class _Found(list[Stated | Step]):
    """The statements of a chain, with its last ruling, by whether it was typed to be checked."""

    def __init__(self, statements: Iterable[Stated | Step], rulings: dict[bool, Ruled]) -> None:
        super().__init__(statements)
        self.rulings = rulings


def _rulings(task: session.Task) -> dict[bool, Ruled]:
    return task.found.rulings if isinstance(task.found, _Found) else {}


@dataclass(frozen=True, kw_only=True)
class _Noting(Environment):
    """It notes what is asked of it, and of those that are made from it."""

    asked: dict[str, set[Role]]

    def about(self, names: Iterable[str], *roles: Role) -> list[Given]:
        for name in (names := list(names)):
            self.asked.setdefault(name, set()).update(roles)
        return super().about(names, *roles)


class _Stride(NamedTuple):
    """The way over one passage. Its rulings add to what `before` was asked."""

    before: _Noting
    after: Environment
    found: list[_Found]

    @classmethod
    def taken(cls, read: Reader, environment: Environment, passage: tuple[Any, ...]) -> _Stride:
        before = _Noting(**{name: getattr(environment, name) for name in _FIELDS}, asked={})
        after, found = read(before, *passage)
        return cls(before, after, [_Found(statements, {}) for statements in found])

    def only_adds(self) -> bool:
        """Whether it can be taken from another start: it does nothing to givens but tell them."""
        steps = (one for found in self.found for one in found if isinstance(one, Step))
        reached = (self.after, *(step.environment for step in steps))
        return all(one.carried(self.before, self.before) == one for one in reached)

    def starting_from(self, environment: Environment) -> _Stride | None:
        """The same way from there, unless the passage could tell the difference."""
        old = self.before
        if all(getattr(old, name) == getattr(environment, name) for name in _FIELDS):
            return self
        if not old.answers_as(environment, old.asked):
            return None
        asked = {name: set(roles) for name, roles in old.asked.items()}

        def carried(one: Environment) -> Any:
            return one.carried(old, environment, asked=asked)

        def restated(one: Stated | Step) -> Stated | Step:
            if isinstance(one, Step):
                return replace(one, environment=carried(one.environment))
            return one

        found = [_Found(map(restated, one), dict(one.rulings)) for one in self.found]
        return _Stride(carried(old), carried(self.after), found)


class _Parsed(NamedTuple):
    """With what the parser had learnt before and after, which is one object if it is the same."""

    chains: list[Chain]
    before: object
    after: object


class _Parser(Chains):
    """A block gives the very same chains again, if the same was learnt above it."""

    def __init__(self, trail: Trail) -> None:
        self._trail, self._parser = trail, Chains()
        self._learnt = _contents(self._parser)
        self._seen: set[tuple[Block, ...]] = set()

    def of(self, *blocks: Block) -> list[Chain]:
        # A block that stands twice in one place needs chains of its own: they go by identity.
        known: _Parsed | None = None if blocks in self._seen else self._trail.get(blocks)
        if known is None or known.before != self._learnt:
            chains, learnt = self._parser.of(*blocks), _contents(self._parser)
            known = _Parsed(
                chains, self._learnt, self._learnt if learnt == self._learnt else learnt
            )
        elif known.after is not known.before:
            self._parser.of(*blocks)  # for what it teaches
        self._seen.add(blocks)
        self._trail.put(blocks, known)
        self._learnt = known.after
        return list(known.chains)


def _contents(holder: object) -> object:
    """A copy of all that a parser holds, but for the budget that each block has anew."""
    if isinstance(holder, dict | set | list):
        return holder.copy()
    if not hasattr(holder, "__dict__"):
        return holder
    return [_contents(part) for name, part in vars(holder).items() if name != "_room"]
