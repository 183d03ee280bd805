"""Descent of the mean loss through a network's own, moving kernel."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..checks import Array
from ..dynamics.arguments import checked_times, checked_training
from ..numerics.ode import integrate
from .network import CHUNK, Network
from .pool import Pool
from .prediction import Theory, predicted_scores, theory_of
from .trajectory import NetworkTrajectory, fields_along

NETWORK_TOLERANCE = 1e-3  # of a step, over the weights' move: the theory is good to about 1e-2


def network_flow(
    network: Any,
    inputs: ArrayLike,
    targets: ArrayLike,
    n_samples: float,
    coupling: float,
    times: ArrayLike,
    *,
    held_out: ArrayLike | None = None,
    classes: bool = False,
    gaussian: bool = False,
    chunk: int = CHUNK,
) -> NetworkTrajectory:
    """Predict `train_network`, by :math:`\\dot\\theta = (\\partial\\phi/\\partial\\theta)^\\top g`.

    The flow is solved to about 1e-3. Each evaluation is a pass over the pool, and a few hundred
    are usual. See :doc:`/book/6-real-networks/real-network`, and `pool_flow` for :math:`g` and
    the other arguments.

    Args:
        network: the body, without a readout: a `torch.nn.Module`, or a JAX pair `(apply, weights)`
            with `apply(weights, inputs)` of shape (rows, M). It is not changed. Dropout and batch
            norm must not be in training mode.
        inputs: one row for each sample, of any shape. Floats take the format of the weights, and
            integers stay integers.
        chunk: how many rows pass through the network at once, which bounds the memory.
    """
    training = checked_training(n_samples, coupling)
    times = checked_times(times)
    model = Network(network, inputs, chunk)
    pool = model.checked_pool(targets, held_out, classes, times)
    theory = theory_of(pool, training, gaussian)
    body = model.body
    with body.sharing_cores():
        weights = _weights_at(times, model, pool, theory)
    states = (_finite(model.features(body.unflatten(each), model.rows)) for each in weights)
    fields = fields_along(times, states, pool, partial(predicted_scores, pool=pool, theory=theory))
    return NetworkTrajectory(**fields, weights=weights, _network=body.network_with(body.start))


def _weights_at(times: Array, model: Network, pool: Pool, theory: Theory) -> Array:
    """Solve θ̇ = (∂φ/∂θ)ᵀg, for the weights' move from their start."""

    def rate(move: Array) -> Array:
        weights = model.body.unflatten(model.start + move)
        force = theory(_finite(model.features(weights, pool.rows))).force
        return _finite(model.pull_back(weights, pool.rows, force))

    # A wide network learns while its weights barely change, so errors are measured against the
    # move that would use up the loss, if that is less than the weights themselves.
    no_move = np.zeros_like(model.start)
    loss = theory(model.start_features[pool.rows]).loss
    reach = loss / (np.linalg.norm(rate(no_move)) or 1.0)
    scale = min(reach, np.linalg.norm(model.start)) or 1.0
    weights = integrate(
        rate,
        no_move,
        times,
        rtol=NETWORK_TOLERANCE,
        atol=NETWORK_TOLERANCE * scale / np.sqrt(no_move.size),
        method="RK23",  # a higher order gains nothing across the kinks of a ReLU
        steady=True,
        advice="it is too stiff, so lower the coupling or shorten times",
    )
    weights += model.start
    return weights


def _finite(values: Array) -> Array:
    if not np.isfinite(values).all():
        raise RuntimeError("the network's features or their gradients turned NaN or infinite")
    return values
