"""Array types, and the boundary at which a caller's values become arrays."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sparse_core.errors import InputError

type Array = NDArray[np.float64]
type Vector = Array
type Matrix = Array
type Indices = NDArray[np.int64]
type Mask = NDArray[np.bool_]


def unmask(values: Any) -> NDArray[Any]:
    """Return `values` as an array in which the entries of a masked array that it hides are NaN."""
    if not hasattr(values, "filled") or not np.ma.is_masked(values):
        return np.asarray(values)
    return values.astype(float if values.dtype.kind in "biuf" else object).filled(np.nan)


def require_aligned(**arguments: Any) -> None:
    """Raise `InputError` if two pandas arguments have different indexes; rows are paired by position."""
    indexes = [(name, value.index) for name, value in arguments.items() if hasattr(value, "iloc")]
    for (name, index), (other_name, other_index) in pairwise(indexes):
        if len(index) == len(other_index) and not index.equals(other_index):
            raise InputError(
                f"The indexes of {name} and {other_name} differ, so their rows may not correspond. "
                f"Align them with {other_name}.loc[{name}.index], or pass {other_name}.to_numpy() to pair "
                "rows by position."
            )


def _find_non_numeric_columns(values: Any) -> list[Any]:
    is_frame = hasattr(values, "iloc") and values.ndim == 2
    return [name for name, dtype in values.dtypes.items() if dtype.kind not in "biuf"] if is_frame else []


def as_floats(values: ArrayLike, name: str) -> Array:
    """The values as float64, without a copy where possible and without a check that they are finite."""
    try:
        array = unmask(values)
        if array.dtype.kind in "cmM":
            raise TypeError(f"found {array.dtype}")
        return array.astype(np.float64, copy=False)
    except (TypeError, ValueError) as error:
        if columns := _find_non_numeric_columns(values):
            raise InputError(
                f"{name} has columns that are not numeric: {', '.join(map(repr, columns[:8]))}. Drop them, "
                f"or encode categories with pandas.get_dummies({name}, drop_first=True). To have that done "
                "for you, see sparse_core.data.dataset.prepare."
            ) from error
        raise InputError(f"{name} must hold real numbers only, in rows of equal length: {error}.") from error


def require_finite(array: NDArray[Any], name: str) -> None:
    finite = np.isfinite(array)
    if not finite.all():
        place = np.unravel_index(finite.argmin(), array.shape)
        kind = "NaN" if np.isnan(array[place]) else "infinity"
        index = ", ".join(map(str, place))
        raise InputError(f"{name} holds {kind} at index [{index}]. Remove or fill that value.")


def require_matrix(array: Array, name: str) -> None:
    if array.ndim != 2:
        raise InputError(f"{name} must be a table of rows and columns, but its shape is {array.shape}.")
    if array.size == 0:
        raise InputError(f"{name} has no {'columns' if len(array) else 'rows'}. Give it at least one.")


def as_kernel_array(array: Array) -> Array:
    """C-ordered and writable, since numba compiles again for every other layout."""
    return np.require(array, requirements=["C", "W"])


def as_matrix(values: ArrayLike, name: str) -> Matrix:
    """A finite, non-empty matrix that kernels accept. It may be the caller's own, so never write to it."""
    array = as_floats(values, name)
    require_matrix(array, name)
    require_finite(array, name)
    return as_kernel_array(array)


def as_vector(values: ArrayLike, name: str, length: int | None = None) -> Vector:
    """A finite vector that kernels accept; `length` is the number of rows that it must match."""
    array = as_floats(values, name)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise InputError(f"{name} must be a single column of values, but its shape is {array.shape}.")
    if length is not None and len(array) != length:
        raise InputError(f"{name} has {len(array)} values for {length} rows. Give one value for each row.")
    require_finite(array, name)
    return as_kernel_array(array)
