"""Ridge fits on fresh Gaussian batches, with no theory in them."""

from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import checks
from ..checks import Array
from ..numerics.progress import progress

MAX_BATCHES = 1_000_000
FIRST_BATCHES = 64  # enough to know the scatter, and so how many more are needed
NOISE_DRAWS = 8  # fits that share one batch's inputs, and its factorisation
LEAST_PIVOT = 1e-14  # of its diagonal entry: a smaller one is the round-off of a singular matrix
GOALS = np.array([1, 2, 2, 2])  # in units of the precision, for the values of `_one_batch`
SPARE_BATCHES = 1.1  # times those that seem needed, so that the next round is mostly the last
MOST_GROWTH = 4  # of the batches in one round, since one outlier can inflate the scatter


class Batches(NamedTuple):
    """What all the batches of a run have in common."""

    n_samples: int
    coupling: float
    noise: float
    dual: bool  # fewer samples than non-zero features: solve in the space of the samples


class Batch(NamedTuple):
    """Samples in rows, with a column of targets for each draw of the noise."""

    inputs: Array
    features: Array
    targets: Array


class Fit(NamedTuple):
    """The ridge readout of a batch."""

    readout: Array
    residuals: Array
    factor: Array  # Cholesky's, of the system that gave them


class Scores(NamedTuple):
    """Means over many batches."""

    test_error: float
    standard_error: float  # of the test error
    train_error: float
    loss: float
    effective_coupling: float


def draw_batch(
    coordinates: Array, batches: Batches, n_draws: int, rng: np.random.Generator
) -> Batch:
    """A fresh batch, with `n_draws` columns of targets.

    The columns of `coordinates` are the features and, last, the signal. A fit is unchanged when its
    samples are rotated among themselves, so they are drawn already rotated to triangular form
    (Bartlett's decomposition). That saves random numbers, and leaves out the rows of zeros.
    """
    n_columns = len(coordinates) + n_draws
    n_rows = min(batches.n_samples, n_columns)
    above = _above_diagonal(n_rows, n_columns)
    entries = np.zeros(n_rows * n_columns)
    entries[above] = rng.standard_normal(len(above))
    entries[:: n_columns + 1] = np.sqrt(rng.chisquare(batches.n_samples - np.arange(n_rows)))
    batch = entries.reshape(n_rows, n_columns)
    inputs = batch[:, :-n_draws]
    noise = batch[:, -n_draws:]
    outputs = inputs @ coordinates
    return Batch(inputs, outputs[:, :-1], outputs[:, -1:] + batches.noise**0.5 * noise)


@lru_cache(2)
def _above_diagonal(n_rows: int, n_columns: int) -> NDArray[np.intp]:
    return np.flatnonzero(~np.tri(n_rows, n_columns, dtype=bool))


def fit(features: Array, targets: Array, batches: Batches) -> Fit:
    """w = (ZᵀZ + λ)⁻¹ZᵀY = Zᵀ(ZZᵀ + λ)⁻¹Y, with the samples' features in the rows of Z."""
    from scipy.linalg.lapack import dposv

    penalty = batches.n_samples / batches.coupling
    gram = features @ features.T if batches.dual else features.T @ features
    diagonal = gram.diagonal() + penalty
    np.fill_diagonal(gram, diagonal)
    right = targets if batches.dual else features.T @ targets
    factor, solution, failed = dposv(gram.T, right, lower=True, overwrite_a=True)
    if failed or not (factor.diagonal() ** 2 > LEAST_PIVOT * diagonal).all():
        raise RuntimeError("coupling or step is too large: a batch's fit is singular in float64")
    if batches.dual:
        return Fit(features.T @ solution, penalty * solution, factor)
    return Fit(solution, targets - features @ solution, factor)


def measure(
    coordinates: Array, batches: Batches, precision: float, rng: np.random.Generator
) -> Scores:
    """Fit batches until the means are known to the `precision`."""
    rows: list[tuple[float, ...]] = []
    wanted = FIRST_BATCHES
    goals = precision * GOALS
    while len(rows) < wanted:
        more = wanted - len(rows)
        rows += [
            _one_batch(coordinates, batches, rng) for _ in progress(range(more), more, "batch")
        ]
        table = np.array(rows)
        mean = table.mean(axis=0)
        scatter = (table / np.where(mean > 0, mean, 1)).std(axis=0, ddof=1)
        needed = ((scatter / goals) ** 2).max()
        checks.within_limit("the number of batches that precision needs", needed, MAX_BATCHES)
        if needed >= len(rows):
            wanted = int(min(SPARE_BATCHES * needed + 1, MOST_GROWTH * len(rows)))
    test_error, train_error, loss, one_plus_gamma = mean
    standard_error = test_error * scatter[0] / len(rows) ** 0.5
    return Scores(test_error, standard_error, train_error, loss, batches.coupling / one_plus_gamma)


def _one_batch(coordinates: Array, batches: Batches, rng: np.random.Generator) -> tuple[float, ...]:
    """The population error, the train error, the loss, and 1 + Γ."""
    _, features, targets = draw_batch(coordinates, batches, NOISE_DRAWS, rng)
    readouts, residuals, factor = fit(features, targets, batches)
    feature_map = coordinates[:, :-1]
    signal = coordinates[:, -1:]
    test_error = _square(feature_map @ readouts - signal) / NOISE_DRAWS + batches.noise
    train_error = _square(residuals) / (NOISE_DRAWS * batches.n_samples)
    loss = (_square(readouts) / NOISE_DRAWS + batches.coupling * train_error) / 2
    return test_error, train_error, loss, 1 + _gamma(feature_map, features, factor, batches)


def _gamma(feature_map: Array, features: Array, factor: Array, batches: Batches) -> float:
    """Γ = (α/N) Tr ĜC, from the factor that `fit` gives."""
    from scipy.linalg.blas import dtrsm

    divide = partial(dtrsm, 1.0, factor, side=1, lower=True)
    if not batches.dual:
        return _square(divide(feature_map, trans_a=True))
    # bᵀĜb is the least value of |b − Zᵀa|² + (N/α)|a|². As a sum of squares it keeps its digits.
    best = divide(divide(feature_map @ features.T, trans_a=True))
    penalty = batches.n_samples / batches.coupling
    return _square(feature_map - best @ features) / penalty + _square(best)


def _square(array: Array) -> float:
    flat = array.ravel("K")
    return float(flat @ flat)
