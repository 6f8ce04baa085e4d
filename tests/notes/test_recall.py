"""Whatever is kept, and however many cores work, the diagnostics are those of a fresh check."""

import multiprocessing
import pickle
import random
import re
from functools import partial
from pathlib import Path

import pytest

from everystep.checker.keeping import NOWHERE, Store
from everystep.commands.check import sharing, workers
from everystep.notes import documents, session
from everystep.notes.diagnostics import Diagnostic, Kind
from everystep.notes.documents.document import Place
from everystep.notes.meaning.statements import understand
from everystep.notes.policy import chains
from everystep.notes.trail import Trail

HERE = Path(__file__).parent
NOTE = r"""Let $a > 0$, and let $n$ be a positive integer.

$$f(x) := x^2 + 1$$

$$|a| = a$$

$$g = (b + 1)^2
  = b^2 + 2b + 1$$

$$g - 1 = b (b + 2)$$

$$f(a) - 1 = a^2$$

$$c + \undefined{c} = 2c$$

# Elsewhere

$$(u + v)^2 = u^2 + 2uv + v^2$$

$$2y + 4 = 10$$
$$y + 2 = 5$$
"""
EDITS = {
    "a bound turns": ("a > 0", "a < 0"),
    "a bound goes": ("Let $a > 0$, and let", "Let"),
    "a bound is denied": ("Let $a > 0$", "We do not assume that $a > 0$"),
    "a definition changes": ("x^2 + 1$$", "x^2 + 2$$"),
    "a definition comes between": ("$$f(a)", "$$f(x) := x$$\n\n$$f(a)"),
    "a step that is leaned on fails": ("2b + 1", "2b - 1"),
    "a heading comes between": ("$$|a|", "# New\n\n$$|a|"),
    "a heading goes": ("# Elsewhere", ""),
    "all lines move": ("Let", "Words.\n\nLet"),
    "some lines move": ("$$g =", "\n\n$$g ="),
    "two lines become one": ("^2\n  =", "^2 ="),
    "a macro appears": ("Let", r"$\newcommand{\undefined}[1]{#1}$ Let"),
    "the line above changes": ("2y + 4", "2y + 6"),
    "a declaration is added on its line": ("integer.", r"integer, and $u \in \mathbb{R}^n$."),
    "a relation that is leaned on changes": ("$$g = (b + 1)^2", "$$g = (b - 1)^2"),
    "a directive appears": ("= 5$$", "= 5$$ % claim"),
}


class Pickles(Store):
    keeps = True

    def __init__(self, values=()):
        self.values = dict(values)

    def get(self, key):
        return pickle.loads(self.values[key]) if key in self.values else None

    def put(self, key, value):
        self.values[key] = pickle.dumps(value)


def checked(text, store=NOWHERE):
    return list(session.check(documents.of_file(text, "note.md"), store=store))


@pytest.fixture(scope="module")
def first_run():
    store = Pickles()
    assert checked(NOTE, store) == checked(NOTE)
    return store.values


@pytest.fixture
def ruled_lines(monkeypatch):
    """The lines of the steps that are ruled on, and not recalled."""
    lines, chain = [], chains.Policy.chain

    def counted(self, statements):
        lines.extend(one.link.right.place.line for one in statements if hasattr(one, "link"))
        return chain(self, statements)

    monkeypatch.setattr(chains.Policy, "chain", counted)
    return lines


@pytest.mark.parametrize("name", EDITS)
def test_after_an_edit_kept_and_fresh_results_are_equal(first_run, name):
    edited, store = NOTE.replace(*EDITS[name], 1), Pickles(first_run)
    assert edited != NOTE
    assert checked(edited, store) == checked(edited)


def typed(trail, text, store):
    return list(trail.check(documents.of_file(text, "note.md"), session.Judges(store), store))


@pytest.mark.parametrize("name", EDITS)
def test_an_edit_and_its_undoing_in_an_editor(first_run, name):
    trail, store = Trail(lambda: None), Pickles(first_run)
    for text in (NOTE, NOTE.replace(*EDITS[name], 1), NOTE):
        fresh = session.check(documents.of_file(text, "note.md"), session.Judges(store))
        assert typed(trail, text, store) == list(fresh)


@pytest.fixture
def understood(monkeypatch):
    """The first members of the chains that are understood, and not taken from the trail."""
    members = []

    def counted(environment, chain, lead):
        members.append(re.sub(r" |\\left|\\right", "", chain.members[0].tex))
        return understand(environment, chain, lead)

    monkeypatch.setattr("everystep.notes.meaning.note.understand", counted)
    return members


def test_an_editor_does_not_even_understand_what_an_edit_does_not_reach(first_run, understood):
    trail, store = Trail(lambda: None), Pickles(first_run)
    typed(trail, NOTE, store)
    assert {"a", "2y+4", "y+2"} <= set(understood)
    understood.clear()
    typed(trail, NOTE.replace("x^2 + 1$$", "x^2 + 2$$"), store)
    assert {"f(x)", "f(a)-1"} <= set(understood) and not {"a", "2y+4", "y+2"} & set(understood)


@pytest.mark.parametrize("name", ["some lines move", "two lines become one"])
def test_nor_what_an_edit_only_moves(first_run, understood, name):
    trail, store = Trail(lambda: None), Pickles(first_run)
    typed(trail, NOTE, store)
    understood.clear()
    typed(trail, NOTE.replace(*EDITS[name], 1), store)
    assert not {"a", "f(x)", "f(a)-1", "2y+4", "y+2"} & set(understood)


def test_lines_can_be_added_at_one_place_without_end(first_run):
    """Each halves the room between the numbers of two stretches."""
    trail, store, text = Trail(lambda: None), Pickles(first_run), NOTE
    for count in range(40):
        text = text.replace("$$|a|", f"$$t_{{{count}}}$$\n\n$$|a|")
        found = typed(trail, text, store)
    assert found == checked(text, store)


@pytest.mark.parametrize("seed", range(4))
def test_lines_come_go_and_change_places_in_an_editor(first_run, seed):
    draw, trail, store = random.Random(seed), Trail(lambda: None), Pickles(first_run)
    lines = NOTE.split("\n")
    for _ in range(12):
        at = draw.randrange(len(lines) - 1)
        here, below = lines[at : at + 2]
        changes = [["", here, below], [below], [below, here], [f"{here} {below}"], [here] * 2]
        lines[at : at + 2] = draw.choice(changes)
        assert typed(trail, "\n".join(lines), store) == checked("\n".join(lines), store)


def test_steps_that_only_moved_are_not_ruled_on_again(first_run, ruled_lines):
    found = checked("Words.\n\n" + NOTE, Pickles(first_run))
    assert ruled_lines == []
    [absolute] = [one for one in found if one.place.line == 7]
    assert [premise.line for premise in absolute.ruling.premises] == [3]


def test_an_edit_spares_the_steps_that_it_does_not_bear_on(first_run, ruled_lines):
    checked(NOTE.replace("x^2 + 1$$", "x^2 + 2$$"), Pickles(first_run))
    assert 12 in ruled_lines and not {8, 18, 21} & set(ruled_lines)


@pytest.mark.parametrize(
    "look",
    [
        lambda environment: environment.previous and environment.previous.tex,
        lambda environment: environment.previous is None,
        lambda environment: len(environment._about),
    ],
    ids=["the last display", "whether there is one", "all the givens"],
)
def test_a_ruling_that_goes_round_the_questions_is_still_the_fresh_one(monkeypatch, look):
    def chain(self, statements):
        said = repr(look(statements[0].environment))
        return [Diagnostic(Place(statements[0].link.right.place.line, ""), Kind.STEP, said)]

    monkeypatch.setattr(chains.Policy, "chain", chain)
    store = Pickles()
    for first in ("$$b + b = 2b$$", "$$c + d = d + c$$", "$b + b = 2b$", ""):
        text = f"{first}\n\n$$a + a = 2a$$"
        assert checked(text, store) == checked(text)


@pytest.mark.parametrize("seed", [0, 2, 3, 4, 6])
def test_the_errata_as_they_are_mended_and_cut(seed):
    draw = random.Random(seed)
    right = draw.choice(sorted((HERE / "errata").glob("*.right.md")))
    text = right.read_text("utf-8")
    paragraphs = text.split("\n\n")
    del paragraphs[draw.randrange(len(paragraphs))]
    wrong = Path(str(right).replace(".right.", ".wrong.")).read_text("utf-8")
    store = Pickles()
    checked(text, store)
    for version in ("\n" + wrong, "\n\n".join(paragraphs)):
        assert checked(version, store) == checked(version)


@pytest.mark.parametrize(
    ("store", "displays", "start"),
    [(NOWHERE, 100, "fork"), (Pickles(), 1, "fork"), (NOWHERE, 1, "spawn")],
    ids=["cold", "keeping, with a scout", "as on macOS"],
)
def test_two_cores_give_what_one_does(monkeypatch, store, displays, start, ruled_lines):
    pool = partial(workers.ProcessPoolExecutor, mp_context=multiprocessing.get_context(start))
    monkeypatch.setattr(workers, "ProcessPoolExecutor", pool)
    monkeypatch.setattr(sharing, "_DISPLAYS_FOR_A_SCOUT", displays)
    monkeypatch.setattr(sharing, "_STEPS_PER_WORKER", 1)
    text = NOTE.replace("2b + 1", "2b - 1")  # a worker that takes this for proved is wrong
    alone = checked(text)
    steps = len(ruled_lines)
    assert list(sharing.check(documents.of_file(text, "note.md"), store, cores=2)) == alone
    assert len(ruled_lines) < 2 * steps  # so the workers did the rest


def test_a_ruling_that_took_a_verdict_wrongly_is_made_again():
    document = documents.of_file(NOTE.replace("2b + 1", "2b - 1"), "note.md")
    tasks, judges = list(session.tasks(document)), session.Judges()
    hopeful = [task.ruled(lambda _: session.Verdict.PROVED, judges, NOWHERE) for task in tasks]
    fresh = list(session.in_turn(tasks, judges, NOWHERE))
    assert hopeful != fresh
    assert list(session.in_turn(tasks, judges, NOWHERE, iter(hopeful))) == fresh
