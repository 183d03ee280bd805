import numpy as np
import pytest
from numpy.testing import assert_allclose

import lib
from lib.dynamics.velocity import frame_of, initial_map
from tests.dynamics.matrix_flow import describe


@pytest.mark.parametrize(("shape", "n"), [((4, 7), 3), ((4, 7), 12), ((6, 3), 5), ((3, 3), 3)])
def test_velocity_is_minus_the_gradient_of_the_loss(shape, n):
    rng = np.random.default_rng(0)
    phi, signal = rng.normal(size=shape), rng.normal(size=shape[1])
    steps = 1e-5 * np.eye(phi.size).reshape(-1, *shape)
    losses = [[describe(phi + s * h, signal, 0.1, n, 2.0)[-1] for h in steps] for s in (-1, 1)]
    velocity = lib.free_velocity(phi, signal, n, 2.0, 0.1)
    assert_allclose(velocity.ravel(), np.subtract(*losses) / 2e-5, atol=1e-8)


def test_initial_map_has_the_spectrum():
    spectrum = lib.Spectrum([1, 0, 4], [0.2, 0.3, 0.1], multiplicity=[2, 1, 1], transverse=0.5)
    modes = frame_of(*initial_map(spectrum, 6), 0.0).modes
    assert_allclose([modes.eigenvalues, modes.power], [[4, 1, 1], [0.1, 0.1, 0.1]])
    assert_allclose([modes.n_null, modes.transverse], [1, 0.8])
    for dimension in 4, 10**9:
        with pytest.raises(ValueError, match="dimension"):
            initial_map(spectrum, dimension)


@pytest.mark.parametrize(
    ("name", "value"),
    [("feature_map", [1, 2]), ("signal", [1]), ("signal", [1, np.nan]), ("noise", -1)],
)
def test_bad_arguments_are_named(name, value):
    arguments = {"feature_map": [[1, 2]], "signal": [1, 0], "n_samples": 2, "coupling": 1}
    with pytest.raises(ValueError, match=name):
        lib.free_velocity(**arguments | {name: value})
