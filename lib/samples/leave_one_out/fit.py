"""Exact leave-one-out errors of ridge regression, along a path of couplings."""

from collections.abc import Callable
from dataclasses import field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ... import checks
from ...checks import Array
from ...dataset import dataset_to_factorise, stored_features
from ...records import Record, read_only
from .groups import checked_groups
from .path import penalty_of
from .regression import Regression
from .sample_modes import OUT_OF_RANGE
from .search import search
from .streamed import outputs_of
from .validation import Validation

MAX_RESIDUALS = 1e11  # couplings × samples × outputs: minutes of work, in bounded memory


class LeaveOneOut(Record):
    """The errors along a path, which have the shape (...) of `coupling`, and its best fit.

    Attributes:
        coupling: :math:`\\alpha`: the path that was given, or the one that was searched.
        penalty: :math:`N/\\alpha`, which is scikit-learn's `alpha`.
        loo_error: the mean square of `residuals` over samples and outputs, each times its weight.
        accuracy: the weighted share of samples that are classed rightly when left out. It is NaN
            without classes.
        gcv_error: generalised cross-validation: `loo_error` with every leverage set to their mean.
            It takes no account of groups.
        train_error: the mean square of the residuals of the fit to all samples.
        best_coupling: the coupling with the least `loo_error`.
        best_penalty: its `penalty`.
        best_error: its `loo_error`.
        best_accuracy: its `accuracy`.
        readout: :math:`w`, fitted to all samples at the best coupling; (M[, outputs]).
        intercept: :math:`b` of that fit, or zero; a number, or one for each output.
        labels: the class of each output, in sorted order. It is empty without classes.
    """

    coupling: Array
    penalty: Array = field(repr=False)
    loo_error: Array
    accuracy: Array = field(repr=False)
    gcv_error: Array = field(repr=False)
    train_error: Array = field(repr=False)
    best_coupling: float
    best_penalty: float
    best_error: float
    best_accuracy: float
    readout: Array = field(repr=False)
    intercept: Array = field(repr=False)
    labels: NDArray[Any] = field(repr=False)
    _validation: Validation = field(repr=False)
    _scored_errors: Array = field(repr=False)  # of each output, or their mean

    columns = "coupling", "penalty", "loo_error", "accuracy", "gcv_error", "train_error"

    @cached_property
    def output_errors(self) -> Array:
        """`loo_error` for each output; (...[, outputs])."""
        errors = self._scored_errors
        if errors.shape[1] < np.size(self.intercept):
            self._validation.check_unchanged()
            with np.errstate(all="ignore"):
                errors = self._validation.scores(self.penalty.ravel(), by_output=True).output_errors
        return read_only(errors.reshape(self.coupling.shape + self.readout.shape[1:]))

    @cached_property
    def output_couplings(self) -> Array:
        """The coupling of the path that is best for each output."""
        best = self.output_errors.reshape(self.coupling.size, -1).argmin(axis=0)
        return read_only(self.coupling.ravel()[best].reshape(self.readout.shape[1:]))

    @cached_property
    def residuals(self) -> Array:
        """Each target less its prediction without its sample or group; (..., N[, outputs])."""
        outputs = self.readout.shape[1:]
        residuals = self._on_demand("residuals", self._validation.residuals)
        return read_only(residuals.mT.reshape(*self.coupling.shape, -1, *outputs))

    @cached_property
    def leverages(self) -> Array:
        """The weight :math:`h_s` of each target in its own fitted value; (..., N)."""
        leverages = self._on_demand("leverages", self._validation.leverages)
        return read_only(leverages.reshape(*self.coupling.shape, -1))

    def arrays(self) -> dict[str, np.ndarray]:
        """Every field, and each output's errors and coupling, by name."""
        by_output = {"output_errors": self.output_errors, "output_couplings": self.output_couplings}
        return super().arrays() | {name: np.asarray(value) for name, value in by_output.items()}

    def predict(self, features: Any) -> NDArray[Any]:
        """The best fit's predictions for new rows: numbers, or with classes labels."""
        features = stored_features(features)
        if features.shape[1] != len(self.readout):
            raise ValueError(
                f"features has {features.shape[1]} columns, but the fit has {len(self.readout)}"
            )
        outputs = outputs_of(features, self.readout) + self.intercept
        return self.labels[outputs.argmax(axis=1)] if len(self.labels) else outputs

    def _on_demand(self, name: str, compute: Callable[[Array], Array]) -> Array:
        n_targets = len(self._validation.regression.weights) * np.size(self.intercept)
        checks.within_limit(f"the array of {name}", self.coupling.size * n_targets)
        self._validation.check_unchanged()
        with np.errstate(all="ignore"):
            return compute(self.penalty.ravel())


def leave_one_out(
    features: Any,
    targets: Any,
    coupling: ArrayLike | None = None,
    *,
    intercept: bool = True,
    weights: ArrayLike | None = None,
    groups: Any = None,
    classes: bool = False,
    per_output: bool = False,
) -> LeaveOneOut:
    """What N refits would give, from one fit; see :doc:`/book/2-leave-one-out/argument`.

    The fit minimises :math:`\\sum_s \\omega_s (Y_s - b - w\\cdot\\phi_s)^2 + (N/\\alpha)|w|^2`, and
    the penalty stays the same when a sample is left out. A linear dependence that holds to 14
    digits counts as exact. The result keeps a factorisation, about the size of the features, from
    which it works out `residuals` and `leverages` when they are read.

    Tall features of over 50 million numbers are not copied. They are read a few rows at a time, as
    they are stored, so they may be float32 or a memory map. Keep them unchanged for as long as you
    may want those two arrays.

    Args:
        features: shape (N, M), the smaller at most 10,000, or 5,000 where the ridge is so
            small that the fit rests on exact dependences.
        targets: shape (N,) or (N, outputs), or N labels.
        coupling: :math:`\\alpha`, a number or an array. Infinity gives the minimum-norm fit. By
            default the best is searched for, over the whole range in which the error changes.
        intercept: whether to fit an unpenalised :math:`b`. Without one, rows that were centred
            together give away the one that is left out.
        weights: :math:`\\omega_s \\ge 0`, for each sample or for all. As in `RidgeCV` they are not
            normalised, and they multiply the squared errors too.
        groups: a label for each row, to leave out whole groups: subjects, say, or blocks of a time
            series. Rows that resemble one another make the error of single rows too low.
        classes: whether the targets are labels, of any type. Each class is then an output of 0 and
            1, and the largest output is the prediction.
        per_output: whether `readout` and `intercept` take each output at its own best coupling.
    """
    data = dataset_to_factorise(features, targets, classes)
    n_samples = len(data.features)
    intercept = checks.flag("intercept", intercept)
    per_output = checks.flag("per_output", per_output)
    weights = _checked_weights(weights, n_samples, intercept)
    regression = Regression(data.features, data.targets, weights, intercept)
    groups = None if groups is None else checked_groups(groups, regression)

    with np.errstate(all="ignore"):
        if coupling is None:
            validation, scores = search(regression, groups, classes, per_output)
            coupling = n_samples / scores.penalty
        else:
            coupling = checks.positive("coupling", coupling, infinite=True).copy()
            checks.within_limit(
                "coupling × targets", coupling.size * data.targets.size, MAX_RESIDUALS
            )
            checks.within_limit("coupling × outputs", coupling.size * data.targets.shape[1])
            penalty = penalty_of(n_samples, coupling.ravel())
            validation = Validation(regression, penalty.min(), groups, classes)
            scores = validation.scores(penalty, per_output)
        best = scores.loo_error.argmin()
        chosen = scores.penalty[scores.output_errors.argmin(axis=0) if per_output else [best]]
        readout = validation.modes.readouts(chosen[None])[0].T
        offset = regression.offset(readout)
    computed = scores.output_errors, scores.gcv_error, scores.train_error, readout
    if not all(np.isfinite(array).all() for array in computed):
        raise ValueError(OUT_OF_RANGE)

    validation.detach()
    return LeaveOneOut(
        coupling=coupling,
        penalty=scores.penalty.reshape(coupling.shape),
        loo_error=scores.loo_error.reshape(coupling.shape),
        accuracy=scores.accuracy.reshape(coupling.shape),
        gcv_error=scores.gcv_error.reshape(coupling.shape),
        train_error=scores.train_error.reshape(coupling.shape),
        best_coupling=float(coupling.flat[best]),
        best_penalty=float(scores.penalty[best]),
        best_error=float(scores.loo_error[best]),
        best_accuracy=float(scores.accuracy[best]),
        readout=readout.reshape(-1, *data.output_shape),
        intercept=offset.reshape(data.output_shape),
        labels=data.labels,
        _validation=validation,
        _scored_errors=scores.output_errors,
    )


def _checked_weights(given: ArrayLike | None, n_samples: int, intercept: bool) -> Array:
    weights = checks.positive("weights", 1 if given is None else given, zero=True)
    if weights.ndim and weights.size != n_samples:
        raise ValueError(f"weights has {weights.size} values but features has {n_samples} rows")
    weights = np.broadcast_to(checks.vector("weights", weights), n_samples).copy()
    if not weights.any():
        raise ValueError("weights are all zero")
    if intercept and np.count_nonzero(weights) < 2:
        raise ValueError(
            "intercept is undefined once the only sample is left out: "
            "features needs two rows with positive weights"
        )
    return weights
