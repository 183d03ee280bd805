"""The forms in which a caller may give a kernel."""

from typing import Any

import numpy as np

from ... import checks
from ...checks import Array
from ...numerics.descent import check_descent


class GivenKernel:
    """K or J, with K = JJᵀ: a matrix, an operator, or a function of Φ that returns one."""

    def __init__(self, kernel: Any, jacobian: Any, map_shape: tuple[int, ...]) -> None:
        if (kernel is None) == (jacobian is None):
            raise TypeError("give either kernel or jacobian")
        self.name = "kernel" if jacobian is None else "jacobian"
        self.map_shape = map_shape
        given = kernel if jacobian is None else jacobian
        self.is_function = callable(given) and not hasattr(given, "shape")  # unlike an operator
        self.given = given if self.is_function else self._checked(given)

    def at(self, feature_map: Array) -> Any:
        """K or J at this map, with two dimensions."""
        return self._checked(self.given(feature_map.copy())) if self.is_function else self.given

    def times(self, matrix: Any, vectors: Array) -> Array:
        """K @ vectors, for a result of `at`."""
        return matrix @ (vectors if self.name == "kernel" else matrix.T @ vectors)

    def move(self, feature_map: Array, velocity: Array) -> Array:
        """KV, in the shape of Φ."""
        matrix = self.at(feature_map)
        velocity = velocity.ravel()
        moved = self.times(matrix, velocity)
        if self.name == "kernel" and hasattr(matrix, "diagonal"):
            check_descent(matrix, velocity, moved)
        return moved.reshape(self.map_shape)

    def _checked(self, value: Any) -> Any:
        from scipy.sparse import issparse
        from scipy.sparse.linalg import LinearOperator

        size = self.map_shape[0] * self.map_shape[1]
        if issparse(value):
            checks.real(self.name, np.append(value.tocoo().data, 0))
        elif not isinstance(value, LinearOperator):
            value = checks.real(self.name, value)
            if value.ndim > 2 and value.shape[:2] == self.map_shape:
                value = value.reshape(size, -1)
        n_columns = value.shape[-1] if self.name == "jacobian" and value.shape else size
        if value.shape != (size, n_columns):
            raise ValueError(
                f"{self.name} has shape {value.shape}, but feature_map needs {(size, n_columns)}"
            )
        return value
