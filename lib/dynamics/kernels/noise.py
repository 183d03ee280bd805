"""The noise that a random kernel puts on the eigenvalues and on the currents."""

import numpy as np

from ... import checks
from ...checks import Array
from ...records import Record
from ...spectrum import Spectrum
from ...theory.errors import mean_field
from ...theory.modes import modes_of_levels
from ..arguments import Training, checked_training
from ..currents import currents, gaps_between
from ..feature_map import initial_map
from .drifts import drift_along, isotropic_drift
from .law import KernelLaw, kernel_law


class KernelNoise(Record):
    """The noise of random kernels, and the drifts that it adds.

    The first three fields are standard deviations over the kernels. The drifts are per unit of
    the correlation time :math:`\\tau_K`. The modes are in increasing order of eigenvalue.

    Attributes:
        eigenvalues: :math:`\\sigma_a`, in :math:`\\dot c_a = \\gamma v_a + \\sigma_a\\eta_a`.
        between: :math:`\\sigma_{ab}`, in the current :math:`\\gamma(J + \\sigma_{ab}\\eta)` of
            the power :math:`m_a`. It is symmetric.
        from_transverse: :math:`\\sigma_{a\\perp}`, likewise.
        eigenvalue_drift: the Itô drift that is added to :math:`\\dot c_a`.
        power_drift: the one added to :math:`\\dot m_a`.
        transverse_drift: the one added to :math:`\\dot\\mu_\\perp`, which is minus their sum.
    """

    eigenvalues: Array
    between: Array
    from_transverse: Array
    eigenvalue_drift: Array
    power_drift: Array
    transverse_drift: float


def kernel_noise(
    spectrum: Spectrum,
    n_samples: float,
    coupling: float,
    *,
    dimension: int,
    n_parameters: int,
    kernel_spread: float,
) -> KernelNoise:
    """The noise amplitudes and the Itô drifts in closed form.

    For the first see :doc:`/book/5-stochastic-kernel/random-kernel`, and for the second
    :doc:`/book/5-stochastic-kernel/stochastic-flow`.

    The arguments are those of `stochastic_flow`. The eigenvalues must be positive and distinct.
    """
    checks.instance("spectrum", spectrum, Spectrum)
    levels = spectrum.merged()
    if levels.eigenvalues[0] == 0 or (levels.multiplicity != 1).any():
        raise ValueError("spectrum has tied or zero eigenvalues, where the amplitudes diverge")
    training = checked_training(n_samples, coupling)
    dimension = checks.count("dimension", dimension)
    _, signal = initial_map(levels, dimension)
    law = kernel_law(len(levels.eigenvalues), dimension, n_parameters, kernel_spread)
    return _noise(levels, signal, training, law)


def _noise(levels: Spectrum, signal: Array, training: Training, law: KernelLaw) -> KernelNoise:
    """Each amplitude and drift has a part from the isotropic noise, and one along the free motion.

    A noise of unit variance on the entries of Φ moves c_a by 2√c_a, and carries the powers
    2√(m_a m_b (c_a + c_b))/|c_a − c_b| and 2√(m_a μ⊥/c_a).
    """
    c = levels.eigenvalues
    power = levels.power
    speed, diffuse, common = law
    errors = mean_field(modes_of_levels(levels), *training)
    effective_coupling = float(errors.effective_coupling)
    push = float(errors.test_error) / training.n_samples
    on_first_axes = signal[: len(c) + 1]  # V is zero on the other axes
    velocity = _diagonal_velocity(c, on_first_axes, effective_coupling, push)
    free = currents(c, power, levels.transverse, effective_coupling)
    free_rates = 2 * np.sqrt(c) * velocity.diagonal()  # v_a

    isotropic = 2 * diffuse * np.linalg.norm(velocity)
    mixing = np.sqrt(np.outer(power, power) * (c[:, None] + c)) / abs(gaps_between(c))
    tilting = np.sqrt(power * levels.transverse / c)
    drifts = (isotropic / 2) ** 2 * isotropic_drift(levels, len(signal))
    drifts += common**2 * drift_along(levels, velocity)
    eigenvalue_drift, power_drift = drifts
    return KernelNoise(
        eigenvalues=np.hypot(isotropic * np.sqrt(c), common * free_rates),
        between=np.hypot(isotropic * mixing, common * free.between) / speed,
        from_transverse=np.hypot(isotropic * tilting, common * free.from_transverse) / speed,
        eigenvalue_drift=eigenvalue_drift,
        power_drift=power_drift,
        transverse_drift=-float(power_drift.sum()),
    )


def _diagonal_velocity(c: Array, signal: Array, effective_coupling: float, push: float) -> Array:
    """V_ab = Λ² √c_a y_a y_b (f_a f_b + ε δ_ab), in the frame of the modes."""
    gain = 1 / (1 / effective_coupling + np.append(c, 0.0)[: len(signal)])  # Λy
    middle = np.outer(signal[: len(c)], signal) + push * np.eye(len(c), len(signal))
    return (np.sqrt(c) * gain[: len(c)])[:, None] * middle * gain
