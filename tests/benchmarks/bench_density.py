"""The limiting density, beside freealg's."""

from functools import partial

import numpy as np
from freealg.distributions import DeformedMarchenkoPastur

import lib
from tests.benchmarks.timing import alone, race


def ours(c, rho, x):
    return lib.sample_density(lib.Spectrum(c, 0), rho * len(c), x)


def freealg(c, rho, x):
    # Its default distance from the real axis, 1e-3, blurs the edges.
    return DeformedMarchenkoPastur(c, np.full(len(c), 1 / len(c)), 1 / rho).density(x, eta=1e-8)


def job(n_levels, rho):
    return np.geomspace(0.1, 1, n_levels), rho, np.linspace(0.002, (1 + rho**-0.5) ** 2, 1000)


def rows():
    for n_levels, rho in (4, 0.5), (4, 20), (6, 10), (9, 2):
        mine, theirs = (partial(density, *job(n_levels, rho)) for density in (ours, freealg))
        np.testing.assert_allclose(mine(), theirs(), atol=1e-3)
        yield race(f"{n_levels} levels, ρ = {rho}, 1,000 points", mine, "freealg", theirs, 50)
    for n_levels in 100, 1000:
        yield alone(f"{n_levels:,} levels, ρ = 2, 1,000 points", partial(ours, *job(n_levels, 2)))
