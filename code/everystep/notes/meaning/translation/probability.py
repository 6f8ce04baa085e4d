"""Means, variances and divergences."""

from collections.abc import Callable

from everystep.checker.language import probability
from everystep.checker.language import tree as t
from everystep.checker.language.shapes import Shape
from everystep.notes.latex import syntax as x
from everystep.notes.latex.spellings import ORDERS, PROBABILITIES
from everystep.notes.latex.syntax import Symbol, Syntax
from everystep.notes.meaning.translation import names
from everystep.notes.meaning.translation.context import Context
from everystep.notes.meaning.translation.scope import Value
from everystep.notes.reasons import Unread

# How many variables each takes; 0 is the mean itself.
_MOMENTS = {x.MEAN: 0, r"\mathbb{V}": 1, "var": 1, "cov": 2}
_CONDITIONS = tuple("iknstxyz")  # beside a plain 𝔼, the mean 𝔼_t or 𝔼_x is another one
_DIVERGENCES = ("KL", "D_{KL}", "D_{K,L}", r"\mathbb{K}", "D_{kl}")


Weight = Callable[
    [Context, Syntax, Symbol | None, Syntax | None], tuple[tuple[Syntax, ...], Syntax]
]


def is_probability(head: Symbol) -> bool:
    """Such a function is known by its arguments: p(x) and p(z) are two functions."""
    is_action_value = any(symbol.stem == r"\pi" for a in head.upper for symbol in x.symbols(a))
    return head.stem in PROBABILITIES and not head.bold and not is_action_value


def is_divergence(head: Symbol, bracket: x.Bracket) -> bool:
    return x.written(head) in _DIVERGENCES and "‖" in bracket.separators


def event(call: x.Application) -> Syntax | None:
    """P(X > c), as the mean of its indicator."""
    match call.bracket.items:
        case (x.Comparison(_, relations) as test,) if set(relations) <= ORDERS:
            is_plain = is_probability(call.head) and call.head == call.head.bare
            is_plain = is_plain and "q" not in call.head.name.lower() and not call.head.primes
            has_capital = any(symbol.stem in "UVWXYZ" for symbol in x.symbols(test))
            return x.call(x.MEAN, x.Bracket("[]", (test,))) if is_plain and has_capital else None
    return None


def moment(c: Context, call: x.Application) -> Value | None:
    """𝔼[X], Var(X | Y) or Cov(X, Y), under the one distribution of all that is random."""
    head, bracket = call.head, call.bracket
    count = _MOMENTS.get(head.stem if head.stem.startswith("\\") else head.stem.lower())
    if count is None:
        return None
    own = _unconditional(bracket)
    if head.lower or head.upper or head.primes or len(own) not in (1, count or 1):
        raise Unread("not-read-here", what=names.shown(call))
    values, given = [c.value(item) for item in own], _given(c, bracket.items[len(own) :])
    if not count:
        return Value(t.Expectation(values[0].expr, given), values[0].shape)
    first, last = values[0], values[-1]
    if first.shape.columns != t.ONE or last.shape.columns != t.ONE:
        raise Unread("not-read-here", what=names.shown(call))
    shape = Shape(first.shape.rows, last.shape.rows)
    return Value(probability.covariance(first.expr, last.expr, given), shape)


def _unconditional(bracket: x.Bracket) -> tuple[Syntax, ...]:
    """The items before the bar."""
    bars = [k for k, sign in enumerate(bracket.separators) if sign != ","]
    return bracket.items[: bars[0] + 1] if bars else bracket.items


def _given(c: Context, items: tuple[Syntax, ...]) -> tuple[t.Ref, ...]:
    values = [c.value(item).expr for item in items if isinstance(item, Symbol)]
    whole = tuple(v for v in values if isinstance(v, t.Ref) and not v.indices)
    entities = [c.scope.entities.get(ref.name) for ref in whole]
    if len(whole) < len(items) or not all(e and not e.body for e in entities):
        raise Unread("condition-of-a-mean")
    return whole


def expectation(c: Context, node: x.Operator) -> Value:
    """𝔼 under `x ∼ p`, `x ∼ p(x | z)`, `p(x)`, `p` or `x`."""
    try:
        variables, weight = _drawn(c, node, _weight)
        return c.value(x.Operator("sum", variables, None, x.Product((weight, node.body))))
    except Unread:
        variables, weight = _drawn(c, node, _any_weight)
    if _is_the_only_distribution(c, node, weight):
        for variable in variables:
            if isinstance(variable, Symbol):
                _make_random(c, variable, node.body)
        body = node.body
        inside = (
            body if isinstance(body, x.Bracket) and body.items[1:] else x.Bracket("()", (body,))
        )
        return c.value(x.Application(Symbol(x.MEAN), inside))
    if not isinstance(weight, x.Application):
        raise Unread("define-distribution", name=names.shown(weight))
    is_continuous = any(operator.name == "integral" for operator in c.operators)
    total = "integral" if is_continuous else "sum"
    return c.value(x.Operator(total, variables, None, x.Product((weight, node.body))))


def _drawn(c: Context, node: x.Operator, weight: Weight) -> tuple[tuple[Syntax, ...], Syntax]:
    match node.below:
        case (*others, x.Comparison((Symbol() as variable, distribution), (r"\sim",))):
            variables, found = weight(c, distribution, variable, None)
            if others and weight is _weight:
                raise Unread("expectation-not-read")
            return (*others, *variables), found
        case (distribution,):
            return weight(c, distribution, None, node.body)
    raise Unread("expectation-not-read")


def _any_weight(
    c: Context, distribution: Syntax, variable: Symbol | None, _: Syntax | None
) -> tuple[tuple[Syntax, ...], Syntax]:
    """As `_weight`, for a distribution that is only named."""
    if isinstance(distribution, x.Application):
        own = _unconditional(distribution.bracket)
        if variable is None or variable in own:
            return own if is_probability(distribution.head) else (), distribution
        return (variable,), distribution.head
    if variable is not None and isinstance(distribution, Symbol):
        return (variable,), x.Application(distribution, x.Bracket("()", (variable,)))
    is_named = isinstance(distribution, Symbol) and is_probability(distribution)
    return () if is_named else (distribution,), distribution


def _is_the_only_distribution(c: Context, node: x.Operator, weight: Syntax) -> bool:
    """Whether no other mean in the step is under another one, and nothing can move this one."""
    means = (operator for operator in c.operators if operator.name == "expectation")
    has_totals = any(
        operator.name == "integral" or _is_over_values(operator) for operator in c.operators
    )
    moves = c.is_differentiating or bool(x.letters(*node.below) & c.bound.keys())
    is_written_out = has_totals and weight in c.calls
    is_partial = any(x.letter(item) in _CONDITIONS for item in node.below)
    has_rival = is_partial and any(call.head == Symbol(x.MEAN) for call in c.calls)
    has_rival = has_rival or any(mean.below != node.below for mean in means)
    return not (has_rival or moves or is_written_out)


def _is_over_values(operator: x.Operator) -> bool:
    return operator.name == "sum" and operator.above is None


def _make_random(c: Context, variable: Symbol, body: Syntax) -> None:
    """The variable, and the names that carry it as a label, as y_D does."""
    for symbol in x.symbols(body):
        if symbol == variable or variable in symbol.lower:
            quantity, _ = names.resolve(c, symbol)
            quantity.is_random = True


def divergence(c: Context, bracket: x.Bracket) -> Syntax:
    if len(bracket.items) != 2:
        raise Unread("divergence-not-read")
    variables, first = _weight(c, bracket.items[0], None)
    only = variables[0] if len(variables) == 1 and isinstance(variables[0], Symbol) else None
    _, second = _weight(c, bracket.items[1], only)
    body = x.Product((first, x.call("log", x.Quotient(first, second))))
    return x.Operator("sum", variables, None, body)


def _weight(
    c: Context, distribution: Syntax, variable: Symbol | None, body: Syntax | None = None
) -> tuple[tuple[Syntax, ...], Syntax]:
    """The variables of a distribution, and the probability of their values."""
    if isinstance(distribution, x.Application) and _is_defined(c, distribution.head):
        return _unconditional(distribution.bracket), distribution
    if isinstance(distribution, Symbol):
        for formula in c.scope.formulas.get(names.customary(c, distribution).key, []):
            if formula.body:
                items = [slot.written for slot in formula.slots]
                written = (variable or items[0], *items[1:])
                call = x.Application(distribution, x.Bracket("()", written, formula.separators))
                return _weight(c, call, None)
        index = variable or _index_in(c, body)
        entry = distribution.changed(bold=False, lower=(*distribution.lower, index))
        if index.is_plain and names.find(c, entry):
            return (index,), entry
    raise Unread("define-distribution", name=names.shown(distribution))


def _is_defined(c: Context, head: Symbol) -> bool:
    keys = (name.key for name in names.spellings(head))
    return any(formula.body for key in keys for formula in c.scope.formulas.get(key, []))


def _index_in(c: Context, body: Syntax | None) -> Symbol:
    if body is None:
        return Symbol(c.scope.fresh_name("i"))
    letters = x.letters(*(item for symbol in x.symbols(body) for item in symbol.lower))
    if len(letters := letters - c.bound.keys()) != 1:
        raise Unread("runs-over-what", operator="𝔼")
    return Symbol(letters.pop())
