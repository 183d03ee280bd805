import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge

import lib
from tests.support import FIVE_LEVELS


@pytest.mark.parametrize("n", [30, 300])
def test_against_scikit_learn(n):
    features, targets = lib.draw_samples(FIVE_LEVELS, n, rng=3)
    fit = Ridge(alpha=n / 10, fit_intercept=False).fit(features, targets)
    train = np.mean((fit.predict(features) - targets) ** 2)
    new_features, new_targets = lib.draw_samples(FIVE_LEVELS, 100_000, rng=4)

    measured = lib.simulate_ridge(FIVE_LEVELS, n, 10, rng=3)
    assert_allclose(measured.train_error, train)
    assert_allclose(measured.loss, fit.coef_ @ fit.coef_ / 2 + 10 * train / 2)
    held_out = np.mean((fit.predict(new_features) - new_targets) ** 2)
    assert_allclose(measured.test_error, held_out, rtol=4 * np.sqrt(2 / 100_000))


def test_features_that_are_all_zero_learn_nothing():
    measured = lib.simulate_ridge(lib.Spectrum([0, 0], 1, noise=0.5), 10, [1, np.inf], rng=0)
    assert_allclose(measured.test_error, 2.5)
