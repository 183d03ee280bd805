"""The residuals of a fit on samples that took no part in it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...checks import Array
from .regression import Regression
from .sample_modes import SampleModes, stacked_product
from .streamed import Matrix, Streamed, times


class HeldOut(NamedTuple):
    """All that is kept of the fit: it is no larger than these samples."""

    eigenvalues: Array
    projections: Array
    features: Matrix  # (φ − φ̄) V S
    targets: Array  # Y − Ȳ

    def residuals(self, penalty: Array) -> Array:
        """Y − b − w·φ, of shape (penalties, outputs, samples)."""
        on_modes = self.projections.T / (self.eigenvalues + penalty[:, None, None])
        return self.targets.T - stacked_product(on_modes, self.features.T)


def held_out(regression: Regression, modes: SampleModes, rows: NDArray[np.intp]) -> HeldOut:
    features: Matrix = Streamed(regression.features, regression.feature_centre, rows)
    if len(rows) <= regression.features.shape[1]:  # the rows are then smaller than V S
        features = features[:]
    for matrix in reversed(modes.to_readout):
        features = times(features, matrix.T)
    targets = regression.target_centre.removed_from(regression.targets[rows])
    return HeldOut(modes.eigenvalues, modes.projections, features, targets)
