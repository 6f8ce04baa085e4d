import numpy as np
import pytest
from models import oracles
from models.oracles import assert_all_close, assert_close, assert_drawn_from, assert_mean, states
from scipy.special import logsumexp

from everystep.models import contrastive, data, rbm
from everystep.models.rbm import RBM


def random_model(d, q):
    rng = np.random.default_rng([d, q])
    return RBM(rng.normal(0, 1.5, (d, q)), rng.normal(size=d), rng.normal(size=q))


def table(model):
    d, q = model.W.shape
    return oracles.weights(model.W, np.zeros((d, d)), np.zeros((q, q)), model.a, model.b)


def transitions(model):
    joint = table(model)
    return (joint / joint.sum(axis=1, keepdims=True)) @ (joint / joint.sum(axis=0)).T


@pytest.fixture(params=[(1, 1), (2, 4), (4, 3)], ids=str)
def model(request):
    return random_model(*request.param)


def test_every_probability_against_the_joint_table(model):
    (W, a, b), joint = model, table(model)
    v, h = states(len(a)), states(len(b))
    assert_close(rbm.energy(v, h[-1], *model), -np.log(joint[:, -1]))
    assert_close(rbm.free_energy(v, *model), -np.log(joint.sum(axis=1)))
    assert_close(rbm.log_partition(*model), np.log(joint.sum()))
    assert_close(rbm.log_likelihood(v, *model), np.log(joint.sum(axis=1) / joint.sum()))
    assert_close(rbm.hidden_conditional(h, v[-1], W, b), joint[-1] / joint[-1].sum())
    assert_close(rbm.visible_conditional(v, h[-1], W, a), joint[:, -1] / joint[:, -1].sum())
    assert_close(contrastive.transition_matrix(*model), transitions(model))


def test_sums_over_many_blocks_and_a_wide_layer():
    W, a, b = random_model(3000, 11)
    h = states(11)
    log_weights = h @ b + np.logaddexp(0, h @ W.T / 30 + a).sum(axis=1)
    assert rbm.log_partition(W / 30, a, b) == pytest.approx(logsumexp(log_weights), rel=1e-13)
    assert_close(
        rbm.model_moments(W / 30, a, b).b, np.exp(log_weights - logsumexp(log_weights)) @ h
    )


def test_gradients_match_finite_differences(model):
    v = states(len(model.a))[[1, 0, -1]]
    expected = oracles.gradients(lambda model: rbm.log_likelihood(v, *model).mean(), model)
    parts = rbm.weight_gradient, rbm.visible_bias_gradient, rbm.hidden_bias_gradient
    assert_all_close([part(v, *model) for part in parts], expected)


def test_both_samplers():
    W, a, b = model = random_model(3, 2)
    joint = table(model)
    assert_drawn_from(rbm.sample_hidden(np.ones((20000, 3)), W, b, 0), joint[-1] / joint[-1].sum())
    given_h = joint[:, -1] / joint[:, -1].sum()
    assert_drawn_from(rbm.sample_visible(np.ones((20000, 2)), W, a, 0), given_h)


@pytest.mark.parametrize("steps", [1, 3])
def test_the_chain_takes_exactly_its_steps(steps):
    model = random_model(3, 2)
    v = contrastive.gibbs_chain(np.zeros((20000, 3)), *model, steps, rng=0)
    assert_drawn_from(v, np.linalg.matrix_power(transitions(model), steps)[0])


@pytest.mark.parametrize("steps", [1, 3])
def test_sampled_cd_has_the_mean_that_the_transition_matrix_gives(steps):
    model, v = random_model(4, 3), states(4)[[1, 6, 6, 12]]
    draws = [contrastive.cd_gradient(np.tile(v, (200, 1)), *model, steps, k) for k in range(60)]
    expected = contrastive.expected_cd_gradient(v, *model, steps)
    for samples, mean in zip(zip(*draws, strict=True), expected, strict=True):
        assert_mean(samples, mean)


def test_the_bias_of_cd_dies_away():
    model, v = random_model(4, 3), states(4)[[1, 6, 6, 12]]
    sizes = [np.abs(contrastive.cd_bias(v, *model, steps).W).max() for steps in (1, 3, 9, 300)]
    assert sizes == sorted(sizes, reverse=True)
    assert sizes[0] > 0.01
    assert sizes[-1] < 1e-12


def test_the_update_for_one_sample_and_for_unequal_batches():
    v, h, v2, h2 = [1, 0, 1], [1, 0.5], [0, 1, 1], [0, 1]
    expected = 0.1 * (np.outer(v, h) - np.outer(v2, h2))
    assert_close(contrastive.weight_update(v, h, v2, h2, 0.1), expected)
    assert_close(contrastive.weight_update([v] * 2, [h] * 2, [v2] * 5, [h2] * 5, 0.1), expected)
    assert_close(contrastive.weight_update(v, [h] * 2, [v2] * 5, h2, 0.1), expected)


@pytest.mark.parametrize("method, unbiased", [("pcd", True), ("cd", False)])
def test_only_persistent_chains_forget_the_data(method, unbiased):
    model, v, eta = random_model(4, 3), np.tile(states(4)[[1, 6, 6, 12]], (200, 1)), 1e-7
    options = {"eta": eta, "epochs": 30, "method": method, "record_every": 29}
    runs = [contrastive.train(model, v, rng=seed, **options) for seed in range(30)]
    last_steps = [(run.model.W - run.snapshots[1].W) / eta for run in runs]
    exact, cd = rbm.exact_gradient(v, *model), contrastive.expected_cd_gradient(v, *model, 1)
    assert_mean(last_steps, exact.W if unbiased else cd.W)


@pytest.mark.parametrize("method", ["exact", "cd", "pcd"])
def test_every_learner_nears_the_bound_on_small_bars_and_stripes(method):
    v, bound = data.bars_and_stripes(2), 4 * np.log(1 / 8) + 4 * np.log(1 / 4)
    start = rbm.random_rbm(4, 5, rng=0, scale=0.5)
    run = contrastive.train(start, v, eta=0.2, epochs=2500, rng=0, method=method, steps=3)
    before, after = run.trace(lambda model: rbm.log_likelihood(v, *model).sum())
    assert (before + bound) / 2 < after < bound
    first, last = run.trace(lambda model: contrastive.reconstruction_error(v, *model))
    assert last < first


def test_the_bound_on_bars_and_stripes():
    images, counts = np.unique(data.bars_and_stripes(), axis=0, return_counts=True)
    assert counts @ np.log(counts / 32) == pytest.approx(-108.131, abs=5e-4)
    for image in images.reshape(-1, 4, 4):
        assert np.all(image == image[0]) or np.all(image.T[0] == image.T)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_free_energy_of_a_wide_layer_does_not_overflow(dtype):
    W, a, b = np.zeros((2, 3001), dtype), np.zeros(2, dtype), np.zeros(3001, dtype)
    found = rbm.free_energy(np.ones(2, dtype), W, a, b)
    assert found == pytest.approx(-3001 * np.log(2), rel=10 * float(np.finfo(dtype).eps))
