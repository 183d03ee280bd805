"""What several tests share."""

import importlib
import os
import re
from pathlib import Path

import numpy as np
import pytest

import lib

ROOT = Path(__file__).parents[1]
CONTENTS = re.findall(r"(?:root|file): (\S+)", (ROOT / "_toc.yml").read_text())

# The spectrum whose reference values the tests know, at a coupling of 10.
FIVE_LEVELS = lib.Spectrum(
    np.geomspace(0.01, 1, 5), 0.08, multiplicity=20, transverse=0.5, noise=0.1
)


def missing(message):
    """Skip for want of an optional tool, except in CI, which installs them all."""
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(message)


def optional(module):
    try:
        return importlib.import_module(module)
    except ImportError:
        missing(f"{module} is not installed")
