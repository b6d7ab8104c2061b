"""Arrays on the host, and their layouts as the library sees them."""

import ctypes
import sys
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _c
from ._errors import InvalidError

Array = NDArray[Any]

# NumPy has no bf16. As in .npy files, a two-byte void stands for it.
BFLOAT16 = np.dtype("V2")
_BY_NAME = {"f32": "f4", "f16": "f2", "bf16": "V2", "f64": "f8", "i8": "i1", "u8": "u1"}
_BY_NAME |= {"i32": "i4", "u32": "u4", "i64": "i8"}
DTYPES = {
    code: np.dtype(_BY_NAME[name]) for code, name in enumerate(_c.names(_c.dtype_name, 1), start=1)
}
_CODES = {dtype: code for code, dtype in DTYPES.items()}


class Layout:
    """A type, a shape, and strides in elements. `packed` is the same as a tamis_layout."""

    __slots__ = ("dtype", "packed", "shape", "span_bytes", "strides")

    def __init__(
        self, dtype: np.dtype[Any], shape: tuple[int, ...], strides: tuple[int, ...]
    ) -> None:
        code = _CODES.get(BFLOAT16 if dtype.name == "bfloat16" else dtype)
        if code is None:
            raise InvalidError(f"the type {dtype} is none of {', '.join(_BY_NAME)}")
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
    return indices.view(PaddedIndices).copy() if indices.min(initial=0) < 0 else indices


def is_padded(array: object) -> bool:
    while type(array) is np.ndarray:
        array = array.base
    return isinstance(array, PaddedIndices)


def as_float32(numbers: Any) -> Array:
    """NumPy's conversion, but for denormals, which the thread may have been set to flush."""
    exact, rounded = np.asarray(numbers, np.float64), np.array(numbers, np.float32)
    is_tiny = np.abs(exact) < 2.0**-126
    signs = np.signbit(exact[is_tiny]).astype(np.uint32) << 31
    units = np.rint(np.abs(exact[is_tiny]) * 2.0**149).astype(np.uint32)
    rounded.view(np.uint32)[is_tiny] = signs | units
    return rounded


def refuse_traced(tensor: Any) -> None:
    """PyTorch cannot see into the library, so a trace would keep the result as a constant."""
    torch = sys.modules.get("torch")
    if not torch or not isinstance(tensor, torch.Tensor):
        return
    proxies = sys.modules.get("torch.fx.experimental.proxy_tensor")
    if (
        torch.jit.is_tracing()
        or isinstance(tensor, torch._subclasses.FakeTensor)
        or torch._is_functional_tensor(tensor)
        or (proxies and proxies.get_proxy_mode())
    ):
        raise InvalidError(
            "tamis cannot be traced or exported, as its result would become a constant: use "
            "PyTorch's own operation in that graph, or call tamis outside it"
        )
    if torch.autograd.forward_ad.unpack_dual(tensor).tangent is not None:
        raise InvalidError("tamis is for inference, and has no forward gradients")


class _DLTensorStart(ctypes.Structure):
    _fields_ = (("data", ctypes.c_void_p), ("place", ctypes.c_int32 * 3), ("code", ctypes.c_uint8))


_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class _Exported:
    """A DLPack tensor, with bf16 relabelled as u16 so that NumPy takes it."""

    CPU, PINNED = 1, 3
    UNSIGNED, BFLOAT = 1, 4

    def __init__(self, tensor: Any) -> None:
        refuse_traced(tensor)
        if tensor.__dlpack_device__()[0] not in (self.CPU, self.PINNED):
            raise InvalidError("a DLPack tensor is on another device: copy it to the CPU first")
        if hasattr(tensor, "resolve_neg"):  # PyTorch negates lazily, which DLPack cannot say
            tensor = tensor.resolve_neg()
        try:
            self.capsule = tensor.__dlpack__()
        except BufferError:  # as for a read-only tensor, which only the later protocol can export
            self.capsule, self.is_bfloat16 = tensor.__dlpack__(max_version=(1, 0)), False
            return
        start = _DLTensorStart.from_address(_capsule_pointer(self.capsule, b"dltensor"))
        self.is_bfloat16 = start.code == self.BFLOAT
        if self.is_bfloat16:
            start.code = self.UNSIGNED

    def __dlpack__(self, **_: object) -> Any:
        return self.capsule

    def __dlpack_device__(self) -> tuple[int, int]:
        return self.CPU, 0


def view_on_host(value: Any, plain_dtype: DTypeLike | None = None) -> Array:
    """A NumPy view of an array. Python's own numbers and lists get `plain_dtype`."""
    if isinstance(value, np.ma.MaskedArray) and np.ma.is_masked(value):
        raise InvalidError("an array has masked elements: fill them first")
    if isinstance(value, np.ndarray):
        return _marked_like(value, np.asarray(value))
    if hasattr(value, "__dlpack__"):
        exported = _Exported(value)
        array = np.from_dlpack(exported)
        return array.view(BFLOAT16) if exported.is_bfloat16 else array
    if hasattr(value, "__array__"):
        array = np.asanyarray(value)
        return _marked_like(array, np.asarray(array))
    array = as_float32(value) if plain_dtype is np.float32 else np.asarray(value, plain_dtype)
    # An empty list has no type, and is most often indices.
    return array.astype(np.int64) if plain_dtype is None and array.size == 0 else array


def dense(array: Array) -> Array:
    return _marked_like(array, np.asarray(array, order="C"))


def _marked_like(original: Array, copy: Array) -> Array:
    return copy.view(PaddedIndices) if is_padded(original) else copy


def ready_to_upload(array: Array) -> Array:
    """The array itself, unless the library cannot take its strides, or its span is mostly gaps."""
    if not array.dtype.isnative:
        return array.astype(array.dtype.newbyteorder("="), order="C")
    is_legal = all(stride >= 0 and stride % (array.itemsize or 1) == 0 for stride in array.strides)
    if is_legal and layout_of(array).span_bytes <= 2 * array.nbytes:
        return array
    return _marked_like(array, array.copy(order="C"))
