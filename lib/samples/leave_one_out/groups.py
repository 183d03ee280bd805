"""Leave out whole groups: e_g = (I − H_gg)⁻¹ δ_g, with H the hat matrix and δ the fit's residuals.

I − H_gg comes from a subtraction. A group for which that loses the digits, because the others say
almost nothing about some of its directions, is refitted instead. So is one too large to gain by it.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ... import checks
from ...checks import Array
from ...numerics.failures import factorises
from ...numerics.progress import progress
from .factorise import factorise
from .held_out import HeldOut, held_out
from .path import Path, resolvent_at
from .refinement import MAX_CONDITION
from .regression import Regression
from .sample_modes import SampleModes

Indices = NDArray[np.intp]

ROUND_OFF_OF_HAT = 1e-14  # in an entry of H, from the vectors U alone
GROUP_BLOCK = 2**21  # numbers in the matrices of the groups that are solved together
LARGEST_GROUP = 2**24  # the same for one group, beyond which a refit takes less memory


def checked_groups(groups: Any, regression: Regression) -> Indices:
    """The number of each sample's group, from zero up."""
    _, index = checks.labels("groups", groups)
    if len(index) != len(regression.weights):
        raise ValueError(
            f"groups has {len(index)} labels but features has {len(regression.weights)} rows"
        )
    if np.ptp(index[regression.weighted]) == 0:
        raise ValueError("groups must hold at least two groups of positive weight")
    return index


class Groups:
    """The number of each sample's group, and the refits that have been needed so far."""

    def __init__(self, index: Indices) -> None:
        self.index = index
        self.refits: dict[int, tuple[float, HeldOut]] = {}  # each with its least penalty

    @factorises
    def residuals(
        self, regression: Regression, modes: SampleModes, path: Path, penalty: Array, least: float
    ) -> Array:
        """Each sample's residual with its group left out, of shape (penalties, outputs, samples).

        `path` is that of single samples, and a refit will serve every penalty from `least` up.
        """
        weighted = regression.weights > 0
        place = weighted.cumsum() - 1  # of a sample among the rows of the modes
        root_weights = np.sqrt(regression.weights)
        mean_direction = np.sqrt(regression.mean_shares[weighted])
        fitted = path.residuals * path.relative_slack[:, None]  # δ, times √ω/scale
        residuals = np.empty((*fitted.shape[:2], len(self.index)))
        to_refit: list[Indices] = []
        for rows in _equal_groups(self.index, len(penalty), modes):
            by_formula = np.all(weighted[rows], axis=1)
            by_formula &= ~np.isin(self.index[rows[:, 0]], list(self.refits))
            by_formula &= _formula_is_quicker(rows, modes, len(penalty))
            if by_formula.any():
                blocks = _Blocks(modes, mean_direction, place[rows[by_formula]])
                accurate = blocks.are_accurate(penalty.min())
                by_formula[by_formula] = accurate
                chosen = rows[by_formula]
                solved = blocks.solve(accurate, penalty, fitted[..., place[chosen]])
                residuals[..., chosen] = solved / root_weights[chosen]
            to_refit.extend(rows[~by_formula])
        for rows in progress(to_refit, len(to_refit), "group"):
            residuals[..., rows] = self._refit(regression, rows, least).residuals(penalty)
        return residuals

    def _refit(self, regression: Regression, rows: Indices, least_penalty: float) -> HeldOut:
        group = int(self.index[rows[0]])
        if group not in self.refits or self.refits[group][0] > least_penalty:
            others = regression.without(rows)
            modes = factorise(others, least_penalty)
            self.refits[group] = least_penalty, held_out(others, modes, rows)
        return self.refits[group][1]


def _equal_groups(groups: Indices, n_penalties: int, modes: SampleModes) -> Iterator[Indices]:
    """The samples, in arrays of shape (groups, size)."""
    sizes = np.bincount(groups)
    order = np.argsort(groups, kind="stable")
    starts = sizes.cumsum() - sizes
    width = len(modes.eigenvalues) + 1
    for size in np.unique(sizes):
        rows = order[starts[sizes == size, None] + np.arange(size)]
        n_numbers = len(rows) * width * max(size, n_penalties * min(size, width))
        yield from np.array_split(rows, min(1 + n_numbers // GROUP_BLOCK, len(rows)))


def _formula_is_quicker(rows: Indices, modes: SampleModes, n_penalties: int) -> bool:
    """By counts of multiplications, if the matrices of one group fit in memory."""
    n_samples, n_modes = modes.vectors.shape
    size = rows.shape[1]
    order = min(size, n_modes)
    formula = n_penalties * order**2 * (order + n_modes * (size <= n_modes))
    refit = 2 * n_modes**2 * (n_samples + 4 * n_modes)
    return formula <= refit and n_modes * max(size, n_penalties * order) <= LARGEST_GROUP


class _Blocks:
    """I − H_gg for groups of one size.

    H = W F Wᵀ, where W holds the modes and the intercept's direction, and F = 1 − Ĝ is the share
    of each that is fitted. For a group with more samples than W has columns, Woodbury's identity
    gives a smaller system: with A = W_g √F, (I − AAᵀ)⁻¹ = I + A (I − AᵀA)⁻¹ Aᵀ.
    """

    def __init__(self, modes: SampleModes, mean_direction: Array, rows: Indices) -> None:
        self.modes = modes
        self.vectors = np.concatenate([modes.vectors[rows], mean_direction[rows, None]], axis=2)
        is_long = rows.shape[1] > self.vectors.shape[2]
        self.gram = self.vectors.mT @ self.vectors if is_long else None

    def are_accurate(self, least_penalty: float) -> NDArray[np.bool_]:
        least_slack = np.linalg.eigvalsh(self._matrices(slice(None), np.array([least_penalty])))
        lowest = least_penalty + self.modes.eigenvalues.min(initial=np.inf)
        round_off = ROUND_OFF_OF_HAT + self.modes.gram_error / lowest
        return least_slack[0, :, 0] > MAX_CONDITION * round_off

    def solve(self, chosen: NDArray[np.bool_], penalty: Array, fitted: Array) -> Any:
        """e from δ, both of shape (penalties, outputs, chosen groups, size)."""
        matrices = self._matrices(chosen, penalty)
        if self.gram is None:
            return np.moveaxis(np.linalg.solve(matrices, np.moveaxis(fitted, 1, -1)), -1, 1)
        vectors = self.vectors[chosen]
        root_share = np.sqrt(self._fitted_share(penalty))[:, None, :, None]
        within = root_share * np.einsum("gsa,kogs->kgao", vectors, fitted, optimize=True)
        solved = root_share * np.linalg.solve(matrices, within)
        return fitted + np.einsum("gsa,kgao->kogs", vectors, solved, optimize=True)

    def _matrices(self, chosen: Any, penalty: Array) -> Array:
        """I − AAᵀ or I − AᵀA, of shape (penalties, groups, order, order)."""
        share = self._fitted_share(penalty)[:, None, None]
        if self.gram is not None:
            return np.eye(self.gram.shape[1]) - self.gram[chosen] * (
                np.sqrt(share) * np.sqrt(share).mT
            )
        vectors = self.vectors[chosen]
        if self.modes.interpolate:  # I − H = UĜUᵀ, with no subtraction, over the largest of Ĝ
            resolvent = np.pad(resolvent_at(self.modes, penalty).relative, [(0, 0), (0, 1)])
            return (vectors * resolvent[:, None, None]) @ vectors.mT
        return np.eye(vectors.shape[1]) - (vectors * share) @ vectors.mT

    def _fitted_share(self, penalty: Array) -> Array:
        eigenvalues = self.modes.eigenvalues
        share = eigenvalues / (eigenvalues + penalty[:, None])
        return np.column_stack([share, np.ones(len(penalty))])
