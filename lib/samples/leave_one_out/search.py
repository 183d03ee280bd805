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
from .sample_modes import OUT_OF_RANGE, SampleModes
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
    grid = _grid(validation.modes.eigenvalues, validation.least_penalty)
    coarse = np.arange(0, len(grid), FINE_STEPS)
    first = coarse
    if not validation.groups:  # a good guess saves a pass over the data
        squares, slack = _totals(validation.modes, grid[coarse])
        guess = (squares / slack**2).argmin()  # by generalised cross-validation
        first = np.union1d(coarse, _around([guess], len(grid)))
    scores = validation.scores(grid[first], per_output)
    on_coarse = scores.output_errors[first % FINE_STEPS == 0]
    second = np.setdiff1d(_around(_minima(on_coarse, per_output), len(grid)), first)
    scores = _extended(scores, validation, grid[second], per_output)
    return _extended(scores, validation, _vertex(scores), per_output)


def _gains_below(validation: Validation, scores: Scores, lowest: float) -> bool:
    """Whether a penalty below those tried would do better, by Mallows's Cp = Σδ² + 2σ²Σh."""
    modes = validation.modes
    error = scores.loo_error.min()
    penalty = np.r_[scores.penalty, _grid(modes.eigenvalues, lowest)]
    squares, slack = _totals(modes, penalty)
    predicted = (squares - 2 * error * slack) / len(validation.regression.weights)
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


def _grid(eigenvalues: Array, least_penalty: float) -> Array:
    """The fine grid, from the largest penalty down. It starts and ends on the coarse one."""
    if not eigenvalues.size:  # there is nothing to fit
        return np.array([least_penalty])
    high = np.log(ABOVE_THE_TOP * eigenvalues.max())
    low = np.log(max(BELOW_THE_BOTTOM * eigenvalues.min(), least_penalty))
    n_coarse_steps = max(int((high - low) / COARSE_STEP), 0)
    return np.exp(high - COARSE_STEP * np.arange(FINE_STEPS * n_coarse_steps + 1) / FINE_STEPS)


def _totals(modes: SampleModes, penalty: Array) -> tuple[Array, Array]:
    """Σδ², as a mean over the outputs, and Σ(1 − h), with no pass over the features."""
    resolvent = penalty[:, None] / (penalty[:, None] + modes.eigenvalues)
    misfit = modes.misfit.ravel("K")
    squares = misfit @ misfit + resolvent**2 @ np.vecdot(modes.projections, modes.projections)
    return squares / modes.misfit.shape[1], modes.free_share.sum() + resolvent.sum(axis=1)


def _minima(output_errors: Array, per_output: bool) -> list[np.intp]:
    """On the coarse grid: each minimum that may be the best, and each output's best."""
    errors = output_errors.mean(axis=1)
    is_minimum = (errors[1:-1] < errors[:-2]) & (errors[1:-1] < errors[2:])
    rivals = 1 + np.flatnonzero(is_minimum & (errors[1:-1] < RIVAL * errors.min()))
    minima = [errors.argmin(), *sorted(rivals, key=errors.item)[:MOST_RIVALS]]
    return [*minima, *output_errors.argmin(axis=0)] if per_output else minima


def _around(coarse_places: list[np.intp], length: int) -> Indices:
    """The places on the fine grid between the neighbours of these."""
    places = np.add.outer(FINE_STEPS * np.array(coarse_places), range(1 - FINE_STEPS, FINE_STEPS))
    return places[(places >= 0) & (places < length)]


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
