from dataclasses import replace
from functools import partial

import mpmath
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import lib
from tests.strategies import couplings, decades, spectra
from tests.support import FIVE_LEVELS

FIELDS = "effective_coupling", "train_error", "test_error", "bias", "variance", "loss"


def table(errors):
    return np.array([getattr(errors, field) for field in FIELDS])


@mpmath.workdps(100)
def high_precision(spectrum, n, coupling, tau=(1,)):
    """The formulas as the book prints them, with every subtraction left in."""
    columns = spectrum.eigenvalues, spectrum.multiplicity, spectrum.power
    levels = [list(map(mpmath.mpf, level)) for level in zip(*columns, strict=True)]
    alpha, n = mpmath.mpf(coupling), mpmath.mpf(float(n))
    tau = [mpmath.mpf(t) * len(tau) / mpmath.fsum(tau) for t in tau]
    transverse, noise = spectrum.transverse, spectrum.noise

    def average(lam, power, exponent):
        gamma = alpha / n * mpmath.fsum(k * c / (1 + lam * c) for c, k, _ in levels)
        return mpmath.fsum(t**power / (1 + gamma * t) ** exponent for t in tau) / len(tau)

    def mismatch(lam):
        return alpha * average(lam, 1, 1) / lam - 1

    low, high = alpha / mpmath.mpf(10) ** 90, alpha
    for _ in range(16):
        lam = mpmath.sqrt(low * high)
        low, high = (lam, high) if mismatch(lam) > 0 else (low, lam)
    for _ in range(8):  # the secant method, which by now has a good start
        if mismatch(high) != mismatch(low):
            low, high = (
                high,
                high - mismatch(high) * (high - low) / (mismatch(high) - mismatch(low)),
            )
    lam = high
    mu1, mu2 = (mpmath.fsum(m / (1 + lam * c) ** j for c, _, m in levels) for j in (1, 2))
    q = alpha**2 * mpmath.fsum(k * (c / (1 + lam * c)) ** 2 for c, k, _ in levels) / n
    a0, a1, a2 = (average(lam, k, 2) for k in range(3))
    bias, rest = mu2 / (1 - q * a2), (transverse + q * noise * a1) / (1 - q * a2)
    loss = lam * (transverse + mu1) / 2 + alpha * noise * average(lam, 0, 1) / 2
    train = a1 * (bias + rest) + a0 * noise
    return np.array([lam, train, bias + rest + noise, bias, rest + noise, loss], float)


def wide_spectrum(kind, unit=1.0):
    rng = np.random.default_rng(0)
    c = {
        "even": np.geomspace(1e-25, 1, 26),
        "gap": np.repeat([1e-25, 1], 10),
        "crowded": np.append(rng.uniform(0.2, 1, 60), rng.uniform(1e-25, 5e-25, 60)),
        "power law": np.arange(1, 121.0) ** -12,
    }[kind]
    c = rng.permutation(c)
    return lib.Spectrum(unit * c, np.sqrt(c) * rng.uniform(size=len(c)), noise=1e-9)


@pytest.mark.parametrize("kind", ["even", "gap", "crowded", "power law"])
@pytest.mark.parametrize("unit", [1e-30, 1, 1e30])
def test_high_precision_over_25_decades(kind, unit):
    spectrum = wide_spectrum(kind, unit)
    m = spectrum.n_features
    for n in 3, m / 2, m - 1, m, m + 0.5:
        for coupling in 1e-3, 1e14, 1e20, 1e40:
            exact = high_precision(spectrum, n, coupling / unit)
            assert_allclose(table(lib.ridge_theory(spectrum, n, coupling / unit)), exact, rtol=1e-9)


@pytest.mark.parametrize("kind", ["even", "gap", "crowded"])
def test_infinite_coupling_is_the_limit(kind):
    spectrum = wide_spectrum(kind)
    m = spectrum.n_features
    for n in 3, m / 2, m - 1, m + 1:
        ours, exact = (
            table(lib.ridge_theory(spectrum, n, np.inf)),
            high_precision(spectrum, n, 1e60),
        )
        chosen = [0, 2, 3, 4, 5] if n < m else [1, 2, 4]
        assert_allclose(ours[chosen], exact[chosen], rtol=1e-9)


def test_at_the_interpolation_threshold():
    noisy = lib.ridge_theory(FIVE_LEVELS, 100, np.inf)
    assert (noisy.test_error, noisy.train_error, noisy.bias) == (np.inf, 0, 0)
    clean = lib.ridge_theory(lib.Spectrum([1, 4], 1), 2, np.inf)
    assert (clean.test_error, clean.train_error, clean.loss) == (0, 0, (1 + 1 / 4) / 2)


@pytest.mark.parametrize("tau", [(0.1, 1.9), (1e-6, 1, 50), tuple(np.geomspace(0.3, 3, 70))])
def test_unequal_norms_in_high_precision(tau):
    for spectrum in FIVE_LEVELS, wide_spectrum("gap"):
        for rho in 0.5, 1, 3:
            for coupling in 1e-4, 10, 1e20:
                n = rho * spectrum.n_features
                ours = table(lib.ridge_theory(spectrum, n, coupling, squared_norms=tau))
                assert_allclose(ours, high_precision(spectrum, n, coupling, tau), rtol=1e-8)


def test_a_large_spectrum_gives_the_plain_sums():
    k = np.arange(1, 100_001.0)
    c, m, n = k**-4, k**-2.5, np.array([10, 1000, 99_000, 200_000])
    errors = lib.ridge_theory(lib.Spectrum(c, m), n, 1e14)
    y = 1 / (1 + np.outer(errors.effective_coupling, c))
    assert_allclose((1 - y).sum(axis=1), n * (1 - errors.effective_coupling / 1e14), rtol=1e-10)
    assert_allclose(errors.test_error, y**2 @ m / (1 - ((1 - y) ** 2).sum(axis=1) / n), rtol=1e-10)


def test_reference_values():
    errors = lib.ridge_theory(FIVE_LEVELS, [200, 50], 10)
    assert_allclose(errors.effective_coupling, [7.70338684, 3.34751041], atol=5e-9, rtol=0)
    assert_allclose(errors.loss, [3.14402543, 1.45106242], atol=5e-9, rtol=0)
    assert_allclose(errors.test_error, [0.88909295, 1.28749597], atol=5e-9, rtol=0)


@pytest.mark.parametrize("gamma", [0.1, 0.9, 1.1, 10])
def test_hastie_montanari_rosset_tibshirani(gamma):
    spectrum = lib.Spectrum(1, 2, multiplicity=100, noise=0.3)
    excess = 0.3 * gamma / (1 - gamma) if gamma < 1 else 2 * (1 - 1 / gamma) + 0.3 / (gamma - 1)
    assert_allclose(lib.ridge_theory(spectrum, 100 / gamma, np.inf).test_error, 0.3 + excess)


@pytest.mark.parametrize(("gamma", "signal"), [(1, 1), (0.3, 5), (4, 0.2)])
def test_dobriban_wager(gamma, signal):
    spectrum, n = lib.Spectrum(1, signal, multiplicity=100, noise=1), 100 / gamma
    best, b = lib.best_coupling(spectrum, n), signal * (gamma - 1) / gamma
    assert_allclose(best, signal / gamma, rtol=1e-10)
    least = (1 + b + np.sqrt((1 - b) ** 2 + 4 * signal)) / 2
    assert_allclose(lib.ridge_theory(spectrum, n, best).test_error, least)


@pytest.mark.parametrize(("a", "s"), [(2, 0.25), (2, 0.5), (3, 2)])
def test_cui_loureiro_krzakala_zdeborova(a, s):
    k = np.arange(1, 1_000_001.0)
    errors = lib.ridge_theory(lib.Spectrum(k**-a, k ** (-1 - 2 * a * s)), [500, 1000], np.inf)
    assert_allclose(
        np.log2(errors.test_error[0] / errors.test_error[1]), 2 * a * min(s, 1), rtol=0.01
    )


@pytest.mark.parametrize("tau", [None, (0.2, 0.2, 2.6)])
def test_against_simulation(tau):
    n, coupling = [[50], [200]], [1, 100, np.inf]
    run = partial(lib.simulate_ridge, FIVE_LEVELS, n, coupling, squared_norms=tau)
    runs, theory = lib.replicas(run, 300, rng=0), lib.ridge_theory(*run.args, **run.keywords)
    for field in FIELDS:
        predicted, measured = getattr(theory, field), runs.values(field)
        finite = np.isfinite(predicted)
        assert (np.isfinite(measured) == finite).all()
        measured, predicted = measured[:, finite], predicted[finite]
        # Sampling, a finite-size correction of order 1/N, and round-off where the answer is zero.
        allowed = 4 * measured.std(axis=0) / np.sqrt(300) + predicted / 50 + 1e-20
        assert (abs(measured.mean(axis=0) - predicted) < allowed).all(), field


def test_shapes():
    assert isinstance(lib.ridge_theory(FIVE_LEVELS, 50, 1).loss, float)
    grid = lib.ridge_theory(FIVE_LEVELS, np.arange(1, 9001)[:, None], [1, np.inf])
    assert grid.bias.shape == (9000, 2)
    assert_allclose(table(grid)[:, -1, 0], table(lib.ridge_theory(FIVE_LEVELS, 9000, 1)))


def test_moments_give_the_errors():
    errors = lib.ridge_theory(FIVE_LEVELS, np.array([50, 200]), 10)
    moments = lib.spectral_moments(FIVE_LEVELS, errors.effective_coupling, 2)
    (g0, g1, g2), rho = moments.g.T, np.array([0.5, 2])
    assert_allclose(errors.effective_coupling, 10 * (rho - 1 + g1) / rho)
    assert_allclose(errors.bias, rho * moments.mu[:, 2] / (rho - g0 + 2 * g1 - g2))


points = spectra(), st.one_of(st.integers(1, 100), decades(-1, 6)), couplings
norms = st.one_of(st.none(), st.lists(decades(-3, 3), min_size=1, max_size=4))


@settings(max_examples=200)
@given(*points, norms)
def test_errors_are_ordered(spectrum, n, coupling, tau):
    errors = lib.ridge_theory(spectrum, n, coupling, squared_norms=tau)
    assert (table(errors) >= 0).all()
    assert errors.test_error >= (spectrum.noise + spectrum.unlearnable) * (1 - 1e-12)
    assert errors.train_error <= errors.test_error * (1 + 1e-12)
    assert errors.effective_coupling <= coupling * (1 + 1e-12)


@given(*points, decades(-30, 30))
def test_units_order_and_splitting_do_not_matter(spectrum, n, coupling, unit):
    halves = replace(
        spectrum,
        eigenvalues=np.tile(spectrum.eigenvalues[::-1], 2) * unit,
        power=np.tile(spectrum.power[::-1], 2) / 2,
        multiplicity=np.tile(spectrum.multiplicity[::-1], 2) / 2,
    )
    changed = table(lib.ridge_theory(halves, n, coupling / unit)) * [unit, 1, 1, 1, 1, unit]
    assert_allclose(changed, table(lib.ridge_theory(spectrum, n, coupling)), rtol=1e-9)


@settings(max_examples=100)
@given(*points[:2])
def test_no_coupling_beats_the_best(spectrum, n):
    if not spectrum.signal_to_noise:
        with pytest.raises(ValueError, match="spectrum has no power"):
            lib.best_coupling(spectrum, n)
        return
    scan = lib.ridge_theory(spectrum, n, np.append(np.geomspace(1e-30, 1e40, 1500), np.inf))
    best = lib.ridge_theory(spectrum, n, lib.best_coupling(spectrum, n))
    assert best.test_error <= scan.test_error.min() * (1 + 1e-9)


def test_the_best_coupling_can_be_infinite():
    spectrum = lib.Spectrum([1, 0.01], [1, 0], multiplicity=[10, 1000], noise=0.01)
    assert np.isinf(lib.best_coupling(spectrum, [100, 3000])).tolist() == [True, False]


@pytest.mark.parametrize("width", [None, 30])
def test_the_best_coupling_is_found_where_a_long_tail_holds_the_effective_coupling_down(width):
    spectrum = lib.Spectrum([1, 1e-4], [1, 0], multiplicity=[1, 1e9], noise=1e4)
    best = lib.best_coupling(spectrum, 50, width=width)
    scanned = lib.ridge_theory(spectrum, 50, np.geomspace(1e-8, 1e8, 2000), width=width)
    assert np.isfinite(best)
    least = lib.ridge_theory(spectrum, 50, best, width=width).test_error
    assert least <= scanned.test_error.min() * (1 + 1e-14)
