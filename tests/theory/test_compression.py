import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import brentq

import lib


@pytest.mark.parametrize("n_samples", [3, 500, 30_000, 1e6])
def test_a_shuffled_spectrum_with_crowded_sparse_and_null_levels_has_the_plain_sums(n_samples):
    rng = np.random.default_rng(0)
    c = rng.permutation(np.r_[rng.lognormal(0, 2, 20_000), 1e7, 2e7, 1e-9, np.zeros(5)])
    power = rng.random(len(c)) / len(c)
    counts = rng.uniform(0.5, 3, len(c))

    def mismatch(x):
        return x / 10 - 1 + counts @ (x * c / (1 + x * c)) / n_samples

    y = 1 / (1 + brentq(mismatch, 0, 10, xtol=1e-30) * c)
    expected = (0.1 + power @ y**2) / (1 - counts @ (1 - y) ** 2 / n_samples)
    spectrum = lib.Spectrum(c, power, multiplicity=counts, noise=0.1)
    assert_allclose(lib.ridge_theory(spectrum, n_samples, 10).test_error, expected, rtol=1e-10)
