"""What nbval would let through."""

import re
import subprocess
import sys

import nbformat
import pytest

from tests.support import CONTENTS, ROOT

PAGES = [
    path
    for path in sorted((ROOT / "book").rglob("*"))
    if path.suffix in (".ipynb", ".md") and ".ipynb_checkpoints" not in path.parts
]
NUMBER = re.compile(r"(?<=\d\.\d\d)\d(?!\d*e)")  # the third decimal
every_notebook = pytest.mark.parametrize(
    "path", [path for path in PAGES if path.suffix == ".ipynb"], ids=lambda path: path.stem
)


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def printed_numbers(cell):
    return [out for out in cell.outputs if NUMBER.search(out.get("text", ""))]


def test_the_contents_list_every_page():
    assert sorted(CONTENTS) == sorted(p.relative_to(ROOT).with_suffix("").as_posix() for p in PAGES)


@every_notebook
def test_it_was_run_and_nothing_is_hidden_from_nbval(path):
    cells = code_cells(nbformat.read(path, 4))
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    assert any(map(printed_numbers, cells)), "it prints no number with three decimals"
    for cell in cells:
        assert not re.search(
            "nbval|pytest_validate|skip|raises", str(cell.metadata.get("tags")), re.I
        )
        assert not re.search("nbval|pytest_validate", cell.source, re.I)
        for output in cell.outputs:
            assert output.output_type != "error" and output.get("name") != "stderr"
            assert all("text/" in kind for kind in output.get("data", {})), "run `make refresh`"
            if output.get("data", {}).get("text/plain", "").startswith("<Figure"):
                assert cell.metadata.mystnb.figure.caption and cell.metadata.mystnb.image.alt


@every_notebook
def test_a_changed_digit_fails_nbval(path, tmp_path):
    notebook = nbformat.read(path, 4)
    cells = code_cells(notebook)
    last = next(i for i, cell in enumerate(cells) if printed_numbers(cell))
    output = printed_numbers(cells[last])[0]
    output.text = NUMBER.sub(lambda digit: str((int(digit[0]) + 1) % 10), output.text, count=1)
    notebook.cells = cells[: last + 1]
    nbformat.write(notebook, tmp_path / path.name)

    command = [sys.executable, "-m", "pytest", "-c", "pyproject.toml", "--nbval", tmp_path]
    report = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout
    assert f"1 failed, {last} passed" in report and "mismatch 'stdout'" in report, report
