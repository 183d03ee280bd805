"""The mean-field equation for the effective coupling."""

from typing import NamedTuple

import numpy as np

from ..checks import Array
from .modes import Modes


class FixedPoint(NamedTuple):
    """The solution at each point. `missed` and `learned` have a last axis over the nodes."""

    effective_ridge: Array  # 1/Λ
    missed: Array  # y = 1/(1 + Λc)
    learned: Array  # 1 − y, without the subtraction
    slack: Array  # Λ/α = 1 − Σ(1 − y)/N, likewise


def solve_fixed_point(modes: Modes, n_samples: Array, ridge: Array) -> FixedPoint:
    """Solve Λ/α = 1 − Σ(1 − y)/N for arguments of one shape, with `ridge` = 1/α.

    Call the top N modes the head and the others the tail. The equation is then a balance of
    positive terms, which loses no digits even at N = M:

        NΛ/α + Σ_tail (1 − y) = Σ_head y + max(N − rank, 0)

    The logarithm of the ratio of its sides has a slope between 1 and 2 in log Λ. So each Newton
    step shrinks the error, from any start, and no bracket has to be kept.
    """
    c = modes.eigenvalues
    head, tail, excess = modes.split(n_samples)
    start = ridge + tail @ c / n_samples
    # With no ridge and no tail Λ is infinite. Such points solve a stand-in, then are overwritten.
    exact_fit = start == 0
    stand_in = exact_fit * (c[0] if c.size else 1.0)
    kappa, penalty = start + stand_in, n_samples * (ridge + stand_in)
    for _ in range(100):
        missed, learned = _shares(kappa, c)
        held, bend = penalty / kappa, missed * learned
        left, right = held + np.vecdot(tail, learned), np.vecdot(head, missed) + excess
        slope = (held + np.vecdot(tail, bend)) / left + np.vecdot(head, bend) / right
        step = (np.log(left) - np.log(right)) / slope
        kappa = kappa * np.exp(step)
        if (abs(step) < 1e-7).all():  # convergence is quadratic: this leaves 1e-14
            slack = ridge / kappa + exact_fit * excess / n_samples
            kappa = kappa * ~exact_fit
            return FixedPoint(kappa, *_shares(kappa, c), slack)
    raise ValueError("coupling times the eigenvalues of spectrum is beyond the range of float64")


def _shares(kappa: Array, eigenvalues: Array) -> tuple[Array, Array]:
    kappa = kappa[..., None]
    total = kappa + eigenvalues
    return kappa / total, eigenvalues / total
