"""Turn arguments into float64, or raise an error that names the argument."""

import math
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]
Seed = int | np.random.Generator

MAX_NUMBERS = 250_000_000  # in one array: 2 GB of float64
MAX_SQUARABLE = 1e150  # a sum of such squares still fits in float64


def as_array(name: str, value: Any, limit: float = MAX_NUMBERS) -> NDArray[Any]:
    """Any framework's array as numpy's, in its own format, without importing the framework."""
    if hasattr(value, "toarray"):  # scipy's sparse arrays
        within_limit(name, math.prod(value.shape))
        return value.toarray()
    if hasattr(value, "detach"):  # PyTorch, which may be on a graph, on a device, or sparse
        within_limit(name, math.prod(value.shape), MAX_NUMBERS if value.is_sparse else limit)
        value = value.detach().cpu().to_dense()
        if value.is_floating_point() and value.element_size() < 4:  # numpy has no bfloat16
            value = value.float()
    if hasattr(value, "columns") and _holds_plain_numbers(value):  # pandas
        value = value.to_numpy(np.result_type(*set(value.dtypes)))  # booleans would give objects
    if isinstance(value, np.ma.MaskedArray) and value.mask.any():
        raise ValueError(f"{name} has masked values")
    try:
        array = np.asarray(value)
    except (TypeError, ValueError, RuntimeError) as error:
        raise TypeError(f"{name} must be a regular array: {error}") from error
    if array.size == 0:
        raise ValueError(f"{name} is empty")
    within_limit(name, array.size, limit)
    if array.dtype == object and _has_missing(array):
        raise ValueError(f"{name} has missing values (NaN, None or pandas.NA)")
    return array.astype(np.float32) if array.dtype.kind == "V" and not array.dtype.names else array


def _holds_plain_numbers(frame: Any) -> bool:
    kinds = list(getattr(frame, "dtypes", []))
    return bool(kinds) and all(isinstance(k, np.dtype) and k.kind in "biuf" for k in kinds)


def _types(objects: NDArray[Any]) -> set[type]:
    return set(map(type, objects.ravel("K")))


def _has_missing(objects: NDArray[Any]) -> bool:
    names = {kind.__name__ for kind in _types(objects)}
    if names & {"NoneType", "NAType", "NaTType"}:
        return True
    return "ndarray" not in names and bool((objects != objects).any())


def real(name: str, value: Any, *, infinite: bool = False, advice: str = "") -> Array:
    """A non-empty array of real numbers. It may share memory with `value`: never write to it.

    The `advice` ends the message that refuses text and categories.
    """
    array = numbers(name, value, advice=advice).astype(float, copy=False)
    if not np.isfinite(array).all():
        if np.isnan(array).any():
            raise ValueError(f"{name} contains NaN: it has missing values")
        if not infinite:
            raise ValueError(f"{name} must be finite")
    return array


def numbers(name: str, value: Any, *, advice: str = "", limit: float = MAX_NUMBERS) -> NDArray[Any]:
    """Real numbers, not yet known to be finite, in their own format if float64 can hold it."""
    array = as_array(name, value, limit)
    is_text = array.dtype.kind in "SUT" or (
        array.dtype == object and any(issubclass(kind, str | bytes) for kind in _types(array))
    )
    if is_text or _is_categorical(value):
        raise TypeError(f"{name} must hold real numbers, not text or categories{advice}")
    if array.dtype.kind not in "biufO":  # mixed pandas columns and long integers are objects
        raise TypeError(f"{name} must hold real numbers, not {array.dtype}")
    try:
        return array if np.can_cast(array.dtype, float) else array.astype(float)
    except (TypeError, ValueError, OverflowError) as error:
        raise TypeError(f"{name} must hold real numbers: {error}") from error


def _is_categorical(value: Any) -> bool:
    """Whether pandas holds these as categories, which may look like numbers."""
    if isinstance(value, np.ndarray | float | int):
        return False
    kinds = [value.dtype] if hasattr(value, "dtype") else getattr(value, "dtypes", [])
    return any(getattr(kind, "name", "") == "category" for kind in kinds)


def labels(name: str, value: Any) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """The distinct labels of a vector, sorted, and the place of each entry among them."""
    # numpy would turn a list of mixed labels into text, and a missing one into the word "nan".
    if isinstance(value, list | tuple):
        entries = as_array(name, np.array(value, object))
        value = value if len(set(map(type, entries.flat))) == 1 else entries
    array = vector(name, as_array(name, value))
    if (array != array).any():
        raise ValueError(f"{name} contains NaN: it has missing values")
    try:
        return np.unique(array, return_inverse=True)
    except TypeError:  # labels of several types have no order but that of their names
        distinct = sorted(set(array), key=repr)
        place = {label: index for index, label in enumerate(distinct)}
        return np.fromiter(distinct, object), np.array([place[label] for label in array])


def precision(value: Any) -> float:
    """The relative round-off of the format in which checked numbers were given."""
    single = as_array("value", value).dtype == np.float32
    return float(np.finfo(np.float32 if single else np.float64).eps)


def positive(name: str, value: ArrayLike, *, zero: bool = False, infinite: bool = False) -> Array:
    """An array of positive numbers; `zero` and `infinite` admit those values too."""
    array = real(name, value, infinite=infinite)
    least = array.min() if array.ndim else array[()]
    if least < 0 or (least == 0 and not zero):
        raise ValueError(f"{name} must be {'zero or ' if zero else ''}positive, not {least:g}")
    return array


def number(name: str, value: ArrayLike, *, zero: bool = False, infinite: bool = False) -> float:
    """One positive number."""
    array = positive(name, value, zero=zero, infinite=infinite)
    if array.ndim:
        raise ValueError(f"{name} must be a single number, not an array of shape {array.shape}")
    return float(array)


def whole(name: str, array: Array) -> NDArray[np.int64]:
    """Checked numbers as integers."""
    if (array != np.floor(array)).any() or (array > 2**53).any():
        raise ValueError(f"{name} must be whole, and at most 2**53")
    return array.astype(np.int64)


def count(name: str, value: ArrayLike, *, zero: bool = False) -> int:
    """One positive whole number, which may be written as 200.0."""
    return int(whole(name, np.asarray(number(name, value, zero=zero))))


def vector(name: str, array: NDArray[Any]) -> NDArray[Any]:
    """Checked numbers as one dimension: a scalar, a row or a column will do."""
    if sum(length > 1 for length in array.shape) > 1:
        raise ValueError(f"{name} must be one-dimensional, not of shape {array.shape}")
    return array.reshape(-1)


def broadcast_shape(**arrays: Array) -> tuple[int, ...]:
    """The shape to which the named arrays broadcast."""
    try:
        shape = np.broadcast(*arrays.values()).shape
    except ValueError:
        shapes = " and ".join(f"{name} of shape {a.shape}" for name, a in arrays.items())
        raise ValueError(f"{shapes} do not broadcast together") from None
    return shape


def generator(rng: Seed) -> np.random.Generator:
    """The generator that a seed stands for."""
    if not isinstance(rng, Integral | np.random.Generator | np.random.SeedSequence):
        raise TypeError(f"rng must be an integer seed or a numpy.random.Generator, not {rng!r}")
    if isinstance(rng, Integral) and rng < 0:
        raise ValueError(f"rng must be zero or positive, not {rng}")
    return np.random.default_rng(rng)


def flag(name: str, value: bool) -> bool:
    """True or False, and nothing that merely reads as one."""
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def instance(name: str, value: Any, kind: type) -> None:
    """Refuse a value of another class."""
    if not isinstance(value, kind):
        raise TypeError(f"{name} must be a {kind.__name__}, not {type(value).__name__}")


def within_limit(what: str, size: float, limit: float = MAX_NUMBERS) -> None:
    """Refuse a job that is too large, before it allocates anything."""
    if size > limit:
        raise ValueError(f"{what} is too large: its size is {size:,.0f}, the limit {limit:,.0f}")
