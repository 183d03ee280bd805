"""The free velocity V = −∂L/∂Φ, and how it changes with Φ.

With G = (I + ΛΦΦᵀ)⁻¹, the mean readout w = ΛGΦf and the push ε = E/N, the book's
V = Λ²ΦR (ffᵀ + εI) R is

    V = w (ΛRf)ᵀ + ε (ΛG)² Φ

Each factor stays finite at strong coupling, and none is of size D × D. For several outputs the
first term is summed over them, and so is E.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .. import checks
from ..checks import Array
from ..theory.errors import mean_field
from .arguments import Training, checked_training
from .feature_map import Frame, checked_map, given_frame


class Response(NamedTuple):
    """The factors of V. For several outputs, `readout` and `residual` have a row for each."""

    effective_coupling: Array
    push: Array  # ε
    gain: Array  # Λy, the eigenvalues of ΛG
    readout: Array  # w
    residual: Array  # ΛRf
    loss: Array


def free_velocity(
    feature_map: ArrayLike, signal: ArrayLike, n_samples: float, coupling: float, noise: float = 0.0
) -> Array:
    """Minus the gradient of the asymptotic loss; see :doc:`/book/3-free-dynamics/gradient`.

    :math:`V = \\Lambda^2 \\Phi R\\,(ff^\\top + E_\\text{test}/N)\\,R`, with
    :math:`R = (I + \\Lambda\\Phi^\\top\\Phi)^{-1}`. The result and `feature_map` have the shape
    (M, D), `signal` has the shape (D,), and `noise` is :math:`\\sigma^2`.
    """
    checked = checked_map(feature_map, signal)
    training = checked_training(n_samples, coupling)
    noise = checks.number("noise", noise, zero=True)
    return velocity_in(given_frame(*checked, noise, checks.precision(feature_map)), training)


def velocity_in(frame: Frame, training: Training) -> Array:
    """`free_velocity` in a frame that is already known."""
    return velocity_of(response_in(frame, training), frame)


def velocity_of(response: Response, frame: Frame) -> Array:
    """V = w (ΛRf)ᵀ + ε (ΛG)² Φ."""
    stretch = response.push * response.gain * (response.gain * frame.singular)
    pull = np.dot(np.atleast_2d(response.readout).T, np.atleast_2d(response.residual))
    return pull + (frame.left * stretch) @ frame.right


def velocity_derivative(frame: Frame, training: Training) -> Array:
    """∂V/∂Φ at fixed Λ and ε, of shape (MD, MD), which holds all that makes the flow stiff.

    At strong coupling finite differences cannot give it. With B = ΛR, P = ΦB and S = ffᵀ + εI,
    the velocity is V = PSB, and

        dV = G dΦ BSB − PSPᵀ dΦ B − P dΦᵀ V − V dΦᵀ P
    """
    response = response_in(frame, training)
    effective_coupling = response.effective_coupling
    gain = response.gain
    left, singular, right = frame[:3]
    across = np.eye(right.shape[1]) - right.T @ right
    g = (left * gain / effective_coupling) @ left.T
    b = effective_coupling * across + (right.T * gain) @ right
    p = (left * gain * singular) @ right
    b_squared = effective_coupling**2 * across + (right.T * gain**2) @ right
    bsb = np.outer(response.residual, response.residual) + response.push * b_squared
    psp = np.outer(response.readout, response.readout) + response.push * p @ p.T
    derivative = np.kron(g, bsb)
    derivative -= np.kron(psp, b)
    crossed = np.einsum("ib,ja->iajb", p, velocity_of(response, frame)).reshape(derivative.shape)
    derivative -= crossed
    derivative -= crossed.T
    return np.asarray(derivative, float)


def response_in(frame: Frame, training: Training) -> Response:
    """w = ΛGΦf and ΛRf, mode by mode. Across the span of the features R is one."""
    errors = mean_field(frame.modes, *training)
    gain = 1 / (1 / errors.effective_coupling + frame.singular**2)
    return Response(
        effective_coupling=errors.effective_coupling,
        push=errors.test_error / training.n_samples,
        gain=gain,
        readout=(gain * frame.singular * frame.along) @ frame.left.T,
        residual=errors.effective_coupling * frame.across + (gain * frame.along) @ frame.right,
        loss=errors.loss,
    )
