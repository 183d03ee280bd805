"""`leave_one_out` at its defaults beside scikit-learn, fastridge and himalaya, and its floor."""

from functools import partial
from itertools import compress

import numpy as np
from fastridge import RidgeEM, RidgeLOOCV
from himalaya.kernel_ridge import KernelRidgeCV
from himalaya.ridge import RidgeCV as HimalayaRidgeCV
from scipy.linalg import lapack
from sklearn.linear_model import RidgeCV

import lib
from lib.numerics.threads import one_thread
from tests.benchmarks.timing import Row, best_times, duration, verdict

COUPLINGS = np.geomspace(1e-2, 1e4, 20)
SHAPES = [  # samples, features, outputs
    (200, 20, 1),
    (3000, 300, 1),
    (20_000, 1000, 1),
    (100_000, 12, 1),
    (1000, 1000, 1),
    (2000, 2000, 1),
    (500, 3000, 1),
    (200, 20_000, 1),
    (1000, 200, 500),
    (5000, 400, 200),
    (300, 2000, 300),
]
HOPELESS = 10  # times our time: such a peer is not timed again
MOST_FOR_HIMALAYA = 5000  # samples: it forms an array of penalties × N × N


def problem(n, m, n_outputs=1):
    rng = np.random.default_rng(0)
    x = rng.standard_normal((n, m)) / np.sqrt(np.arange(1, m + 1))
    y = x @ rng.standard_normal((m, n_outputs)) + rng.standard_normal((n, n_outputs))
    return x, y.squeeze()


def gram_and_eigh(x):
    return np.linalg.eigh(x.T @ x if len(x) > x.shape[1] else x @ x.T)


def peers(x, penalties):
    """himalaya has no leave-one-out formula, so it runs its default five folds."""
    models = {
        "RidgeCV": RidgeCV(penalties),
        "fastridge": RidgeLOOCV(penalties, normalize=False),
    }
    if len(x) <= MOST_FOR_HIMALAYA:
        model = HimalayaRidgeCV if len(x) > x.shape[1] else KernelRidgeCV
        models["himalaya"] = model(penalties, fit_intercept=True)
    return models


def best_of_either_threading(*jobs):
    """numpy and scipy each have a pool of threads, and one pool can slow the other."""
    threaded = best_times(*jobs)
    is_close = [seconds < HOPELESS * threaded[0] for seconds in threaded]
    with one_thread():
        single = iter(best_times(*compress(jobs, is_close)))
    return [
        min(t, next(single)) if close else t for t, close in zip(threaded, is_close, strict=True)
    ]


def race_all(job, x, y, coupling, rivals):
    ours = partial(lib.leave_one_out, x, y, coupling)
    fit = ours()
    rivals = rivals | peers(x, fit.penalty)
    fits = (partial(model.fit, x, y) for model in rivals.values())
    mine, floor, *others = best_of_either_threading(ours, partial(gram_and_eigh, x), *fits)
    reference = RidgeCV([fit.best_penalty]).fit(x, y)
    np.testing.assert_allclose(fit.best_error, -reference.best_score_, 1e-6)
    ranked = sorted(zip(others, rivals, strict=True))
    lead = ranked[0][0] / mine
    return Row(
        job,
        f"{duration(mine)} (floor {duration(floor)})",
        "; ".join(f"{name}, {duration(seconds)}" for seconds, name in ranked),
        f"{lead:.1f}×",
        verdict("2×", lead >= 2),
    )


def by_tridiagonal_form(x, y, penalties):
    """A route with no `eigh`, for wide data: XXᵀ = QTQᵀ, and T + λ = LDLᵀ for each penalty.

    It has no intercept, checks or refinement, so the library's would be slower.
    """
    n = len(x)
    packed, diagonal, beside, tau, _ = lapack.dsytrd((x @ x.T).T, lower=1, lwork=64 * n)
    q = np.eye(n, order="F")
    q[1:, 1:] = lapack.dorgqr(packed[1:, :-1], tau, lwork=64 * n)[0]
    factors = [lapack.dpttrf(diagonal + penalty, beside)[:2] for penalty in penalties]
    projections = q.T @ y
    dual = np.array([lapack.dpttrs(*pair, projections)[0] for pair in factors]) @ q.T
    pivots, lower = map(np.array, zip(*factors, strict=True))
    row = np.tile(q[:, 0], (len(penalties), 1))  # of L⁻¹Qᵀ
    inverse_diagonal = row**2 / pivots[:, :1]
    for k in range(1, n):
        row *= -lower[:, k - 1, None]
        row += q[:, k]
        inverse_diagonal += row**2 / pivots[:, k, None]
    return ((dual / inverse_diagonal) ** 2).mean(axis=1)


def race_tridiagonal(n, m):
    x, y = problem(n, m)
    ours = partial(lib.leave_one_out, x, y, COUPLINGS, intercept=False)
    other = partial(by_tridiagonal_form, x, y, n / COUPLINGS)
    np.testing.assert_allclose(ours().loo_error, other(), 1e-6)
    mine, theirs, peer = best_of_either_threading(
        ours, other, partial(RidgeCV(n / COUPLINGS).fit, x, y)
    )
    beside = f"a bare tridiagonal route, {duration(theirs)}; RidgeCV, {duration(peer)}"
    return Row(f"20 couplings, {n:,}×{m:,}", duration(mine), beside, f"route: {peer / theirs:.1f}×")


def rows():
    for n, m, n_outputs in SHAPES:
        x, y = problem(n, m, n_outputs)
        name = f"{n:,}×{m:,}, {n_outputs} outputs"
        yield race_all(f"20 couplings, {name}", x, y, COUPLINGS, {})
        # The peers get the penalties that the search tried. EM needs none.
        yield race_all(f"search, {name}", x, y, None, {"fastridge's EM": RidgeEM(normalize=False)})
    for shape in (1000, 1000), (2000, 2000), (500, 3000):
        yield race_tridiagonal(*shape)
