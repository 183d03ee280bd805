"""How unequal sample norms change the mean-field equations."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .. import checks
from ..checks import Array
from .fixed_point import FixedPoint, solve_fixed_point
from .modes import Modes, compress, exact_modes


class Gains(NamedTuple):
    """The factors through which the samples' norms enter the errors."""

    gap: Array  # 1 − q a₂, which is Δ/ρ for equal norms
    train: Array  # a₁
    noise_in_train: Array | float = 0.0  # a₀ − a₁
    noise_in_test: Array | float = 1.0  # 1 − q a₂ + q a₁
    noise_in_loss: Array | float = 1.0  # (α/Λ) E[1/(1 + Γτ)]


def unit_mean(squared_norms: ArrayLike) -> Array:
    """The checked values of τ, scaled to a mean of one."""
    tau = checks.vector("squared_norms", checks.positive("squared_norms", squared_norms))
    return tau / tau.mean()


def norm_distribution(squared_norms: ArrayLike) -> Modes:
    """Nodes and weights for averages over τ, which has the role of an eigenvalue."""
    tau = unit_mean(squared_norms)
    return compress(exact_modes(tau, np.ones_like(tau), np.full_like(tau, 1 / len(tau))))


def equal_norms(modes: Modes, n_samples: Array, ridge: Array) -> tuple[FixedPoint, Gains]:
    """The fixed point for τ = 1, with Δ/ρ written as a sum of positive terms."""
    point = solve_fixed_point(modes, n_samples, ridge)
    gap = point.slack + (point.missed * point.learned) @ modes.counts / n_samples
    return point, Gains(gap, point.slack**2)


def unequal_norms(
    modes: Modes, n_samples: Array, ridge: Array, norms: Modes
) -> tuple[FixedPoint, Gains]:
    """The fixed point is that of equal norms under a stronger ridge: find how much stronger.

    With v = 1/(1/Γ + τ) the factor is E[v]/E[τv], which lies between 1 and E[1/τ].
    """
    from scipy.optimize.elementwise import find_root  # here, to keep `import lib` quick

    tau, weight = norms.eigenvalues, norms.power
    if not modes.rank:
        return equal_norms(modes, n_samples, ridge)

    def solve(factor: Array, n: Array, ridge: Array) -> tuple[FixedPoint, Array, Array, Array]:
        point = solve_fixed_point(modes, n, factor * ridge)
        leverage = point.learned @ modes.counts / n
        inverse_gamma = point.slack / (factor * leverage)
        return point, leverage, inverse_gamma, 1 / (inverse_gamma[..., None] + tau)

    def mismatch(log_factor: Array, n: Array, ridge: Array) -> Array:
        v = solve(np.exp(log_factor), n, ridge)[-1]
        return np.log((v @ weight) / (v @ (tau * weight))) - log_factor

    root = find_root(mismatch, (-0.1, np.log(weight @ (1 / tau)) + 0.1), args=(n_samples, ridge),
                     tolerances={"xatol": 1e-14})  # fmt: skip
    if not np.all(root.success):
        raise RuntimeError("the mean-field equations for squared_norms did not converge")
    factor = np.exp(root.x)
    point, leverage, inverse_gamma, v = solve(factor, n_samples, ridge)
    # a₀ = E[s²] and a₁ = E[τs²], where s = 1/(1 + Γτ) = v/Γ.
    s = v * inverse_gamma[..., None]
    a0, a1 = s**2 @ weight, s**2 @ (tau * weight)
    bend = (point.missed * point.learned) @ modes.counts / (n_samples * leverage)
    steep = point.learned**2 @ modes.counts / (n_samples * leverage)
    gap = bend + steep * ((s * v) @ (tau * weight)) / leverage
    q_a1 = steep * (v**2 @ (tau * weight)) / leverage
    return point, Gains(gap, a1, a0 - a1, gap + q_a1, factor)
