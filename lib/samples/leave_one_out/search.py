"""Find the penalty with the least leave-one-out error, whatever the units of the features.

The error changes only where λ is within a few decades of an eigenvalue of ZᵀZ, and it is smooth in
ln λ. So a coarse grid over that range sees every minimum, and a finer one settles the best.
"""

from contextlib import suppress

import numpy as np

from ...checks import Array
from .factorise import TooLittleRidge
from .groups import Indices
from .regression import Regression
from .sample_modes import OUT_OF_RANGE
from .streamed import column_squares, runs_of_rows
from .validation import Scores, Validation

COARSE_STEP = np.log(10) / 2  # in ln λ
FINE_STEPS = 4  # in a coarse one
RIVAL = 1.05  # times the least error on the coarse grid: a minimum below this may yet win
MOST_RIVALS = 3  # on a flat stretch, round-off makes many
ABOVE_THE_TOP = 1e3  # λ over the largest eigenvalue: the readout has then all but vanished
BELOW_THE_BOTTOM = 1e-5  # λ over the least: the fit is then least squares, to that accuracy
LEAST_GAIN = 1e-7  # of the error: a last step that promises less is not worth a pass over the data

# The least penalty that is ever tried. It must hide the round-off of exact dependences, which is
# 1e-32 of the trace, and must not hide a feature in small units.
OF_THE_TRACE = 1e-18
OF_THE_LEAST_FEATURE = 1e-7
OF_THE_TRACE_WHEN_LARGE = 1e-13, 1e-10, 1e-7  # tried in turn where no elimination can be afforded
HIDDEN_GAIN = 0.01  # of the error: the most that one of those may cost


def search(
    regression: Regression,
    groups: Indices | None = None,
    classes: bool = False,
    per_output: bool = False,
) -> tuple[Validation, Scores]:
    """The factorised problem, and the scores of every penalty tried, from the largest down."""
    least_penalties = _least_penalties(regression)
    for least_penalty in least_penalties:
        with suppress(TooLittleRidge):
            validation = Validation(regression, least_penalty, groups, classes)
            scores = _search(validation, per_output)
            if least_penalty == least_penalties[0] or not _hides_signal(validation, scores):
                return validation, scores
    raise ValueError(
        "features is too large to be searched exactly, since the targets depend on directions in "
        "which it varies millions of times less than in others. Centre and scale its columns"
    )


def _search(validation: Validation, per_output: bool) -> Scores:
    coarse = _coarse_grid(validation.modes.eigenvalues, validation.least_penalty)
    scores = validation.scores(coarse, per_output)
    scores = _extended(scores, validation, _fine_grid(scores, per_output), per_output)
    return _extended(scores, validation, _vertex(scores), per_output)


def _hides_signal(validation: Validation, scores: Scores) -> bool:
    """Whether the modes below the least penalty would lower the error, by Mallows's Cp."""
    modes = validation.modes
    hidden = modes.projections[modes.eigenvalues < validation.least_penalty]
    error = scores.loo_error.min()
    gain = ((hidden**2).mean(axis=1) - 2 * error).sum() / len(modes.misfit)
    return gain > HIDDEN_GAIN * error


def _least_penalties(regression: Regression) -> list[float]:
    z = regression.z
    squares = column_squares(z, np.ones(len(z)))  # the diagonal of ZᵀZ
    trace = squares.sum()
    if not trace and not any(z[rows].any() for rows in runs_of_rows(*z.shape)):
        return [1.0]
    if not np.finfo(float).tiny < trace * OF_THE_TRACE < np.inf:
        raise ValueError(OUT_OF_RANGE)
    least = min(OF_THE_TRACE * trace, OF_THE_LEAST_FEATURE * squares[squares > 0].min())
    return [max(least, np.finfo(float).tiny), *(share * trace for share in OF_THE_TRACE_WHEN_LARGE)]


def _coarse_grid(eigenvalues: Array, least_penalty: float) -> Array:
    if not eigenvalues.size:  # there is nothing to fit
        return np.array([least_penalty])
    high = np.log(ABOVE_THE_TOP * eigenvalues.max())
    low = np.log(max(BELOW_THE_BOTTOM * eigenvalues.min(), least_penalty))
    return np.exp(high - COARSE_STEP * np.arange(max(int((high - low) / COARSE_STEP), 0) + 1))


def _fine_grid(coarse: Scores, per_output: bool) -> Array:
    """Between the neighbours of each minimum that may be the best, and of each output's best."""
    errors = coarse.loo_error
    is_minimum = (errors[1:-1] < errors[:-2]) & (errors[1:-1] < errors[2:])
    rivals = 1 + np.flatnonzero(is_minimum & (errors[1:-1] < RIVAL * errors.min()))
    best = [errors.argmin(), *sorted(rivals, key=errors.item)[:MOST_RIVALS]]
    if per_output:
        best.extend(coarse.output_errors.argmin(axis=0))
    steps = np.unique(np.add.outer(FINE_STEPS * np.array(best), range(-FINE_STEPS, FINE_STEPS)))
    is_new = (
        (steps > 0) & (steps < FINE_STEPS * (len(coarse.penalty) - 1)) & (steps % FINE_STEPS > 0)
    )
    return coarse.penalty[0] * np.exp(-steps[is_new] * COARSE_STEP / FINE_STEPS)


def _vertex(scores: Scores) -> Array:
    """The minimum of the parabola through the best penalty and its neighbours, if there is one."""
    best = int(scores.loo_error.argmin())
    if not 0 < best < len(scores.penalty) - 1:
        return np.empty(0)
    before, least, after = scores.loo_error[best - 1 : best + 2]
    shift = (before - after) / (2 * (before - 2 * least + after))  # in fine steps
    gain = shift * (before - after) / 4
    if not (abs(shift) < 1 and gain > LEAST_GAIN * least):
        return np.empty(0)
    return scores.penalty[[best]] * np.exp(-shift * COARSE_STEP / FINE_STEPS)


def _extended(scores: Scores, validation: Validation, penalty: Array, per_output: bool) -> Scores:
    if not len(penalty):
        return scores
    more = validation.scores(penalty, per_output)
    both = Scores(*map(np.concatenate, zip(scores, more, strict=True)))
    order = np.argsort(-both.penalty)
    return Scores(*(values[order] for values in both))
