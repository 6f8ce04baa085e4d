"""Expectations and divergences, written out as the sums that they are."""

from everystep.notes.latex import syntax as x
from everystep.notes.latex.syntax import Symbol, Syntax
from everystep.notes.latex.tokens import Unread
from everystep.notes.meaning import names
from everystep.notes.meaning.context import Context

_LETTERS = ("p", "P", "q", "Q", "Pr", "Prob", r"\mathbb{P}", r"\mathcal{P}", r"\mathcal{Q}")
_DIVERGENCES = ("KL", "D_{KL}", "D_{K,L}", r"\mathbb{K}", "D_{kl}")


def is_probability(head: Symbol) -> bool:
    """Such a function is known by its arguments: p(x) and p(z) are two functions."""
    is_action_value = any(symbol.stem == r"\pi" for a in head.upper for symbol in x.symbols(a))
    return head.stem in _LETTERS and not head.bold and not is_action_value


def is_divergence(head: Symbol, bracket: x.Bracket) -> bool:
    return x.written(head) in _DIVERGENCES and "‖" in bracket.separators


def expectation(c: Context, node: x.Operator) -> Syntax:
    """𝔼 under `x ∼ p`, `x ∼ p(x | z)`, `p(x)` or `p`."""
    match node.below:
        case (x.Comparison((Symbol() as variable, distribution), (r"\sim",)),):
            variables, weight = _weight(c, distribution, variable)
        case (distribution,):
            variables, weight = _weight(c, distribution, None, node.body)
        case _:
            raise Unread("this expectation is not read")
    return x.Operator("sum", variables, None, x.Product((weight, node.body)))


def divergence(c: Context, bracket: x.Bracket) -> Syntax:
    if len(bracket.items) != 2:
        raise Unread("this divergence is not read")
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
        bracket = distribution.bracket
        given = [k for k, sign in enumerate(bracket.separators) if sign != ","]
        variables = bracket.items[: given[0] + 1] if given else bracket.items
        return variables, distribution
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
    raise Unread(f"define the distribution {names.shown(distribution)} over a finite set")


def _is_defined(c: Context, head: Symbol) -> bool:
    keys = (name.key for name in names.spellings(head))
    return any(formula.body for key in keys for formula in c.scope.formulas.get(key, []))


def _index_in(c: Context, body: Syntax | None) -> Symbol:
    if body is None:
        return Symbol(c.scope.fresh_name("i"))
    letters = x.letters(*(item for symbol in x.symbols(body) for item in symbol.lower))
    if len(letters := letters - c.bound.keys()) != 1:
        raise Unread("say what this expectation runs over, as in i ∼ p")
    return Symbol(letters.pop())
