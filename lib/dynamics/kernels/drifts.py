"""The Itô drifts: a noise of mean zero in Φ moves the eigenvalues and the powers on average.

For dΦ = Σ B dW, the drift of any function of Φ is half its second derivative along each B. Both
functions return a row for the eigenvalues and a row for the powers, which must be distinct levels.
"""

import numpy as np

from ...checks import Array
from ...spectrum import Spectrum
from ..currents import gaps_between


def isotropic_drift(levels: Spectrum, dimension: int) -> Array:
    """Half the Laplacian, for a noise of unit variance on every entry of Φ.

    ċ_a = D + Σ_b (c_a + c_b)/(c_a − c_b)
    ṁ_a = Σ_b (m_b − m_a)(c_a + c_b)/(c_a − c_b)² + (μ⊥ − (D − M) m_a)/c_a
    """
    c = levels.eigenvalues
    power = levels.power
    inverse_gaps = 1 / gaps_between(c)
    repulsion = (c[:, None] + c) * inverse_gaps
    mixing = repulsion * inverse_gaps
    leak = (levels.transverse - (dimension - len(c)) * power) / c
    eigenvalue_drift = dimension + repulsion.sum(axis=1)
    power_drift = mixing @ power - mixing.sum(axis=1) * power + leak
    return np.array([eigenvalue_drift, power_drift])


def drift_along(levels: Spectrum, velocity: Array) -> Array:
    """Half the second derivative along V, by perturbation of ΦᵀΦ + εA + ε²VᵀV to second order.

    Φ is diagonal, and V may have one more column than rows, for the transverse direction. In the
    frame of the modes, the vector of mode a becomes column a of I + εX + ε²Y.
    """
    n_modes, n_axes = velocity.shape
    c = np.append(levels.eigenvalues, 0.0)[:n_axes]
    signal = np.sqrt(np.append(levels.power, levels.transverse))[:n_axes]
    half = np.zeros((n_axes, n_axes))
    half[:n_modes] = np.sqrt(levels.eigenvalues)[:, None] * velocity  # ΦᵀV
    first = half + half.T  # A
    inverse_gaps = 1 / gaps_between(c).T  # 1/(c_a − c_b), in column a

    turn = first * inverse_gaps  # X
    second = velocity.T @ velocity + first @ turn - turn * first.diagonal()
    second_turn = second * inverse_gaps  # Y
    np.fill_diagonal(second_turn, -(turn**2).sum(axis=0) / 2)  # which keeps the unit length
    power = (signal @ turn) ** 2 + 2 * signal * (signal @ second_turn)
    return np.array([second.diagonal(), power])[:, :n_modes]
