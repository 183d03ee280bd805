"""The free flow, beside the talk's 2M equations under a general solver."""

import time
from functools import partial

import numpy as np
from scipy.integrate import solve_ivp

import lib
from tests.benchmarks.timing import Row, alone, best_times, duration, verdict
from tests.dynamics.matrix_flow import errors
from tests.support import FIVE_LEVELS

TIMES, COUPLING = np.linspace(0, 100, 40), 10.0


def power_law(size):
    k = np.arange(1.0, size + 1)
    return lib.Spectrum(k**-1.5, 0.4 / k / (1 / k).sum(), transverse=0.5, noise=0.1)


def two_decades(size):
    return lib.Spectrum(np.geomspace(0.01, 1, size), 0.4 / size, transverse=0.5, noise=0.1)


def talks_equations(spectrum, n):
    """Rows of Λ, the test error and the loss, from one equation for each c and each m."""

    def rate(_, state):
        (c, m), transverse = state[:-1].reshape(2, -1), state[-1]
        coupling, test, _ = errors(c, m, spectrum.noise + transverse, n, COUPLING)
        y, gaps = 1 / (1 + coupling * c), c[:, None] - c
        np.fill_diagonal(gaps, np.inf)
        drawn = transverse + ((c[:, None] + c) / gaps) @ (m * y)
        rates = c * y**2 * (m + test / n), m * y * drawn, [-transverse * (m @ y)]
        return 2 * coupling**2 * np.concatenate(rates)

    start = np.concatenate([spectrum.eigenvalues, spectrum.power, [spectrum.transverse]])
    run = solve_ivp(rate, (0, TIMES[-1]), start, "DOP853", TIMES, rtol=1e-8, atol=1e-14)
    return [errors(*x[:-1].reshape(2, -1), spectrum.noise + x[-1], n, COUPLING) for x in run.y.T]


def against_the_talk(make, n):
    spectrum, name = make(2000), make.__name__.replace("_", " ")
    start = time.perf_counter()
    expected = talks_equations(spectrum, n)
    baseline = time.perf_counter() - start

    flow = lib.free_flow(spectrum, n, COUPLING, TIMES)
    found = np.transpose([flow.effective_coupling, flow.test_error, flow.loss])
    gap = abs(found / expected - 1).max()
    (ours,) = best_times(partial(lib.free_flow, spectrum, n, COUPLING, TIMES))
    beside, ratio = f"2M equations, {duration(baseline)}", baseline / ours
    met = verdict("100×, within 1e-6", ratio >= 100 and gap < 1e-6)
    job = f"free_flow, {name}, M = 2,000"
    yield Row(job, duration(ours), beside, f"{ratio:.0f}×, within {gap:.0e}", met)
    million = partial(lib.free_flow, make(10**6), 500 * n, COUPLING, TIMES)
    yield alone(f"free_flow, {name}, M = 1,000,000", million, baseline / 10)


def rows():
    yield from against_the_talk(two_decades, 4000)
    yield from against_the_talk(power_law, 1000)
    for coupling in 10, 1e10:
        job = partial(lib.free_flow, FIVE_LEVELS, 200, coupling, TIMES)
        yield alone(f"free_flow, 5 levels, coupling {coupling:g}", job)
    for size in 50, 500:
        flow = lib.free_flow(power_law(size), size, COUPLING, TIMES)
        yield alone(f"spectrum_at a new time, {size} levels", partial(flow.spectrum_at, 1.0))
        yield alone(f"currents_at a known time, {size} levels", partial(flow.currents_at, 100.0))
        yield alone(f"moments to order 6, 40 times, {size} levels", partial(flow.moments, 6))
    for m, d in (100, 200), (320, 640):
        rng = np.random.default_rng(0)
        job = partial(lib.free_velocity, rng.normal(size=(m, d)), rng.normal(size=d), 2 * m, 10)
        yield alone(f"free_velocity, {m} × {d}", job)
