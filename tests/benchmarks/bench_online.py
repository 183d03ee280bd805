"""Online training, beside the loop that its definition suggests."""

from functools import partial

import numpy as np

import lib
from tests.benchmarks.timing import Row, alone, race, verdict
from tests.support import FIVE_LEVELS

ALPHA, STEP = 10, 2e-4


def plain_training(n, dimension, n_steps):
    """The transverse power after training with every input drawn in full."""
    rng, (phi, f) = np.random.default_rng(0), lib.initial_map(FIVE_LEVELS, dimension)
    for _ in range(n_steps):
        x = rng.standard_normal((n, dimension))
        y, z = x @ f + FIVE_LEVELS.noise**0.5 * rng.standard_normal(n), x @ phi.T
        w = np.linalg.solve(z.T @ z + n / ALPHA * np.eye(len(phi)), z.T @ y)
        phi += np.outer(w, STEP * ALPHA / n * (y - z @ w) @ x)
    return f @ f - (phi @ f) @ np.linalg.solve(phi @ phi.T, phi @ f)


def train(n, times, spectrum=FIVE_LEVELS, dimension=200, **options):
    return lib.train_online(
        spectrum, n, ALPHA, times, dimension=dimension, step=STEP, rng=0, **options
    )


def rows():
    for n, dimension in (200, 200), (50, 200), (200, 2000):
        ours = partial(train, n, 1000 * STEP, dimension=dimension, precision=0.1)
        theirs = partial(plain_training, n, dimension, 1000)
        assert abs(ours().transverse[0] - theirs()) < 0.02  # two random runs, down from 0.5
        job = f"train_online, 1,000 steps, M = 100, N = {n}, D = {dimension:,}"
        yield race(job, ours, "plain numpy loop", theirs, 2)
    yield alone(
        "the same at N = D = 200, from a pool of 40,200", lambda: train(200, 0.2, pool=40_200)
    )
    large = lib.Spectrum(FIVE_LEVELS.eigenvalues, 0.08, multiplicity=200, transverse=0.5, noise=0.1)
    yield alone(
        "train_online, 20 steps and one score, M = 1,000, N = 500, D = 2,000",
        lambda: train(500, 20 * STEP, large, 2000, precision=0.1),
    )
    times = np.geomspace(0.002, 2, 12)
    for n in 200, 50:
        run, flow = train(n, times), lib.free_flow(FIVE_LEVELS, n, ALPHA, times)
        gap = abs(run.test_error / flow.test_error - 1).max()
        job = f"test error of one online run to t = 2, M = 100, N = {n}"
        yield Row(job, f"within {gap:.1%}", "free_flow", target=verdict("4%", gap < 0.04))
