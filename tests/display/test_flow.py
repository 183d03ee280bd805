import io

import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpy.testing import assert_allclose

import lib
from lib import display
from tests.support import FIVE_LEVELS

TIMES = np.geomspace(1e-3, 10, 20)


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def test_the_picture_shows_the_state_at_its_time():
    flow = lib.free_flow(FIVE_LEVELS, 200, 10, TIMES)
    history, snapshot = display.spectral_flow(flow, 0.03).axes
    now, discs = flow.spectrum_at(0.03), snapshot.collections[1]
    assert_allclose(discs.get_offsets()[:-1, 1], now.eigenvalues)
    shares = discs.get_sizes() / discs.get_sizes().sum()
    assert_allclose(shares, np.append(now.power, now.transverse) / 0.9)
    ends = np.array([line.get_ydata()[-1] for line in history.lines])
    assert np.isin(flow.spectrum_at(TIMES[-1]).eigenvalues, ends).all()
    arrows = np.array([patch.get_path().vertices[[0, -1], 1] for patch in snapshot.patches])
    assert len(arrows) > 5 and (arrows[:, 1] > arrows[:, 0]).all()


@pytest.mark.parametrize("flow", [lib.free_flow, lib.level_flow])
@pytest.mark.parametrize(
    "spectrum",
    [lib.Spectrum(2, 1), lib.Spectrum([0, 1e-9, 1], [1, 0, 1], multiplicity=2), lib.Spectrum(1, 0)],
)
def test_unusual_spectra_are_drawn(flow, spectrum):
    figure = display.spectral_flow(flow(spectrum, 3, 10, np.append(0, TIMES)), 0)
    figure.savefig(io.BytesIO(), format="raw", dpi=30)
    low, high = figure.axes[0].get_ylim()
    assert 0 < low < spectrum.eigenvalues[-1] < high


def test_a_run_on_a_pool_is_drawn_without_currents():
    rng = np.random.default_rng(0)
    flow = lib.pool_flow(rng.normal(size=(30, 5)), np.arange(30) % 3, 20, 10, TIMES, classes=True)
    _, snapshot = display.spectral_flow(flow, TIMES[9]).axes
    discs = snapshot.collections[1]
    assert_allclose(discs.get_offsets()[:-1, 1], flow.eigenvalues[9, ::-1])
    powers = np.append(flow.power[9, ::-1], flow.transverse[9])
    assert_allclose(discs.get_sizes() / discs.get_sizes().sum(), powers / (2 / 9))
    assert not snapshot.patches


def test_bad_arguments_are_named():
    for trajectory in FIVE_LEVELS, lib.free_flow(FIVE_LEVELS, 200, 10, [0, 1]):
        with pytest.raises((TypeError, ValueError), match="trajectory"):
            display.spectral_flow(trajectory, 1)
    with pytest.raises(ValueError, match="time"):
        display.spectral_flow(lib.free_flow(FIVE_LEVELS, 200, 10, TIMES), -1)


def test_the_axis_label_stays_on_the_figure_beside_small_eigenvalues():
    spectrum = lib.Spectrum([1e-4, 1e-2], power=[0.2, 0.2], multiplicity=20, transverse=0.5)
    figure = display.spectral_flow(lib.free_flow(spectrum, 100, 10, np.geomspace(1e-6, 1e-3)), 1e-3)
    figure.canvas.draw()
    assert figure.axes[0].yaxis.label.get_window_extent().x0 >= 0
