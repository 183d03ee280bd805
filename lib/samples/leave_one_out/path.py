"""The leave-one-out residuals e = δ/(1 − h), for each penalty λ = N/α of a path.

In the sample's modes, with Ĝ = λ/(λ + S²) and Π the projector on what no readout can fit:

    δ = ΠY + U Ĝ UᵀY        1 − h = diag(Π + U Ĝ Uᵀ)

Both are sums, so the slack 1 − h keeps its digits where the leverage h is close to one.
"""

from typing import NamedTuple

import numpy as np

from ...checks import Array
from .sample_modes import SampleModes, stacked_product
from .streamed import square_sums

MAX_PENALTY = 1e300  # any larger gives the same fit, and might overflow


class Path(NamedTuple):
    """Each field has a first axis over the penalties."""

    residuals: Array  # e, times √ω; (penalties, outputs, samples)
    scale: Array  # a factor of every δ and 1 − h that vanishes with λ, or else one
    relative_slack: Array  # (1 − h)/scale; (penalties, samples)
    relative_squares: Array  # Σ (δ/scale)² over the samples, as a mean over the outputs

    @property
    def slack(self) -> Array:
        return self.scale[:, None] * self.relative_slack

    @property
    def loo_error(self) -> Array:
        return (self.residuals**2).mean(axis=(1, 2))

    @property
    def train_error(self) -> Array:
        return self.scale**2 * self.relative_squares / self.residuals.shape[2]


class Resolvent(NamedTuple):
    """Ĝ = `largest` × `relative`, where only `largest` vanishes with λ."""

    largest: Array  # (penalties, 1)
    relative: Array  # (penalties, modes)


def penalty_of(n_samples: int, coupling: Array | float) -> Array:
    """λ = N/α."""
    with np.errstate(over="ignore"):
        return np.minimum(np.divide(n_samples, coupling), MAX_PENALTY)


def resolvent_at(modes: SampleModes, penalty: Array) -> Resolvent:
    penalty = penalty[:, None]
    lowest = penalty + (modes.eigenvalues.min() if modes.eigenvalues.size else 1.0)
    return Resolvent(penalty / lowest, lowest / (penalty + modes.eigenvalues))


def loo_path(modes: SampleModes, penalty: Array) -> Path:
    """Leave-one-out for each penalty in a vector."""
    # For a sample that the fit interpolates at λ = 0, the largest eigenvalue of Ĝ is a factor of
    # both δ and 1 − h: leave it out of both.
    largest, relative = resolvent_at(modes, penalty)
    if modes.interpolate:
        return _path(modes, relative, scale=largest[:, 0])
    path = _path(modes, largest * relative, scale=np.ones(len(penalty)))
    interpolated = np.flatnonzero(modes.free_share == 0)
    if interpolated.size:
        interpolated = interpolated[~modes.misfit[interpolated].any(axis=1)]
    if interpolated.size:
        path.residuals[..., interpolated] = loo_path(modes.of_rows(interpolated), penalty).residuals
    return path


def _path(modes: SampleModes, resolvent: Array, scale: Array) -> Path:
    residuals = stacked_product(resolvent[:, None] * modes.projections.T, modes.vectors.T)
    residuals += modes.misfit.T  # δ
    squares = np.vecdot(residuals, residuals).mean(axis=1)
    slack = square_sums(modes.vectors, resolvent)
    slack += modes.free_share
    with np.errstate(invalid="ignore"):
        residuals /= slack[:, None]
    return Path(residuals, scale, slack, squares)
