"""Fit spectra to the readings: the eigenvalues to d, then the powers to U.

U is fitted twice, with a floor and with none, and the readings give the odds between the two.
"""

from functools import partial

import numpy as np

from ...checks import Array
from ...theory.fixed_point import missed_and_learned
from ...theory.modes import Modes, exact_modes
from .pilot import Pilot
from .posterior import N_DRAWS, Fits, fit_posterior
from .prior import NO_FLOOR_ODDS, Levels, eigenvalue_prior, group_modes, power_prior, with_floor
from .readings import Readings

# The most probable spectrum of a model, with a floor or with none, then draws about it.
Family = list[Modes]

# The chance of no floor at which the forecast drops it. Promising too much is the worse mistake,
# and about one pilot in 300 with a noise of 3% or more passes this by luck.
CONVINCING_CHANCE = 0.9
# No pilot rules out a floor that is small enough, so the band always keeps draws that have one.
MOST_WITHOUT_FLOOR = 0.5


def fit_spectra(pilot: Pilot, readings: Readings, rng: np.random.Generator | None) -> list[Family]:
    """The family that the forecast follows, then the other if the pilot leaves it plausible."""
    from scipy.special import expit

    levels = group_modes(pilot)
    eigenvalues = _fit_eigenvalues(pilot, readings, levels, rng)
    missed, _ = missed_and_learned(readings.effective_ridge, eigenvalues[:, None])
    prior = power_prior(readings, levels, eigenvalues[0])

    model = partial(_unlearned_above_floor, missed**2, readings.noise_factor)
    floored = fit_posterior(model, readings.unlearned, with_floor(prior, readings, levels), rng)
    power, transverse, noise = _parts(floored.numbers)
    floored_family = _family(levels, eigenvalues, power, transverse, noise)

    fit_floorless = partial(
        fit_posterior, partial(_unlearned, missed**2), readings.unlearned, prior
    )
    log_odds = np.log(NO_FLOOR_ODDS) + fit_floorless(None).log_evidence - floored.log_evidence
    chance = expit(log_odds)
    n_floorless = round(N_DRAWS * min(chance, MOST_WITHOUT_FLOOR))
    if not n_floorless:
        return [floored_family]

    none = np.zeros_like(noise)
    floorless_family = _family(levels, eigenvalues, fit_floorless(rng).numbers, none, none)
    families = [floored_family[: 1 + N_DRAWS - n_floorless], floorless_family[:n_floorless]]
    return families[::-1] if chance > CONVINCING_CHANCE else families


def _fit_eigenvalues(
    pilot: Pilot, readings: Readings, levels: Levels, rng: np.random.Generator | None
) -> Array:
    """d = Σ (1 − y)."""

    def freedom(eigenvalues: Array, _: Fits) -> tuple[Array, Array]:
        missed, learned = missed_and_learned(readings.effective_ridge, eigenvalues[:, None])
        return learned @ levels.counts, missed * learned * levels.counts

    return fit_posterior(freedom, readings.freedom, eigenvalue_prior(pilot, levels), rng).numbers


def _unlearned(missed_squared: Array, power: Array, fits: Fits) -> tuple[Array, Array]:
    """U = Σ m y², and its derivatives in ln m. Each fit has the y of its own eigenvalues."""
    on_levels = missed_squared[fits] * power[:, None]
    return on_levels.sum(axis=2), on_levels


def _unlearned_above_floor(
    missed_squared: Array, noise_factor: Array, numbers: Array, fits: Fits
) -> tuple[Array, Array]:
    """U = Σ m y² + μ⊥ + σ², in which unequal norms make σ² count `noise_factor` times."""
    power, transverse, noise = _parts(numbers)
    signal, by_power = _unlearned(missed_squared, power, fits)
    floor = transverse[:, None] + np.outer(noise, noise_factor)
    by_split = np.outer(noise * transverse / (noise + transverse), noise_factor - 1)
    return signal + floor, np.dstack([by_power, floor, by_split])


def _parts(numbers: Array) -> tuple[Array, Array, Array]:
    """m, μ⊥ and σ², from the numbers of `with_floor`."""
    floor = numbers[:, -2]
    split = numbers[:, -1]
    transverse = floor / (1 + split)
    return numbers[:, :-2], transverse, transverse * split


def _family(
    levels: Levels, eigenvalues: Array, power: Array, transverse: Array, noise: Array
) -> Family:
    fits = zip(eigenvalues, power, transverse, noise, strict=True)
    return [exact_modes(c, levels.counts, m, *floor) for c, m, *floor in fits]
