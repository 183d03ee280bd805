"""Watch the features of any network as it trains."""

from dataclasses import field, fields
from typing import Any

import numpy as np

from .. import checks
from ..checks import Array
from ..dataset import Dataset, dataset_to_factorise
from ..records import Record
from .leave_one_out.factorise import factorise
from .leave_one_out.path import loo_path, penalty_of
from .leave_one_out.regression import Regression
from .leave_one_out.search import search
from .leave_one_out.validation import is_right
from .population import estimate_population, resolved_modes


class Checkpoint(Record):
    """What one sample says about the features. Errors and powers are means over the outputs.

    Attributes:
        time: the label given to `Monitor.record`.
        coupling: :math:`\\alpha`: the monitor's, or else the best for these features.
        loo_error: the leave-one-out error, which predicts the test error of a ridge readout.
        standard_error: that of `loo_error`, from the scatter of its terms.
        accuracy: the share of samples that are classed rightly when left out; NaN without classes.
        train_error: the readout's error on the sample itself.
        effective_coupling: :math:`\\Lambda`, from the mean of :math:`\\alpha\\tau_s(1 - h_s)`.
        floor: an estimate of :math:`\\sigma^2 + \\mu_\\perp`. It needs many more samples than
            features. It is NaN if the features could fit any targets, and `mu` then includes it.
        mu: estimates of the population's :math:`\\bar\\mu_0` to :math:`\\bar\\mu_4`. They are
            clipped at zero, so one that is smaller than its scatter is too high on average.
        eigenvalues: the min(N, M) largest of the sample covariance, in decreasing order.
        power: the targets' power on each of these modes.
        alignment: the share of the targets' mean square on the first mode, the first two, ...
    """

    time: float
    coupling: float
    loo_error: float
    standard_error: float = field(repr=False)
    accuracy: float
    train_error: float
    effective_coupling: float
    floor: float
    mu: Array
    eigenvalues: Array
    power: Array = field(repr=False)
    alignment: Array = field(repr=False)

    columns = "eigenvalues", "power", "alignment"


class Monitor:
    """Record a network's last-layer features along training; see :doc:`/book/outlook/monitor`.

    Give it samples that the network is not trained on. Features that have seen a target keep
    a trace of it when it is left out, and the predicted error is then too low.

    Args:
        coupling: :math:`\\alpha` of the ridge readout that scores the features. It may be infinite.
            By default each checkpoint takes the best for its features.
        intercept: whether that readout has an intercept, which centres features and targets.
        classes: whether the targets are labels, as in `leave_one_out`.

    Attributes:
        checkpoints: a list of every `Checkpoint` so far.
    """

    def __init__(
        self, coupling: float | None = None, *, intercept: bool = True, classes: bool = False
    ) -> None:
        self.coupling = (
            None if coupling is None else checks.number("coupling", coupling, infinite=True)
        )
        self.intercept = checks.flag("intercept", intercept)
        self.classes = checks.flag("classes", classes)
        self.checkpoints: list[Checkpoint] = []

    def __repr__(self) -> str:
        return f"Monitor(coupling={self.coupling}, with {len(self.checkpoints)} checkpoints)"

    def record(self, features: Any, targets: Any, time: float | None = None) -> Checkpoint:
        """Add a checkpoint, and return it.

        Args:
            features: shape (N, M), with the smaller of the two at most 10,000. Large, tall ones
                are read a few rows at a time, so they may be a memory map.
            targets: shape (N,) or (N, outputs), or N labels.
            time: a step or an epoch. By default the checkpoints are counted from zero.
        """
        data = dataset_to_factorise(features, targets, self.classes)
        time = checks.number("time", len(self.checkpoints) if time is None else time, zero=True)
        if len(data.features) < 2:
            raise ValueError("features must have at least two rows")
        with np.errstate(all="ignore"):
            checkpoint = self._measure(data, time)
        if not (np.isfinite(checkpoint.standard_error) and np.isfinite(checkpoint.mu).all()):
            raise ValueError("the squares of features or targets leave the range of float64")
        self.checkpoints.append(checkpoint)
        return checkpoint

    def history(self, field: str) -> Array:
        """A field of the checkpoints, stacked along a new first axis."""
        if field not in (names := [f.name for f in fields(Checkpoint)]):
            raise ValueError(f"field must be one of {', '.join(names)}, not {field!r}")
        values = [getattr(checkpoint, field) for checkpoint in self.checkpoints]
        if len(set(map(np.shape, values))) > 1:
            raise ValueError(f"field {field!r} changes in length: read it from the checkpoints")
        return np.array(values)

    def table(self) -> dict[str, Array]:
        """The history of each single number, as columns: `pd.DataFrame(monitor.table())`."""
        return {f.name: self.history(f.name) for f in fields(Checkpoint) if f.type is float}

    def arrays(self) -> dict[str, Array]:
        """The history of every field: `np.savez(path, **monitor.arrays())`."""
        return {f.name: self.history(f.name) for f in fields(Checkpoint)}

    def _measure(self, data: Dataset, time: float) -> Checkpoint:
        n_samples = len(data.features)
        regression = Regression(data.features, data.targets, np.ones(n_samples), self.intercept)
        if self.coupling is None:
            validation, scores = search(regression)
            penalty = float(scores.penalty[scores.loo_error.argmin()])
            modes = validation.modes
        else:
            penalty = float(penalty_of(n_samples, self.coupling))
            modes = factorise(regression, penalty)
        path = loo_path(modes, np.array([penalty]))
        squares = (path.residuals[0] ** 2).mean(axis=0)
        loo_error = squares.mean()
        scatter = (squares / (loo_error or 1)).std()  # relative, so that no fourth power overflows
        sample = resolved_modes(modes, penalty)
        slack = path.relative_slack[0]
        population = estimate_population(regression, sample, penalty, slack, squares)
        padding = 0, min(data.features.shape) - len(sample.order)
        power = np.pad(sample.power, padding)
        total_power = power.sum() + sample.rest
        return Checkpoint(
            time=time,
            coupling=self.coupling or n_samples / penalty,
            loo_error=loo_error,
            standard_error=loo_error * scatter / np.sqrt(n_samples - 1),
            accuracy=is_right(data.targets, path.residuals).mean() if self.classes else np.nan,
            train_error=path.train_error[0],
            effective_coupling=population.effective_coupling,
            floor=population.floor,
            mu=population.mu,
            eigenvalues=np.pad(sample.eigenvalues, padding) / n_samples,
            power=power / n_samples,
            alignment=np.minimum(power.cumsum() / (total_power or 1), 1.0),
        )
