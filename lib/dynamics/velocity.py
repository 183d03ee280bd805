"""The free flow in matrix form: a feature map Φ, a signal f, and the velocity V."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .. import checks
from ..checks import Array
from ..spectrum import Spectrum
from ..theory.errors import mean_field
from ..theory.modes import Modes, exact_modes

MAX_MAP = 25_000_000  # entries of Φ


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


def frame_of(feature_map: Array, signal: Array, noise: float, quick: bool = False) -> Frame:
    """The singular frame of a map, and its modes; if `quick`, to 8 digits. Nothing is checked."""
    if quick and (gram := np.linalg.eigh(feature_map @ feature_map.T))[0][0] > 1e-7 * gram[0][-1]:
        left, singular = gram.eigenvectors, np.sqrt(gram.eigenvalues)
        right = (left / singular).T @ feature_map
    else:
        left, singular, right = np.linalg.svd(feature_map, full_matrices=False)
    rank = np.count_nonzero(feature_map.any(axis=1))  # a row of zeros is an exact zero eigenvalue
    left, singular, right = left[:, :rank], singular[:rank], right[:rank]
    along = right @ signal
    across = signal - along @ right
    eigenvalues, power = np.zeros((2, len(feature_map)))
    eigenvalues[: len(along)], power[: len(along)] = singular**2, along**2
    modes = exact_modes(eigenvalues, np.ones_like(power), power, float(across @ across), noise)
    return Frame(left, singular, right, along, across, modes)


def velocity_in(frame: Frame, n_samples: float, coupling: float) -> Array:
    """`free_velocity` in a frame that is already known."""
    errors = mean_field(frame.modes, n_samples, coupling)
    gain = 1 / (1 / errors.effective_coupling + frame.singular**2)  # Λy
    residual = errors.effective_coupling * frame.across + (gain * frame.along) @ frame.right  # ΛRf
    spread = (errors.test_error / n_samples * gain)[:, None] * frame.right
    return (frame.left * (frame.singular * gain)) @ (np.outer(frame.along, residual) + spread)


def free_velocity(
    feature_map: ArrayLike, signal: ArrayLike, n_samples: float, coupling: float, noise: float = 0.0
) -> Array:
    """Minus the gradient of the asymptotic loss; see :doc:`/book/3-free-dynamics/gradient`.

    :math:`V = \\Lambda^2 \\Phi R\\,(ff^\\top + E_\\text{test}/N)\\,R`, with
    :math:`R = (I + \\Lambda\\Phi^\\top\\Phi)^{-1}`. The result and `feature_map` have the shape
    (M, D), `signal` has the shape (D,), and `noise` is :math:`\\sigma^2`.
    """
    phi = checks.real("feature_map", feature_map)
    f = checks.vector("signal", checks.real("signal", signal))
    if phi.shape[1:] != f.shape:
        raise ValueError(f"feature_map has shape {phi.shape}, but signal needs (M, {len(f)})")
    checks.within_limit("feature_map", phi.size, MAX_MAP)
    n, alpha = checks.number("n_samples", n_samples), checks.number("coupling", coupling)
    return velocity_in(frame_of(phi, f, checks.number("noise", noise, zero=True)), n, alpha)
