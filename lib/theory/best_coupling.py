"""The coupling with the least test error."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from .. import checks
from ..checks import Array
from ..spectrum import Spectrum
from .errors import mean_field
from .modes import Modes, blockwise, modes_of
from .norms import equal_norms

MAX_SIZES = 100_000


def best_coupling(spectrum: Spectrum, n_samples: ArrayLike) -> Array:
    """The :math:`\\alpha` that minimises the test error; see :doc:`/book/1-ridge/double-descent`.

    The result has the shape of `n_samples`. It is the best of all local minima, for equal sample
    norms, and is infinite where no ridge helps.
    """
    from scipy.optimize.elementwise import find_root  # here, to keep `import lib` quick

    modes = modes_of(spectrum)
    sizes = checks.positive("n_samples", n_samples)
    checks.within_limit("n_samples", sizes.size, MAX_SIZES)
    if not modes.power.any():
        raise ValueError("spectrum has no power on a positive eigenvalue, so no coupling is best")

    def rise(log_coupling: Array, n: Array) -> Array:
        return blockwise(partial(_rise, modes), len(modes.eigenvalues), log_coupling, n)[0]

    n = sizes.ravel()
    grid = _log_couplings(modes, n)
    rising = rise(grid, n[:, None]) > 0
    row, column = np.nonzero(~rising[:, :-1] & rising[:, 1:])
    best = np.full(len(n), np.inf)
    if row.size:
        root = find_root(rise, (grid[column], grid[column + 1]), args=(n[row],))
        # Round-off can undo a change of sign, but only where the grid point is itself the root.
        minima = np.exp(np.where(root.success, root.x, grid[column]))
        errors = mean_field(modes, n[row], minima).test_error
        least = mean_field(modes, n, np.inf).test_error.copy()
        np.minimum.at(least, row, errors)
        best[row[errors == least[row]]] = minima[errors == least[row]]
    return best.reshape(sizes.shape)[()]


def _log_couplings(modes: Modes, n: Array) -> Array:
    """A grid from where the error surely falls to where it has reached its limit."""
    c, signal = modes.eigenvalues, modes.power.sum()
    floor, top = modes.transverse + modes.noise, c.max()
    # For a weak coupling E = E₀ − 2α Σ m c + α² E₀ Σ c²/N.
    weak = (
        n.min() * (modes.power @ (c / top)) / ((signal + floor) * (modes.counts @ (c / top) ** 2))
    )
    low = np.log(min(weak, 1.0) / top) - 5
    high = np.log(max(n.max(), 1.0) / c.min()) + np.log1p(signal / floor if floor else 1e16) + 20
    return np.arange(low, high, 0.25)


def _rise(modes: Modes, log_coupling: Array, n: Array) -> tuple[Array]:
    """A number with the sign of dE/dα, which is that of E Σ y(1 − y)²/N − Σ m y²(1 − y)."""
    point, gains = equal_norms(modes, n, np.exp(-log_coupling))
    missed, bend = point.missed, point.missed * point.learned
    error = (modes.transverse + modes.noise + missed**2 @ modes.power) / gains.gap
    cost, gain = error * ((bend * point.learned) @ modes.counts) / n, (bend * missed) @ modes.power
    return ((cost - gain) / (cost + gain + np.finfo(float).tiny),)
