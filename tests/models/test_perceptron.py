from itertools import product

import numpy as np
import pytest
from models.oracles import assert_close, gradient, states

from everystep.models import data, perceptron


def separable(seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(25, 3))
    score = x @ rng.normal(size=3) - 0.3
    return x[abs(score) > 0.1], (score > 0)[abs(score) > 0.1]


def test_a_tie_is_classed_as_one():
    assert perceptron.step([-1e-300, 0, 2]).tolist() == [0, 1, 1]
    assert perceptron.predict([1, 2], [1, 1], 3) == 1


def test_the_threshold_is_the_weight_of_a_dummy_input():
    x = perceptron.with_dummy_input([[2, 3], [4, 5]])
    assert x.tolist() == [[2, 3, -1], [4, 5, -1]]
    assert perceptron.weight_update(x[0], 1, 0, 0.5).tolist() == [1, 1.5, -0.5]
    assert perceptron.threshold_update(1, 0, 0.5) == -0.5


def test_the_loss_gradient_matches_finite_differences():
    (x, y), w = separable(0), np.array([0.3, -1, 0.5])
    assert perceptron.loss(x, y, w, 0.2) > 0
    expected = gradient(lambda w: perceptron.loss(x, y, w, 0.2), w)
    assert_close(perceptron.loss_gradient(x, y, perceptron.predict(x, w, 0.2)), expected)


def test_li_hangs_example():
    history = perceptron.train(*data.li_hang())
    assert history.converged
    assert (history.plane.w.tolist(), history.plane.theta) == ([1, 1], 3)
    assert history.mistakes == [2, 0, 2, 2, 0, 2, 2]
    assert [plane.theta for plane in history.planes] == [0, 1, 0, 1, 2, 1, 2, 3]


@pytest.mark.parametrize("dataset", [data.xor, data.watermelon])
def test_inseparable_data_stop_and_say_so(dataset):
    history = perceptron.train(*dataset(), epochs=20)
    assert not history.converged
    assert "not linearly separable" in history.message
    with pytest.raises(ValueError, match="not linearly separable"):
        perceptron.widest_plane(*dataset())


def test_too_few_epochs_are_not_blamed_on_the_data():
    assert "are separable" in perceptron.train(*data.li_hang(), epochs=1).message


@pytest.mark.parametrize("n, threshold_functions", [(2, 14), (3, 104)])
def test_the_linear_program_counts_the_threshold_functions(n, threshold_functions):
    labellings = product([0, 1], repeat=2**n)
    assert sum(perceptron.is_separable(states(n), y) for y in labellings) == threshold_functions


@pytest.mark.parametrize("unit, offset", [(1e-12, 0), (1e12, 0), (1, 1e6)])
def test_separability_does_not_depend_on_the_units(unit, offset):
    x, y = separable(1)
    x = x * unit + offset
    assert np.array_equal(perceptron.predict(x, *perceptron.separating_plane(x, y)), y)


@pytest.mark.parametrize("seed", range(5))
def test_novikoffs_bound_holds_and_the_widest_plane_is_widest(seed):
    x, y = separable(seed)
    w, theta = perceptron.widest_plane(x, y)
    history = perceptron.train(x, y, eta=0.3, rng=seed)
    assert history.converged
    assert len(history.mistakes) <= perceptron.novikoff_bound(x, y, w, theta)
    for nudge in np.random.default_rng(seed).normal(0, 0.01, (50, 4)):
        nearby = perceptron.margin(x, y, w + nudge[:3], theta + nudge[3])
        assert nearby < perceptron.margin(x, y, w, theta)


def test_novikoffs_bound_by_hand():
    # The plane (1, 1, 4) has length √18 and misses the nearest points by 2; R² = 4² + 3² + 1.
    assert perceptron.novikoff_bound(*data.li_hang(), [1, 1], 4) == pytest.approx(26 * 18 / 4)
    with pytest.raises(ValueError, match="must separate"):
        perceptron.novikoff_bound(*data.li_hang(), [1, 1], 0)


def test_two_layers_solve_xor():
    x, y = data.xor()
    assert_close(perceptron.two_layers(x, [[1, -1], [-1, 1]], [0.5, 0.5], [1, 1], 0.5), y)
