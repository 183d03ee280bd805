"""The unreduced matrix flow, written from the formulas and with none of the library's solvers."""

import numpy as np
from scipy.integrate import solve_ivp
from scipy.optimize import brentq


def errors(eigenvalues, power, floor, n, alpha):
    """Λ, the test error and the loss of single modes, with `floor` = σ² + μ⊥."""

    def mismatch(log):
        x = np.exp(log) * eigenvalues
        return np.exp(log) / alpha - 1 + (x / (1 + x)).sum() / n

    coupling = np.exp(brentq(mismatch, np.log(alpha) - 80, np.log(alpha) + 1e-9, xtol=1e-14))
    y = 1 / (1 + coupling * eigenvalues)
    test = (floor + power @ y**2) / (1 - ((1 - y) ** 2).sum() / n)
    return coupling, test, coupling / 2 * (floor + power @ y)


def describe(phi, signal, noise, n, alpha):
    """The eigenvalues, their powers and μ⊥, then `errors`."""
    _, singular, right = np.linalg.svd(phi, full_matrices=False)
    right = right * (singular > 1e-14 * singular[0])[:, None]
    along = right @ signal
    transverse = np.sum((signal - along @ right) ** 2)
    return (
        singular**2,
        along**2,
        transverse,
        *errors(singular**2, along**2, noise + transverse, n, alpha),
    )


def matrix_flow(spectrum, n, alpha, times, method="DOP853", rtol=1e-11):
    """`describe` at each time, as columns."""
    eigenvalues, power = spectrum.per_mode()
    signal, m = np.sqrt(np.append(power, spectrum.transverse)), len(power)
    start = np.sqrt(eigenvalues)[:, None] * np.eye(m, m + 1)

    def velocity(_, state):
        phi = state.reshape(start.shape)
        coupling, test, _ = describe(phi, signal, spectrum.noise, n, alpha)[3:]
        # ΛΦR = (1/Λ + ΦΦᵀ)⁻¹Φ, a form that keeps its digits at strong coupling
        inverse = np.linalg.inv(np.eye(m) / coupling + phi @ phi.T)
        readout = inverse @ phi @ signal
        residual = coupling * (signal - readout @ phi)
        return (np.outer(readout, residual) + test / n * inverse @ inverse @ phi).ravel()

    atol = np.repeat(np.sqrt(eigenvalues) + (eigenvalues == 0), m + 1) * rtol / 100
    run = solve_ivp(velocity, (0, times[-1]), start.ravel(), method, times, rtol=rtol, atol=atol)
    assert run.success
    rows = [describe(y.reshape(start.shape), signal, spectrum.noise, n, alpha) for y in run.y.T]
    return [np.array(column) for column in zip(*rows, strict=True)]
