"""The look of the book's figures."""

from typing import Any

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure

# Okabe and Ito's colour-blind-safe palette: blue, vermilion, green, orange, purple, sky, black.
COLORS = ("#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#000000")
GREY = "#6E6E6E"


def use_style() -> None:
    """Give all later figures the book's style: opaque, and with type that a phone can show."""
    from IPython import get_ipython
    from matplotlib_inline.backend_inline import set_matplotlib_formats

    style: Any = {
        "axes.prop_cycle": mpl.rcsetup.cycler(color=COLORS),
        "axes.spines.right": False,
        "axes.spines.top": False,
        "axes.titlesize": "medium",
        "figure.dpi": 104,
        "figure.facecolor": "white",
        "font.size": 11.5,
        "legend.fontsize": 10.5,
        "legend.frameon": False,
        "legend.handlelength": 1.4,
        "legend.labelspacing": 0.3,
        "lines.linewidth": 1.8,
        "lines.markersize": 4.5,
    }
    mpl.rcParams.update(style)
    if get_ipython():
        set_matplotlib_formats("retina")


def panels(
    columns: int = 1, rows: int = 1, *, height: float | None = None, **options: Any
) -> tuple[Figure, Any]:
    """`plt.subplots` at the width of a page. A phone cannot show more than two columns."""
    size = (5.8 if columns == 1 else 6.8), height or (3.5 if rows == columns == 1 else 3.0 * rows)
    return plt.subplots(rows, columns, figsize=size, layout="constrained", **options)


def shades(n: int) -> list[Any]:
    """Colours for `n` ordered curves, from dark to light."""
    return list(mpl.colormaps["viridis"](np.linspace(0.05, 0.8, n)))
