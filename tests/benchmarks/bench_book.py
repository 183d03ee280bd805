"""What a reader waits for: the import, each notebook, its sliders and its page."""

import re
import subprocess
import sys
import time

import nbformat
from nbclient import NotebookClient

from tests.benchmarks.timing import Row, best_times, duration, verdict
from tests.support import CONTENTS, ROOT

# Once the notebook has run, move each live slider to both of its ends.
KEEP_SLIDERS = """
import ipywidgets as _widgets, time as _time
_sliders, _make = [], _widgets.SelectionSlider
_widgets.SelectionSlider = lambda **options: _sliders.append(_make(**options)) or _sliders[-1]
"""
MOVE_SLIDERS = """
for _slider in _sliders:
    for _index in len(_slider.options) - 1, 0:
        _start = _time.perf_counter()
        _slider.index = _index
        print(_time.perf_counter() - _start)
"""


def importing(module):
    return lambda: subprocess.run([sys.executable, "-c", f"import {module}"], cwd=ROOT, check=True)


def page_weight(name):
    page = ROOT / f"_build/html/{name}.html"
    if not page.exists():
        return "not built"
    pictures = re.findall(r'<img[^>]* src="([./]*_images/[^"]+)"', page.read_text("utf-8"))
    files = [page, *(page.parent / picture for picture in pictures)]
    return f"page {sum(path.stat().st_size for path in files) / 1e6:.1f} MB"


def rows():
    ours, numpy = best_times(importing("lib"), importing("numpy"))
    yield Row("`import lib`, with Python's start", duration(ours), f"numpy, {duration(numpy)}")
    for name in CONTENTS:
        if (path := ROOT / f"{name}.ipynb").exists():
            notebook, cell = nbformat.read(path, 4), nbformat.v4.new_code_cell
            notebook.cells = [cell(KEEP_SLIDERS), *notebook.cells, cell(MOVE_SLIDERS)]
            start = time.perf_counter()
            NotebookClient(notebook, coalesce_streams=True).execute(cwd=path.parent)
            outputs = notebook.cells[-1].outputs
            redraws = [float(line) for output in outputs for line in output.text.split()]
            seconds, slowest = time.perf_counter() - start - sum(redraws), max(redraws, default=0)
            slider = f"slider {duration(slowest)}", verdict("0.5 s", slowest < 0.5)
            yield Row(name[5:], duration(seconds), page_weight(name), *slider * bool(redraws))
