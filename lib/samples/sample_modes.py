"""One factorisation of the data, which serves every ridge."""

from typing import NamedTuple

import numpy as np

from ..checks import Array
from .elimination import eliminate

MAX_CONDITION = 1e8  # of a Gram matrix: its results are then right to about 1e-8


class SampleModes(NamedTuple):
    """The decomposition Z = U S Vᵀ of the centred, weighted features, and the targets y in it."""

    eigenvalues: Array  # S², of ZᵀZ: N times those of the sample covariance
    vectors: Array  # U, (samples, modes)
    projections: Array  # Uᵀy, (modes, outputs)
    free_share: Array  # the diagonal of P, the projector on what no readout can fit
    misfit: Array  # Py, (samples, outputs)
    to_readout: tuple[Array, ...]  # matrices whose product is S Vᵀ


def sample_modes(
    x: Array, y: Array, least_ridge: float, weights: Array | None = None, intercept: bool = False
) -> SampleModes:
    """Factorise checked data for penalties N/α from `least_ridge` up. Weights must be positive."""
    weights = np.ones(len(x)) if weights is None else weights
    with np.errstate(all="ignore"):
        quick = _from_gram(x, y, least_ridge, weights, intercept)
        return quick or _from_elimination(x, y, weights, intercept)


def _from_gram(
    x: Array, y: Array, ridge: float, weights: Array, intercept: bool
) -> SampleModes | None:
    """By the smaller Gram matrix, or None if that would lose too many digits."""
    from scipy.linalg import eigh

    root, share = np.sqrt(weights)[:, None], weights / weights.sum() * intercept
    if intercept or (weights != 1).any():
        x, y = x - share @ x, y - share @ y
        for array in x, y:
            array -= share @ array  # what the rounding of a large mean has left
            array *= root
    wide = len(x) <= x.shape[1] + intercept
    gram = x @ x.T if wide else x.T @ x
    if not 1e-250 < (largest := gram.diagonal().max()) < 1e250:
        return None
    if drop := int(wide and intercept):  # the intercept's direction becomes the lowest mode
        gram -= np.outer(largest * np.sqrt(share), np.sqrt(share))
    values, basis = eigh(gram.T, overwrite_a=True, check_finite=False, driver="evd")
    values, basis = np.maximum(values[drop:], 1e-16 * values[-1]), basis[:, drop:]
    floor = values[-1] * (root.max() / root.min()) / MAX_CONDITION
    if values[0] + ridge < floor:
        return None
    if wide:
        return SampleModes(values, basis, basis.T @ y, np.zeros(len(x)), 0 * y, (basis.T, x))
    u, missed = x @ (basis / np.sqrt(values)), 1 / (1 + values / ridge)
    free = 1 - share - np.vecdot(u, u)
    slack = (free + np.einsum("sk,sk,k->s", u, u, missed)).min()
    if slack < 10 / MAX_CONDITION or max(ridge, slack * (values[0] + ridge)) < floor:
        return None
    seen = u.T @ y
    fitted = seen * (1 - missed[:, None])
    seen = fitted + u.T @ (y - u @ fitted)  # one refinement, for targets with little noise
    return SampleModes(values, u, seen, free, y - u @ seen, ((basis * np.sqrt(values)).T,))


def _from_elimination(x: Array, y: Array, weights: Array, intercept: bool) -> SampleModes:
    """By elimination, then Jacobi's method: small modes and small entries keep their digits."""
    from scipy.linalg import qr

    root, (n, m), skip = np.sqrt(weights), x.shape, int(intercept)
    small = n * (m + y.shape[1]) * min(n, m) < 3e6  # then extra digits cost little
    table = np.hstack([np.ones((n, skip)), x, y], dtype=np.longdouble if small else float)
    anchor = None
    if intercept:  # measure from a heavy, central sample, which removes an offset exactly
        distance = abs(x - x.mean(axis=0)).max(axis=1)
        anchor = int(np.lexsort((distance, root < root.max() / 4))[0])
        table[:, 1:] -= table[anchor, 1:]
    y = table[:, skip + m :].astype(float) * root[:, None]
    rows, lower, upper, expansion, misfit = eliminate(table, skip + m, root, anchor)
    del table
    upper = upper[:, skip:] * root[rows, None]
    order = np.r_[:skip, skip + np.argsort(-abs(upper[skip:]).max(axis=1), kind="stable")]
    lower *= root[:, None] / root[rows]
    expansion *= root[:, None] / root[rows]
    first = np.r_[rows[order], np.setdiff1d(np.arange(n), rows)]
    q, r = qr(lower[np.ix_(first, order)], mode="economic", check_finite=False)
    q = q[np.argsort(first)]
    # P is found on the other samples, where it is not small, and carried to those of the basis.
    misfit *= root[:, None]
    misfit -= q @ (q.T @ misfit)
    misfit[rows] = -expansion.T @ misfit
    free = 1 - np.vecdot(q, q)
    free[rows] = np.vecdot(expansion.T, expansion.T) - ((q.T @ expansion) ** 2).sum(axis=0)
    left, singular, right = _graded_svd(r[skip:, skip:] @ upper[order[skip:]])
    u = q[:, skip:] @ left
    return SampleModes(singular**2, u, u.T @ y, free, misfit, (singular[:, None] * right,))


def _graded_svd(core: Array) -> tuple[Array, Array, Array]:
    """The SVD of a wide matrix whose rows differ in size."""
    from scipy.linalg.lapack import dgejsv

    sizes = abs(core).max(axis=1)
    if not len(core) or sizes.max() < 1e3 * sizes.min():
        return np.linalg.svd(core, full_matrices=False)
    singular, right, left, work, _, info = dgejsv(core.T, joba=2, jobr=0, jobt=0, jobp=0)
    if info:
        raise np.linalg.LinAlgError("the singular values of features did not converge")
    return left, singular * (work[0] / work[1]), right.T
