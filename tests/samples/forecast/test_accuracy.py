import numpy as np
import pytest
from scipy.special import softmax

from lib.samples.forecast.accuracy import SOFTNESS, _error_rate, _Shape


@pytest.mark.parametrize("n_classes", [2, 7])
def test_the_error_rate_is_that_of_a_plain_softmax(n_classes):
    rng = np.random.default_rng(0)
    one_hot = np.eye(n_classes)[rng.integers(n_classes, size=200)]
    shares = one_hot.mean(axis=0)
    scatter = rng.standard_t(4, one_hot.shape)
    shape = _Shape(one_hot - shares, shares, shares - shares.mean(), scatter, 1.0)
    separation = np.array([0, 0.3, 3, 30, 1e10])[:, None]
    size = np.array([1e-10, 0.01, 1])

    outputs = shape.base / size[:, None, None] + separation[..., None, None] * shape.classes
    wrong = softmax((outputs + scatter) / SOFTNESS, axis=-1) * (1 - one_hot)
    expected = wrong.sum(axis=-1).mean(axis=-1)
    assert _error_rate(shape, separation, size) == pytest.approx(expected, rel=1e-9)
