"""The population spectrum, and the signal's power on it, from one sample."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ... import checks
from ...checks import Array
from ...dataset import Dataset, dataset_to_factorise
from ...numerics.failures import factorises
from ...numerics.threads import one_thread
from ...spectrum import Spectrum
from ...theory.fixed_point import missed_and_learned
from ...theory.modes import Modes, exact_modes
from .pilot import Pilot, prepare_pilot
from .posterior import Fits, fit_posterior
from .prior import Levels, eigenvalue_prior, expected_floor, floor_at, group_modes, power_prior
from .readings import N_READINGS, Readings, take_readings


class Estimate(NamedTuple):
    """All that a pilot says of its population, in the pilot's units."""

    pilot: Pilot
    readings: Readings
    spectra: list[Modes]  # the most probable, then the draws


def estimate_spectrum(
    features: ArrayLike, targets: ArrayLike, *, intercept: bool = True
) -> Spectrum:
    """Estimate the population's spectrum from a sample; see :doc:`/book/outlook/forecast`.

    Leave-one-out measures :math:`\\sum_a (1 - y_a)` and :math:`\\sigma_\\text{eff}^2 + \\bar\\mu_2`
    as functions of :math:`\\Lambda`. The result is the most probable spectrum given these curves,
    under a prior of nearly straight power laws above a floor. When M > N its lower part is an
    extrapolation.

    Args:
        features: shape (N, M), with N at least 4 and the smaller of the two at most 10,000,
            or 5,000 if they are ill-conditioned. Copies of a row and its targets count once,
            unless the columns take so few values that rows repeat by chance. A dependence among
            columns that holds to five digits counts as exact, and a column that varies nine
            digits below the others as constant, unless it helps to predict the targets.
        targets: shape (N,) or (N, outputs). Powers are averaged over the outputs.
        intercept: whether the means are fitted apart. If not, the spectrum is that of the second
            moments, and the data must not have been centred on this sample.

    Returns:
        A few dozen levels, with M modes in all. One sample cannot tell :math:`\\sigma^2` from
        :math:`\\mu_\\perp`, so `noise` holds their sum, the error floor, and `transverse` is zero.
    """
    data = dataset_to_factorise(features, targets, False, checks.MAX_NUMBERS)
    pilot, _, (best,) = estimate_from(data, intercept, None)
    n_null = data.features.shape[1] - best.rank
    room_for_zero = 0, int(n_null > 0)
    return Spectrum(
        np.pad(best.eigenvalues * pilot.feature_unit, room_for_zero),
        np.pad(best.power * pilot.target_unit, room_for_zero),
        multiplicity=np.pad(best.counts, room_for_zero, constant_values=n_null),
        noise=best.floor * pilot.target_unit,
    )


@factorises
def estimate_from(data: Dataset, intercept: bool, rng: np.random.Generator | None) -> Estimate:
    """Take the readings, fit the eigenvalues to d, then the powers to U. Draws need an `rng`."""
    checks.within_limit("targets", data.targets.size, checks.MAX_NUMBERS // N_READINGS)
    features = data.features.astype(float, copy=False)
    pilot = prepare_pilot(features, data.targets, checks.flag("intercept", intercept))
    readings = take_readings(pilot)
    return Estimate(pilot, readings, fit_spectra(pilot, readings, rng))


def fit_spectra(pilot: Pilot, readings: Readings, rng: np.random.Generator | None) -> list[Modes]:
    """The most probable spectrum, then the draws."""
    levels = group_modes(pilot)
    with one_thread():
        eigenvalues = _fit_eigenvalues(pilot, readings, levels, rng)
        powers = _fit_powers(pilot, readings, levels, eigenvalues, rng)
    if not pilot.feature_unit:  # with no features all of the targets' variance is floor
        eigenvalues[:] = 0
        variance = np.mean(pilot.targets**2) * pilot.n_rows / pilot.n_free
        powers *= variance / powers[0].sum()
    return [
        exact_modes(c, levels.counts, np.array(power), transverse, noise)
        for c, (*power, transverse, noise) in zip(eigenvalues, powers, strict=True)
    ]


def _fit_eigenvalues(
    pilot: Pilot, readings: Readings, levels: Levels, rng: np.random.Generator | None
) -> Array:
    """d = Σ (1 − y)."""

    def freedom(eigenvalues: Array, _: Fits) -> tuple[Array, Array]:
        missed, learned = missed_and_learned(readings.effective_ridge, eigenvalues[:, None])
        return learned @ levels.counts, missed * learned * levels.counts

    return fit_posterior(freedom, readings.freedom, eigenvalue_prior(pilot, levels), rng)


def _fit_powers(
    pilot: Pilot,
    readings: Readings,
    levels: Levels,
    eigenvalues: Array,
    rng: np.random.Generator | None,
) -> Array:
    """The levels' powers, μ⊥ and σ², from U = Σ m y² + μ⊥ + σ². One fit for each of eigenvalues."""
    missed, _ = missed_and_learned(readings.effective_ridge, eigenvalues[:, None])
    missed_squared = missed**2
    expected = expected_floor(readings, pilot.n_modes)

    def parts(numbers: Array, fits: Fits) -> tuple[Array, Array, Array]:
        power, height, split = np.hsplit(numbers, [-2, -1])
        transverse = floor_at(expected, height, fits > 0)[0] / (1 + split)
        return power, transverse, transverse * split

    def unlearned(numbers: Array, fits: Fits) -> tuple[Array, Array]:
        power, transverse, noise = parts(numbers, fits)
        _, height, split = np.hsplit(numbers, [-2, -1])
        on_levels = missed_squared[fits] * power[:, None]
        floor = transverse + noise * readings.noise_factor
        by_height = floor * floor_at(expected, height, fits > 0)[1]
        by_split = noise * (readings.noise_factor - 1) / (1 + split)
        return on_levels.sum(axis=2) + floor, np.dstack([on_levels, by_height, by_split])

    prior = power_prior(readings, levels, eigenvalues[0])
    numbers = fit_posterior(unlearned, readings.unlearned, prior, rng)
    return np.hstack(parts(numbers, np.arange(len(numbers))))
