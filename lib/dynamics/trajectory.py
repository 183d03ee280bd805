"""What every flow and every training run returns."""

from collections.abc import Sequence
from dataclasses import field
from typing import Any

import numpy as np

from ..checks import Array
from ..records import Record
from ..theory.errors import mean_field
from ..theory.modes import Modes
from ..theory.moments import Moments, moments_of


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
    _modes: tuple[Modes, ...] = field(repr=False)

    def moments(self, order: int) -> Moments:
        """:math:`g_n` and :math:`\\bar\\mu_n` up to `order`, of shape (times, order + 1)."""
        states = zip(self._modes, self.effective_coupling, strict=True)
        rows = [moments_of(modes, coupling, order) for modes, coupling in states]
        return Moments(np.array([row.g for row in rows]), np.array([row.mu for row in rows]))


def theory_along(
    times: Array, states: Sequence[Modes], n_samples: float, coupling: float
) -> dict[str, Any]:
    """The fields of a trajectory whose errors are the theory's at each state."""
    errors = [mean_field(modes, n_samples, coupling) for modes in states]
    names = "test_error", "train_error", "loss", "effective_coupling"
    return {
        **{name: np.array([getattr(row, name) for row in errors]) for name in names},
        "times": times.copy(),
        "transverse": np.array([modes.transverse for modes in states]),
        "_modes": tuple(states),
    }
