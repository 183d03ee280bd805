import pickle
import subprocess
import sys

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from threadpoolctl import ThreadpoolController

import lib
from tests.networks.examples import (
    HELD_OUT,
    INPUTS,
    LABELS,
    NETWORK,
    TASK,
    WEIGHTS,
    apply,
    torch_network,
)
from tests.support import ROOT, optional

TIMES = [0, 0.3, 1, 3]


def flow(network, **changes):
    return lib.network_flow(network, **TASK | {"times": TIMES} | changes)


def train(network, **changes):
    return lib.train_network(network, **TASK | {"times": TIMES, "step": 0.02, "rng": 0} | changes)


both = pytest.mark.parametrize("run", [flow, train])


def test_the_flow_predicts_the_training():
    predicted = flow(NETWORK, n_samples=60, times=[0, 1, 5, 20])
    measured = train(NETWORK, n_samples=60, times=predicted.times, step=0.004, n_batches=500)
    assert measured.pool_error[-1] < measured.pool_error[0] / 2
    assert_allclose(predicted.test_error, measured.test_error, rtol=0.03)
    assert_allclose(predicted.loss, measured.loss, rtol=0.03)
    assert_allclose(predicted.accuracy, measured.accuracy, atol=0.02)
    assert_allclose(predicted.eigenvalues[:, :3], measured.eigenvalues[:, :3], rtol=0.05)


@pytest.mark.parametrize("gaussian", [True, False])
def test_a_linear_network_has_a_frozen_kernel(gaussian):
    weights = WEIGHTS[0][:, :4]
    task = {name: value for name, value in TASK.items() if name != "inputs"}
    frozen = lib.pool_flow(
        INPUTS @ weights, **task, times=TIMES, kernel=INPUTS @ INPUTS.T, gaussian=gaussian
    )
    moving = flow((lambda w, x: x @ w, weights), gaussian=gaussian)
    assert_allclose(moving.test_error, frozen.test_error, rtol=1e-3)
    assert_allclose(INPUTS @ moving.network_at(3)[1], frozen.features[-1], atol=0.02)


@pytest.mark.parametrize("n_samples", [5, 30])
def test_a_step_descends_the_loss_of_its_batch(n_samples):
    batch = np.random.default_rng(0).spawn(2)[0].integers(120, size=n_samples)
    targets = np.sin(INPUTS[:, :2])

    def loss(weights):
        phi = apply(weights, INPUTS[batch])
        gram = phi.T @ phi + n_samples / 10 * jnp.eye(8)
        readout = jnp.linalg.solve(gram, phi.T @ targets[batch])
        squares = jnp.sum((targets[batch] - phi @ readout) ** 2)
        return (jnp.sum(readout**2) + 10 * squares / n_samples) / 2

    run = lib.train_network(NETWORK, INPUTS, targets, n_samples, 10, 0.01, step=0.01, rng=0)
    gradients = jax.jit(jax.grad(loss))(WEIGHTS)
    for found, start, gradient in zip(run.network_at(0.01)[1], WEIGHTS, gradients, strict=True):
        assert_allclose(found, start - 0.01 * gradient, atol=1e-12)


def test_the_path_does_not_depend_on_the_times():
    assert_array_equal(train(NETWORK, times=[0.011, 1]).weights[1], train(NETWORK).weights[2])


@both
def test_pytorch_agrees_with_jax_and_is_left_alone(run):
    torch = optional("torch")
    module = torch_network()
    with torch.no_grad():
        found = run(module)
    expected = run(NETWORK)
    for name in "test_error", "pool_error", "accuracy", "eigenvalues":
        assert_allclose(getattr(found, name), getattr(expected, name), rtol=1e-7)
    trained = pickle.loads(pickle.dumps(found)).network_at(3)
    assert_allclose(
        trained(torch.tensor(INPUTS)).detach(), apply(expected.network_at(3)[1], INPUTS)
    )
    for parameter, start in zip(module.parameters(), WEIGHTS, strict=True):
        assert_array_equal(parameter.detach(), start.T)
        assert parameter.grad is None


@both
def test_float32_and_chunks_change_little(run):
    sizes = []

    def watched(weights, x):
        sizes.append(len(x))
        assert x.dtype == np.float32
        return apply(weights, x)

    expected = run(NETWORK).test_error
    single = watched, [each.astype(np.float32) for each in WEIGHTS]
    assert_allclose(run(single, chunk=40).test_error, expected, rtol=1e-3)
    assert max(sizes) == 40
    assert_allclose(run(torch_network().float(), chunk=33).test_error, expected, rtol=1e-3)


@both
def test_held_out_targets_never_train(run):
    other = run(NETWORK, targets=np.where(HELD_OUT, 0, LABELS))
    assert_array_equal(other.weights, run(NETWORK).weights)


def test_frozen_parameters_stay_and_integers_index():
    nn = optional("torch").nn
    module = nn.Sequential(nn.Embedding(5, 3), nn.Flatten(), nn.Linear(6, 4))
    module[2].requires_grad_(False)
    trained = flow(module, inputs=np.c_[LABELS, np.arange(120) % 5]).network_at(3)
    assert (trained[2].weight == module[2].weight).all()
    assert (trained[0].weight != module[0].weight).any()


@both
def test_dropout_and_batch_norm_must_be_switched_off(run):
    nn = optional("torch").nn
    for layer in nn.Dropout(0.1), nn.BatchNorm1d(8):
        module = torch_network(layer)
        with pytest.raises(ValueError, match="dropout and batch norm"):
            run(module)
        assert np.isfinite(run(module.eval(), times=0.1).test_error).all()
    with pytest.raises(ValueError, match="dropout and batch norm"):
        run((lambda w, x: apply(w, x - x.mean(axis=0)), WEIGHTS))


def test_a_step_that_diverges_is_named():
    with pytest.raises(ValueError, match="step = 100 is too large"):
        train(NETWORK, step=100, times=1000)


@both
def test_features_that_turn_nan_are_named(run):
    def undefined_once_moved(weights, x):
        return apply(weights, x) + jnp.where(abs(weights[1] - WEIGHTS[1]).max() > 0.01, np.nan, 0)

    with pytest.raises((RuntimeError, ValueError), match="features.* turned NaN"):
        run((undefined_once_moved, WEIGHTS))
    with pytest.raises(ValueError, match="what network returns contains NaN"):
        run((lambda w, x: jnp.log(apply(w, x)), WEIGHTS))


@both
def test_bad_networks_and_huge_jobs_are_refused(run):
    with pytest.raises(ValueError, match="a row of features for each input"):
        run((lambda w, x: apply(w, x)[:, 0], WEIGHTS))
    with pytest.raises(TypeError, match="float32 or float64"):
        run((apply, [each.astype(np.float16) for each in WEIGHTS]))
    with pytest.raises(ValueError, match="times × weights is too large"):
        run((lambda w, x: x @ w, np.ones((6, 300))), times=np.arange(10**5))


def test_importing_lib_loads_no_framework():
    script = "import sys, lib; assert not {'jax', 'torch'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=True)


def test_blas_keeps_to_one_thread_beside_pytorch():
    module, seen = torch_network(), []
    blas = ThreadpoolController().select(user_api="blas")
    module.register_forward_hook(lambda *_: seen.append({p["num_threads"] for p in blas.info()}))
    with blas.limit(limits=2):
        lib.network_flow(module, INPUTS, INPUTS[:, 0], 30, 10, [0, 0.1])
        assert seen.count({1}) > len(seen) / 2
        assert {pool["num_threads"] for pool in blas.info()} == {2}
