"""The cost of a checkpoint, beside the part of it that scikit-learn can do."""

from functools import partial

import matplotlib.pyplot as plt
import numpy as np
from sklearn.linear_model import RidgeCV

import lib
from lib import display
from tests.benchmarks.timing import alone, race

ALPHA = 100


def relu_features(n, m=512):
    rng = np.random.default_rng(0)
    x = rng.standard_normal((n, 64))
    features = np.maximum(x @ rng.standard_normal((64, m)) / 8, 0).astype(np.float32)
    return features, np.eye(10)[x[:, :10].argmax(axis=1)]


def with_scikit_learn(features, targets, penalties, intercept):
    """The leave-one-out error, the spectrum and its power, in float64 as the monitor has them."""
    x = features.astype(float)
    error = -RidgeCV(penalties, fit_intercept=intercept).fit(x, targets).best_score_
    if intercept:
        x -= x.mean(axis=0)
    values, modes = np.linalg.eigh(x.T @ x / len(x))
    power = ((modes.T @ (x.T @ targets) / len(x)) ** 2).mean(axis=1) / values
    return error, values[::-1], power[::-1]


def race_record(n, setting, monitor):
    data = relu_features(n)
    penalties = lib.leave_one_out(*data, monitor.coupling).penalty.ravel()
    ours = partial(monitor.record, *data)
    theirs = partial(with_scikit_learn, *data, penalties, monitor.intercept)
    point, (error, eigenvalues, power) = ours(), theirs()
    assert np.isclose(point.loo_error, error) and np.allclose(point.eigenvalues, eigenvalues)
    assert np.allclose(point.power, power)
    job = f"Monitor.record, {n:,} × 512, 10 outputs, {setting}"
    return race(job, ours, "RidgeCV and eigh", theirs, 2)


def draw(monitor):
    figure = display.dashboard(monitor)
    figure.canvas.draw()
    plt.close(figure)


def rows():
    for n in 2000, 20_000:
        yield race_record(n, "defaults", lib.Monitor())
        yield race_record(n, "one coupling", lib.Monitor(ALPHA))
        yield race_record(n, "one coupling, no intercept", lib.Monitor(ALPHA, intercept=False))
    monitor = lib.Monitor()
    point = monitor.record(*relu_features(2000))
    for count in 100, 1000:
        monitor.checkpoints = count * [point]
        yield alone(f"dashboard, {count:,} checkpoints", partial(draw, monitor))
