"""What counts as which statement, and when a failure is no fault."""

import re
from unicodedata import normalize

import pytest
from notes.reader import diagnostics, judged, verdicts

from everystep.reports.wording import described, detail, hint

V = r"$\mathbf{x} \in \mathbb{R}^n$, $\mathbf{y} \in \mathbb{R}^n$ "
A = r"$\mathbf{A} \in \mathbb{R}^{m \times n}$ "


@pytest.mark.parametrize(
    ("note", "kinds"),
    [
        (r"$$\mathbf{W} \in \mathbb{R}^{q \times d}$$ $$\sigma > 0$$", "declaration declaration"),
        (r"$$\mathbf{\Sigma} \succ 0$$ $t \in \mathbb{N}$", "declaration declaration"),
        (r"$$y = wx + b$$ $$y = b + xw$$", "definition step"),
        (r"$$y = wx = xw$$", "definition step"),
        (r"$$y = 2x$$ $$x = y/2$$", "definition step"),
        (
            r"$$E(\mathbf{v}) = \mathbf{v}^\top\mathbf{v}$$ $$E(a, b) = ab$$",
            "definition definition",
        ),
        ("$$J_{jj} = 0 % assume\n$$", "assumption"),
        (r"$$\mathbf{x}^\top \mathbf{y} + 1 = 0$$", "condition"),
        (r"$$\frac{\partial L}{\partial w} = 0$$", "condition"),
        (
            r"$$\mathbf{x}^\top \mathbf{y} + 1 = 0$$ $$2\mathbf{x}^\top \mathbf{y} = -2$$",
            "condition step",
        ),
        (r"$$a - a = 0$$", "step"),
        (
            r"$$w \gets w + \Delta w$$ $$w := w - \eta g$$ $$w = w - \eta g$$",
            "update update update",
        ),
        (r"$$e^x \approx 1 + x = x + 1$$", "approximation step"),
        ("$$1 = 2 % skip\n$$", "skipped"),
        (r"If $1 = 2$, or $y = 1$", ""),
        (r"$$\min_w w^2 \quad \text{s.t.} \quad 2w \ge 1$$", "condition"),
        (r"$$D = \{x_1, \dots, x_m\}$$", "declaration"),
    ],
)
def test_kinds_of_statement(note, kinds):
    assert [statement.kind for statement in diagnostics(note)] == kinds.split()


@pytest.mark.parametrize(
    ("note", "reason"),
    [
        (r"$$z_j := w_{ij} x_i$$", "i is free in the definition"),
        (r"$$E = \sum_{p=1}^n \theta_i s_i$$", "runs over p"),
        (r"$$a + \prod_{j=1}^q P(h_i \mid v) = b$$", "runs over j"),
        (r"$y_i \in \{0,1\}$ $$2y = c$$", "declared with an index"),
        (r"$$f(a, b) := ab$$ $$f(c) + 1 = u$$", "with 2 arguments, not 1"),
        (V + A + r"$$\mathbf{A}^\top\mathbf{x} = 2\mathbf{y}$$", "cannot multiply"),
        (V + A + r"$$\mathbf{z} := \mathbf{x}^\top\mathbf{A}$$", "cannot multiply"),
        (r"$$a := b + 1$$ $$b := 2a$$", "circular"),
        (r"$$f(x) := f(x) + 1$$", "circular"),
    ],
)
def test_malformed_whatever_else_is_undeclared(note, reason):
    (statement,) = judged(note)
    assert statement.verdict == "malformed"
    assert reason in detail(statement)


@pytest.mark.parametrize(
    ("note", "reason"),
    [
        (r"$$2a = a + b$$", "only one side has b"),
        (r"$$z = w_i x_i$$", "i is free in the definition"),
        (r"$$f'(x) = f(x)(1 - f(x))$$", "f is differentiated and never defined"),
        (r"$$\frac{\partial y}{\partial x} = y x$$", "define y"),
        (r"$$\frac{\partial E}{\partial w} = \frac{\partial E}{\partial y} \cdot 5$$", "define E"),
        (
            r"$$z := wx$$ $$\frac{\partial L}{\partial w} = \frac{\partial L}{\partial z} "
            r"\frac{\partial z}{\partial w}$$",
            "define L",
        ),
        (
            r"$$\nabla_{\mathbf{x}} \mathbf{x}^\top \mathbf{S} \mathbf{x} = "
            r"2\mathbf{S}\mathbf{x}$$",
            "symmetric",
        ),
        (r"$$a^2 + 1 = 0 \Rightarrow a = 3$$", "premise"),
        (r"$$1 + 3 + \dots + n = n$$", "ellipsis"),
        (V + r"$$\sum_{i=0}^{n-1} x_i y_i = \mathbf{x}^\top\mathbf{y}$$", "counted from 1"),
        (V + r"$$\mathbf{x}^T A B \mathbf{x} = \mathbf{x}^T B A \mathbf{x}$$", "symmetric"),
        (r"$$d(xy) = x \, dy$$", "differential"),
        (r"$$\int x \, dy = \int y \, dx$$", "only one side has x"),
        (r"$$y \ln x = \ln xy$$", "add brackets"),
        (r"$$n!! = (n!)!$$", "double factorial"),
        (r"$$c^2 = 1 \Rightarrow c = 1 \quad \text{or} \quad c = -1$$", "alternatives"),
        (V + r"$$(\mathbf{x}, \mathbf{y}) = \mathbf{y}^\top \mathbf{x}$$", "two blocks"),
        (r"$$\foo{a} = a$$", r"\foo"),
        (r"$$(a + b = a$$", "never closed"),
        (r"$$m_t := 2 m_{t-1}$$ $m_{t-2} \in \mathbb{R}$ $$m_t = 4 m_{t-2}$$", "recurrence"),
        (
            r"$\mathbf{W} \in \mathbb{R}^{d \times k}$ $\mathbf{w}_i \in \mathbb{R}^d$ "
            r"$$\|\mathbf{W}\|_F^2 = \sum_{i=1}^k \|\mathbf{w}_i\|^2$$",
            "make up W",
        ),
    ],
)
def test_unknown_with_its_reason(note, reason):
    last = judged(note)[-1]
    assert last.verdict == "unknown"
    assert reason in detail(last)


def test_a_step_is_not_blamed_for_an_assumption_that_was_not_read():
    assert verdicts("$$\\foo a = 1 % assume\n$$ $$a^2 = a$$") == ["unknown", "unknown"]


def test_a_definition_of_other_notation_is_no_fault_and_nor_is_its_use():
    note = V + r"$$\|\mathbf{x}\| := \sum_i |x_i|$$ $$\|2\mathbf{x}\| = 2\sum_i |x_i|$$"
    assert verdicts(note) == ["unknown", "unknown"]


def test_a_relation_in_the_prose_is_a_premise_and_is_named():
    note = r"Let $\pi_k > 0$, $\sum_{k=1}^K \pi_k = 1$. $$\sum_{k=1}^K (1 - \pi_k) = K - 1$$"
    (step,) = judged(note)
    assert step.verdict == "proved"
    assert "= 1 (line 1)" in detail(step)


@pytest.mark.parametrize(
    ("note", "verdict"),
    [
        (r"$$(AB)^T = A^T B^T$$", "refuted"),
        (r"$$E[a^2] = E[a]^2$$", "refuted"),
        (r"$$\sum_{k=0}^\infty 2^{-k} = 3$$", "refuted"),
        (r"$$p(x \mid y) p(y) = p(y \mid x) p(x)$$", "proved"),
        (r"$$\sum_x p(x) (c + 1) = \sum_x p(x) c + 1$$", "proved"),
        (r"Let $a = b$. $$a^2 + b = ab + a$$", "proved"),
        (r"$$x^2 = x$$", "unknown"),
        (V + r"$B \in \mathbb{R}^{n \times n}$ $$B^\top = \mathbf{x} \mathbf{y}^\top$$", "unknown"),
        (V + r"$$\sum_{i=1}^n x_i + \sum_{i=1}^n y_j = n c$$", "unknown"),
        (r"$I, W \in \mathbb{R}^{n \times n}$ $$(I - W)^\top = I - W^\top$$", "unknown"),
        (r"$\Lambda \in \mathbb{R}^{n \times n}$ $$\Lambda + \Lambda^T = 2\Lambda$$", "unknown"),
        (r"$$y = +1$$ $$y = -1$$", "unknown"),
        (r"$$\mathbf{1}_1 = \begin{bmatrix} 0 \\ 1 \end{bmatrix}$$", "unknown"),
        (r"Let $p < 1$. $$\int_0^1 x p(x) \, dx = \int_0^1 x \, dx$$", "unknown"),
        (r"$$\begin{pmatrix} m \\ e m \end{pmatrix} = \binom{m}{e m}$$", "proved"),
    ],
)
def test_what_needs_no_declaration(note, verdict):
    assert verdicts(note) == [verdict]


def test_undeclared_names_on_both_sides_are_no_excuse():
    assert verdicts(r"$$(a + b)^2 = a^2 + b^2$$") == ["refuted"]


def test_plain_capitals_are_scalars_and_the_verdict_says_so():
    (step,) = judged("$$AB = BA$$")
    assert detail(step).endswith("with A and B taken for scalars")


def test_equal_bodies_under_the_same_operator():
    assert verdicts(r"$$\min_w (w-1)^2 = \min_w (1-w)^2 = \min_w w^2$$") == ["proved", "unknown"]
    assert verdicts(r"$$\int 2x \, dx = \int (x + x) \, \mathrm{d}x$$") == ["proved"]


def test_claim_insists():
    assert verdicts("$$2w + b = 0 % claim\n$$ $$y = 2x % claim\n$$") == ["refuted", "refuted"]


def test_an_assumption_holds_from_there_on():
    step = r"$$\mathbf{J} + \mathbf{J}^\top = 2\mathbf{J}$$"
    note = r"$\mathbf{J} \in \mathbb{R}^{n \times n}$" + step
    note += "$$\\mathbf{J} = \\mathbf{J}^\\mathrm{T} % assume\n$$" + step
    assert verdicts(note) == ["refuted", "proved"]


def test_a_new_definition_leaves_earlier_ones_alone():
    assert verdicts(r"$$a := 1$$ $$b := a$$ $$a := 2$$ $$a + b = 3$$") == ["proved"]


def test_a_later_case_replaces_an_earlier_one():
    assert verdicts(r"If $x > 0$: $$|x| = x$$ If $x < 0$: $$|x| = x$$") == ["proved", "refuted"]


def test_numerator_layout_says_so():
    (step,) = judged(
        V + A + r"$$\frac{\partial \mathbf{A}\mathbf{x}}{\partial \mathbf{x}} = \mathbf{A}$$"
    )
    assert step.verdict.accepted
    assert "numerator layout" in detail(step)


def test_a_step_is_reported_where_its_right_side_starts_and_the_middle_slip_is_named():
    note = "$$\\begin{aligned}\n2(a+1)\n&=\n2a+1 \\\\\n&= 2+2a\n\\end{aligned}$$"
    first, second = diagnostics(note)
    assert (first.place.line, first.slip, second.place.line, second.slip) == (4, True, 5, False)
    assert first.chain == second.chain


def test_two_slips_name_no_middle():
    assert not any(statement.slip for statement in diagnostics(r"$$2a = 3a = 4a$$"))


@pytest.mark.parametrize(
    ("note", "words"),
    [
        (r"$$a - b = b - a$$", "the sides differ by a sign"),
        (r"$$(a+1)^2 - a^2 - 1 = a$$", "the left side is 2 times the right side"),
        (V + r"$$\sum_i \frac{x_i}{n} = \sum_i x_i$$", "the right side is n times the left side"),
        (
            V + r"$$\mathbf{x}\mathbf{y}^\top = \mathbf{y}\mathbf{x}^\top$$",
            "the sides differ by a transpose",
        ),
        (V + r"$$2\mathbf{x} = 2\mathbf{x}^\top$$", "the sides differ by a transpose"),
        (r"$$a^2 + 1 \le 2a$$", "it holds the other way round"),
        (r"$$(a-1)^2 = a^2 + 2a + 1$$", "it holds if 2 a changes its sign"),
        (
            V + r"$$\sum_i x_i y_i = \sum_i x_i y_j$$",
            "the index j is unbound: it is free on the right side only",
        ),
        (r"$$\frac{2}{3} = 0.662$$", None),
        (r"$$(a+1)^2 = a^2 + 1$$", "it holds if 2 a is added on the right"),
    ],
)
def test_hints_only_where_certain(note, words):
    (step,) = judged(note)
    assert step.verdict.fault
    assert hint(step) == words


def test_each_name_is_explained():
    (step,) = judged(V + r"$$x_i + c = c + x_i$$")
    assert {meaning.name: described(meaning) for meaning in step.ruling.names} == {
        "c": "a scalar, real, not declared",
        "i": "every index from 1 to n",
        "x": "a vector of length n, real, declared",
    }


def test_a_premise_from_words_is_quoted_as_it_was_typed():
    note = r"$A$ is a symmetric $n \times n$ matrix. $$A + A^T = 2A$$"
    assert "“a symmetric n×n matrix” for A (line 1)" in detail(*judged(note))


def test_a_link_that_was_not_confirmed_does_not_prove_the_next():
    note = r"$$\int g(x) dx = \int g(x) \frac{h(x)}{g(x)} dx = \int h(x) \frac{g(x)}{h(x)} dx$$"
    assert not {"proved", "tested"} & set(verdicts(note))


@pytest.mark.parametrize(
    "note",
    [
        r"Suppose $$s = 0$$ Then $$(a + s) c = a c - s c$$",
        r"$u \in \mathbb{R}^m$, $v \in \mathbb{R}^n$ "
        r"$$1 + \sum_i \sum_j \mathbb{I}(f(u_i) = f(v_j))"
        r" = 1 - \sum_i \sum_j \mathbb{I}(f(u_i) = f(v_j))$$",
    ],
)
def test_a_slip_in_a_term_that_happens_to_vanish_is_not_accepted(note):
    assert verdicts(note)[-1] in ("unknown", "refuted")


def test_a_premise_keeps_its_spaces():
    [step] = judged(r"Let $\sigma > 0$. $$\sqrt{\sigma^2} + 1 = 1 + \sigma$$")
    assert "given σ > 0" in detail(step)


def test_premises_that_custom_gives_come_in_one_order():
    note = r"$$\sum_{i=1}^n (y_i + z_i + x_i) = n \bar{z} + n \bar{x} + n \bar{y}$$"
    [step] = judged(note)
    assert re.findall(r"that (.)\S* is the mean", normalize("NFD", detail(step))) == ["x", "y", "z"]
