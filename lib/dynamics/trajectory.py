"""What every flow and every training run returns."""

from collections.abc import Sequence
from dataclasses import field
from typing import Any

import numpy as np

from .. import checks
from ..checks import Array
from ..records import Record
from ..spectrum import Spectrum
from ..theory.errors import mean_field
from ..theory.modes import Modes
from ..theory.moments import Moments, moments_of

MAX_CURRENTS = 5_000  # levels


class Currents(Record):
    """The power that moves in unit time. The levels are those of `Trajectory.spectrum_at`.

    Attributes:
        between: :math:`J_{b\\to a}` in row :math:`a` and column :math:`b`. It is antisymmetric.
        from_transverse: :math:`J_{0\\to a}`, which is drawn from :math:`\\mu_\\perp`.
    """

    between: Array
    from_transverse: Array


def currents(
    eigenvalues: Array, power: Array, transverse: float, effective_coupling: float
) -> Currents:
    """The free flow's currents among distinct eigenvalues. Nothing is checked."""
    pull = power / (1 / effective_coupling + eigenvalues)  # Λ m y
    gaps = eigenvalues[:, None] - eigenvalues
    np.fill_diagonal(gaps, np.inf)
    between = 2 * np.outer(pull, pull) * ((eigenvalues[:, None] + eigenvalues) / gaps)
    return Currents(between, 2 * effective_coupling * transverse * pull)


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

    def moments(self, order: int) -> Moments:
        """:math:`g_n` and :math:`\\bar\\mu_n` up to `order`, of shape (times, order + 1)."""
        states = zip(self._modes, self.effective_coupling, strict=True)
        rows = [moments_of(modes, coupling, order) for modes, coupling in states]
        return Moments(np.array([row.g for row in rows]), np.array([row.mu for row in rows]))

    def spectrum_at(self, time: float) -> Spectrum:
        """The levels at one of `times`, in increasing order. A free flow answers for any time."""
        return _levels_of(self._state_at(checks.number("time", time, zero=True))[0])

    def currents_at(self, time: float) -> Currents:
        """The free flow's currents among the levels of `spectrum_at`."""
        modes, coupling = self._state_at(checks.number("time", time, zero=True))
        checks.within_limit("the spectrum's list of levels", len(modes.power), MAX_CURRENTS)
        levels = _levels_of(modes)
        return currents(levels.eigenvalues, levels.power, levels.transverse, coupling)

    def _state_at(self, time: float) -> tuple[Modes, float]:
        """The exact modes, and Λ."""
        nearest = int(abs(self.times - time).argmin())
        if abs(self.times[nearest] - time) > 1e-6 * time:
            raise ValueError(f"time must be one of the times, such as {self.times[nearest]:.9g}")
        return self._modes[nearest], float(self.effective_coupling[nearest])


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


def _levels_of(modes: Modes) -> Spectrum:
    null = 0, int(modes.n_null > 0)
    return Spectrum(
        np.pad(modes.eigenvalues, null),
        np.pad(modes.power, null),
        multiplicity=np.pad(modes.counts, null, constant_values=modes.n_null),
        transverse=modes.transverse,
        noise=modes.noise,
    ).merged()
