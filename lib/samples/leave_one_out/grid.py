"""Where to look for the least leave-one-out error.

The error changes only where λ is within a few decades of an eigenvalue of ZᵀZ, and it is smooth in
ln λ. So a coarse grid over that range sees every minimum, and a finer one settles the best.
"""

import numpy as np

from ...checks import Array
from .validation import Scores

COARSE_STEP = np.log(10) / 2  # in ln λ
FINE_STEPS = 4  # in a coarse one
RIVAL = 1.05  # times the least error on the coarse grid: a minimum below this may yet win
MOST_RIVALS = 3  # on a flat stretch, round-off makes many
ABOVE_THE_TOP = 1e3  # λ over the largest eigenvalue: the readout has then all but vanished
BELOW_THE_BOTTOM = 1e-5  # λ over the least: the fit is then least squares, to that accuracy
LEAST_GAIN = 1e-7  # of the error: a last step that promises less is not worth a pass over the data


def fine_grid(eigenvalues: Array, least_penalty: float) -> Array:
    """From the largest penalty down. It starts and ends on the coarse one."""
    if not eigenvalues.size:  # there is nothing to fit
        return np.array([least_penalty])
    high = np.log(ABOVE_THE_TOP * eigenvalues.max())
    low = np.log(max(BELOW_THE_BOTTOM * eigenvalues.min(), least_penalty))
    n_coarse_steps = max(int((high - low) / COARSE_STEP), 0)
    return np.exp(high - COARSE_STEP * np.arange(FINE_STEPS * n_coarse_steps + 1) / FINE_STEPS)


def minima(output_errors: Array, per_output: bool) -> list[np.intp]:
    """On the coarse grid: each minimum that may be the best, and each output's best."""
    errors = output_errors.mean(axis=1)
    is_minimum = (errors[1:-1] < errors[:-2]) & (errors[1:-1] < errors[2:])
    rivals = 1 + np.flatnonzero(is_minimum & (errors[1:-1] < RIVAL * errors.min()))
    best = [errors.argmin(), *sorted(rivals, key=errors.item)[:MOST_RIVALS]]
    return [*best, *output_errors.argmin(axis=0)] if per_output else best


def around(coarse_places: list[np.intp], grid: Array) -> Array:
    """The penalties of the fine grid between the neighbours of these places on the coarse one."""
    places = np.add.outer(FINE_STEPS * np.array(coarse_places), range(1 - FINE_STEPS, FINE_STEPS))
    return grid[places[(places >= 0) & (places < len(grid))]]


def vertex(scores: Scores) -> Array:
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
