"""The book's adjustments to Sphinx."""

import os
from typing import Any

from sphinx.application import Sphinx


def drop_thebe_script(app: Sphinx, page: str, template: str, context: dict, doctree: Any) -> None:
    """The theme declares THEBE_JS_URL twice, a console error. The book has no Thebe."""
    scripts = context.get("script_files", [])
    scripts[:] = [script for script in scripts if "thebe" not in str(script).lower()]


def setup(app: Sphinx) -> dict[str, bool]:
    # The notebooks' kernels inherit these: explorers draw their frames, progress bars stay silent.
    os.environ.update(BOOK_BUILD="1", TQDM_DISABLE="1")
    app.connect("html-page-context", drop_thebe_script, priority=900)
    return {"parallel_read_safe": True}
