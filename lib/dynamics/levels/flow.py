"""The flow of levels that are held degenerate."""

from dataclasses import field

from numpy.typing import ArrayLike

from ... import checks
from ...spectrum import Spectrum
from ...theory.modes import Modes
from ..arguments import Training, checked_times, checked_training
from ..free.flow import free_flow
from ..trajectory import Trajectory, theory_along
from .pinned import PinnedFlow

MAX_LIT_LEVELS = 2_000  # every pair of them carries a current
MAX_HISTORY = 25_000_000  # levels × times
LEAST_HISTORY = 100  # times: the solver's own stages cost as much as to record this many


class PinnedTrajectory(Trajectory):
    """A trajectory of pinned levels, which can work out its spectrum at any time."""

    _levels: Spectrum = field(repr=False)
    _training: Training = field(repr=False)

    def _state_at(self, time: float) -> tuple[Modes, float]:
        run = self if time in self.times else level_flow(self._levels, *self._training, time)
        return Trajectory._state_at(run, time)


def level_flow(
    spectrum: Spectrum, n_samples: float, coupling: float, times: ArrayLike
) -> Trajectory:
    """Descend the asymptotic loss while the modes of each level keep one eigenvalue.

    A level of :math:`n_k` modes moves at :math:`2\\Lambda^2 c_k y_k^2\\,(m_k/n_k + E/N)`, and the
    powers flow as in `free_flow`; see :doc:`/book/4-hierarchy/pinned-levels`.

    Args:
        spectrum: the start. Tied levels are merged, but levels that are merely close are not.
        n_samples: :math:`N`, the size of a batch. It may be fractional.
        coupling: :math:`\\alpha`, which must be finite.
        times: in increasing order. Each field of the result has one value for each.
    """
    checks.instance("spectrum", spectrum, Spectrum)
    training = checked_training(n_samples, coupling)
    times = checked_times(times)
    levels = spectrum.merged()
    if (levels.multiplicity[levels.eigenvalues > 0] == 1).all():  # there is nothing to pin
        return free_flow(levels, *training, times)
    checks.within_limit("spectrum's list of powers", (levels.power > 0).sum(), MAX_LIT_LEVELS)
    history = len(levels.power) * max(len(times), LEAST_HISTORY)
    what = f"levels of spectrum × times ({LEAST_HISTORY} at least)"
    checks.within_limit(what, history, MAX_HISTORY)
    states = PinnedFlow(levels, training).solve(times)
    fields = theory_along(times, states, training)
    return PinnedTrajectory(**fields, _levels=levels, _training=training)
