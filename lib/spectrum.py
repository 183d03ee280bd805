"""The one input record: a population spectrum, and the signal's power on it."""

from dataclasses import KW_ONLY
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import checks
from .checks import Array
from .records import Record


class Spectrum(Record):
    """The eigenvalues of the features' covariance, and where the signal lies.

    Levels may come in any order and any units, and may be tied or zero. An eigenvalue or a
    power that is negative by round-off, as from `eigh` or a subtraction, is read as zero.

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
        eigenvalues = checks.vector(
            "eigenvalues", _without_round_off("eigenvalues", self.eigenvalues)
        )
        power = _per_level("power", _without_round_off("power", self.power), len(eigenvalues))
        multiplicity = checks.positive("multiplicity", self.multiplicity).copy()
        transverse = _without_round_off("transverse", self.transverse, power.sum())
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
    def signal_to_noise(self) -> float:
        """The power that the features can express, over the noise and the unlearnable power."""
        signal, rest = float(self.power[self.eigenvalues > 0].sum()), self.unlearnable + self.noise
        return signal / rest if rest else (np.inf if signal else 0.0)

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


def _without_round_off(name: str, value: ArrayLike, scale: float = 0.0) -> Array:
    """Checked numbers, none negative beyond the round-off of the largest, or of `scale`."""
    values = checks.real(name, value)
    single = np.asarray(value).dtype == np.float32
    precision = float(np.finfo(np.float32 if single else np.float64).eps)
    # The rank tolerance of numpy.linalg.matrix_rank, and no less than for a matrix of order 100.
    if values.min() < -max(values.size, 100) * precision * max(values.max(), scale):
        raise ValueError(f"{name} must be zero or positive, not {values.min():g}")
    return np.maximum(values, 0.0)


def _per_level(name: str, values: Array, n_levels: int) -> Array:
    if values.ndim and values.size != n_levels:
        raise ValueError(f"{name} has {values.size} values but eigenvalues has {n_levels}")
    return np.broadcast_to(checks.vector(name, values), n_levels)
