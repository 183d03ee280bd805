"""Choose the quickest factorisation that keeps the digits of every leave-one-out residual."""

from dataclasses import replace

import numpy as np

from ... import checks
from ...numerics.failures import factorises
from .graded import modes_by_elimination
from .gram import modes_by_gram
from .regression import Regression
from .sample_modes import SampleModes

MAX_ELIMINATED_SIDE = 5_000


class TooLittleRidge(ValueError):
    """Only an elimination would keep the digits, and the features are too large for one."""


@factorises
def factorise(
    regression: Regression, least_penalty: float, every_mode: bool = False
) -> SampleModes:
    """The modes of the samples of positive weight, for penalties N/α from `least_penalty` up.

    With `every_mode`, those that this penalty hides are right to a few digits too.
    """
    with np.errstate(all="ignore"):
        modes = modes_by_gram(regression, least_penalty, every_mode)
        return modes or _slow_modes(regression, least_penalty, every_mode)


def _slow_modes(regression: Regression, least_penalty: float, every_mode: bool) -> SampleModes:
    shape = len(regression.root_weights), regression.features.shape[1]
    if min(shape) > MAX_ELIMINATED_SIDE or shape[0] * shape[1] > checks.MAX_NUMBERS:
        raise TooLittleRidge(
            f"features is too large to be fitted exactly at a penalty of {least_penalty:.3g}, "
            "where the fit rests on exact dependences, or on units or weights that are decades "
            f"apart: the limit is then {checks.MAX_NUMBERS:,} numbers, and "
            f"{MAX_ELIMINATED_SIDE:,} on the shorter side. Use a smaller coupling"
        )
    if regression.is_streamed:  # products lose fewer digits when they are stored
        return factorise(replace(regression, may_stream=False), least_penalty, every_mode)
    rows = regression.weighted
    features = np.asarray(regression.features[rows], float)
    targets = regression.targets[rows]
    return modes_by_elimination(features, targets, regression.weights[rows], regression.intercept)
