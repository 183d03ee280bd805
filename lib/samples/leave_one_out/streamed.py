"""Tall matrices that are never held whole, and are worked out a run of rows at a time.

The centred features Z, and their products ZW, take the few operations of an array that the formulas
need. So the formulas are written once, for data in memory and for data on disk.
"""

import zlib
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...checks import Array
from ...numerics.progress import progress

RUN = 2**16  # numbers in a run of rows, so that it stays in the processor's cache
LEAST_ROWS = 512  # in a run, for its matrix products to go at full speed
LEAST_SUMMED_ROWS = 4096  # the same, where each run adds a whole matrix to a sum


def runs_of_rows(n_rows: int, row_length: int, least: int | None = None) -> list[slice]:
    length = max(RUN // max(row_length, 1), least or LEAST_ROWS)
    return [slice(start, start + length) for start in range(0, n_rows, length)]


class Centre(NamedTuple):
    """The mean of the rows, in two parts. Taking one row off first removes an offset exactly."""

    anchor: Array
    rest: Array

    @property
    def mean(self) -> Array:
        return self.anchor + self.rest

    def removed_from(self, rows: NDArray[Any]) -> Array:
        """A copy in float64."""
        centred = np.subtract(rows, self.anchor, dtype=float)
        centred -= self.rest
        return centred


def centre_of(array: NDArray[Any], shares: Array) -> Centre:
    """`shares @ array`, for shares that sum to one or are all zero."""
    rest = np.zeros(array.shape[1])
    if not shares.any():
        return Centre(rest, rest)
    anchor = array[shares.argmax()].astype(float)
    for rows in runs_of_rows(len(array), len(anchor), least=1):
        rest += shares[rows] @ np.subtract(array[rows], anchor, dtype=float)
    return Centre(anchor, rest)


def centred(array: NDArray[Any], shares: Array) -> Array:
    return centre_of(array, shares).removed_from(array)


@dataclass(frozen=True, eq=False)
class Streamed:
    """Z = √ω (X − x̄) on the `chosen` rows of X, times the matrix `right` if there is one."""

    source: NDArray[Any]  # X, in the format in which it is stored
    centre: Centre
    chosen: NDArray[np.intp] | None = None
    root_weights: Array | None = None  # of the chosen rows
    right: Array | None = None

    def __len__(self) -> int:
        return len(self.source if self.chosen is None else self.chosen)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), (self.source if self.right is None else self.right).shape[1]

    @property
    def T(self) -> "_Transposed":
        return _Transposed(self)

    def __getitem__(self, index: Any) -> Any:
        """`[rows]` is an array. `[:, columns]`, of a product, is still streamed."""
        if self.right is None:
            return self.z(index)
        if isinstance(index, tuple):
            return replace(self, right=self.right[index])
        return np.tensordot(self.z(index), self.right, 1)

    def __matmul__(self, other: Array) -> Array:
        factor = other if self.right is None else self.right @ other
        product = np.empty((len(self), factor.shape[1]))
        for rows in runs_of_rows(len(self), len(factor)):
            product[rows] = self.z(rows) @ factor
        return product

    def z(self, rows: Any) -> Array:
        z = self.centre.removed_from(
            self.source[rows if self.chosen is None else self.chosen[rows]]
        )
        if self.root_weights is not None:
            z *= self.root_weights[rows, None]
        return z


class _Transposed:
    __array_ufunc__ = None  # numpy then leaves `array @ self` to this class

    def __init__(self, matrix: Streamed) -> None:
        self.matrix = matrix

    def __matmul__(self, other: "Matrix") -> Any:
        matrix = self.matrix
        runs = runs_of_rows(len(matrix), matrix.source.shape[1], LEAST_SUMMED_ROWS)
        product = sum(matrix.z(rows).T @ other[rows] for rows in runs)
        return product if matrix.right is None else matrix.right.T @ product

    def __rmatmul__(self, other: Array) -> Array:
        return (self.matrix @ other.T).T


Matrix = Array | Streamed


def times(matrix: Matrix, right: Array) -> Matrix:
    """`matrix @ right`, which is streamed if the matrix is, and then follows changes to `right`."""
    if isinstance(matrix, Streamed):
        return replace(matrix, right=right if matrix.right is None else matrix.right @ right)
    return (right.T @ matrix.T).T  # each column is contiguous


def gram_of(matrix: Matrix) -> Any:
    """`matrix.T @ matrix`, in half the multiplications."""
    if not isinstance(matrix, Streamed):
        return matrix.T @ matrix
    runs = runs_of_rows(len(matrix), matrix.source.shape[1], LEAST_SUMMED_ROWS)
    return sum(gram_of(matrix[rows]) for rows in progress(runs, len(runs), "block"))


def square_sums(matrix: Matrix, factors: Array) -> Array:
    """`factors @ (matrix**2).T`: weighted sums along each row."""
    sums = np.empty((*factors.shape[:-1], len(matrix)))
    runs = runs_of_rows(*matrix.shape)
    for rows in progress(runs, len(runs), "block"):
        sums[..., rows] = factors @ (matrix[rows] ** 2).T
    return sums


def column_squares(matrix: Matrix, weights: Array) -> Any:
    """`weights @ matrix**2`: weighted sums down each column."""
    least = None if isinstance(matrix, Streamed) else 1  # long rows then stay in the cache too
    runs = runs_of_rows(len(matrix), matrix.shape[1], least)
    return sum(weights[rows] @ matrix[rows] ** 2 for rows in progress(runs, len(runs), "block"))


def outputs_of(features: NDArray[Any], readout: Array) -> Array:
    """`features @ readout`, with no copy of the features in float64."""
    return np.concatenate([features[rows] @ readout for rows in runs_of_rows(*features.shape)])


def checksum(array: NDArray[Any]) -> int:
    total = 0
    for rows in runs_of_rows(*array.shape):
        total = zlib.crc32(array[rows].tobytes(), total)
    return total
