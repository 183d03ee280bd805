import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import lib
from tests.support import FIVE_LEVELS


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_an_eigensolvers_round_off_is_zero(dtype):
    rows = np.random.default_rng(0).normal(size=(5, 40)).astype(dtype)
    eigenvalues = np.linalg.eigvalsh(rows.T @ rows)
    assert eigenvalues.min() < 0
    assert_array_equal(lib.Spectrum(eigenvalues, 1).eigenvalues, np.maximum(eigenvalues, 0))


def test_so_is_that_of_a_subtraction():
    spectrum = lib.Spectrum([1, 2], [0.3, -1e-18], transverse=0.3 - (0.1 + 0.2))
    assert spectrum.power[1] == spectrum.transverse == 0


def test_a_negative_eigenvalue_is_not_round_off():
    with pytest.raises(ValueError, match="eigenvalues"):
        lib.Spectrum([1, -1e-9], 1)


def test_it_keeps_its_own_read_only_copy():
    values = np.array([1.0, 2.0])
    spectrum = lib.Spectrum(values, values, multiplicity=values)
    values[0] = 9
    for kept in spectrum, pickle.loads(pickle.dumps(spectrum)):
        for array in kept.eigenvalues, kept.power, kept.multiplicity:
            assert array[0] == 1 and not array.flags.writeable
        with pytest.raises(AttributeError):
            kept.noise = 1


def test_ties_merge():
    merged = lib.Spectrum([2, 1, 2], [1, 2, 3], multiplicity=[1, 1, 4]).merged()
    assert_array_equal(
        [merged.eigenvalues, merged.power, merged.multiplicity], [[1, 2], [2, 4], [1, 5]]
    )


def test_signal_to_noise():
    assert_allclose(FIVE_LEVELS.signal_to_noise, 0.4 / 0.6)
    assert lib.Spectrum([0, 1], [1, 3], noise=1).signal_to_noise == 1.5


def test_a_short_repr():
    assert len(repr(lib.Spectrum(np.arange(1000), 1))) < 100
