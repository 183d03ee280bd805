"""Ridge regression on Gaussian samples, with no theory in it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import checks
from ..checks import Array, Seed
from ..numerics.failures import factorises
from ..numerics.progress import progress
from ..spectrum import Spectrum
from ..theory.errors import Errors, RidgeErrors, checked_points, checked_width, with_axes
from ..theory.norms import unit_mean
from ..theory.traces import MAX_DESIGN


class _Draw(NamedTuple):
    features: Array
    signal: Array  # the part of the targets that the features can express
    rest: Array  # the transverse signal and the noise
    tau: Array


def draw_samples(
    spectrum: Spectrum, n_samples: int, *, rng: Seed, squared_norms: ArrayLike | None = None
) -> tuple[Array, Array]:
    """Gaussian features, of shape (N, M), and their targets, of shape (N,).

    The columns are the modes, in the order of `spectrum.per_mode()`. Each sample takes its squared
    norm at random from `squared_norms`, as in `ridge_theory`.
    """
    draw = _draw(spectrum, checks.count("n_samples", n_samples), rng, squared_norms)
    return draw.features, draw.signal + draw.rest


def simulate_ridge(
    spectrum: Spectrum,
    n_samples: ArrayLike,
    coupling: ArrayLike,
    *,
    rng: Seed,
    squared_norms: ArrayLike | None = None,
    width: ArrayLike | None = None,
) -> RidgeErrors:
    """Fit one draw of `draw_samples`, and measure what `ridge_theory` predicts.

    All points share the draw: each takes its first `n_samples` rows. The test error is the exact
    population error of the fitted readout. The bias is that of a fit to the expressible signal
    alone, and the variance is the remainder. Λ is measured as
    :math:`\\alpha` times the mean of :math:`\\tau_s (1 - h_s)`, with :math:`h_s` the leverages.

    With a `width` the points share one random projection too, and each takes its first rows.
    """
    checks.instance("spectrum", spectrum, Spectrum)
    n_samples, coupling = checked_points(n_samples, coupling)
    widths = np.array(np.inf)
    if width is not None:
        widths = checked_width(width, squared_norms, n_samples=n_samples, coupling=coupling)
        n_coefficients = checks.whole("width", widths).max() * spectrum.n_features
        checks.within_limit("width × modes of spectrum", n_coefficients, MAX_DESIGN)
    n_samples, coupling, widths = np.broadcast_arrays(n_samples, coupling, widths)
    sizes = checks.whole("n_samples", n_samples)
    n_readout_entries = coupling.size * spectrum.n_features
    checks.within_limit("coupling × modes of spectrum", n_readout_entries, MAX_DESIGN)
    rng = checks.generator(rng)
    draw = _draw(spectrum, int(sizes.max()), rng, squared_norms)
    if width is None:
        errors = _measure_sizes(spectrum, draw, sizes, coupling)
    else:
        projection = rng.standard_normal((int(widths.max()), int(spectrum.n_features)))
        errors = np.empty((len(Errors._fields), *sizes.shape))
        distinct = np.unique(widths)
        for each in progress(distinct, len(distinct), "width"):
            chosen = widths == each
            population, rows = _projected(spectrum, draw, projection[: int(each)])
            errors[:, chosen] = _measure_sizes(population, rows, sizes[chosen], coupling[chosen])
    return with_axes(n_samples, coupling, widths, Errors(*errors))


def _measure_sizes(
    spectrum: Spectrum, draw: _Draw, sizes: NDArray[np.int64], coupling: Array
) -> Array:
    """The fields of `Errors` along a first axis. The points of one size share a decomposition."""
    errors = np.empty((len(Errors._fields), *sizes.shape))
    distinct = np.unique(sizes)
    for size in progress(distinct, len(distinct), "size"):
        chosen = sizes == size
        first_rows = _Draw(*(array[:size] for array in draw))
        errors[:, chosen] = _measure(spectrum, first_rows, 1 / coupling[chosen])
    return errors


@factorises
def _projected(spectrum: Spectrum, draw: _Draw, projection: Array) -> tuple[Spectrum, _Draw]:
    """The spectrum of the random features, and the same samples in its eigenbasis."""
    eigenvalues, power, columns = spectrum.learnable_modes()
    if not len(columns):
        return spectrum, draw
    feature_map = projection[:, columns] * np.sqrt(eigenvalues / len(projection))
    _, singular, right = np.linalg.svd(feature_map, full_matrices=False)
    along = right @ np.sqrt(power)
    across = np.sqrt(power) - along @ right if len(singular) < len(power) else 0 * power
    inputs = draw.features[:, columns] / np.sqrt(eigenvalues)
    on_modes = inputs @ right.T * np.where(along < 0, -1, 1)  # so that each mode's signal is +√m
    transverse = spectrum.unlearnable + float(across @ across)
    drawn = Spectrum(singular**2, along**2, transverse=transverse, noise=spectrum.noise)
    rest = draw.rest + inputs @ across
    return drawn, _Draw(on_modes * singular, on_modes @ abs(along), rest, draw.tau)


def _draw(spectrum: Spectrum, n_samples: int, rng: Seed, squared_norms: ArrayLike | None) -> _Draw:
    checks.instance("spectrum", spectrum, Spectrum)
    n_entries = n_samples * spectrum.n_features
    checks.within_limit("n_samples × modes of spectrum", n_entries, MAX_DESIGN)
    eigenvalues, power = spectrum.per_mode()
    norms = np.ones(1) if squared_norms is None else unit_mean(squared_norms)
    rng = checks.generator(rng)
    tau = rng.choice(norms, n_samples)
    inputs = rng.standard_normal((n_samples, len(power) + 1)) * np.sqrt(tau)[:, None]
    along_modes = inputs[:, :-1]
    signal = along_modes @ np.sqrt(power * (eigenvalues > 0))
    rest = np.sqrt(spectrum.unlearnable) * inputs[:, -1]
    rest += np.sqrt(spectrum.noise) * rng.standard_normal(n_samples)
    return _Draw(along_modes * np.sqrt(eigenvalues), signal, rest, tau)


@factorises
def _measure(spectrum: Spectrum, draw: _Draw, ridge: Array) -> Errors:
    """The errors for each ridge, from one singular value decomposition."""
    eigenvalues, power, columns = spectrum.learnable_modes()
    n_samples = len(draw.features)
    targets = draw.signal + draw.rest
    left, singular, right = np.linalg.svd(draw.features[:, columns], full_matrices=False)
    inverse = 1 / (singular**2 + n_samples * ridge[:, None])

    def distance_to_signal(fitted: Array) -> Array:
        readout = (singular * inverse * (fitted @ left)) @ right
        return ((readout * np.sqrt(eigenvalues) - np.sqrt(power)) ** 2).sum(axis=1)

    test_error = distance_to_signal(targets) + spectrum.unlearnable + spectrum.noise
    bias = distance_to_signal(draw.signal)
    projections = targets @ left
    train_error = (ridge[:, None] * inverse) ** 2 @ projections**2 * n_samples
    effective_coupling = inverse @ (draw.tau @ left**2)
    loss = inverse @ projections**2 / 2
    if n_samples > len(columns):  # some directions among the samples are out of the features' reach
        free_share = 1 - (left**2).sum(axis=1)
        with np.errstate(divide="ignore"):
            effective_coupling += draw.tau @ free_share / (n_samples * ridge)
            if draw.rest.any():
                misfit = ((targets - left @ projections) ** 2).mean()
                loss += misfit / (2 * ridge)
                train_error += misfit
    return Errors(effective_coupling, train_error, test_error, bias, test_error - bias, loss)
