"""The one way in for the features and the targets of every data call."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import checks
from .checks import Array

MAX_SHORTER_SIDE = 10_000  # of features: the order of their Gram matrix
MAX_STREAMED = 2e10  # numbers in features that are read a run of rows at a time: an hour's work
CHECKED_AT_ONCE = 2**20  # numbers


class Dataset(NamedTuple):
    """Checked data. The arrays may share memory with the caller's: never write to them."""

    features: NDArray[Any]  # (samples, features); float64, unless they are kept as stored
    targets: Array  # (samples, outputs); one-hot columns for classes
    output_shape: tuple[int, ...]  # () for a vector of numbers, else (outputs,)
    labels: NDArray[Any]  # of the classes, in the order of the columns; empty without classes


def checked_dataset(features: Any, targets: Any, classes: bool = False) -> Dataset:
    return _with_targets(checked_features(features), targets, classes)


def dataset_to_factorise(
    features: Any, targets: Any, classes: bool = False, limit: float = MAX_STREAMED
) -> Dataset:
    """The features stay as they are stored, perhaps on disk. Only tall ones can be read in runs."""
    features = _as_matrix(features, limit)
    checks.within_limit("the shorter side of features", min(features.shape), MAX_SHORTER_SIDE)
    if len(features) <= features.shape[1] + 1:
        checks.within_limit("features", features.size)
    data = _with_targets(features, targets, classes)
    _check_finite(features)
    return data


def _with_targets(features: NDArray[Any], targets: Any, classes: bool) -> Dataset:
    if checks.flag("classes", classes):
        labels, index = checks.labels("targets", targets)
        if len(labels) < 2:
            raise ValueError("targets must hold at least two classes")
        checks.within_limit("targets × classes", len(index) * len(labels))
        targets = (index[:, None] == np.arange(len(labels))).astype(float)
    else:
        labels = np.empty(0)
        targets = checks.real("targets", targets, advice="; for labels, pass classes=True")
    if targets.ndim not in (1, 2):
        raise ValueError(f"targets must have one row per sample, not shape {targets.shape}")
    if len(features) != len(targets):
        raise ValueError(f"features has {len(features)} rows but targets has {len(targets)}")
    return Dataset(features, targets.reshape(len(targets), -1), targets.shape[1:], labels)


def checked_features(features: Any) -> Array:
    """Of shape (samples, features). A vector is one feature."""
    return checks.real("features", _as_matrix(features, checks.MAX_NUMBERS))


def stored_features(features: Any) -> NDArray[Any]:
    """The same, with no copy into float64."""
    features = _as_matrix(features, MAX_STREAMED)
    _check_finite(features)
    return features


def _check_finite(features: NDArray[Any]) -> None:
    length = max(CHECKED_AT_ONCE // features.shape[1], 1)
    for start in range(0, len(features), length):
        if not np.isfinite(rows := features[start : start + length]).all():
            checks.real("features", rows)  # which says what is wrong


def _as_matrix(features: Any, limit: float) -> NDArray[Any]:
    advice = "; encode them, as one-hot columns say"
    features = checks.numbers("features", features, advice=advice, limit=limit)
    if features.ndim not in (1, 2):
        advice = ": flatten or pool the axes after the first" if features.ndim else ""
        raise ValueError(
            f"features must have one row per sample, not shape {features.shape}{advice}"
        )
    return features.reshape(len(features), -1)
