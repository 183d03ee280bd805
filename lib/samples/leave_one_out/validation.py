"""Score a path of penalties, a block at a time, so that no array of all the residuals is formed."""

from dataclasses import replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...checks import Array
from ...numerics.progress import progress
from .factorise import factorise
from .groups import Groups, Indices
from .held_out import held_out
from .path import Path, loo_path
from .pooled import PooledOutputs, pooling_pays
from .regression import Regression
from .streamed import checksum, runs_of_rows

RESIDUAL_BLOCK = 2**18  # residuals at a time, which stay in the processor's cache
GROUP_RESIDUAL_BLOCK = 2**23  # the same for groups, which take all the samples at once


class Scores(NamedTuple):
    """Each field has a first axis over the penalties."""

    penalty: Array
    output_errors: Array  # (penalties, outputs), or one column if they were pooled
    gcv_error: Array
    train_error: Array
    accuracy: Array

    @property
    def loo_error(self) -> Array:
        return self.output_errors.mean(axis=1)


def is_right(one_hot: Array, residuals: Array) -> NDArray[np.bool_]:
    """Whether the largest prediction is the true class's, for each penalty and sample."""
    labels = one_hot.argmax(axis=1)
    predictions = one_hot.T - residuals
    is_largest = predictions == predictions.max(axis=1, keepdims=True)
    if np.count_nonzero(is_largest) > is_largest[:, 0].size:  # ties go to the first class
        return is_largest.argmax(axis=1) == labels
    return is_largest[:, labels, np.arange(len(labels))]  # far quicker than an argmax


class Validation:
    """A factorised problem, and what to leave out of it: each sample, or each group."""

    def __init__(
        self,
        regression: Regression,
        least_penalty: float,
        groups: Indices | None = None,
        classes: bool = False,
        every_mode: bool = False,
    ) -> None:
        self.regression = regression
        self.modes = factorise(regression, least_penalty, every_mode)
        self.least_penalty = 0.0 if self.modes.serve_any_penalty else least_penalty
        self.groups = None if groups is None else Groups(groups)
        self.classes = classes
        self.weighted_rows = np.flatnonzero(regression.weights)
        self.checksum: int | None = None

    @cached_property
    def pooled(self) -> PooledOutputs:
        return PooledOutputs(self.modes)

    def scores(self, penalty: Array, by_output: bool = False) -> Scores:
        modes = self.modes
        needs_each = by_output or self.classes or self.groups
        pool = not needs_each and ("pooled" in vars(self) or pooling_pays(modes, len(penalty)))
        n_weighted = len(modes.misfit)
        n_outputs = 1 if pool else modes.misfit.shape[1]
        interpolate = modes.interpolate
        squares = np.zeros((len(penalty), n_outputs))
        train, relative_train, relative_slack, weight_right = np.zeros((4, len(penalty)))
        runs = self._runs(n_outputs, len(penalty))
        for rows, parts in progress(runs, len(runs), "block"):
            of_rows = modes if self.groups else modes.of_rows(rows)
            path_at = partial(self.pooled.path, rows) if pool else loo_path
            for part in parts:
                path = path_at(of_rows, penalty[part])
                scale = 1 if interpolate else path.scale  # one that all share cancels in GCV
                train[part] += path.scale**2 * path.relative_squares
                relative_train[part] += scale**2 * path.relative_squares
                relative_slack[part] += scale * path.relative_slack.sum(axis=1)
                left_out = self._left_out(path, penalty[part], penalty.min())
                squares[part] += np.vecdot(left_out, left_out)
                if self.classes:
                    weight_right[part] += self._weight_right(rows, left_out)
        weights = self.regression.weights
        return Scores(
            penalty=penalty,
            output_errors=squares / len(weights),
            gcv_error=relative_train / len(weights) / (relative_slack / n_weighted) ** 2,
            train_error=train / len(weights),
            accuracy=weight_right / (weights.sum() if self.classes else np.nan),
        )

    def residuals(self, penalty: Array) -> Array:
        """Of every sample, unweighted; (penalties, outputs, samples)."""
        regression = self.regression
        path = loo_path(self.modes, penalty)
        if self.groups:
            return self.groups.residuals(regression, self.modes, path, penalty, penalty.min())
        residuals = np.divide(path.residuals, regression.root_weights, out=path.residuals)
        if regression.weights.all():
            return residuals
        unweighted = np.flatnonzero(regression.weights == 0)  # these are left out of every fit
        of_all = np.empty((*residuals.shape[:2], len(regression.weights)))
        of_all[..., regression.weighted] = residuals
        of_all[..., unweighted] = held_out(regression, self.modes, unweighted).residuals(penalty)
        return of_all

    def leverages(self, penalty: Array) -> Array:
        """Of every sample; (penalties, samples)."""
        modes = self.modes
        one_output = modes._replace(
            projections=modes.projections[:, :1], misfit=modes.misfit[:, :1]
        )
        slack = loo_path(one_output, penalty).slack
        leverages = np.zeros((len(penalty), len(self.regression.weights)))
        leverages[:, self.regression.weighted] = np.clip(1 - slack, 0, 1)
        return leverages

    def detach(self) -> None:
        """Let go of the caller's data, but for what `residuals` and `leverages` will need."""
        regression = self.regression
        vars(self).pop("pooled", None)
        self.classes = False
        if self.groups:
            self.groups.refits.clear()
        features = regression.features
        if regression.weights.all() and not (self.groups or regression.is_streamed):
            nothing = np.empty((0, 0))
            self.regression = replace(regression, features=nothing, targets=nothing)
            self.modes = self.modes._replace(to_readout=())
            return
        if regression.is_too_large_to_copy:
            self.checksum = checksum(features)
        else:
            features = features.copy()
        self.regression = replace(regression, features=features, targets=regression.targets.copy())

    def check_unchanged(self) -> None:
        """Refuse to read again features that were not copied, if they have been overwritten."""
        if self.checksum is not None and self.checksum != checksum(self.regression.features):
            raise ValueError("features have changed since the fit, and were too large to copy")

    def _runs(self, n_outputs: int, n_penalties: int) -> list[tuple[slice, list[slice]]]:
        """Runs of samples, each with its runs of penalties."""
        modes = self.modes
        n_weighted = len(modes.misfit)
        if self.groups:  # a group may lie anywhere
            length = max(GROUP_RESIDUAL_BLOCK // modes.misfit.size, 1)
            runs = [slice(0, n_weighted)]
        else:
            runs = runs_of_rows(n_weighted, max(n_penalties * n_outputs, len(modes.eigenvalues)))
            length = max(RESIDUAL_BLOCK // (min(runs[0].stop, n_weighted) * n_outputs), 1)
        parts = [slice(start, start + length) for start in range(0, n_penalties, length)]
        return [(rows, parts) for rows in runs]

    def _left_out(self, path: Path, penalty: Array, least_penalty: float) -> Array:
        """The residuals of the samples of positive weight, times √ω."""
        if not self.groups:
            return path.residuals
        regression = self.regression
        of_all = self.groups.residuals(regression, self.modes, path, penalty, least_penalty)
        return of_all[..., regression.weighted] * regression.root_weights

    def _weight_right(self, rows: slice, left_out: Array) -> Array:
        regression = self.regression
        root_weights = regression.root_weights[rows]
        one_hot = np.asfortranarray(regression.targets[self.weighted_rows[rows]])
        if np.any(root_weights != 1):
            left_out = left_out / root_weights
        return is_right(one_hot, left_out) @ root_weights**2
