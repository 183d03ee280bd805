"""Tall features that are read a run of rows at a time must give what refits give."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import RidgeCV

import lib
from lib.estimators import LeaveOneOutRidge
from lib.samples.leave_one_out import factorise, regression, search, streamed
from tests.benchmarks.timing import peak_bytes
from tests.samples.leave_one_out.exact_refits import refits

N_ROWS = 60


@pytest.fixture
def short_runs(monkeypatch):
    """Small data then takes the route of large data, in several runs and a shorter last one."""
    monkeypatch.setattr(regression, "MOST_HELD", 0)
    monkeypatch.setattr(search, "CHEAP_REFIT", 0)
    monkeypatch.setattr(streamed, "RUN", 0)
    monkeypatch.setattr(streamed, "LEAST_ROWS", 13)
    monkeypatch.setattr(streamed, "LEAST_SUMMED_ROWS", 17)


@pytest.fixture
def no_elimination(short_runs, monkeypatch):
    """As for features that cannot be held in memory at all."""
    monkeypatch.setattr(factorise, "MAX_ELIMINATED_SIDE", 0)


def tall_features():
    rng = np.random.default_rng(0)
    x = rng.standard_normal((N_ROWS, 6))
    normed = (x - x.mean(axis=1, keepdims=True)) / x.std(axis=1, keepdims=True)
    return {
        "plain": x,
        "float32": x.astype(np.float32),
        "float16": x.astype(np.float16),
        "bytes": rng.integers(256, size=x.shape, dtype=np.uint8),
        "column order": np.asfortranarray(x),
        "far from zero": x + 1e3,
        "layer norm": normed.astype(np.float32),
        "a dead column": np.c_[x, np.zeros(N_ROWS)],
        "a copied column": np.c_[x, x[:, 0]],
        "one-hot": np.c_[x, np.eye(3)[np.arange(N_ROWS) % 3]],
        "a column of one row": np.c_[x, np.arange(N_ROWS) == 7],
        "units over six decades": x * np.geomspace(1e-3, 1e3, 6),
    }


def targets_of(x, n_outputs=2):
    rng = np.random.default_rng(1)
    signal = x[:, :n_outputs].astype(float)
    return (signal - signal.mean(axis=0)) / signal.std(axis=0) + rng.standard_normal(
        (len(x), n_outputs)
    )


def options_named(name):
    weights = np.random.default_rng(2).uniform(0.2, 5, N_ROWS)
    weights[::11] = 0
    return {
        "default": {},
        "no intercept": {"intercept": False},
        "weights": {"weights": weights},
        "small groups": {"groups": np.arange(N_ROWS) % 20},
        "large groups": {"groups": np.arange(N_ROWS) % 4, "weights": weights},
    }[name]


def check_against_refits(fit, x, y, options):
    best = np.ravel(fit.loo_error).argmin()
    exact = refits(x, y, fit.best_coupling, **options)
    weights = options.get("weights", np.ones(len(x)))
    residuals = np.reshape(fit.residuals, (-1, *y.shape))[best]
    assert_allclose(residuals, exact, 1e-7, 1e-7)
    assert_allclose(fit.best_error, np.mean(weights[:, None] * exact**2), 1e-7)


@pytest.mark.parametrize("name", tall_features())
@pytest.mark.parametrize(
    "options", ["default", "no intercept", "weights", "small groups", "large groups"]
)
def test_the_search_needs_no_copy_of_the_features(name, options, request):
    x, options = tall_features()[name], options_named(options)
    y = targets_of(x)
    held = lib.leave_one_out(x, y, **options)
    request.getfixturevalue("no_elimination")
    fit = lib.leave_one_out(x, y, **options)
    check_against_refits(fit, x, y, options)
    assert_allclose(fit.best_error, held.best_error, 1e-4)
    assert_allclose(fit.predict(x), held.predict(x), atol=1e-2)


@pytest.mark.parametrize("name", tall_features())
def test_no_ridge(name, short_runs):
    x = tall_features()[name]
    y = targets_of(x)
    check_against_refits(lib.leave_one_out(x, y, np.inf), x, y, {})


@pytest.mark.parametrize("units", [1e-3, 1e-6, 1e-9])
def test_the_search_finds_a_signal_in_small_units(units, no_elimination):
    x = tall_features()["plain"]
    y = x[:, :1] + 0.1 * targets_of(x, 1)
    least_squares = np.mean(refits(x, y, np.inf) ** 2)
    assert lib.leave_one_out(x * [units, 1, 1, 1, 1, 1], y).best_error < 1.001 * least_squares


def test_a_fit_that_cannot_be_exact_is_refused(no_elimination):
    x = tall_features()["a copied column"]
    with pytest.raises(ValueError, match="Use a smaller coupling"):
        lib.leave_one_out(x, targets_of(x), np.inf)


def test_a_search_that_would_miss_the_signal_is_refused(no_elimination):
    x = tall_features()["plain"] + 1e6
    y = targets_of(x)
    check_against_refits(lib.leave_one_out(x, y), x, y, {})
    with pytest.raises(ValueError, match="Centre and scale"):
        lib.leave_one_out(x, y, intercept=False)
    with pytest.raises(ValueError, match="Centre and scale"):
        lib.leave_one_out((x - 1e6) * [1e-12, 1, 1, 1, 1, 1], y)


@pytest.mark.parametrize("name", tall_features())
@pytest.mark.parametrize("coupling", [None, 10])
def test_the_monitor_sees_the_same(name, coupling, request):
    x = tall_features()[name]
    labels = targets_of(x, 3).argmax(axis=1)
    held = lib.Monitor(coupling, classes=True).record(x, labels)
    request.getfixturevalue("no_elimination")
    point = lib.Monitor(coupling, classes=True).record(x, labels)
    exact = refits(x, np.eye(3)[labels], point.coupling)
    assert_allclose(point.loo_error, np.mean(exact**2), 1e-7)
    # A mode far below the penalty keeps the round-off of the Gram matrix: at most 1e-16 of the
    # largest eigenvalue, which is 1e-4 of the least when the units span six decades.
    for field, value in held.arrays().items():
        assert_allclose(getattr(point, field), value, 1e-4, 1e-12)


def test_features_that_were_overwritten_are_not_read_again(short_runs):
    x = tall_features()["plain"]
    fit = lib.leave_one_out(x, targets_of(x))
    restored = pickle.loads(pickle.dumps(fit))
    check_against_refits(restored, x, targets_of(x), {})
    x[-1, -1] += 1
    with pytest.raises(ValueError, match="features have changed"):
        _ = fit.residuals


def test_a_bad_value_in_the_last_row_is_found():
    x = np.ones((300_000, 4), np.float32)
    x[-1, -1] = np.nan
    with pytest.raises(ValueError, match="features contains NaN"):
        lib.leave_one_out(x, np.ones(len(x)))


def test_a_file_is_read_in_far_less_memory_than_it_fills(tmp_path, monkeypatch):
    monkeypatch.setattr(regression, "MOST_HELD", 10**6)
    rng = np.random.default_rng(0)
    rows = rng.standard_normal((50_000, 200), np.float32)
    np.save(tmp_path / "x.npy", rows - rows.mean(axis=1, keepdims=True))  # as after a layer norm
    x = np.load(tmp_path / "x.npy", mmap_mode="r")
    y = x[:, 0] + rng.standard_normal(len(x))
    for job in (
        lambda: lib.leave_one_out(x, y).predict(x),
        lambda: lib.leave_one_out(x, y, weights=np.arange(len(x)) < 1000),
        lambda: lib.Monitor().record(x, y),
        lambda: LeaveOneOutRidge().fit(x, y).predict(x),
    ):
        job()  # so that imports do not count
        assert peak_bytes(job) < x.nbytes / 2
    peer = RidgeCV([500]).fit(x.astype(float), y)
    assert_allclose(lib.leave_one_out(x, y, 100).best_error, -peer.best_score_, 1e-10)
