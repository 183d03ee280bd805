"""What leave-one-out on the pilot shows of the population: two curves against Λ.

    d(Λ) = Σ (1 − y)            the degrees of freedom
    U(Λ) = σ_eff² + Σ m y²      the unlearned power

They come from the mean-field equations for unequal norms, read backwards. With h the leverages
and ⟨·⟩ the mean over the pilot, Γτ = h/(1 − h), Λ = α⟨h⟩/Γ, d = N⟨h⟩ and U = E_loo (1 − q a₂).
"""

from typing import NamedTuple

import numpy as np

from ...checks import Array
from ..leave_one_out.path import loo_path
from .pilot import Pilot

N_READINGS = 32
WEAKEST_RIDGE = 1e-4  # of the least eigenvalue: all but least squares
STRONGEST_RIDGE = 3.0  # of the trace: all but nothing learned
N_TRIAL_RIDGES = 400  # on which the spacing of the readings is worked out

LEAST_SQUARE = 1e-30  # that of round-off, for targets of order one
NEARLY_BEST = 0.01  # ridges whose errors are within this share of the least count as the best
LEAST_NORM = 1e-3  # τ of a row of zeros
# So that no lone row sets Γ, τ is capped at a multiple of a quantile.
CAPPED_FROM = 0.95
CAP_FACTOR = 10.0


class TheoryError(NamedTuple):
    """How far a reading's logarithm may be from the theory, beyond the error of sampling."""

    each: float  # independently for each reading
    per_inequality: float  # times ln(Γ⟨1 − h⟩/⟨h⟩), which is zero for equal norms


FREEDOM_ERROR = TheoryError(each=0.005, per_inequality=0.05)
UNLEARNED_ERROR = TheoryError(each=0.01, per_inequality=0.2)
ERROR_REACH = 2.0  # in ln α: the second kind is common to readings that are so close
MODES_POOLED = 15  # the width over which the targets' variance on the sample's modes is smoothed


class Curve(NamedTuple):
    """Positive readings, from the weakest ridge to the strongest."""

    values: Array
    covariance: Array  # of their logarithms


class Readings(NamedTuple):
    """The two curves, and each row of the pilot at the best ridge."""

    effective_ridge: Array  # 1/Λ
    freedom: Curve  # d
    unlearned: Curve  # U, in which σ² counts `noise_factor` times
    noise_factor: Array  # one, if the norms are equal
    squared_norms: Array  # τ
    residuals: Array  # of leave-one-out; (rows, outputs)


class _Leverages(NamedTuple):
    """Means over the rows, at each ridge."""

    mean: Array  # ⟨h⟩
    gamma: Array  # Γ
    margin: Array  # 1 − q a₂, which is Δ/ρ for equal norms
    noise_factor: Array  # 1 − q a₂ + q a₁
    inequality: Array  # ln(Γ⟨1 − h⟩/⟨h⟩)
    squared_norms: Array  # τ; (ridges, rows)


def take_readings(pilot: Pilot) -> Readings:
    """Both curves, over the whole range of Λ that the pilot reaches."""
    ridge = _ridges(pilot)
    missed = ridge[:, None] / (ridge[:, None] + pilot.eigenvalues)
    learned = pilot.eigenvalues / (ridge[:, None] + pilot.eigenvalues)
    leverages = _leverages(pilot, missed, learned)

    residuals = loo_path(pilot.modes, pilot.n_free * ridge).residuals
    squares = (residuals**2).mean(axis=1) + LEAST_SQUARE
    loo_error = squares.mean(axis=1)
    best = (loo_error.min() / loo_error) ** (1 / NEARLY_BEST)  # weights, so that no tie is broken
    best /= best.sum()
    best_residuals = np.tensordot(best, residuals, 1).T

    freedom = pilot.n_free * leverages.mean
    freedom_slopes = missed * learned / freedom[:, None]
    freedom_covariance = 2 / pilot.n_free * freedom_slopes @ freedom_slopes.T
    freedom_covariance += _theory_covariance(FREEDOM_ERROR, ridge, leverages.inequality)

    unlearned = loo_error * leverages.margin * pilot.n_free / pilot.n_rows
    unlearned_covariance = _loo_covariance(pilot, missed, squares, best_residuals)
    unlearned_covariance += _theory_covariance(UNLEARNED_ERROR, ridge, leverages.inequality)
    return Readings(
        effective_ridge=ridge * leverages.gamma / leverages.mean,
        freedom=Curve(freedom, freedom_covariance),
        unlearned=Curve(unlearned, unlearned_covariance),
        noise_factor=leverages.noise_factor,
        squared_norms=np.maximum(best @ leverages.squared_norms, LEAST_NORM),
        residuals=best_residuals,
    )


def _ridges(pilot: Pilot) -> Array:
    """Ridges that space ln Λ evenly, by Λ = α⟨1 − h⟩."""
    c = pilot.eigenvalues
    ridge = np.geomspace(WEAKEST_RIDGE * c.min(), STRONGEST_RIDGE * c.sum(), N_TRIAL_RIDGES)
    missed = ridge[:, None] / (ridge[:, None] + c)
    slack = (missed.sum(axis=1) + (pilot.n_free - len(c))) / pilot.n_free
    log_effective_ridge = np.log(ridge / slack)
    even = np.linspace(log_effective_ridge[0], log_effective_ridge[-1], N_READINGS)
    return np.exp(np.interp(even, log_effective_ridge, np.log(ridge)))


def _leverages(pilot: Pilot, missed: Array, learned: Array) -> _Leverages:
    """1 − q a₂ = b + (1 − b)⟨h(1 − h)⟩/⟨h⟩, with b = d ln d/d ln Λ: no digit is lost at h ≈ 1."""
    rescale = pilot.n_rows / pilot.n_free  # takes out the intercept's leverage
    shares = rescale * pilot.modes.vectors[:].T ** 2
    leverage = learned @ shares  # h
    slack = missed @ shares + rescale * pilot.modes.free_share  # 1 − h
    growth = (missed * learned) @ shares  # dh/d ln α
    mean = leverage.mean(axis=1)

    odds, odds_growth = _capped_odds(leverage / slack, growth / slack**2)
    gamma = odds.mean(axis=1)
    freedom_rate = growth.mean(axis=1) / mean  # d ln d/d ln α
    gamma_rate = odds_growth.mean(axis=1) / gamma
    coupling_rate = freedom_rate + np.maximum(1 - gamma_rate, 0.0)  # d ln Λ/d ln α
    slope = freedom_rate / coupling_rate
    spared = (1 - slope) * np.vecdot(leverage, slack) / leverage.sum(axis=1)
    return _Leverages(
        mean=mean,
        gamma=gamma,
        margin=slope + spared,
        noise_factor=slope + spared * (1 + gamma),
        inequality=np.log(gamma * slack.mean(axis=1) / mean),
        squared_norms=odds / gamma[:, None],
    )


def _capped_odds(odds: Array, growth: Array) -> tuple[Array, Array]:
    """Γτ = h/(1 − h) and its derivative in ln α, under a cap that bends and does not break."""
    n_used = int(np.count_nonzero(odds[-1] > LEAST_NORM * odds[-1].mean()))
    n_above = min(2 + int((1 - CAPPED_FROM) * n_used), n_used)
    row = np.argpartition(odds, -n_above, axis=1)[:, [-n_above]]
    cap = CAP_FACTOR * np.take_along_axis(odds, row, axis=1)
    cap_growth = CAP_FACTOR * np.take_along_axis(growth, row, axis=1)
    # capped⁻² = odds⁻² + cap⁻², whose derivative has the cubes of two shares.
    over_cap = odds / cap
    squared_share = 1 / (1 + over_cap**2)
    share = np.sqrt(squared_share)  # capped/odds
    capped_growth = share * squared_share * (growth + cap_growth * over_cap * over_cap**2)
    return odds * share, capped_growth


def _theory_covariance(error: TheoryError, ridge: Array, inequality: Array) -> Array:
    distance = np.log(ridge[:, None] / ridge) / ERROR_REACH
    common = np.outer(inequality, inequality) * np.exp(-(distance**2) / 2)
    return error.each**2 * np.eye(len(ridge)) + error.per_inequality**2 * common


def _loo_covariance(pilot: Pilot, missed: Array, squares: Array, residuals: Array) -> Array:
    """That of independent rows, plus what the residuals share through their common fit."""
    loo_error = squares.mean(axis=1)
    independent = np.cov(squares / loo_error[:, None]) / pilot.n_rows
    output_powers = np.linalg.svdvals(residuals) ** 2 + LEAST_SQUARE
    n_outputs = output_powers.sum() ** 2 / (output_powers @ output_powers)  # independent ones
    covariance = independent + _shared_covariance(pilot, missed, loo_error.min()) / n_outputs
    return covariance + np.diag(2 * covariance.diagonal()) ** 2  # a rough reading is not log-normal


def _shared_covariance(pilot: Pilot, missed: Array, least_error: float) -> Array:
    """The residuals' sum of squares is Σ y² (UᵀY)², and a Gaussian square has variance 2.

    The part that all modes have in common is left out: the independent rows hold it already.
    """
    from scipy.ndimage import gaussian_filter1d

    on_modes = (pilot.modes.projections**2).mean(axis=1)
    misfit = (pilot.modes.misfit**2).mean(axis=1).sum()
    n_unfitted = max(pilot.n_free - len(on_modes), 1)
    variance = np.minimum(gaussian_filter1d(on_modes, MODES_POOLED), least_error)
    variance = np.append(variance, misfit / np.sqrt(n_unfitted)) + LEAST_SQUARE
    weights = np.column_stack([missed**2, np.ones(len(missed))])
    common = weights @ variance**2 / (variance @ variance)
    total = weights @ (np.append(on_modes, misfit) + LEAST_SQUARE)
    slopes = (weights - common[:, None]) * variance / total[:, None]
    return 2 * slopes @ slopes.T
