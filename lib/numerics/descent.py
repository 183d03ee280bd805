"""A velocity V that passes through a kernel K must still lower the loss."""

from typing import Any

import numpy as np

from ..checks import Array

ASCENT = 1e-4  # of the kernel's size: a more negative VᵀKV/VᵀV is not round-off, even in float32


def check_descent(kernel: Any, velocity: Array, moved: Array) -> None:
    """Refuse a kernel for which `moved`, which is KV, points uphill."""
    slope = np.vdot(velocity, moved)
    if slope >= 0:
        return
    length = np.linalg.norm(velocity)
    if hasattr(kernel, "diagonal"):
        size = abs(kernel.diagonal()).max()
    else:  # an operator shows its size only by what it does
        size = np.linalg.norm(moved) / length
    if slope < -ASCENT * size * length**2:
        raise ValueError("kernel must be positive semi-definite, but it raises the loss")
