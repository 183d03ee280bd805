"""Gaussian elimination that knows a zero when it meets one."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..checks import Array

ROUND_OFF = 1e-13  # a sum that is this small beside its terms is zero
PANEL = 64  # pivots between two updates of the whole table


class Elimination(NamedTuple):
    """`features = lower @ upper`, where `lower[rows]` is triangular with a unit diagonal."""

    rows: NDArray[np.intp]  # samples that form a basis
    lower: Array
    upper: Array
    expansion: Array  # each sample in that basis
    misfit: Array  # what the same expansion leaves of the targets


def eliminate(table: Array, n_features: int, scale: Array, anchor: int | None) -> Elimination:
    """Eliminate the features in `table`, which has the targets in its last columns, in place.

    Each entry is judged beside the terms that made it, so the rank depends on neither the units
    of the columns nor the weights of the rows. Pivots are the largest of their row and column,
    with rows multiplied by `scale`. If there is an `anchor`, it gives the first, in column 0.
    """
    terms, free = abs(table), np.arange(table.shape[1]) < n_features
    rows, columns, lower, upper = [], [], [], []
    while (largest := (abs(table) * scale[:, None]).max(axis=0) * free).any():
        left = np.zeros((2, PANEL, len(table)), table.dtype)  # values, and their magnitudes
        right = np.zeros((2, PANEL, len(free)), table.dtype)
        k = 0
        for j in np.argsort(-largest)[:PANEL]:
            forced = anchor is not None and not rows
            j, i, best = 0 if forced else j, -1, 0.0
            while free[j]:
                column = _less(table[:, j], terms[:, j], right[:, :k, j], left[:, :k])
                heights = abs(column) * scale
                if heights.max() <= best:
                    break
                i = anchor if forced else heights.argmax()
                row = _less(table[i], terms[i], left[:, :k, i], right[:, :k])
                j, best = j if forced else (abs(row) * free).argmax(), np.inf if forced else 0.0
                best = max(best, abs(row[j]) * scale[i] * 1.01)
            if i < 0:
                continue
            rows.append(i), columns.append(j)
            lower.append(column / column[i]), upper.append((row * free)[:n_features])
            # The column is spent: from now on it holds the coefficients on sample i.
            free[j], table[:, j], terms[:, j], right[:, :, j], row[j] = False, 0, 0, 0, -1
            left[:, k], right[:, k] = (lower[-1], abs(lower[-1])), (row, abs(row))
            table[i], terms[i], left[:, :, i] = 0, 0, 0
            k += 1
        table -= left[0, :k].T @ right[0, :k]
        terms += left[1, :k].T @ right[1, :k]
        table[abs(table) <= ROUND_OFF * terms] = 0
    return Elimination(
        np.array(rows, np.intp),
        np.array(lower, float).reshape(-1, len(table)).T,
        np.array(upper, float).reshape(-1, n_features),
        table[:, columns].astype(float),
        table[:, n_features:].astype(float),
    )


def _less(line: Array, terms: Array, factors: Array, others: Array) -> Array:
    """A row or column after the pending updates."""
    line = line - factors[0] @ others[0]
    return line * (abs(line) > ROUND_OFF * (terms + factors[1] @ others[1]))
