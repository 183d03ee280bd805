"""Online training of the features, on fresh batches or on a finite pool."""

from collections.abc import Callable
from dataclasses import field

import numpy as np
from numpy.typing import ArrayLike

from .. import checks
from ..checks import Array, Seed
from ..dynamics.arguments import checked_times
from ..dynamics.feature_map import frame_of, start_of, work_of_a_frame
from ..dynamics.trajectory import Trajectory
from ..numerics.progress import progress
from ..numerics.stepping import MAX_WORK, checked_schedule, gradient_steps
from ..numerics.streams import independent_streams
from ..numerics.threads import one_thread
from ..spectrum import Spectrum
from .batches import FIRST_BATCHES, Batches, Scores, draw_batch, fit, measure

MAX_SCORED_TIMES = 10_000
# What is not a matrix product, as the multiplications that would take as long.
PYTHON_WORK = 1e6  # Python's share of a fit
UPDATE_WORK = 100  # for each entry of Φ, to move it and its basis
GATHER_WORK = 20  # for each input that is fetched from a pool


class OnlineTrajectory(Trajectory):
    """A `Trajectory` whose errors, loss and :math:`\\Lambda` are measured on ridge fits.

    Attributes:
        standard_error: that of `test_error`, for the features of this run. Runs differ by more.
        feature_maps: :math:`\\Phi`, of shape (times, M, D). It starts as `initial_map`.
        seen_signal: :math:`\\tilde f`, the mean of :math:`Y x` on the pool, or else :math:`f`.
    """

    standard_error: Array
    feature_maps: Array = field(repr=False)
    seen_signal: Array = field(repr=False)


def train_online(
    spectrum: Spectrum,
    n_samples: int,
    coupling: float,
    times: ArrayLike,
    *,
    dimension: int,
    step: float,
    rng: Seed,
    pool: int | None = None,
    precision: float = 0.005,
) -> OnlineTrajectory:
    """Train the features batch by batch; see :doc:`/book/3-free-dynamics/online-training`.

    Each step fits the ridge readout :math:`w` to a batch, then moves the features by
    :math:`h\\,(\\alpha/N)\\,w \\sum_s (Y_s - w\\cdot\\Phi x_s)\\,x_s^\\top`. At each of the times
    the features are scored by fits to fresh batches, even if they were trained on a pool.

    Args:
        spectrum: the features and the signal at time zero, with whole multiplicities.
        n_samples: :math:`N`, the size of a batch.
        coupling: :math:`\\alpha`, which must be finite.
        times: in increasing order. A seed gives the same features whatever times are asked for.
        dimension: :math:`D`, that of the inputs: at least M, and one more for transverse power.
        step: :math:`h`. To follow the flow, keep :math:`h\\Lambda^2 E_\\text{test} D/N \\ll 1`.
        rng: a seed or a generator.
        pool: :math:`N_\\text{train}`, to draw every batch from that many fixed samples. By default
            all samples are fresh.
        precision: fits are averaged until the relative standard error is under this for the test
            error, and under twice this for the train error, the loss and :math:`\\Lambda`. With N
            near M and almost no ridge the errors have heavy tails, and this takes minutes. If it
            would need over a million batches, the call raises.
    """
    start, task = start_of(spectrum, dimension)
    n_samples = checks.count("n_samples", n_samples)
    coupling = checks.number("coupling", coupling)
    times = checked_times(times, min(MAX_SCORED_TIMES, checks.MAX_NUMBERS // 2 // start.size))
    precision = checks.number("precision", precision)
    pool = None if pool is None else _checked_pool(pool, n_samples, start.shape[1])
    schedule = checked_schedule(times, step, "step", _work_of_a_step(start.shape, n_samples, pool))
    _check_scoring_work(len(times), start.shape, n_samples, precision)
    batches = Batches(n_samples, coupling, spectrum.noise, dual=n_samples < task.least_rank)
    training_rng, scoring_rng = independent_streams(rng, 2)

    with one_thread():
        if pool is None:
            rate = _on_fresh_batches(start, task.signal, batches, schedule.step, training_rng)
            seen_signal = task.signal
        else:
            rate, seen_signal = _on_pool(pool, task.signal, batches, training_rng)
        maps = np.array(list(gradient_steps(rate, start, schedule)))
        scores = _scores(maps, task.signal, batches, precision, scoring_rng)
        states = tuple(frame_of(feature_map, task).modes for feature_map in maps)
    return OnlineTrajectory(
        times=times,
        **scores,
        transverse=np.array([state.transverse for state in states]),
        _modes=states,
        feature_maps=maps,
        seen_signal=seen_signal,
    )


def _scores(
    maps: Array, signal: Array, batches: Batches, precision: float, rng: np.random.Generator
) -> dict[str, Array]:
    """The fields of `Scores`, with a value for each map."""
    rows = []
    for feature_map in progress(maps, len(maps), "time"):
        _, coordinates = _in_own_span(feature_map, signal)
        rows.append(measure(coordinates, batches, precision, rng))
    return dict(zip(Scores._fields, np.transpose(rows), strict=True))


def _checked_pool(pool: int, n_samples: int, dimension: int) -> int:
    pool = checks.count("pool", pool)
    if pool < n_samples:
        raise ValueError(f"pool must hold a batch of n_samples = {n_samples}, not {pool}")
    checks.within_limit("pool × dimension", pool * dimension)
    return pool


def _work_of_a_fit(n_features: int, n_samples: int) -> float:
    return min(n_samples, n_features) * n_features**2 + PYTHON_WORK


def _work_of_a_step(shape: tuple[int, ...], n_samples: int, pool: int | None) -> float:
    n_features, dimension = shape
    if pool is None:
        return _work_of_a_fit(n_features, n_samples) + UPDATE_WORK * n_features * dimension
    return n_samples * (n_features + GATHER_WORK) * dimension + PYTHON_WORK


def _check_scoring_work(
    n_times: int, shape: tuple[int, ...], n_samples: int, precision: float
) -> None:
    n_batches = 1 / n_samples / precision / precision  # a fit scatters by about 1/√N
    fits = max(FIRST_BATCHES, n_batches) * _work_of_a_fit(shape[0], n_samples)
    work = 2 * n_times * (fits + work_of_a_frame(shape))
    checks.within_limit("the work of scoring spectrum at these times and precision", work, MAX_WORK)


def _in_own_span(feature_map: Array, signal: Array) -> tuple[Array, Array]:
    """A basis for the features and the signal, and their coordinates in it, as columns."""
    from scipy.linalg import qr

    return qr(np.vstack([feature_map, signal]).T, mode="economic")


def _on_fresh_batches(
    start: Array, signal: Array, batches: Batches, step: float, rng: np.random.Generator
) -> Callable[[Array], Array]:
    """The rate of change of Φ on a new batch, for successive steps from `start`.

    A fit sees the inputs only in the span of the features and the signal, so only that part is
    drawn, in a basis that follows the steps. The rest enters the gradient as Σ residual × input,
    which is one Gaussian vector.
    """
    from scipy.linalg import qr_update

    basis, coordinates = _in_own_span(start, signal)

    def rate(_: Array) -> Array:
        nonlocal basis, coordinates
        inputs, features, targets = draw_batch(coordinates, batches, 1, rng)
        readout, residuals, _ = fit(features, targets[:, 0], batches)
        outside = np.linalg.norm(residuals) * rng.standard_normal(len(signal))
        pull = outside + basis @ (residuals @ inputs - outside @ basis)
        pull *= batches.coupling / batches.n_samples
        if readout.any() and pull.any():
            move = step * pull, np.append(readout, 0.0)
            basis, coordinates = qr_update(
                basis, coordinates, *move, overwrite_qruv=True, check_finite=False
            )
        return np.dot(readout[:, None], pull[None])

    return rate


def _on_pool(
    size: int, signal: Array, batches: Batches, rng: np.random.Generator
) -> tuple[Callable[[Array], Array], Array]:
    """The rate of change of Φ on a batch from a fixed pool, and the pool's view of the signal."""
    inputs = rng.standard_normal((size, len(signal)))
    targets = inputs @ signal + batches.noise**0.5 * rng.standard_normal(size)

    def rate(feature_map: Array) -> Array:
        chosen = rng.choice(size, batches.n_samples, replace=False, shuffle=False)
        batch = inputs[chosen]
        readout, residuals, _ = fit(batch @ feature_map.T, targets[chosen], batches)
        pull = batches.coupling / batches.n_samples * residuals @ batch
        return np.dot(readout[:, None], pull[None])

    return rate, targets @ inputs / size
