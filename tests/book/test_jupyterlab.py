"""A reader opens a notebook in JupyterLab, runs it and moves a slider."""

import json
import os
import shutil
import subprocess
import sys
import time

import pytest
from playwright.sync_api import expect

from tests.support import ROOT

NOTEBOOK = "book/1-ridge/resolvent.ipynb"


@pytest.fixture
def lab_url(tmp_path):
    # A copy, because JupyterLab saves as it goes.
    (tmp_path / NOTEBOOK).parent.mkdir(parents=True)
    shutil.copy(ROOT / NOTEBOOK, tmp_path / NOTEBOOK)
    shutil.copytree(ROOT / "lib", tmp_path / "lib")
    options = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        "--LabApp.expose_app_in_browser=True",
        "--LabApp.news_url=None",
        "--LabApp.extension_manager=readonly",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    folders = {"JUPYTER_RUNTIME_DIR": str(tmp_path), "JUPYTER_CONFIG_DIR": str(tmp_path / "config")}
    command = [sys.executable, "-m", "jupyterlab", *options]
    with subprocess.Popen(command, cwd=tmp_path, env=os.environ | folders) as server:
        try:
            deadline = time.monotonic() + 90
            while not list(tmp_path.glob("jpserver-*-open.html")):  # written once it listens
                assert server.poll() is None and time.monotonic() < deadline
                time.sleep(0.2)
            info = json.loads(next(tmp_path.glob("jpserver-*.json")).read_text())
            yield f"{info['url']}lab/tree/{NOTEBOOK}?token={info['token']}"
        finally:
            server.terminate()


def test_a_slider_changes_the_picture(page, lab_url):
    page.set_viewport_size({"width": 1200, "height": 8000})  # cells out of view are not drawn
    page.set_default_timeout(120_000)
    page.goto(lab_url)
    page.wait_for_function(
        "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status == 'idle'"
    )
    page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
    picture = page.locator("img.widget-image")
    before = picture.screenshot()
    address = picture.get_attribute("src")

    page.locator(".noUi-handle").press("ArrowRight")
    expect(picture).not_to_have_attribute("src", address, timeout=60_000)
    assert picture.evaluate("i => i.decode().then(() => i.naturalWidth)") > 0
    assert picture.screenshot() != before
    assert not page.locator('[data-mime-type="application/vnd.jupyter.stderr"]').count()
