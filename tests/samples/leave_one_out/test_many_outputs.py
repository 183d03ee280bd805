"""Many outputs are pooled by partial fractions, which must not cost the errors any digits."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.linear_model import RidgeCV

import lib
from lib.samples.leave_one_out import pooled, regression
from tests.samples.leave_one_out.exact_refits import refits
from tests.samples.leave_one_out.test_leave_one_out_exact import hard_features

N_OUTPUTS = 40
PENALTIES = np.array([0, 1e-170, 1e-12, 1e-6, 1e-2, 1, 1e2, 1e8])


def couplings(x):
    with np.errstate(divide="ignore"):
        return len(x) / PENALTIES


def check_against_each_output(x, y, **options):
    fit = lib.leave_one_out(x, y, couplings(x), **options)
    each = [lib.leave_one_out(x, column, couplings(x), **options) for column in y.T]
    floor = 1e-24 * np.mean(y**2)  # the square of the targets' round-off, with room for leverage
    for name in "loo_error", "train_error", "gcv_error":
        expected = np.mean([getattr(one, name) for one in each], axis=0)
        assert_allclose(getattr(fit, name), expected, 1e-7, floor)
    assert_allclose(fit.output_errors.T, [one.loo_error for one in each], 1e-7, floor)


@pytest.mark.parametrize("name", hard_features())
def test_hard_features_against_refits(name):
    x = hard_features()[name]
    y = np.random.default_rng(1).standard_normal((len(x), N_OUTPUTS))
    fit = lib.leave_one_out(x, y, couplings(x))
    for k in 0, 3, 5:
        assert_allclose(fit.loo_error[k], np.mean(refits(x, y, fit.coupling[k]) ** 2), 1e-7)


@settings(max_examples=25)
@given(st.integers(3, 40), st.integers(1, 40), st.sampled_from([1, 1e-4]), st.integers(0, 2**32))
def test_any_shape_weights_and_noise(n, m, noise, seed):
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((n, m)) * 10 ** rng.uniform(-2, 2, m)
    y = x @ rng.standard_normal((m, 15)) + noise * rng.standard_normal((n, 15))
    weights = rng.uniform(0.1, 10, n)
    check_against_each_output(x, y, weights=weights, intercept=bool(rng.random() < 0.5))


def designs():
    rng = np.random.default_rng(0)
    x = rng.standard_normal((700, 30))
    white = np.linalg.qr(x - x.mean(axis=0)).Q
    return {
        "tall": x,
        "wide": x.T,
        "equal eigenvalues": white,
        "balanced one-hot": np.eye(10)[np.arange(700) % 10],
        "dead columns": np.c_[x, np.zeros((700, 3))],
        "equal to seven digits": white.astype(np.float32),
    }


@pytest.mark.parametrize("name", designs())
@pytest.mark.parametrize("most_held", [0, regression.MOST_HELD])
def test_the_search_against_scikit_learn(name, most_held, monkeypatch):
    monkeypatch.setattr(regression, "MOST_HELD", most_held)
    if name != "equal to seven digits":  # the others must not need the direct route
        monkeypatch.delattr(pooled, "loo_path")
    x = designs()[name]
    rng = np.random.default_rng(1)
    y = x @ rng.standard_normal((x.shape[1], N_OUTPUTS)) / np.sqrt(x.var(axis=0).sum())
    y += rng.standard_normal(y.shape)
    fit = lib.leave_one_out(x, y)
    peer = RidgeCV(fit.penalty, store_cv_results=True).fit(x.astype(float), y)
    assert_allclose(fit.loo_error, peer.cv_results_.mean(axis=(0, 1)), 1e-8)
    assert_allclose(fit.output_errors.T, peer.cv_results_.mean(axis=0), 1e-8)
