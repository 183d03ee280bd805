import json
import sys
from html.parser import HTMLParser

import ipywidgets
import matplotlib.pyplot as plt
import pytest

from lib import display

TEXT = '</script><b a="1">&amp; $x$'


@pytest.fixture
def shown(monkeypatch):
    bundles = []
    monkeypatch.setattr("IPython.display.display", lambda bundle, raw: bundles.append(bundle))
    return bundles


def draw(slope, name="a"):
    figure, ax = plt.subplots(figsize=(1, 1))
    ax.axis((0, 1, 0, 3))
    ax.plot([0, slope])
    return figure


def test_a_page_holds_every_frame_and_keeps_text_as_text(shown, monkeypatch):
    monkeypatch.setenv("BOOK_BUILD", "1")
    display.explore(draw, slope=[1, 2, 3], name=["a", TEXT], start={"slope": 3}, caption=TEXT)
    tags, texts, parser = [], [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.handle_data = texts.append
    parser.feed(shown[0]["text/html"])

    frames, attributes = json.loads(texts[-1]), dict(tags)
    assert len(frames) == 6 and len(set(frames.values())) == 3
    assert "b" not in attributes and TEXT in texts
    assert attributes["img"] == {"alt": TEXT, "src": frames["2,1"]}
    assert json.loads(attributes["input"]["data-labels"]) == ["a", TEXT]
    assert not plt.get_fignums()


@pytest.fixture
def boxes(monkeypatch):
    made, make = [], ipywidgets.VBox
    monkeypatch.setattr(ipywidgets, "VBox", lambda parts: made.append(parts) or make(parts))
    return made


def test_a_later_cell_does_not_change_what_a_slider_draws(shown, boxes, monkeypatch):
    notebook, seen = sys.modules["__main__"], []
    monkeypatch.setattr(notebook, "times", "early", raising=False)
    display.explore(lambda slope: seen.append(notebook.times) or draw(slope), slope=[1, 2, 3])
    notebook.times = "late"
    boxes[0][0].index = 0
    assert seen == ["early", "early"] and notebook.times == "late"


def test_a_live_slider_redraws(shown, boxes):
    display.explore(draw, slope=[1, 2, 3])
    slider, picture, _ = boxes[0]
    before = bytes(picture.value)
    slider.index = 0
    assert bytes(picture.value) != before
    assert "text/html" not in shown[0]


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"slope": []}, "slope"),
        ({"slope": 3}, "slope"),
        ({"slope": [1], "start": {"slope": 2}}, "start"),
        ({"slope": range(10_000)}, "too large"),
    ],
)
def test_bad_sliders_are_named(options, named, monkeypatch):
    monkeypatch.setenv("BOOK_BUILD", "1")
    with pytest.raises((ValueError, TypeError), match=named):
        display.explore(draw, **options)
