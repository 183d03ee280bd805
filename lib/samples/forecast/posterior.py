"""Fit positive numbers to positive readings, when the logarithms of both are Gaussian.

A draw from the posterior is the best fit once the prior's centre and the readings have been
shifted by their own noise. All draws take their Gauss-Newton steps together, which scipy's solvers
cannot do, and which makes a hundred fits cost as much as ten.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...checks import Array
from .prior import Prior
from .readings import Curve

Fits = NDArray[np.intp]
# From the numbers of some fits: their readings, and the derivatives in the numbers' logarithms.
Model = Callable[[Array, Fits], tuple[Array, Array]]

N_DRAWS = 100
MAX_FIT_STEPS = 5000
LONGEST_FIT_STEP = 2.0  # in the logarithm of any number
STRIDE_AFTER_SAVING = 1.5
STRIDE_AFTER_FAILURE = 1 / 3
BEST_FIT_SAVING = 1e-8  # of the cost: a step that saves less is the last
DRAW_SAVING = 1e-5  # likewise; a draw can be rougher
START_MISS = 0.1  # in the logarithms: how closely the first weights follow the prior's start
ADDED_VARIANCE = 1e-10  # relative; keeps a covariance positive under round-off


class Posterior(NamedTuple):
    numbers: Array  # the most probable, in a row, then a row for each draw
    log_evidence: float  # ln P(readings) under this model and prior, up to a constant


class _State(NamedTuple):
    """Each field has a first axis over the fits."""

    weights: Array
    cost: Array  # −2 ln(posterior), up to a constant
    misfit: Array  # of the readings, in units of their errors
    slopes: Array  # d ln(reading)/d ln(number)


def fit_posterior(
    model: Model, curve: Curve, prior: Prior, rng: np.random.Generator | None
) -> Posterior:
    """The most probable numbers, and with an `rng` the draws too."""
    covariance = curve.covariance + ADDED_VARIANCE * np.diag(curve.covariance.diagonal())
    whiten = np.linalg.inv(np.linalg.cholesky(covariance))
    reading_shifts = _shifts(len(curve.values), rng)
    centres = _shifts(prior.spread.shape[1], rng)

    def state_at(weights: Array, fits: Fits) -> _State:
        values, derivatives = model(np.exp(prior.mean + weights @ prior.spread.T), fits)
        misfit = np.log(values / curve.values) @ whiten.T - reading_shifts[fits]
        cost = (misfit**2).sum(axis=1) + ((weights - centres[fits]) ** 2).sum(axis=1)
        return _State(weights, cost, misfit, derivatives / values[..., None])

    fits = np.arange(len(centres))
    state = state_at(np.tile(_first_weights(prior), (len(fits), 1)), fits)
    stride = np.ones(len(fits))
    for _ in range(MAX_FIT_STEPS):
        jacobian = whiten @ state.slopes[fits] @ prior.spread
        step = _gauss_newton(jacobian, state.misfit[fits], (state.weights - centres)[fits])
        length = abs(step @ prior.spread.T).max(axis=1)
        step *= (stride[fits] / np.maximum(1, length / LONGEST_FIT_STEP))[:, None]
        trial = state_at(state.weights[fits] + step, fits)
        saving = state.cost[fits] - trial.cost
        is_better = saving > 0
        for kept, tried in zip(state, trial, strict=True):
            kept[fits[is_better]] = tried[is_better]
        change = np.where(is_better, STRIDE_AFTER_SAVING, STRIDE_AFTER_FAILURE)
        stride[fits] = np.minimum(1, stride[fits] * change)
        least_saving = np.where(fits == 0, BEST_FIT_SAVING, DRAW_SAVING) * (1 + state.cost[fits])
        fits = fits[~(abs(saving) < least_saving)]
        if not fits.size:
            numbers = np.exp(prior.mean + state.weights @ prior.spread.T)
            jacobian = whiten @ state.slopes[0] @ prior.spread
            return Posterior(numbers, _log_evidence(state.cost[0], jacobian))
    raise RuntimeError("the fit of a spectrum to features and targets did not converge")


def _shifts(size: int, rng: np.random.Generator | None) -> Array:
    """No shift for the best fit, then standard normal ones in opposite pairs."""
    none = np.zeros((1, size))
    if rng is None:
        return none
    half = rng.standard_normal((size, N_DRAWS // 2)).T
    pairs = np.stack([half, -half], axis=1)
    return np.vstack([none, *pairs])


def _first_weights(prior: Prior) -> Array:
    normal = prior.spread.T @ prior.spread + START_MISS**2 * np.eye(prior.spread.shape[1])
    return np.linalg.solve(normal, (prior.start - prior.mean) @ prior.spread).astype(float)


def _log_evidence(cost: float, jacobian: Array) -> float:
    """Laplace's approximation about the best fit: −½ cost − ½ ln det(1 + JJᵀ)."""
    return float(-cost - np.log1p(np.linalg.svdvals(jacobian) ** 2).sum()) / 2


def _gauss_newton(jacobian: Array, misfit: Array, offset: Array) -> Array:
    """The step s with the least |misfit + Js|² + |offset + s|², solved among the readings."""
    gram = jacobian @ jacobian.mT + np.eye(misfit.shape[1])
    pull = np.linalg.solve(gram, jacobian @ offset[..., None] - misfit[..., None])
    return (jacobian.mT @ pull)[..., 0] - offset
