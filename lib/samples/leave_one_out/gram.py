"""The quick route to the sample's modes: the smaller of the Gram matrices ZᵀZ and ZZᵀ.

A Gram matrix squares the condition number. Where that may cost digits, the small modes are redone
and the result is put to a trial. If it fails, the caller takes the slow route.
"""

from typing import NamedTuple

import numpy as np

from ...checks import Array
from .refinement import LEAST_SLACK, MAX_CONDITION, Eigensystem, passes_trial, sharpen
from .regression import Regression
from .sample_modes import SampleModes
from .streamed import Matrix, gram_of, square_sums, times

SAFE_SQUARES = 1e250  # a Gram matrix between this and its inverse has no overflow ahead of it
MAX_WEIGHT_SPREAD = 1e3  # of √ω, beyond which a trial cannot see the light samples' errors
ROUND_OFF_OF_GRAM = 1e-16  # of its largest eigenvalue
FEW_DIGITS = 1e-13  # of its largest eigenvalue: a mode above this has three digits
ALONE = 1e-9  # a free share below this may be exactly zero


class _Problem(NamedTuple):
    """Centred, weighted data."""

    z: Matrix
    y: Array
    mean_shares: Array  # each sample's share in the mean that was removed, or zeros
    weight_spread: float  # the largest √ω over the least
    penalty: float  # the least that will be asked for
    every_mode: bool  # whether those that it hides are wanted too


def modes_by_gram(
    regression: Regression, least_penalty: float, every_mode: bool
) -> SampleModes | None:
    """The sample's modes, or None if this route would lose too many digits."""
    problem = _Problem(
        z=regression.z,
        y=regression.y,
        mean_shares=regression.mean_shares[regression.weighted],
        weight_spread=regression.root_weights.max() / regression.root_weights.min(),
        penalty=least_penalty,
        every_mode=every_mode,
    )
    return _tall(problem, regression) if regression.is_tall else _wide(problem)


def _wide(problem: _Problem) -> SampleModes | None:
    """ZZᵀ = U S² Uᵀ. Every direction among the samples is a mode, or the intercept's."""
    _, y, mean_shares, weight_spread, penalty, _ = problem
    z = problem.z[:]
    gram = z @ z.T
    if not _in_range(gram):
        return None
    if n_means := int(mean_shares.any()):  # the intercept's direction becomes the lowest mode
        gram -= np.outer(gram.diagonal().max() * np.sqrt(mean_shares), np.sqrt(mean_shares))
    values, vectors = _decomposed(gram, n_means)
    nothing_free = np.zeros(len(z)), np.zeros(y.shape, order="F")
    least_resolved = _least_resolved(values, weight_spread)
    is_resolved = values[0] + penalty >= least_resolved
    if is_resolved and not _hides_wanted_modes(problem, values):
        modes = SampleModes(values, vectors, vectors.T @ y, *nothing_free, (vectors.T, z))
        return modes._replace(serve_any_penalty=values[0] >= least_resolved)
    if weight_spread > MAX_WEIGHT_SPREAD:
        return None
    images = (vectors.T @ z).T
    sharpen(Eigensystem(values, vectors, images), _negligible(values, penalty))
    modes = SampleModes(values, vectors, vectors.T @ y, *nothing_free, (images.T,))
    return modes if is_resolved or passes_trial(modes, z, penalty, mean_shares) else None


def _tall(problem: _Problem, regression: Regression) -> SampleModes | None:
    """ZᵀZ = V S² Vᵀ, and U = ZV/S."""
    z, _, mean_shares, weight_spread, penalty, _ = problem
    gram = gram_of(z)
    if not _in_range(gram):
        return None
    values, vectors = _decomposed(gram, 0)
    least_resolved = _least_resolved(values, weight_spread)
    is_resolved = values[0] + penalty >= least_resolved
    if is_resolved and not _hides_wanted_modes(problem, values):
        singular = np.sqrt(values)
        modes = _tall_modes(problem, values, times(z, vectors / singular), vectors * singular)
        least_share = modes.free_share.min()
        hides_too_much = _hides_wanted_modes(problem, values, least_share)
        if not hides_too_much and _every_sample_can_go(problem, modes):
            return modes._replace(
                gram_error=ROUND_OFF_OF_GRAM * values[-1],
                serve_any_penalty=least_share >= max(LEAST_SLACK, least_resolved / values[0]),
            )
    if weight_spread > MAX_WEIGHT_SPREAD:
        return None
    modes = _sharpened_modes(problem, Eigensystem(values, vectors, times(z, vectors)))
    _fit_lone_samples_exactly(modes, regression)
    if is_resolved and _every_sample_can_go(problem, modes):
        return modes
    return modes if passes_trial(modes, z, penalty, mean_shares) else None


def _hides_wanted_modes(problem: _Problem, values: Array, least_share: float = 1.0) -> bool:
    """Leaving out a sample may shrink the least eigenvalue by that sample's free share."""
    least = values[0] * least_share
    return problem.every_mode and least < FEW_DIGITS * problem.weight_spread * values[-1]


def _every_sample_can_go(problem: _Problem, modes: SampleModes) -> bool:
    """Whether a well-conditioned fit stays so with any one sample left out."""
    values = modes.eigenvalues
    penalty = problem.penalty
    least_resolved = _least_resolved(values, problem.weight_spread)
    least_slack = LEAST_SLACK
    if penalty < least_resolved:  # without a sample, the least eigenvalue may fall by its slack
        least_slack = max(LEAST_SLACK, least_resolved / (values[0] + penalty))
    if modes.free_share.min() >= least_slack:
        return True
    leverages = square_sums(modes.vectors, values / (values + penalty))
    return (1 - problem.mean_shares - leverages).min() >= least_slack


def _sharpened_modes(problem: _Problem, system: Eigensystem) -> SampleModes:
    """Those that are not round-off. The eigensystem is overwritten."""
    negligible = _negligible(system.values, problem.penalty)
    sharpen(system, negligible)
    n_null = np.count_nonzero(system.values < negligible)
    system = Eigensystem(*(array[..., n_null:] for array in system))
    singular = np.sqrt(system.values)
    scaled_vectors = system.vectors * singular
    for matrix in system.stored:
        matrix /= singular
    return _tall_modes(problem, system.values, system.images, scaled_vectors)


def _tall_modes(problem: _Problem, values: Array, u: Matrix, scaled_vectors: Array) -> SampleModes:
    y = problem.y
    projections = u.T @ y / (1 + problem.penalty / values[:, None])
    projections += u.T @ (y - u @ projections)  # one refinement, for targets with little noise
    free_share = 1 - problem.mean_shares - square_sums(u, np.ones(len(values)))
    return SampleModes(
        eigenvalues=values,
        vectors=u,
        projections=projections,
        free_share=np.maximum(free_share, 1e-300),  # a zero has to be proved
        misfit=(y.T - projections.T @ u.T).T,  # each output is contiguous
        to_readout=(scaled_vectors.T,),
    )


def _fit_lone_samples_exactly(modes: SampleModes, regression: Regression) -> None:
    """Samples that have columns to themselves, as with rare pixels, have a leverage of one."""
    alone = modes.free_share < ALONE
    if not alone.any():
        return
    lone_rows = np.flatnonzero(regression.weights)[alone]
    others = regression.without(lone_rows).weights > 0
    used_by_others = regression.features.any(axis=0, where=others[:, None])
    own_columns = regression.features[lone_rows][:, ~used_by_others].astype(float)
    if own_columns.size and np.linalg.matrix_rank(own_columns, rtol=1e-8) == len(own_columns):
        modes.free_share[alone] = 0
        modes.misfit[alone] = 0


def _in_range(gram: Array) -> bool:
    return 1 / SAFE_SQUARES < gram.diagonal().max() < SAFE_SQUARES


def _decomposed(gram: Array, n_dropped: int) -> tuple[Array, Array]:
    """Increasing eigenvalues, none below the round-off of the largest, and their vectors."""
    values, vectors = np.linalg.eigh(gram)
    return np.maximum(values[n_dropped:], ROUND_OFF_OF_GRAM * values[-1]), vectors[:, n_dropped:]


def _least_resolved(values: Array, weight_spread: float) -> float:
    return values[-1] * weight_spread / MAX_CONDITION


def _negligible(values: Array, penalty: float) -> float:
    """An eigenvalue below this is a singular value's round-off, and the penalty hides it too."""
    return min(1e-26 * values[-1], 1e-10 * penalty)
