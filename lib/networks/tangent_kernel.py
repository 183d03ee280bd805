"""The neural tangent kernel of one feature."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import checks
from ..checks import Array
from ..numerics.progress import progress
from .body import Factors
from .network import CHUNK, Network

# Probes × width, with √P for the width. The error of Θ falls as one over the root of this product,
# and is then a few per cent, as is the difference between the kernels of two features.
PROBED_UNITS = 2_000
MAX_HELD = 10_000_000  # numbers in the gradients of several probes, which share their products


def tangent_kernel(network: Any, inputs: ArrayLike, *, n_probes: int | None = None) -> Array:
    """The tangent kernel of one feature, averaged over the features.

    :math:`\\Theta(x, x') = \\frac1M\\sum_k\\nabla\\phi_k(x)\\cdot\\nabla\\phi_k(x')`, with
    gradients in the weights. The result, of shape (rows, rows), is the `kernel` of `pool_flow`.
    Dense layers are cheap: `torch.nn.Linear`, or `x @ weights` in JAX. For all other weights, each
    row's gradient is held in memory.

    Args:
        network: as for `network_flow`.
        inputs: likewise.
        n_probes: the features are summed, with fixed random signs, into this many groups, each of
            which costs a backward pass. M or more give :math:`\\Theta` exactly. The default is
            fewer for a wider network, and is good to a few per cent.
    """
    model = Network(network, inputs, CHUNK)
    n_rows, n_features = model.start_features.shape
    checks.within_limit("the kernel of inputs", n_rows**2)
    if n_probes is None:
        n_probes = math.ceil(PROBED_UNITS / math.sqrt(model.start.size))
    probes = _probes(n_features, min(checks.count("n_probes", n_probes), n_features))

    kernel = np.zeros((n_rows, n_rows))
    for group in _gradients_in_groups(model, probes):
        for of_each_probe in zip(*group, strict=True):
            left = of_each_probe[0].left
            kernel += _gram(left, np.hstack([factors.right for factors in of_each_probe]))
    kernel /= n_features
    return checks.real("the kernel of network", kernel)


def _gradients_in_groups(model: Network, probes: Array) -> Iterator[list[list[Factors]]]:
    """The rows' gradients for each probe, as many probes at a time as are cheap to hold."""
    group = []
    for probe in progress(probes, len(probes), "probe"):
        group.append(model.body.row_gradients(model.inputs, probe))
        if len(group) * sum(left.size + right.size for left, right in group[0]) > MAX_HELD:
            yield group
            group = []
    yield group


def _gram(left: Array, right: Array) -> Array:
    """The products of each two rows' gradients, by (a ⊗ b)·(a' ⊗ b') = (a·a')(b·b').

    Every probe has the same a. So the sum over probes is one product, with their b side by side.
    """
    if left.shape[1] == 1:
        gradients = left * right
        return gradients @ gradients.T
    return (left @ left.T) * (right @ right.T)


def _probes(n_features: int, n_probes: int) -> Array:
    """One row for each group. The signs cancel, on average, the terms between two features."""
    signs = np.random.default_rng(0).choice([-1.0, 1.0], n_features)
    return signs * (np.arange(n_features) % n_probes == np.arange(n_probes)[:, None])
