"""Find the penalty with the least leave-one-out error, in few passes and in any units."""

from contextlib import suppress

import numpy as np

from ...checks import Array
from .factorise import TooLittleRidge
from .grid import ABOVE_THE_TOP, FINE_STEPS, RIVAL, around, fine_grid, minima, vertex
from .groups import Indices
from .regression import Regression
from .sample_modes import OUT_OF_RANGE, SampleModes
from .streamed import column_squares, runs_of_rows
from .validation import Scores, Validation

NO_REFIT_ABOVE = 2e-6  # λ over the largest eigenvalue: the formula for groups then keeps its digits

# The least penalty that is ever tried. It must hide the round-off of exact dependences, which is
# 1e-32 of the trace, and must not hide a feature in small units.
OF_THE_TRACE = 1e-18
OF_THE_LEAST_FEATURE = 1e-7
# Where no elimination can be afforded, these are tried too. Streamed features try the first at
# once, since their products lose too many digits for a mode that is the round-off of float32.
OF_THE_TRACE_WHEN_LARGE = 1e-10, 1e-7
HIDDEN_GAIN = 1e-3  # of the error: the most that stopping at one of those may cost


def search(
    regression: Regression,
    groups: Indices | None = None,
    classes: bool = False,
    per_output: bool = False,
) -> tuple[Validation, Scores]:
    """The factorised problem, and the scores of every penalty tried, from the largest down."""
    exact, moderate, cautious = _least_penalties(regression)
    in_turn = [moderate, exact] if regression.is_streamed else [exact, moderate]
    gains_below = False
    for least_penalty in *in_turn, cautious:
        if gains_below and least_penalty != exact:
            break
        with suppress(TooLittleRidge):
            validation = Validation(regression, least_penalty, groups, classes)
            scores = _search(validation, per_output)
            gains_below = least_penalty != exact and _gains_below(validation, scores, exact)
            if not gains_below:
                return validation, scores
    raise ValueError(
        "features is too large to be searched exactly, since the targets depend on directions in "
        "which it varies millions of times less than in others. Centre and scale its columns"
    )


def _search(validation: Validation, per_output: bool) -> Scores:
    grid = fine_grid(validation.modes.eigenvalues, validation.least_penalty)
    first_pass = _first_pass_of_groups if validation.groups else _first_pass
    scores = first_pass(validation, grid, per_output)
    on_coarse = scores.output_errors[np.isin(scores.penalty, grid[::FINE_STEPS])]
    fine = around(minima(on_coarse, per_output), grid)
    scores = _extended(scores, validation, np.setdiff1d(fine, scores.penalty), per_output)
    return _extended(scores, validation, vertex(scores), per_output)


def _first_pass(validation: Validation, grid: Array, per_output: bool) -> Scores:
    """The coarse grid, and the fine one where generalised cross-validation expects the best."""
    coarse = grid[::FINE_STEPS]
    squares, slack = _totals(validation.modes, coarse)
    expected = around([(squares / slack**2).argmin()], grid)
    return validation.scores(np.union1d(coarse, expected)[::-1], per_output)


def _first_pass_of_groups(validation: Validation, grid: Array, per_output: bool) -> Scores:
    """The coarse grid, without the end that may need refits if there is no sign of a gain in it."""
    coarse = grid[::FINE_STEPS]
    needs_no_refit = coarse >= NO_REFIT_ABOVE * grid[0] / ABOVE_THE_TOP
    scores = validation.scores(coarse[needs_no_refit], per_output)
    is_past_the_best = scores.loo_error[-1] > RIVAL * scores.loo_error.min()
    can_tell = not (per_output or validation.modes.interpolate)
    if is_past_the_best and can_tell and not _gains_below(validation, scores, grid[-1]):
        return scores
    return _extended(scores, validation, coarse[~needs_no_refit], per_output)


def _gains_below(validation: Validation, scores: Scores, lowest: float) -> bool:
    """Whether a penalty below those tried would do better, by Mallows's Cp = Σδ² + 2σ²Σh."""
    modes = validation.modes
    error = scores.loo_error.min()
    penalty = np.r_[scores.penalty, fine_grid(modes.eigenvalues, lowest)]
    squares, slack = _totals(modes, penalty)
    noise = error
    if modes.free_share.any():  # least squares then shows how much of the error is noise
        noise = min(error, (modes.misfit**2).mean(axis=1).sum() / modes.free_share.sum())
    predicted = (squares - 2 * noise * slack) / len(validation.regression.weights)
    tried = penalty >= scores.penalty.min()
    return predicted[tried].min() - predicted.min() > HIDDEN_GAIN * error


def _least_penalties(regression: Regression) -> list[float]:
    z = regression.z
    squares = column_squares(z, np.ones(len(z)))  # the diagonal of ZᵀZ
    trace = squares.sum()
    if not trace and not any(z[rows].any() for rows in runs_of_rows(*z.shape)):
        return [1.0, 1.0, 1.0]
    if not np.finfo(float).tiny < trace * OF_THE_TRACE < np.inf:
        raise ValueError(OUT_OF_RANGE)
    least = min(OF_THE_TRACE * trace, OF_THE_LEAST_FEATURE * squares[squares > 0].min())
    return [max(least, np.finfo(float).tiny), *(share * trace for share in OF_THE_TRACE_WHEN_LARGE)]


def _totals(modes: SampleModes, penalty: Array) -> tuple[Array, Array]:
    """Σδ², as a mean over the outputs, and Σ(1 − h), with no pass over the features."""
    resolvent = penalty[:, None] / (penalty[:, None] + modes.eigenvalues)
    misfit = modes.misfit.ravel("K")
    squares = misfit @ misfit + resolvent**2 @ np.vecdot(modes.projections, modes.projections)
    return squares / modes.misfit.shape[1], modes.free_share.sum() + resolvent.sum(axis=1)


def _extended(scores: Scores, validation: Validation, penalty: Array, per_output: bool) -> Scores:
    if not len(penalty):
        return scores
    more = validation.scores(penalty, per_output)
    both = Scores(*map(np.concatenate, zip(scores, more, strict=True)))
    order = np.argsort(-both.penalty)
    return Scores(*(values[order] for values in both))
