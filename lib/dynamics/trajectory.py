"""What every flow and every training run returns."""

from collections.abc import Sequence
from dataclasses import field
from typing import Any

import numpy as np

from .. import checks
from ..checks import Array
from ..numerics.progress import progress
from ..records import Record
from ..spectrum import Spectrum
from ..theory.errors import mean_field
from ..theory.modes import Modes, levels_of_modes
from ..theory.moments import Moments, moments_of
from .arguments import Training
from .currents import Currents, currents

MAX_CURRENTS = 5_000  # levels
SAME_TIME = 1e-6  # relative: a time that has passed through float32 is still found


class Trajectory(Record):
    """The features' progress, with one value for each time.

    Attributes:
        times: the times that were asked for.
        test_error: :math:`E_\\text{test}`, noise included.
        train_error: :math:`E_\\text{train}`.
        loss: :math:`L`.
        effective_coupling: :math:`\\Lambda`.
        transverse: :math:`\\mu_\\perp`, with any power that lies on a zero eigenvalue.
    """

    times: Array
    test_error: Array
    train_error: Array
    loss: Array
    effective_coupling: Array
    transverse: Array
    _modes: Sequence[Modes] = field(repr=False)

    columns = "times", "test_error", "train_error", "loss", "effective_coupling", "transverse"

    def moments(self, order: int) -> Moments:
        """:math:`g_n` and :math:`\\bar\\mu_n` up to `order`, of shape (times, order + 1)."""
        states = zip(self._modes, self.effective_coupling, strict=True)
        rows = [moments_of(*state, order) for state in states]
        return Moments(np.array([row.g for row in rows]), np.array([row.mu for row in rows]))

    def spectrum_at(self, time: float) -> Spectrum:
        """The levels at one of `times`, in increasing order. A free flow answers for any time."""
        modes, _ = self._state_at(checks.number("time", time, zero=True))
        return levels_of_modes(modes)

    def currents_at(self, time: float) -> Currents:
        """The free flow's currents among the levels of `spectrum_at`."""
        modes, effective_coupling = self._state_at(checks.number("time", time, zero=True))
        checks.within_limit("the spectrum's list of levels", len(modes.power), MAX_CURRENTS)
        levels = levels_of_modes(modes)
        return currents(levels.eigenvalues, levels.power, levels.transverse, effective_coupling)

    def _state_at(self, time: float) -> tuple[Modes, float]:
        """The exact modes, and Λ."""
        index = index_of_time(self.times, time)
        return self._modes[index], float(self.effective_coupling[index])


def index_of_time(times: Array, time: float) -> int:
    """The place of a time among those that were recorded."""
    nearest = int(abs(times - time).argmin())
    if abs(times[nearest] - time) > SAME_TIME * time:
        raise ValueError(f"time must be one of the times, such as {times[nearest]:.9g}")
    return nearest


def theory_along(times: Array, states: Sequence[Modes], training: Training) -> dict[str, Any]:
    """The fields of a trajectory whose errors are the theory's at each state."""
    errors = [mean_field(modes, *training) for modes in progress(states, len(states), "time")]
    names = "test_error", "train_error", "loss", "effective_coupling"
    return {
        **{name: np.array([getattr(row, name) for row in errors]) for name in names},
        "times": times,
        "transverse": np.array([modes.transverse for modes in states]),
        "_modes": tuple(states),
    }
