"""The equations of motion of the spectral moments."""

import numpy as np
from numpy.typing import ArrayLike

from ... import checks
from ...checks import Array
from ...records import Record
from ...theory.fixed_point import ridge_test_error
from ...theory.moments import MAX_ORDER, Moments


class HierarchyRates(Record):
    """The time derivatives of :math:`\\Lambda`, :math:`\\mu_\\perp`, :math:`g_n` and
    :math:`\\bar\\mu_n`. The last axis of `g` and `mu` is the order, from zero."""

    effective_coupling: Array
    transverse: Array
    g: Array
    mu: Array


def hierarchy_rates(
    moments: Moments,
    effective_coupling: ArrayLike,
    transverse: ArrayLike,
    *,
    n_samples: float,
    n_features: float,
    noise: float,
) -> HierarchyRates:
    """How the free flow moves the moments; see :doc:`/book/4-hierarchy/moments`.

    Args:
        moments: those up to order :math:`n + 3`, with :math:`n \\ge 1`, give the rates up to order
            :math:`n`. Their leading axes, such as time, broadcast with the next two arguments.
        effective_coupling: :math:`\\Lambda`.
        transverse: :math:`\\mu_\\perp`, with any power that lies on a zero eigenvalue.
        n_samples: :math:`N`.
        n_features: :math:`M`.
        noise: :math:`\\sigma^2`.
    """
    g, mu, effective_coupling, transverse = _checked(moments, effective_coupling, transverse)
    n_features = checks.number("n_features", n_features)
    n_samples = checks.number("n_samples", n_samples)
    floor = checks.number("noise", noise, zero=True) + transverse
    margin = 1 - (1 - 2 * g[..., [1]] + g[..., [2]]) * n_features / n_samples  # Δ/ρ = 1 − Q/ρ
    if (margin <= 0).any():
        raise ValueError("moments must have Q = 1 - 2 g_1 + g_2 below n_samples / n_features")
    push = ridge_test_error(floor, mu[..., [2]], margin) / n_samples
    relaxation, g_rate, mu_rate = _rates(g, mu, transverse, push, n_features, n_samples * margin)

    def in_time(rate: Array) -> Array:
        return 2 * effective_coupling * (effective_coupling * rate)  # Λ² alone may overflow

    return HierarchyRates(
        effective_coupling=in_time(-effective_coupling * relaxation)[..., 0],
        transverse=in_time(-mu_rate[..., :1])[..., 0],
        g=in_time(g_rate),
        mu=in_time(mu_rate),
    )


def _rates(
    g: Array, mu: Array, transverse: Array, push: Array, n_features: float, m_delta: Array
) -> tuple[Array, Array, Array]:
    """−ℓ = −Λ̇/Λ and the moments' rates, in units of 2Λ². With ε = E/N and δx_n = x_n − x_{n+1},

    s_n = δμ̄_{n+2} + εM δg_{n+2}                −ℓ = s_1/(MΔ)
    ġ_n = −nℓ δg_n − n s_n/M
    dμ̄_n/dt = −nℓ δμ̄_n − nε δμ̄_{n+2} + μ⊥ μ̄_{n+1} − Σ_{k=1…n} μ̄_{k+1} δμ̄_{n+1−k}
    """
    n = np.arange(g.shape[-1] - 3)
    g_drop = -np.diff(g)
    mu_drop = -np.diff(mu)
    stretching = mu_drop[..., 2:] + push * n_features * g_drop[..., 2:]  # s_n = Σ yⁿ(1 − y) ċ/c
    relaxation = stretching[..., [1]] / m_delta
    g_rate = n * (relaxation * g_drop[..., :-2] - stretching / n_features)
    inflow = transverse * mu[..., 1:-2]  # what the transverse power adds to each moment
    mu_rate = n * (relaxation * mu_drop[..., :-2] - push * mu_drop[..., 2:]) + inflow
    for k in n[1:]:
        mu_rate[..., k:] -= mu[..., [k + 1]] * mu_drop[..., 1 : len(n) + 1 - k]
    return relaxation, g_rate, mu_rate


def _checked(moments: Moments, effective_coupling: ArrayLike, transverse: ArrayLike) -> list[Array]:
    """The arguments with the same leading axes, and a last one for the order."""
    checks.instance("moments", moments, Moments)
    g = checks.real("moments.g", moments.g)
    mu = checks.real("moments.mu", moments.mu)
    if g.shape != mu.shape or not g.ndim or not 4 < g.shape[-1] <= MAX_ORDER + 1:
        raise ValueError(f"moments must have g and mu of one shape, and order 4 to {MAX_ORDER}")
    effective_coupling = checks.positive("effective_coupling", effective_coupling)
    transverse = checks.positive("transverse", transverse, zero=True)
    shape = checks.broadcast_shape(
        moments=g[..., 0], effective_coupling=effective_coupling, transverse=transverse
    )
    checks.within_limit("the grid of moments", np.prod(shape, dtype=float) * g.shape[-1])
    columns = g, mu, effective_coupling[..., None], transverse[..., None]
    return [np.broadcast_to(column, (*shape, column.shape[-1])) for column in columns]
