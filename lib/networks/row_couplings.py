"""The mean field of rows that are not Gaussian: each has its own effective coupling.

With ⟨·⟩ the mean over the D rows of a pool that is much larger than a batch,

    G = (I + ⟨Λ_s φ_sφ_sᵀ⟩)⁻¹          1/Λ_s = 1/α + φ_sᵀGφ_s/N
    W = G⟨Λ_s φ_s Y_sᵀ⟩                δ_s = Y_s − Wᵀφ_s
    Σ_W = G⟨Λ_s² E_s φ_sφ_sᵀ⟩G/N       E_s = |δ_s|² + φ_sᵀΣ_W φ_s

In a smaller pool a batch repeats rows. Then Λ_s comes from `Repeats`, and E_s is the error with
the row left out, times a factor that tends to one. The left column does not change.

The first and the last line are fixed points, which plain iteration takes thousands of passes to
find near N = M. Both feed back through one symmetric matrix, S_st = Λ_sΛ_t (φ_sᵀGφ_t)²/ND for
s ≠ t, which has few large eigenvalues. So conjugate gradients need few products with it.
"""

from typing import NamedTuple

import numpy as np

from ..checks import Array
from ..dynamics.arguments import Training
from ..numerics.failures import factorises
from .readout import Readout
from .repeats import Repeats

MAX_ROW_STEPS = 200
LONGEST_STEP = 2.0  # in ln Λ_s: where the equation is nearly flat, a full step would overshoot
LAST_STEP = 1e-3  # in ln Λ_s; convergence is quadratic, so this leaves an error near 1e-6
STEP_TOLERANCE = 1e-3  # relative, of a Newton step: as small as the error that the step leaves
ERROR_TOLERANCE = 1e-6  # relative, of the E_s: to match the Λ_s
MAX_PRODUCTS = 1_000  # with S in one solve, where ten are usual


class _Trial(NamedTuple):
    """What follows from trial values of the Λ_s."""

    root: Array  # G = root rootᵀ
    rows: Array  # √Λ_s φ_sᵀ root
    leverages: Array  # Λ_s φ_sᵀGφ_s/D
    mismatch: Array  # ln of what the equation gives for Λ_s, over the trial value
    feedback: Array  # b_s: changes d ln Λ in the other rows add b_s (S d ln Λ)_s to the mismatch


class RowCouplings:
    """The readout for any features of one pool. Each solution starts from the last."""

    def __init__(self, targets: Array, training: Training) -> None:
        self.targets = targets
        self.n_samples = training.n_samples
        self.coupling = training.coupling
        self.repeats = Repeats(training.n_samples / len(targets))
        self.effective_couplings = np.empty(0)  # Λ_s
        self.errors = np.zeros(len(targets))  # E_s

    @factorises
    def __call__(self, features: Array) -> Readout:
        """L = (|W|² + ⟨Λ_s|δ_s|²⟩)/2, and g_s = (Λ_s/D) [Wδ_s − Σ_W φ_s + (Λ_s E_s/N) Gφ_s]."""
        n_rows = len(features)
        self.effective_couplings = self._solve_fixed_point(features)
        effective_coupling = self.effective_couplings[:, None]  # Λ_s, to scale each row
        trial = self._try(features, self.effective_couplings)
        resolvent = trial.root @ trial.root.T

        mean = resolvent @ (features.T @ (effective_coupling * self.targets)) / n_rows
        residuals = self.targets - features @ mean
        squares = np.vecdot(residuals, residuals)

        self.errors = self._solve_errors(trial, squares)
        resolved = features @ resolvent  # Gφ_s
        push = self.errors[:, None] / self.n_samples
        influence = effective_coupling * np.sqrt(push / n_rows) * resolved
        covariance = influence.T @ influence

        loss = (np.sum(mean**2) + np.mean(self.effective_couplings * squares)) / 2
        bracket = residuals @ mean.T - features @ covariance + effective_coupling * push * resolved
        return Readout(mean, influence, float(loss), effective_coupling / n_rows * bracket)

    def _solve_errors(self, trial: _Trial, squares: Array) -> Array:
        """The equation for E_s, times Λ_s, is ΛE = b (Λ|δ|² + S ΛE)."""
        source = trial.feedback * self.effective_couplings * squares
        guess = self.effective_couplings * self.errors
        weighted = self._solve(trial, source, ERROR_TOLERANCE, guess)
        weighted = np.maximum(weighted, source)  # round-off must not make it less
        return weighted / self.effective_couplings

    def _solve_fixed_point(self, features: Array) -> Array:
        """Newton's method in ln Λ_s, in which a step is well posed however poor the guess."""
        effective_couplings = self.effective_couplings
        if not effective_couplings.size:  # start from G = I
            squared_norms = np.vecdot(features, features)
            effective_couplings = 1 / (1 / self.coupling + squared_norms / self.n_samples)
        for _ in range(MAX_ROW_STEPS):
            trial = self._try(features, effective_couplings)
            step = self._solve(trial, trial.mismatch, STEP_TOLERANCE, np.zeros(len(features)))
            factor = np.exp(step.clip(-LONGEST_STEP, LONGEST_STEP))
            effective_couplings = effective_couplings * factor
            if abs(step).max() < LAST_STEP:
                return effective_couplings
        raise self._failure()

    def _try(self, features: Array, effective_couplings: Array) -> _Trial:
        n_rows, n_features = features.shape
        scaled = np.sqrt(effective_couplings)[:, None] * features
        root = np.linalg.inv(np.linalg.cholesky(np.eye(n_features) + scaled.T @ scaled / n_rows)).T
        rows = scaled @ root
        leverages = np.vecdot(rows, rows) / n_rows
        slack = 1 - leverages
        if not (slack > 0).all():
            raise self._failure()
        relative_coupling = effective_couplings / self.coupling
        cavity = leverages / (slack * relative_coupling * self.repeats.mean)
        pull = self.repeats.pull(cavity)
        mismatch = np.log(pull.relative_coupling / relative_coupling)
        feedback = pull.decay / (relative_coupling * slack**2)
        return _Trial(root, rows, leverages, mismatch, feedback)

    def _solve(self, trial: _Trial, source: Array, tolerance: float, guess: Array) -> Array:
        """Solve x = source + b S x. In terms of x/√b the matrix is positive definite."""
        from scipy.sparse.linalg import LinearOperator, cg

        rows = trial.rows
        scale = np.sqrt(trial.feedback)
        own = trial.leverages**2 / self.repeats.mean  # the diagonal that S lacks

        def product(scaled: Array) -> Array:
            x = scale * scaled
            moment = (rows.T * x) @ rows / (self.n_samples * len(rows))
            return scaled - scale * (np.vecdot(rows @ moment, rows) - own * x)

        matrix = LinearOperator((len(rows), len(rows)), product, dtype=float)
        scaled, failed = cg(
            matrix, source / scale, guess / scale, rtol=tolerance, maxiter=MAX_PRODUCTS
        )
        if failed:
            raise self._failure()
        return scale * scaled

    def _failure(self) -> RuntimeError:
        return RuntimeError(
            f"the rows' effective couplings were not found: coupling = {self.coupling:g} "
            "is too strong for features of this size"
        )
