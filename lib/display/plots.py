"""Theory as lines, simulation as markers."""

from typing import Any

from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from ..experiments.replicas import Replicas


def markers(ax: Axes, x: ArrayLike, runs: Replicas, field: str | None = None, **style: Any) -> Axes:
    """The mean of a field of `runs`, with error bars of two standard errors."""
    defaults: dict[str, Any] = {
        "fmt": "o",
        "markerfacecolor": "white",
        "elinewidth": 1.1,
        "zorder": 3,
    }
    ax.errorbar(x, runs.mean(field), 2 * runs.stderr(field), **(defaults | style))
    return ax


def compare(
    ax: Axes,
    x: ArrayLike,
    theory: ArrayLike,
    at: ArrayLike,
    runs: Replicas,
    field: str | None = None,
    **style: Any,
) -> Axes:
    """A line for `theory` against `x`, and `markers` of the same colour for `runs` at `at`."""
    (line,) = ax.plot(x, theory, **style)
    return markers(ax, at, runs, field, color=line.get_color())
