import numpy as np
import pytest
from models import oracles
from models.oracles import assert_close, assert_drawn_from, assert_mean

from everystep.models import boltzmann, data

NET = boltzmann.random_network(4, rng=0)
S = oracles.states(4)
ENERGIES = np.array([oracles.energy(s, *NET) for s in S])
V = np.array([[1.0, 0], [1, 1], [1, 0]])


def exact(temperature=1):
    return np.exp(-ENERGIES / temperature) / np.exp(-ENERGIES / temperature).sum()


def test_energies_and_probabilities():
    assert_close(boltzmann.states(4), S)
    assert_close(boltzmann.energy(S, *NET), ENERGIES)
    assert_close(boltzmann.probability(S, *NET), exact())
    assert_close(boltzmann.distribution(*NET, temperature=3), exact(3))
    assert_close(boltzmann.log_likelihood(V, *NET), np.log(exact().reshape(4, 4).sum(1))[[2, 3, 2]])


def test_a_sum_over_many_blocks():
    theta = np.linspace(-1, 2, 19)
    assert_close(boltzmann.log_partition(np.zeros((19, 19)), theta), np.log1p(np.exp(theta)).sum())


@pytest.mark.parametrize("i", range(4))
def test_one_unit_given_the_rest(i):
    on, off = np.arange(16) | (8 >> i), np.arange(16) & ~(8 >> i)
    assert_close(boltzmann.energy_gap(S, *NET)[:, i], ENERGIES[off] - ENERGIES[on])
    assert_close(boltzmann.on_probability(S, *NET, i), exact()[on] / (exact()[on] + exact()[off]))
    kernel = boltzmann.gibbs_kernel(*NET, i)
    assert_close(kernel.sum(axis=1), np.ones(16))
    assert_close(exact()[:, None] * kernel, (exact()[:, None] * kernel).T)


@pytest.mark.parametrize("temperature", [1, 3])
def test_gibbs_chains_reach_the_distribution(temperature):
    start = np.zeros((20000, 4))
    chain = boltzmann.gibbs_chain(start, *NET, sweeps=20, rng=0, temperature=temperature)
    assert chain.shape == (20, 20000, 4)
    assert_drawn_from(chain[-1], exact(temperature))


def test_a_sweep_over_layers_is_a_sweep_unit_by_unit():
    w = 2 - 2 * np.kron(np.eye(2), np.ones((2, 2)))
    w[0, 2] = w[2, 0] = -3
    kernel = np.linalg.multi_dot([boltzmann.gibbs_kernel(w, NET.theta, i) for i in range(4)])
    assert_drawn_from(boltzmann.gibbs_sweep(np.tile(S[5], (20000, 1)), w, NET.theta, 0), kernel[5])


def test_clamped_annealing_ends_at_the_conditional():
    start = np.tile([1, 0, 0, 0], (20000, 1))
    s = boltzmann.anneal(start, *NET, [8, 4] + [2] * 10, rng=0, clamped=2)
    assert np.all(s[:, :2] == [1, 0])
    assert_drawn_from(s[:, 2:], exact(2)[8:12] / exact(2)[8:12].sum())
    assert_close(boltzmann.gibbs_sweep(S, *NET, rng=0, clamped=4), S)


def test_frequencies_and_codes():
    assert boltzmann.frequencies([[0, 1], [1, 1], [0, 1], [0, 1]]).tolist() == [0, 0.75, 0, 0.25]
    assert_close(boltzmann.hidden_codes(V[0], *NET), S[8 + ENERGIES[8:12].argmin(), 2:])


@pytest.mark.parametrize("v", [V, V[0], S[3:6]])
def test_gradients_match_finite_differences(v):
    dw, dtheta = oracles.gradients(lambda net: boltzmann.log_likelihood(v, *net).mean(), NET)
    assert_close(boltzmann.weight_gradient(v, *NET), dw)
    assert_close(boltzmann.bias_gradient(v, *NET), dtheta)


def test_the_sampled_rule_has_the_exact_gradient_as_its_mean():
    options = {"eta": 0.5, "epochs": 1, "schedule": [2] + [1] * 10, "chains": 100}
    runs = [boltzmann.train(NET, V, rng=seed, **options).model for seed in range(60)]
    expected = boltzmann.train(NET, V, eta=0.5, epochs=1).model
    assert_mean([net.w for net in runs], expected.w)
    assert_mean([net.theta for net in runs], expected.theta)


def test_noise_flips_zeros_and_ones_at_their_own_rates():
    blank, options = (np.zeros((2, 2)), np.zeros(2)), {"eta": 1, "epochs": 1, "schedule": [1]}
    runs = [
        boltzmann.train(blank, [[0, 1]], noise=(0.1, 0.3), chains=200, rng=seed, **options)
        for seed in range(50)
    ]
    assert_mean([run.model.theta for run in runs], [0.1 - 0.5, 0.7 - 0.5])


def test_the_encoder_finds_four_codes_from_one_of_a_few_starts():
    v, blank = data.encoder_patterns(), (np.zeros((10, 10)), np.zeros(10))
    options = {"mask": boltzmann.encoder_mask(), "noise": (0.05, 0.15), "fixed_steps": True}
    nets = (
        boltzmann.train(
            blank, v, eta=0.3, epochs=300, schedule=[2, 1, 1], rng=seed, **options
        ).model
        for seed in range(10)
    )
    net = next(net for net in nets if len(np.unique(boltzmann.hidden_codes(v, *net), axis=0)) == 4)
    assert boltzmann.log_likelihood(v, *net).mean() > -3  # against ln 2^−8 = −5.5 at the start
    assert not net.w[:4, 4:8].any()
    assert net.w[8, 9] == 0
