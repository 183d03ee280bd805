"""The pilot in standard form: no copies, units of order one, and no mode that is round-off."""

from functools import reduce
from typing import NamedTuple

import numpy as np

from ...checks import Array
from ..leave_one_out.factorise import factorise
from ..leave_one_out.path import loo_path
from ..leave_one_out.regression import Regression
from ..leave_one_out.sample_modes import SampleModes
from ..leave_one_out.streamed import centred
from .copies import fingerprint_weights, first_of_each, without_copies

MIN_ROWS = 4
MAX_MAGNITUDE = 1e140  # of a value or its inverse, so that sums of squares stay within float64
NEGLIGIBLE = 1e-30  # of the largest value; the squares of smaller ones would underflow in products

# A mode is round-off if its eigenvalue is below either share.
LEAST_OF_ITS_COLUMNS = 1e-9  # of their mean square: a dependence that holds to five digits
LEAST_OF_THE_TRACE = 1e-17  # a column whose values are nine digits below the others'
# Such faint columns are round-off only if they predict nothing. They may just be in small units.
USEFUL_GAIN = 0.9  # the leave-one-out error with them, over that without

BLANK_COLUMN = 1e-6  # a column with this share of the least eigenvalue is not in use
USED_ONCE = 1e-6  # a column is used by one row if the others hold this share of its squares
SPANNED = 1e-6  # the least 1 − h, under least squares, of a row that the others span


class Columns(NamedTuple):
    """Each column's sum of squares, in two parts."""

    largest: Array  # what the row with the largest value adds
    rest: Array


class Pilot(NamedTuple):
    """A factorised sample."""

    modes: SampleModes
    columns: Columns
    targets: Array  # centred, if there is an intercept
    target_mean: Array  # what centring took off
    intercept: bool
    n_modes: int  # the rank of the population
    feature_unit: float  # of an eigenvalue; zero if the features do not vary
    target_unit: float  # of a squared error; zero if the targets do not vary

    @property
    def n_rows(self) -> int:
        return len(self.targets)

    @property
    def n_free(self) -> int:
        """The samples that are left for the readout, since an intercept uses up one."""
        return self.n_rows - self.intercept

    @property
    def eigenvalues(self) -> Array:
        """Those of the sample covariance, in the order of `modes`."""
        return self.modes.eigenvalues / self.n_free


def prepare_pilot(features: Array, targets: Array, intercept: bool) -> Pilot:
    """Factorise checked data."""
    _check_magnitude("features", features)
    _check_magnitude("targets", targets)
    kept = without_copies(features, targets)
    features = features[kept]
    targets = targets[kept]
    n_rows = len(features)
    if n_rows < MIN_ROWS:
        raise ValueError(f"features needs at least {MIN_ROWS} rows, copies aside, not {n_rows}")

    mean_shares = np.full(n_rows, intercept / n_rows)
    x, feature_scale = _of_order_one(centred(features, mean_shares))
    y, target_scale = _of_order_one(centred(targets, mean_shares))
    if not feature_scale:  # a stand-in, whose eigenvalue the unit turns into zero
        x = np.linspace(-1, 1, n_rows)[:, None]
    columns = _columns(x, intercept)
    regression = Regression(x, y, np.ones(n_rows), intercept, may_stream=False)
    modes = _above_round_off(factorise(regression, 0.0), columns)
    return Pilot(
        modes=modes,
        columns=columns,
        targets=y,
        target_mean=mean_shares @ targets / (target_scale or 1.0),
        intercept=intercept,
        n_modes=_population_rank(x, modes, columns),
        feature_unit=feature_scale**2,
        target_unit=target_scale**2,
    )


def _check_magnitude(name: str, array: Array) -> None:
    largest = max(array.max(), -array.min())
    if largest and not 1 / MAX_MAGNITUDE < largest < MAX_MAGNITUDE:
        raise ValueError(f"the squares of {name} leave the range of float64")


def _of_order_one(array: Array) -> tuple[Array, float]:
    """Divide an array in place by a power of two, which loses no digit. Also give that power."""
    largest = max(array.max(), -array.min())
    if not largest:
        return array, 0.0
    scale = 2.0 ** np.frexp(largest)[1]
    array /= scale
    array[abs(array) < NEGLIGIBLE] = 0.0
    return array, float(scale)


def _columns(x: Array, intercept: bool) -> Columns:
    largest = np.maximum(x.max(axis=0), -x.min(axis=0)) ** 2
    largest *= len(x) / (len(x) - intercept)  # the row has also moved the mean
    return Columns(largest, np.maximum(np.einsum("sj,sj->j", x, x) - largest, 0.0))


def _above_round_off(modes: SampleModes, columns: Columns) -> SampleModes:
    """Count the modes that round-off has made among what no readout can fit."""
    squares = columns.largest + columns.rest
    suspects = np.flatnonzero(modes.eigenvalues < LEAST_OF_ITS_COLUMNS * squares.sum())
    if not suspects.size:
        return modes
    eigenvalues = modes.eigenvalues[suspects]
    first, *others = modes.to_readout
    loadings = reduce(np.matmul, others, first[suspects]) ** 2 / eigenvalues[:, None]  # V²
    least = LEAST_OF_ITS_COLUMNS * loadings @ squares
    faint = LEAST_OF_THE_TRACE * squares.sum()
    independent = eigenvalues[eigenvalues >= least]
    if not _faint_modes_help(modes, independent.min(initial=faint), faint):
        least += faint
    null = suspects[eigenvalues < least]
    null_vectors = modes.vectors[:, null]
    return SampleModes(
        eigenvalues=np.delete(modes.eigenvalues, null),
        vectors=np.delete(modes.vectors[:], null, axis=1),
        projections=np.delete(modes.projections, null, axis=0),
        free_share=modes.free_share + np.vecdot(null_vectors, null_vectors),
        misfit=modes.misfit + null_vectors @ modes.projections[null],
        to_readout=(np.delete(first, null, axis=0), *others),
    )


def _faint_modes_help(modes: SampleModes, lowest: float, faint: float) -> bool:
    """Whether a penalty that lets in the eigenvalues between `lowest` and `faint` is the better."""
    if lowest >= faint:
        return False
    penalty = 10.0 ** np.arange(np.log10(lowest) - 1, np.log10(modes.eigenvalues.max()) + 2)
    errors = loo_path(modes, penalty).loo_error
    return errors[penalty < faint].min() < USEFUL_GAIN * errors[penalty >= faint].min()


def _population_rank(x: Array, modes: SampleModes, columns: Columns) -> int:
    """The pilot's rank, raised by the share of its rows that bring a direction of their own.

    The columns set a limit. Proportional ones count once. Of the blank ones, as many will come
    into use as are now used by a single row, which is Good and Turing's estimate.
    """
    squares = columns.largest + columns.rest
    in_use = squares > BLANK_COLUMN * modes.eigenvalues.min()
    fingerprints = (x.T @ fingerprint_weights(len(x)))[in_use] / np.sqrt(squares[in_use, None])
    n_distinct = len(first_of_each(abs(fingerprints) * np.sqrt(len(x))))
    n_used_once = np.count_nonzero(in_use & (columns.rest < USED_ONCE * squares))
    most = n_distinct + min(n_used_once, np.count_nonzero(~in_use))

    rank = len(modes.eigenvalues)
    spanned = np.mean(modes.free_share > SPANNED)
    return max(rank, round(rank / max(spanned, rank / most)))
