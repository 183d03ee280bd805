"""The limiting density of the sample covariance's eigenvalues."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import checks
from ..checks import Array
from ..spectrum import Spectrum
from .modes import Modes, blockwise, exact_modes

MAX_TERMS = 1_000_000_000


def sample_density(spectrum: Spectrum, n_samples: ArrayLike, x: ArrayLike) -> Array:
    """The density of the eigenvalues of :math:`\\hat C`; see :doc:`/book/1-ridge/mean-field`.

    This is the continuous part, of mass :math:`\\min(\\text{rank}, N)/M`. The rest is an atom at
    zero. The result is exactly zero outside the support, and for :math:`x \\le 0`.

    Args:
        spectrum: only its eigenvalues and multiplicities matter.
        n_samples: :math:`N`, which broadcasts with `x`.
        x: where to evaluate the density.
    """
    checks.instance("spectrum", spectrum, Spectrum)
    n, x = checks.positive("n_samples", n_samples), checks.real("x", x)
    shape = checks.broadcast_shape(n_samples=n, x=x)
    levels = spectrum.merged()
    checks.within_limit("x × levels", np.prod(shape, dtype=float) * levels.power.size, MAX_TERMS)
    density = np.zeros(shape)
    unit = levels.eigenvalues[-1]
    if unit:
        modes = exact_modes(levels.eigenvalues / unit, levels.multiplicity, levels.power)
        n, x = np.broadcast_arrays(n, x)
        possible = (x > 0) & (x < unit * (1 + np.sqrt(modes.rank / n)) ** 2)
        for size in np.unique(n[possible]):
            chosen = possible & (n == size)
            solve = partial(_density, modes, size)
            (density[chosen],) = blockwise(solve, len(modes.eigenvalues), x[chosen] / unit)
        density *= n / (unit * spectrum.n_features)
    return density[()]


def _density(modes: Modes, n_samples: Array, x: Array) -> tuple[Array]:
    """Solve z(w) = x + i0, where w = −1/Λ and z = −1/α, and return Im(Λ)/π.

    The map z(w) takes the region where Im w > 0 and Im z > 0 one-to-one on to the upper half plane.
    So Newton's method is on the physical root for as long as it stays in that region. Each step
    aims above x by a fraction of the distance left, and is halved if it would leave the region.
    """
    image = partial(_image, modes.eigenvalues, *modes.split(n_samples), n_samples)
    w = x + 2j * np.sqrt(modes.counts @ modes.eigenvalues**2 / n_samples)
    z, slope, size = image(w)
    density, left = np.zeros_like(x), np.arange(len(x))
    stride, lift = np.ones_like(x), np.full_like(x, 0.2)
    for _ in range(3000):
        distance = abs(z - x)
        done = distance < 1e-11 * size
        if done.any():
            root = w[done] - (z[done] - x[done]) / slope[done]
            # In the support Im z vanishes while Im w stays. Outside it, they vanish together.
            inside = root.imag > w[done].imag / 2
            density[left[done]] = inside * abs((1 / root).imag) / np.pi
            state: tuple[Any, ...] = left, x, w, z, slope, size, stride, lift, distance
            left, x, w, z, slope, size, stride, lift, distance = (array[~done] for array in state)
            if not left.size:
                return (density,)
        height = np.maximum(lift * distance, 1e-12 * size)
        trial = w + stride * (x + 1j * height - z) / slope
        new_z, new_slope, new_size = image(trial)
        taken = (trial.imag > 0) & (new_z.imag > 0) & (abs(new_z - x) < distance)
        for array, new in (w, trial), (z, new_z), (slope, new_slope), (size, new_size):
            np.copyto(array, new, where=taken)
        stride = np.where(taken, np.minimum(2 * stride, 1), stride / 2)
        lift = np.where(taken, lift / 4, 0.3)
    raise RuntimeError("the density did not converge at some x")


def _image(
    c: Array, head: Array, tail: Array, excess: Array, n_samples: Array, w: NDArray[np.complex128]
) -> tuple[NDArray[np.complex128], NDArray[np.complex128], Array]:
    """z = w (1 + Σ c/(w − c)/N), its derivative, and the size of its terms.

    The sum is split as in `solve_fixed_point`, so that it keeps its digits near zero at N = M.
    """
    poles = 1 / (w[:, None] - c)
    upper, lower = w * (poles @ head), poles @ (tail * c)
    ratio, scaled = excess + upper + lower, w / n_samples
    slope = ratio / n_samples - scaled * ((poles * c * poles) @ (head + tail))
    return scaled * ratio, slope, abs(scaled) * (excess + abs(upper) + abs(lower))
