"""`leave_one_out` as estimators for scikit-learn's pipelines. Only this file needs scikit-learn."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, MultiOutputMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from .checks import Array
from .samples.leave_one_out.fit import leave_one_out
from .samples.leave_one_out.streamed import outputs_of

SPARSE_FORMATS = "csr", "csc", "coo"  # those whose entries scikit-learn can check


class _LeaveOneOutModel(BaseEstimator):
    def __init__(
        self, coupling: ArrayLike | None = None, *, intercept: bool = True, per_output: bool = False
    ) -> None:
        self.coupling = coupling
        self.intercept = intercept
        self.per_output = per_output

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _validated(self, features: Any, targets: Any, **options: bool) -> tuple[Any, Any]:
        return validate_data(
            self, features, targets, accept_sparse=SPARSE_FORMATS, ensure_min_samples=2, **options
        )

    def _fit(self, features: Any, targets: Any, **options: Any) -> Self:
        self.result_ = leave_one_out(features, targets, **self.get_params(), **options)
        self.coef_ = self.result_.readout.T.copy()
        self.intercept_ = self.result_.intercept.copy()
        self.coupling_ = (
            self.result_.output_couplings if self.per_output else self.result_.best_coupling
        )
        self.alpha_ = len(targets) / self.coupling_
        return self

    def _outputs(self, features: Any) -> Array:
        check_is_fitted(self)
        features = validate_data(self, features, accept_sparse="csr", reset=False)
        return outputs_of(features, self.coef_.T) + self.intercept_


class LeaveOneOutRidge(MultiOutputMixin, RegressorMixin, _LeaveOneOutModel):
    """Ridge regression at the coupling with the least leave-one-out error.

    The arguments, and `groups` in `fit`, are those of `leave_one_out`. A row's weight is not the
    same as copies of it, since the row is left out whole.

    Attributes:
        coef_: the readout, of shape ([outputs, ]M).
        intercept_: its offset.
        coupling_: :math:`\\alpha` of that fit.
        alpha_: its penalty, in scikit-learn's terms.
        result_: the whole `LeaveOneOut`.
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Search for the coupling, and fit all the rows at it."""
        features, targets = self._validated(X, y, multi_output=True, y_numeric=True)
        return self._fit(features, targets, weights=sample_weight, groups=groups)

    def predict(self, X: Any) -> Array:
        """The targets of new rows."""
        return self._outputs(X)


class LeaveOneOutRidgeClassifier(ClassifierMixin, _LeaveOneOutModel):
    """`LeaveOneOutRidge` on one-hot columns, which predicts the class of the largest output.

    `coef_` has a row for each of `classes_`, and `result_.best_accuracy` is the accuracy that
    leave-one-out expects.
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Search for the coupling, and fit all the rows at it."""
        features, labels = self._validated(X, y)
        check_classification_targets(labels)
        self.classes_ = np.unique(labels)
        return self._fit(features, labels, weights=sample_weight, groups=groups, classes=True)

    def decision_function(self, X: Any) -> Array:
        """The output of each class; for two classes, the second less the first."""
        outputs = self._outputs(X)
        return outputs[:, 1] - outputs[:, 0] if len(self.classes_) == 2 else outputs

    def predict(self, X: Any) -> NDArray[Any]:
        """The labels of new rows."""
        best = self._outputs(X).argmax(axis=1)
        return self.classes_[best]
