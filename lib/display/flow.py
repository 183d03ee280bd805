"""The spectral flow as a picture."""

from typing import Any, NamedTuple

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.ticker import LogLocator

from .. import checks
from ..checks import Array
from ..dynamics.currents import Currents
from ..dynamics.trajectory import Trajectory
from ..networks.trajectory import PoolTrajectory
from ..spectrum import Spectrum
from .style import COLORS, GREY, WIDTH

TRANSVERSE, BRIGHT, CURRENT = COLORS[:3]
MAX_DRAWN_TIMES = 150
MAX_ARROWS = 12

# Heights are shares of the eigenvalues' span, on their logarithmic axis.
LEAST_SPAN = 10.0  # a ratio of eigenvalues, so that the axis has a decade to label
SINK_DEPTH = 0.2  # below the least eigenvalue, where the transverse power is drawn
RIBBON_HALF_WIDTH = 0.08  # for all the power
DISC_AREA = 800  # square points, likewise
# An arrow carries a share of all the power while the time grows by a factor e.
FAINTEST_ARROW = 2e-3  # the share below which it would be a hairline
STRONGEST_ARROW = 0.7  # the share above which it would hide the discs
ARROW_WIDTH = 7  # points, for a share of one
ARROW_GAP = 0.16  # between an arrow's ends and the discs, of half the panel's width

DARK_LINE: dict[str, Any] = {"color": GREY, "linewidth": 0.9, "linestyle": (0, (3, 2))}
LEGEND: dict[str, dict[str, Any]] = {
    "signal on a mode": {"color": BRIGHT, "linewidth": 6},
    "signal out of reach": {"color": TRANSVERSE, "linewidth": 6},
    "modes with no signal": DARK_LINE,
    "current between modes": {"color": CURRENT, "marker": ">", "markersize": 6},
}


class _Tracks(NamedTuple):
    """A row for each time, and a column for each level. NaN is not drawn."""

    times: Array
    bright: Array
    power: Array  # of the bright levels
    dark: Array
    transverse: Array


class _Scale(NamedTuple):
    """What the two panels share."""

    low: float
    high: float
    total_power: float

    @property
    def span(self) -> float:
        return max(self.high / self.low, LEAST_SPAN)

    @property
    def sink(self) -> float:
        """The height at which the transverse power is drawn."""
        return self.low / self.span**SINK_DEPTH


def spectral_flow(trajectory: Trajectory | PoolTrajectory, time: float) -> Figure:
    """The eigenvalues against time, and beside them the powers and the currents at `time`.

    A ribbon's width and a disc's area are a mode's power. An arrow's width grows as the square root
    of the power that it carries while the time grows by a factor e. The time axis is logarithmic,
    so give the trajectory geometric times. See :doc:`/book/3-free-dynamics/spectral-flow`.
    A run on a pool has no arrows: the currents are those of one output's free flow.
    """
    on_a_pool = isinstance(trajectory, PoolTrajectory)
    if not on_a_pool:
        checks.instance("trajectory", trajectory, Trajectory)
    now = trajectory.spectrum_at(time)
    times = np.unique(trajectory.times[trajectory.times > 0])
    if len(times) < 2 or not now.eigenvalues.any():
        raise ValueError("trajectory needs a positive eigenvalue and two positive times")
    tracks = _tracks(trajectory, times)
    eigenvalues = np.hstack([tracks.bright, tracks.dark])
    total_power = now.power.sum() + now.transverse or 1.0
    scale = _Scale(np.nanmin(eigenvalues), np.nanmax(eigenvalues), total_power)
    cursor = max(time, times[0])

    # Fixed margins are quicker than a fitted layout, and stay steady under a slider.
    size = WIDTH, 4.1
    figure, (left, right) = plt.subplots(1, 2, figsize=size, sharey=True, width_ratios=[1.9, 1])
    figure.subplots_adjust(0.145, 0.125, 0.995, 0.875, wspace=0.1)
    _draw_history(left, tracks, scale, cursor)
    _label_history(left, times, scale)
    heights = np.append(_heights(now), scale.sink)
    _draw_powers(right, now, heights, scale)
    if isinstance(trajectory, Trajectory):
        _draw_currents(right, trajectory.currents_at(time), heights, scale, cursor)
    right.set_xlabel(f"{'powers' if on_a_pool else 'currents'} at\ntime {time:.3g}")
    handles = [Line2D([], [], label=label, **style) for label, style in LEGEND.items()]
    figure.legend(handles=handles[:2] if on_a_pool else handles, loc="upper center", ncols=2)
    return figure


def _tracks(trajectory: Trajectory | PoolTrajectory, times: Array) -> _Tracks:
    times = times[np.unique(np.linspace(0, len(times) - 1, MAX_DRAWN_TIMES).round().astype(int))]
    history = [trajectory.spectrum_at(time) for time in times]
    n_bright = max(np.count_nonzero(levels.power) for levels in history)
    n_levels = max(len(levels.power) for levels in history)
    eigenvalues = np.full((len(times), n_levels), np.nan)
    power = np.full_like(eigenvalues, np.nan)
    for row, levels in enumerate(history):
        order = np.lexsort([levels.multiplicity, -levels.power])
        order[:n_bright].sort()  # neither kind crosses its own
        order[n_bright:].sort()
        eigenvalues[row, : len(order)] = _heights(levels)[order]
        power[row, : len(order)] = levels.power[order]
    bright, dark = np.hsplit(eigenvalues, [n_bright])
    transverse = np.array([levels.transverse for levels in history])
    return _Tracks(times, bright, power[:, :n_bright], dark, transverse)


def _heights(levels: Spectrum) -> Array:
    return np.where(levels.eigenvalues > 0, levels.eigenvalues, np.nan)


def _draw_history(ax: Axes, tracks: _Tracks, scale: _Scale, cursor: float) -> None:
    """Lines and ribbons, which are veiled after the `cursor`."""
    times = tracks.times
    ax.plot(times, tracks.dark, **DARK_LINE)
    ax.plot(times, tracks.bright, color="0.2", linewidth=0.7)
    ribbons = [_ribbon(times, np.full_like(times, scale.sink), tracks.transverse, scale)]
    for centre, power in zip(tracks.bright.T, tracks.power.T, strict=True):
        ribbons.append(_ribbon(times, centre, power, scale))
    colors = [TRANSVERSE] + [BRIGHT] * (len(ribbons) - 1)
    ax.add_collection(PolyCollection(ribbons, facecolors=colors, alpha=0.9, zorder=2.1))
    ax.axvspan(min(cursor, times[-1]), times[-1], color="white", alpha=0.55, lw=0, zorder=2.2)
    ax.axvline(cursor, color="black", linewidth=1, zorder=2.3)


def _ribbon(times: Array, centre: Array, power: Array, scale: _Scale) -> Array:
    """Its outline: forward along the lower edge, and back along the upper one."""
    half_width = scale.span ** (RIBBON_HALF_WIDTH * power / scale.total_power)
    lower = np.column_stack([times, centre / half_width])
    upper = np.column_stack([times, centre * half_width])
    outline = np.vstack([lower, upper[::-1]])
    return outline[np.isfinite(outline[:, 1])]


def _label_history(ax: Axes, times: Array, scale: _Scale) -> None:
    low, high, _ = scale
    span = scale.span
    ax.set(xscale="log", yscale="log", xlim=times[[0, -1]], xlabel="time", ylabel="eigenvalue")
    ax.set_ylim(scale.sink / span**0.1, high * span**0.11)  # room for the widest ribbon
    ticks = [c for c in LogLocator(numticks=6).tick_values(low, high) if 0.9 < c / low < 1.2 * span]
    ax.set_yticks([scale.sink, *ticks], ["0", *map(_short_label, ticks)])
    ax.minorticks_off()


def _short_label(tick: float) -> str:
    """Of a power of ten. Many zeros would not fit the fixed margin."""
    return f"{tick:g}" if 5e-4 < tick < 5e3 else f"$10^{{{np.log10(tick):.0f}}}$"


def _draw_powers(ax: Axes, now: Spectrum, heights: Array, scale: _Scale) -> None:
    """A dash and a disc for each level, and last for the transverse power."""
    areas = DISC_AREA * np.append(now.power, now.transverse) / scale.total_power
    colors = [BRIGHT] * len(now.power) + [TRANSVERSE]
    middle = np.zeros_like(heights)
    ax.scatter(middle, heights, 120, GREY, marker="_", linewidths=0.9)
    ax.scatter(middle, heights, areas, colors, edgecolors="white", linewidths=0.5)
    ax.set(xlim=(-1, 1), xticks=[])
    ax.spines[:].set_visible(False)
    ax.tick_params(which="both", left=False)


def _draw_currents(
    ax: Axes, currents: Currents, heights: Array, scale: _Scale, time: float
) -> None:
    """The strongest ones, with those from the last height, the transverse one, on the left."""
    rates = np.column_stack([currents.between, currents.from_transverse])
    shares = time / scale.total_power * rates
    for index in shares.argsort(None)[-MAX_ARROWS:]:
        target, source = divmod(index, len(heights))
        if shares[target, source] > FAINTEST_ARROW:
            width = ARROW_WIDTH * min(shares[target, source], STRONGEST_ARROW) ** 0.5
            side = -1 if source == len(shares) else 1
            _draw_arrow(ax, heights[source], heights[target], side, width, scale.span)


def _draw_arrow(ax: Axes, start: float, end: float, side: int, width: float, span: float) -> None:
    """A curve that bulges further the further it climbs, so that the arrows nest."""
    color = CURRENT if side > 0 else TRANSVERSE
    near = side * ARROW_GAP
    bulge = side * min(0.6 + 0.9 * np.log(end / start) / np.log(span), 1.3)
    corners = [(near, start), (bulge, start), (bulge, end), (near, end)]
    path = Path(corners, [Path.MOVETO] + 3 * [Path.CURVE4])
    style: dict[str, Any] = {"color": color, "linewidth": width, "alpha": 0.8, "capstyle": "butt"}
    ax.add_patch(PathPatch(path, fill=False, clip_on=False, **style))
    ax.plot(near, end, "<" if side > 0 else ">", color=color, ms=3 + 1.5 * width)
