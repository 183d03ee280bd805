"""A weighted ridge problem, centred and in float64, whatever the size and format of its data."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...checks import Array
from .streamed import Centre, Matrix, Streamed, centre_of

MOST_HELD = 50_000_000  # numbers in tall features, beyond which Z and U would pass 0.8 GB


@dataclass(frozen=True, eq=False)
class Regression:
    """Minimise Σ ω (Y − b − w·φ)² + λ|w|², with b = 0 unless there is an `intercept`.

    That is |y − zw|² + λ|w|², for the centred rows of positive weight times √ω.
    """

    features: NDArray[Any]
    targets: Array
    weights: Array
    intercept: bool
    may_stream: bool = True

    @cached_property
    def weighted(self) -> Any:
        """An index for the samples of positive weight, which makes no copy if they are all."""
        return slice(None) if self.weights.all() else np.flatnonzero(self.weights)

    @cached_property
    def root_weights(self) -> Array:
        """√ω, of the samples of positive weight."""
        return np.sqrt(self.weights[self.weighted])

    @cached_property
    def mean_shares(self) -> Array:
        """Each sample's share in the means that the intercept removes."""
        return self.intercept * self.weights / self.weights.sum()

    @cached_property
    def feature_centre(self) -> Centre:
        return centre_of(self.features, self.mean_shares)

    @cached_property
    def target_centre(self) -> Centre:
        return centre_of(self.targets, self.mean_shares)

    @property
    def is_tall(self) -> bool:
        return len(self.root_weights) > self.features.shape[1] + self.intercept

    @property
    def is_streamed(self) -> bool:
        size = len(self.root_weights) * self.features.shape[1]
        return self.may_stream and self.is_tall and size > MOST_HELD

    @property
    def is_too_large_to_copy(self) -> bool:
        return self.features.size > MOST_HELD

    @cached_property
    def z(self) -> Matrix:
        z = self._weighted_rows(self.features, self.feature_centre)
        return z if self.is_streamed else z[:]

    @cached_property
    def y(self) -> Array:
        return self._weighted_rows(self.targets, self.target_centre)[:]

    def offset(self, readout: Array) -> Array:
        """b, for a readout of shape (M, outputs)."""
        return self.target_centre.mean - self.feature_centre.mean @ readout

    def without(self, rows: Any) -> "Regression":
        weights = self.weights.copy()
        weights[rows] = 0
        return replace(self, weights=weights)

    def _weighted_rows(self, array: NDArray[Any], centre: Centre) -> Streamed:
        chosen = None if self.weights.all() else self.weighted
        root_weights = None if (self.root_weights == 1).all() else self.root_weights
        return Streamed(array, centre, chosen, root_weights)
