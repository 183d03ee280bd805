"""The mean-field equations when the samples' squared norms τ are unequal."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .. import checks
from ..checks import Array
from .compression import compressed_modes
from .fixed_point import FixedPoint, solve_fixed_point
from .modes import Modes

BRACKET_ROOM = 0.1  # in the logarithm of the ridge factor, which can lie on either of its bounds
FACTOR_TOLERANCE = 1e-14  # likewise: the round-off of the fixed point


class Norms(NamedTuple):
    """Nodes and weights for averages over τ."""

    tau: Array
    weights: Array


class UnequalNorms(NamedTuple):
    """The fixed point, and the averages a_k = E[τᵏ/(1 + Γτ)²] through which τ enters the errors."""

    point: FixedPoint
    a_0: Array
    a_1: Array
    q_a_1: Array  # q = α²Q/(ρΛ²) alone is infinite when there is no ridge
    margin: Array  # 1 − q a₂, which is Δ/ρ for equal norms
    ridge_factor: Array  # (α/Λ) E[1/(1 + Γτ)]


class _Trial(NamedTuple):
    """The fixed point for one value of the ridge factor."""

    point: FixedPoint
    mean_leverage: Array  # Σ(1 − y)/N
    inverse_gamma: Array  # 1/Γ
    scaled_slack: Array  # Γ/(1 + Γτ), for each τ


def unit_mean(squared_norms: ArrayLike) -> Array:
    """The checked values of τ, scaled to a mean of one."""
    tau = checks.vector("squared_norms", checks.positive("squared_norms", squared_norms))
    return tau / tau.mean()


def norm_distribution(squared_norms: ArrayLike) -> Norms:
    """A few nodes for equally likely values. In 1/(1 + Γτ), τ has the role of an eigenvalue."""
    tau = unit_mean(squared_norms)
    nodes = compressed_modes(tau, np.ones_like(tau), np.full_like(tau, 1 / len(tau)))
    return Norms(nodes.eigenvalues, nodes.power)


def solve_unequal_norms(modes: Modes, n_samples: Array, ridge: Array, norms: Norms) -> UnequalNorms:
    """Solve Γ = (α/N) Σ c y and Λ = α E[τ/(1 + Γτ)], for a spectrum of positive rank."""
    tau, weights = norms
    ridge_factor = _ridge_factor(modes, n_samples, ridge, norms)
    point, mean_leverage, inverse_gamma, scaled_slack = _trial(
        modes, n_samples, ridge, tau, ridge_factor
    )
    slack = scaled_slack * inverse_gamma[..., None]  # 1/(1 + Γτ)

    # Σ(1 − y) splits into Σ y(1 − y) and Σ(1 − y)², which makes 1 − q a₂ a sum of positive terms.
    freedom = n_samples * mean_leverage
    bend_share = (point.missed * point.learned) @ modes.counts / freedom
    square_share = point.learned**2 @ modes.counts / freedom
    q_over_gamma_squared = square_share / mean_leverage
    return UnequalNorms(
        point=point,
        a_0=slack**2 @ weights,
        a_1=slack**2 @ (tau * weights),
        q_a_1=q_over_gamma_squared * (scaled_slack**2 @ (tau * weights)),
        margin=bend_share + q_over_gamma_squared * ((slack * scaled_slack) @ (tau * weights)),
        ridge_factor=ridge_factor,
    )


def _ridge_factor(modes: Modes, n_samples: Array, ridge: Array, norms: Norms) -> Array:
    """The fixed point is that of equal norms under a stronger ridge: find how much stronger.

    The factor is E[1/(1 + Γτ)]/E[τ/(1 + Γτ)], which lies between 1 and E[1/τ].
    """
    from scipy.optimize.elementwise import find_root  # here, to keep `import lib` quick

    tau, weights = norms

    def mismatch(log_factor: Array, n_samples: Array, ridge: Array) -> Array:
        scaled_slack = _trial(modes, n_samples, ridge, tau, np.exp(log_factor)).scaled_slack
        implied = (scaled_slack @ weights) / (scaled_slack @ (tau * weights))
        return np.log(implied) - log_factor

    bracket = -BRACKET_ROOM, np.log(weights @ (1 / tau)) + BRACKET_ROOM
    tolerances = {"xatol": FACTOR_TOLERANCE}
    root = find_root(mismatch, bracket, args=(n_samples, ridge), tolerances=tolerances)
    if not np.all(root.success):
        raise RuntimeError("the mean-field equations for squared_norms did not converge")
    return np.exp(root.x)


def _trial(modes: Modes, n_samples: Array, ridge: Array, tau: Array, ridge_factor: Array) -> _Trial:
    """Written in 1/Γ, which stays finite when there is no ridge."""
    point = solve_fixed_point(modes, n_samples, ridge_factor * ridge)
    mean_leverage = point.learned @ modes.counts / n_samples
    inverse_gamma = point.relative_coupling / (ridge_factor * mean_leverage)
    return _Trial(point, mean_leverage, inverse_gamma, 1 / (inverse_gamma[..., None] + tau))
