"""Ridge regression, leave-one-out and the spectral flow of feature learning."""

from .dynamics.trajectory import Trajectory
from .experiments.replicas import Replicas, replicas
from .experiments.ridge import draw_samples, simulate_ridge
from .spectrum import Spectrum
from .theory.errors import RidgeErrors, ridge_theory
from .theory.moments import Moments, spectral_moments

__all__ = [
    "Moments",
    "Replicas",
    "RidgeErrors",
    "Spectrum",
    "Trajectory",
    "draw_samples",
    "replicas",
    "ridge_theory",
    "simulate_ridge",
    "spectral_moments",
]
