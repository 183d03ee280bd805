import jax
import jax.numpy as jnp
import numpy as np
import pytest
from numpy.testing import assert_allclose

import lib
from lib.networks.body import body_of
from tests.networks.examples import INPUTS, NETWORK, WEIGHTS, apply, torch_network
from tests.support import optional

ROWS = INPUTS[:7]
SQUARE = WEIGHTS[0][:, :6]
JAX_NETWORKS = {  # with the number of their dense layers
    "dense": (apply, WEIGHTS, 2),
    "jitted": (jax.jit(apply), WEIGHTS, 2),
    "mapped": (lambda w, x: jax.vmap(lambda row: jax.nn.relu(w @ row))(x), SQUARE, 1),
    "transposed": (lambda w, x: jnp.sin(x @ w.T), SQUARE, 0),
    "shared": (lambda w, x: jnp.tanh(x @ w) @ w, SQUARE, 0),
    "on patches": (lambda w, x: jnp.sin(x.reshape(-1, 3, 2) @ w).sum(axis=1), SQUARE[:2], 0),
}


def from_jacobians(jacobians):
    flat = np.concatenate([np.reshape(each, (*each.shape[:2], -1)) for each in jacobians], axis=-1)
    return np.einsum("skp,tkp->st", flat, flat) / flat.shape[1]


@pytest.mark.parametrize("name", JAX_NETWORKS)
def test_jax_kernels_equal_those_of_explicit_jacobians(name):
    function, weights, n_dense = JAX_NETWORKS[name]
    expected = from_jacobians(jax.tree.leaves(jax.jit(jax.jacobian(function))(weights, ROWS)))
    assert_allclose(lib.tangent_kernel((function, weights), ROWS), expected, atol=1e-12)
    probe = np.ones(function(weights, ROWS).shape[1])
    factors = body_of((function, weights)).row_gradients(ROWS, probe)
    assert sum(each.left.shape[1] > 1 for each in factors) == n_dense


def test_pytorch_kernels_equal_those_of_explicit_jacobians():
    torch = optional("torch")
    nn = torch.nn
    torch.manual_seed(0)
    shared = nn.Linear(4, 4)
    layers = [nn.Unflatten(1, (1, 6)), nn.Conv1d(1, 2, 3), nn.Linear(4, 3), nn.Flatten()]
    layers += [nn.Linear(6, 4), nn.ReLU(inplace=True), shared, nn.Tanh(), shared]
    module = nn.Sequential(*layers).double()
    parameters = list(module.parameters())
    outputs = module(torch.tensor(ROWS))
    rows = [torch.autograd.grad(each, parameters, retain_graph=True) for each in outputs.ravel()]
    jacobians = [torch.stack(each).reshape(7, 4, -1).numpy() for each in zip(*rows, strict=True)]
    assert_allclose(lib.tangent_kernel(module, ROWS), from_jacobians(jacobians), atol=1e-12)
    assert_allclose(lib.tangent_kernel(torch_network(), ROWS), lib.tangent_kernel(NETWORK, ROWS))


def test_few_probes_serve_a_wide_network():
    rng = np.random.default_rng(0)
    weights = [rng.normal(size=(300, 1000)) / 17, rng.normal(size=(1000, 20)) / 32]
    network = (lambda w, x: jax.nn.relu(x @ w[0]) @ w[1]), weights
    inputs = rng.normal(size=(30, 300))
    exact = lib.tangent_kernel(network, inputs, n_probes=20)
    miss = np.linalg.norm(lib.tangent_kernel(network, inputs) - exact) / np.linalg.norm(exact)
    assert 0 < miss < 0.05


def test_the_kernel_is_the_same_when_few_probes_can_be_held(monkeypatch):
    jacobians = jax.tree.leaves(jax.jacobian(apply)(WEIGHTS, ROWS))
    monkeypatch.setattr("lib.networks.tangent_kernel.MAX_HELD", 1_000)  # three of the eight
    assert_allclose(lib.tangent_kernel(NETWORK, ROWS), from_jacobians(jacobians), atol=1e-12)
