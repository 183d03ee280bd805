"""Replace a long spectrum by a few nodes with the same sums, so that no cost grows with M.

The summands have their poles at distance π from the real axis of ln c. So on a band of width 2,
interpolation at Chebyshev nodes gains a factor 6 with each node, and 16 of them keep about 1e-12.
The order within such a band does not matter, so the levels are dealt into bands and never sorted.
"""

from weakref import WeakKeyDictionary

import numpy as np
from numpy.polynomial.chebyshev import chebpts1
from numpy.polynomial.polynomial import polyvander
from numpy.typing import NDArray

from .. import checks
from ..checks import Array
from ..numerics.blocks import BLOCK
from ..spectrum import Spectrum
from .modes import Modes, exact_modes

BAND_WIDTH = 2.0  # in ln c
BAND_NODES = chebpts1(16)  # from −1, at the top of a band, to 1
NODE_POWERS = polyvander(BAND_NODES, len(BAND_NODES) - 1).T
TOO_FEW_TO_GAIN = 4 * len(BAND_NODES)  # levels
LEVELS_AT_ONCE = BLOCK // 4  # so that their 16 powers still fit in the processor's second cache

Places = NDArray[np.intp]

_compressed: WeakKeyDictionary[Spectrum, Modes] = WeakKeyDictionary()


def modes_of(spectrum: Spectrum) -> Modes:
    """The compressed modes of a spectrum, which is checked. They are worked out once."""
    checks.instance("spectrum", spectrum, Spectrum)
    if spectrum not in _compressed:
        levels = spectrum.eigenvalues, spectrum.multiplicity, spectrum.power
        _compressed[spectrum] = compressed_modes(*levels, spectrum.transverse, spectrum.noise)
    return _compressed[spectrum]


def compressed_modes(
    eigenvalues: Array, counts: Array, power: Array, transverse: float = 0.0, noise: float = 0.0
) -> Modes:
    """`exact_modes`, with a few nodes for each crowded band of ln c. Valid for real Λ only."""
    null = eigenvalues == 0
    if len(eigenvalues) - np.count_nonzero(null) <= TOO_FEW_TO_GAIN:
        return exact_modes(eigenvalues, counts, power, transverse, noise)
    if null.any():
        transverse += float(power[null].sum())
        modes = compressed_modes(eigenvalues[~null], counts[~null], power[~null], transverse, noise)
        return modes._replace(n_null=float(counts[null].sum()))

    log_c = np.log(eigenvalues)
    bands = [
        _crowded_band(log_c, counts, power, levels)
        if len(levels) > len(BAND_NODES)
        else exact_modes(eigenvalues[levels], counts[levels], power[levels])
        for levels in _levels_by_band(log_c)
    ]
    return _joined(bands, transverse, noise)


def _levels_by_band(log_c: Array) -> list[Places]:
    """The places of the levels in each band that has any, from the top down."""
    band = ((log_c - log_c.max()) / -BAND_WIDTH).astype(np.uint16)
    order = band.argsort(kind="stable")  # for short integers numpy counts, and does not compare
    in_order = band[order]
    return np.split(order, 1 + np.flatnonzero(in_order[1:] != in_order[:-1]))


def _crowded_band(log_c: Array, counts: Array, power: Array, levels: Places) -> Modes:
    """These levels on the Chebyshev nodes, with weights that have the same moments in ln c."""
    parts = np.array_split(levels, 1 + len(levels) // LEVELS_AT_ONCE)
    top = max(log_c[part].max() for part in parts)
    moments = np.zeros((len(BAND_NODES), 2))
    for part in parts:
        position = (top - log_c[part]) * (2 / BAND_WIDTH) - 1
        moments += _monomials(position) @ np.array([counts[part], power[part]]).T
    n_modes = moments[0, 0]
    node_counts, node_power = np.linalg.solve(NODE_POWERS, moments).T
    return Modes(
        eigenvalues=np.exp(top - (BAND_NODES + 1) * BAND_WIDTH / 2),
        power=node_power,
        share=node_counts / n_modes,
        above=np.zeros_like(BAND_NODES),
        through=np.full_like(BAND_NODES, n_modes),
    )


def _monomials(x: Array) -> Array:
    """xⁿ in row n. It takes half the time of `polyvander`, which copies each row."""
    rows = np.empty((len(BAND_NODES), len(x)))
    rows[0] = 1
    for n in range(1, len(rows)):
        np.multiply(rows[n - 1], x, out=rows[n])
    return rows


def _joined(bands: list[Modes], transverse: float, noise: float) -> Modes:
    """The bands as one spectrum, in which the ranks of each follow those of the bands above."""
    higher = np.cumsum([0.0] + [band.rank for band in bands[:-1]])
    higher = np.repeat(higher, [len(band.eigenvalues) for band in bands])
    return Modes(
        eigenvalues=np.concatenate([band.eigenvalues for band in bands]),
        power=np.concatenate([band.power for band in bands]),
        share=np.concatenate([band.share for band in bands]),
        above=higher + np.concatenate([band.above for band in bands]),
        through=higher + np.concatenate([band.through for band in bands]),
        transverse=transverse,
        noise=noise,
    )
