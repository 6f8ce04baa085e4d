"""Points drawn for the pairing with NumPy, held against NumPy itself."""

import numpy as np
import pytest
from trees import *  # noqa: F403

from everystep.checker.evaluator import Undefined, Unsatisfiable, draw, elementary
from everystep.checker.language.theory import Definition
from everystep.checker.language.verdicts import Malformed

# ruff: noqa: F405


def drawn(*terms, assuming=(), **options):
    return draw(theory(*assuming), [term.node for term in terms], **options)


def arrays(sample, names):
    return [np.array(sample.array(each)) for each in names.split()]


@pytest.mark.parametrize("seed", range(4))
def test_matrix_operations_agree_with_numpy(seed):
    sample = drawn(A, W, x, seed=seed)
    square, wide, vector = arrays(sample, "A W x")
    for term, expected in [
        (det(A), np.linalg.det(square)),
        (A**-2, np.linalg.matrix_power(square, -2)),
        (W * A * x, wide @ square @ vector),
        (x.T * A, vector @ square),
        (norm(W), np.linalg.norm(wide)),
        (norm(x, 3), np.linalg.norm(vector, 3)),
        (norm(x, 0), len(vector)),
        (diag(A), np.diag(square)),
        (tanh(W).T, np.tanh(wide).T),
        (D(det(A), A), np.linalg.det(square) * np.linalg.inv(square).T),
    ]:
        np.testing.assert_allclose(sample.value(term.node), expected, rtol=1e-9, strict=False)
        assert np.shape(sample.value(term.node)) == np.shape(expected)


def test_a_sample_names_what_it_reaches_and_its_sizes_differ():
    sample = drawn(out[k])
    assert sample.arrays == ["W", "b", "x"]
    assert sorted(sample.sizes) == ["m", "n"] and sample.sizes["m"] != sample.sizes["n"]


def test_the_seed_decides_the_point():
    first, again, other = (drawn(x, seed=seed, sizes={"n": 3}).array("x") for seed in (1, 1, 2))
    assert first == again != other


def test_arrays_keep_to_their_domains_and_structure():
    sample = drawn(p, h, s, J, C, sizes={"n": 6})
    unit, binary, spins, coupling, covariance = arrays(sample, "p h s J C")
    assert ((unit > 0) & (unit < 1)).all()
    assert set(binary) <= {0, 1} and set(spins) <= {-1, 1}
    assert (coupling == coupling.T).all() and not coupling.diagonal().any() and coupling.any()
    assert (covariance == covariance.T).all() and np.linalg.eigvalsh(covariance).min() > 0


def test_assumptions_are_met_to_full_precision():
    sample = drawn(p, W, assuming=[Sum(i, n, p[i]) == 1, eye(n) == W.T * W])
    assert sample.sizes["m"] >= sample.sizes["n"]
    assert abs(sample.precise((Sum(i, n, p[i]) - 1).node)) < 1e-60
    assert sample.precise(norm(W.T * W - eye(n)).node) < 1e-60


def test_sizes_at_which_the_assumptions_cannot_be_met_are_refused():
    with pytest.raises(Unsatisfiable, match="m = 1, n = 2"):
        drawn(W, assuming=[eye(n) == W.T * W], sizes={"m": 1, "n": 2})
    with pytest.raises(Unsatisfiable, match="n must be at least 1"):
        drawn(x, sizes={"n": 0})


def test_given_arrays_are_used():
    sample = drawn(out[k], sizes={"m": 1, "n": 2}, given={"W": np.array([[1, 2]]), "x": [3, 0.5]})
    assert sample.array("act") == [4]


def test_given_values_of_a_symmetric_or_positive_definite_matrix_are_its_entries():
    values = [[2, 1], [1, 3]]
    sample = drawn(S, C, sizes={"n": 2}, given={"S": values, "C": values})
    assert sample.array("S") == values
    np.testing.assert_allclose(sample.array("C"), values, rtol=1e-15)


def test_free_indices_are_listed_and_given():
    sample = drawn(A[i, j], assuming=[i != j], sizes={"n": 2})
    assert sample.index_values(A[i, j].node) == [{"i": 1, "j": 2}, {"i": 2, "j": 1}]
    assert sample.value(A[i, j].node, {"i": 2, "j": 1}) == sample.array("A")[1][0]
    with pytest.raises(ValueError, match="free index i"):
        sample.value(x[i].node)


def test_an_open_axis_is_as_long_as_asked():
    sample = drawn(X[1], sizes={"n": 2})
    assert sample.array("X", [5])[:3] == sample.array("X", [3])
    with pytest.raises(ValueError, match="open axes"):
        sample.array("X")


def test_what_has_no_value_raises():
    sample = drawn(r, x)
    with pytest.raises(Undefined, match="logarithm"):
        sample.value(log(-r).node)
    with pytest.raises(Malformed, match="outside x"):
        sample.value(x[n + 1].node)


def test_a_sample_sees_a_narrow_bump_in_code_that_it_has_compiled_before():
    (q,) = named("q")
    bump = exp(-(10**12) * (a - num(1) / 3) ** 2)
    known = theory().declaring(Definition("q", (), Int(a, bump, 0, 1).node))
    sample = draw(known, [bump.node])
    assert sample.value(bump.node) == 0
    assert sample.value((bump + q).node) == pytest.approx(np.sqrt(np.pi) * 1e-6, rel=1e-9)


def test_a_sum_may_use_a_definition_that_sums_over_the_same_letter():
    (total,), definition = named("total"), Definition("total", (), Sum(i, n, x[i]).node)
    nested = Sum(i, n, total * x[i] + Sum(i, n, x[i] ** 2) * i)
    sample = draw(theory().declaring(definition), [nested.node], sizes={"n": 3})
    (vector,) = arrays(sample, "x")
    assert sample.value(nested.node) == pytest.approx(vector.sum() ** 2 + 6 * (vector @ vector))


def test_a_variant_of_a_sum_works_out_only_what_differs(monkeypatch):
    calls, built_in = [], elementary.BUILT_IN["erf"]
    counted = built_in._replace(apply=lambda x: calls.append(x) or built_in.apply(x))
    monkeypatch.setitem(elementary.BUILT_IN, "erf", counted)
    once, twice = (Sum(i, n, factor * apply("erf", x[i])) for factor in (1, 2))
    sample = drawn(once, sizes={"n": 3})
    assert sample.value(twice.node) == pytest.approx(2 * sample.value(once.node))
    assert len(calls) == 3
