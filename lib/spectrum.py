"""The one input record: a population spectrum, and the signal's power on it."""

from dataclasses import KW_ONLY
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import checks
from .checks import Array
from .records import Record

# The largest of k negative round-offs is under a share s of the round-off's size with the chance
# sᵏ. The bound on that size is set for this chance, and then widened, for its two signs differ.
ROUND_OFF_RISK = 1e-3
ROUND_OFF_ASYMMETRY = 4.0
LEAST_ORDER = 100  # a few values may be those of a larger matrix, and have its round-off


class Spectrum(Record):
    """The eigenvalues of the features' covariance, and where the signal lies.

    Levels may come in any order and any units, and may be tied or zero. A value that is negative
    by round-off, as from `eigh` or a subtraction, is read as zero. Negative eigenvalues show how
    large the round-off is, and the positive ones of that size are zero too. If none is negative,
    all are taken as exact, so do not clip them first.

    Args:
        eigenvalues: the eigenvalue :math:`c_k` of each level.
        power: the signal's total power on each level, or one number for every level.
        multiplicity: the number of modes on each level, or one number for every level. The theory
            accepts fractions, a simulation does not.
        transverse: the power :math:`\\mu_\\perp` that the features cannot express.
        noise: the variance :math:`\\sigma^2` of the noise on the targets.
    """

    eigenvalues: Array
    power: Array
    _: KW_ONLY
    multiplicity: Array = 1  # type: ignore[assignment]
    transverse: float = 0.0
    noise: float = 0.0

    columns = "eigenvalues", "power", "multiplicity"

    if TYPE_CHECKING:  # the arguments are array-likes, the fields are arrays

        def __init__(
            self,
            eigenvalues: ArrayLike,
            power: ArrayLike,
            *,
            multiplicity: ArrayLike = 1,
            transverse: float = 0.0,
            noise: float = 0.0,
        ) -> None: ...

    def __post_init__(self) -> None:
        eigenvalues = checks.vector("eigenvalues", _resolved_eigenvalues(self.eigenvalues))
        power = _per_level("power", _not_negative("power", self.power), len(eigenvalues))
        multiplicity = checks.positive("multiplicity", self.multiplicity).copy()
        transverse = _not_negative("transverse", self.transverse, power.sum())
        vars(self).update(
            eigenvalues=eigenvalues,
            power=power,
            multiplicity=_per_level("multiplicity", multiplicity, len(eigenvalues)),
            transverse=checks.number("transverse", transverse, zero=True),
            noise=checks.number("noise", self.noise, zero=True),
        )
        super().__post_init__()

    @property
    def n_features(self) -> float:
        """The number of modes, :math:`M`."""
        return float(self.multiplicity.sum())

    @property
    def unlearnable(self) -> float:
        """The transverse power, with any power that lies on a zero eigenvalue."""
        return self.transverse + float(self.power[self.eigenvalues == 0].sum())

    @property
    def floor(self) -> float:
        """The noise and the unlearnable power together, :math:`\\sigma_\\text{eff}^2`."""
        return self.unlearnable + self.noise

    @property
    def signal_to_noise(self) -> float:
        """The power that the features can express, over the floor."""
        within_reach = float(self.power[self.eigenvalues > 0].sum())
        if not self.floor:
            return np.inf if within_reach else 0.0
        return within_reach / self.floor

    def merged(self) -> "Spectrum":
        """The same spectrum in increasing order, with tied levels made one."""
        eigenvalues, level = np.unique(self.eigenvalues, return_inverse=True)
        return Spectrum(
            eigenvalues,
            np.bincount(level, self.power),
            multiplicity=np.bincount(level, self.multiplicity),
            transverse=self.transverse,
            noise=self.noise,
        )

    def per_mode(self) -> tuple[Array, Array]:
        """The eigenvalue and the power of each mode. A level shares its power equally."""
        sizes = checks.whole("spectrum.multiplicity", self.multiplicity)
        checks.within_limit("spectrum", self.n_features)
        return np.repeat(self.eigenvalues, sizes), np.repeat(self.power / sizes, sizes)

    def learnable_modes(self) -> tuple[Array, Array, NDArray[np.intp]]:
        """`per_mode` for the positive eigenvalues, largest first, and their places in that list.

        In this order a singular value decomposition of the samples resolves the small modes too.
        """
        eigenvalues, power = self.per_mode()
        places = np.argsort(-eigenvalues, kind="stable")[: np.count_nonzero(eigenvalues)]
        return eigenvalues[places], power[places], places


def _resolved_eigenvalues(given: ArrayLike) -> Array:
    """Checked eigenvalues, with zero for those that the negative ones show to be round-off."""
    values = checks.real("eigenvalues", given)
    n_negative = np.count_nonzero(values < 0)
    if not n_negative:
        return values.copy()
    most = _largest_round_off("eigenvalues", values, checks.precision(given), values.max())
    shown = -values.min() * ROUND_OFF_ASYMMETRY / ROUND_OFF_RISK ** (1 / n_negative)
    return np.where(values > min(shown, most), values, 0.0)


def _not_negative(name: str, given: ArrayLike, scale: float = 0.0) -> Array:
    """Checked numbers, none negative beyond the round-off of the largest, or of `scale`."""
    values = checks.real(name, given)
    _largest_round_off(name, values, checks.precision(given), max(values.max(), scale))
    return np.maximum(values, 0.0)


def _largest_round_off(name: str, values: Array, precision: float, scale: float) -> float:
    """The most that round-off can explain. A value that is more negative is refused."""
    # The rank tolerance of numpy.linalg.matrix_rank.
    most = max(values.size, LEAST_ORDER) * precision * scale
    if values.min() < -most:
        raise ValueError(f"{name} must be zero or positive, not {values.min():g}")
    return most


def _per_level(name: str, values: Array, n_levels: int) -> Array:
    if values.ndim and values.size != n_levels:
        raise ValueError(f"{name} has {values.size} values but eigenvalues has {n_levels}")
    return np.broadcast_to(checks.vector(name, values), n_levels)
