"""The defaults: an intercept, and the best coupling in any units."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.datasets import load_breast_cancer, load_diabetes, load_digits
from sklearn.linear_model import Ridge, RidgeCV
from sklearn.preprocessing import scale

import lib
from tests.strategies import decades


@pytest.mark.parametrize("precision", [np.float32, np.float64])
def test_centred_rows_do_not_give_shuffled_labels_away(precision):
    rng = np.random.default_rng(0)
    x = scale(rng.standard_normal((300, 384))).astype(precision)
    y = scale(rng.integers(2, size=300))
    on_a_grid = lib.leave_one_out(x, y, np.geomspace(1e-3, 1e9, 25)).best_error
    errors = on_a_grid, lib.leave_one_out(x, y).best_error, lib.Monitor().record(x, y).loo_error
    assert_allclose(errors, y.var(), 0.05)
    assert lib.Monitor(1e9).record(x, y).loo_error > y.var()


@pytest.mark.parametrize("load", [load_diabetes, load_breast_cancer, load_digits])
@pytest.mark.parametrize("unit", [1e-4, 1, 1e30])
def test_it_is_as_good_as_a_dense_grid_of_scikit_learn(load, unit):
    x, y = load(return_X_y=True)
    peer = RidgeCV(np.geomspace(1e-6, 1e6, 121)).fit(x, y)
    fit = lib.leave_one_out(unit * x, y)
    assert -peer.best_score_ * (1 - 1e-3) < fit.best_error < -peer.best_score_ * (1 + 1e-6)
    refit = Ridge(fit.best_penalty / unit**2).fit(x, y)
    assert_allclose(fit.predict(unit * x), refit.predict(x), atol=1e-6 * y.std())
    assert (np.diff(fit.coupling) > 0).all()
    assert_allclose(fit.penalty, len(x) / fit.coupling)


@given(
    st.integers(5, 60), st.integers(1, 60), decades(-3, 1), st.integers(0, 12), st.integers(0, 99)
)
def test_no_coupling_of_a_dense_path_is_better(n, m, noise, spread, seed):
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((n, m))
    y = x[:, -1] + noise * rng.standard_normal(n)
    x *= np.geomspace(1, 10.0**-spread, m)  # the signal is on the feature in the smallest units
    dense = lib.leave_one_out(x, y, np.geomspace(1e-6, 1e36, 600))
    assert lib.leave_one_out(x, y).best_error <= dense.best_error * 1.01


def test_each_output_may_have_its_own_coupling():
    rng = np.random.default_rng(0)
    x = rng.standard_normal((80, 30))
    y = x @ rng.standard_normal((30, 3)) + [0.1, 3, 20] * rng.standard_normal((80, 3))
    fit = lib.leave_one_out(x, y, per_output=True)
    peer = RidgeCV(fit.penalty, alpha_per_target=True).fit(x, y)
    assert_allclose(80 / fit.output_couplings, peer.alpha_)
    assert_allclose(fit.predict(x), peer.predict(x), atol=1e-8)
    alone = [lib.leave_one_out(x, column).best_error for column in y.T]
    assert_allclose(fit.output_errors.min(axis=0), alone, 1e-3)


def test_features_that_say_nothing_leave_the_mean():
    fit = lib.leave_one_out(np.full((4, 2), 7), [1, 2, 3, 6])
    assert_allclose(fit.predict([[0, 1]]), 3)


def test_residuals_are_those_of_the_data_as_they_were():
    rng = np.random.default_rng(0)
    for options in {}, {"groups": np.arange(12) // 6}, {"weights": np.arange(12)}:
        x, y = rng.standard_normal((12, 20)), rng.standard_normal(12)
        first, second = (lib.leave_one_out(x, y, intercept=False, **options) for _ in range(2))
        expected = first.residuals
        x[:], y[:] = 0, 0
        assert_allclose(second.residuals, expected)


@settings(max_examples=40)
@given(st.integers(8, 60), st.integers(8, 60), st.integers(0, 2**32))
def test_a_gain_under_what_the_gram_matrix_resolves_is_found(n, m, seed):
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((n, m))
    y = x @ rng.standard_normal(m) + 10 ** rng.uniform(-3, 0) * rng.standard_normal(n)
    x = x * 10 ** rng.uniform(-6, 0, m) @ np.linalg.qr(rng.standard_normal((m, m))).Q
    groups = np.arange(n) % 5 if rng.random() < 0.3 else None
    dense = lib.leave_one_out(x, y, np.geomspace(1e-2, 1e17, 100), groups=groups)
    assert lib.leave_one_out(x, y, groups=groups).best_error < 1.01 * dense.best_error


def test_a_copied_row_of_wide_data_costs_no_elimination(monkeypatch):
    rng = np.random.default_rng(0)
    x = rng.standard_normal((60, 200))
    y = x[:, 0] + 0.1 * rng.standard_normal(60)
    x[1], y[1] = x[0], y[0]
    dense = lib.leave_one_out(x, y, np.r_[np.geomspace(1e-3, 1e9, 200), np.inf])
    monkeypatch.delattr("lib.samples.leave_one_out.factorise.modes_by_elimination")
    assert lib.leave_one_out(x, y).best_error < 1.0001 * dense.best_error
