import numpy as np
import pytest
from models.oracles import assert_all_close, assert_close, gradients

from everystep.models import data, rbf


def test_the_output_by_hand():
    value = rbf.predict([1, 2], [3, -1], [[0, 0], [1, 1]], [0.1, 2])
    assert value == pytest.approx(3 * np.exp(-0.5) - np.exp(-2))


@pytest.mark.parametrize("batch", [(), (5,)])
def test_gradients_match_finite_differences(batch):
    rng = np.random.default_rng(0)
    net = rbf.Network(rng.normal(size=3), rng.normal(size=(3, 2)), rng.uniform(0.2, 1, 3))
    x, y = rng.normal(size=(*batch, 2)), rng.normal(size=batch)
    found = [f(x, y, *net) for f in (rbf.weight_gradient, rbf.centre_gradient, rbf.width_gradient)]
    assert_all_close(found, gradients(lambda net: rbf.error(x, y, *net), net))


def test_kmeans_finds_the_means_of_clear_clusters():
    clusters = np.random.default_rng(0).normal([[0, 0], [5, 9], [9, 0]], 0.3, (20, 3, 2))
    assert_close(rbf.kmeans_centres(clusters.reshape(-1, 2), 3, rng=0), clusters.mean(axis=0))


def test_every_centre_is_found_among_repeated_samples():
    x = np.array([[0.0]] * 200 + [[1], [2], [3]])
    assert_close(rbf.kmeans_centres(x, 4, rng=0), [[0], [1], [2], [3]])
    with pytest.raises(ValueError, match="5 distinct samples"):
        rbf.kmeans_centres(x, 5, rng=0)


def test_four_centres_fit_xor_exactly():
    x, y = data.xor()
    assert_close(rbf.predict(x, *rbf.fit(x, y, q=4, beta=1, rng=0)), y)


def test_gradient_training_improves_on_least_squares():
    x = np.linspace(-3, 3, 30)[:, None]
    y = np.sin(2 * x[:, 0])
    net = rbf.fit(x, y, q=4, beta=4, rng=0)
    assert_close(rbf.weight_gradient(x, y, *net), np.zeros(4))
    errors = rbf.train(net, x, y, eta=0.5, epochs=100).trace(lambda net: rbf.error(x, y, *net))
    assert np.all(np.diff(errors) < 0)
    assert errors[-1] < errors[0] / 2
    with pytest.raises(ValueError, match="lower the learning rate"):
        rbf.train(net, x, y, eta=1e4, epochs=100)
