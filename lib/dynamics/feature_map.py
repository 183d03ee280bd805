"""A feature map Φ and a signal f: how to make them, check them and read their spectrum."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .. import checks
from ..checks import Array
from ..numerics.failures import factorises
from ..spectrum import Spectrum
from ..theory.modes import Modes, exact_modes

MAX_MAP = 25_000_000  # entries of Φ
# A zero eigenvalue stays zero, but the least positive one grows exponentially. So a mode that a run
# did not start with counts only above this share of the largest singular value: that is more than
# the round-off of a million steps.
NEW_MODE = 1e-11
ROUND_OFFS = 2  # how many of them, in each entry, a given map may be off by
QUICK_CONDITION = 1e7  # of ΦΦᵀ, up to which its eigenvectors keep 8 digits
SVD_WORK = 5  # multiplications for each M²D, roughly


class Task(NamedTuple):
    """What stays fixed while the features move."""

    signal: Array  # f; for several outputs, a row for each
    noise: float
    least_rank: int  # that of the map at the start


class Frame(NamedTuple):
    """Φ = left · diag(singular) · right, and f = along · right + across."""

    left: Array
    singular: Array
    right: Array
    along: Array
    across: Array
    modes: Modes


def initial_map(spectrum: Spectrum, dimension: int) -> tuple[Array, Array]:
    """A diagonal feature map, of shape (M, D), and a signal, of shape (D,), with this spectrum.

    The modes are in the order of `spectrum.per_mode()`. The transverse power lies on the next axis.
    """
    checks.instance("spectrum", spectrum, Spectrum)
    dimension = checks.count("dimension", dimension)
    checks.within_limit("dimension × modes of spectrum", dimension * spectrum.n_features, MAX_MAP)
    eigenvalues, power = spectrum.per_mode()
    if spectrum.transverse:
        power = np.append(power, spectrum.transverse)
    if dimension < len(power):
        reason = " and one direction for its transverse power" if spectrum.transverse else ""
        raise ValueError(
            f"dimension must be at least {len(power)}, to hold the spectrum's "
            f"{len(eigenvalues)} modes{reason}, not {dimension}"
        )
    feature_map = np.sqrt(eigenvalues)[:, None] * np.eye(len(eigenvalues), dimension)
    return feature_map, np.pad(np.sqrt(power), (0, dimension - len(power)))


def start_of(spectrum: Spectrum, dimension: int) -> tuple[Array, Task]:
    """`initial_map`, with all that a run needs to know of the spectrum."""
    feature_map, signal = initial_map(spectrum, dimension)
    return feature_map, Task(signal, spectrum.noise, int(feature_map.any(axis=1).sum()))


def checked_map(feature_map: ArrayLike, signal: ArrayLike) -> tuple[Array, Array]:
    """Φ of shape (M, D), and f of shape (D,)."""
    feature_map = checks.real("feature_map", feature_map)
    signal = checks.vector("signal", checks.real("signal", signal))
    if feature_map.shape[1:] != signal.shape:
        raise ValueError(
            f"feature_map has shape {feature_map.shape}, but signal needs (M, {len(signal)})"
        )
    checks.within_limit("feature_map", feature_map.size, MAX_MAP)
    if max(abs(feature_map).max(), abs(signal).max()) > checks.MAX_SQUARABLE:
        raise ValueError("the squares of feature_map or signal leave the range of float64")
    return feature_map, signal


def work_of_a_frame(shape: tuple[int, ...]) -> float:
    """The multiplications in a singular value decomposition of a map."""
    return SVD_WORK * min(shape) ** 2 * max(shape)


@factorises
def given_frame(feature_map: Array, signal: Array, noise: float, precision: float) -> Frame:
    """The frame of a map that is known to a relative `precision`, without its modes of round-off.

    The rank is that of the rows scaled to one size, so a feature in small units is no round-off.
    """
    left, singular, right = np.linalg.svd(feature_map, full_matrices=False)
    tolerance = ROUND_OFFS * precision
    rank = len(singular)
    if singular[-1] <= tolerance * np.sqrt(feature_map.size) * singular[0]:
        sizes = abs(feature_map).max(axis=1, keepdims=True)
        scaled = feature_map / np.where(sizes > 0, sizes, 1.0)
        rank = int(np.linalg.matrix_rank(scaled, tolerance * np.linalg.norm(scaled)))
    return _frame(left[:, :rank], singular[:rank], right[:rank], signal, noise)


@factorises
def frame_of(feature_map: Array, task: Task) -> Frame:
    """The frame of a map along a run. Nothing is checked."""
    left, singular, right = np.linalg.svd(feature_map, full_matrices=False)
    rank = max(task.least_rank, int(np.count_nonzero(singular > NEW_MODE * singular[0])))
    return _frame(left[:, :rank], singular[:rank], right[:rank], task.signal, task.noise)


@factorises
def quick_frame_of(feature_map: Array, task: Task) -> Frame:
    """`frame_of` to 8 digits, from ΦΦᵀ where that will do."""
    eigenvalues, left = np.linalg.eigh(feature_map @ feature_map.T)
    if not QUICK_CONDITION * eigenvalues[0] > eigenvalues[-1]:
        return frame_of(feature_map, task)
    singular = np.sqrt(eigenvalues)
    right = (left / singular).T @ feature_map
    return _frame(left, singular, right, task.signal, task.noise)


def _frame(left: Array, singular: Array, right: Array, signal: Array, noise: float) -> Frame:
    along = signal @ right.T
    across = signal - along @ right
    across -= (across @ right.T) @ right  # Λ multiplies what round-off leaves within the span
    transverse = float(np.vdot(across, across))
    power = along**2 if signal.ndim == 1 else np.sum(along**2, axis=0)
    modes = exact_modes(singular**2, np.ones_like(singular), power, transverse, noise)
    modes = modes._replace(n_null=len(left) - modes.rank)
    return Frame(left, singular, right, along, across, modes)
