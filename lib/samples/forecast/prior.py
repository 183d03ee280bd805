"""What a spectrum is taken to look like before the readings: nearly straight power laws.

The modes are grouped by their rank k into levels. The logarithm of a level's eigenvalue, and that
of its power per mode, is a sum of shapes, each times a Gaussian weight from the tables below.
"""

from typing import NamedTuple

import numpy as np

from ...checks import Array
from .pilot import Pilot
from .readings import Readings


class Weight(NamedTuple):
    mean: float
    spread: float  # the standard deviation


EIGENVALUE_PRIOR = {
    "scale": Weight(0.0, 5.0),  # 1: about the pilot's eigenvalue at the pivot
    "rank": Weight(-1.0, 1.0),  # ln k: the exponent of the power law
    "dip": Weight(0.5, 0.55),  # ln(1 − k/M): the last eigenvalues fall away
    "bends": Weight(0.0, 0.3),  # the exponent drifts by this much as k grows by a factor e
    "cliffs": Weight(0.0, 1.0),  # a step, as large as the pilot's eigenvalues take there
}
POWER_PRIOR = {
    "scale": Weight(0.0, 3.0),  # 1: the powers add up to about the targets' variance
    "eigenvalue": Weight(0.6, 0.4),  # ln c: between equal powers, 0, and equal weights, 1
    "rank": Weight(-0.5, 0.6),  # ln k
    "bends": Weight(0.0, 0.3),
    "ripples": Weight(0.0, 0.4),  # departures that last while k grows by a factor e
    "scatter": Weight(0.0, 1.4),  # of one mode's power, which is a Gaussian's square
}
FLOOR_PRIOR = {
    "height": Weight(0.5, 0.55),  # ln σ_eff², from the scale that `_expected_floor` gives
    "split": Weight(-2.0, 2.0),  # ln(σ²/μ⊥), which matters only if the norms are unequal
}
# The height's spread grows, in quadrature, by this much for each factor e from the pilot's d to M.
DOUBT_PER_REACH = 0.5
# Of no floor against one. "None" stands for any floor far below what the pilot reaches.
NO_FLOOR_ODDS = 0.5

# A new level starts when ln k has grown, or the pilot's ln c has fallen, by about so much.
LEVEL_IN_RANK = 0.25
LEVEL_IN_EIGENVALUE = 0.7
PIVOT = 0.25  # of the pilot's size: the last rank whose eigenvalue the pilot shows well
TREND_OVER = 10.0  # the factor in d over which the fall of U is measured
USUAL_FLOOR = 0.3  # of the targets' variance
LEAST_FLOOR_SCALE = 1e-6  # of the least reading


class Levels(NamedTuple):
    """Runs of modes. Their ranks are known, their eigenvalues and powers are not."""

    counts: Array
    ranks: Array  # k of the middle mode
    log_ranks: Array  # ln k, from the pivot
    drops: Array  # the largest step down in the pilot's ln c


class _Floor(NamedTuple):
    """What the readings suggest for σ_eff²."""

    scale: float
    doubt: float  # in the logarithm, beyond the spread in the table


class Prior(NamedTuple):
    """Numbers exp(mean + spread @ w), with w standard normal, and a guess to start a fit from."""

    mean: Array
    spread: Array
    start: Array


def group_modes(pilot: Pilot) -> Levels:
    """A few dozen levels, which hold all the population's modes."""
    c = np.sort(pilot.eigenvalues)[::-1]
    ranks = np.arange(1, pilot.n_modes + 1)
    trusted = 1 - ranks[1 : len(c)] / pilot.n_rows  # near rank N the pilot's drops are noise
    drops = np.zeros(pilot.n_modes)
    drops[1 : len(c)] = -np.diff(np.log(c)) * trusted
    position = np.log(ranks) / LEVEL_IN_RANK + drops.cumsum() / LEVEL_IN_EIGENVALUE
    first = np.unique(np.floor(position), return_index=True)[1]
    counts = np.diff(first, append=pilot.n_modes).astype(float)
    middle = first + (counts + 1) / 2
    pivot = min(len(c), PIVOT * pilot.n_rows)
    return Levels(counts, middle, np.log(middle / pivot), np.maximum.reduceat(drops, first))


def eigenvalue_prior(pilot: Pilot, levels: Levels) -> Prior:
    """For the eigenvalue of each level."""
    shapes = {
        "scale": np.ones_like(levels.ranks),
        "rank": levels.log_ranks,
        "dip": np.log1p(-levels.ranks / (pilot.n_modes + 1)),
        "bends": _bends(levels.log_ranks),
        "cliffs": np.tri(len(levels.ranks)) * levels.drops,
    }
    mean, spread = _weighted(shapes, EIGENVALUE_PRIOR)
    c = np.sort(pilot.eigenvalues)[::-1]
    seen = np.interp(levels.ranks, np.arange(1, len(c) + 1), c)
    start = np.log(seen * np.minimum(1, len(c) / levels.ranks))
    return Prior(mean + np.interp(0, levels.log_ranks, start), spread, start)


def power_prior(readings: Readings, levels: Levels, eigenvalues: Array) -> Prior:
    """For the power on each level."""
    log_ranks = levels.log_ranks
    log_c = np.log(eigenvalues)
    shapes = {
        "scale": np.ones_like(log_ranks),
        "eigenvalue": log_c - np.interp(0, log_ranks, log_c),
        "rank": log_ranks,
        "bends": _bends(log_ranks),
        "ripples": np.linalg.cholesky(np.exp(-abs(log_ranks[:, None] - log_ranks))),
        "scatter": np.diag(levels.counts**-0.5),
    }
    per_mode, spread = _weighted(shapes, POWER_PRIOR)
    unlearned = readings.unlearned.values
    power = levels.counts * np.exp(per_mode)
    power *= unlearned[-1] / power.sum()
    # The fit starts with enough power on every level for the readings to feel it.
    felt = np.interp(log_c, np.log(readings.effective_ridge), unlearned) / len(log_c)
    return Prior(np.log(power), spread, np.log(felt))


def with_floor(powers: Prior, readings: Readings, levels: Levels) -> Prior:
    """For the powers and two numbers more: the floor σ_eff², and its split σ²/μ⊥."""
    from scipy.linalg import block_diag

    height = FLOOR_PRIOR["height"]
    split = FLOOR_PRIOR["split"]
    expected = _expected_floor(readings, levels.counts.sum())
    mean = [np.log(expected.scale) + height.mean, split.mean]
    return Prior(
        mean=np.append(powers.mean, mean),
        spread=block_diag(powers.spread, np.hypot(height.spread, expected.doubt), split.spread),
        start=np.append(powers.start, mean),
    )


def _weighted(shapes: dict[str, Array], table: dict[str, Weight]) -> tuple[Array, Array]:
    """The mean and the spread of a sum of shapes. Each column of a shape has its own weight."""
    columns = {name: shape.reshape(len(shape), -1) for name, shape in shapes.items()}
    mean = np.sum([weight.mean * columns[name].sum(axis=1) for name, weight in table.items()], 0)
    spread = np.hstack([weight.spread * columns[name] for name, weight in table.items()])
    return mean, spread


def _bends(log_ranks: Array) -> Array:
    """A hinge at each level, opening away from the pivot: together, a random walk of the slope."""
    outwards = np.where(log_ranks > 0, 1, -1)
    hinges = np.maximum((log_ranks[:, None] - log_ranks) * outwards, 0)
    return hinges * np.sqrt(np.diff(log_ranks, prepend=log_ranks[0]))


def _expected_floor(readings: Readings, n_modes: float) -> _Floor:
    """Start from what U would keep at d = M, if it went on falling as a power of d.

    A U that has hardly begun to fall says little, so the scale is held below a usual floor.
    """
    unlearned, covariance = readings.unlearned
    freedom = readings.freedom.values
    # The smallest reading would be the one with the largest error. Take the lowest upper bound.
    margin = 2 * np.sqrt(covariance.diagonal())
    margin -= margin.min()
    lowest = np.argmin(np.log(unlearned) + margin)
    least = unlearned[lowest] * np.exp(margin[lowest])
    reach = freedom[0]
    before = np.interp(reach / TREND_OVER, freedom[::-1], unlearned[::-1])
    exponent = min(np.log(least / before), 0) / np.log(TREND_OVER)
    kept = max((n_modes / reach) ** exponent, LEAST_FLOOR_SCALE)
    scale = 1 / (1 / (kept * least) + 1 / (USUAL_FLOOR * unlearned[-1]))
    # A bound that is far above its reading may be as far above the floor.
    return _Floor(scale, np.hypot(DOUBT_PER_REACH * np.log(n_modes / reach), margin[lowest]))
