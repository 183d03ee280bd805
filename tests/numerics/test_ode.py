import numpy as np
import pytest

from lib.numerics import ode


def test_a_solver_that_fails_raises(monkeypatch):
    with pytest.raises(RuntimeError, match="could not be integrated"):
        ode.integrate(np.square, np.ones(1), np.array([2.0]))
    monkeypatch.setattr(ode, "MAX_EVALUATIONS", 100)
    with pytest.raises(RuntimeError, match="evaluations"):
        ode.integrate(np.negative, np.ones(1), np.array([1e6]))


def test_a_steady_run_that_cannot_finish_is_stopped_early():
    calls = []

    def rate(x):
        calls.append(x)
        return -x

    with pytest.raises(RuntimeError, match="evaluations: too stiff"):
        ode.integrate(rate, np.ones(1), np.array([1e12]), steady=True, advice="too stiff")
    assert len(calls) < ode.MAX_EVALUATIONS / 10


def test_a_run_at_a_hopeless_even_pace_is_stopped_within_a_few_windows():
    calls = []

    def rate(x):
        calls.append(x)
        return -x

    with pytest.raises(RuntimeError, match="evaluations"):
        ode.integrate(rate, np.ones(1), np.array([1e8]), steady=True)
    assert len(calls) <= 6 * ode.WINDOW


def test_a_slow_start_is_not_given_up():
    def rate(state):  # a rotation whose speed falls as 1/(1 + t/200)
        x, y, speed = state
        return speed * np.array([-y, x, -speed / 200])

    ((x, y, _),) = ode.integrate(rate, np.array([1.0, 0, 1]), np.array([1e7]), steady=True)
    angle = 200 * np.log1p(1e7 / 200)
    np.testing.assert_allclose([x, y], [np.cos(angle), np.sin(angle)], atol=1e-2)
