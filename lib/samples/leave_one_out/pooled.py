"""Each sample's δ², as a mean over many outputs, at a cost per penalty that is that of a few.

With u a row of U, P = UᵀY and A = PPᵀ, the residual is δ = ΠY + uĜP, and its square has the term
Σᵢⱼ uᵢuⱼ Aᵢⱼ ĜᵢĜⱼ. Partial fractions take the penalty out of the double sum:

    ĜᵢĜⱼ = (Fᵢ − Fⱼ)/(Sⱼ² − Sᵢ²),    F = λĜ, less any constant

The subtraction costs digits, so they are counted. A penalty that loses too many is done directly.
"""

from typing import NamedTuple

import numpy as np

from ...checks import Array
from .path import Path, loo_path, resolvent_at
from .refinement import MAX_CONDITION
from .sample_modes import SampleModes
from .streamed import Streamed

TIED = 1e-10  # of an eigenvalue: another that is this close has the same Ĝ
ROUND_OFF_OF_SUM = 2e-16  # of the magnitudes of its terms
PRODUCTS = 5  # of the size of U, for each penalty; the direct route has one for each output


class _Terms(NamedTuple):
    """What multiplies each function of the penalty in δ²; (samples, modes) but for the first."""

    constant: Array
    of_resolvent: Array
    of_square: Array  # Ĝ²
    of_fraction: Array  # F
    u_squared: Array


def pooling_pays(modes: SampleModes, n_penalties: int) -> bool:
    """By counts of multiplications."""
    n_modes, n_outputs = modes.projections.shape
    return n_penalties * (n_outputs - PRODUCTS) > n_modes + n_outputs and n_modes > 0


class PooledOutputs:
    def __init__(self, modes: SampleModes) -> None:
        self.modes = modes
        self.mean_projections = modes.projections / modes.projections.shape[1]
        overlaps = self.mean_projections @ modes.projections.T  # A
        gaps = modes.eigenvalues - modes.eigenvalues[:, None]
        tied = abs(gaps) <= TIED * np.minimum.outer(modes.eigenvalues, modes.eigenvalues)
        self.power = overlaps.diagonal().copy()
        self.fractions = np.where(tied, 0, overlaps / gaps)
        self.fraction_sizes = abs(self.fractions)
        self.twins = np.flatnonzero(tied.sum(axis=1) > 1)
        self.twin_overlaps = (overlaps * tied)[np.ix_(self.twins, self.twins)]
        self.stored = None if isinstance(modes.vectors, Streamed) else self._terms(modes)

    def path(self, rows: slice, of_rows: SampleModes, penalty: Array) -> Path:
        """That of one output, whose residuals are the root mean squares of all the outputs'."""
        terms = _Terms(*(a[rows] for a in self.stored)) if self.stored else self._terms(of_rows)
        largest, relative = resolvent_at(of_rows, penalty)
        scale = largest if of_rows.interpolate else np.ones_like(largest)  # as in `loo_path`
        unit = np.ones_like(largest) if of_rows.interpolate else largest
        resolvent = unit * relative
        fraction = unit**2 * self._least_fraction(penalty, relative)

        squares = terms.constant + resolvent @ terms.of_resolvent.T
        squares += resolvent**2 @ terms.of_square.T
        squares += fraction @ terms.of_fraction.T
        slack = resolvent @ terms.u_squared.T + of_rows.free_share
        path = Path((np.sqrt(squares) / slack)[:, None], scale[:, 0], slack, squares.sum(axis=1))

        # |uᵢuⱼ| ≤ (uᵢ² + uⱼ²)/2 bounds the terms of the double sum.
        sizes = (
            abs(fraction) * self.fraction_sizes.sum(axis=1) + abs(fraction) @ self.fraction_sizes
        )
        sizes += resolvent**2 * self.power
        round_off = ROUND_OFF_OF_SUM * (sizes @ terms.u_squared.T + terms.constant)
        accurate = (squares > MAX_CONDITION * (round_off + np.finfo(float).tiny)).all(axis=1)
        for k in np.flatnonzero(~accurate):
            direct = loo_path(of_rows, penalty[[k]])
            path.residuals[k] = np.sqrt((direct.residuals**2).mean(axis=1))
            path.relative_squares[k] = direct.relative_squares[0]
        return path

    def _terms(self, of_rows: SampleModes) -> _Terms:
        u = np.ascontiguousarray(of_rows.vectors[:])
        misfit = of_rows.misfit
        u_squared = u**2
        of_square = u_squared * self.power
        of_square[:, self.twins] = u[:, self.twins] * (u[:, self.twins] @ self.twin_overlaps)
        return _Terms(
            constant=np.einsum("so,so->s", misfit, misfit) / misfit.shape[1],
            of_resolvent=u * (misfit @ (2 * self.mean_projections.T)),
            of_square=of_square,
            of_fraction=u * (u @ (2 * self.fractions.T)),
            u_squared=u_squared,
        )

    def _least_fraction(self, penalty: Array, relative: Array) -> Array:
        """F for the `relative` Ĝ: whole or less its largest entry, whichever has smaller terms."""
        eigenvalues = self.modes.eigenvalues
        whole = (penalty[:, None] + eigenvalues.min()) * relative
        shifted = (eigenvalues.min() - eigenvalues) * relative
        sizes = self.fraction_sizes.sum(axis=1)
        return np.where((whole @ sizes < -shifted @ sizes)[:, None], whole, shifted)
