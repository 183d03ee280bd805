"""The test error, and the accuracy, that another number of samples would give."""

import math
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from ... import checks
from ...checks import Array, Seed
from ...dataset import dataset_to_factorise
from ...records import Record
from .accuracy import accuracy_band
from .errors import Band, error_band, plausible_errors
from .estimate import Estimate, estimate_from

MAX_FORECASTS = 10_000
LEAST_COUPLING = 1e-100  # in the pilot's units; any less learns as little, and might underflow


class Forecast(Record):
    """A forecast. Each array has the broadcast shape of `n_samples` and `coupling`.

    Attributes:
        n_samples: :math:`N`.
        coupling: :math:`\\alpha`, as given, or else the best at each size.
        penalty: :math:`N/\\alpha`, which is scikit-learn's `alpha`.
        test_error: the mean square error on new samples, averaged over the outputs.
        low: the lower end of its 90% band.
        high: the upper end.
        accuracy: the share of new samples that are given their own class; NaN without `classes`.
        accuracy_low: the lower end of its 90% band.
        accuracy_high: the upper end.
        pilot_size: the rows that the forecast rests on, without their copies.
    """

    n_samples: Array
    coupling: Array
    penalty: Array
    test_error: Array
    low: Array
    high: Array
    accuracy: Array
    accuracy_low: Array
    accuracy_high: Array
    pilot_size: int

    columns: ClassVar[tuple[str, ...]] = (
        *("n_samples", "coupling", "penalty", "test_error", "low", "high"),
        *("accuracy", "accuracy_low", "accuracy_high"),
    )


def forecast(
    features: ArrayLike,
    targets: ArrayLike,
    n_samples: ArrayLike,
    coupling: ArrayLike | None = None,
    *,
    intercept: bool = True,
    classes: bool = False,
    rng: Seed = 0,
) -> Forecast:
    """Forecast ridge regression's test error from a pilot; see :doc:`/book/outlook/forecast`.

    The fit in question is that of `leave_one_out`, on N = `n_samples` rows drawn independently,
    like those of the pilot. The forecast is `ridge_theory` on the fit of `estimate_spectrum`, with
    the unequal norms that the pilot shows. The band spans the spectra that the pilot leaves
    plausible, and reaches higher if it shows heavy tails or rare features. It is a band for the
    mean over training sets: near the interpolation peak a single one scatters more. Where the
    pilot cannot tell whether the error has a floor, the forecast keeps one and the band spans both
    cases, each at its own best coupling if none is given.

    Args:
        features: the pilot, as for `estimate_spectrum`.
        targets: shape (rows,) or (rows, outputs).
        n_samples: :math:`N`, above one if there is an intercept. It broadcasts with `coupling`,
            to at most 10,000 points.
        coupling: :math:`\\alpha`. By default, the one with the least test error at each size.
            Infinity gives the minimum-norm fit, whose error is infinite where N equals the rank
            of the features, plus one for an intercept.
        intercept: whether the fit has an unpenalised intercept.
        classes: whether the targets are labels, of any type. The errors are then those of one-hot
            columns, and the accuracy is forecast too.
        rng: a seed or generator. It affects the bands alone.
    """
    data = dataset_to_factorise(features, targets, classes, checks.MAX_NUMBERS)
    n_samples, coupling = checked_axes(n_samples, coupling, intercept)
    estimate = estimate_from(data, intercept, checks.generator(rng))
    return forecast_from(estimate, n_samples, coupling, classes)


def checked_axes(
    n_samples: ArrayLike, coupling: ArrayLike | None, intercept: bool
) -> tuple[Array, Array | None]:
    """Sizes and any couplings, as new arrays of one shape."""
    sizes = checks.positive("n_samples", n_samples)
    if checks.flag("intercept", intercept) and sizes.min() <= 1:
        raise ValueError(f"n_samples must be above 1 to fit an intercept, not {sizes.min():g}")
    couplings = checks.positive("coupling", 1 if coupling is None else coupling, infinite=True)
    shape = checks.broadcast_shape(n_samples=sizes, coupling=couplings)
    checks.within_limit("the grid of n_samples and coupling", math.prod(shape), MAX_FORECASTS)
    sizes = np.full(shape, sizes)
    return sizes, None if coupling is None else np.full(shape, couplings)


def forecast_from(
    estimate: Estimate, n_samples: Array, coupling: Array | None, classes: bool
) -> Forecast:
    """`forecast` on an estimate with draws, for checked axes."""
    pilot = estimate.pilot
    unit = pilot.feature_unit or 1.0
    sizes = n_samples.ravel()
    plausible = plausible_errors(estimate, sizes, _in_pilot_units(coupling, unit))
    if coupling is None:
        coupling = plausible.coupling[0].reshape(n_samples.shape) / unit
    with np.errstate(over="ignore"):
        penalty = n_samples / coupling

    errors = np.array(error_band(estimate, plausible, sizes))
    errors = errors * pilot.target_unit if pilot.target_unit else np.zeros_like(errors)
    accuracies = accuracy_band(estimate, plausible) if classes else np.full_like(errors, np.nan)
    error = Band(*np.reshape(errors, (3, *n_samples.shape)))
    accuracy = Band(*np.reshape(accuracies, (3, *n_samples.shape)))
    return Forecast(
        n_samples=n_samples,
        coupling=coupling,
        penalty=penalty,
        test_error=error.best,
        low=error.low,
        high=error.high,
        accuracy=accuracy.best,
        accuracy_low=accuracy.low,
        accuracy_high=accuracy.high,
        pilot_size=pilot.n_rows,
    )


def _in_pilot_units(coupling: Array | None, unit: float) -> Array | None:
    if coupling is None:
        return None
    with np.errstate(over="ignore"):
        return np.maximum(coupling.ravel() * unit, LEAST_COUPLING)
