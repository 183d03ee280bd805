"""Gradient steps of a fixed size."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from .. import checks
from ..checks import Array
from .progress import progress

MAX_STEPS = 1_000_000
MAX_WORK = 5e13  # multiplications, about an hour
STEP_ROUND_OFF = 1e-9  # of a step: a time that passes one by less does not begin another


class Schedule(NamedTuple):
    """Steps of size `step`, which errors call `name`, and the times at which to look."""

    times: Array
    step: float
    name: str


def checked_schedule(times: Array, step: float, name: str, work_per_step: float) -> Schedule:
    """Refuse a run of too many steps, each of which takes `work_per_step` multiplications."""
    step = checks.number(name, step)
    limit = min(MAX_STEPS, MAX_WORK // work_per_step)
    checks.within_limit(f"the number of steps, times / {name},", float(times[-1]) / step, limit)
    return Schedule(times, step, name)


def steps_of(schedule: Schedule) -> Iterator[tuple[int, list[float]]]:
    """The number of each step, and by what share of itself it overshoots each time that it holds.

    Step zero is the start. A run takes that share back to look at a time, and goes on from the
    whole step, so its path does not depend on the times.
    """
    overshoots = defaultdict(list)
    for in_steps in (schedule.times / schedule.step).tolist():
        number = math.ceil(in_steps - STEP_ROUND_OFF)
        overshoots[number].append(number - in_steps)
    n_states = max(overshoots) + 1
    for number in progress(range(n_states), n_states, "step"):
        yield number, overshoots.get(number, [])


def gradient_steps(
    rate: Callable[[Array], Array], start: Array, schedule: Schedule
) -> Iterator[Array]:
    """Φ at each time, under Φ += step × rate(Φ)."""
    step = schedule.step
    state = start
    move = np.zeros_like(start)
    for number, overshoots in steps_of(schedule):
        if number:
            move = step * rate(state)
            if not np.vdot(move, move) <= np.vdot(state, state):
                raise ValueError(
                    f"{schedule.name} = {step:g} is too large: descent blows up at time "
                    f"{(number - 1) * step:g}, where one step is larger than the features "
                    "themselves"
                )
            state = state + move
        for overshoot in overshoots:
            yield state - overshoot * move
