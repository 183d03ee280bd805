import numpy as np
import pytest
from matplotlib.contour import ContourSet
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

import lib
from lib import display

pytestmark = pytest.mark.filterwarnings("error")


def drawn(system):
    ax = Figure().subplots()
    assert display.phase_portrait(ax, system) is ax
    ax.figure.draw_without_rendering()
    return ax


def test_what_is_drawn_is_what_the_system_gives():
    system = lib.TwoLevels(0.5, 10, 100, 0.1, 0.3)
    ax = drawn(system)
    lines = {line.get_label(): line.get_xydata() for line in ax.lines}
    for point in system.fixed_points():
        assert list(point[:2]) in lines[point.kind].tolist()
    errors, *nullclines = (c for c in ax.collections if isinstance(c, ContourSet))
    for level, path in zip(errors.levels, errors.get_paths(), strict=True):
        assert_allclose(system.field(*path.vertices.T).test_error, level, 0.01)
    for axis, nullcline in enumerate(nullclines):
        rates = system.field(*nullcline.get_paths()[0].vertices.T).rates
        assert np.mean(abs(rates[axis]) < 0.01 * abs(rates[1 - axis])) > 0.8
    for axis, label in enumerate([r"$\dot y_1 = 0$", r"$\dot y_2 = 0$"]):
        middles = lines[label].reshape(-1, 3, 2)[:, :2].mean(axis=1)
        assert len(middles) == 2
        assert_allclose(system.field(*middles.T).rates[axis], 0, atol=1e-20)


@pytest.mark.parametrize("ratio", [1e-4, 0.3, 1, 1e6])
@pytest.mark.parametrize("noise", [0, 0.999])
def test_extreme_systems_are_drawn_without_a_warning(ratio, noise):
    for system in lib.OneLevel(ratio, 1e-200, 1e6, noise), lib.TwoLevels(ratio, 1, 9, noise, 0.3):
        ax = drawn(system)
        assert ax.get_xlim()[0] < system.corners()[:, 0].min() and ax.patches[2:]


def test_bad_input_is_named():
    with pytest.raises(TypeError, match="ax"):
        display.phase_portrait(None, lib.OneLevel(2, 10, 100, 0))
    with pytest.raises(TypeError, match="system"):
        display.phase_portrait(Figure().subplots(), "one level")
