"""Find the penalty with the least leave-one-out error, in few passes and in any units.

Eight digits at the smallest penalties may take a slow factorisation, and these seldom win. So the
first one only estimates their errors, and they join the path if the estimate shows a gain.
"""

from copy import copy
from typing import NamedTuple

import numpy as np

from ...checks import Array
from .factorise import TooLittleRidge
from .grid import ABOVE_THE_TOP, COARSE_STEP, FINE_STEPS, around, fine_grid, minima, vertex
from .groups import Indices
from .regression import Regression
from .sample_modes import OUT_OF_RANGE, SampleModes
from .streamed import column_squares, runs_of_rows
from .validation import Scores, Validation

# The least penalty that is ever tried. It must hide the round-off of exact dependences, which is
# 1e-32 of the trace, and must not hide a feature in small units.
OF_THE_TRACE = 1e-20
OF_THE_LEAST_FEATURE = 1e-8

QUICK_ABOVE = 2e-7  # λ over the trace: a Gram matrix then keeps the digits of every sample
NO_REFIT_ABOVE = 2e-6  # λ over the largest eigenvalue: so does the formula for groups
CHEAP_REFIT = 1e8  # multiplications: below this, groups are scored on the whole grid
FURTHER_STEPS = 6  # coarse ones, for each round of refits while the error of groups still falls
SAME_ERROR = 1e-5  # relative: a smaller gain is not worth a second factorisation
# If the features are too large for a second one, a gain is given up when it is below either share.
LOST_OF_THE_ERROR = 1e-3
LOST_OF_THE_VARIANCE = 1e-9


class Search(NamedTuple):
    validation: Validation
    scores: Scores  # of every penalty tried, from the largest down


def search(
    regression: Regression,
    groups: Indices | None = None,
    classes: bool = False,
    per_output: bool = False,
) -> Search:
    trace, lowest = _trace_and_lowest_penalty(regression)

    def exact_above(penalty: float) -> Search:
        validation = Validation(regression, max(penalty, lowest), groups, classes, every_mode=True)
        grid = fine_grid(validation.modes.eigenvalues, lowest)
        return Search(validation, _scores_on(grid, validation, per_output))

    found = exact_above(QUICK_ABOVE * trace)
    while (needed := _least_needed(found.scores, per_output)) < found.validation.least_penalty:
        try:
            found = exact_above(needed / np.exp(COARSE_STEP))
        except TooLittleRidge:
            _check_little_is_lost(found)
            break
    return _exact_part(found)


def _check_little_is_lost(found: Search) -> None:
    errors = found.scores.loo_error
    loss = _exact_part(found).scores.loo_error.min() - errors.min()
    if not loss < max(LOST_OF_THE_ERROR * errors.min(), LOST_OF_THE_VARIANCE * errors[0]):
        raise ValueError(
            "features is too large to be searched exactly, since the targets depend on directions "
            "in which it varies far less than in others. Centre and scale its columns"
        ) from None


def _trace_and_lowest_penalty(regression: Regression) -> tuple[float, float]:
    z = regression.z
    squares = column_squares(z, np.ones(len(z)))  # the diagonal of ZᵀZ
    trace = squares.sum()
    if not trace and not any(z[rows].any() for rows in runs_of_rows(*z.shape)):
        return 0.0, 1.0
    if not np.finfo(float).tiny < trace * OF_THE_TRACE < np.inf:
        raise ValueError(OUT_OF_RANGE)
    lowest = min(OF_THE_TRACE * trace, OF_THE_LEAST_FEATURE * squares[squares > 0].min())
    return trace, max(lowest, np.finfo(float).tiny)


def _least_needed(scores: Scores, per_output: bool, share: float = SAME_ERROR) -> float:
    """How far a path must go to come within a share of its least error; with a NaN, to its end."""
    errors = scores.output_errors if per_output else scores.loo_error[:, None]
    falls_short = ~(errors <= (1 + share) * errors.min(axis=0))
    n_short = np.logical_and.accumulate(falls_short[:-1]).sum(axis=0)
    return scores.penalty[n_short.max()]


def _exact_part(found: Search) -> Search:
    is_exact = found.scores.penalty >= found.validation.least_penalty
    return found._replace(scores=Scores(*(values[is_exact] for values in found.scores)))


def _scores_on(grid: Array, validation: Validation, per_output: bool) -> Scores:
    first_pass = _first_pass_of_groups if validation.groups else _first_pass
    scores = first_pass(validation, grid, per_output)
    on_coarse = scores.output_errors[np.isin(scores.penalty, grid[::FINE_STEPS])]
    fine = around(minima(on_coarse, per_output), grid)
    scores = _extended(scores, validation, np.setdiff1d(fine, scores.penalty), per_output)
    return _extended(scores, validation, vertex(scores), per_output)


def _first_pass(validation: Validation, grid: Array, per_output: bool) -> Scores:
    """The coarse grid, and the fine one where generalised cross-validation expects the best."""
    coarse = grid[::FINE_STEPS]
    expected = around([_gcv_errors(validation.modes, coarse).argmin()], grid)
    return validation.scores(np.union1d(coarse, expected)[::-1], per_output)


def _first_pass_of_groups(validation: Validation, grid: Array, per_output: bool) -> Scores:
    """The coarse grid. Its end may need refits, so it stops where no gain is in sight."""
    coarse = grid[::FINE_STEPS]
    n_samples, n_modes = validation.modes.vectors.shape
    if n_samples * n_modes**2 < CHEAP_REFIT:
        return validation.scores(coarse, per_output)
    n_quick = np.count_nonzero(coarse >= NO_REFIT_ABOVE * grid[0] / ABOVE_THE_TOP)
    single_rows = copy(validation)
    single_rows.groups = None
    sign = single_rows.scores(coarse[n_quick - 1 :], per_output)
    is_first = coarse >= _least_needed(sign, per_output, LOST_OF_THE_ERROR)
    scores = validation.scores(coarse[is_first], per_output)
    while _least_needed(scores, per_output) == scores.penalty[-1] > coarse[-1]:
        further = coarse[len(scores.penalty) :][:FURTHER_STEPS]
        scores = _extended(scores, validation, further, per_output)
    return scores


def _gcv_errors(modes: SampleModes, penalty: Array) -> Array:
    """Σδ²/(Σ(1 − h))², with no pass over the features."""
    resolvent = penalty[:, None] / (penalty[:, None] + modes.eigenvalues)
    misfit = modes.misfit.ravel("K")
    squares = misfit @ misfit + resolvent**2 @ np.vecdot(modes.projections, modes.projections)
    return squares / (modes.free_share.sum() + resolvent.sum(axis=1)) ** 2


def _extended(scores: Scores, validation: Validation, penalty: Array, per_output: bool) -> Scores:
    if not len(penalty):
        return scores
    more = validation.scores(penalty, per_output)
    both = Scores(*map(np.concatenate, zip(scores, more, strict=True)))
    order = np.argsort(-both.penalty)
    return Scores(*(values[order] for values in both))
