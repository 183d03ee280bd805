"""Figures and explorers. `import lib` does not load this part: use `from lib import display`."""

from .explorer import explore
from .plots import compare, markers
from .quote import quote
from .style import COLORS, GREY, panels, shades, use_style

__all__ = [
    "COLORS",
    "GREY",
    "compare",
    "explore",
    "markers",
    "panels",
    "quote",
    "shades",
    "use_style",
]
