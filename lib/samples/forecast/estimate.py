"""The population spectrum, and the signal's power on it, from one sample."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ... import checks
from ...dataset import Dataset, dataset_to_factorise
from ...numerics.failures import factorises
from ...numerics.threads import one_thread
from ...spectrum import Spectrum
from ...theory.modes import Modes, exact_modes
from .pilot import Pilot, prepare_pilot
from .readings import N_READINGS, Readings, take_readings
from .spectra import Family, fit_spectra


class Estimate(NamedTuple):
    """All that a pilot says of its population, in the pilot's units."""

    pilot: Pilot
    readings: Readings
    families: list[Family]  # one or two; the forecast follows the first

    @property
    def spectra(self) -> list[Modes]:
        """The most probable spectrum, then all the others."""
        return [modes for family in self.families for modes in family]


def estimate_spectrum(
    features: ArrayLike, targets: ArrayLike, *, intercept: bool = True
) -> Spectrum:
    """Estimate the population's spectrum from a sample; see :doc:`/book/outlook/forecast`.

    Leave-one-out measures :math:`\\sum_a (1 - y_a)` and :math:`\\sigma_\\text{eff}^2 + \\bar\\mu_2`
    as functions of :math:`\\Lambda`. The result is the most probable spectrum given these curves,
    under a prior of nearly straight power laws. It has a floor, unless the curves speak clearly
    against one. When M > N its lower part is an extrapolation.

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
    estimate = estimate_from(data, intercept, None)
    pilot = estimate.pilot
    best = estimate.spectra[0]
    eigenvalues = best.eigenvalues * pilot.feature_unit
    power = best.power * pilot.target_unit
    counts = best.counts
    n_null = data.features.shape[1] - best.rank
    if n_null:  # dependent and constant columns make one more level, at zero
        eigenvalues = np.append(eigenvalues, 0.0)
        power = np.append(power, 0.0)
        counts = np.append(counts, n_null)
    return Spectrum(eigenvalues, power, multiplicity=counts, noise=best.floor * pilot.target_unit)


@factorises
def estimate_from(data: Dataset, intercept: bool, rng: np.random.Generator | None) -> Estimate:
    """Take the readings, and fit spectra to them. Draws need an `rng`."""
    checks.within_limit("targets", data.targets.size, checks.MAX_NUMBERS // N_READINGS)
    features = data.features.astype(float, copy=False)
    pilot = prepare_pilot(features, data.targets, checks.flag("intercept", intercept))
    readings = take_readings(pilot)
    with one_thread():
        families = fit_spectra(pilot, readings, rng)
    if not pilot.feature_unit:
        families = [_all_floor(pilot, families[0])]
    return Estimate(pilot, readings, families)


def _all_floor(pilot: Pilot, family: Family) -> Family:
    """With no features the targets' whole variance is floor. The draws give its doubt."""
    totals = np.array([modes.power.sum() + modes.floor for modes in family])
    variance = np.mean(pilot.targets**2) * pilot.n_rows / pilot.n_free
    none = np.zeros(0)
    return [exact_modes(none, none, none, noise=floor) for floor in variance * totals / totals[0]]
