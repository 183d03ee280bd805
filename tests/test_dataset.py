"""The one way in and the ways out, for every data call."""

import io
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import load_wine
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import LeaveOneOut, cross_val_score

import lib
from tests.support import FIVE_LEVELS, optional

# Small whole numbers, which every format holds exactly.
RNG = np.random.default_rng(0)
X = RNG.integers(-2, 3, (40, 5)).astype(float)
Y = X[:, 0] + RNG.integers(-2, 3, 40)
LABELS = np.digitize(Y, [-1, 1])

CALLS = {
    "leave_one_out": lambda x, y: lib.leave_one_out(x, y).best_error,
    "Monitor": lambda x, y: lib.Monitor().record(x, y).loo_error,
    "estimate_spectrum": lambda x, y: lib.estimate_spectrum(x, y).noise,
    "forecast": lambda x, y: lib.forecast(x, y, 100, 1, rng=0).test_error,
}
every_call = pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)


@every_call
def test_sparse_jax_and_pandas(call):
    jnp, expected = optional("jax.numpy"), call(X, Y)
    for kind in sparse.csr_array, sparse.coo_matrix, jnp.asarray, jnp.bfloat16, np.float16:
        assert call(kind(X), kind(Y[:, None])) == pytest.approx(expected)
    mixed = pd.DataFrame(X).astype({0: "Int64", 1: "Float32", 2: "Sparse[float]"})
    assert call(mixed, pd.Series(Y, dtype="Int8")) == pytest.approx(expected)


@every_call
def test_a_frame_with_dummies(call):
    frame = pd.DataFrame(X).astype({0: np.int8, 1: np.float32}).assign(flag=X[:, 4] > 0)
    assert call(frame, Y) == pytest.approx(call(np.c_[X, X[:, 4] > 0], Y))


@every_call
def test_tensors_on_a_graph(call):
    torch, expected = optional("torch"), call(X, Y)
    for dtype in torch.float64, torch.float32, torch.float16, torch.bfloat16:
        features = 1 * torch.tensor(X, dtype=dtype, requires_grad=True)
        assert call(features, torch.tensor(Y).long()) == pytest.approx(expected)
    assert call(torch.tensor(X).to_sparse(), Y) == pytest.approx(expected)


def with_a_gap(values, gap, dtype):
    return pd.Series([gap, *values[1:]], dtype=dtype)


@every_call
@pytest.mark.parametrize(
    ("features", "targets", "message"),
    [
        (X, LABELS.astype(str), "targets.*classes=True"),
        (X, pd.Series(LABELS.astype(str)), "targets.*classes=True"),
        (X, pd.Categorical(LABELS), "targets.*classes=True"),
        (X, pd.DataFrame({"kind": pd.Categorical(LABELS)}), "targets.*classes=True"),
        (pd.DataFrame(X).astype({0: "category"}), Y, "features.*one-hot"),
        (X, with_a_gap(Y, pd.NA, "Float64"), "targets.*missing values"),
        (X, with_a_gap(Y > 0, pd.NA, "boolean"), "targets.*missing values"),
        (pd.DataFrame({"a": with_a_gap(Y, pd.NA, "Int64"), "b": Y}), Y, "features.*missing values"),
        (X.reshape(40, 5, 1, 1), Y, "features.*flatten or pool"),
        (sparse.eye_array(10**6), Y, "features is too large"),
    ],
)
def test_what_is_refused_is_named(call, features, targets, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call(features, targets)


@pytest.mark.parametrize(
    "names", [["a", "b", "c"], [-1, 0.5, 7], [1, "1", "b"], np.arange(3).astype("datetime64[D]")]
)
@pytest.mark.parametrize("container", [list, pd.Series, pd.Categorical])
def test_labels_of_any_type(names, container):
    expected = lib.leave_one_out(X, LABELS, classes=True)
    labels = container([names[label] for label in LABELS])
    fit = lib.leave_one_out(X, labels, classes=True)
    assert_allclose(fit.accuracy, expected.accuracy)
    assert list(fit.predict(X)) == [names[label] for label in expected.predict(X)]
    assert lib.Monitor(classes=True).record(X, labels).accuracy == fit.best_accuracy


@pytest.mark.parametrize("gap", [None, np.nan, pd.NA])
def test_a_missing_label_is_no_class(gap):
    for labels in [gap, *"ab" * 19, "a"], with_a_gap(LABELS.astype(str), gap, "category"):
        with pytest.raises(ValueError, match="targets.*missing values"):
            lib.leave_one_out(X, labels, classes=True)


def test_accuracy_is_that_of_refitted_classifiers():
    x, labels = load_wine(return_X_y=True)
    fit = lib.leave_one_out(x, labels, [1e-3, 1], classes=True)
    for penalty, accuracy in zip(fit.penalty, fit.accuracy, strict=True):
        refits = cross_val_score(RidgeClassifier(penalty), x, labels, cv=LeaveOneOut())
        assert accuracy == pytest.approx(refits.mean())
    assert_allclose(fit.loo_error, lib.leave_one_out(x, np.eye(3)[labels], [1e-3, 1]).loo_error)
    assert np.isnan(lib.leave_one_out(x, labels).accuracy).all()


def monitor():
    recorded = lib.Monitor()
    recorded.record(X, Y, time=3)
    return recorded


@pytest.mark.parametrize(
    ("make", "axis", "values"),
    [
        (
            lambda: lib.leave_one_out(X, pd.Series(LABELS).map(str), [1, 2], classes=True),
            "coupling",
            [1, 2],
        ),
        (lambda: lib.leave_one_out(X, Y, 2), "coupling", [2]),
        (lambda: lib.ridge_theory(FIVE_LEVELS, [[5], [6]], [1, 2]), "n_samples", [5, 5, 6, 6]),
        (lambda: lib.free_flow(FIVE_LEVELS, 50, 1, [0, 1]), "times", [0, 1]),
        (monitor, "time", [3]),
    ],
)
def test_a_result_goes_into_a_frame_and_a_file(make, axis, values):
    result, file = pickle.loads(pickle.dumps(make())), io.BytesIO()
    assert_array_equal(pd.DataFrame(result.table())[axis], values)
    np.savez(file, **result.arrays())
    file.seek(0)
    assert_array_equal(dict(np.load(file))[axis].ravel(), values)
