"""The pinned flow of one level and of two, as fields on a plane."""

from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ... import checks
from ...checks import Array
from ...records import Record
from ...theory.errors import MAX_POINTS
from ...theory.fixed_point import ridge_test_error

EDGE = 1e-15  # by which a point may miss the edge of the physical region
# Rest points are sought along the edge Λ = 0, on a grid that crowds towards its corner as they do.
EDGE_GRID = 1 - np.geomspace(1, 1e-9, 400)


class Field(Record):
    """A system at some points. Where they are not `physical` the rates are 0 and the error is ∞.

    `rates` has a first axis over the two coordinates; the rest is the shape of the points.
    """

    rates: Array
    test_error: Array
    physical: NDArray[np.bool_]


class RestPoint(NamedTuple):
    """A fixed point, whose `kind` is "stable", "saddle" or "unstable"."""

    x: float
    y: float
    kind: str


class _Motion(NamedTuple):
    rates: Array  # ẏ, with a first axis over the levels
    test_error: Array
    effective_coupling: Array
    growth: Array  # ċ/c in units of 2Λ²/M, with a last axis over the levels


class PlanarSystem(Record):
    """Pinned levels at unit scale, :math:`|f|^2 + \\sigma^2 = 1`.

    Both systems also rest wherever :math:`\\Lambda = 0`, which is reached in infinite time. Their
    `fixed_points` are those that remain once that common factor is divided out.
    """

    ratio: float
    coupling: float
    n_features: float
    noise: float

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            vars(self)[name] = checks.number(name, value, zero=name == "noise")
            if name in ("noise", "share") and vars(self)[name] >= 1:
                raise ValueError(f"{name} must be below 1, not {value}")

    def _motion(self, y: Array, shares: Array, r: Array | float, inside: Array) -> _Motion:
        """The pinned equations, with a last axis over the levels and the power r on the last."""
        relative_coupling = (self.ratio - 1 + y @ shares) / self.ratio  # Λ/α
        bend = y * (1 - y)
        margin = relative_coupling + bend @ shares / self.ratio  # Δ/ρ
        physical = (inside > 0) & (self.ratio * relative_coupling > -EDGE) & (margin > 0)
        margin = np.where(physical, margin, 1.0)
        effective_coupling = self.coupling * relative_coupling * physical
        test_error = ridge_test_error(1 - r, r * y[..., -1] ** 2, margin)

        # ċ/c = 2Λ² y² (m/n + E/N), in units of 2Λ²/M.
        growth = y**2 * (test_error / self.ratio)[..., None]
        growth[..., -1] += y[..., -1] ** 2 * r / shares[-1]
        relaxation = (bend * growth) @ shares / (self.ratio * margin)  # −Λ̇/Λ
        rates = bend * (relaxation[..., None] - growth) * (2 / self.n_features)
        return _Motion(
            rates=np.moveaxis(rates, -1, 0) * effective_coupling * effective_coupling,
            test_error=np.where(physical, test_error, np.inf),
            effective_coupling=effective_coupling,
            growth=growth,
        )


class OneLevel(PlanarSystem):
    """One pinned level, in the plane of :math:`g` and :math:`r`.

    See :doc:`/book/4-hierarchy/phase-portraits`.

    Args:
        ratio: :math:`\\rho = N/M`.
        coupling: :math:`\\alpha`.
        n_features: :math:`M`.
        noise: :math:`\\sigma^2`, below one.
    """

    symbols: ClassVar = "g", "r"

    def field(self, g: ArrayLike, r: ArrayLike) -> Field:
        """:math:`\\dot g`, :math:`\\dot r` and the test error. The arguments broadcast."""
        (g, r), inside = _unit_square(g=g, r=r)
        transverse = 1 - self.noise - r
        inside = inside * (transverse > -EDGE)
        motion = self._motion(g[..., None], np.ones(1), r, inside)
        r_rate = 2 * r * transverse * g * motion.effective_coupling * motion.effective_coupling
        rates = np.stack([motion.rates[0], r_rate])
        return Field(rates, motion.test_error, motion.test_error < np.inf)

    def corners(self) -> Array:
        """The corners of the physical region, in order, of shape (corners, 2)."""
        return np.array([point[:2] for point in self.fixed_points()])

    def fixed_points(self) -> list[RestPoint]:
        """The four corners, since :math:`g` only falls and :math:`r` only rises."""
        least_g = max(0.0, 1 - self.ratio)
        full_r = 1 - self.noise
        return [
            RestPoint(1.0, 0.0, "unstable"),
            RestPoint(1.0, full_r, "saddle"),
            RestPoint(least_g, full_r, "stable"),
            RestPoint(least_g, 0.0, "saddle"),
        ]


class TwoLevels(PlanarSystem):
    """Two pinned levels with all the signal on the upper one, in the plane of :math:`y_1, y_2`.

    The arguments are those of `OneLevel`, then `share`: the fraction :math:`\\nu` of the modes
    that are on the upper level. See :doc:`/book/4-hierarchy/phase-portraits`.
    """

    share: float
    symbols: ClassVar = "y_1", "y_2"

    def field(self, y1: ArrayLike, y2: ArrayLike) -> Field:
        """:math:`\\dot y_1`, :math:`\\dot y_2` and the test error. The arguments broadcast."""
        (y1, y2), inside = _unit_square(y1=y1, y2=y2)
        motion = self._settled(np.stack([y1, y2], axis=-1), inside * (y2 <= y1))
        return Field(motion.rates, motion.test_error, motion.test_error < np.inf)

    def corners(self) -> Array:
        """The corners of the physical region, in order. The last two end the edge Λ = 0, if any."""
        ratio = self.ratio
        share = self.share
        if ratio >= 1:
            return np.array([(1.0, 1.0), (1, 0), (0, 0)])
        turn: list[tuple[float, float]]
        if ratio > share:
            turn = [(1, 0), ((1 - ratio) / (1 - share), 0)]
        else:
            turn = [(1, 1 - ratio / share)]
        return np.array([(1, 1), *turn, (1 - ratio, 1 - ratio)])

    def fixed_points(self) -> list[RestPoint]:
        """Corners, and the points of the edge Λ = 0 where both levels grow at the same rate."""
        from scipy.optimize import brentq  # here, to keep `import lib` quick

        corners = self.corners()
        points = list(map(RestPoint, *corners.T.tolist(), ("unstable", "saddle", "stable")))
        if self.ratio >= 1:
            return points
        end, start = corners[-2:]

        def lead(along: Array) -> Array:  # positive where the flow runs towards `end`
            y = end + np.multiply.outer(1 - along, start - end)
            return np.diff(self._settled(y, np.ones(())).growth)[..., 0]

        ahead = lead(EDGE_GRID) > 0
        points = points[: len(corners) - 2]
        points.append(RestPoint(float(end[0]), float(end[1]), "stable" if ahead[-1] else "saddle"))
        for i in np.flatnonzero(np.diff(ahead)):
            along = brentq(lead, EDGE_GRID[i], EDGE_GRID[i + 1], xtol=EDGE)
            x, y = start + along * (end - start)
            points.append(RestPoint(float(x), float(y), "stable" if ahead[i] else "saddle"))
        return points

    def _settled(self, y: Array, inside: Array) -> _Motion:
        return self._motion(y, np.array([1 - self.share, self.share]), 1 - self.noise, inside)


def _unit_square(**coordinates: ArrayLike) -> tuple[Array, Array]:
    """The checked points, moved into the unit square, and 1 where they were there already."""
    arrays = {name: checks.real(name, value) for name, value in coordinates.items()}
    size = np.prod(checks.broadcast_shape(**arrays), dtype=float)
    checks.within_limit(f"the grid of {' and '.join(arrays)}", size, MAX_POINTS)
    points = np.stack(np.broadcast_arrays(*arrays.values()))
    return points.clip(0, 1), ((points >= 0) & (points <= 1)).prod(axis=0)
