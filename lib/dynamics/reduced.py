"""The free flow of a few bright modes, which hold the signal, among dark ones, which do not."""

from typing import NamedTuple

import numpy as np

from ..checks import Array
from ..theory.modes import Modes, exact_modes
from .chain import STEP, link_rates, links_of, modes_of_links, sweep
from .ode import integrate


class Split(NamedTuple):
    """Increasing bright eigenvalues with their powers, and dark ones with their signed counts."""

    bright: Array
    power: Array
    dark: Array
    counts: Array


class ReducedFlow:
    """The flow of a split, in units where Λ and the targets' variance start at one.

    A state holds the growth of ln(r/μ⊥), then the logarithms of the chain's links and of the dark
    eigenvalues. `start` gives what the split leaves out: null modes, transverse power and noise.
    """

    def __init__(
        self, split: Split, start: Modes, n_samples: float, coupling: float, effective: float
    ) -> None:
        within = split.power.sum()
        self.start, self.counts, self.n_samples, self.unit = (
            start,
            split.counts,
            n_samples,
            effective,
        )
        self.variance = within + start.transverse + start.noise or 1.0
        self.signal = (within + start.transverse) / self.variance
        self.ridge, self.kappa = effective / coupling, 1.0
        self.n_bright = len(split.bright)
        links = links_of(split.bright * effective, split.power / within)
        self.n_links = len(links)
        with np.errstate(divide="ignore"):
            self.odds = np.log(within) - np.log(start.transverse) if within else -np.inf
        self.initial = np.append(0.0, np.log(np.append(links, split.dark * effective)))

    def solve(self, times: Array) -> tuple[Array, Array]:
        """The states at these times, and rows of their test error, loss, Λ and μ⊥."""
        states = integrate(self.rate, self.initial, times * self.unit * self.variance * self.unit)
        self.kappa = 1.0
        fields = np.array([self._evaluate(state)[1] for state in states]).T
        units = self.variance, self.variance * self.unit, self.unit, self.variance
        return states, fields * np.array(units)[:, None]

    def rate(self, state: Array) -> Array:
        return self._evaluate(state)[0]

    def modes(self, state: Array) -> Modes:
        """The modes of a state. Signed counts are given as shares of one band."""
        links, dark, within, transverse = self._unpack(state)
        bright, shares = modes_of_links(links) if self.n_links else (links, links)
        nodes = np.append(bright, dark) / self.unit
        counts = np.append(np.ones_like(bright), self.counts)
        power = np.append(shares * within * self.variance, np.zeros_like(dark))
        rest = {"n_null": self.start.n_null, "transverse": transverse * self.variance}
        if (counts > 0).all():
            return exact_modes(nodes, counts, power, noise=self.start.noise)._replace(**rest)
        rank = np.full_like(nodes, self.start.rank)
        return Modes(nodes, power, counts / rank, 0 * rank, rank, noise=self.start.noise, **rest)

    def _unpack(self, state: Array) -> tuple[Array, Array, float, float]:
        values, odds = np.exp(state[1:]), self.odds + state[0]
        lesser = np.exp(-abs(odds))
        small, large = self.signal * lesser / (1 + lesser), self.signal / (1 + lesser)
        within, transverse = (large, small) if odds > 0 else (small, large)
        return values[: self.n_links], values[self.n_links :], within, transverse

    def _evaluate(self, state: Array) -> tuple[Array, tuple[float, ...]]:
        chain, dark, within, transverse = self._unpack(state)
        links, kappa, n = chain.tolist(), self.kappa, self.n_samples
        # Newton's method for κ = 1/Λ, from its last value. The slope changes at most in proportion
        # to κ, so these steps never overshoot.
        for _ in range(2000):
            shifted = complex(kappa, kappa * STEP)
            forward, gain = sweep(links, shifted), 1 / (kappa + dark)
            bright, missed, learned = (
                shifted * forward[1][2 * self.n_bright],
                kappa * gain,
                dark * gain,
            )
            head, held = dark > kappa, n * self.ridge / kappa
            whole = self.n_bright + self.counts @ head - n  # kept apart, as it cancels exactly
            excess = whole + (held - bright.real + self.counts @ np.where(head, -missed, learned))
            slope = held + bright.imag / STEP + self.counts @ (missed * learned)  # MΔ
            step = float(excess / slope)
            if not abs(step) > 1e-12 + 1e-15 * self.n_bright / slope:
                break
            kappa = kappa * (1 + step) if step > 0 else kappa / (1 - step)
        if not (abs(step) < 1e-6 and slope > 0):
            return np.full_like(state, np.nan), (np.nan,) * 4
        self.kappa = kappa
        fitted, rates = link_rates(links, shifted, forward)
        floor = self.start.noise / self.variance + transverse
        error = (floor - within * kappa * fitted.imag / STEP) * n / slope
        rate = np.concatenate([
            [2 * self.signal * fitted.real / kappa],
            np.array([within, transverse, error / n]) @ rates,
            2 * error / n * gain**2,
        ])  # fmt: skip
        return rate, (error, (floor / kappa + within * fitted.real) / 2, 1 / kappa, transverse)
