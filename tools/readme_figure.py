"""Draw the README's picture: `python tools/readme_figure.py`."""

from pathlib import Path

import numpy as np

import lib
from lib import display

spectrum = lib.Spectrum(np.geomspace(0.01, 1, 5), 0.08, multiplicity=20, transverse=0.5, noise=0.1)
flow = lib.free_flow(spectrum, n_samples=200, coupling=10, times=np.geomspace(1e-3, 100, 101))
display.use_style()
figure = display.spectral_flow(flow, 0.03)
figure.savefig(Path(__file__).parents[1] / "book/_static/spectral-flow.png", dpi=150)
