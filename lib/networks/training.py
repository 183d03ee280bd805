"""The real training that the flows predict. It uses no formula of the theory."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import checks
from ..checks import Array, Seed
from ..dynamics.arguments import Training, checked_times, checked_training
from ..numerics.failures import factorises
from ..numerics.stepping import Schedule, checked_schedule, steps_of
from ..numerics.streams import independent_streams
from .network import CHUNK, Network
from .pool import Pool, Rows
from .trajectory import NetworkTrajectory, Scores, fields_along

BLOW_UP = 5.0  # times the longest row of features so far: no step of a descent adds so much
MAX_MEASURED = 100_000


def train_network(
    network: Any,
    inputs: ArrayLike,
    targets: ArrayLike,
    n_samples: int,
    coupling: float,
    times: ArrayLike,
    *,
    step: float,
    held_out: ArrayLike | None = None,
    classes: bool = False,
    rng: Seed,
    n_batches: int = 100,
    chunk: int = CHUNK,
) -> NetworkTrajectory:
    """Train a copy of a network as the talk does; see :doc:`/book/6-real-networks/real-network`.

    Each step draws N rows of the pool with replacement, fits the readout :math:`W` to them, and
    moves the weights down the gradient of
    :math:`|W|^2/2 + (\\alpha/2N)\\sum_s |Y_s - W^\\top\\phi_s|^2`. The other arguments are those
    of `network_flow`.

    Args:
        step: :math:`h`, the learning rate. The time is :math:`h` times the number of steps.
        rng: a seed or a generator. The path that it gives does not depend on `times`.
        n_batches: how many fresh batches, each with its own readout, measure the errors at a time.
    """
    training = checked_training(checks.count("n_samples", n_samples), coupling)
    times = checked_times(times)
    n_batches = checks.count("n_batches", n_batches)
    checks.within_limit("n_batches", n_batches, MAX_MEASURED)
    training_rng, scoring_rng = independent_streams(rng, 2)
    model = Network(network, inputs, chunk)
    pool = model.checked_pool(targets, held_out, classes, times)
    row_size = max(model.inputs[0].size, model.start_features.shape[1])
    checks.within_limit("n_samples × the size of a row", training.n_samples * row_size)
    schedule = checked_schedule(times, step, "step", training.n_samples * model.start.size)
    batches = _draw(pool, training, scoring_rng, n_batches)

    weights = np.empty((len(times), model.start.size))

    def states() -> Iterator[Array]:
        path = _descend(model, pool, training, schedule, training_rng)
        for index, (now, features) in enumerate(path):
            weights[index] = model.body.flatten(now)
            yield features

    scores_of = partial(_measured_scores, pool=pool, batches=batches, coupling=training.coupling)
    with model.body.sharing_cores():
        fields = fields_along(times, states(), pool, scores_of)
    network = model.body.network_with(model.body.start)
    return NetworkTrajectory(**fields, weights=weights, _network=network)


def _draw(pool: Pool, training: Training, rng: np.random.Generator, n_batches: int) -> Rows:
    checks.within_limit("n_batches × n_samples", n_batches * training.n_samples)
    return pool.rows[rng.integers(len(pool.rows), size=(n_batches, int(training.n_samples)))]


def _descend(
    model: Network, pool: Pool, training: Training, schedule: Schedule, rng: np.random.Generator
) -> Iterator[tuple[Any, Array]]:
    """The weights, and every row's features, at each time."""
    step = schedule.step
    guard = _Guard(model.start_features, step)
    weights = model.body.start
    for number, overshoots in steps_of(schedule):
        if not number:
            yield from [(weights, model.start_features)] * len(overshoots)
            continue
        (batch,) = _draw(pool, training, rng, 1)
        features, pull_back = model.body.linearise(weights, model.inputs[batch])
        guard.admit(features, number - 1)
        force = _force(features, pool.targets[batch], training)
        for overshoot in overshoots:
            now = pull_back((1 - overshoot) * step * force, weights)
            everywhere = model.features(now, model.rows)
            guard.check(everywhere[batch], everywhere, number - overshoot)
            yield now, everywhere
        weights = pull_back(step * force, weights)


def _force(features: Array, targets: Array, training: Training) -> Array:
    """g_s = (α/N) W δ_s. The readout is at its minimum, so its own change adds nothing."""
    readout = _ridge(features, targets, training.coupling)
    residuals = targets - features @ readout
    return training.coupling / training.n_samples * residuals @ readout.T


class _Guard:
    """Stops a run whose features jump. They need not overflow, as the readout shrinks to match."""

    def __init__(self, features: Array, step: float) -> None:
        self.longest = _longest_row(features)
        self.step = step

    def admit(self, batch: Array, n_steps: float) -> None:
        longest = _longest_row(batch)
        if not longest <= self.longest:
            self.check(batch, batch, n_steps)
            self.longest = longest

    def check(self, batch: Array, seen: Array, n_steps: float) -> None:
        when = f"at time {n_steps * self.step:g}"
        if not np.isfinite(seen).all():
            raise ValueError(
                f"the network's features turned NaN or infinite {when}: step = {self.step:g} is "
                "too large, or the weights have left the range in which the network is defined"
            )
        if _longest_row(batch) > BLOW_UP * self.longest:
            raise ValueError(
                f"step = {self.step:g} is too large: descent blows up {when}, where the features "
                f"grow over {BLOW_UP:g} times at once"
            )


def _longest_row(features: Array) -> float:
    return float(np.sqrt(np.vecdot(features, features).max()))


@factorises
def _ridge(features: Array, targets: Array, coupling: float) -> Array:
    """The readout of one batch, from the smaller of its two Gram matrices."""
    n_samples, n_features = features.shape
    dual = n_samples < n_features
    gram = features @ features.T if dual else features.T @ features
    gram.flat[:: len(gram) + 1] += n_samples / coupling
    solution = np.linalg.solve(gram, targets if dual else features.T @ targets)
    return np.asarray(features.T @ solution if dual else solution, float)


def _measured_scores(features: Array, pool: Pool, batches: Rows, coupling: float) -> Scores:
    scores = []
    for batch in batches:
        readout = _ridge(features[batch], pool.targets[batch], coupling)
        outputs = features @ readout
        residuals = pool.targets - outputs
        squares = np.vecdot(residuals, residuals)
        errors = squares / pool.targets.shape[1]
        accuracy = pool.is_right(outputs[pool.tested]).mean() if pool.shares.size else np.nan
        loss = (np.sum(readout**2) + coupling * squares[batch].mean()) / 2
        scores.append(Scores(errors[pool.rows].mean(), errors[pool.tested].mean(), accuracy, loss))
    return Scores(*np.mean(scores, axis=0))
