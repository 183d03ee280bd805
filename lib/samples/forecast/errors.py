"""The theory's test error on each plausible spectrum, and the band that these make."""

from typing import NamedTuple

import numpy as np

from ...checks import Array
from ...theory.best_coupling import best_couplings_of
from ...theory.errors import mean_field
from ...theory.modes import Modes
from ...theory.norms import Norms, norm_distribution, solve_unequal_norms
from .estimate import Estimate
from .pilot import Pilot
from .spectra import Family

# The quantiles of the draws that end a 90% band. Between 5% and 95% of a hundred draws there lies
# only 88%, and a pilot is more often too hopeful than not, so the upper end is further out.
BAND_ENDS = 0.05, 0.97
BAND_SPREADS = 1.645  # the half-width of a Gaussian's 90% band, in standard deviations
THEORY_ERROR = 0.03  # in the logarithm: how far the mean-field error may be from that on real data
# The upper end allows for rows unlike any in the pilot, by multiples of what its oddest ones do.
WORST_ROW_TIMES = 10.0
RARE_TIMES = 10.0
LEAST_REST = 1e-4  # of a column's largest square: the others' squares are not resolved below this


class Plausible(NamedTuple):
    """Arrays of shape (spectra, points). The most probable spectrum is the first."""

    coupling: Array
    test_error: Array
    effective_coupling: Array


class Band(NamedTuple):
    best: Array
    low: Array
    high: Array


def plausible_errors(estimate: Estimate, n_samples: Array, coupling: Array | None) -> Plausible:
    """The errors at a vector of sizes. With no coupling given, each family has its own best."""
    norms = norm_distribution(estimate.readings.squared_norms)
    # An intercept uses up one sample, at the same penalty, and adds a variance of E/N.
    n_free = n_samples - estimate.pilot.intercept
    free_share = n_free / n_samples
    given = None if coupling is None else coupling * free_share
    parts = [_family_errors(family, norms, n_free, given) for family in estimate.families]
    joined = Plausible(*map(np.concatenate, zip(*parts, strict=True)))
    return joined._replace(
        coupling=joined.coupling / free_share, test_error=joined.test_error / free_share
    )


def _family_errors(
    family: Family, norms: Norms, n_samples: Array, coupling: Array | None
) -> Plausible:
    """Unequal norms are slow to solve for, so all spectra share the first one's correction."""
    if coupling is None:
        coupling = _best_couplings(family[0], norms, n_samples)
    equal = [mean_field(modes, n_samples, coupling) for modes in family]
    unequal = mean_field(family[0], n_samples, coupling, norms)
    test_error = _rescaled([one.test_error for one in equal], unequal.test_error)
    effective = _rescaled([one.effective_coupling for one in equal], unequal.effective_coupling)
    return Plausible(np.broadcast_to(coupling, test_error.shape), test_error, effective)


def _best_couplings(modes: Modes, norms: Norms, n_samples: Array) -> Array:
    """Unequal norms act as a stronger ridge. A coupling that is larger by as much undoes that."""
    if not modes.rank:
        return np.ones_like(n_samples)  # any will do
    coupling = best_couplings_of(modes, n_samples)
    return coupling * solve_unequal_norms(modes, n_samples, 1 / coupling, norms).ridge_factor


def _rescaled(values: list[Array], first: Array) -> Array:
    """The values, times the factor that turns the first into `first` where both are finite."""
    with np.errstate(all="ignore"):
        factor = first / values[0]
    return np.array(values) * np.where(np.isfinite(factor), factor, 1.0)


def band_of(values: Array) -> Band:
    """The most probable of some plausible values, and the 90% band of the draws about it."""
    low, high = np.quantile(values[1:], BAND_ENDS, axis=0, method="nearest")
    return Band(values[0], np.minimum(low, values[0]), np.maximum(high, values[0]))


def error_band(estimate: Estimate, plausible: Plausible, n_samples: Array) -> Band:
    """The band of the draws, widened by what the theory leaves out."""
    best, low, high = band_of(plausible.test_error)
    rare_variance = _rare_variance(estimate.pilot, n_samples, plausible.effective_coupling[0])
    worst_row_share = _worst_row_share(estimate.readings.residuals)
    surprise = WORST_ROW_TIMES * worst_row_share + RARE_TIMES * rare_variance
    below = BAND_SPREADS * THEORY_ERROR
    above = np.hypot(below, np.log1p(surprise))
    return Band(best, _moved_out(low, best, -below), _moved_out(high, best, above))


def _moved_out(end: Array, best: Array, doubt: Array | float) -> Array:
    """An end of a band, once an independent doubt is added to its logarithm in quadrature."""
    with np.errstate(all="ignore"):  # an error is infinite at the peak, and may be zero beyond it
        moved = best * np.exp(np.sign(doubt) * np.hypot(np.log(end / best), doubt))
    return np.where(np.isfinite(moved), moved, end)


def _worst_row_share(residuals: Array) -> float:
    """Heavy tails: the worst row's share of the error, beyond that of Gaussian errors."""
    squares = (residuals**2).sum(axis=1)
    share = squares.max() / squares.sum() if squares.any() else 0.0
    return max(share - _gaussian_share(len(squares)), 0.0)


def _rare_variance(pilot: Pilot, n_samples: Array, effective_coupling: Array) -> Array:
    """Rare features: the variance, over E, of predicting the columns' largest values.

    Fitted to the other rows, a column's weight has the variance E·rest/(rest + N/Λ)². One row in N
    is taken to stand out as the pilot's largest does, beyond twice what a Gaussian column shows.
    """
    largest, rest = pilot.columns
    excess = np.maximum(largest - 2 * _gaussian_share(pilot.n_rows) * (largest + rest), 0.0)
    rare = excess > 0
    resolved = (rest + LEAST_REST * largest)[rare]
    weights = excess[rare] * rest[rare] / resolved**2
    penalties = n_samples / effective_coupling
    variance = [weights @ (resolved / (resolved + penalty)) ** 2 for penalty in penalties]
    return np.array(variance) / n_samples


def _gaussian_share(n_rows: int) -> float:
    """About the share that the largest of N Gaussian squares has in their sum."""
    return 2 * np.log(n_rows) / n_rows
