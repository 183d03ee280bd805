"""Two questions about a budget of labels: how large must it be, and which features suit it?"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ... import checks
from ...checks import Array, Seed
from ...numerics.progress import progress
from ...records import Record
from .errors import Band
from .forecast import Forecast, forecast

# The sizes that are searched for a goal, 15 to a decade.
SEARCHED_SIZES = np.geomspace(10, 1e7, 91)


class SamplesNeeded(Record):
    """How many samples reach a goal. A number is infinite where ten million do not.

    Attributes:
        goal: the test error, or with classes the accuracy.
        n_samples: the size from which the forecast meets it, and at least 10.
        low: the same for the hopeful end of the forecast's 90% band.
        high: the same for the other end. If it is infinite, the goal may be out of reach; if `low`
            is too, the pilot says that it is.
        limit: the error or accuracy that is forecast for ten million samples.
        limit_low: the lower end of its band.
        limit_high: the upper end.
    """

    goal: Array
    n_samples: Array
    low: Array
    high: Array
    limit: float
    limit_low: float
    limit_high: float

    columns = "goal", "n_samples", "low", "high"


class Comparison(Forecast):
    """A `Forecast` at one size whose arrays have an entry for each set of features.

    Attributes:
        best: the name of the set with the least test error, or with classes the highest accuracy.
        name: each set's name, the best first.
        contender: whether the set's band reaches the best one's forecast. If more than one does,
            the pilot leaves the choice open.
        pilot_size: that of the best set.
    """

    best: str
    name: NDArray[np.str_]
    contender: NDArray[np.bool_]

    columns = "name", "contender", *Forecast.columns


def samples_needed(
    features: ArrayLike,
    targets: ArrayLike,
    goal: ArrayLike,
    *,
    intercept: bool = True,
    classes: bool = False,
    rng: Seed = 0,
) -> SamplesNeeded:
    """How many samples reach a goal, at the best coupling; see :doc:`/book/outlook/forecast`.

    A learning curve is flat, so a modest band on the error is a wide range of sizes.

    Args:
        features: the pilot, as for `forecast`, whose other arguments these are too.
        goal: a mean square error or, with `classes`, an accuracy such as 0.9. It may be an array.
    """
    goal = checks.positive("goal", goal).copy()
    if checks.flag("classes", classes) and goal.max() > 1:
        raise ValueError(f"goal is an accuracy, so it must be at most 1, not {goal.max():g}")
    checks.within_limit("goal", goal.size, checks.MAX_NUMBERS // len(SEARCHED_SIZES))
    curve = forecast(
        features, targets, SEARCHED_SIZES, intercept=intercept, classes=classes, rng=rng
    )
    loss = _loss(curve, classes)
    allowed = 1 - goal if classes else goal
    limit = _score(curve, classes)
    return SamplesNeeded(
        goal=goal,
        n_samples=_first_size(loss.best, allowed),
        low=_first_size(loss.low, allowed),
        high=_first_size(loss.high, allowed),
        limit=float(limit.best[-1]),
        limit_low=float(limit.low[-1]),
        limit_high=float(limit.high[-1]),
    )


def compare_features(
    candidates: Mapping[Any, ArrayLike],
    targets: ArrayLike,
    n_samples: float,
    *,
    intercept: bool = True,
    classes: bool = False,
    rng: Seed = 0,
) -> Comparison:
    """Which features will be best at a budget, each at its best coupling?

    The winner on the pilot need not be the winner then: wide features gain more from more samples.
    See :doc:`/book/outlook/forecast`.

    Args:
        candidates: the features of the same pilot rows under each embedding or layer, by name.
        targets: as for `forecast`, whose other arguments these are too.
        n_samples: the budget, one number.
    """
    checks.instance("candidates", candidates, Mapping)
    if not candidates:
        raise ValueError("candidates is empty")
    budget = checks.number("n_samples", n_samples)
    forecasts = []
    for name, features in progress(candidates.items(), len(candidates), "candidate"):
        try:
            ahead = forecast(
                features, targets, budget, intercept=intercept, classes=classes, rng=rng
            )
        except (TypeError, ValueError) as error:
            raise type(error)(f"with {name!r} of candidates: {error}") from error
        forecasts.append(ahead)
    loss = Band(*np.transpose([_loss(ahead, classes) for ahead in forecasts]))
    order = np.argsort(loss.best, kind="stable")
    names = np.array([str(name) for name in candidates])[order]
    columns = {
        key: np.array([getattr(forecasts[i], key) for i in order]) for key in Forecast.columns
    }
    return Comparison(
        best=str(names[0]),
        name=names,
        contender=loss.low[order] <= loss.best.min(),
        pilot_size=forecasts[order[0]].pilot_size,
        **columns,
    )


def _score(ahead: Forecast, classes: bool) -> Band:
    """What a goal is set for: the accuracy, or else the test error."""
    if classes:
        return Band(ahead.accuracy, ahead.accuracy_low, ahead.accuracy_high)
    return Band(ahead.test_error, ahead.low, ahead.high)


def _loss(ahead: Forecast, classes: bool) -> Band:
    """What is to be made small. The low end of its band is the hopeful one."""
    score = _score(ahead, classes)
    return Band(1 - score.best, 1 - score.high, 1 - score.low) if classes else score


def _first_size(loss: Array, target: Array) -> Array:
    """The size, rounded, at which a loss on `SEARCHED_SIZES` has come down to each target."""
    least_so_far = np.minimum.accumulate(loss)
    log_size = np.interp(target, least_so_far[::-1], np.log(SEARCHED_SIZES[::-1]), left=np.inf)
    return np.rint(np.exp(log_size), dtype=float)
