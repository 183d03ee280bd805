"""The free flow of a few bright modes among dark ones.

With ε = E/N, every mode obeys

    ċ = 2Λ² c y² (m + ε)        μ̇⊥ = −2Λ² μ⊥ μ̄₁

The dark modes, which have m = 0, are moved here as they stand. The bright ones also exchange their
power, which is singular where two meet: they are moved as a chain, by `chain_flow.py`.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ... import checks
from ...checks import Array
from ...numerics.ode import integrate
from ...theory.fixed_point import missed_and_learned, ridge_test_error
from ...theory.modes import Modes, exact_modes
from ..arguments import Training
from .chain import TINY, links_of, modes_of_links
from .chain_flow import ChainTerms, chain_terms
from .split import Split

MAX_SCALE = 1e70  # of Λc, whose fourth power must fit in float64
FIRST_TICK = 5  # the clock turns logarithmic after this many of the fastest time scale
LONGEST_CLOCK_STEP = 1.0  # on that clock, so that a quiet stretch hides no event
# The solver averages its error over the vector, so one entry can be off by the root of its length.
LEAST_LENGTH = 50  # added to that length, as room for the errors of many steps
RELATIVE_SHARE = 0.01  # of the tolerance: in a logarithm it is the absolute error that matters
COPIES_OF_A_RUN = 4  # that the solver and the result hold


class Curves(NamedTuple):
    """What a trajectory shows, at one time or at each."""

    test_error: Any
    loss: Any
    effective_coupling: Any
    transverse: Any


class _State(NamedTuple):
    effective_ridge: float  # 1/Λ
    links: Array
    dark: Array
    within_reach: float  # r
    transverse: float


class ReducedFlow:
    """The flow of a split of `start`, in units where Λ and the targets' variance begin at one.

    The solver's vector holds the clock ln(1 + t/tick), on which power laws are straight, and the
    growth of ln(r/μ⊥). Then come the logarithms of 1/Λ, of the links and of the dark eigenvalues.
    """

    def __init__(
        self, split: Split, start: Modes, training: Training, first_effective_coupling: float
    ) -> None:
        self.start = start
        self.dark_counts = split.dark_counts
        self.n_bright = len(split.bright)
        self.n_samples = training.n_samples
        self.coupling_unit = first_effective_coupling  # of α and Λ alike
        self.penalty = training.n_samples * (self.coupling_unit / training.coupling)

        within_reach = float(split.power.sum())
        self.power_unit = within_reach + start.floor or 1.0
        self.noise = start.noise / self.power_unit
        self.total_power = (within_reach + start.transverse) / self.power_unit
        self.first_log_odds = -math.inf
        if within_reach:
            with np.errstate(divide="ignore"):
                self.first_log_odds = float(np.log(within_reach) - np.log(start.transverse))

        links = links_of(split.bright * self.coupling_unit, split.power)
        dark = split.dark * self.coupling_unit
        self.n_links = len(links)
        self.initial = np.log(np.concatenate([np.ones(3), links, dark]).clip(TINY))

    def solve(self, times: Array, tolerance: float) -> tuple["LazyModes", Curves]:
        """The modes and the curves at these times, in the caller's units."""
        n_numbers = COPIES_OF_A_RUN * len(times) * len(self.initial)
        checks.within_limit("times × nodes of spectrum", n_numbers)
        with np.errstate(over="ignore"):
            times = times * self.coupling_unit * self.power_unit * self.coupling_unit
        if times[-1] > MAX_SCALE**2 or self.initial.max() > math.log(MAX_SCALE):
            raise ValueError(
                f"coupling × eigenvalues of spectrum would pass {MAX_SCALE} within these times"
            )
        tick = FIRST_TICK / max(abs(self._rates(self.initial)).max(), MAX_SCALE**-2)

        def rates_on_the_clock(vector: Array) -> Array:
            try:
                rates = self._rates(vector) * (tick * math.exp(vector[0]))
            except ArithmeticError:  # a wild trial step
                return vector * np.nan
            rates[0] = 1.0
            return rates

        clock = np.log1p(times / tick)
        atol = tolerance / math.sqrt(len(self.initial) + LEAST_LENGTH)
        rtol = RELATIVE_SHARE * atol
        vectors = integrate(
            rates_on_the_clock,
            self.initial,
            clock,
            rtol=rtol,
            atol=atol,
            max_step=LONGEST_CLOCK_STEP,
        )
        curves = np.transpose([self._curves(vector) for vector in vectors])
        return LazyModes(self, vectors), Curves(*curves)

    def modes(self, vector: Array) -> Modes:
        """The modes of a state. Signed counts are given as shares of one band."""
        _, links, dark, within_reach, transverse = self._unpack(vector)
        bright, shares = modes_of_links(links) if self.n_links else (links, links)
        eigenvalues = np.append(bright, dark) / self.coupling_unit
        counts = np.append(np.ones_like(bright), self.dark_counts)
        power = np.append(shares * within_reach * self.power_unit, np.zeros_like(dark))
        transverse *= self.power_unit
        if (counts > 0).all():
            modes = exact_modes(eigenvalues, counts, power, transverse, self.start.noise)
            return modes._replace(n_null=self.start.n_null)
        return self.start._replace(
            eigenvalues=eigenvalues,
            power=power,
            share=counts / self.start.rank,
            above=np.zeros_like(counts),
            through=np.full_like(counts, self.start.rank),
            transverse=transverse,
        )

    def _rates(self, vector: Array) -> Array:
        """The derivative of the solver's vector in time, but for its clock."""
        state = self._unpack(vector)
        effective_ridge, links, dark, within_reach, transverse = state
        chain = chain_terms(links, effective_ridge, within_reach, transverse)
        gain = 1 / (effective_ridge + dark)  # Λy
        gain_squared = gain * gain
        dark_bends = self.dark_counts * dark * gain_squared * effective_ridge  # n y(1 − y)
        margin = self._margin(state, chain, dark_bends)
        push = self._test_error(state, chain, margin) / self.n_samples

        dark_rates = 2 * push * gain_squared  # ċ/c = 2Λ²y²ε
        link_growth = chain.from_pull + push * chain.from_push
        odds_rate = 2 * self.total_power * chain.mu_1 / effective_ridge**2  # 2Λ² F μ̄₁/r

        # −Λ̇/Λ = Σ y(1 − y) (ċ/c)/(MΔ), from the derivative of the fixed point.
        freedom_rate = float(chain.freedom_slopes.dot(link_growth) + dark_bends.dot(dark_rates))
        relaxation = freedom_rate / (self.n_samples * margin)
        # What Λ lacks to solve the fixed point would grow as Δ shrinks, which is at most at twice
        # that rate. Feeding it back at the same rate keeps it at the size of the solver's error.
        relaxation *= 1 + 2 * self._imbalance(state, chain, gain) / (self.n_samples * margin)
        scalars = 0.0, odds_rate, relaxation
        return np.concatenate([scalars, link_growth + chain.from_turn, dark_rates])

    def _curves(self, vector: Array) -> Curves:
        state = self._unpack(vector)
        effective_ridge, links, dark, within_reach, transverse = state
        chain = chain_terms(links, effective_ridge, within_reach, transverse)
        missed, learned = missed_and_learned(np.asarray(effective_ridge), dark)
        margin = self._margin(state, chain, self.dark_counts * missed * learned)
        loss = (self.noise + transverse + within_reach * chain.mu_1) / (2 * effective_ridge)
        return Curves(
            test_error=self.power_unit * self._test_error(state, chain, margin),
            loss=self.power_unit * self.coupling_unit * loss,
            effective_coupling=self.coupling_unit / effective_ridge,
            transverse=self.power_unit * transverse,
        )

    def _margin(self, state: _State, chain: ChainTerms, dark_bends: Array) -> float:
        """Δ/ρ = Λ/α + Σ y(1 − y)/N."""
        bend_sum = chain.bend_sum + float(dark_bends.sum())
        return (self.penalty / state.effective_ridge + bend_sum) / self.n_samples

    def _test_error(self, state: _State, chain: ChainTerms, margin: float) -> float:
        floor = self.noise + state.transverse
        return ridge_test_error(floor, state.within_reach * chain.mu_2, margin)

    def _imbalance(self, state: _State, chain: ChainTerms, gain: Array) -> float:
        """NΛ/α + Σ(1 − y) − N. For a mode that is mostly learned, the 1 is counted apart."""
        learned = state.dark > state.effective_ridge
        whole_modes = self.n_bright - self.n_samples + self.dark_counts.dot(learned)
        dark_parts = gain * np.where(learned, -state.effective_ridge, state.dark)
        parts = self.dark_counts.dot(dark_parts) - chain.missed_sum
        return self.penalty / state.effective_ridge + parts + whole_modes

    def _unpack(self, vector: Array) -> _State:
        values = np.exp(vector[2:])
        log_odds = self.first_log_odds + vector.item(1)
        lesser_odds = math.exp(-abs(log_odds))  # so that the lesser power keeps its digits
        greater = self.total_power / (1 + lesser_odds)
        lesser = greater * lesser_odds
        powers = (greater, lesser) if log_odds > 0 else (lesser, greater)
        end_of_links = 1 + self.n_links
        return _State(values.item(0), values[1:end_of_links], values[end_of_links:], *powers)


@dataclass
class LazyModes(Sequence[Modes]):
    """The modes of each state. Each takes a decomposition, so it waits until it is asked for."""

    flow: ReducedFlow
    vectors: Array

    def __len__(self) -> int:
        return len(self.vectors)

    def __getitem__(self, index: Any) -> Any:
        return self.flow.modes(self.vectors[index])
