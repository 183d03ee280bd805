import numpy as np
import pytest
from scipy.optimize import least_squares
from scipy.stats import norm

import lib
from lib.samples.forecast.pilot import prepare_pilot
from lib.samples.forecast.posterior import fit_posterior
from lib.samples.forecast.prior import Prior
from lib.samples.forecast.readings import Curve, take_readings
from lib.samples.forecast.spectra import _unlearned_above_floor
from tests.support import FIVE_LEVELS

RANKS = np.arange(1.0, 1501)


def freedom(spectrum, effective):
    c = np.outer(effective, spectrum.eigenvalues)
    return c / (1 + c) @ spectrum.multiplicity


def unlearned(spectrum, effective):
    y = 1 / (1 + np.outer(effective, spectrum.eigenvalues))
    return y**2 @ spectrum.power + spectrum.transverse + spectrum.noise


def readings_of(x, y, intercept):
    """Λ, d, U and the standard deviation of ln U, in the units of the data."""
    pilot = prepare_pilot(x, y[:, None], intercept)
    readings = take_readings(pilot)
    return (
        1 / (readings.effective_ridge * pilot.feature_unit),
        readings.freedom.values,
        readings.unlearned.values * pilot.target_unit,
        np.sqrt(readings.unlearned.covariance.diagonal()),
    )


@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize("tau", [None, np.geomspace(0.1, 10, 30)], ids=["equal", "unequal"])
def test_the_readings_are_those_of_the_population(tau, intercept):
    spectrum = lib.Spectrum(1 / RANKS, RANKS**-1.5, transverse=0.3)
    x, y = lib.draw_samples(spectrum, 600, rng=0, squared_norms=tau)
    effective, d, u, sd = readings_of(x + 5 * intercept, y - 9 * intercept, intercept)
    assert d == pytest.approx(freedom(spectrum, effective), rel=0.1)
    assert (abs(np.log(u / unlearned(spectrum, effective))) < 3 * sd).all()


def test_the_readings_scatter_as_their_covariance_says():
    scores = []
    for seed in range(150):
        effective, _, u, sd = readings_of(*lib.draw_samples(FIVE_LEVELS, 130, rng=seed), True)
        scores.append((np.log(u / unlearned(FIVE_LEVELS, effective)) / sd)[[0, -10, -1]])
    assert np.std(scores, axis=0) == pytest.approx([1, 1, 1], abs=0.25)


def test_a_power_law_is_recovered_beyond_the_rank_of_the_sample():
    x, y = lib.draw_samples(lib.Spectrum(RANKS**-1.2, RANKS**-2.0, noise=0.3), 300, rng=0)
    estimate = lib.estimate_spectrum(x, y)
    ranks = np.array([10, 100, 300, 900])
    assert estimate.n_features == 1500
    assert estimate.per_mode()[0][ranks - 1] == pytest.approx(ranks**-1.2, rel=0.3)
    assert estimate.noise == pytest.approx(0.3, rel=0.3)


def test_equal_eigenvalues_are_not_spread_by_sampling():
    x, y = lib.draw_samples(lib.Spectrum([2.0], 1, multiplicity=600, noise=0.1), 300, rng=0)
    assert np.quantile(lib.estimate_spectrum(x, y).per_mode()[0], [0.1, 0.9]) == pytest.approx(
        [2, 2], rel=0.3
    )


def test_the_floor_is_the_sum_of_noise_and_transverse_power():
    estimate = lib.estimate_spectrum(*lib.draw_samples(FIVE_LEVELS, 5000, rng=0))
    assert (estimate.noise, estimate.transverse) == (pytest.approx(0.6, rel=0.05), 0)
    assert estimate.power.sum() == pytest.approx(0.4, rel=0.1)


def test_columns_in_wildly_different_units():
    rng = np.random.default_rng(0)
    z, units = rng.standard_normal((2000, 9)), np.logspace(8, -8, 9)
    estimate = lib.estimate_spectrum(z * units, z.sum(axis=1) + rng.standard_normal(2000))
    assert estimate.eigenvalues == pytest.approx(units**2, rel=0.15, abs=0)
    assert np.r_[estimate.power, estimate.noise] == pytest.approx(1, rel=0.3)


def test_dependent_columns_are_null_modes():
    x, y = lib.draw_samples(FIVE_LEVELS, 200, rng=0)
    estimate = lib.estimate_spectrum(x @ np.random.default_rng(0).standard_normal((100, 500)), y)
    assert (estimate.eigenvalues[-1], estimate.multiplicity[-1]) == (0, 400)


def test_too_few_or_too_many_samples_are_refused():
    with pytest.raises(ValueError, match="features needs at least 4 rows"):
        lib.estimate_spectrum([1, 2, 3], [1, 2, 3])
    with pytest.raises(ValueError, match="features is too large"):
        lib.estimate_spectrum(np.broadcast_to(1.0, (10_001, 10_001)), np.ones(10_001))


def test_the_fit_agrees_with_scipy():
    rng = np.random.default_rng(0)
    gains, readings, zero = rng.random((6, 4)), 2 + rng.random(6), np.zeros(4)

    def model(numbers, fits):
        return numbers @ gains.T, gains * numbers[:, None]

    curve = Curve(readings, 0.01 * np.eye(6))
    (best,) = fit_posterior(model, curve, Prior(zero, np.eye(4), zero), None).numbers
    peer = least_squares(lambda w: np.r_[10 * np.log(gains @ np.exp(w) / readings), w], zero)
    assert best == pytest.approx(np.exp(peer.x), rel=0.02)


def test_the_draws_follow_a_gaussian_posterior():
    def model(numbers, fits):
        return numbers, numbers[:, None] * np.eye(40)

    zero = np.zeros(40)
    curve = Curve(np.exp(zero + 5), np.eye(40))
    prior = Prior(zero, 2 * np.eye(40), zero)
    logs = np.log(fit_posterior(model, curve, prior, np.random.default_rng(0)).numbers)
    assert (logs.mean(), logs[1:].var()) == pytest.approx((4, 0.8), rel=0.1)


def test_a_fit_that_does_not_settle_is_a_failure(monkeypatch):
    monkeypatch.setattr("lib.samples.forecast.posterior.MAX_FIT_STEPS", 1)
    with pytest.raises(RuntimeError, match="did not converge"):
        lib.estimate_spectrum(*lib.draw_samples(FIVE_LEVELS, 50, rng=0))


def test_the_odds_between_two_priors_are_those_of_gaussians():
    def model(numbers, fits):
        return numbers, numbers[:, None] * np.eye(3)

    logs, zero = np.array([0.5, -1, 2]), np.zeros(3)
    curve = Curve(np.exp(logs), 0.3**2 * np.eye(3))
    narrow, wide = (
        fit_posterior(model, curve, Prior(zero, spread * np.eye(3), zero), None).log_evidence
        for spread in (0.5, 4)
    )
    exact = norm.logpdf(logs, scale=np.hypot(0.3, [[0.5], [4]])).sum(axis=1)
    assert narrow - wide == pytest.approx(exact[0] - exact[1], rel=1e-6)


def test_the_slopes_of_the_unlearned_power():
    rng = np.random.default_rng(0)
    missed_squared, noise_factor, numbers = rng.random((1, 6, 3)), 1 + rng.random(6), rng.random(5)
    moved = numbers * np.exp(1e-7 * np.vstack([np.zeros(5), np.eye(5)]))
    values, slopes = _unlearned_above_floor(missed_squared, noise_factor, moved, np.zeros(6, int))
    assert slopes[0] == pytest.approx((values[1:] - values[0]).T / 1e-7, rel=1e-4)
