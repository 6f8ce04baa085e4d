import numpy as np
import pytest
from models import oracles
from models.oracles import assert_all_close, assert_close, gradient, states

from everystep.models import deep, machine, meanfield

W, L, J, A, B = MODEL = machine.random_machine(3, 4, rng=0)
JOINT = oracles.weights(*MODEL)
V, H = states(3), states(4)
PHI = np.array([0.2, 0.9, 0.5, 0.35])
Q = np.array([np.prod(np.where(h, PHI, 1 - PHI)) for h in H])


def test_the_machine_against_the_joint_table():
    assert_close(machine.energy(V[5], H, *MODEL), -np.log(JOINT[5]))
    assert_close(machine.energy(V[5], H, W, L, J), -np.log(JOINT[5]) + V[5] @ A + H @ B)
    assert_close(machine.log_likelihood(V, *MODEL), np.log(JOINT.sum(axis=1) / JOINT.sum()))
    assert_close(machine.posterior(V, W, J, B), JOINT / JOINT.sum(axis=1, keepdims=True))
    assert_close(machine.posterior_means(V[5], W, J, B), JOINT[5] @ H / JOINT[5].sum())


def test_the_machines_gradient_matches_finite_differences():
    expected = oracles.gradients(lambda model: machine.log_likelihood(V[3:], *model).mean(), MODEL)
    assert_all_close(machine.exact_gradient(V[3:], *MODEL), expected)
    assert_close(machine.weight_gradient(V[3:], *MODEL), expected[0])


def test_expectations_against_enumeration():
    assert_close(meanfield.q_probability(H, PHI), Q)
    assert_close(meanfield.pair_moments(PHI), np.einsum("s,sj,sl->jl", Q, H, H))
    assert_close(meanfield.visible_term(PHI, V, W), V @ W @ H.T @ Q)
    assert_close(meanfield.coupling_term(PHI, J), Q @ [h @ J @ h / 2 for h in H])
    assert_close(meanfield.entropy(PHI), -Q @ np.log(Q))
    assert_close(meanfield.elbo(PHI, V, *MODEL), np.log(JOINT / JOINT.sum() / Q) @ Q)
    assert_close(meanfield.elbo(PHI, V, *MODEL, log_z=0), np.log(JOINT / Q) @ Q)


def test_the_elbo_and_the_divergence_add_up_to_the_likelihood():
    phi = np.random.default_rng(0).random((8, 4))
    phi[0] = [0, 1, 1, 0]
    gap = meanfield.kl_divergence(phi, V, W, J, B)
    assert np.all(gap > 0)
    assert_close(meanfield.elbo(phi, V, *MODEL) + gap, machine.log_likelihood(V, *MODEL))


def test_derivatives_match_finite_differences():
    def slope(phi):
        return meanfield.objective_gradient(phi, V[5], W, J, B)

    assert_close(slope(PHI), gradient(lambda phi: meanfield.elbo(phi, V[5], *MODEL), PHI, 1e-6))
    second = [gradient(lambda phi, j=j: slope(phi)[j], PHI, 1e-6)[j] for j in range(4)]
    assert_close(meanfield.curvature(PHI), second)


def test_coordinate_ascent_climbs_to_a_stationary_point():
    run = meanfield.coordinate_ascent(V, W, J, B, start=PHI, tolerance=1e-13)
    assert run.converged
    assert run.trace.shape == (run.sweeps + 1, 8)
    assert np.all(np.diff(run.trace, axis=0) > -1e-14)
    assert_close(meanfield.objective_gradient(run.phi, V, W, J, B), np.zeros((8, 4)))
    assert not meanfield.coordinate_ascent(V, W, J, B, sweeps=1).converged


@pytest.mark.parametrize("model", [MODEL, deep.random_deep_machine([3, 3, 2, 2], 0, scale=2)])
def test_a_sweep_is_one_update_after_another_and_none_lowers_the_elbo(model):
    field, start = meanfield.visible_field(V, model.W, model.b), np.full(len(model.b), 0.8)
    path = meanfield.coordinate_path(start, field, model.J, sweeps=1)
    assert_close(path[-1], meanfield.sweep(start, field, model.J))
    assert np.all(np.diff([meanfield.elbo(phi, V, *model) for phi in path], axis=0) > -1e-14)


def test_mean_field_is_exact_without_couplings():
    run = meanfield.coordinate_ascent(V, W, 0 * J, B)
    assert_close(run.phi, machine.posterior_means(V, W, 0 * J, B))
    assert_close(meanfield.kl_divergence(run.phi, V, W, 0 * J, B), np.zeros(8))


def test_parallel_updates_cycle_where_sequential_and_damped_ones_settle():
    problem, start = ([1], [[4, 4]], [[0, -8], [-8, 0]]), [0.9, 0.9]
    assert meanfield.coordinate_ascent(*problem, start=start).phi.round(3).tolist() == [
        0.021,
        0.979,
    ]
    together = meanfield.parallel_updates(*problem, start=start)
    assert not together.converged
    assert together.path[-2:].round(3).tolist() == [[0.021, 0.021], [0.979, 0.979]]
    assert meanfield.parallel_updates(*problem, start=[0.9, 0.8], damping=0.5).converged


@pytest.mark.parametrize("v", [V, V[5]])
def test_a_wide_layer_is_swept_in_the_same_order(v):
    wide = machine.random_machine(3, 75, rng=0)
    field = meanfield.visible_field(v, wide.W, wide.b)
    expected = meanfield.coordinate_path(np.full(75, 0.5), field, wide.J, sweeps=2)[::75]
    assert_close(meanfield.coordinate_ascent(v, wide.W, wide.J, wide.b, sweeps=2).path, expected)
