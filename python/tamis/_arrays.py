"""Arrays on the host, and their layouts as the library sees them."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _c
from ._errors import InvalidError, OutOfHostMemoryError

Array = NDArray[Any]

# NumPy has no bf16. As in .npy files, a two-byte void stands for it.
BFLOAT16 = np.dtype("V2")
_NAMES = _c.names(_c.dtype_name, 1)


def dtype_named(name: str) -> np.dtype[Any]:
    """The library's names count bits, and NumPy's bytes."""
    if name in ("bf16", "bool"):
        return BFLOAT16 if name == "bf16" else np.dtype(bool)
    return np.dtype(f"{name[0]}{int(name[1:]) // 8}")


DTYPES = dict(enumerate(map(dtype_named, _NAMES), start=1))
_CODES = {dtype: code for code, dtype in DTYPES.items()}


def code_of(dtype: np.dtype[Any]) -> int:
    code = _CODES.get(dtype) or (dtype.name == "bfloat16" and _CODES[BFLOAT16])
    if not code:
        raise InvalidError(f"the type {dtype} is none of {', '.join(_NAMES)}")
    return code


def name_of(dtype: np.dtype[Any]) -> str:
    return _NAMES[code_of(dtype) - 1]


class Layout:
    """A type, a shape, and strides in elements. `packed` is the same as a tamis_layout."""

    __slots__ = ("dtype", "packed", "shape", "span_bytes", "strides")

    def __init__(
        self, dtype: np.dtype[Any], shape: tuple[int, ...], strides: tuple[int, ...]
    ) -> None:
        code = code_of(dtype)
        if len(shape) > _c.MAX_RANK:
            raise InvalidError(f"an array has {len(shape)} axes, but the most is {_c.MAX_RANK}")
        self.dtype, self.shape = dtype, shape
        # A stride that never moves is 0, so that equal layouts have equal bytes.
        self.strides = tuple(
            stride if size > 1 and 0 not in shape else 0
            for size, stride in zip(shape, strides, strict=True)
        )
        self.packed = bytes(_c.Layout(code, len(shape), shape, self.strides, _c.LAYOUT_STRIDED))
        last = sum((size - 1) * stride for size, stride in zip(shape, self.strides, strict=True))
        self.span_bytes = 0 if 0 in shape else (last + 1) * dtype.itemsize

    def as_struct(self) -> _c.Layout:
        return _c.Layout.from_buffer_copy(self.packed)


def dense_layout(dtype: np.dtype[Any], shape: tuple[int, ...]) -> Layout:
    strides, stride = [], 1
    for size in reversed(shape):
        strides.append(stride)
        stride *= size
    return Layout(dtype, shape, tuple(reversed(strides)))


@lru_cache(maxsize=256)
def _layout_in_bytes(
    dtype: np.dtype[Any], shape: tuple[int, ...], strides: tuple[int, ...]
) -> Layout:
    return Layout(dtype, shape, tuple(stride // (dtype.itemsize or 1) for stride in strides))


def layout_of(array: Array) -> Layout:
    return _layout_in_bytes(array.dtype, array.shape, array.strides)


def as_struct(array: Array) -> _c.Array:
    return _c.Array(layout_of(array).as_struct(), array.ctypes.data)


class PaddedIndices(np.ndarray[Any, np.dtype[Any]]):
    """Indices in which -1 marks a place that has none. A gather gives zeros for those places."""

    __array_priority__ = 1.0  # so that np.concatenate and np.stack keep the type

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return np.asarray(array)[()]  # what is computed from them is the caller's own


def with_padding_marked(indices: Array) -> Array:
    # A copy owns its data, so a plain view of it can be traced back.
    has_padding = indices.size and (indices.item(-1) < 0 or indices.item(indices.argmin()) < 0)
    return indices.view(PaddedIndices).copy() if has_padding else indices


def is_padded(array: object) -> bool:
    while type(array) is np.ndarray:
        array = array.base
    return isinstance(array, PaddedIndices)


def dense(array: Array) -> Array:
    return marked_like(array, np.asarray(array, order="C"))


def new_array(shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    try:
        return np.empty(shape, dtype)
    except MemoryError as error:
        raise OutOfHostMemoryError(str(error)) from None


def marked_like(original: Array, copy: Array) -> Array:
    return copy.view(PaddedIndices) if is_padded(original) else copy


def with_legal_strides(array: Array) -> Array:
    """The array itself, unless the library cannot take its strides or its byte order."""
    if not array.dtype.isnative:
        return array.astype(array.dtype.newbyteorder("="), order="C")
    if all(stride >= 0 and stride % (array.itemsize or 1) == 0 for stride in array.strides):
        return array
    return marked_like(array, array.copy(order="C"))


def ready_to_upload(array: Array) -> Array:
    """Likewise, or its span is mostly gaps."""
    array = with_legal_strides(array)
    if layout_of(array).span_bytes <= 2 * array.nbytes:
        return array
    return marked_like(array, array.copy(order="C"))
