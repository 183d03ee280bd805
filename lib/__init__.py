"""Ridge regression, leave-one-out and the spectral flow of feature learning."""

from .dynamics.trajectory import Trajectory
from .experiments.replicas import Replicas, replicas
from .experiments.ridge import draw_samples, simulate_ridge
from .samples.traces import TraceErrors, trace_errors
from .spectrum import Spectrum
from .theory.best_coupling import best_coupling
from .theory.density import sample_density
from .theory.errors import RidgeErrors, ridge_theory
from .theory.moments import Moments, spectral_moments

__all__ = [
    "Moments",
    "Replicas",
    "RidgeErrors",
    "Spectrum",
    "TraceErrors",
    "Trajectory",
    "best_coupling",
    "draw_samples",
    "replicas",
    "ridge_theory",
    "sample_density",
    "simulate_ridge",
    "spectral_moments",
    "trace_errors",
]
