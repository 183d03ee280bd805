"""The bright modes as a bidiagonal feature map, whose flow is neither singular nor stiff.

Rotate the frame until the signal lies on the first axis and Φ is upper bidiagonal. The squares of
its 2K − 1 entries, read in a zigzag, are the `links` of a chain of 2K sites. They hold the same
information as K eigenvalues and K shares of the power, but stay smooth where levels cross. What
decays quickly under the flow is a link, whose logarithm just falls at a steady pace.

The derivation is in the last section of book/3-free-dynamics/spectral-flow.ipynb.
"""

import numpy as np
from numpy.typing import NDArray

from ..checks import Array

Complex = NDArray[np.complex128]
STEP = 1e-20  # Im f(κ + iκ STEP)/(κ STEP) is the derivative of f, with no subtraction


def links_of(eigenvalues: Array, power: Array) -> Array:
    """The chain of increasing eigenvalues with positive powers, accurate in every link.

    From the top down, each mode joins at zero, and all are then shifted up by the gap to the next.
    Both steps are quotient-difference recurrences that only add positive numbers.
    """
    links: list[float] = []
    total, gaps = 0.0, np.diff(eigenvalues, prepend=0.0)
    for gap, weight in zip(gaps[::-1].tolist(), power[::-1].tolist(), strict=True):
        kept, moved = total / (total + weight), weight / (total + weight)
        total, shift = total + weight, gap
        links += [0.0, 0.0] if links else [0.0]
        for j in range(0, len(links) - 1, 2):
            odd, even = links[j] * kept, links[j + 1] + links[j] * moved + 1e-300
            kept, moved = links[j + 1] / even, links[j] * moved / even
            links[j], links[j + 1] = odd + shift, even * (odd / (odd + shift))
            shift = gap + even * (shift / (odd + shift))
        links[-1] = shift
    return np.maximum(links, 1e-300)


def modes_of_links(links: Array) -> tuple[Array, Array]:
    """The decreasing eigenvalues of a chain, and their shares of the power."""
    from scipy.linalg import svd

    entries = np.sqrt(links)
    matrix = np.diag(entries[::2]) + np.diag(entries[1::2], 1)
    _, singular, right = svd(matrix, lapack_driver="gesvd")  # this one resolves the small values
    return singular**2, right[:, 0] ** 2


def sweep(links: list[float], kappa: complex) -> tuple[list[complex], list[complex]]:
    """Eliminate the sites of κ + ΦᵀΦ in turn.

    Returns what each site receives from those before it, and their resolvent's trace.
    """
    received, traces = [0j], [0j, 0j]
    pivot, slope, trace = 1 + 0j, 0j, 0j  # slope is d ln(pivot)/dκ
    own, own_slope, other = kappa, 1.0, 1 + 0j
    for link in links:
        passed = link / pivot
        pivot = own + passed
        slope = (own_slope - passed * slope) / pivot
        trace += slope
        received.append(passed)
        traces.append(trace)
        own, other, own_slope = other, own, 1.0 - own_slope
    return received, traces


def link_rates(
    links: list[float],
    kappa: complex,
    forward: tuple[list[complex], list[complex]],
) -> tuple[complex, Array]:
    """Σ m/(κ + c) for unit power, and the rates of ln(links) for unit values of r, μ⊥ and E/N."""
    left, traces = np.array(forward[0]), np.array(forward[1][:-1])
    right = np.array(sweep(links[::-1], kappa)[0][::-1])
    scale = np.ones_like(left)
    scale[::2] = kappa
    before, after = scale * left, scale[::-1] * right
    green = 1 / (kappa + before + after)  # the diagonal of the resolvent

    # Its differences, from whichever of two equal forms has the smaller terms.
    g, up, down = green.real, (before * green).real, (after * green).real
    by_sides = (up[:-1] - down[1:]) / kappa.real
    drift = np.where(up[:-1] + down[1:] < kappa.real * (g[:-1] + g[1:]), by_sides, g[1:] - g[:-1])

    reach = scale * green[0] ** 2  # the squares of the resolvent's first row, with their signs
    reach[1:] *= np.cumprod(-np.array(links) / (scale[1:] + right[1:]) ** 2)
    spread = 2 * kappa * traces
    spread[1::2] += 1
    potentials = np.array([reach, -spread * green]).imag / kappa.imag
    pull, push = potentials[:, 1:] - potentials[:, :-1]
    tilt = green[0].real + 2 * green[0].imag / STEP
    return green[0], 2 * np.array([pull - tilt * drift, drift / kappa.real, push])
