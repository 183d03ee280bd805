"""Run notebooks and store their text outputs: `python tools/refresh.py [notebook ...]`.

Pictures and widgets are left out. nbval cannot compare them, and the build draws them afresh.
"""

import os
import sys
from pathlib import Path

import nbformat
from nbclient import NotebookClient

BOOK = Path(__file__).parents[1] / "book"


def run(path: Path) -> nbformat.NotebookNode:
    os.environ["TQDM_DISABLE"] = "1"
    notebook = nbformat.read(path, as_version=4)
    options = {"record_timing": False, "store_widget_state": False, "coalesce_streams": True}
    return NotebookClient(notebook, **options).execute(cwd=path.parent)


def store(notebook: nbformat.NotebookNode, path: Path) -> None:
    notebook.metadata = {
        "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
        "language_info": {"name": "python", "pygments_lexer": "ipython3"},
    }
    for output in (output for cell in notebook.cells for output in cell.get("outputs", [])):
        if "data" in output:
            output.data = {kind: text for kind, text in output.data.items() if "text/" in kind}
            output.metadata.pop("image/png", None)
    nbformat.write(notebook, path)


if __name__ == "__main__":
    for path in map(Path, sys.argv[1:] or sorted(BOOK.glob("**/[!.]*.ipynb"))):
        if ".ipynb_checkpoints" not in path.parts:
            print(path, flush=True)
            store(run(path), path)
