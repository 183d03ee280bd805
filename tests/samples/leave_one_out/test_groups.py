"""Leaving out whole groups, against refits."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict

import lib
from lib.samples.leave_one_out import search
from tests.samples.leave_one_out.exact_refits import refits
from tests.samples.leave_one_out.test_leave_one_out_exact import hard_features


def check(x, y, groups, penalties=(0, 1e-8, 1), **options):
    weights = options.get("weights", np.ones(len(x)))
    for penalty in penalties:
        coupling = len(x) / penalty if penalty else np.inf
        fit = lib.leave_one_out(x, y, coupling, groups=groups, **options)
        exact = refits(x, y, coupling, groups=groups, **options)
        assert_allclose(fit.residuals, exact, 1e-7, 1e-7 * np.median(abs(exact)))
        assert_allclose(fit.loo_error, np.mean(weights[:, None] * exact**2), 1e-7)


@pytest.mark.parametrize("name", hard_features())
@pytest.mark.parametrize("intercept", [False, True])
def test_hard_features(name, intercept):
    x = hard_features()[name]
    y = np.random.default_rng(1).standard_normal((len(x), 1))
    check(x, y, np.arange(len(x)) // 3, intercept=intercept)


@settings(max_examples=100)
@given(st.integers(4, 24), st.integers(1, 12), st.integers(0, 2**32))
def test_any_groups_and_weights(n, m, seed):
    rng = np.random.default_rng(seed)
    x, y = rng.standard_normal((n, m)), rng.standard_normal((n, 2))
    groups = np.r_[0, 1, rng.integers(rng.integers(2, n), size=n - 2)]
    if rng.random() < 0.3:  # a feature that one group has to itself
        x = np.c_[x, groups == 0]
    weights = rng.uniform(0.1, 10, n)
    weights[2:][rng.random(n - 2) < 0.1] = 0
    check(x, y, groups, intercept=bool(rng.random() < 0.5), weights=weights)


@pytest.mark.parametrize(
    ("n", "m", "size"), [(600, 4, 20), (600, 80, 5), (200, 300, 4), (900, 60, 300)]
)
def test_a_path_at_size_against_scikit_learn(n, m, size):
    rng = np.random.default_rng(0)
    x, y = rng.standard_normal((n, m)), rng.standard_normal((n, 3))
    groups = rng.permutation([f"subject {s // size}" for s in range(n)])
    fit = lib.leave_one_out(x, y, groups=groups)
    for k in 0, len(fit.penalty) // 2, -1:
        model = Ridge(fit.penalty[k], solver="svd" if m > n else "auto")
        predicted = cross_val_predict(model, x, y, groups=groups, cv=LeaveOneGroupOut())
        assert_allclose(fit.residuals[k], y - predicted, 1e-7, 1e-7)


def test_similar_rows_no_longer_give_their_subject_away():
    rng = np.random.default_rng(0)

    def subjects(count):
        centres = rng.standard_normal((count, 100))
        subject = np.repeat(np.arange(count), 5)
        y = (centres[:, 0] + 1.5 * rng.standard_normal(count))[subject]
        return centres[subject] + 0.1 * rng.standard_normal((5 * count, 100)), y, subject

    x, y, subject = subjects(60)
    new_x, new_y, _ = subjects(2000)
    fit = lib.leave_one_out(x, y, groups=subject)
    truth = np.mean((fit.predict(new_x) - new_y) ** 2)
    assert fit.best_error == pytest.approx(truth, rel=3 * np.sqrt(2 / 60))
    assert lib.leave_one_out(x, y).best_error < truth / 10


@pytest.mark.parametrize("groups", [[1, 1, 1], [1, 2], [1, None, 2], [1, np.nan, 2], np.eye(3)])
def test_bad_groups_are_named(groups):
    with pytest.raises(ValueError, match="groups"):
        lib.leave_one_out([1, 2, 4], [1, 0, 2], groups=groups)


def test_rare_features_cost_the_search_no_refit(monkeypatch):
    rng = np.random.default_rng(0)
    x = np.c_[rng.standard_normal((300, 100)), np.eye(300)[:, :20]]
    y = x[:, :100].sum(axis=1) + 10 * rng.standard_normal(300)
    groups = np.arange(300) % 30
    dense = lib.leave_one_out(x, y, np.geomspace(1e-4, 1e12, 161), groups=groups)
    monkeypatch.setattr(search, "CHEAP_REFIT", 0)
    monkeypatch.delattr("lib.samples.leave_one_out.groups.Groups._refit")
    assert lib.leave_one_out(x, y, groups=groups).best_error < 1.0001 * dense.best_error


@pytest.mark.parametrize("n_small", [1, 110])
def test_the_search_goes_on_past_a_first_minimum_to_features_in_small_units(n_small, monkeypatch):
    monkeypatch.setattr(search, "CHEAP_REFIT", 0)
    rng = np.random.default_rng(0)
    x, small = rng.standard_normal((200, 40)), rng.standard_normal((200, n_small))
    y = 0.1 * x.sum(axis=1) + 2 * small.sum(axis=1) / n_small**0.5 + 0.1 * rng.standard_normal(200)
    x, groups = np.c_[x, 1e-6 * small], np.arange(200) % 20
    least_squares = lib.leave_one_out(x, y, np.inf, groups=groups).best_error
    assert lib.leave_one_out(x, y, groups=groups).best_error < 1.001 * least_squares < 0.1
