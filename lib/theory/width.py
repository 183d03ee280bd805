"""The mean-field equations for M random features: chapter 1's fixed point, applied twice.

The D modes are projected on M features by independent N(0, 1/M) entries. With y = 1/(1 + Λ′c) over
the modes, d = Σ(1 − y), d′ = Σ y(1 − y) and χ = (M − d)/(M − d + d′):

    Λ′/α = (1 − d/M)(1 − d/N)        Λ = α (1 − d/N)
    E_test = (σ_eff² + (1 − χ) μ̄₁ + χ μ̄₂)/(1 − (d − χd′)/N)
"""

from typing import NamedTuple

import numpy as np

from ..checks import Array
from ..numerics.blocks import blockwise
from .fixed_point import FixedPoint, excess_share, ridge_test_error, solve_fixed_point
from .modes import Modes


class AtWidth(NamedTuple):
    """The solution at each point."""

    point: FixedPoint  # on the modes, at Λ′
    spare_samples: Array  # 1 − d/N, which is Λ/α
    spare_width: Array  # 1 − d/M, which is Λ′/Λ
    bend_sum: Array  # d′
    chi: Array
    one_less_chi: Array  # without the subtraction
    margin: Array  # Δ/ρ of the features' own spectrum
    unlearned: Array  # (1 − χ) μ̄₁ + χ μ̄₂
    test_error: Array


def solve_at_width(modes: Modes, n_samples: Array, width: Array, ridge: Array) -> AtWidth:
    """For arguments of one shape. The fixed point is symmetric in N and M."""
    smaller = np.minimum(n_samples, width)
    point = solve_fixed_point(modes, smaller, ridge, larger=np.maximum(n_samples, width))
    return at_width(modes, point, n_samples, width)


def at_width(modes: Modes, point: FixedPoint, n_samples: Array, width: Array) -> AtWidth:
    """All that follows from the fixed point of the smaller of N and M."""
    smaller = np.minimum(n_samples, width)
    spare = smaller * point.relative_coupling  # min(N, M) − d
    spare_samples = spare / n_samples + excess_share(n_samples, smaller)
    spare_width = spare / width + excess_share(width, smaller)

    bend_sum = (point.missed * point.learned) @ modes.counts
    total = spare_width + bend_sum / width
    is_limit = total == 0  # an exact fit with M = rank, where χ multiplies only zeros
    chi = spare_width / (total + is_limit)
    one_less_chi = bend_sum / width / (total + is_limit)
    mu_1 = point.missed @ modes.power
    mu_2 = point.missed**2 @ modes.power
    unlearned = one_less_chi * mu_1 + chi * mu_2
    margin = spare_samples + chi * bend_sum / n_samples
    test_error = ridge_test_error(modes.floor, unlearned, margin)
    return AtWidth(
        point,
        spare_samples,
        spare_width,
        bend_sum,
        chi,
        one_less_chi,
        margin,
        unlearned,
        test_error,
    )


def projection_ridge(modes: Modes, width: Array) -> Array:
    """z₀, at which d = M: the projection loses a share z₀/(z₀ + c) of each mode's power."""

    def solve(width: Array) -> tuple[Array]:
        enough = np.minimum(width, modes.rank + 1)  # any width above the rank loses nothing
        return (solve_fixed_point(modes, enough, np.zeros_like(enough)).effective_ridge,)

    return blockwise(solve, len(modes.eigenvalues), width)[0]


def lost_and_missed(
    modes: Modes, solved: AtWidth, width: Array, projection_ridge: Array
) -> tuple[Array, Array]:
    """Split the unlearned power into the features' own μ⊥ and their own μ̄₂.

    The second is the rest, but at strong coupling that difference is far smaller than its terms.
    With ε = 1 − z₀Λ′, the losses y₀ at z₀, and ⟨·⟩ the sum of m y(1 − y) times its argument, it is

        ε² ⟨1/(Λ′(z₀ + c))⟩ + ε² ⟨1⟩ Σ y(1 − y)(1 − y₀)/(M − d + d′)
    """
    point = solved.point
    gain = 1 / (projection_ridge[..., None] + modes.eigenvalues)
    lost = projection_ridge * (gain @ modes.power)
    bend = point.missed * point.learned
    spare = width * solved.spare_width  # M − d = (ε/Λ′) Σ (1 − y)/(z₀ + c)
    epsilon = spare / (point.effective_ridge * ((point.learned * gain) @ modes.counts))
    direct = point.effective_ridge * ((bend * gain) @ modes.power)
    shared = (bend * gain) @ (modes.counts * modes.eigenvalues) / (spare + solved.bend_sum)
    missed = epsilon**2 * (direct + (bend @ modes.power) * shared)
    return lost, np.where(projection_ridge > 0, missed, solved.unlearned)
