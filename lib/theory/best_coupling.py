"""The coupling with the least test error.

The error can have several minima. A scan in Λ brackets them all: there α is explicit, and the sums
over the modes serve every size. Each is then refined in α, which still moves where Λ saturates.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import checks
from ..checks import Array
from ..numerics.blocks import blockwise
from ..numerics.progress import progress
from ..spectrum import Spectrum
from .compression import modes_of
from .errors import checked_width, mean_field, mean_field_at_width
from .fixed_point import FixedPoint, fixed_points_at, margin_at, ridge_test_error, solve_fixed_point
from .modes import Modes
from .width import AtWidth, at_width, solve_at_width

MAX_SIZES = 100_000
SIZES_AT_ONCE = 500  # enough to share the root search's overhead, and to keep the grid small

# The scan, in ln Λ. The error is a smooth function of it, whose minima are further apart.
GRID_STEP = 0.25
GRID_BELOW = 5.0  # the minimum of the expansion for a weak coupling
GRID_ABOVE = 20.0  # the coupling at which the last mode is learned


class _Brackets(NamedTuple):
    """An interval of ln α around each local minimum."""

    point: NDArray[np.intp]  # the place of the size to which it belongs
    low: Array
    high: Array


def best_coupling(
    spectrum: Spectrum, n_samples: ArrayLike, *, width: ArrayLike | None = None
) -> Array:
    """The :math:`\\alpha` that minimises the test error; see :doc:`/book/1-ridge/double-descent`.

    It is the best of all local minima, for equal sample norms, and is infinite where no ridge
    helps. `width` is as in `ridge_theory`, and the result has its common shape with `n_samples`.
    """
    modes = modes_of(spectrum)
    sizes = checks.positive("n_samples", n_samples)
    axes = [sizes] if width is None else [sizes, checked_width(width, None, n_samples=sizes)]
    points = np.broadcast_arrays(*axes)
    checks.within_limit("the grid of n_samples and width", points[0].size, MAX_SIZES)
    if not modes.power.any():
        raise ValueError("spectrum has no power on a positive eigenvalue, so no coupling is best")
    n_parts = 1 + points[0].size // SIZES_AT_ONCE
    parts = np.array_split(np.reshape(points, (len(axes), -1)), n_parts, axis=1)
    best = [best_couplings_of(modes, *part) for part in progress(parts, n_parts, "block")]
    return np.concatenate(best).reshape(points[0].shape)[()]


def best_couplings_of(modes: Modes, n_samples: Array, width: Array | None = None) -> Array:
    """`best_coupling` on modes, for vectors of sizes. Nothing is checked."""

    def test_error(points: Any, coupling: Array) -> Array:
        if width is None:
            return mean_field(modes, n_samples[points], coupling).test_error
        return mean_field_at_width(modes, n_samples[points], coupling, width[points]).test_error

    sizes = np.array([n_samples] if width is None else [n_samples, width])
    brackets = _brackets(modes, sizes)
    point = brackets.point
    best = np.full(len(n_samples), np.inf)
    if not point.size:
        return best
    minima = _minima(modes, sizes[:, point], brackets)
    errors = test_error(point, minima)
    least = test_error(slice(None), best)
    np.minimum.at(least, point, errors)
    wins = errors == least[point]
    best[point[wins]] = minima[wins]
    return best


def _brackets(modes: Modes, sizes: Array) -> _Brackets:
    """Where the error turns from falling to rising. `sizes` has a row for N, and any for M."""
    grid = _grid(modes, *sizes)
    with np.errstate(all="ignore"):  # what lies beyond the reach of any coupling is replaced
        log_coupling, rise = _scan(modes, grid, *sizes[..., None])
    reached = log_coupling < grid[-1]
    log_coupling = np.where(reached, log_coupling, grid[-1])
    rising = np.where(reached, rise, _rise(modes, grid[-1:], *sizes)[:, None]) > 0
    point, before = np.nonzero(~rising[:, :-1] & rising[:, 1:])
    return _Brackets(point, log_coupling[point, before], log_coupling[point, before + 1])


def _minima(modes: Modes, sizes: Array, brackets: _Brackets) -> Array:
    """The α within each bracket at which the error is flat."""
    from scipy.optimize.elementwise import find_root  # here, to keep `import lib` quick

    root = find_root(partial(_rise, modes), (brackets.low, brackets.high), args=tuple(sizes))
    # Round-off can undo a change of sign, but only where an end is itself the root.
    flatter_end = np.where(np.less(*np.abs(root.f_bracket)), *root.bracket)
    return np.exp(np.where(root.success, root.x, flatter_end))


def _grid(modes: Modes, n_samples: Array, width: Array | float = np.inf) -> Array:
    """Values of ln Λ, from where the error surely falls to where it has reached its limit."""
    top = modes.eigenvalues.max()
    c = modes.eigenvalues / top
    within_reach = modes.power.sum()
    # For a weak coupling E = E₀ − 2α Σ m c + α² E₀ Σ c²/N. Random features add (Σ c)²/M to Σ c².
    squares = modes.counts @ c**2 + (modes.counts @ c) ** 2 / np.min(width)
    untrained_error = within_reach + modes.floor
    weak_minimum = n_samples.min() * (modes.power @ c) / (untrained_error * squares)
    weak_end = np.minimum(n_samples, width).min() / (modes.counts @ c)  # far below it, Λ is α
    low = np.log(min(weak_minimum, weak_end, 1.0) / top)
    signal_to_noise = within_reach / modes.floor if modes.floor else 1 / np.finfo(float).eps
    high = np.log(max(n_samples.max(), 1.0) / modes.eigenvalues.min()) + np.log1p(signal_to_noise)
    return np.arange(low - GRID_BELOW, high + GRID_ABOVE, GRID_STEP)


def _scan(
    modes: Modes, grid: Array, n_samples: Array, width: Array | None = None
) -> tuple[Array, Array]:
    """ln α and `_rise` at each ln Λ. Where no coupling gives that Λ, the first is NaN or ∞."""
    smaller = n_samples if width is None else np.minimum(n_samples, width)
    point = fixed_points_at(modes, smaller, np.exp(-grid))
    if width is None:
        return grid - np.log(point.relative_coupling), _rise_at(modes, point, n_samples)
    solved = at_width(modes, point, n_samples, width)
    log_coupling = grid - np.log(solved.spare_samples) - np.log(solved.spare_width)
    return log_coupling, _rise_at_width(modes, solved, n_samples)


def _rise(modes: Modes, log_coupling: Array, *sizes: Array) -> Array:
    """A number between −1 and 1, with the sign of dE/dα."""

    def of_block(ridge: Array, n_samples: Array, width: Array | None = None) -> tuple[Array]:
        if width is None:
            return (_rise_at(modes, solve_fixed_point(modes, n_samples, ridge), n_samples),)
        return (_rise_at_width(modes, solve_at_width(modes, n_samples, width, ridge), n_samples),)

    return blockwise(of_block, len(modes.eigenvalues), np.exp(-log_coupling), *sizes)[0]


def _rise_at(modes: Modes, point: FixedPoint, n_samples: Array) -> Array:
    """dE/dα has the sign of E Σ y(1 − y)²/N − Σ m y²(1 − y)."""
    mu_2 = point.missed**2 @ modes.power
    test_error = ridge_test_error(modes.floor, mu_2, margin_at(point, modes, n_samples))
    bend = point.missed * point.learned
    more_variance = test_error * ((bend * point.learned) @ modes.counts) / n_samples
    less_bias = (bend * point.missed) @ modes.power
    return _balance(more_variance, less_bias)


def _rise_at_width(modes: Modes, solved: AtWidth, n_samples: Array) -> Array:
    """The same for the error of `width.py`, in which χ moves with the coupling too."""
    point = solved.point
    chi = solved.chi
    bend = point.missed * point.learned
    steep_sum = (bend * point.learned) @ modes.counts
    freedom_rate = chi**2 * steep_sum + solved.one_less_chi * solved.bend_sum
    more_variance = solved.test_error * freedom_rate / n_samples
    through_chi = solved.one_less_chi * (bend @ modes.power) * steep_sum / solved.bend_sum
    less_bias = chi * ((bend * point.missed) @ modes.power + through_chi)
    return _balance(more_variance, less_bias)


def _balance(more_variance: Array, less_bias: Array) -> Array:
    return (more_variance - less_bias) / (more_variance + less_bias + np.finfo(float).tiny)
