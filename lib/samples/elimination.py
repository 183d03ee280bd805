"""Gaussian elimination that tells zeros from round-off."""

from typing import Any

import numpy as np

from ..checks import Array

ROUND_OFF = 2e-14  # a sum that is this small beside its terms is zero
PANEL = 64  # pivots between two updates of the whole table


def eliminate(x: Array, y: Array, root: Array, intercept: bool) -> tuple[Any, ...]:
    """Factorise Z = LU, for Z = root × [1, x] or root × x, with the largest pivots first.

    Each entry is judged beside the terms that made it, so the rank depends on neither the units
    of the columns nor the weights of the rows. Returns the rows B of the pivots; L, U and the
    inverse of L[B]; the expansion of each other row on B; what that expansion leaves of the
    weighted targets; and those targets.
    """
    n, m = len(x), x.shape[1] + intercept
    most = min(n, m)
    kind = np.longdouble if n * (m + y.shape[1]) * most < 3e6 else float  # if digits are cheap
    table, anchor = np.hstack([np.ones((n, int(intercept))), x, y], dtype=kind), None
    if intercept:  # the first pivot is on a heavy, central sample: its offset comes off exactly
        distance = abs(x - np.median(x, axis=0)).max(axis=1)
        anchor = np.lexsort((distance, root < root.max() / 4))[0]
        table[:, 1:] -= table[anchor, 1:]
    y, scale = table[:, m:].astype(float), root[:, None]
    terms: Any = abs(table)
    free = np.arange(table.shape[1]) < m
    if terms.max() * max(root.max(), 1) > 1e150:
        raise ValueError("the squares of features, targets or weights leave the range of float64")
    rows, columns = np.zeros((2, most), int)
    lower, upper, inverse, rank = np.zeros((most, n)), np.zeros((most, m)), np.eye(most), 0
    while (largest := (abs(table) * scale).max(axis=0) * free).any():
        left = np.zeros((2, PANEL, n), kind)  # pending updates, and their magnitudes
        right = np.zeros((2, PANEL, len(free)), kind)
        k, noise, forced = 0, ROUND_OFF * terms.max(axis=0), intercept and not rank
        for j in [0] if forced else np.argsort(-largest)[:PANEL]:
            column = _updated(table[:, j], terms[:, j], right[:, :k, j], left[:, :k], noise[j])
            i = anchor if forced else (abs(column) * root).argmax()
            if not (forced or (free[j] and abs(column[i]) * root[i] > largest.max() / 8)):
                continue
            row = _updated(table[i], terms[i], left[:, :k, i], right[:, :k], noise)
            column /= column[i]
            rows[rank], columns[rank], lower[rank], upper[rank] = i, j, column, (row * free)[:m]
            inverse[rank, :rank] = -row[columns[:rank]]
            # Row i and column j are spent. The column now holds the coefficients on that row.
            table[:, j] = terms[:, j] = right[:, :, j] = 0
            free[j], row[j], noise[j] = False, -1, ROUND_OFF
            left[:, k], right[:, k] = (column, abs(column)), (row, abs(row))
            table[i] = terms[i] = left[:, :, i] = 0
            k, rank = k + 1, rank + 1
        table -= left[0, :k].T @ right[0, :k]
        terms += left[1, :k].T @ right[1, :k]
        table *= _significant(table, terms, noise)
    rows, pivot = rows[:rank], root[rows[:rank], None]
    return (
        rows,
        lower[:rank].T * scale / pivot.T,
        upper[:rank] * pivot,
        inverse[:rank, :rank] * pivot / pivot.T,
        np.asarray(table[:, columns[:rank]], float) * scale / pivot.T,
        np.asarray(table[:, m:], float) * scale,
        y * scale,
    )


def _updated(line: Array, terms: Array, factors: Array, others: Array, noise: Array) -> Array:
    """A row or column of the table, after the pending updates."""
    line = line - factors[0] @ others[0]
    return line * _significant(line, terms + factors[1] @ others[1], noise)


def _significant(values: Array, terms: Array, noise: Array) -> Any:
    # Small terms may carry the errors of larger ones. So a sum is zero, too, if half its digits
    # have cancelled and it is below the noise of its column.
    size = abs(values)
    return (size > ROUND_OFF * terms) & ((size > noise) | (size > 1e-8 * terms))
