"""A spectrum in the form that the theory sums over."""

from typing import NamedTuple

import numpy as np

from ..checks import Array
from ..spectrum import Spectrum


class Cut(NamedTuple):
    """The modes cut at rank N. The counts have a last axis over the nodes."""

    head: Array  # how many of a node's modes are among the top N
    tail: Array  # how many are not
    excess: Array  # by how much N exceeds the rank, or zero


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
    n_null: float = 0.0
    transverse: float = 0.0
    noise: float = 0.0

    @property
    def counts(self) -> Array:
        """The number of modes that each node stands for."""
        return self.share * (self.through - self.above)

    @property
    def rank(self) -> float:
        return float(self.through[-1]) if self.through.size else 0.0

    @property
    def floor(self) -> float:
        """σ_eff² = σ² + μ⊥."""
        return self.noise + self.transverse

    def cut_at(self, n_samples: Array) -> Cut:
        last_of_head = np.minimum(np.maximum(n_samples[..., None], self.above), self.through)
        head = self.share * (last_of_head - self.above)
        tail = self.share * (self.through - last_of_head)
        return Cut(head, tail, np.maximum(n_samples - self.rank, 0.0))


def exact_modes(
    eigenvalues: Array, counts: Array, power: Array, transverse: float = 0.0, noise: float = 0.0
) -> Modes:
    """One node for each positive level. The counts are positive; nothing is checked."""
    if (eigenvalues[1:] > eigenvalues[:-1]).any():
        order = np.argsort(eigenvalues)[::-1].copy()
        eigenvalues = eigenvalues.take(order)
        counts = counts.take(order)
        power = power.take(order)
    n_positive = int(np.count_nonzero(eigenvalues > 0))
    ranks = np.zeros(n_positive + 1)
    np.cumsum(counts[:n_positive], out=ranks[1:])
    return Modes(
        eigenvalues=eigenvalues[:n_positive],
        power=power[:n_positive],
        share=np.ones(n_positive),
        above=ranks[:-1],
        through=ranks[1:],
        n_null=float(counts[n_positive:].sum()),
        transverse=transverse + float(power[n_positive:].sum()),
        noise=noise,
    )


def modes_of_levels(levels: Spectrum) -> Modes:
    """`exact_modes` of a spectrum."""
    return exact_modes(
        levels.eigenvalues, levels.multiplicity, levels.power, levels.transverse, levels.noise
    )


def levels_of_modes(modes: Modes) -> Spectrum:
    """The inverse, for modes that are not compressed. The levels are distinct and increasing."""
    room_for_zero = 0, int(modes.n_null > 0)
    return Spectrum(
        np.pad(modes.eigenvalues, room_for_zero),
        np.pad(modes.power, room_for_zero),
        multiplicity=np.pad(modes.counts, room_for_zero, constant_values=modes.n_null),
        transverse=modes.transverse,
        noise=modes.noise,
    ).merged()
