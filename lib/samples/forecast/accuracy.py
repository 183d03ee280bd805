"""From the theory's squared error to a share of right answers.

A prediction of the one-hot target Y is written Ȳ + response × (Y − Ȳ) + scatter. The theory gives
the response and the scatter's size at any N and α; their ratio is the separation. The pilot's
leave-one-out predictions give the scatter's shape: which classes are confused, and how heavy its
tails are.

Beyond the pilot's own separation this is an extrapolation, which follows each miss of the squared
error too keenly. There the error rate is averaged with a steadier rule: a power law in the squared
error.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from ...checks import Array
from ...numerics.blocks import blockwise
from ...theory.fixed_point import missed_and_learned
from .errors import BAND_SPREADS, Band, Plausible, band_of, plausible_errors
from .estimate import Estimate

SOFTNESS = 0.15  # of the scatter: a row whose lead is this small counts as partly right
RATE_EXPONENT = 1.7  # of the error rate against the squared error, as found on real data
# The three doubts overlap, and are weighted so that the band covers about 90% of real cases.
DRAWS_WEIGHT = 0.75  # of the band that the plausible spectra make
COUNTING_WEIGHT = 0.7  # of the band on a count of right answers in the pilot
SHAPE_ERROR = 0.12  # in ln(response/scatter), for each factor e between the errors here and there
MAX_SHAPE_DISTANCE = 3.0  # in such factors; only all but exact predictions differ by more
MAX_ANCHOR = 1.5  # a larger factor comes from predictions that are exact, or no better than chance
CONVINCING_SCORE = 2.5  # standard errors of the pilot's response, at which half of it is trusted
MAX_LEAD = 300.0  # in units of the softness, so that two exponentials have a finite product
LEAST_VARIANCE = 1e-20  # of the scatter, for one-hot targets


class _Shape(NamedTuple):
    """The pilot's predictions, taken apart."""

    classes: Array  # Y − Ȳ; (rows, classes)
    mean: Array  # of the readout's predictions
    base: Array  # Ȳ less its mean over the classes: their imbalance
    scatter: Array  # with a mean square of one; (rows, classes)
    separation: float  # the response over the scatter's size


class _Softened(NamedTuple):
    """exp(output/SOFTNESS), over that of the leading rival. The first axis is the outputs' own."""

    own: Array
    rivals: Array


def accuracy_band(estimate: Estimate, plausible: Plausible) -> Band:
    """The accuracy at each point, in doubt by the spectrum, the shape and the pilot's rows."""
    shape = _shape(estimate)
    response, size = _response_and_scatter(estimate, shape, plausible)
    separation = band_of(response / size * _anchor(estimate, shape))
    error = _rescaled_error(shape, separation.best)
    distance = np.log(_rescaled_error(shape, shape.separation) / error)
    drift = BAND_SPREADS * SHAPE_ERROR * np.clip(distance, -MAX_SHAPE_DISTANCE, MAX_SHAPE_DISTANCE)
    tried = np.array([*separation, separation.best * np.exp(drift)])
    best, low, high, drifted = _accuracy(shape, tried, size[0])
    best = _as_far_as_shown(shape, best)
    low = _as_far_as_shown(shape, low)  # not `high`: a signal that is not shown may yet be there
    drifted = _as_far_as_shown(shape, drifted)

    weight = np.maximum(COUNTING_WEIGHT, error)  # one, at chance
    by_counting = weight * _counting_doubt(best, estimate.pilot.n_rows)
    doubt = np.hypot(drifted - best, by_counting)
    below = np.hypot(DRAWS_WEIGHT * (low - best), doubt)
    above = np.hypot(DRAWS_WEIGHT * (high - best), doubt)
    return Band(best, np.maximum(best - below, 0.0), np.minimum(best + above, 1.0))


def _anchor(estimate: Estimate, shape: _Shape) -> float:
    """A factor that takes the theory half way to the pilot's separation, at the pilot's size.

    They differ where the fit smooths a sharp spectrum, and part of that fades as N grows.
    """
    most_probable = estimate._replace(families=[estimate.spectra[:1]])
    n_rows = np.array([estimate.pilot.n_rows], float)
    at_pilot = plausible_errors(most_probable, n_rows, None)
    response, size = _response_and_scatter(most_probable, shape, at_pilot)
    factor = shape.separation * size.item() / response.item() if response.any() else 1.0
    return float(np.sqrt(np.clip(factor, 1 / MAX_ANCHOR, MAX_ANCHOR)))


def _as_far_as_shown(shape: _Shape, accuracy: Array) -> Array:
    """Fall back on naming the commonest class, as far as the pilot's response may be luck.

    The prior always has some signal, and near chance the accuracy grows as its square root.
    """
    score = shape.separation * np.linalg.norm(shape.classes)
    trust = score**4 / (score**4 + CONVINCING_SCORE**4)
    commonest = 1 / len(shape.base) + shape.base.max()
    return trust * accuracy + (1 - trust) * commonest


def _counting_doubt(accuracy: Array, n_rows: int) -> Array:
    """Two more rows, one right and one wrong, keep a doubt where the pilot makes no mistake."""
    share = (accuracy * n_rows + 1) / (n_rows + 2)
    return BAND_SPREADS * np.sqrt(share * (1 - share) / (n_rows + 2))


def _shape(estimate: Estimate) -> _Shape:
    targets = estimate.pilot.targets
    predictions = targets - estimate.readings.residuals
    classes = targets - targets.mean(axis=0)
    mean = predictions.mean(axis=0)
    response = np.mean(predictions * classes) / np.mean(classes**2)
    scatter = predictions - mean - response * classes
    size = np.sqrt(np.mean(scatter**2) + LEAST_VARIANCE)
    base = _beyond_chance(mean + estimate.pilot.target_mean, np.mean(classes**2) / len(classes))
    return _Shape(classes, mean, base, scatter / size, max(response / size, 0.0))


def _beyond_chance(shares: Array, sampling_variance: float) -> Array:
    """The classes' imbalance, less the part that is the pilot's own luck."""
    imbalance = shares - shares.mean()
    return imbalance * (1 - sampling_variance / max(np.mean(imbalance**2), sampling_variance))


def _response_and_scatter(
    estimate: Estimate, shape: _Shape, plausible: Plausible
) -> tuple[Array, Array]:
    """The response and the scatter's root mean square, for each spectrum at each point.

    A prediction's mean product with its target is Σ m(1 − y), and its mean square is Σ m(1 − y)²
    plus the variance E − U. With no intercept both include the mean prediction, which is taken out.
    """
    product = np.empty_like(plausible.test_error)
    square = np.empty_like(plausible.test_error)
    for i, modes in enumerate(estimate.spectra):
        effective_ridge = 1 / plausible.effective_coupling[i]
        missed, learned = missed_and_learned(effective_ridge, modes.eigenvalues)
        unlearned = modes.floor + missed**2 @ modes.power
        product[i] = learned @ modes.power
        square[i] = learned**2 @ modes.power + (plausible.test_error[i] - unlearned)
    class_variance = np.mean(shape.classes**2)
    covariance = product - np.mean(shape.mean * estimate.pilot.targets.mean(axis=0))
    response = np.clip(covariance / class_variance, 0.0, 1.0)
    variance = square - np.mean(shape.mean**2) - response**2 * class_variance
    return response, np.sqrt(np.maximum(variance, LEAST_VARIANCE))


def _accuracy(shape: _Shape, separation: Array, size: Array) -> Array:
    """The geometric mean of two error rates, which are the same up to the pilot's separation."""
    by_counting = _error_rate(shape, separation, size)
    fall = _rescaled_error(shape, separation) / _rescaled_error(shape, shape.separation)
    from_pilot = _error_rate(shape, np.array(shape.separation), size) * fall**RATE_EXPONENT
    by_power_law = np.where(separation > shape.separation, from_pilot, by_counting)
    return 1 - np.sqrt(by_power_law * by_counting)


def _rescaled_error(shape: _Shape, separation: Array | float) -> Array:
    """The squared error of a prediction once it is scaled at best, over the classes' variance."""
    return 1 / (1 + np.mean(shape.classes**2) * separation**2)


def _error_rate(shape: _Shape, separation: Array, size: Array) -> Array:
    """The mean share that a softmax of base/size + separation × (Y − Ȳ) + scatter gives wrongly.

    Within a class, an output is a term for the point plus a term for the row. So its exponential is
    a product, and the sum over the rival classes is a product of matrices.
    """
    labels = shape.classes.argmax(axis=1)
    wrong = np.zeros(np.broadcast_shapes(separation.shape, size.shape))
    for label in np.unique(labels):
        rows = np.flatnonzero(labels == label)
        by_row = _softened(shape.scatter[rows], label)
        count = partial(_count_wrong, shape.base, shape.classes[rows[0]], by_row)
        wrong += blockwise(count, len(rows) + len(shape.base), separation, size)[0]
    return wrong / len(labels)


def _count_wrong(
    base: Array, target: Array, by_row: _Softened, separation: Array, size: Array
) -> tuple[Array]:
    """The sum of that share over the rows of one class, whose Y − Ȳ is `target`."""
    by_point = _softened(base / size[:, None] + np.outer(separation, target), target.argmax())
    rivals = by_point.rivals @ by_row.rivals.T
    own = np.outer(by_point.own, by_row.own)
    return ((rivals / (rivals + own)).sum(axis=1),)


def _softened(outputs: Array, label: np.intp) -> _Softened:
    rivals = np.delete(outputs, label, axis=1)
    leader = rivals.max(axis=1)
    lead = np.clip((outputs[:, label] - leader) / SOFTNESS, -MAX_LEAD, MAX_LEAD)
    return _Softened(np.exp(lead), np.exp((rivals - leader[:, None]) / SOFTNESS))
