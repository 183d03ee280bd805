"""The package as users get it."""

import ast
import re
import subprocess
import sys

import pytest

from tests.support import ROOT, missing

PARTS = ["theory", "dynamics", "samples", "experiments", "display"]


def python(*arguments, cwd):
    done = subprocess.run([sys.executable, *arguments], cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_it_installs_and_runs_the_readme_outside_the_checkout(source, tmp_path):
    offline = "--no-deps", "--no-build-isolation", "--no-index"
    if source == "wheel":
        python("-m", "pip", "wheel", *offline, ROOT, cwd=tmp_path)
        (package,) = tmp_path.glob("*.whl")
    else:
        if not (ROOT / ".git").exists():
            missing("this copy is not a git clone")
        package = f"git+{ROOT.as_uri()}"
    python("-m", "pip", "install", *offline, "--target", "site", package, cwd=tmp_path)

    readme = (ROOT / "README.md").read_text("utf-8")
    example = re.search(r"```python\n(.*?)```", readme, re.S)[1]
    script = f"import lib.display; print(lib.__file__)\n{example}"
    location, *printed = python("-c", script, cwd=tmp_path / "site").splitlines()
    assert location.startswith(str(tmp_path))
    assert printed == re.findall(r"print\(.*  # (.*)", example) != []


def test_importing_is_light():
    loaded = python("-c", "import sys, lib; print(*sys.modules)", cwd=ROOT).split()
    assert not {"matplotlib", "ipywidgets", "sympy", "scipy", "joblib"} & set(loaded)


def test_imports_run_one_way():
    rank = {part: i for i, part in enumerate(PARTS)}
    for path in (ROOT / "lib").rglob("*.py"):
        if path == ROOT / "lib/__init__.py":
            continue
        depth = len(path.relative_to(ROOT / "lib").parts)
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                names = [getattr(node, "module", None) or alias.name for alias in node.names]
                for first in (name.split(".")[0] for name in names):
                    assert first != "lib", f"{path.name}: imports within lib are relative"
                    if getattr(node, "level", 0) == depth:
                        assert rank.get(first, -1) <= rank.get(path.parent.name, -1), path.name
