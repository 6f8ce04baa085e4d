"""Which earlier equations a step may lean on, the fewest first."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from everystep.notes.latex import syntax as x
from everystep.notes.latex.chains import Chain, Link, Member
from everystep.notes.latex.scripts import bound_by
from everystep.notes.latex.syntax import Symbol, Syntax
from everystep.notes.meaning import rewriting
from everystep.notes.meaning.environment import Environment, Given, Role, families
from everystep.notes.meaning.habits import family_of
from everystep.notes.meaning.ranks import key_of
from everystep.notes.meaning.rewriting import Rewrite
from everystep.notes.meaning.step import Step
from everystep.notes.meaning.translation import overloads

_MOST_FORMULAS, _MOST_REWRITES, _MOST_ASSUMED = 30, 5, 3
MOMENTS = {x.MEAN.lower(), "var", "cov"}

Preference = Callable[[Sequence[Given]], Given | None]


@dataclass(frozen=True)
class Premises:
    formulas: tuple[Given, ...] = ()  # unfolded like definitions
    rewrites: tuple[Rewrite, ...] = ()  # one side put for the other, where it is written
    assumed: tuple[Given, ...] = ()  # taken to hold of the values
    are_numbers: bool = False  # the rewrites put in the values of a worked example

    @property
    def givens(self) -> list[Given]:
        return [*self.formulas, *(rewrite.given for rewrite in self.rewrites), *self.assumed]


def is_one_term(node: Syntax | None) -> bool:
    """Whether it names one thing: a symbol, a call, a mean, or a derivative or a power of one."""
    match node:
        case x.Power(inner) | x.Subscripted(inner) | x.Derivative(inner) | x.Gradient(inner):
            return is_one_term(inner)
        case x.Application(head, bracket) if head.stem in ("log", "ln"):
            return is_one_term(bracket.items[0])
        case x.Bracket(r"\langle\rangle") | x.Operator("expectation"):
            return True
        case x.Product((x.Power(Symbol()), x.Bracket("()"))):
            return True
    return isinstance(node, Symbol | x.Application)


def head_of(link: Link) -> object:
    """What a plain = may give a formula to, whatever its indices and parameters are called."""
    match link.left.syntax:
        case Symbol() as name if name not in x.symbols(link.right.syntax or x.Dots()):
            return key_of(name)
        case x.Power(Symbol() as name, exponent):
            return key_of(name), exponent
        case x.Application(head, bracket) if all(map(_is_parameter, bracket.items)):
            return key_of(head), repr(overloads.signature(bracket))
        case x.Product(
            (x.Power(Symbol("f" | "g") as name, exponent), x.Bracket("()", (Symbol(),)))
        ):
            return key_of(name), exponent
        case x.Subscripted(x.Bracket(_, (Symbol() as name,)) | x.Application(name)):
            return key_of(name), "entry"
    return None


def _is_parameter(item: Syntax) -> bool:
    return isinstance(item, Symbol | x.Comparison | x.Power | x.Operator | x.Number)


def first_formulas(environment: Environment, written: Iterable[Syntax]) -> list[Given]:
    """For each name that these lead to, the formula that brought it in."""
    return _formulas(environment, written, lambda known: known[-1])


def _formulas(
    environment: Environment, written: Iterable[Syntax], prefer: Preference
) -> list[Given]:
    """One formula for each name that is reached, in any way. `prefer` sees the nearest first."""
    chosen: dict[object, Given] = {}
    seen: set[Symbol] = set()
    stack = [symbol for part in written for symbol in x.symbols(part)]
    while stack and len(chosen) < _MOST_FORMULAS:
        if (symbol := stack.pop(0)) in seen:
            continue
        seen.add(symbol)
        names = families([symbol.bare])
        rivals: dict[object, list[Given]] = {}
        for given in environment.about(names, Role.FORMULA):
            head = given.link.written[:1]
            if _may_mean(symbol, given) and not _has_a_new_meaning(head, given, environment):
                rivals.setdefault(head_of(given.link), []).append(given)
        new = {head: prefer(known) for head, known in rivals.items() if head not in chosen}
        chosen |= {head: given for head, given in new.items() if given}
        for given in (
            *filter(None, new.values()),
            *environment.about(names, Role.DEFINITION, Role.ASSUMPTION),
        ):
            stack += [name for part in given.chain.written for name in x.symbols(part)]
    return sorted(chosen.values(), key=lambda given: given.order)


def _may_mean(symbol: Symbol, given: Given) -> bool:
    """λ_0 is not what a formula for λ_1 or for Λ_0 is about."""
    name = next(x.symbols(given.link.left.syntax or x.Dots()), symbol)
    labels = [[item for item in s.lower if not x.letters(item)] for s in (symbol, name)]
    differ_in_case = name.stem != symbol.stem and len(name.lower) == len(symbol.lower)
    return not differ_in_case and (not labels[1] or labels[0] == labels[1] or not symbol.lower)


def choices(
    step: Step, prefer: Preference, is_usable: Callable[[Given], bool]
) -> Iterator[Premises]:
    """The sets of premises to try. The first two are the least and the usual, and may be one."""
    environment = step.environment
    every = (*_formulas(environment, step.written, prefer), *_means(step))
    needed = _that_move(every, step)
    yield Premises(needed)
    yield Premises(every)

    @cache
    def about(names: frozenset[str]) -> list[Given]:
        return list(filter(is_usable, _about(step, names)))

    told = about(families(step.written))
    rewrites = rewriting.between(step, told)
    nearest = tuple({rewrite.old: rewrite for rewrite in reversed(rewrites)}.values())
    further = rewriting.onwards(step, nearest, lambda written: about(families(written)))
    for some in (*((one,) for one in rewrites[:_MOST_REWRITES]), nearest, further):
        yield Premises(needed, some)
    for some in (nearest, further):
        put_in = [rewrite.new for rewrite in some]
        yield Premises(
            (*_formulas(environment, [*step.written, *put_in], prefer), *_means(step)), some
        )
    yield Premises(tuple(given for given in every if not _solves(given, environment)))
    constraints = [given for given in told if _constrains(given, step, every)][:_MOST_ASSUMED]
    for some_given in (*((given,) for given in constraints), tuple(constraints)):
        yield Premises(needed, assumed=some_given)
        yield Premises(every, assumed=some_given)
    if constraints and nearest:
        yield Premises(needed, nearest, tuple(constraints))
    yield Premises((*_formulas(environment, step.written, first(is_usable)), *_means(step)))
    if numbers := rewriting.numbers(step, told):
        yield Premises((), numbers, are_numbers=True)


def first(test: Callable[[Given], bool]) -> Preference:
    return lambda formulas: next(filter(test, formulas), None)


def _about(step: Step, names: frozenset[str]) -> list[Given]:
    """The equations about these names: those that the step cites, and then the nearest."""
    environment = step.environment
    found = environment.about(names, Role.FORMULA, Role.RELATION)
    found = [given for given in found if not _is_outdated(given, environment)]
    return sorted(found, key=lambda given: not given.labels & step.lead.pointers)


def _is_outdated(given: Given, environment: Environment) -> bool:
    """Whether a bound or a value under which it was said has been replaced since, or has lapsed."""
    if _has_a_new_meaning(given.link.written, given, environment):
        return True
    declared = environment.about(given.mentions, Role.DECLARATION) if given.under else []
    if given.under - set(declared):
        return True
    later = (g for g in declared if g.order > given.order)
    return any(other.subjects & bound.subjects for other in later for bound in given.under)


def _has_a_new_meaning(written: Iterable[Syntax], given: Given, environment: Environment) -> bool:
    """Whether one of these names had a formula then, and has since got another, or a number."""
    for name in {name for part in written for name in x.outermost_symbols(part)}:
        known = environment.about([family_of(name)], Role.DEFINITION, Role.FORMULA, Role.RELATION)
        own = [g for g in known if g.link.relation in ("=", ":=") and g.link.left.syntax == name]
        then = next((g.link.right.syntax for g in own if g.order <= given.order), None)
        for later in (g for g in own if then and g.order > given.order):
            now = later.link.right.syntax or x.Dots()
            are_numbers = None not in (x.constant(now), then and x.constant(then))
            if now != then and (later.role is Role.DEFINITION or later.is_set or are_numbers):
                return True
    return False


def _that_move(formulas: Sequence[Given], step: Step) -> tuple[Given, ...]:
    """The formulas that lead to a variable which the step differentiates by, sums over or draws.

    Any other name can be left as an unknown value. These cannot, for then they would stand still.
    """
    moving = {family_of(name) for part in step.written for name in _variables(part)}
    kept: list[Given] = []
    firm = step.environment.about(families(step.written), Role.DEFINITION)
    waiting = [*formulas, *firm, *step.environment.about(_mentioned(formulas), Role.DEFINITION)]
    while more := [g for g in waiting if g not in kept and _right_names(g) & moving]:
        kept += more
        moving |= {name for given in more for name in given.subjects}
    return tuple(given for given in formulas if given in kept)


def _mentioned(givens: Iterable[Given]) -> frozenset[str]:
    return frozenset().union(*(given.mentions for given in givens))


def _right_names(given: Given) -> frozenset[str]:
    """Those of its formula. A function's own parameters count, as a call may pass a variable."""
    return families(given.link.written[1:]) if given.role is Role.FORMULA else given.mentions


def _variables(node: Syntax) -> Iterator[Symbol]:
    for part in node.walk():
        match part:
            case x.Derivative(_, variable) | x.Gradient(_, Syntax() as variable):
                yield from x.outermost_symbols(variable)
            case x.Gradient(body) | x.Primed(body):
                yield from x.symbols(body)
            case Symbol(primes=primes) if primes:
                yield part
            case x.Evaluated(_, below) | x.Operator(_, below) if not _counts(part):
                yield from (name for item in below for name in x.symbols(item))
            case x.Application(Symbol(x.MEAN | "Var" | "Cov"), bracket):
                yield from (name for name in x.symbols(bracket) if name.stem.isupper())


def _counts(node: object) -> bool:
    """Whether it is a sum over an index, and not over values."""
    if not isinstance(node, x.Operator) or node.name == "integral":
        return False
    return bool(bound_by(node) & (x.script_letters(node.body) | set("ij") - x.letters(node.body)))


def _solves(given: Given, environment: Environment) -> bool:
    """Whether its name was the unknown of an earlier derivative: then it is one special value."""
    earlier = environment.about(given.subjects, Role.RELATION) + environment.about(
        given.mentions, Role.FORMULA
    )
    written = (
        part for other in earlier if other.order < given.order for part in other.chain.written
    )
    return bool(given.subjects & {family_of(name) for part in written for name in _variables(part)})


def is_at_hand(given: Given, step: Step) -> bool:
    """Whether it is of this section. That a sum is 0 is still leant on under later headings."""
    match given.link.written:
        case [x.Operator("sum"), x.Number("0")]:
            return True
    return given.section == step.environment.section


def _constrains(given: Given, step: Step, formulas: Sequence[Given]) -> bool:
    """Whether it is a short relation among the step's own names, such as Σ p_i = 1 or AᵀA = I."""
    if given.role is not Role.RELATION or given.chain.members[0] in step.chain.members:
        return False
    own = families(step.written) | _mentioned(formulas) | set("ijk") | MOMENTS
    is_near = is_at_hand(given, step) or bool(given.labels & step.lead.pointers)
    is_short = sum(1 for part in given.chain.written for _ in part.walk()) < 40
    return (
        is_near and is_short and given.mentions <= own and not rewriting.fixes_a_name(given, step)
    )


def _means(step: Step) -> Iterator[Given]:
    """By custom x̄ is the mean of the x_i, where the step sums them and no more is said."""
    environment = step.environment
    bars = Counter(
        s for part in step.written for s in x.symbols(part) if s.stem.startswith(r"\bar{")
    )
    for bar in bars:
        name = bar.changed(stem=bar.stem[5:-1], lower=())
        top = environment.habits.top_of(name)
        is_said = environment.about([family_of(bar)], Role.FORMULA, Role.DEFINITION)
        if top and not is_said and bar.lower in ((), (Symbol(top),)):
            index = Symbol("i")
            start = (x.Comparison((index, x.Number("1")), ("=",)),)
            total = x.Operator("sum", start, Symbol(top), name.changed(lower=(index,)))
            place = step.link.right.place
            left = Member(x.written(bar), place, bar)
            right = Member(
                rf"\frac1{top} \sum_i {name.stem}_i", place, x.Quotient(total, Symbol(top))
            )
            chain = Chain((left, right), ("=",), displayed=False, role="custom")
            yield Given(
                Role.FORMULA,
                chain,
                order=environment.count,
                section=environment.section,
                passage=environment.passage,
            )
