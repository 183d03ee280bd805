"""Split a spectrum into bright modes, which hold the signal, and dark ones, which do not."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...checks import Array
from ...numerics.quadrature import rule_of
from ...spectrum import Spectrum
from ...theory.compression import modes_of

FEW_LEVELS = 40  # are followed one by one
RULE_WIDTH = 4.0  # of the band of one Gauss rule, in ln c far from the top
WHOLE_MODE = 1e-9  # by which a multiplicity may miss one through round-off
HEADROOM = 3.0  # of the ceiling over the top eigenvalue, in units of 1/√(Λc)
HEADROOM_RANGE = 1e8  # by which √(Λc) may scale that, either way: float64 must resolve the bands


class Split(NamedTuple):
    """Increasing bright eigenvalues with their powers, and dark ones with their signed counts."""

    bright: Array
    power: Array
    dark: Array
    dark_counts: Array


def lit_levels(levels: Spectrum) -> NDArray[np.bool_]:
    """Those that hold power within reach."""
    return (levels.power > 0) & (levels.eigenvalues > 0)


def exact_split(levels: Spectrum) -> Split:
    """Each level with power gives one bright mode, and its other modes are dark."""
    c = levels.eigenvalues
    lit = lit_levels(levels)
    dark_counts = levels.multiplicity - lit
    dark = (c > 0) & (dark_counts > WHOLE_MODE * lit)
    return Split(c[lit], levels.power[lit], c[dark], dark_counts[dark])


def gauss_split(levels: Spectrum, n_nodes: int, effective_coupling: float) -> Split:
    """Bright nodes from Gauss rules of the power, and dark nodes for all the modes less those."""
    lit = lit_levels(levels)
    bright = levels.eigenvalues[lit]
    power = levels.power[lit]
    if len(power) > FEW_LEVELS:
        bright, power = _rules_by_band(bright, power, n_nodes, effective_coupling)
    all_modes = modes_of(levels)
    dark = np.append(all_modes.eigenvalues, bright)
    dark_counts = np.append(all_modes.counts, -np.ones_like(bright))
    return Split(bright, power, dark, dark_counts)


def _rules_by_band(
    c: Array, power: Array, n_nodes: int, effective_coupling: float
) -> tuple[Array, Array]:
    """Each band has its own rule, since the flow can amplify a faint band.

    The bands narrow towards the top, where the power gathers within 1/√(Λc) of the edge until a
    mode breaks away. So they are even in the log odds of c against a ceiling just above the top.
    """
    top = c[-1]
    sharpness = np.sqrt(effective_coupling * top)
    headroom = HEADROOM / np.clip(sharpness, 1 / HEADROOM_RANGE, HEADROOM_RANGE)
    position = np.log(c) - np.log(top) - np.log(1 - c / top + headroom)
    n_bands = int(np.ptp(position) / RULE_WIDTH) + 1
    edges = np.linspace(position[0], position[-1], n_bands + 1)
    cuts = np.unique(position.searchsorted(edges[1:-1]))  # no band is left empty
    bands = zip(np.split(position, cuts), np.split(power, cuts), strict=True)
    position, power = np.hstack([rule_of(*band, n_nodes) for band in bands])
    over_ceiling = np.exp(-np.logaddexp(0, -position))
    return np.sort(top * ((1 + headroom) * over_ceiling)), power
