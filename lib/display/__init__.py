"""Figures and explorers. `import lib` does not load this part: use `from lib import display`."""

from .dashboard import dashboard
from .explorer import explore
from .flow import spectral_flow
from .plots import compare, markers
from .portrait import phase_portrait
from .quote import quote
from .style import COLORS, GREY, panels, shades, use_style

__all__ = [
    "COLORS",
    "GREY",
    "compare",
    "dashboard",
    "explore",
    "markers",
    "panels",
    "phase_portrait",
    "quote",
    "shades",
    "spectral_flow",
    "use_style",
]
