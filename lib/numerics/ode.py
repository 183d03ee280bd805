"""One way to call scipy's solvers of differential equations."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ..checks import Array
from .failures import factorises
from .progress import progress_bar

MAX_EVALUATIONS = 300_000
WINDOW = 3_000  # evaluations, over which the pace of a run is measured
# A pace can improve. So a run is given up on its present pace only if that is far too slow, and
# has stalled.
HOPELESS = 100  # times the most evaluations
PATIENCE = 4  # windows in which the pace has not doubled


@factorises
def integrate(
    rate: Callable[[Array], Array],
    start: Array,
    times: Array,
    *,
    rtol: float = 1e-10,
    atol: float | Array = 1e-10,
    method: str = "DOP853",
    max_step: float = np.inf,
    rate_jacobian: Callable[[Array], Array] | None = None,
    steady: bool = False,
    advice: str = "shorten times",
) -> Array:
    """Solve ẋ = rate(x) from x(0) = `start`. The result has one row for each time.

    The `method` is explicit, and `rate` may answer NaN to a wild trial step, which is shortened.
    With `rate_jacobian` it is LSODA, which turns implicit wherever the equation is stiff. A run
    that cannot finish raises `RuntimeError`, with the `advice`. If the equation is `steady`, with
    no brief events that take many steps, that is foreseen from its pace.
    """
    from scipy.integrate import solve_ivp

    distinct, position = np.unique(times, return_inverse=True)
    end = distinct[-1]
    if end == 0:
        return np.tile(start, (len(times), 1))
    options: dict[str, Any] = {"method": method, "rtol": rtol, "atol": atol, "max_step": max_step}
    if rate_jacobian:
        options |= {"method": "LSODA", "jac": lambda _, state: rate_jacobian(state)}
    budget = _Budget(end, steady, advice)

    with progress_bar(end, "in time") as reach, np.errstate(all="ignore"):

        def watched(time: float, state: Array) -> Array:
            budget.spend(time)
            reach(time)
            return rate(state)

        run = solve_ivp(watched, (0, end), start, t_eval=distinct, **options)
    if not run.success or not np.isfinite(run.y).all():
        raise RuntimeError(f"the flow could not be integrated ({run.message}): {advice}")
    return run.y.T[position]


class _Budget:
    """Stops a run as soon as it shows that it will need too many evaluations."""

    def __init__(self, end: float, steady: bool, advice: str) -> None:
        self.end = end
        self.steady = steady
        self.advice = advice
        self.spent = 0
        self.earlier = 0.0  # the time reached when the window opened
        self.pace_to_beat = 0.0
        self.stalled_windows = 0

    def spend(self, time: float) -> None:
        self.spent += 1
        if self.spent > MAX_EVALUATIONS or (self.steady and self._is_too_slow(time)):
            raise RuntimeError(
                f"the flow needs over {MAX_EVALUATIONS:,} evaluations: {self.advice}"
            )

    def _is_too_slow(self, time: float) -> bool:
        """At the end of a window, compare the time that it gained with what is left."""
        if self.spent % WINDOW:
            return False
        earlier = self.earlier
        self.earlier = time
        if not 0 < earlier < time:
            return False
        pace = (time - earlier) / WINDOW
        self.stalled_windows += 1
        if pace > self.pace_to_beat:
            self.pace_to_beat = 2 * pace
            self.stalled_windows = 0
        if self.stalled_windows >= PATIENCE and self.end - time > HOPELESS * MAX_EVALUATIONS * pace:
            return True
        # At best the steps grow with the time, so that each window multiplies it alike.
        windows_left = math.log(self.end / time) / math.log(time / earlier)
        return self.spent + WINDOW * windows_left > MAX_EVALUATIONS
