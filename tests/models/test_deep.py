import numpy as np
import pytest
from models import oracles
from models.oracles import assert_close, assert_drawn_from, assert_mean, states

from everystep.models import annealing, data, deep, machine, rbm


def test_the_mask_joins_only_neighbouring_layers():
    mask = deep.layer_mask([2, 2, 1])
    assert mask.W.tolist() == [[1, 1, 0], [1, 1, 0]]
    assert mask.J.tolist() == [[0, 0, 1], [0, 0, 1], [1, 1, 0]]
    assert not mask.L.any()
    assert [*mask.a, *mask.b] == [1] * 5


@pytest.mark.parametrize(
    "model", [machine.random_machine(2, 2, 0), deep.random_deep_machine([1, 2, 1], 0, scale=1)]
)
def test_the_chains_reach_the_joint_distribution(model):
    v, h = (np.zeros((20000, n)) for n in model.W.shape)
    joint = oracles.weights(*model).ravel()
    assert_drawn_from(
        np.hstack(deep.gibbs_chain(model, v, h, sweeps=20, rng=0)), joint / joint.sum()
    )


def test_where_mean_field_is_exact_a_step_has_the_true_gradient_as_its_mean():
    model, v = (
        machine.random_machine(3, 2, rng=1)._replace(J=np.zeros((2, 2))),
        states(3)[[1, 3, 6]],
    )
    options = {"eta": 0.5, "epochs": 1, "steps": 15, "chains": 500}
    after = [deep.train(model, v, rng=seed, **options).model for seed in range(50)]
    for part, gradient in enumerate(machine.exact_gradient(v, *model)):
        assert_mean([one[part] for one in after], model[part] + 0.5 * gradient)


def test_a_deep_machine_learns_and_keeps_its_zeros():
    v, mask = data.bars_and_stripes(2), deep.layer_mask([4, 4, 2])
    start = machine.random_machine(4, 6, rng=0, scale=0.5)
    run = deep.train(start, v, eta=0.3, epochs=600, decay=0.002, mask=mask, rng=0)
    before, after = run.trace(lambda model: machine.log_likelihood(v, *model).sum())
    assert before < 8 * np.log(1 / 16) + 1 < after
    for part, allowed in zip(run.model, mask, strict=True):
        assert np.array_equal(part != 0, allowed)


@pytest.mark.parametrize(
    "estimator, exact, model",
    [
        (annealing.rbm_log_partition, rbm.log_partition, rbm.random_rbm(9, 5, 0, scale=1)),
        (annealing.machine_log_partition, machine.log_partition, machine.random_machine(3, 3, 0)),
    ],
)
def test_importance_sampling_is_right_and_so_is_its_error_bar(estimator, exact, model):
    estimates = [estimator(*model, rng=seed, runs=300, steps=20) for seed in range(50)]
    scores = np.array([(e.log_z - exact(*model)) / e.standard_error for e in estimates])
    assert_mean(scores, 0)
    assert abs(scores.std(ddof=1) - 1) < 5 / np.sqrt(2 * len(scores))
    assert max(e.standard_error for e in estimates) < 0.1


def test_the_estimate_by_hand():
    assert_close(annealing.estimate(1000 + np.log([1, 3])), (1000 + np.log(2), 0.5, 1.6))
