import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.linear_model import Ridge

import lib
from tests.support import FIVE_LEVELS

RANKS = np.arange(1.0, 801)
POWER_LAW = lib.Spectrum(RANKS**-1.3, RANKS**-1.5, noise=0.2)
WIDE = lib.draw_samples(POWER_LAW, 200, rng=0)
TALL = lib.draw_samples(FIVE_LEVELS, 300, rng=0)


def table(result):
    return np.array([result.low, result.test_error, result.high])


def run(features, targets, n_samples=(100, 1600), coupling=100.0, **options):
    return table(lib.forecast(features, targets, n_samples, coupling, **options))


@pytest.mark.parametrize("spectrum", [POWER_LAW, FIVE_LEVELS], ids=["wide", "tall"])
def test_forecasts_and_bands_agree_with_simulation(spectrum):
    n, coupling = np.array([[50], [1600]]), [10, 1e3, np.inf]
    fits = [lib.simulate_ridge(spectrum, n, coupling, rng=seed).test_error for seed in range(4)]
    truth = np.mean(fits, axis=0)
    pilots = (lib.draw_samples(spectrum, 250, rng=10 + seed) for seed in range(12))
    low, best, high = np.stack(
        [run(*pilot, n, coupling, intercept=False) for pilot in pilots], axis=1
    )
    assert abs(best / truth - 1).mean() < 0.15
    assert ((low < truth) & (truth < high)).mean() > 0.8
    assert ((high - low) / truth).mean() < 0.6


def test_unequal_norms_are_taken_into_account():
    tau, n = np.geomspace(0.01, 10, 50), [400, 1500]
    fits = [lib.simulate_ridge(FIVE_LEVELS, n, 1e3, rng=s, squared_norms=tau) for s in range(40)]
    truth = np.mean([fit.test_error for fit in fits], axis=0)
    pilots = (lib.draw_samples(FIVE_LEVELS, 400, rng=s, squared_norms=tau) for s in range(6))
    # Such samples make a pilot's overall level noisy. It cancels in the gain from more data.
    gain = np.mean([np.divide(*run(*pilot, n, 1e3)[1]) for pilot in pilots])
    equal_norms = np.divide(*lib.ridge_theory(FIVE_LEVELS, n, 1e3).test_error)
    assert gain == pytest.approx(truth[0] / truth[1], rel=0.08)
    assert gain > 1.15 * equal_norms


def test_one_sample_with_a_column_of_its_own_changes_little():
    x, y = TALL
    assert run(np.c_[x, 1e3 * np.eye(300, 1)], y)[1] == pytest.approx(run(x, y)[1], rel=0.05)


def test_the_interpolation_peak_is_at_the_rank():
    result = lib.forecast(*TALL, [90, 100, 110], np.inf, intercept=False)
    assert np.isinf(table(result)[:, 1]).all()
    # Least squares on Gaussian features: the floor times N/(N − M).
    assert result.low[2] < 0.6 * 110 / 10 < result.high[2]
    assert result.test_error[0] > 5
    assert np.isinf(run(*TALL, 101, np.inf)).all()  # the intercept is one more parameter


@pytest.mark.parametrize(
    ("modes", "power"),
    [(100, 0.08), (400, 0.08), (400, 0.27 * FIVE_LEVELS.eigenvalues)],
    ids=["equal powers, 100", "equal powers, 400", "equal weights"],
)
def test_a_pilot_at_the_peak_forecasts_beyond_it(modes, power):
    n, coupling = [[1.3 * modes], [8 * modes]], [100, np.inf]
    spectrum = lib.Spectrum(
        FIVE_LEVELS.eigenvalues, power, multiplicity=modes // 5, transverse=0.5, noise=0.1
    )
    truth = lib.ridge_theory(spectrum, n, coupling).test_error
    pilots = (lib.draw_samples(spectrum, size, rng=size) for size in range(modes - 5, modes + 6))
    low, best, high = np.stack(
        [run(*pilot, n, coupling, intercept=False) for pilot in pilots], axis=1
    )
    assert abs(best / truth - 1).mean() < 0.25
    assert ((low < truth) & (truth < high)).mean() > 0.8


def weak_ridge_forecasts(noise):
    """With 2,000 samples for 800 modes and so weak a ridge, a floor is most of the error."""
    spectrum = lib.Spectrum(RANKS**-1.3, RANKS**-2.0, noise=noise)
    truth = lib.ridge_theory(spectrum, 2000, 1e5).test_error
    pilots = (lib.draw_samples(spectrum, 400, rng=seed) for seed in range(8))
    return np.transpose([run(*pilot, 2000, 1e5) for pilot in pilots]) / truth


def test_a_floor_under_a_power_law_is_measured():
    low, best, high = weak_ridge_forecasts(0.05)
    assert abs(best - 1).mean() < 0.25
    assert ((low < 1) & (high > 1)).mean() > 0.8


def test_with_no_floor_the_band_reaches_the_truth():
    low, _, high = weak_ridge_forecasts(0.0)
    # Only the draws with no floor are down there, so the truth is near the end of a wide band.
    assert ((low < 1.1) & (high > 1)).all()
    assert np.median(low) < 1


@pytest.mark.parametrize("n_rows", [120, 400])
def test_targets_that_are_fitted_exactly_have_no_floor(n_rows):
    spectrum = lib.Spectrum(RANKS[:100] ** -1.0, RANKS[:100] ** -1.5)
    x, y = lib.draw_samples(spectrum, n_rows, rng=0)
    assert lib.estimate_spectrum(x, y).noise == 0
    ahead = lib.forecast(x, y, 1000)
    assert (ahead.test_error, ahead.low, ahead.penalty) == (0, 0, 0)
    assert ahead.high < 1e-9
    truth = lib.ridge_theory(spectrum, 1000, 1e9).test_error
    assert run(x, y, 1000, 1e9)[1] == pytest.approx(truth, rel=0.35, abs=0)


@pytest.mark.parametrize("noise", [1e-8, 1e-4])
def test_a_faint_floor_is_measured_if_there_are_more_rows_than_features(noise):
    spectrum = lib.Spectrum(RANKS[:100] ** -1.0, RANKS[:100] ** -1.5, noise=noise)
    ahead = lib.forecast(*lib.draw_samples(spectrum, 400, rng=0), 1000)
    assert ahead.test_error == pytest.approx(noise * 1000 / 899, rel=0.25, abs=0)


def test_a_pilot_a_little_short_of_the_features_can_show_that_there_is_no_floor():
    def floors(noise):
        spectrum = lib.Spectrum(RANKS[:330] ** -0.5, RANKS[:330] ** -1.0, noise=noise)
        pilots = (lib.draw_samples(spectrum, 300, rng=seed) for seed in range(10))
        return np.array([lib.estimate_spectrum(*pilot).noise for pilot in pilots])

    assert np.median(floors(0.0)) == 0
    assert floors(0.3).all()


@pytest.mark.parametrize("coupling", [None, 1e7])
def test_the_band_holds_both_futures_of_pilots_that_are_alike(coupling):
    twins = [lib.Spectrum(RANKS**-1.0, RANKS**-1.3, noise=noise) for noise in (0, 0.02)]
    futures = np.array(
        [
            lib.ridge_theory(s, 4000, coupling or lib.best_coupling(s, 4000)).test_error
            for s in twins
        ]
    )
    assert futures[1] > 100 * futures[0]
    pilots = [[lib.draw_samples(s, 200, rng=seed) for seed in range(5)] for s in twins]
    errors = np.array([[lib.leave_one_out(*pilot).best_error for pilot in row] for row in pilots])
    assert abs(np.diff(errors.mean(axis=1))) < errors.std()
    for pilot in pilots[0] + pilots[1]:
        low, _, high = run(*pilot, 4000, coupling)
        assert low < 2 * futures[0] + 1e-30
        assert high > futures[1]


def test_the_best_coupling_is_found_in_any_units():
    x, y = WIDE
    n = np.array([200, 2000])
    ahead = lib.forecast(x, y, n)
    on_a_grid = lib.forecast(x, y, n[:, None], np.geomspace(1, 1e5, 80)).test_error
    assert ahead.test_error == pytest.approx(on_a_grid.min(axis=1), rel=2e-3)
    attained = lib.ridge_theory(POWER_LAW, n, ahead.coupling).test_error
    least = lib.ridge_theory(POWER_LAW, n, lib.best_coupling(POWER_LAW, n)).test_error
    assert attained == pytest.approx(least, rel=0.1)
    rescaled = lib.forecast(1e-4 * x, y, n)
    assert rescaled.coupling == pytest.approx(1e8 * ahead.coupling, rel=1e-4)
    assert table(rescaled) == pytest.approx(table(ahead), rel=1e-4)


def test_the_penalty_is_scikit_learns_alpha():
    x, y = lib.draw_samples(FIVE_LEVELS, 30_000, rng=0)
    x += 3
    y += 50
    ahead = lib.forecast(x, y, [20, 150], [1, 100])
    for n, penalty, error in zip([20, 150], ahead.penalty, ahead.test_error, strict=True):
        batches = np.arange(40 * n).reshape(40, n)
        fits = (Ridge(penalty).fit(x[rows], y[rows]) for rows in batches)
        measured = np.mean([(fit.predict(x[-9000:]) - y[-9000:]) ** 2 for fit in fits])
        assert error == pytest.approx(measured, rel=0.06)


def test_heavy_tails_raise_the_band():
    rng = np.random.default_rng(0)
    truth = np.e * (np.e - 1) * 1000 / 995  # a log-normal noise's variance, times N/(N − M − 1)
    bands = []
    for _ in range(20):
        x = rng.standard_normal((150, 4))
        bands.append(run(x, x.sum(axis=1) + rng.lognormal(size=150), 1000, np.inf))
    low, best, high = np.transpose(bands)
    assert np.mean(high > truth) >= 0.8  # a pilot that has met no large error cannot warn
    assert np.median(high / best) > 1.3 * np.median(best / low)


def test_a_large_pilot_gives_a_tight_band():
    pilot = lib.draw_samples(FIVE_LEVELS, 30_000, rng=1)
    low, best, high = run(*pilot, [50, 200], 10)
    assert best == pytest.approx([1.28749597, 0.88909295], rel=0.03)
    assert (high / low < 1.15).all()


def test_a_tiny_pilot_gives_a_wide_band_that_covers():
    truth = lib.ridge_theory(POWER_LAW, 60, 10).test_error
    pilots = (lib.draw_samples(POWER_LAW, 15, rng=seed) for seed in range(15))
    low, _, high = np.transpose([run(*pilot, 60, 10) for pilot in pilots])
    assert ((low < truth) & (truth < high)).mean() > 0.7
    assert np.median(high / low) > 2


@pytest.mark.parametrize("pilot", [WIDE, TALL], ids=["wide", "tall"])
def test_what_must_not_matter(pilot):
    (x, y), expected = pilot, run(*pilot)
    order = np.random.default_rng(0).permutation(len(x))
    assert run(x[order], y[order]) == pytest.approx(expected, rel=1e-6)
    assert run(x * 1e60, y * 1e-40, coupling=1e-118) * 1e80 == pytest.approx(expected, rel=1e-6)
    assert run(np.c_[x, 0 * x], y) == pytest.approx(expected, rel=1e-6)
    assert run(np.c_[x, -x], y, coupling=50) == pytest.approx(expected, rel=1e-6)
    assert run(x + 7, y - 100) == pytest.approx(expected, rel=1e-6)
    assert run(x, np.c_[y, -y]) == pytest.approx(expected, rel=1e-6)
    assert run(pd.DataFrame(x, dtype="float32"), list(y)) == pytest.approx(expected, rel=1e-3)
    assert (run(x, y, rng=1)[1] == expected[1]).all()


@pytest.mark.parametrize("pilot", [WIDE, TALL], ids=["wide", "tall"])
@pytest.mark.parametrize(("n_copied", "jitter"), [(3, 0), (100, 0), (200, 0), (100, 1e-9)])
def test_copied_rows_count_once(pilot, n_copied, jitter):
    x, y = pilot
    copies = x[:n_copied] * (1 + jitter * np.random.default_rng(0).standard_normal(x.shape[1]))
    repeated = run(np.r_[x, copies], np.r_[y, y[:n_copied]], coupling=1e4)
    assert repeated == pytest.approx(run(x, y, coupling=1e4), rel=1e-4)


@pytest.mark.parametrize(("n_columns", "width"), [(7, 7), (3, 50)], ids=["bits", "embedded bits"])
def test_rows_that_repeat_by_chance_all_count(n_columns, width):
    rng = np.random.default_rng(0)
    bits = rng.integers(2, size=(400, n_columns))
    labels = bits[:, 0] ^ (rng.random(400) < 0.1)
    x = bits if width == n_columns else bits @ rng.standard_normal((n_columns, width))
    ahead = lib.forecast(x, labels, 4000)
    assert ahead.pilot_size == 400
    assert ahead.low < 0.1 * 0.9 < ahead.high


def test_round_off_on_dependent_and_blank_columns_changes_nothing():
    rng = np.random.default_rng(0)
    for x, y in WIDE, TALL:
        x = np.c_[x, x[:, :30] @ rng.standard_normal((30, 20)), np.zeros((len(x), 40))]
        expected = run(x, y, coupling=1e5)
        for rounded in x.astype(np.float32), x.round(6), x + 1e-9 * rng.standard_normal(x.shape):
            assert run(rounded, y, coupling=1e5) == pytest.approx(expected, rel=0.01)


def test_nothing_to_learn_and_nothing_to_learn_from():
    x, y = TALL
    assert not run(x, 0 * y, coupling=np.inf).any()
    assert run(0 * x, y, coupling=np.inf)[1] == pytest.approx(np.var(y), rel=0.02)
    assert run(0 * x, y, coupling=None)[1] == pytest.approx(np.var(y), rel=0.02)
    assert not run(x, 0 * y + 0.1, coupling=None).any()
    assert run(x, x.sum(axis=1), 1600, np.inf).max() < 1e-9


def test_the_result_carries_its_axes():
    assert isinstance(lib.forecast(*TALL, 500).high, float)
    frame = pd.DataFrame(lib.forecast(*TALL, [[50], [500.5]], [1, 2, 4]).table())
    assert list(frame.n_samples) == 3 * [50] + 3 * [500.5]
    assert list(frame.coupling) == 2 * [1, 2, 4]
    assert frame.filter(like="accuracy").isna().all(axis=None)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("features", np.full((300, 2), np.nan)),
        ("features", np.ones((299, 2))),
        ("features", np.full((300, 2), 1e200)),
        ("targets", ["a"] * 300),
        ("n_samples", 0),
        ("n_samples", 1),
        ("n_samples", np.ones(10_001)),
        ("coupling", -1),
        ("rng", None),
    ],
)
def test_bad_input_is_named(name, value):
    good = {"features": TALL[0], "targets": TALL[1], "n_samples": 9, "coupling": 1, "rng": 0}
    with pytest.raises((ValueError, TypeError), match=name):
        lib.forecast(**good | {name: value})


@settings(max_examples=30)
@given(st.data(), st.integers(4, 12), st.integers(1, 15))
def test_any_small_table_gives_an_ordered_band(data, n, m):
    entries = st.floats(-1e6, 1e6, width=32) | st.integers(-2, 2)
    x, y = (data.draw(arrays(float, shape, elements=entries)) for shape in ((n, m), (n, 2)))
    x[:4, 0] = np.arange(4) * max(abs(x).max(), 1)  # four rows that are not copies
    low, best, high = run(x, y, [[2.5], [1000]], [1e-3, 1e3, np.inf])
    assert ((low >= 0) & (low <= best) & (best <= high) & np.isfinite(high)).all()


@pytest.mark.parametrize("width", [20, 300])
def test_one_column_in_huge_units_does_not_hide_the_others(width):
    rng = np.random.default_rng(0)
    x = rng.standard_normal((200, width)) / np.arange(1, width + 1)
    y = x[:, :5].sum(axis=1) + 0.3 * rng.standard_normal(200)
    with_timestamps = np.c_[x, 1e12 * rng.random(200)]
    expected = lib.forecast(x, y, 2000).test_error
    assert lib.forecast(with_timestamps, y, 2000).test_error == pytest.approx(expected, rel=0.1)
