import numpy as np
import pytest
from models.oracles import assert_all_close, assert_close, gradient, gradients
from scipy.special import expit

from everystep.models import backprop, data, training
from everystep.models.backprop import Network


def problem(d, q, l, batch=()):
    rng = np.random.default_rng([d, q, l])
    net = Network(*(rng.normal(size=shape) for shape in [(d, q), q, (q, l), l]))
    return net, rng.normal(size=(*batch, d)), rng.random((*batch, l))


def test_mazurs_example():
    net = Network([[0.15, 0.25], [0.2, 0.3]], [-0.35] * 2, [[0.4, 0.5], [0.45, 0.55]], [-0.6] * 2)
    x, y = [0.05, 0.1], [0.01, 0.99]
    assert backprop.error(backprop.predict(x, *net), y) == pytest.approx(0.298371109, abs=1e-9)
    after = training.train_step(net, x, y, eta=0.5)
    hidden = [0.149780716, 0.19956143, 0.24975114, 0.29950229]
    output = [0.35891648, 0.408666186, 0.511301270, 0.561370121]
    assert [*after.v.T.flat, *after.w.T.flat] == pytest.approx(hidden + output, abs=5e-9)


@pytest.mark.parametrize("batch", [(), (1,), (5,)])
@pytest.mark.parametrize("sizes", [(1, 1, 1), (2, 3, 4), (5, 3, 2)])
def test_updates_descend_the_finite_difference_gradient(sizes, batch):
    net, x, y = problem(*sizes, batch)
    expected = gradients(lambda net: backprop.error(backprop.predict(x, *net), y).mean(), net)
    assert_all_close(backprop.gradients(x, y, *net), expected)
    assert_all_close(backprop.updates(x, y, *net, 0.3), [-0.3 * part for part in expected])
    assert_close(backprop.weight_gradient(*backprop.forward(x, *net), y), expected[2])


def test_the_factors_of_the_chain_rule():
    net, x, _ = problem(2, 3, 4)
    b, _ = backprop.forward(x, *net)
    expected = gradient(lambda w: backprop.output_input(b, w).sum(), net.w)
    assert_close(backprop.output_input_gradient(b, net.w), expected)
    assert_close(backprop.sigmoid_derivative(x), gradient(lambda z: expit(z).sum(), x))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("size", [11, 20001])
def test_the_sigmoid_is_scipys_at_every_size_and_in_the_tails(size, dtype):
    z, floats = np.linspace(-1000, 1000, size, dtype=dtype), np.finfo(dtype)
    assert backprop.sigmoid(z).dtype == dtype
    np.testing.assert_allclose(backprop.sigmoid(z), expit(z), 8 * floats.eps, floats.tiny)


def test_a_regularised_step_descends_the_regularised_error():
    net, x, y = problem(2, 3, 4, (5,))

    def error(net):
        y_hat = backprop.predict(x, *net)
        return training.regularised_error(y_hat, y, training.all_weights(*net), 0.7)

    expected = [w - 0.1 * g for w, g in zip(net, gradients(error, net), strict=True)]
    assert_all_close(training.train_step(net, x, y, 0.1, 0.7), expected)
    assert training.regularised_error([[1], [0]], [[0], [0]], [1, 2], 0.8) == pytest.approx(1.2)


@pytest.mark.parametrize(
    "batch_size, cuts", [(1, [1, 2, 3, 4]), (2, [2, 4]), (None, []), (100, [])]
)
def test_an_epoch_is_a_step_on_each_batch(batch_size, cuts):
    net, x, y = problem(2, 3, 4, (5,))
    fit = training.train(net, x, y, eta=0.5, epochs=1, batch_size=batch_size)
    for rows in np.split(np.arange(5), cuts):
        net = training.train_step(net, x[rows], y[rows], 0.5)
    assert_all_close(fit.model, net)
    assert fit.errors[-1] == pytest.approx(((backprop.predict(x, *net) - y) ** 2).sum() / 10)


def test_errors_are_recorded_when_asked():
    net, x, y = problem(2, 3, 4, (5,))
    recorded = training.train(net, x, y, eta=1, epochs=7, record_every=3, rng=0)
    silent = training.train(net, x, y, eta=1, epochs=7, record_every=None, rng=0)
    assert (recorded.epochs, silent.epochs, silent.epoch) == ([0, 3, 6, 7], [], 7)
    assert_all_close(silent.model, recorded.model)


def test_early_stopping_returns_the_best_network():
    x, y = data.watermelon()
    x, y = (x - x.mean(axis=0)) / x.std(axis=0), y[:, None]
    net, held_out = backprop.random_network(2, 8, 1, 0), (x[::2], y[::2])
    fit = training.train(net, x[1::2], y[1::2], eta=1, epochs=900, validation=held_out, patience=20)
    assert fit.stopped_early
    assert fit.epoch == np.argmin(fit.validation_errors) == fit.epochs[-1] - 20
    error = training.accumulated_error(backprop.predict(x[::2], *fit.model), y[::2])
    assert error == min(fit.validation_errors)


def test_restarts_learn_xor_and_put_the_best_first():
    x, y = data.xor()
    fits = training.restarts(x, y[:, None], q=2, tries=4, eta=8, epochs=800, rng=0, scale=2)
    finals = [fit.errors[-1] for fit in fits]
    assert finals == sorted(set(finals))
    assert training.accuracy(backprop.predict(x, *fits[0].model), y[:, None]) == 1


def test_accuracy_over_several_classes():
    assert training.accuracy([[0.1, 0.2, 0], [0.9, 0.8, 0]], data.one_hot([1, 1], 3)) == 0.5
