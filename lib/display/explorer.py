"""Sliders that work in JupyterLab, and with no kernel in the built book."""

import base64
import io
import itertools
import json
import math
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from html import escape
from numbers import Real
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.figure import Figure

from .. import checks

MAX_FRAMES = 120  # in a build, at about 25 kB each
FRAME_DPI = 130


def explore(
    draw: Callable[..., Figure],
    *,
    caption: str = "An interactive figure.",
    start: Mapping[str, Any] | None = None,
    **sliders: Iterable[Any],
) -> None:
    """Show the figure that `draw` returns, with a slider for each of its keyword arguments.

    In a notebook `draw` runs as the sliders move, and sees the notebook's variables as they were at
    this call, even if later cells reuse their names. While the book is built it runs for every
    combination of values, and the page holds the pictures.

    Args:
        draw: makes and returns a figure.
        caption: plain text, which is also the picture's alternative text.
        start: the first value of any slider that should not start in the middle.
        sliders: the values of each argument.
    """
    from IPython.display import display

    if not callable(draw):
        raise TypeError(f"draw must be a function, not {type(draw).__name__}")
    options = {name: _options(name, values) for name, values in sliders.items()}
    first = _first_positions(options, start or {})
    notebook = vars(sys.modules["__main__"])
    variables = notebook.copy()

    @lru_cache(MAX_FRAMES)
    def frame(*positions: int) -> bytes:
        chosen = zip(options.items(), positions, strict=True)
        with _restored(notebook, variables):
            return _picture(draw(**{name: values[i] for (name, values), i in chosen}))

    labels = {name.replace("_", " "): list(map(_label, v)) for name, v in options.items()}
    view = _page_view if os.environ.get("BOOK_BUILD") else _live_view
    display({"text/plain": f"Explorer: {caption}", **view(frame, labels, first, caption)}, raw=True)


@contextmanager
def _restored(namespace: dict[str, Any], earlier: dict[str, Any]) -> Iterator[None]:
    """Give the names that have been assigned again their earlier values, for a while."""
    changed = {name: now for name, now in namespace.items() if earlier.get(name, now) is not now}
    namespace.update({name: earlier[name] for name in changed})
    try:
        yield
    finally:
        namespace.update(changed)


def _options(name: str, values: Iterable[Any]) -> list[Any]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise TypeError(f"{name} must be a list of the slider's values")
    if not (options := list(values)):
        raise ValueError(f"{name} is empty")
    return options


def _first_positions(options: dict[str, list[Any]], start: Mapping[str, Any]) -> list[int]:
    for name, value in start.items():
        if value not in options.get(name, []):
            raise ValueError(f"start gives {name} = {value!r}, which no slider offers")
    return [v.index(start[name]) if name in start else len(v) // 2 for name, v in options.items()]


def _label(value: Any) -> str:
    if not isinstance(value, Real):
        return str(value)
    if value == math.inf:
        return "∞"
    return f"{float(value):,.0f}" if 100 <= abs(float(value)) < 1e7 else f"{float(value):.3g}"


def _picture(figure: Figure) -> bytes:
    checks.instance("what draw returns", figure, Figure)
    plt.close(figure)
    buffer = io.BytesIO()
    figure.savefig(buffer, format="webp", dpi=FRAME_DPI, pil_kwargs={"quality": 80, "method": 2})
    return buffer.getvalue()


def _live_view(
    frame: Callable[..., bytes], labels: dict[str, list[str]], first: list[int], caption: str
) -> dict[str, Any]:
    import ipywidgets as widgets

    picture = widgets.Image(value=frame(*first), format="webp", layout={"width": "44em"})
    controls = [
        widgets.SelectionSlider(
            options=[(text, i) for i, text in enumerate(texts)],
            index=position,
            description=name,
            style={"description_width": "9em"},
            layout={"width": "32em"},
        )
        for (name, texts), position in zip(labels.items(), first, strict=True)
    ]
    for control in controls:
        control.observe(
            lambda _: setattr(picture, "value", frame(*(c.index for c in controls))), "index"
        )
    box = widgets.VBox([*controls, picture, widgets.HTML(escape(caption))])
    return {"application/vnd.jupyter.widget-view+json": box.get_view_spec()}


def _page_view(
    frame: Callable[..., bytes], labels: dict[str, list[str]], first: list[int], caption: str
) -> dict[str, Any]:
    """The markup that `book/_static/explorer.js` brings to life."""
    checks.within_limit("the grid of sliders", math.prod(map(len, labels.values())), MAX_FRAMES)
    frames = {
        ",".join(map(str, at)): "data:image/webp;base64," + base64.b64encode(frame(*at)).decode()
        for at in itertools.product(*(range(len(texts)) for texts in labels.values()))
    }
    controls = "".join(
        f'<label><span>{escape(name)}</span><input type="range" min="0" max="{len(texts) - 1}" '
        f'value="{position}" data-labels="{escape(json.dumps(texts))}"><output></output></label>'
        for (name, texts), position in zip(labels.items(), first, strict=True)
    )
    return {
        "text/html": f'<figure class="explorer tex2jax_ignore mathjax_ignore">{controls}'
        f'<img alt="{escape(caption)}" src="{frames[",".join(map(str, first))]}">'
        f"<figcaption>{escape(caption)}</figcaption>"
        f'<script type="application/json">{json.dumps(frames)}</script></figure>'
    }
