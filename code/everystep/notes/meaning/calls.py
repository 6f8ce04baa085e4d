"""A name before a bracket: a product, or a call, and then of which function."""

from __future__ import annotations

from everystep.checker import tree as t
from everystep.checker.shapes import SCALAR, Shape
from everystep.checker.tree import ONE, Expr
from everystep.checker.verdicts import Malformed
from everystep.notes.latex import syntax as x
from everystep.notes.latex.syntax import Symbol, Syntax
from everystep.notes.latex.tokens import Unread
from everystep.notes.meaning import functions, matrices, names, probability
from everystep.notes.meaning.context import Context
from everystep.notes.meaning.scope import Formula, Key, Origin, Quantity, Slot, Value

INDICATORS = (r"\mathbb{I}", r"\mathbb{1}", r"\mathcal{I}", r"\delta", r"\chi", "I")
_USUAL_FUNCTIONS = frozenset(
    r"f g h F G H L J E p P q Q \sigma \phi \varphi \Phi \psi \ell \rho \Gamma \kappa".split()
)
_WRAPPERS = (x.Power, x.Transposed, x.Subscripted, x.Primed, x.Dotted)


def regrouped(c: Context, node: Syntax) -> Syntax:
    """What the grammar could not know: a(b + c)² is a product, and the k of y_j^k an index."""
    if isinstance(node, x.Power) and isinstance(node.base, Symbol):
        if _is_raised_index(c, node.base, node.exponent):
            return node.base.changed(upper=(*node.base.upper, node.exponent))
    if isinstance(node, Symbol) and node.upper and not node.lower and _is_power(c, node):
        return x.Power(node.changed(upper=()), node.upper[0])
    parts = _apart(c, node)
    return x.Product(parts) if parts else node


def _is_raised_index(c: Context, base: Symbol, exponent: Syntax) -> bool:
    form = x.linear(exponent)
    if form is None or (set(form) <= {""} and form.get("", 0) not in (0, 1)):
        return False
    raised = base.changed(upper=(*base.upper, exponent))
    if (found := names.find(c, raised)) and found[0].origin is not Origin.INFERRED:
        if base.bold or base.lower:
            return True
    if names.rank_of(base) == 1:
        return True
    if (found := names.find(c, base)) and found[0].origin is not Origin.INFERRED:
        return False
    return bool(base.lower or base.bold) and bool(set(form) & c.scope.survey.raised)


def _is_power(c: Context, symbol: Symbol) -> bool:
    """β^{(t-1)}, where β is a declared number between 0 and 1 and has no iterates."""
    found = names.find(c, symbol.bare)
    bounded = found is not None and not found[0].axes and found[0].domain.name.endswith("UNIT")
    return bounded and isinstance(symbol.upper[0], x.Sum) and not names.find(c, symbol)


def _apart(c: Context, node: Syntax) -> tuple[Syntax, Syntax] | None:
    """The two factors of a name before a bracket, with the scripts on the bracket alone."""
    if isinstance(node, x.Application):
        return None if is_call(c, node) else (node.head, node.bracket)
    if isinstance(node, _WRAPPERS) and (parts := _apart(c, node.fields[0])):
        if isinstance(node, x.Dotted):
            return x.Dotted(parts[0]), parts[1]
        return parts[0], type(node)(parts[1], *node.fields[1:])
    return None


def joined(c: Context, factors: tuple[Syntax, ...]) -> list[Syntax]:
    """The factors of a product, with f² and its bracket joined, and a and its bracket apart."""
    done: list[Syntax] = []
    for factor in (part for whole in factors for part in _apart(c, whole) or (whole,)):
        last = x.undotted(done[-1]) if done else None
        if isinstance(factor, x.Bracket) and factor.pair in x.GROUPING and last:
            if whole := _called(c, regrouped(c, last), factor):
                done[-1] = whole
                continue
        done.append(factor)
    return done


def _called(c: Context, head: Syntax, bracket: x.Bracket) -> Syntax | None:
    if head in (x.Number("1", bold=True), x.Number("1")) and _is_test(bracket):
        return x.Application(Symbol(r"\mathbb{1}"), bracket)
    if isinstance(head, Symbol) and head.upper and is_call(c, x.Application(head, bracket)):
        return x.Application(head, bracket)
    if isinstance(head, x.Power | x.Transposed) and isinstance(head.base, Symbol):
        call = x.Application(head.base, bracket)
        if _known(c, head.base) or (head.base.stem in "fg" and is_call(c, call)):
            if isinstance(head, x.Power) and (x.constant(head.exponent) or 0) < 0:
                raise Unread(f"the inverse of the function {names.shown(head.base)} is not read")
            return type(head)(call, *head.fields[1:])
    return None


def _is_test(bracket: x.Bracket) -> bool:
    return len(bracket.items) == 1 and isinstance(bracket.items[0], x.Comparison | x.Logic)


def _known(c: Context, head: Symbol) -> list[tuple[Formula, names.Name, int]]:
    """The defined functions of this name, each with the name's parting and its derivatives."""
    for symbol in dict.fromkeys((head, head.changed(primes=0))):
        for name in names.spellings(symbol):
            formulas = c.scope.formulas.get(name.key, [])
            defined = [f for f in formulas if f.origin is Origin.DEFINED]
            if defined and names.is_possible(c, symbol, name):
                return [(formula, name, head.primes - symbol.primes) for formula in defined]
    return []


def is_call(c: Context, node: x.Application) -> bool:
    head, bracket = node.head, node.bracket
    if functions.built_in(head) or _is_test(bracket) or len(bracket.items) > 1:
        return True
    argument = bracket.items[0]
    found = names.find(c, head)
    stated = found is not None and (found[0].origin is not Origin.INFERRED or found[0].is_size)
    if head.name in c.bound or head in c.locals:
        return False
    if _known(c, head):
        return not stated or head.name not in x.letters(argument)
    if stated and found:
        is_reused = found[0].plain and head.stem in _USUAL_FUNCTIONS and not found[0].axes
        return restates(c, found[0], bracket) or (is_reused and isinstance(argument, Symbol))
    if head.is_word or head.stem == r"\mathbb{E}":
        return True
    if bracket.pair != "()" or head.name in {symbol.name for symbol in x.symbols(argument)}:
        return False
    survey = c.scope.survey
    if head.stem in _USUAL_FUNCTIONS or head.stem.startswith(r"\math"):
        return head.name in survey.called or head.name not in survey.valued
    is_plain = isinstance(argument, Symbol | x.Number | x.Operator)
    return is_plain or (head.name in survey.called and head.name not in survey.valued)


def call(c: Context, head: Symbol, bracket: x.Bracket) -> Value:
    known = _known(c, head)
    for formula, name, primes in sorted(known, key=lambda k: not is_written_so(k[0], bracket)):
        if accepts(c, formula, head, bracket):
            return _defined(c, formula, name, bracket, primes)
    if known and not any(formula.plain for formula, _, _ in known):
        counts = sorted({len(formula.slots) for formula, _, _ in known})
        if len(bracket.items) not in counts:
            wanted = " or ".join(map(str, counts)) + " argument" + "s" * (counts != [1])
            raise Malformed(f"{names.shown(head)} takes {wanted}, not {len(bracket.items)}")
    if functions.built_in(head):
        return functions.applied(c, head, bracket.items)
    if head.name in INDICATORS and _is_test(bracket):
        return Value(t.Indicator(c.condition(bracket.items[0])))
    if probability.is_divergence(head, bracket):
        return c.value(probability.divergence(c, bracket))
    if head.stem == r"\mathbb{E}" or head.stem.lower() in ("var", "cov"):
        raise Unread(f"say what distribution {names.shown(head)} is under, as in 𝔼_{{x ∼ p}}")
    if (found := names.find(c, head)) and restates(c, found[0], bracket):
        return names.value_of(c, head)
    return _undefined(c, head, bracket)


def restates(c: Context, quantity: Quantity, bracket: x.Bracket) -> bool:
    """Whether L(w, b) only recalls that the scalar L was defined in terms of w and b."""
    if not quantity.body or len(quantity.axes) > len(quantity.parameters):
        return False
    reached = c.scope.reach(quantity.mentions)
    for item in bracket.items:
        found = names.find(c, item) if isinstance(item, Symbol) and item == item.bare else None
        if not found or found[0].name not in reached:
            return False
    return True


def pattern(item: Syntax) -> object:
    """What tells one argument of a probability from another: its name, and any fixed value."""
    match item:
        case Symbol():
            return (item.stem, item.bold, bool(item.lower) and not item.bold)
        case x.Comparison((Symbol() as variable, given), ("=",)):
            return (pattern(variable), x.constant(given))
    return item


def is_written_so(formula: Formula, bracket: x.Bracket) -> bool:
    return [pattern(slot.written) for slot in formula.slots] == list(map(pattern, bracket.items))


def accepts(c: Context, formula: Formula, head: Symbol, bracket: x.Bracket) -> bool:
    """Whether a call with these arguments is a call of this definition."""
    bars = [[sign == "|" for sign in signs] for signs in (formula.separators, bracket.separators)]
    if len(formula.slots) != len(bracket.items) or bars[0] != bars[1]:
        return False
    if not all(_fills(slot, item) for slot, item in zip(formula.slots, bracket.items, strict=True)):
        return False
    if is_written_so(formula, bracket):
        return True
    own, given = (
        [pattern(slot.written) for slot in formula.slots],
        list(map(pattern, bracket.items)),
    )
    if probability.is_probability(head):
        swapped = any(bars[0]) and given[0] in own[1:] and own[0] in given[1:]
        rivals = sum(len(f.slots) == len(own) for f, _, _ in _known(c, head)) > 1
        return not (formula.plain or swapped or rivals)
    ranks = zip((slot.written for slot in formula.slots), bracket.items, strict=True)
    return not formula.plain or not any(
        isinstance(a, Symbol) and isinstance(b, Symbol) and b.bold and a.bold
        and names.rank_of(a) != names.rank_of(b)
        for a, b in ranks
    )  # fmt: skip


def _fills(slot: Slot, item: Syntax) -> bool:
    written = slot.written
    if isinstance(written, x.Comparison):
        if not isinstance(item, x.Comparison) or item.relations != ("=",):
            return x.constant(written.operands[1]) is None and _alike(written.operands[0], item)
        same_value = x.constant(written.operands[1]) in (None, x.constant(item.operands[1]))
        return same_value and _alike(written.operands[0], item.operands[0])
    if isinstance(item, x.Comparison):
        return slot.passed and item.relations == ("=",) and _alike(written, item.operands[0])
    return slot.passed or _alike(written, item)


def _alike(written: Syntax, item: Syntax) -> bool:
    if (
        isinstance(written, Symbol)
        and isinstance(item, Symbol)
        and x.letters(*written.lower, *written.upper)
    ):
        counts = [(len(symbol.lower), len(symbol.upper)) for symbol in (written, item)]
        return written.bare == item.bare and counts[0] == counts[1]
    return written == item


def variable_of(item: Syntax) -> Syntax:
    return item.operands[0] if isinstance(item, x.Comparison) else item


def _defined(
    c: Context, formula: Formula, name: names.Name, bracket: x.Bracket, primes: int
) -> Value:
    names.notice(c, formula)
    arguments = _indices(c, name.indices, formula)
    shape = formula.shape
    for slot, item in zip(formula.slots, bracket.items, strict=True):
        if slot.axes and isinstance(variable := variable_of(item), Symbol):
            arguments += _indices(c, variable.upper + variable.lower, slot)
        if slot.passed:
            given = item.operands[1] if isinstance(item, x.Comparison) else item
            value = c.value(given) if slot.shape == SCALAR else names.whole_value(c, given)
            arguments.append(value.expr)
            shape = _shape_at(c, formula, slot, value.shape, shape)
    if formula.shared:
        given_to = dict(zip(formula.shared, arguments, strict=True))
        if [given_to[parameter] for parameter in formula.shared] != arguments:
            raise Unread(f"{names.shown(formula.name)} was defined only for equal indices")
        arguments = list(given_to.values())
    if primes and len(arguments) != 1:
        raise Unread(f"say what the prime on {names.shown(formula.name)} differentiates by")
    if not formula.parameters:
        return Value(t.Ref(formula.name), shape)
    return Value(t.Call(formula.name, tuple(arguments), primes), shape)


def _indices(c: Context, items: tuple[Syntax, ...], owner: Formula | Slot) -> list[Expr]:
    indices = [names.index_of(c, item) for item in items]
    for index, axis in zip(indices, owner.axes, strict=False):
        c.place(index, axis)
    return indices


def _shape_at(c: Context, formula: Formula, slot: Slot, given: Shape, result: Shape) -> Shape:
    """The shape of a call, where one argument has this shape."""
    if slot.shape == SCALAR:
        return given if result == SCALAR and len(formula.parameters) == 1 else result
    if given == SCALAR or c.sizes.unify_shapes(slot.shape, given):
        return SCALAR if given == SCALAR and result == slot.shape else result
    own = [c.sizes.resolved(size) for size in slot.shape]
    if formula.body and any(size.free & c.sizes.resolved(formula.body).free for size in own):
        c.remarks.doubts.append(f"{names.shown(formula.name)} was defined for another size")
    sizes = dict(zip(own, given, strict=True))
    return Shape(*(sizes.get(c.sizes.resolved(size), size) for size in result))


def _undefined(c: Context, head: Symbol, bracket: x.Bracket) -> Value:
    """Any smooth function. What holds for all of them holds for the one that was meant."""
    is_probability = probability.is_probability(head)
    name = names.customary(c, head.changed(primes=0))
    arguments = [names.index_of(c, item) for item in name.indices]
    signature: list[object] = [bracket.separators if is_probability else ()]
    for item in bracket.items:
        variable = variable_of(item)
        if isinstance(item, x.Comparison) and item.relations != ("=",):
            raise Unread(f"the probability of {x.written(item)} is not read")
        if is_probability and isinstance(variable, Symbol):
            signature.append(pattern(variable))
            if not variable.bold:
                arguments += [names.index_of(c, i) for i in names.customary(c, variable).indices]
        given = item.operands[1] if isinstance(item, x.Comparison) else item
        arguments.append(names.whole_value(c, given).expr)
    is_vector = head.bold or head.name in c.scope.survey.transposed_calls
    if head.primes and (len(arguments) != 1 or is_vector) or names.rank_of(head) == 2:
        raise Unread(f"define the function {names.shown(head)}")
    formula = _any_function(c, name.key, len(arguments) + is_vector, tuple(signature))
    formula.positive = is_probability
    names.notice(c, formula, (formula, tuple(arguments), head.primes))
    if not is_vector:
        return Value(t.Call(formula.name, tuple(arguments), head.primes))
    if formula.shape == SCALAR:
        formula.shape = Shape(c.sizes.fresh(), ONE)
    return matrices.tabulated(c, formula.shape, lambda at: t.Call(formula.name, (*at, *arguments)))


def _any_function(c: Context, key: Key, count: int, signature: tuple[object, ...]) -> Formula:
    for formula in c.scope.formulas[key]:
        if (formula.signature, len(formula.parameters)) == (signature, count) and not formula.body:
            return formula
    formula = c.scope.new_formula(key.name)
    formula.signature, formula.parameters = signature, tuple(f"u_{k}" for k in range(count))
    c.scope.formulas[key].append(formula)
    return formula


def with_own_arguments(c: Context, head: Symbol) -> x.Application | None:
    """L, for the function L(w), means L(w)."""
    if not (known := _known(c, head)):
        return None
    formula = known[-1][0]
    items = tuple(slot.written for slot in formula.slots)
    return x.Application(head, x.Bracket("()", items, formula.separators))


def bare_function(c: Context, head: Symbol) -> Value | None:
    written = with_own_arguments(c, head)
    if written and probability.is_probability(head) and head.name in c.scope.survey.valued:
        return None
    return call(c, written.head, written.bracket) if written else None


def position_of(c: Context, node: Syntax, parameter: Syntax) -> int | None:
    """Which argument of a call is for the parameter of this name."""
    if isinstance(node, x.Application):
        for formula, _, _ in _known(c, node.head):
            written = [slot.written for slot in formula.slots]
            if parameter in written and accepts(c, formula, node.head, node.bracket):
                return written.index(parameter)
    return None


def definition_of(c: Context, node: x.Application) -> Formula | None:
    formulas = (formula for formula, _, _ in _known(c, node.head))
    return next((f for f in formulas if accepts(c, f, node.head, node.bracket)), None)
