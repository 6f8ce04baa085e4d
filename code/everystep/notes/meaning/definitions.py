"""Statements that give a name, or a function, its formula."""

from __future__ import annotations

from contextlib import ExitStack
from dataclasses import dataclass, replace
from fractions import Fraction

from everystep.checker import limits
from everystep.checker import tree as t
from everystep.checker.shapes import SCALAR, Shapes
from everystep.checker.tree import ONE, Expr
from everystep.checker.verdicts import Malformed
from everystep.notes.latex import syntax as x
from everystep.notes.latex.scripts import unbound
from everystep.notes.latex.syntax import Symbol, Syntax
from everystep.notes.latex.tokens import Unread
from everystep.notes.meaning import calls, functions, matrices, names, probability
from everystep.notes.meaning.context import shadowed
from everystep.notes.meaning.expressions import Translator, squared_name
from everystep.notes.meaning.scope import (
    Axis,
    Counter,
    Entity,
    Formula,
    Key,
    Origin,
    Quantity,
    Ranges,
    Scope,
    Slot,
    Value,
)
from everystep.notes.meaning.survey import family_of
from everystep.notes.meaning.theories import Setting


@dataclass
class Definition:
    """`left := right`. With `plain` it was typed with =; `right` is None if it was not read."""

    scope: Scope
    left: Syntax
    right: Syntax | None
    line: int
    plain: bool
    tentative: bool = False  # if it cannot be read, the name keeps its earlier formula

    def __post_init__(self) -> None:
        self.c = Translator(self.scope, [self.left, *filter(None, [self.right])])
        self.entry: tuple[Syntax, ...] = ()  # the i of softmax(z)_i
        self.root: Symbol | None = None  # the σ of σ²
        match self.left:
            case x.Subscripted(x.Application() as call, lower) if all(map(x.letter, lower)):
                self.left, self.entry = call, lower
            case x.Subscripted(
                x.Bracket("()" | "[]", (Symbol(bold=True, lower=()) as whole,)), lower
            ):
                self.left = whole.changed(lower=lower)
            case x.Power(Symbol() as base, x.Number("2")) if not base.bold:
                self.left, self.root = squared_name(base), base
            case x.Power():
                self.left = calls.regrouped(self.c, self.left)

    def is_possible(self) -> bool:
        """Whether the left side is a name, or a function at its parameters."""
        if isinstance(self.left, x.Application):
            head, items = self.left.head, self.left.bracket.items
            literal = probability.is_probability(head)
            return all(_is_parameter(item, literal) for item in items) and len(set(items)) == len(
                items
            )
        return isinstance(self.left, Symbol)

    def is_new(self) -> bool:
        """Whether a plain = defines: the name has no formula yet, and the right side lacks it."""
        if not self.is_possible():
            return False
        if isinstance(self.left, x.Application):
            return self._is_new_function(self.left)
        assert isinstance(symbol := self.left, Symbol)
        if (
            symbol.name in ("e", r"\pi", "I")
            and not symbol.lower
            and not names.find(self.c, symbol)
        ):
            return symbol.name == "I" and not symbol.bold
        if self.root and (
            self.plain and names.find(self.c, self.root) or self._mentions(self.root)
        ):
            return False
        if found := names.find(self.c, symbol):
            quantity, indices = found
            if quantity.origin is Origin.DEFINED or quantity.is_size or not _are_letters(indices):
                return False
            if indices and quantity.axes[0].declared and any(map(self._is_size, indices)):
                return False
        elif (
            symbol.name == r"\delta"
            and len(symbol.lower) == 2
            and isinstance(self.right, x.Piecewise)
        ):
            return False
        return not self._mentions(symbol) and not calls.with_own_arguments(self.c, symbol)

    def mentions_itself(self) -> bool:
        head = self.left.head if isinstance(self.left, x.Application) else self.left
        return isinstance(head, Symbol) and self._mentions(head)

    def lists_own_entries(self) -> bool:
        """x = (x_1, …, x_n) says how long x is, and defines nothing."""
        if not isinstance(self.left, Symbol) or self.right is None or not self.left.bold:
            return False
        parts = [node for node in self.right.walk() if isinstance(node, x.Operator | x.Matrix)]
        general = parts[-1].body if parts and isinstance(parts[-1], x.Operator) else None
        if (
            not isinstance(general, Symbol)
            or general.bold
            or family_of(general) != family_of(self.left)
        ):
            return False
        if not all(getattr(part, "name", "") in ("row", "column") for part in parts):
            return False
        if not all(s.name == general.name or s.is_plain for s in x.symbols(self.right)):
            return False
        whole, listed = self.c.value(self.left), self.c.value(self.right)
        return all(list(map(self.c.sizes.unify, whole.shape.axes, listed.shape.axes)))

    def known(self) -> Entity | None:
        """What the left side means so far."""
        if isinstance(self.left, x.Application):
            return calls.definition_of(self.c, self.left)
        found = names.find(self.c, self.left) if isinstance(self.left, Symbol) else None
        return found[0] if found else None

    def record(self, problem: str = "") -> Entity:
        """Raises `Malformed` or `Unread`, and then the name stays without a usable formula."""
        if isinstance(self.left, x.Application):
            return _FunctionDefinition(self, self.left).record(problem)
        assert isinstance(self.left, Symbol)
        quantity = self._record_quantity(self.left, problem)
        steps = {s for s in x.symbols(self.right or self.left) if _is_another_step(s, self.left)}
        if steps:
            self.scope.recurrences.setdefault(self.left.bare, set()).update(steps, [self.left])
        if self.root and not names.find(self.c, self.root):
            name = names.customary(self.c, self.root)
            root = names.create(self.c, name, 0)
            root.parameters, root.axes = quantity.parameters, quantity.axes
            square = t.Ref(quantity.name, tuple(map(t.Ref, quantity.parameters)))
            root.body, root.origin = t.Pow(square, t.Num(Fraction(1, 2))), Origin.DEFINED
        return quantity

    def _is_size(self, index: Syntax) -> bool:
        known = self.scope.quantities.get(Key(x.letter(index) or ""))
        return bool(known and known.is_size and known.origin is not Origin.INFERRED)

    def _mentions(self, symbol: Symbol) -> bool:
        """Whether the right side uses the name, as written or through other definitions."""
        own = names.find(self.c, symbol)
        for other in x.symbols(self.right) if self.right else ():
            if other == symbol or (other.bare == symbol.bare and self._is_sibling(symbol, other)):
                return True
            found = names.find(self.c, other)
            if own and found and own[0].name in self.scope.reach([found[0].name]):
                return True
        return False

    def _is_sibling(self, symbol: Symbol, other: Symbol) -> bool:
        return names.customary(self.c, symbol).key == names.customary(self.c, other).key

    def _is_new_function(self, call: x.Application) -> bool:
        head = call.head
        found = names.find(self.c, head)
        if functions.built_in(head) or (found and found[0].origin is Origin.DECLARED):
            return False
        if found and calls.restates(self.c, found[0], call.bracket):
            return False
        if head.primes or head.stem == r"\mathbb{E}" or calls.definition_of(self.c, call):
            return False
        if not calls.is_call(self.c, call) or probability.is_divergence(head, call.bracket):
            return False
        for node in self.right.walk() if self.right else ():
            if isinstance(node, x.Application) and node.head.changed(primes=0) == head:
                patterns = [list(map(calls.pattern, n.bracket.items)) for n in (node, call)]
                same = (
                    patterns[0] == patterns[1]
                    and node.bracket.separators == call.bracket.separators
                )
                if same or not probability.is_probability(head):
                    return False
        return True

    def name_of(self, symbol: Symbol) -> names.Name:
        """Its letters are indices if the right side or some sum uses them, and otherwise labels."""
        found = names.find(self.c, symbol)
        name = names.customary(self.c, symbol)
        if found and found[1] and (found[0].origin is not Origin.DEFINED or name.indices):
            name = names.Name(
                Key(symbol.name, symbol.bold, len(symbol.lower), len(symbol.upper)), found[1]
            )
            name = next((n for n in names.spellings(symbol) if n.indices == found[1]), name)
        if not _are_letters(name.indices) and x.letters(*name.indices):  # the 1 of z_{1n} labels
            name = [n for n in names.spellings(symbol) if _are_letters(n.indices)][-1]
        used = unbound(self.right) if self.right else set()
        ranging = family_of(symbol) in self.scope.survey.ranging
        is_entry = bool(found and found[1] and found[0].axes[len(found[1]) - 1].declared)
        indexed = ranging or is_entry or not self.right or x.letters(*name.indices) & used
        return name if _are_letters(name.indices) and indexed else next(names.spellings(symbol))

    def bind(self, letters: tuple[Syntax, ...]) -> list[Counter]:
        counters = {name: Counter(name) for item in letters if (name := x.letter(item))}
        self.c.bound |= counters
        self.c.own_indices |= counters.keys()
        return list(counters.values())

    def read_right(self, problem: str) -> Value:
        if self.right is None:
            raise Unread(problem)
        value = self.c.value(self.right)
        self.c.settle()
        return value

    def closed(self, body: Expr, own: set[str]) -> Expr:
        """A free index that nothing makes range, such as the k of an iterate, is a fixed number."""
        for letter, counter in self.c.loose_indices().items():
            if counter.name not in body.free:
                continue
            if self.c.is_surely_index(letter) and letter not in own:
                raise Malformed(
                    f"{names.shown(letter)} is free in the definition of "
                    f"{names.shown(self.left)}, whose left side lacks it"
                )
            body = _renamed(
                body, counter.name, self.scope.size_named(letter, fixes_index=True).name
            )
        return body

    def fill(self, entity: Entity, body: Expr, parameters: tuple[str, ...]) -> None:
        reached = self.scope.reach(body.free - set(parameters))
        if entity.name in reached:
            raise Malformed(f"the definition of {names.shown(self.left)} is circular")
        entity.depth = 1 + max((other.depth for other in reached.values()), default=0)
        if entity.depth > limits.DEFINITION_DEPTH:
            limit = f"{limits.DEFINITION_DEPTH} definitions that rest on one another"
            raise Unread(f"the limit of {limit} was reached")
        fixed = [fit for fit in self.c.ranges.fits if self.scope.is_fixed(fit.value)]
        entity.ranges = Ranges({}, fixed, self.c.ranges.conditions)
        entity.body, entity.parameters = body, parameters
        entity.origin, entity.line, entity.plain = Origin.DEFINED, self.line, self.plain
        entity.doubt = next(iter(self.c.remarks.doubts), "")
        entity.derivatives = self.c.remarks.derivatives
        self.scope.facts = [fact for fact in self.scope.facts if fact.owner is not entity]

    def doubt(self, error: Exception) -> str:
        """The name stays undefined, and the steps that need its formula are not blamed."""
        why = "is malformed" if isinstance(error, Malformed) else "was not read"
        return f"the definition of {names.shown(self.left)} on line {self.line} {why}"

    def _record_quantity(self, symbol: Symbol, problem: str) -> Quantity:
        name = self.name_of(symbol)
        counters = self.bind(name.indices)
        found = names.find(self.c, symbol)
        old = found[0] if found and len(found[1]) == len(name.indices) else None
        quantity = old if old and old.origin is not Origin.DEFINED else None
        try:
            value = self.read_right(problem)
            found = names.find(self.c, symbol)
            if found and found[0].name in self.scope.reach(value.expr.free) and found[1]:
                return self._record_recurrence(symbol)
            if found and not old and len(found[1]) == len(name.indices):
                quantity = found[0]
            if value.expr == t.ZERO and (quantity or symbol.bold):
                shape = names.value_of(self.c, symbol).shape
                quantity = quantity or names.resolve(self.c, symbol)[0]
                value = matrices.by_entry(self.c, Value(t.ZERO, shape), lambda _: t.ZERO)
            body = self.closed(value.expr, x.letters(*symbol.lower, *symbol.upper))
            is_tuple = isinstance(self.right, x.Bracket) and self.right.pair == "()"
            if is_tuple and value.shape.rows == ONE and isinstance(body, t.Transpose | t.Grid):
                body, shape = matrices.transposed(Value(body, value.shape))
                value = Value(body, shape)
            quantity = self._shaped(quantity, name, counters, value)
            self.fill(
                quantity,
                t.Transpose(body) if quantity.is_row else body,
                tuple(c.name for c in counters),
            )
            self._check(quantity)
        except (Malformed, Unread) as error:
            if self.tentative:
                raise
            quantity = quantity or names.create(self.c, name, names.rank_of(symbol))
            quantity.body, quantity.doubt = None, self.doubt(error)
            if quantity.origin is Origin.DEFINED:
                quantity.origin = Origin.INFERRED
            raise
        quantity.solved, quantity.is_size = quantity.in_steps and self.plain, False
        return quantity

    def _shaped(
        self, old: Quantity | None, name: names.Name, counters: list[Counter], value: Value
    ) -> Quantity:
        """The quantity that earlier statements meant, if it can have this shape; or a new one."""
        sizes = value.shape.axes

        if old is None or len(old.axes) != len(counters) + len(sizes):
            if old and old.origin is Origin.DECLARED and not self.plain:
                self._reject_shape(old, counters, value)
            doubt = old and old.origin is Origin.DECLARED
            old = names.create(self.c, name, len(sizes))
            if doubt:
                self.c.remarks.doubts.append(f"{names.shown(self.left)} was declared otherwise")
        for axis, size in zip(old.axes[len(counters) :], sizes, strict=True):
            if not self.c.sizes.unify(self.c.size_of(axis), size):
                axis.size = size
        for axis, counter in zip(old.axes, counters, strict=False):
            axis.links = list(dict.fromkeys(counter.axes))
            for link in axis.reached():
                if link.size and link.declared and axis.size:
                    self.c.sizes.unify(axis.size, link.size)
        old.is_row = value.shape.rows == ONE and value.shape != SCALAR
        return old

    def _reject_shape(self, old: Quantity, counters: list[Counter], value: Value) -> None:
        if not self.c.remarks.undeclared:
            kinds = ("a scalar", "a vector", "a matrix")
            declared = kinds[min(len(old.axes) - len(counters), 2)]
            raise Malformed(
                f"{names.shown(self.left)} is declared as {declared} "
                f"and defined as {kinds[len(value.shape.axes)]}"
            )

    def _check(self, quantity: Quantity) -> None:
        """Shapes that do not fit are a fault only if every name in them was declared."""
        try:
            entry = t.Ref(quantity.name, (ONE,) * len(quantity.parameters))
            Shapes(Setting(self.scope, entry, Ranges()).theory).axes(quantity.name)
        except Malformed as error:
            if undeclared := list(self.c.remarks.undeclared.values()):
                raise Unread(f"{error}; declare {names.shown(undeclared[0])}") from None
            if quantity.doubt or self.c.remarks.derivatives:
                raise Unread(str(error)) from None
            raise

    def _record_recurrence(self, symbol: Symbol) -> Quantity:
        """In m_t := β m_{t-1} + g_t, m_t is a name of its own, and t is some fixed step."""
        assert self.right is not None
        again = replace(self, left=symbol)
        value = again.read_right("")
        if symbol in x.symbols(self.right):
            raise Malformed(f"the definition of {names.shown(symbol)} is circular")
        body = again.closed(value.expr, x.letters(*symbol.lower, *symbol.upper))
        quantity = again._shaped(None, next(names.spellings(symbol)), [], value)
        again.fill(quantity, t.Transpose(body) if quantity.is_row else body, ())
        return quantity


class _FunctionDefinition:
    def __init__(self, definition: Definition, call: x.Application) -> None:
        self.definition, self.call = definition, call
        self.scope = definition.scope

    def record(self, problem: str) -> Formula:
        d, bracket = self.definition, self.call.bracket
        name = d.name_of(self.call.head)
        formula = self._formula(name.key)
        try:
            slots = [Slot(item, passed=_is_passed(item)) for item in bracket.items]
            if not self._read(formula, name, slots, problem):
                self._read(formula, name, slots, problem)
        except (Malformed, Unread) as error:
            if not d.tentative:
                self.scope.lost.append(({name.key.name}, d.doubt(error)))
                old = calls.definition_of(d.c, self.call)
                self.scope.formulas[name.key] = [
                    f for f in self.scope.formulas[name.key] if f is not old
                ]
            raise
        self._register(name.key, formula)
        return formula

    def _formula(self, key: Key) -> Formula:
        """A function that was used before its definition is the same function."""
        count = key.lower + key.upper + len(self.call.bracket.items)
        for formula in self.scope.formulas[key]:
            plain = all(
                x.letter(item) or item == getattr(item, "bare", None)
                for item in self.call.bracket.items
            )
            if formula.origin is Origin.INFERRED and len(formula.parameters) == count:
                if plain and not formula.positive and formula.shape == SCALAR:
                    return formula
        return self.scope.new_formula(key.name)

    def _register(self, key: Key, formula: Formula) -> None:
        def is_replaced(other: Formula) -> bool:
            if other.origin is not Origin.DEFINED or len(other.slots) != len(formula.slots):
                return other is formula
            by_names = probability.is_probability(self.call.head) or self.definition.plain
            return not by_names or calls.is_written_so(other, self.call.bracket)

        known = self.scope.formulas[key]
        known[:] = [other for other in known if not is_replaced(other)] + [formula]

    def _read(self, formula: Formula, name: names.Name, slots: list[Slot], problem: str) -> bool:
        """False if a parameter such as x_i must be read again, as passing its index."""
        d = self.definition
        c = d.c = Translator(self.scope, [self.call, *filter(None, [d.right])])
        own, entry = d.bind(name.indices), d.bind(d.entry)
        counters = {slot: d.bind(_indices_passed(slot)) for slot in slots}
        with ExitStack() as stack:
            hidden = {slot: self._introduce(slot, stack) for slot in slots if slot.passed}
            value = d.read_right(problem)
            reached = self.scope.reach(value.expr.free)
            for other in self.scope.formulas[name.key]:
                if other.name in reached and not (other.body or other.positive):
                    raise Malformed(f"the definition of {names.shown(self.call)} is circular")
            if entangled := [
                s for s, q in hidden.items() if q and self._is_entangled(s, reached, value)
            ]:
                for slot in entangled:
                    slot.passed = False
                return False
            parameters = [counter.name for counter in own]
            for slot in slots:
                slot.axes = [Axis(links=counter.axes) for counter in counters[slot]]
                parameters += [c.name for c in counters[slot]] + self._parameter(
                    slot, reached, value
                )
        if len(set(parameters)) < len(parameters):
            formula.shared = tuple(parameters)
        if entry:
            value = self._tabulated(entry, value)
        formula.slots, formula.separators = tuple(slots), self.call.bracket.separators
        formula.axes, formula.shape = [Axis(links=counter.axes) for counter in own], value.shape
        c.settle()
        d.fill(
            formula, d.closed(value.expr, x.letters(self.call)), tuple(dict.fromkeys(parameters))
        )
        return True

    def _introduce(self, slot: Slot, stack: ExitStack) -> Quantity | None:
        """Make a parameter visible. One with scripts is a name of its own, and is returned."""
        c, symbol = self.definition.c, _passed_symbol(slot.written)
        if symbol.lower or symbol.upper or isinstance(slot.written, x.Power):
            found = names.find(c, symbol)
            axes = found[0].axes[len(found[1]) :] if found else None
            if found and not found[1] and not found[0].body:
                return None
            fresh = [Axis(c.sizes.fresh()) for _ in range(names.rank_of(symbol))]
            local = c.locals[symbol] = self.scope.new_quantity(
                symbol.name, fresh if axes is None else axes
            )
            local.origin = found[0].origin if found and not found[0].body else Origin.INFERRED
            if isinstance(slot.written, x.Power) and isinstance(slot.written.base, Symbol):
                c.roots[slot.written.base] = local
            return local
        right = self.definition.right
        scripts = x.script_letters(right) if right else ()
        if symbol.is_plain and (symbol.name in scripts or symbol.name in c.bound_letters):
            self.definition.bind((symbol,))
            return None
        found = names.find(c, symbol)
        is_array = bool(right) and any(
            s.bare == symbol and s != symbol for s in x.symbols(right or symbol)
        )
        is_constant = symbol.name in ("e", r"\pi", "I") and not found
        if (
            (found and found[0].body)
            or is_constant
            or (names.indexed_sibling(c, symbol) and not is_array)
        ):
            axes = (
                found[0].axes
                if found
                else [Axis(c.sizes.fresh()) for _ in range(names.rank_of(symbol))]
            )
            local = self.scope.new_quantity(symbol.name, axes)
            local.origin = Origin.DECLARED
            stack.enter_context(
                shadowed(self.scope.quantities, {Key(symbol.name, symbol.bold): local})
            )
        return None

    def _is_entangled(self, slot: Slot, reached: dict[str, Entity], value: Value) -> bool:
        c, symbol = self.definition.c, _passed_symbol(slot.written)
        local = c.locals.pop(symbol)
        found = names.find(c, symbol)
        c.locals[symbol] = local
        free = {
            letter
            for letter, counter in c.loose_indices().items()
            if counter.name in value.expr.free
        }
        indices = x.letters(*symbol.lower, *symbol.upper)
        return bool(indices & free) or bool(found and found[0].name in reached)

    def _parameter(self, slot: Slot, reached: dict[str, Entity], value: Value) -> list[str]:
        """The name that a slot passes. A name that the formula never uses, as θ in L(θ), is none."""
        if not slot.passed:
            return []
        c, symbol = self.definition.c, _passed_symbol(slot.written)
        if symbol.name in c.own_indices and symbol.is_plain:
            return [symbol.name]
        try:
            expr, slot.shape = names.whole_value(c, symbol)
        except Malformed:
            expr = ONE
        is_used = isinstance(expr, t.Ref) and expr.name in reached
        if isinstance(expr, t.Ref) and not expr.indices and (is_used or not reached):
            return [expr.name]
        slot.passed = False
        return []

    def _tabulated(self, entry: list[Counter], value: Value) -> Value:
        c = self.definition.c
        if not all(counter.axes for counter in entry) or len(entry) > 2 or value.shape != SCALAR:
            raise Unread("the range of the index on the left is not clear")
        axes = tuple((counter.name, c.size_of(counter.axes[0])) for counter in entry)
        return Value(
            t.Table(axes, value.expr),
            value.shape._replace(rows=axes[0][1], columns=axes[1][1] if axes[1:] else ONE),
        )


def _is_another_step(other: Symbol, defined: Symbol) -> bool:
    """m_{t-1} beside m_t."""
    scripts = [x.letters(*symbol.lower, *symbol.upper) for symbol in (other, defined)]
    return other != defined and other.bare == defined.bare and bool(scripts[0] & scripts[1])


def _are_letters(indices: tuple[Syntax, ...]) -> bool:
    return len(set(map(x.letter, indices)) - {None}) == len(indices)


def _is_parameter(item: Syntax, literal: bool) -> bool:
    match item:
        case x.Comparison((Symbol(), given), ("=",)):
            return isinstance(given, Symbol) or x.constant(given) is not None
        case x.Power(Symbol(), x.Number("2")):
            return True
    return isinstance(item, Symbol) or (literal and isinstance(item, x.Number))


def _is_passed(item: Syntax) -> bool:
    given = item.operands[1] if isinstance(item, x.Comparison) else item
    return isinstance(given, Symbol | x.Power)


def _passed_symbol(item: Syntax) -> Symbol:
    given = item.operands[1] if isinstance(item, x.Comparison) else item
    if isinstance(given, x.Power) and isinstance(given.base, Symbol):
        return squared_name(given.base)
    assert isinstance(given, Symbol)
    return given


def _indices_passed(slot: Slot) -> tuple[Syntax, ...]:
    """P(h_j = 1 | v) is a function of j."""
    variable = calls.variable_of(slot.written)
    if isinstance(variable, Symbol) and (not slot.passed or variable != slot.written):
        return indices if _are_letters(indices := variable.upper + variable.lower) else ()
    return ()


def _renamed(node: Expr, old: str, new: str) -> Expr:
    if old not in node.free:
        return node
    if node == t.Ref(old):
        return t.Ref(new)
    if isinstance(node, t.Reduce) and node.index == old:
        return replace(node, low=_renamed(node.low, old, new), high=_renamed(node.high, old, new))  # type: ignore[type-var]
    return node.map(lambda child: _renamed(child, old, new))
