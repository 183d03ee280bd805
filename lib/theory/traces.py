"""The errors of ridge regression on given samples, exact at any size."""

from dataclasses import field

import numpy as np
from numpy.typing import ArrayLike

from .. import checks
from ..checks import Array
from ..numerics.failures import factorises
from ..records import Record
from ..spectrum import Spectrum

MAX_DESIGN = 50_000_000  # numbers in a matrix of features that is decomposed whole


class TraceErrors(Record):
    """Errors averaged over the noise and the transverse signal, named as in `RidgeErrors`."""

    coupling: Array = field(repr=False)
    train_error: Array
    test_error: Array
    bias: Array
    variance: Array

    columns = "coupling", "train_error", "test_error", "bias", "variance"


@factorises
def trace_errors(spectrum: Spectrum, features: ArrayLike, coupling: ArrayLike) -> TraceErrors:
    """The finite-N trace formulas; see :doc:`/book/1-ridge/resolvent`.

    Args:
        spectrum: the population that the samples come from.
        features: of shape (N, M), with a column for each mode, as `draw_samples` gives them.
        coupling: :math:`\\alpha`, which may be infinite. Each field has its shape.
    """
    checks.instance("spectrum", spectrum, Spectrum)
    features = checks.real("features", features)
    coupling = checks.positive("coupling", coupling, infinite=True).copy()
    if features.ndim != 2 or features.shape[1] != spectrum.n_features:
        raise ValueError(f"features must be N × {spectrum.n_features:g}, not {features.shape}")
    checks.within_limit("features", features.size, MAX_DESIGN)
    checks.within_limit("coupling × modes", coupling.size * spectrum.n_features, MAX_DESIGN)
    return _traces(spectrum, features, coupling)


def _traces(spectrum: Spectrum, features: Array, coupling: Array) -> TraceErrors:
    """Each trace as a sum over the eigenvalues of Ĉ, so one decomposition serves every coupling."""
    ridge = 1 / coupling[..., None]
    c, power, columns = spectrum.learnable_modes()
    n_samples = len(features)
    features = features[:, columns]
    rank = np.linalg.matrix_rank(features / np.sqrt(c)) if c.size else 0
    _, singular, right = np.linalg.svd(features, full_matrices=False)
    sample_eigenvalues = singular[:rank] ** 2 / n_samples
    right = right[:rank]

    # Ĝ and I − Ĝ in the eigenbasis of Ĉ. On its null space Ĝ is one.
    resolvent = ridge / (ridge + sample_eigenvalues)
    complement = sample_eigenvalues / (ridge + sample_eigenvalues)
    ideal = np.sqrt(power / c)  # w*
    ideal_on_modes = right @ ideal
    floor = spectrum.floor

    # Tr[ĜCĜ w*w*ᵀ] and σ_eff² (1 + (α/N) Tr[Ĝ(I − Ĝ)C])
    bias = (ideal - (complement * ideal_on_modes) @ right) ** 2 @ c
    variance_trace = (complement / (ridge + sample_eigenvalues)) @ (right**2 @ c)
    variance = floor * (1 + variance_trace / n_samples)

    # Tr[Ĝ(I − Ĝ) w*w*ᵀ]/α + σ_eff² (1 − 1/ρ + Tr[Ĝ²]/N)
    train_signal = (ridge * resolvent * complement) @ ideal_on_modes**2
    train_noise = floor * (n_samples - rank + (resolvent**2).sum(axis=-1)) / n_samples
    return TraceErrors(coupling, train_signal + train_noise, bias + variance, bias, variance)
