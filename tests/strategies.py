"""Random inputs for the property tests."""

import numpy as np
from hypothesis import strategies as st

import lib


def decades(low, high):
    return st.floats(low, high).map(lambda exponent: 10.0**exponent)


def or_zero(strategy):
    return st.one_of(strategy, st.just(0.0))


couplings = st.one_of(decades(-6, 20), st.just(np.inf))


@st.composite
def spectra(draw, span=12):
    """Up to six levels, which may be tied, zero or without power."""
    level = st.tuples(or_zero(decades(-span, span)), or_zero(decades(-4, 1)), st.integers(1, 40))
    eigenvalues, power, multiplicity = zip(
        *draw(st.lists(level, min_size=1, max_size=6)), strict=True
    )
    transverse, noise = draw(or_zero(decades(-4, 1))), draw(or_zero(decades(-4, 1)))
    return lib.Spectrum(
        eigenvalues, power, multiplicity=multiplicity, transverse=transverse, noise=noise
    )
