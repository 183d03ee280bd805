"""Win back the digits that a Gram matrix loses on its small modes, and check that it worked."""

from typing import NamedTuple

import numpy as np

from ...checks import Array
from .sample_modes import SampleModes
from .streamed import Matrix, Streamed, gram_of, square_sums

MAX_CONDITION = 1e8  # of a Gram matrix: its results are then right to about 1e-8
LEAST_SLACK = 1e-7  # 1 − h from a subtraction has as many digits as that only above this
RESOLVED_AT_ONCE = 1e-4  # of the largest eigenvalue: those above keep 12 digits
ONLY_ROUND_OFF = 1e-40  # of the largest eigenvalue
N_PROBES = 4  # random targets, so that no sample's error escapes by chance


class Eigensystem(NamedTuple):
    """That of AᵀA, in increasing order."""

    values: Array
    vectors: Array
    images: Matrix  # A @ vectors

    @property
    def stored(self) -> list[Array]:
        """The matrices to update when modes are mixed. Streamed images follow the vectors."""
        return [self.vectors] if isinstance(self.images, Streamed) else [self.vectors, self.images]


def sharpen(system: Eigensystem, negligible: float) -> None:
    """Redo the small modes from the Gram matrix of their own images, in place, again and again."""
    values, vectors, images = system
    least = max(negligible, ONLY_ROUND_OFF * values[-1])
    n_small = len(values)
    while values[n_small - 1] > least:
        n_small = int(np.count_nonzero(values[:n_small] < RESOLVED_AT_ONCE * values[n_small - 1]))
        if not n_small:
            return
        small = images[:, :n_small]
        large = images[:, n_small:]
        leak = large.T @ small / values[n_small:, None]  # of the large modes into the small
        for matrix in system.stored:
            matrix[:, :n_small] -= (leak.T @ matrix[:, n_small:].T).T
        values[:n_small], rotation = np.linalg.eigh(gram_of(small))
        for matrix in system.stored:
            matrix[:, :n_small] = (rotation.T @ matrix[:, :n_small].T).T


def passes_trial(modes: SampleModes, z: Matrix, penalty: float, mean_shares: Array) -> bool:
    """Whether a step of iterative refinement would move no leave-one-out residual by 1e-8.

    The residuals of a ridge fit solve (I + ZZᵀ/λ) δ = Y, which can be checked on Z itself.
    """
    u = modes.vectors
    has_free_share = modes.free_share != 0
    mean_direction = np.sqrt(mean_shares)
    # Below the least eigenvalue the penalty no longer changes the errors, only the slack.
    trial_penalty = max(penalty, modes.eigenvalues.min())
    resolvents = 1 / (1 + modes.eigenvalues / np.array([[trial_penalty], [penalty]]))
    at_trial_penalty, at_penalty = square_sums(u, resolvents)
    slack = np.where(has_free_share, at_penalty, at_trial_penalty) + modes.free_share

    def residuals_of(targets: Array) -> Array:
        projections = u.T @ targets
        misfit = targets - u @ projections - np.outer(mean_direction, mean_direction @ targets)
        return misfit * has_free_share[:, None] + u @ (resolvents[0][:, None] * projections)

    probes = np.random.default_rng(0).standard_normal((len(z), N_PROBES))
    residuals = residuals_of(probes)
    correction = residuals_of(probes - residuals - z @ (z.T @ residuals) / trial_penalty)
    errors, sizes = np.linalg.norm([correction, residuals], axis=2) / slack
    resolved = slack > has_free_share * LEAST_SLACK
    accurate = errors * MAX_CONDITION < sizes + np.median(sizes)
    return bool((resolved & accurate).all())
