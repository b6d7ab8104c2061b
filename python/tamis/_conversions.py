"""From what a caller gives to an array of a type that an input takes. Nothing is rounded."""

from typing import Any

import numpy as np

from . import _c
from ._arrays import BFLOAT16, DTYPES, Array, code_of, marked_like
from ._dlpack import from_dlpack
from ._errors import InvalidError

_I64 = code_of(np.dtype(np.int64))


def as_float32(numbers: Any) -> Array:
    """NumPy's conversion, but for denormals, which the thread may have been set to flush."""
    exact, rounded = np.asarray(numbers, np.float64), np.array(numbers, np.float32)
    is_tiny = np.abs(exact) < 2.0**-126
    signs = np.signbit(exact[is_tiny]).astype(np.uint32) << 31
    units = np.rint(np.abs(exact[is_tiny]) * 2.0**149).astype(np.uint32)
    rounded.view(np.uint32)[is_tiny] = signs | units
    return rounded


def _require_all(is_fine: Array, array: Array, reason: str) -> None:
    if not np.all(is_fine):
        place = np.unravel_index(np.argmin(is_fine), array.shape)
        raise InvalidError(f"element {list(map(int, place))} is {array[place]}, {reason}")


def _exactly(numbers: Any, rounded: Array) -> Array:
    """For Python's integers, which NumPy rounds where i64 does not hold them all."""
    # NumPy's own integers would compare as floats.
    exact = np.vectorize(lambda each: np.asarray(each).item(), "O")(np.asarray(numbers, object))
    if all(type(each) is int and 0 <= each < 1 << 64 for each in exact.flat):
        return np.asarray(exact, np.uint64)
    is_held = (exact == rounded.astype(object)) | (exact != exact)
    _require_all(is_held, exact, "which no type holds along with the rest")
    return rounded


def _from_list(items: Any) -> Array:
    if hasattr(items, "bit_generator"):
        raise InvalidError("a plan takes numbers, and no generator")
    if not is_untyped(items):
        items = [view_on_host(item) for item in items]
    try:
        array: Array = np.asarray(items)
        is_wide = array.dtype == object or (
            array.dtype == np.float64 and np.any(np.abs(array) >= 2.0**53)
        )
        array = array.astype(np.float64) if is_wide else array
    except (TypeError, ValueError, OverflowError) as error:
        raise InvalidError(f"the list is no array of numbers: {error}") from None
    if is_wide:
        return _exactly(items, array)
    # An empty list has no type, and is most often indices.
    return array if array.size or not is_untyped(items) else array.astype(np.int64)


def is_untyped(value: Any) -> bool:
    """Whether it is Python's own numbers, or lists of those. The first stands for all."""
    while isinstance(value, list | tuple) and value:
        value = value[0]
    return not _has_own_type(value) or isinstance(value, np.generic)


def _has_own_type(value: object) -> bool:
    return hasattr(value, "__array__") or hasattr(value, "__dlpack__")


def view_on_host(value: Any) -> Array:
    """A NumPy view of an array, or an array of Python's own numbers and lists."""
    if isinstance(value, np.ma.MaskedArray) and np.ma.is_masked(value):
        raise InvalidError("an array has masked elements: fill them first")
    if hasattr(value, "__dlpack__") and not isinstance(value, np.ndarray):
        return from_dlpack(value)
    if not _has_own_type(value):
        return _from_list(value)
    array = np.asanyarray(value)
    return marked_like(array, np.asarray(array))


def narrowed(numbers: Array) -> Array:
    """As f32, if that holds them all."""
    if numbers.dtype.kind in "iu":
        return numbers if _is_past_f32(numbers) else numbers.astype(np.float32)
    if numbers.dtype != np.float64:
        return numbers
    with np.errstate(over="ignore", invalid="ignore"):
        narrow, units = as_float32(numbers), np.abs(numbers) * 2.0**149
    # The thread may be set to take a denormal for zero, so those are judged without comparing one.
    is_zero = numbers.view(np.uint64) << np.uint64(1) == 0
    is_held = np.where(
        units < 2.0**23, is_zero | (np.rint(units).clip(1) == units), narrow == numbers
    )
    return narrow if np.all(is_held | np.isnan(numbers)) else numbers


def _is_past_f32(integers: Array) -> bool:
    """Integers take f32 only as far as it has them all, so that their differences are exact too."""
    return max(int(integers.max(initial=0)), -int(integers.min(initial=0))) > 1 << 24


def _as_floats(array: Array) -> Array:
    if array.dtype.kind == "f" or not _is_past_f32(array):
        return array.astype(np.float32)
    floats: Array = array.astype(np.float64)
    is_in_range = floats < float(np.iinfo(array.dtype).max + 1)
    _require_all(
        np.where(is_in_range, floats, 0).astype(array.dtype) == array,
        array,
        "which no float holds: convert the array yourself, if it may be rounded",
    )
    return floats


def _as_integers(array: Array, dtype: type[np.signedinteger[Any]], are_labels: bool) -> Array:
    if array.dtype == bool and not are_labels:
        raise InvalidError(
            "it is bool, but must be whole numbers. For a mask, give the places where it is true"
        )
    # An index or a count that is past the type's range means the same at the end of that.
    lowest, highest = np.iinfo(dtype).min, np.iinfo(dtype).max
    if array.dtype.kind == "f":
        array = array.astype(np.float64)
        is_whole = np.isfinite(array) & (array == np.floor(array))
        _require_all(is_whole, array, "but must be a whole number")
        if are_labels:
            _require_all((array >= -(2.0**63)) & (array < 2.0**63), array, "but must fit i64")
        array = np.clip(array, lowest, np.nextafter(highest + 1.0, 0))
    elif not are_labels and not np.can_cast(array.dtype, dtype):
        ends = np.array([max(lowest, np.iinfo(array.dtype).min), highest], array.dtype)
        array = np.clip(array, *ends)
    return np.asarray(array, dtype)


def is_taken(dtype: np.dtype[Any], input: _c.TensorInfo) -> bool:
    return bool(input.dtypes >> code_of(dtype) & 1)


def converted(given: Array, input: _c.TensorInfo) -> Array:
    """For an array whose type the input does not take. The tamis command does the same."""
    array = np.asarray(given)
    if DTYPES[code_of(array.dtype)] == BFLOAT16:
        array = np.asarray(array.view(np.uint16).astype(np.uint32) << np.uint32(16)).view("f4")
    if input.role == _c.ROLE_NUMBERS:
        return _as_floats(array)
    dtype = np.int64 if input.dtypes >> _I64 & 1 else np.int32
    return marked_like(given, _as_integers(array, dtype, input.role == _c.ROLE_LABELS))
