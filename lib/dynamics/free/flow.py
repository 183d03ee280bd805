"""The free flow of any spectrum, at a cost that hardly grows with its size."""

from dataclasses import field
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ... import checks
from ...checks import Array
from ...numerics.threads import one_thread
from ...spectrum import Spectrum
from ...theory.compression import modes_of
from ...theory.errors import mean_field
from ...theory.modes import Modes, modes_of_levels
from ..arguments import Training, checked_times, checked_training
from ..trajectory import Trajectory
from .reduced import Curves, ReducedFlow
from .split import FEW_LEVELS, WHOLE_MODE, exact_split, gauss_split, lit_levels

MAX_EXACT_LEVELS = 500  # for the spectrum at a time; the errors and the moments have no such limit
MAX_KEPT_TIMES = 1_000  # for which the exact spectra are worked out together, and kept
MAX_BRIGHT_NODES = 1_000
NODES_PER_BAND = 6, 9, 14, 21, 32, 48, 72, 108
AGREEMENT = 1e-6  # between two rules in a row, of which the finer is far more accurate
SPENT_TRANSVERSE = 1e-9  # of the test error: μ⊥ dies out exponentially, and need not agree below
TOLERANCE_OF_A_RULE = 1e-7
TOLERANCE_ALONE = 1e-8  # tighter, where no second run checks the first


class FreeTrajectory(Trajectory):
    """A trajectory of the free flow, which can work out its exact spectrum at any time."""

    _levels: Spectrum = field(repr=False)
    _training: Training = field(repr=False)

    def _state_at(self, time: float) -> tuple[Modes, float]:
        n_levels = len(self._levels.eigenvalues)
        checks.within_limit("the spectrum's list of levels", n_levels, MAX_EXACT_LEVELS)
        if time == 0:  # no level has split yet
            start = modes_of_levels(self._levels)
            return start, float(mean_field(start, *self._training).effective_coupling)
        run: Trajectory
        if time in self.times and n_levels <= FEW_LEVELS:
            run = self
        elif time in self.times and len(self.times) <= MAX_KEPT_TIMES:
            run = self._exact
        else:
            run = _follow(self._levels, self._training, np.array([time]), exact=True)
        return Trajectory._state_at(run, time)

    @cached_property
    def _exact(self) -> Trajectory:
        return _follow(self._levels, self._training, self.times, exact=True)


def free_flow(
    spectrum: Spectrum, n_samples: float, coupling: float, times: ArrayLike
) -> Trajectory:
    """Gradient descent of the features on the asymptotic loss, in continuous time.

    The flow is :math:`\\dot\\Phi = -\\partial L/\\partial\\Phi`, under which
    :math:`\\dot c_a = 2\\Lambda^2 c_a y_a^2\\,(m_a + E_\\text{test}/N)`; see
    :doc:`/book/3-free-dynamics/spectral-flow`. Each level splits into a bright mode, which holds
    its power, and dark ones. A long spectrum is replaced by Gauss rules, which are refined until
    the relative error is under :math:`10^{-6}`. The result's `spectrum_at` and `currents_at` follow
    every level, and serve spectra of up to 500.

    Args:
        spectrum: the features and the signal at time zero. A level that holds power needs a
            multiplicity of one or more.
        n_samples: :math:`N`, the size of a batch. It may be fractional.
        coupling: :math:`\\alpha`, which must be finite.
        times: up to 100,000 times, in increasing order. The flow starts at zero in any case.
    """
    checks.instance("spectrum", spectrum, Spectrum)
    training = checked_training(n_samples, coupling)
    times = checked_times(times)
    levels = spectrum.merged()
    if (levels.multiplicity[lit_levels(levels)] < 1 - WHOLE_MODE).any():
        raise ValueError("spectrum has power on a level whose multiplicity is less than one mode")
    return _follow(levels, training, times, exact=len(levels.eigenvalues) <= FEW_LEVELS)


def _follow(levels: Spectrum, training: Training, times: Array, exact: bool) -> Trajectory:
    """Follow every level, or else finer and finer Gauss rules until two agree."""
    start = modes_of(levels)
    effective_coupling = float(mean_field(start, *training).effective_coupling)
    coarser = None
    with one_thread():
        for n_nodes in NODES_PER_BAND:
            if exact:
                split = exact_split(levels)
            else:
                split = gauss_split(levels, n_nodes, effective_coupling)
            checks.within_limit("the Gauss rule for spectrum", len(split.bright), MAX_BRIGHT_NODES)
            complete = len(split.bright) == np.count_nonzero(lit_levels(levels))
            flow = ReducedFlow(split, start, training, effective_coupling)
            modes, curves = flow.solve(times, TOLERANCE_ALONE if complete else TOLERANCE_OF_A_RULE)
            if complete or (coarser and _agree(curves, coarser)):
                break
            coarser = curves
        else:
            raise RuntimeError("the Gauss rules for spectrum did not converge")
    return FreeTrajectory(
        times=times,
        train_error=(curves.effective_coupling / training.coupling) ** 2 * curves.test_error,
        **curves._asdict(),
        _modes=modes,
        _levels=levels,
        _training=training,
    )


def _agree(curves: Curves, coarser: Curves) -> bool:
    negligible = SPENT_TRANSVERSE * curves.test_error
    rest_agree = np.allclose(curves[:-1], coarser[:-1], AGREEMENT, 0)
    return rest_agree and np.allclose(curves.transverse, coarser.transverse, AGREEMENT, negligible)
