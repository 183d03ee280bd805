"""The currents of power in the free flow."""

import numpy as np

from ..checks import Array
from ..records import Record


class Currents(Record):
    """The power that moves in unit time. The levels are those of `Trajectory.spectrum_at`.

    Attributes:
        between: :math:`J_{b\\to a}` in row :math:`a` and column :math:`b`. It is antisymmetric.
        from_transverse: :math:`J_{0\\to a}`, which is drawn from :math:`\\mu_\\perp`.
    """

    between: Array
    from_transverse: Array


def currents(c: Array, power: Array, transverse: float, effective_coupling: float) -> Currents:
    """Among distinct eigenvalues; nothing is checked.

    J_{b→a} = 2Λ² m_a y_a m_b y_b (c_a + c_b)/(c_a − c_b) and J_{0→a} = 2Λ² m_a y_a μ⊥.
    """
    weight = power / (1 / effective_coupling + c)  # Λ m y
    between = 2 * np.outer(weight, weight) * ((c[:, None] + c) / gaps_between(c))
    from_transverse = 2 * effective_coupling * transverse * weight
    return Currents(between, from_transverse)


def gaps_between(c: Array) -> Array:
    """c_a − c_b in row a and column b. The diagonal is infinite, so that it drops out of a sum."""
    gaps = c[:, None] - c
    np.fill_diagonal(gaps, np.inf)
    return gaps
