"""The limiting density of the sample covariance's eigenvalues.

Continue the fixed point to complex couplings, and write w = −1/Λ and z = −1/α. It becomes

    z(w) = w (1 + (1/N) Σ c/(w − c))

and the density at x is (ρ/π) Im Λ, at the root of z(w) = x + i0 with Im w > 0.
"""

from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import checks
from ..checks import Array
from ..numerics.blocks import blockwise
from ..spectrum import Spectrum
from .modes import Cut, Modes, exact_modes
from .moments import MAX_TERMS

Complex = NDArray[np.complex128]

MAX_DESCENT_STEPS = 3000
ARRIVED = 1e-11  # |z − x| over the size of the terms of z; one more Newton step then ends it
# A step aims above x, by a share of the distance left. The share shrinks while steps succeed.
FIRST_LIFT = 0.2
LIFT_AFTER_FAILURE = 0.3
LIFT_SHRINKS_BY = 4
LOWEST_AIM = ARRIVED / 10  # in the same unit: near enough to arrive, and still above the axis


class _Image(NamedTuple):
    """z(w) at each point."""

    w: Complex
    z: Complex
    slope: Complex  # dz/dw
    size: Array  # of the terms of z, which sets its round-off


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
    n_samples = checks.positive("n_samples", n_samples)
    x = checks.real("x", x)
    shape = checks.broadcast_shape(n_samples=n_samples, x=x)
    levels = spectrum.merged()
    checks.within_limit("x × levels", np.prod(shape, dtype=float) * levels.power.size, MAX_TERMS)
    density = np.zeros(shape)
    top = levels.eigenvalues[-1]
    if not top:
        return density[()]
    modes = exact_modes(levels.eigenvalues / top, levels.multiplicity, levels.power)
    n_samples, x = np.broadcast_arrays(n_samples, x)
    upper_edge = top * (1 + np.sqrt(modes.rank / n_samples)) ** 2  # if all modes were at the top
    possible = (x > 0) & (x < upper_edge)
    if possible.any():
        points = n_samples[possible], x[possible] / top
        (imaginary_part,) = blockwise(partial(_descend, modes), len(modes.eigenvalues), *points)
        ratio = n_samples[possible] / spectrum.n_features
        density[possible] = ratio / np.pi * imaginary_part / top
    return density[()]


def _descend(modes: Modes, n_samples: Array, x: Array) -> tuple[Array]:
    """Im Λ at the physical root of z(w) = x + i0, by Newton's method from above the axis.

    The map z(w) takes the region where Im w > 0 and Im z > 0 one-to-one on to the upper half plane.
    So Newton's method is on the physical root for as long as it stays in that region. A step that
    would leave it is not taken, and the next is half as long.
    """
    equation = _Equation(modes, n_samples)
    spread = np.sqrt(modes.counts @ modes.eigenvalues**2 / n_samples)  # of the sample's spectrum
    now = equation.image(x + 2j * spread)
    stride = np.ones_like(x)
    lift = np.full_like(x, FIRST_LIFT)
    imaginary_part = np.zeros_like(x)
    place: NDArray[np.intp] = np.arange(len(x))
    for _ in range(MAX_DESCENT_STEPS):
        distance = abs(now.z - x)
        arrived = distance < ARRIVED * now.size
        if arrived.any():
            imaginary_part[place[arrived]] = _on_the_axis(_rows(now, arrived), x[arrived])
            if arrived.all():
                return (imaginary_part,)
            going = ~arrived
            equation.keep(going)
            now = _rows(now, going)
            place = place[going]
            x = x[going]
            stride = stride[going]
            lift = lift[going]
            distance = distance[going]
        aim = x + 1j * np.maximum(lift * distance, LOWEST_AIM * now.size)
        trial = equation.image(now.w + stride * (aim - now.z) / now.slope)
        taken = (trial.w.imag > 0) & (trial.z.imag > 0) & (abs(trial.z - x) < distance)
        for old, new in zip(now, trial, strict=True):
            np.copyto(old, new, where=taken)
        stride = np.where(taken, np.minimum(2 * stride, 1), stride / 2)
        lift = np.where(taken, lift / LIFT_SHRINKS_BY, LIFT_AFTER_FAILURE)
    raise RuntimeError("the density did not converge at some x")


def _on_the_axis(image: _Image, x: Array) -> Array:
    """Im Λ after a last step to z = x."""
    root = image.w - (image.z - x) / image.slope
    # In the support Im z vanishes while Im w stays. Outside it, they vanish together.
    in_support = root.imag > image.w.imag / 2
    return in_support * abs((1 / root).imag)


class _Equation:
    """z(w) for a sample size at each point.

    As in `solve_fixed_point`, the sum is cut at rank N so that it keeps its digits at N = M:

        Nz/w = max(N − rank, 0) + Σ_head w/(w − c) + Σ_tail c/(w − c)
    """

    def __init__(self, modes: Modes, n_samples: Array) -> None:
        self.c = modes.eigenvalues
        self.counts = modes.counts
        shared = (n_samples == n_samples[0]).all()  # then one row of counts serves every point
        self.n_samples = n_samples[0] if shared else n_samples
        self.cut = modes.cut_at(self.n_samples)

    def keep(self, points: NDArray[np.bool_]) -> None:
        if self.n_samples.ndim:
            self.n_samples = self.n_samples[points]
            self.cut = _rows(self.cut, points)

    def image(self, w: Complex) -> _Image:
        poles = 1 / (w[:, None] - self.c)
        from_head = w * _weighted_sums(poles, self.cut.head)
        from_tail = _weighted_sums(poles, self.cut.tail * self.c)
        total = self.cut.excess + from_head + from_tail
        factor = w / self.n_samples
        return _Image(
            w=w,
            z=factor * total,
            slope=total / self.n_samples - factor * ((poles * self.c * poles) @ self.counts),
            size=abs(factor) * (self.cut.excess + abs(from_head) + abs(from_tail)),
        )


def _weighted_sums(terms: Complex, weights: Array) -> Complex:
    return terms @ weights if weights.ndim == 1 else np.vecdot(weights, terms)


Rows = TypeVar("Rows", _Image, Cut)


def _rows(arrays: Rows, chosen: NDArray[np.bool_]) -> Rows:
    fields: list[Any] = [array[chosen] for array in arrays]
    return type(arrays)(*fields)
