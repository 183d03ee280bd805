"""The built book, in a browser. `make book` must have run."""

import re
from pathlib import Path
from urllib.parse import unquote, urlsplit
from urllib.request import url2pathname

import pytest

from tests.support import CONTENTS, ROOT

HTML = ROOT / "_build/html"


def local(url):
    return Path(url2pathname(urlsplit(url).path))


@pytest.mark.parametrize("name", CONTENTS)
def test_page(page, name):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto((HTML / f"{name}.html").as_uri())
    page.evaluate("window.MathJax?.startup.promise")
    article = page.locator("article.bd-article")

    assert article.locator(".math mjx-container").count() == article.locator(".math").count() > 0
    assert not article.locator('mjx-merror, mjx-mtext[style*="color: red"]').all_inner_texts()

    for link in set(page.eval_on_selector_all("a[href]", "links => links.map(a => a.href)")):
        if link.startswith("file:"):
            assert local(link).exists(), link
            if anchor := unquote(urlsplit(link).fragment):
                assert f'id="{anchor}"' in local(link).read_text("utf-8"), link

    pictures = article.locator("img").evaluate_all(
        "all => all.map(i => [i.src, i.alt, i.naturalWidth])"
    )
    assert all(width > 0 and " " in alt for _, alt, width in pictures)
    files = [local(src) for src, _, _ in pictures if src.startswith("file:")]
    assert sum(path.stat().st_size for path in [local(page.url), *files]) < 5e6

    for explorer in article.locator(".explorer").all():
        for slider in explorer.locator("input").all():
            before = explorer.locator("img").get_attribute("src")
            slider.press("End" if slider.input_value() == "0" else "ArrowLeft")
            assert explorer.locator("img").get_attribute("src") != before
            assert explorer.locator("img").evaluate("i => i.decode().then(() => i.naturalWidth)")

    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert not page.problems

    # Markup that was not rendered. Only code may show any.
    article.locator("code").evaluate_all("all => all.forEach(code => code.remove())")
    prose = " ".join(article.locator("p, li, td, figcaption").all_text_contents())
    assert not re.findall(r"\?\?\?|\$|\{(?:eq|ref|glue:text)\}", prose)


def test_the_front_page_has_a_slider(page):
    page.goto((HTML / "index.html").as_uri())
    page.locator(".explorer input").first.wait_for()
    assert page.url.endswith("book/index.html")
