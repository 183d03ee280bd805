"""The spectral moments that the errors are made of."""

import numpy as np
from numpy.typing import ArrayLike

from .. import checks
from ..checks import Array
from ..records import Record
from ..spectrum import Spectrum
from .modes import Modes, blockwise, exact_modes

MAX_ORDER = 100


class Moments(Record):
    """Moments of :math:`y = 1/(1 + \\Lambda c)`. The last axis is the order, from zero.

    Attributes:
        g: :math:`g_n = \\frac1M \\sum_a y_a^n`, over all modes.
        mu: :math:`\\bar\\mu_n = \\sum_a m_a y_a^n`, over the modes of positive eigenvalue.
    """

    g: Array
    mu: Array


def spectral_moments(spectrum: Spectrum, effective_coupling: ArrayLike, order: int) -> Moments:
    """The moments up to `order` at each effective coupling; see :doc:`/book/1-ridge/errors`."""
    checks.instance("spectrum", spectrum, Spectrum)
    coupling = checks.positive("effective_coupling", effective_coupling, infinite=True)
    checks.within_limit("effective_coupling × levels", coupling.size * spectrum.power.size, 1e9)
    modes = exact_modes(spectrum.eigenvalues, spectrum.multiplicity, spectrum.power)
    return moments_of(modes, coupling, order)


def moments_of(modes: Modes, effective_coupling: Array, order: int) -> Moments:
    """`spectral_moments` on modes."""
    order = checks.count("order", order, zero=True)
    checks.within_limit("order", order, MAX_ORDER)
    checks.within_limit("effective_coupling times order", effective_coupling.size * (order + 1))
    count = modes.counts

    def sums(coupling: Array) -> tuple[Array, ...]:
        kappa = 1 / coupling[..., None]
        missed = kappa / (kappa + modes.eigenvalues)
        term, rows = np.ones_like(missed), []
        for _ in range(order + 1):
            rows += [
                (term @ count + modes.n_null) / (modes.rank + modes.n_null),
                term @ modes.power,
            ]
            term *= missed
        return tuple(rows)

    rows = np.stack(blockwise(sums, len(count), np.asarray(effective_coupling)), axis=-1)
    return Moments(rows[..., ::2], rows[..., 1::2])
