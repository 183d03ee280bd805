"""The errors of ridge regression when N and M are large."""

import math
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from .. import checks
from ..checks import Array
from ..records import Record
from ..spectrum import Spectrum
from .modes import Modes, blockwise, modes_of
from .norms import equal_norms, norm_distribution, unequal_norms

MAX_POINTS = 10_000_000


class RidgeErrors(Record):
    """The errors of a ridge readout. They are mean squares, and the test error includes the noise.

    Attributes:
        effective_coupling: :math:`\\Lambda`.
        train_error: the error on the training samples.
        test_error: the error on a new sample, `bias + variance`.
        bias: the part of the test error due to the signal that the features can express.
        variance: the part due to the noise and the transverse signal.
        loss: the minimum of :math:`|w|^2/2 + \\alpha E_\\text{train}/2`.
    """

    effective_coupling: Array
    train_error: Array
    test_error: Array
    bias: Array
    variance: Array
    loss: Array


def ridge_theory(
    spectrum: Spectrum,
    n_samples: ArrayLike,
    coupling: ArrayLike,
    *,
    squared_norms: ArrayLike | None = None,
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
    """
    modes = modes_of(spectrum)
    n, alpha = checked_points(n_samples, coupling)
    norms = None if squared_norms is None else norm_distribution(squared_norms)
    return mean_field(modes, n, alpha, norms)


def checked_points(n_samples: ArrayLike, coupling: ArrayLike) -> tuple[Array, Array]:
    """Sample sizes and couplings that broadcast together."""
    n = checks.positive("n_samples", n_samples)
    alpha = checks.positive("coupling", coupling, infinite=True)
    shape = checks.broadcast_shape(n_samples=n, coupling=alpha)
    checks.within_limit("the grid of n_samples and coupling", math.prod(shape), MAX_POINTS)
    return n, alpha


def mean_field(
    modes: Modes, n_samples: ArrayLike, coupling: ArrayLike, norms: Modes | None = None
) -> RidgeErrors:
    """`ridge_theory` on modes, with no checks."""
    n_nodes = len(modes.eigenvalues) + (len(norms.eigenvalues) if norms else 0)
    points = np.asarray(n_samples, float), np.asarray(coupling, float)
    with np.errstate(all="ignore"):  # Λ and the variance can be infinite
        return RidgeErrors(*blockwise(partial(_errors, modes, norms), n_nodes, *points))


def _errors(modes: Modes, norms: Modes | None, n: Array, coupling: Array) -> tuple[Array, ...]:
    point, gains = (
        unequal_norms(modes, n, 1 / coupling, norms)
        if norms
        else equal_norms(modes, n, 1 / coupling)
    )
    kappa, transverse, noise = point.effective_ridge, modes.transverse, modes.noise
    bias = _ratio(point.missed**2 @ modes.power, gains.gap)
    variance = _ratio(transverse + gains.noise_in_test * noise, gains.gap)
    test = bias + variance
    # Where the fit interpolates, the train error is zero even if the test error is infinite.
    train = np.fmax(gains.train * test + gains.noise_in_train * noise, 0.0)
    fitted = (1 / (kappa[..., None] + modes.eigenvalues)) @ modes.power
    loss = (fitted + _ratio(transverse + gains.noise_in_loss * noise, kappa)) / 2
    return 1 / kappa, train, test, bias, variance, loss


def _ratio(top: Array | float, bottom: Array) -> Array:
    """A ratio of non-negative numbers in which 0/0 is 0: the limit of infinite coupling."""
    return np.fmax(top / bottom, 0.0)
