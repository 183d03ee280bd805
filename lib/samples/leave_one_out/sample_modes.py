"""One factorisation of the data, which serves every coupling."""

import math
from functools import reduce
from typing import Any, NamedTuple

from ...checks import Array
from .streamed import Matrix

OUT_OF_RANGE = "the squares of features, targets or weights leave the range of float64"


class SampleModes(NamedTuple):
    """The decomposition Z = U S Vᵀ of the centred, weighted features, and the targets Y in it."""

    eigenvalues: Array  # S², of ZᵀZ: N times those of the sample covariance
    vectors: Matrix  # U, (samples, modes)
    projections: Array  # UᵀY, (modes, outputs)
    free_share: Array  # the diagonal of Π, the projector on what no readout can fit
    misfit: Array  # ΠY, (samples, outputs)
    to_readout: tuple[Array, ...]  # matrices whose product is S Vᵀ
    gram_error: float = 0.0  # the round-off of ZᵀZ, if U comes from it with no refinement
    serve_any_penalty: bool = False  # and not only those that they were made for

    @property
    def interpolate(self) -> bool:
        """Whether with no ridge the fit would pass through every sample, whatever the targets."""
        return not (self.free_share.any() or self.misfit.any())

    def readouts(self, penalty: Array) -> Array:
        """w = V S UᵀY/(S² + λ), of shape (penalties, outputs, M).

        The penalties have a second axis, of length one or over the outputs.
        """
        on_modes = self.projections.T / (self.eigenvalues + penalty[..., None])
        return reduce(stacked_product, self.to_readout, on_modes)

    def of_rows(self, rows: Any) -> "SampleModes":
        """The same fit, seen on some of the samples."""
        return self._replace(
            vectors=self.vectors[rows], free_share=self.free_share[rows], misfit=self.misfit[rows]
        )


def stacked_product(stack: Array, matrix: Any) -> Array:
    """`stack @ matrix` as one product, not one for each penalty."""
    *leading, length = stack.shape
    return (stack.reshape(math.prod(leading), length) @ matrix).reshape(*leading, -1)
