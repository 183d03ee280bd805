"""The slow route to the sample's modes, for exact dependences and for sizes that span decades.

On it small modes, and small entries of large rows, keep their digits. Elimination gives Z = LU with
a well-conditioned L = QR. So the modes are Q times those of the small matrix RU.
"""

import numpy as np

from ...checks import Array
from .elimination import Indices, eliminate
from .sample_modes import SampleModes

MAX_ROW_SPREAD = 1e5  # up to this ratio of row sizes an ordinary SVD keeps 11 digits
WELL_APART = 100  # the ratio of two eigenvalues beyond which a first-order correction is safe


def modes_by_elimination(
    features: Array, targets: Array, weights: Array, intercept: bool
) -> SampleModes:
    factors = eliminate(features, targets, np.sqrt(weights), intercept)
    basis = factors.basis
    expansion = factors.expansion
    q, r = _householder(factors.lower, basis)

    # A sample of the basis may have a leverage of one, or nearly. So its part in Π and in Q comes
    # from the exact zeros of the elimination, not from a subtraction.
    misfit = factors.unexplained - q @ (q.T @ factors.unexplained)
    misfit[basis] = -expansion.T @ misfit
    free_share = 1 - np.vecdot(q, q)
    fitted_part = expansion.T @ q
    free_share[basis] = np.vecdot(expansion.T, expansion.T) - np.vecdot(fitted_part, fitted_part)
    q[basis] = (r @ factors.inverse).T - fitted_part

    after_mean = slice(int(intercept), None)  # leaving out the intercept's mode centres the rest
    core = r[after_mean, after_mean] @ factors.upper[after_mean, after_mean]
    eigenvalues, rotation = _graded_modes(core)
    u = q[:, after_mean] @ rotation
    projections = u.T @ factors.targets
    modes = SampleModes(eigenvalues, u, projections, free_share, misfit, (rotation.T, core))
    return modes._replace(serve_any_penalty=True)


def _householder(lower: Array, basis: Indices) -> tuple[Array, Array]:
    """L = QR. Householder's method keeps the digits of small rows if the pivots come first."""
    order = np.r_[basis, np.setdiff1d(np.arange(len(lower)), basis)]
    q, r = np.linalg.qr(lower[order])
    return q[np.argsort(order)], r


def _graded_modes(core: Array) -> tuple[Array, Array]:
    """The eigenvalues and eigenvectors of `core @ core.T`, for rows that differ in size."""
    square = np.asarray(np.linalg.qr(core.T, "r"))
    row_sizes = abs(core).max(axis=1)
    if not len(core) or row_sizes.max() < MAX_ROW_SPREAD * row_sizes.min():
        vectors, singular, _ = np.linalg.svd(square.T)
    else:
        singular, vectors = _jacobi_svd(square)
    eigenvalues = singular**2

    # One Newton step, for the tiny part that a large row takes in a small mode.
    overlaps = vectors.T @ (core @ core.T) @ vectors
    apart = eigenvalues[:, None] > WELL_APART * eigenvalues
    correction = np.where(apart, overlaps / (eigenvalues[:, None] - eigenvalues), 0)
    return eigenvalues, vectors - vectors @ correction


def _jacobi_svd(square: Array) -> tuple[Array, Array]:
    """The singular values, each to full relative accuracy, and the right singular vectors."""
    from scipy.linalg.lapack import dgejsv

    scaled, _, vectors, work, _, failed = dgejsv(square, joba=2, jobr=0, jobt=0, jobp=0)
    if failed:
        raise RuntimeError("the singular values of features did not converge")
    return scaled * (work[0] / work[1]), vectors
