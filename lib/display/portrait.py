"""Phase portraits of one and two pinned levels."""

from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from .. import checks
from ..checks import Array
from ..dynamics.levels.fields import OneLevel, TwoLevels
from .style import COLORS, GREY

GRID_POINTS = 120  # along each axis: a contour then looks smooth at the book's size
AT_REST = 1e-12  # of the fastest rate: a slower one is round-off
UNPHYSICAL = "0.86"  # a light grey
FILLS: dict[str, Any] = {"stable": "full", "saddle": "left", "unstable": "none"}


def phase_portrait(ax: Axes, system: OneLevel | TwoLevels) -> Axes:
    """Draw streamlines, nullclines, fixed points and labelled contours of the test error.

    The unphysical region is grey. The artists have labels for a legend, which is left to the
    caller. See :doc:`/book/4-hierarchy/phase-portraits`.
    """
    checks.instance("ax", ax, Axes)
    if not isinstance(system, OneLevel | TwoLevels):
        raise TypeError(f"system must be a OneLevel or a TwoLevels, not {type(system).__name__}")
    system = replace(system, coupling=1)  # which only sets the unit of time
    corners = system.corners()
    low = corners.min(axis=0)
    high = corners.max(axis=0)
    x, y = np.linspace(low, high, GRID_POINTS + 2).T[:, 1:-1]
    field = system.field(x, y[:, None])
    rates = np.ma.masked_array(field.rates, [~field.physical] * 2)

    ax.set_facecolor(UNPHYSICAL)
    ax.fill([], [], color=UNPHYSICAL, label="unphysical")
    (region,) = ax.fill(*corners.T, color="white", linewidth=0, zorder=0)
    _error_contours(ax, x, y, np.ma.masked_invalid(field.test_error))
    u, v = rates / np.hypot(*rates)
    stream = ax.streamplot(x, y, u, v, density=0.6, color=GREY, linewidth=0.8, arrowsize=0.9)
    stream.lines.set_clip_path(region)
    _nullclines(ax, system, x, y, rates)
    _fixed_points(ax, system)
    first, second = system.symbols
    border = 0.08 * (high - low)
    xlim, ylim = zip(low - border, high + border, strict=True)
    ax.set(xlim=xlim, ylim=ylim, xlabel=f"${first}$", ylabel=f"${second}$")
    return ax


def _nullclines(ax: Axes, system: OneLevel | TwoLevels, x: Array, y: Array, rates: Array) -> None:
    """Where each rate vanishes, on the edges of the region and within it."""
    for axis, symbol in enumerate(system.symbols):
        color = COLORS[axis]
        linestyle = ("-", "--")[axis]
        edges = _edges_at_rest(system, axis)
        label = rf"$\dot {symbol[0]}{symbol[1:]} = 0$"
        ax.plot(*edges.T, color=color, label=label, linewidth=2.2, linestyle=linestyle)
        ax.contour(x, y, rates[axis], [0], colors=color, linestyles=linestyle)


def _fixed_points(ax: Axes, system: OneLevel | TwoLevels) -> None:
    points = system.fixed_points()
    for kind, fill in FILLS.items():
        at = np.array([point[:2] for point in points if point.kind == kind]).reshape(-1, 2)
        ax.plot(*at.T, "wo", markersize=8, zorder=5)
        ax.plot(*at.T, "ko", markersize=8, zorder=5, fillstyle=fill, label=kind)


def _error_contours(ax: Axes, x: Array, y: Array, error: np.ma.MaskedArray) -> None:
    """Round levels that cut the region into parts of like area."""
    quantiles = np.quantile(error.compressed(), [0.1, 0.35, 0.6, 0.85])
    levels = sorted({float(f"{value:.2g}") for value in quantiles})
    lines = ax.contour(x, y, error, levels, colors=COLORS[2], linewidths=1.2, linestyles=":")
    for label in ax.clabel(lines, fmt="%g", zorder=4, inline=False):
        label.set(rotation=0, bbox={"facecolor": "white", "linewidth": 0, "pad": 0.8})
    ax.plot([], [], ":", color=COLORS[2], linewidth=1.2, label="test error")


def _edges_at_rest(system: OneLevel | TwoLevels, axis: int) -> Array:
    """The edges of the region on which one rate vanishes, as a line broken by NaN."""
    start = system.corners()
    end = np.roll(start, -1, axis=0)
    middle = (start + end) / 2
    rates = abs(system.field(*np.vstack([middle, start.mean(axis=0)]).T).rates[axis])
    at_rest = rates[:-1] <= AT_REST * rates.max()
    return np.stack([start, end, np.nan * start], axis=1)[at_rest].reshape(-1, 2)
