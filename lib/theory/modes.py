"""A spectrum in the form that the theory sums over."""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.polynomial.chebyshev import chebpts1
from numpy.polynomial.polynomial import polyvander

from .. import checks
from ..checks import Array
from ..spectrum import Spectrum

# The summands have their poles at distance π from the real axis of log c. So on a band of width 2,
# interpolation at 16 Chebyshev nodes gains a factor 6 with each node, and keeps about 1e-12.
BAND_WIDTH = 2.0
BAND_NODES = chebpts1(16)
_NODE_POWERS = polyvander(BAND_NODES, len(BAND_NODES) - 1).T
_BLOCK = 2**15  # numbers in a temporary array, so that it stays in the processor's cache


class Modes(NamedTuple):
    """Nodes and weights for sums over the positive eigenvalues, from the top of the spectrum down.

    A node is a level, or stands for a `share` of a band of levels. The modes of its level or band
    are those ranked from `above` to `through`. Zero eigenvalues are only counted, in `n_null`, and
    their power is part of `transverse`.
    """

    eigenvalues: Array
    power: Array
    share: Array
    above: Array
    through: Array
    n_null: float
    transverse: float
    noise: float

    @property
    def counts(self) -> Array:
        """The number of modes that each node stands for."""
        return self.share * (self.through - self.above)

    @property
    def rank(self) -> float:
        return float(self.through[-1]) if self.through.size else 0.0

    def split(self, n_samples: Array) -> tuple[Array, Array, Array]:
        """The counts within the top N modes and below them, and how far N exceeds the rank."""
        cut = np.minimum(np.maximum(n_samples[..., None], self.above), self.through)
        head, tail = self.share * (cut - self.above), self.share * (self.through - cut)
        return head, tail, np.maximum(n_samples - self.rank, 0.0)


def exact_modes(
    eigenvalues: Array, count: Array, power: Array, transverse: float = 0.0, noise: float = 0.0
) -> Modes:
    """One node for each positive level. The counts are positive; nothing is checked."""
    if (eigenvalues[1:] > eigenvalues[:-1]).any():
        order = np.argsort(eigenvalues)[::-1].copy()
        eigenvalues, count, power = (a.take(order) for a in (eigenvalues, count, power))
    n_positive = int(np.count_nonzero(eigenvalues > 0))
    kept, null = slice(n_positive), slice(n_positive, None)
    ranks = np.zeros(n_positive + 1)
    np.cumsum(count[kept], out=ranks[1:])
    return Modes(
        eigenvalues[kept],
        power[kept],
        np.broadcast_to(1.0, n_positive),
        ranks[:-1],
        ranks[1:],
        float(count[null].sum()),
        transverse + float(power[null].sum()),
        noise,
    )


def compress(modes: Modes) -> Modes:
    """Replace each crowded band of log c by a few nodes. Valid for real Λ only."""
    if len(modes.eigenvalues) <= 4 * len(BAND_NODES):
        return modes
    rising = modes.eigenvalues[::-1]
    floors = np.exp(np.arange(np.log(rising[-1]), np.log(rising[0]), -BAND_WIDTH)[1:])
    edges = [0, *(len(rising) - rising.searchsorted(floors)), len(rising)]
    bands = [_band(modes, slice(*ends)) for ends in pairwise(edges)]
    eigenvalues, power, share, above, through = map(np.concatenate, zip(*bands, strict=True))
    return Modes(eigenvalues, power, share, above, through, *modes[5:])


def _band(modes: Modes, levels: slice) -> tuple[Array, ...]:
    eigenvalues, power, share, above, through = (column[levels] for column in modes[:5])
    if len(eigenvalues) <= len(BAND_NODES) or through[-1] == above[0]:
        return eigenvalues, power, share, above, through
    moments = np.zeros((len(BAND_NODES), 2))
    for start in range(0, len(eigenvalues), _BLOCK // 8):
        part = slice(start, start + _BLOCK // 8)
        position = np.log(eigenvalues[part] / eigenvalues[0]) * (-2 / BAND_WIDTH) - 1
        measures = np.array([power[part], through[part] - above[part]])
        moments += polyvander(position, len(BAND_NODES) - 1).T @ measures.T
    moments[:, 1] /= through[-1] - above[0]
    power, share = np.linalg.solve(_NODE_POWERS, moments).T  # weights with the same moments
    nodes = eigenvalues[0] * np.exp(-(BAND_NODES + 1) * BAND_WIDTH / 2)
    return nodes, power, share, np.full_like(nodes, above[0]), np.full_like(nodes, through[-1])


_compressed: WeakKeyDictionary[Spectrum, Modes] = WeakKeyDictionary()


def modes_of(spectrum: Spectrum) -> Modes:
    """The compressed modes of a spectrum, which is checked. They are worked out once."""
    checks.instance("spectrum", spectrum, Spectrum)
    if spectrum not in _compressed:
        levels = spectrum.eigenvalues, spectrum.multiplicity, spectrum.power
        _compressed[spectrum] = compress(exact_modes(*levels, spectrum.transverse, spectrum.noise))
    return _compressed[spectrum]


def blockwise(
    function: Callable[..., tuple[Array, ...]], n_nodes: int, *arrays: Array
) -> tuple[Array, ...]:
    """Apply a function of points, which sums over `n_nodes` at each, in bounded memory."""
    if all(array.ndim == 0 for array in arrays):
        return function(*(array[()] for array in arrays))
    arrays = tuple(np.broadcast_arrays(*arrays))
    flat, size = [array.ravel() for array in arrays], 1 + _BLOCK // max(n_nodes, 1)
    blocks = [function(*(a[i : i + size] for a in flat)) for i in range(0, len(flat[0]), size)]
    return tuple(np.concatenate(f).reshape(arrays[0].shape) for f in zip(*blocks, strict=True))
