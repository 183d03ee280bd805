"""One figure for all that a monitor has recorded."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .. import checks
from ..samples.monitor import Monitor
from .style import GREY, panels, shades

MAX_DRAWN_CHECKPOINTS = 4  # more curves could not be told apart in so small a panel


def dashboard(monitor: Monitor) -> Figure:
    """Six panels: errors, :math:`\\Lambda`, moments and floor in time; spectrum and alignment.

    The last two show up to four checkpoints, from the first to the last. The band around the
    leave-one-out error is two standard errors. See :doc:`/book/outlook/monitor`.
    """
    checks.instance("monitor", monitor, Monitor)
    if not monitor.checkpoints:
        raise ValueError("monitor has no checkpoints yet")
    figure, axes = panels(2, 3, height=7.6)
    errors, effective_coupling, moments, floor, spectrum, alignment = axes.flat
    time = monitor.history("time")
    _draw_errors(errors, monitor)
    effective_coupling.plot(time, monitor.history("effective_coupling"), ".-", color=GREY)
    effective_coupling.set(xlabel="time", ylabel=r"$\Lambda$")
    _draw_moments(moments, monitor)
    _draw_floor(floor, monitor)
    _draw_modes(spectrum, alignment, monitor)
    handles, labels = alignment.get_legend_handles_labels()
    figure.legend(
        handles, labels, loc="outside lower center", ncols=MAX_DRAWN_CHECKPOINTS, title="time"
    )
    return figure


def _draw_errors(ax: Axes, monitor: Monitor) -> None:
    time = monitor.history("time")
    loo_error = monitor.history("loo_error")
    spread = 2 * monitor.history("standard_error")
    ax.plot(time, loo_error, ".-", label="leave-one-out")
    ax.fill_between(time, loo_error - spread, loo_error + spread, alpha=0.2, linewidth=0)
    ax.plot(time, monitor.history("train_error"), ".-", label="train")
    ax.set(xlabel="time", ylabel="error")
    _legend_above(ax)


def _draw_moments(ax: Axes, monitor: Monitor) -> None:
    for order, mu in enumerate(monitor.history("mu").T[1:4], 1):
        ax.plot(monitor.history("time"), mu, ".-", label=rf"$\bar\mu_{order}$")
    ax.set(xlabel="time", ylabel="moment")
    _legend_above(ax)


def _draw_floor(ax: Axes, monitor: Monitor) -> None:
    floor = monitor.history("floor")
    ax.plot(monitor.history("time"), floor, ".-", color=GREY)
    ax.set(xlabel="time", ylabel=r"floor $\sigma_\mathrm{eff}^2$")
    if np.isnan(floor).all():
        note = "needs more rows\nthan features"
        ax.text(0.5, 0.5, note, ha="center", va="center", transform=ax.transAxes)
        ax.set(xticks=[], yticks=[])


def _draw_modes(spectrum: Axes, alignment: Axes, monitor: Monitor) -> None:
    last = len(monitor.checkpoints) - 1
    chosen = np.unique(np.linspace(0, last, MAX_DRAWN_CHECKPOINTS).round().astype(int))
    for index, color in zip(chosen, shades(len(chosen)), strict=True):
        point = monitor.checkpoints[index]
        rank = np.arange(1, len(point.power) + 1)
        seen = point.eigenvalues > 0
        spectrum.loglog(rank[seen], point.eigenvalues[seen], color=color)
        alignment.semilogx(rank, point.alignment, color=color, label=f"{point.time:g}")
    spectrum.set(xlabel="mode", ylabel="eigenvalue")
    alignment.set(xlabel="mode", ylabel="alignment")


def _legend_above(ax: Axes) -> None:
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 0.97), ncols=3, columnspacing=1)
