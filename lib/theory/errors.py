"""The errors of ridge regression when N and M are large."""

import math
from dataclasses import field
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .. import checks
from ..checks import Array
from ..numerics.blocks import blockwise
from ..records import Record
from ..spectrum import Spectrum
from .compression import modes_of
from .fixed_point import FixedPoint, margin_at, ridge_test_error, solve_fixed_point
from .modes import Modes
from .norms import Norms, norm_distribution, solve_unequal_norms
from .width import lost_and_missed, projection_ridge, solve_at_width

MAX_POINTS = 10_000_000


class Errors(NamedTuple):
    """The values of `RidgeErrors` as a bare tuple, which a flow can afford at every step."""

    effective_coupling: Array
    train_error: Array
    test_error: Array
    bias: Array
    variance: Array
    loss: Array


class RidgeErrors(Record):
    """The errors of a ridge readout. They are mean squares, and the test error includes the noise.

    Attributes:
        n_samples: :math:`N`, at each point.
        coupling: :math:`\\alpha`, likewise.
        width: the number of random features, likewise; infinite if none was given.
        effective_coupling: :math:`\\Lambda`.
        train_error: the error on the training samples.
        test_error: the error on a new sample, `bias + variance`.
        bias: the part of the test error due to the signal that the features can express.
        variance: the part due to the noise and the transverse signal.
        loss: the minimum of :math:`|w|^2/2 + \\alpha E_\\text{train}/2`.
    """

    n_samples: Array = field(repr=False)
    coupling: Array = field(repr=False)
    width: Array = field(repr=False)
    effective_coupling: Array
    train_error: Array
    test_error: Array
    bias: Array
    variance: Array
    loss: Array

    columns = "n_samples", "coupling", "width", *Errors._fields


def ridge_theory(
    spectrum: Spectrum,
    n_samples: ArrayLike,
    coupling: ArrayLike,
    *,
    squared_norms: ArrayLike | None = None,
    width: ArrayLike | None = None,
) -> RidgeErrors:
    """The mean-field errors of ridge regression; see :doc:`/book/1-ridge/errors`.

    For equal norms, :math:`E_\\text{test} = \\rho\\,(\\sigma_\\text{eff}^2 + \\bar\\mu_2)/\\Delta`
    and :math:`E_\\text{train} = (\\Lambda/\\alpha)^2 E_\\text{test}`.

    Args:
        spectrum: the features and the signal.
        n_samples: :math:`N`, which may be fractional. It broadcasts with `coupling`, and each
            field of the result has their common shape.
        coupling: :math:`\\alpha`, the inverse of the ridge. Infinity gives the minimum-norm fit.
        squared_norms: equally likely values of :math:`\\tau`, a sample's squared norm. They are
            scaled to a mean of one. By default all norms are equal.
        width: :math:`M`, to fit that many random combinations of the modes, with independent
            :math:`N(0, 1/M)` coefficients; see :doc:`/book/1-ridge/width`. It broadcasts too. Each
            field is that of the drawn features' spectrum, so the power that they lose is variance.
            It does not combine with `squared_norms`.
    """
    modes = modes_of(spectrum)
    n_samples, coupling = checked_points(n_samples, coupling)
    if width is None:
        norms = None if squared_norms is None else norm_distribution(squared_norms)
        errors = mean_field(modes, n_samples, coupling, norms)
        return with_axes(n_samples, coupling, np.inf, errors)
    width = checked_width(width, squared_norms, n_samples=n_samples, coupling=coupling)
    errors = mean_field_at_width(modes, n_samples, coupling, width)
    return with_axes(n_samples, coupling, width, errors)


def with_axes(
    n_samples: Array, coupling: Array, width: Array | float, errors: Errors
) -> RidgeErrors:
    """The public record, in which each axis has the shape of the errors."""
    ones = np.ones(errors.test_error.shape)[()]
    return RidgeErrors(n_samples * ones, coupling * ones, width * ones, **errors._asdict())


def checked_width(width: ArrayLike, squared_norms: ArrayLike | None, **others: Array) -> Array:
    """Widths that broadcast with the other axes."""
    if squared_norms is not None:
        raise ValueError("width does not combine with squared_norms")
    width = checks.positive("width", width, infinite=True)
    shape = checks.broadcast_shape(**others, width=width)
    checks.within_limit(f"the grid of {', '.join(others)} and width", math.prod(shape), MAX_POINTS)
    return width


def checked_points(n_samples: ArrayLike, coupling: ArrayLike) -> tuple[Array, Array]:
    """Sample sizes and couplings that broadcast together."""
    n_samples = checks.positive("n_samples", n_samples)
    coupling = checks.positive("coupling", coupling, infinite=True)
    shape = checks.broadcast_shape(n_samples=n_samples, coupling=coupling)
    checks.within_limit("the grid of n_samples and coupling", math.prod(shape), MAX_POINTS)
    return n_samples, coupling


def mean_field(
    modes: Modes, n_samples: ArrayLike, coupling: ArrayLike, norms: Norms | None = None
) -> Errors:
    """`ridge_theory` on modes, with no checks."""
    n_nodes = len(modes.eigenvalues)
    errors = partial(_equal_norm_errors, modes)
    if norms and modes.rank:  # with nothing to fit, the norms do not matter
        n_nodes += len(norms.tau)
        errors = partial(_unequal_norm_errors, modes, norms)
    points = np.asarray(n_samples, float), np.asarray(coupling, float)
    with np.errstate(all="ignore"):  # Λ and the variance can be infinite
        return Errors(*blockwise(errors, n_nodes, *points))


def mean_field_at_width(modes: Modes, n_samples: Array, coupling: Array, width: Array) -> Errors:
    """`ridge_theory` on modes, for random features. Nothing is checked."""
    with np.errstate(all="ignore"):
        points = n_samples, coupling, width, projection_ridge(modes, width)
        return Errors(*blockwise(partial(_errors_at_width, modes), len(modes.eigenvalues), *points))


def _equal_norm_errors(modes: Modes, n_samples: Array, coupling: Array) -> Errors:
    """E_test = ρ (σ_eff² + μ̄₂)/Δ, E_train = (Λ/α)² E_test and L = (Λ/2)(σ_eff² + μ̄₁)."""
    point = solve_fixed_point(modes, n_samples, 1 / coupling)
    margin = margin_at(point, modes, n_samples)
    mu_2 = point.missed**2 @ modes.power
    test_error = _at_no_ridge(ridge_test_error(modes.floor, mu_2, margin))
    return Errors(
        effective_coupling=1 / point.effective_ridge,
        train_error=_at_no_ridge(point.relative_coupling**2 * test_error),
        test_error=test_error,
        bias=_at_no_ridge(mu_2 / margin),
        variance=_at_no_ridge(modes.floor / margin),
        loss=_loss(modes, point, modes.floor),
    )


def _unequal_norm_errors(modes: Modes, norms: Norms, n_samples: Array, coupling: Array) -> Errors:
    """𝓔 = (μ⊥ + μ̄₂ + qσ²a₁)/(1 − qa₂), E_test = 𝓔 + σ² and E_train = a₁𝓔 + a₀σ²."""
    solved = solve_unequal_norms(modes, n_samples, 1 / coupling, norms)
    point = solved.point
    mu_2 = point.missed**2 @ modes.power
    bias = _at_no_ridge(mu_2 / solved.margin)
    from_floor = _at_no_ridge((modes.transverse + solved.q_a_1 * modes.noise) / solved.margin)
    excess_error = bias + from_floor  # 𝓔
    return Errors(
        effective_coupling=1 / point.effective_ridge,
        train_error=_at_no_ridge(solved.a_1 * excess_error + solved.a_0 * modes.noise),
        test_error=excess_error + modes.noise,
        bias=bias,
        variance=from_floor + modes.noise,
        loss=_loss(modes, point, modes.transverse + solved.ridge_factor * modes.noise),
    )


def _errors_at_width(
    modes: Modes, n_samples: Array, coupling: Array, width: Array, projection_ridge: Array
) -> Errors:
    """The errors of the drawn features' own spectrum, from the equations of `width.py`."""
    solved = solve_at_width(modes, n_samples, width, 1 / coupling)
    lost, mu_2 = lost_and_missed(modes, solved, width, projection_ridge)
    test_error = _at_no_ridge(solved.test_error)
    return Errors(
        effective_coupling=1 / (solved.point.effective_ridge * solved.spare_width),
        train_error=_at_no_ridge(solved.spare_samples**2 * test_error),
        test_error=test_error,
        bias=_at_no_ridge(mu_2 / solved.margin),
        variance=_at_no_ridge((modes.floor + lost) / solved.margin),
        loss=_at_no_ridge(_loss(modes, solved.point, modes.floor) / solved.spare_width),
    )


def _loss(modes: Modes, point: FixedPoint, floor: Array | float) -> Array:
    """(Λ/2)(floor + μ̄₁). The term Λμ̄₁ = Σ m/(1/Λ + c) stays finite at Λ = ∞."""
    gain = 1 / (point.effective_ridge[..., None] + modes.eigenvalues)
    return (_at_no_ridge(floor / point.effective_ridge) + gain @ modes.power) / 2


def _at_no_ridge(value: Array) -> Array:
    """A non-negative value, in which 0/0 and 0 × ∞ take their limit at infinite coupling, zero."""
    return np.fmax(value, 0.0)
