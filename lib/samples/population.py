"""Λ, the error floor and the moments μ̄ₙ of the population, from one sample.

With τ the samples' squared norms, of mean one, and ⟨·⟩ the mean over the sample:

    Λ = α⟨τ (1 − h)⟩        2L = Λ (μ⊥ + μ̄₁) + ασ²⟨1 − h⟩

The sample gives L and h at every coupling. See book/outlook/monitor.ipynb.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..checks import Array
from .leave_one_out.regression import Regression
from .leave_one_out.sample_modes import SampleModes
from .leave_one_out.streamed import Matrix, column_squares, square_sums

N_MOMENTS = 4
# A mode is round-off if it is this small beside both the largest and the penalty.
ROUND_OFF_OF_LARGEST = 1e-13
ROUND_OFF_OF_PENALTY = 1e-5
EXACT_FIT = 1e-20  # of the targets' sum of squares
SAME_NORM = 1e-10  # two means of τ that are closer differ by round-off


class ResolvedModes(NamedTuple):
    """The sample's modes above round-off, largest first. Powers are means over the outputs."""

    order: NDArray[np.intp]  # their places among all the `modes`
    eigenvalues: Array  # S²
    power: Array  # (Uᵀy)²
    rest: float  # the sum of squares that least squares leaves
    modes: SampleModes


class Population(NamedTuple):
    effective_coupling: float
    floor: float  # σ_eff², or NaN
    mu: Array  # μ̄₀ to μ̄₄, plus the floor if that is not known


def resolved_modes(modes: SampleModes, penalty: float) -> ResolvedModes:
    largest = modes.eigenvalues.max(initial=0)
    null = modes.eigenvalues <= min(ROUND_OFF_OF_LARGEST * largest, ROUND_OFF_OF_PENALTY * penalty)
    order = np.argsort(-modes.eigenvalues)[: np.count_nonzero(~null)]
    misfit = modes.misfit
    if null.any():
        misfit = misfit + modes.vectors[:, null] @ modes.projections[null]
    return ResolvedModes(
        order=order,
        eigenvalues=modes.eigenvalues[order],
        power=(modes.projections[order] ** 2).mean(axis=1),
        rest=(misfit**2).mean(axis=1).sum(),
        modes=modes,
    )


def estimate_population(
    regression: Regression, sample: ResolvedModes, penalty: float, slack: Array, loo_squares: Array
) -> Population:
    """Each sample has its leave-one-out error at this penalty, and 1 − h up to a common factor."""
    n_directions = len(slack) - regression.intercept
    n_free = n_directions - len(sample.order)
    tau = _squared_norms(regression.z)

    # Power series in ε, for the penalty λ − εu. The unit u is λ, unless that may be zero.
    unit = penalty if n_free else penalty + sample.eigenvalues.min()
    resolvent = (unit / (penalty + sample.eigenvalues)) ** np.arange(1, N_MOMENTS + 1)[:, None]
    mode_norms, free_norm = _norms_of_directions(tau, sample, n_free)
    effective_coupling = resolvent @ mode_norms + free_norm  # uΛ
    twice_loss = resolvent @ sample.power + sample.rest  # 2uL
    noise_in_loss = resolvent.sum(axis=1) + n_free  # uα⟨1 − h⟩

    most_noise = sample.rest / n_free if n_free else twice_loss[0] / noise_in_loss[0]
    noise = _noise(tau, slack, loo_squares, most_noise)
    without_noise = _in_powers_of_v(twice_loss - noise * noise_in_loss, effective_coupling)
    total_power = (sample.power.sum() + sample.rest) / n_directions
    with_floor = np.append(total_power, noise + without_noise)  # σ_eff² + μ̄ₙ

    floor = np.nan
    if n_free and not _free_by_copies_alone(regression, sample):
        # The same equation for 2L, at infinite coupling, where μ̄₁ = 0.
        transverse = (sample.rest - noise * n_free) / free_norm if free_norm else 0.0
        floor = float(min(noise + transverse, total_power))
    mu = np.maximum(with_floor - np.nan_to_num(floor), 0.0)
    return Population(effective_coupling[0] / unit, floor, mu)


def _squared_norms(z: Matrix) -> Array:
    norms = square_sums(z, np.ones(z.shape[1]))
    return norms / norms.mean() if norms.any() else np.ones(len(z))


def _norms_of_directions(tau: Array, sample: ResolvedModes, n_free: int) -> tuple[Array, float]:
    """Σ τU² for each mode, and its sum over the free directions. Their mean is one.

    A Gaussian sample that is large on a mode has a larger norm by that alone. This raises the
    mode's sum by twice its share of the trace, which is taken out.
    """
    on_all = column_squares(sample.modes.vectors, tau)
    on_modes = on_all[sample.order] / (1 + 2 * sample.eigenvalues / sample.eigenvalues.sum())
    on_null = np.delete(on_all, sample.order).sum()
    on_free = float(tau @ sample.modes.free_share + on_null) if n_free else 0.0
    mean = (on_modes.sum() + on_free) / (len(on_modes) + n_free)
    return on_modes / mean, on_free / mean


def _noise(tau: Array, slack: Array, loo_squares: Array, most: float) -> float:
    """σ², the part of a sample's error Bτ + σ² that does not grow with its norm.

    The line is drawn through two weighted means, of which the second leans further to the samples
    of low leverage. Where the norms are equal it is ill-determined, but then it cancels.
    """
    weights = np.array([slack, slack**2])
    weights /= weights.sum(axis=1, keepdims=True)
    norm, lower_norm = weights @ tau
    error, lower_error = weights @ loo_squares
    if not norm - lower_norm > SAME_NORM:
        return most
    slope = (error - lower_error) / (norm - lower_norm)
    return float(np.clip(lower_error - slope * lower_norm, 0, most))


def _in_powers_of_v(series: Array, effective_coupling: Array) -> Array:
    """The aₙ for which `series` is Λ Σ aₙvⁿ, where the change ε turns Λ into Λ/(1 − v).

    For the part of 2L that is free of noise, aₙ = μ⊥ + μ̄ₙ₊₁. Both arguments are series in ε.
    """
    from scipy.linalg import solve_triangular, toeplitz

    def times(factor: Array) -> Array:
        """The matrix that multiplies a series by another."""
        return np.tril(toeplitz(factor))

    one = np.eye(N_MOMENTS)[0]
    growth = effective_coupling / effective_coupling[0]  # 1/(1 − v)
    v = one - solve_triangular(times(growth), one, lower=True, check_finite=False)
    powers_of_v = [np.linalg.matrix_power(times(v), n) @ one for n in range(N_MOMENTS)]
    in_units = series / effective_coupling[0]
    return solve_triangular(np.transpose(powers_of_v), in_units, lower=True, check_finite=False)


def _free_by_copies_alone(regression: Regression, sample: ResolvedModes) -> bool:
    """Whether an exact fit shows nothing, since the features could fit any distinct rows."""
    if sample.rest > EXACT_FIT * sample.power.sum():
        return False
    distinct = set()
    for row in regression.features:
        distinct.add(row.tobytes())
        if len(distinct) > len(sample.order) + regression.intercept:
            return False
    return True
