"""The mean-field equation for the effective coupling, and the test error that follows from it."""

from typing import NamedTuple, TypeVar

import numpy as np

from ..checks import Array
from .modes import Cut, Modes

MAX_NEWTON_STEPS = 100
LAST_NEWTON_STEP = 1e-7  # in ln Λ; convergence is quadratic, so this leaves an error of 1e-14

Number = TypeVar("Number", float, Array)


class FixedPoint(NamedTuple):
    """The solution at each point. `missed` and `learned` have a last axis over the nodes."""

    effective_ridge: Array  # 1/Λ
    missed: Array  # y = 1/(1 + Λc)
    learned: Array  # 1 − y, without the subtraction
    relative_coupling: Array  # Λ/α = 1 − Σ(1 − y)/N, likewise


def solve_fixed_point(
    modes: Modes, n_samples: Array, ridge: Array, larger: Array | None = None
) -> FixedPoint:
    """Solve Λ/α = 1 − Σ(1 − y)/N for arguments of one shape, with `ridge` = 1/α.

    Call the top N modes the head and the others the tail. The equation is then a balance of
    positive terms, which loses no digits even at N = M:

        NΛ/α + Σ_tail (1 − y) = Σ_head y + max(N − rank, 0)

    The logarithm of the ratio of its sides has a slope between 1 and 2 in ln Λ. So each Newton
    step shrinks the error, from any start, and no bracket has to be kept.

    With a `larger` size the equation is that of `width.py`, and `n_samples` is the smaller one.
    Only the term NΛ/α changes. `relative_coupling` is then still 1 − Σ(1 − y)/`n_samples`.
    """
    c = modes.eigenvalues
    cut = modes.cut_at(n_samples)
    start = ridge + cut.tail @ c / n_samples
    # With no ridge and no tail Λ is infinite. Such points solve a stand-in, then are overwritten.
    exact_fit = start == 0
    stand_in = exact_fit * (c[0] if c.size else 1.0)
    effective_ridge = _newton(c, cut, start + stand_in, n_samples, ridge + stand_in, larger)

    relative_coupling = ridge / effective_ridge
    if larger is not None:
        spare_samples, _ = _spare_of_two(n_samples * relative_coupling, n_samples, larger)
        relative_coupling = spare_samples / n_samples
    relative_coupling = relative_coupling + exact_fit * cut.excess / n_samples
    effective_ridge = effective_ridge * ~exact_fit
    return FixedPoint(effective_ridge, *missed_and_learned(effective_ridge, c), relative_coupling)


def _newton(
    c: Array, cut: Cut, effective_ridge: Array, n_samples: Array, ridge: Array, larger: Array | None
) -> Array:
    """The 1/Λ at which the two sides of that balance are equal, from a first guess."""
    head, tail, excess = cut
    penalty = n_samples * ridge
    for _ in range(MAX_NEWTON_STEPS):
        missed, learned = missed_and_learned(effective_ridge, c)
        bend = missed * learned
        spare_samples = penalty / effective_ridge  # NΛ/α
        spare_slope = spare_samples
        if larger is not None:
            spare_samples, spare_slope = _spare_of_two(spare_samples, n_samples, larger)
        left = spare_samples + np.vecdot(tail, learned)
        right = np.vecdot(head, missed) + excess
        slope = (spare_slope + np.vecdot(tail, bend)) / left + np.vecdot(head, bend) / right
        imbalance = np.log(left) - np.log(right)
        if larger is not None:  # the slope may now be as low as ½, and a long step overshoot
            slope = np.where(abs(imbalance) > 1, np.maximum(slope, 1), slope)
        step = imbalance / slope
        effective_ridge = effective_ridge * np.exp(step)
        longest = abs(step).max() if step.ndim else abs(step)  # a scalar's `max` is slow
        if longest < LAST_NEWTON_STEP:
            return effective_ridge
    raise RuntimeError(
        "the effective coupling was not found: "
        "coupling times the eigenvalues of spectrum is beyond the range of float64"
    )


def fixed_points_at(modes: Modes, n_samples: Array, effective_ridge: Array) -> FixedPoint:
    """The converse, which needs no solving: Λ/α at a given 1/Λ. The arguments broadcast.

    It is negative for a Λ that no coupling reaches.
    """
    head, tail, excess = modes.cut_at(n_samples)
    missed, learned = missed_and_learned(effective_ridge, modes.eigenvalues)
    spare_samples = np.vecdot(head, missed) + excess - np.vecdot(tail, learned)
    return FixedPoint(effective_ridge, missed, learned, spare_samples / n_samples)


def _spare_of_two(product: Array, smaller: Array, larger: Array) -> tuple[Array, Array]:
    """The root s of s (s + larger − smaller)/larger = `product`, and its slope in ln(product)."""
    apart = excess_share(larger, smaller)
    root = np.sqrt(apart**2 + 4 * product / larger)
    root = root + (root == 0)  # then s is zero
    return 2 * product / (apart + root), product / root


def excess_share(size: Array, smaller: Array) -> Array:
    """1 − smaller/size, with its digits where the two are close, and for an infinite size."""
    finite = np.minimum(size, np.finfo(float).max)
    return (finite - smaller) / finite


def missed_and_learned(effective_ridge: Array, eigenvalues: Array) -> tuple[Array, Array]:
    """y and 1 − y, with a last axis over the eigenvalues. In terms of 1/Λ they allow Λ = ∞."""
    effective_ridge = effective_ridge[..., None]
    total = effective_ridge + eigenvalues
    return effective_ridge / total, eigenvalues / total


def margin_at(point: FixedPoint, modes: Modes, n_samples: Array) -> Array:
    """Δ/ρ = 1 − Σ(1 − y)²/N, as Λ/α + Σ y(1 − y)/N: positive terms keep their digits at N = M."""
    bend = point.missed * point.learned
    return point.relative_coupling + bend @ modes.counts / n_samples


def ridge_test_error(floor: float | Number, mu_2: float | Number, margin: Number) -> Number:
    """E_test = ρ (σ_eff² + μ̄₂)/Δ. The `margin` is Δ/ρ, in which M cancels."""
    return (floor + mu_2) / margin
