import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.support import missing


@pytest.fixture(scope="module")
def browser():
    path = (
        shutil.which("chromium")
        or shutil.which("chromium-browser")
        or shutil.which("google-chrome")
    )
    if not path:
        missing("the browser tests need Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def page(browser):
    """A page with no network beyond this machine. `page.problems` lists what went wrong on it."""
    page = browser.new_page()
    page.problems = []

    def block(route):
        page.problems.append(f"asked the network for {route.request.url}")
        route.abort()

    page.route(lambda url: not url.startswith(("file:", "http://127.0.0.1:")), block)
    page.on("pageerror", lambda error: page.problems.append(str(error)))
    page.on("console", lambda line: line.type == "error" and page.problems.append(line.text))
    yield page
    page.close()
