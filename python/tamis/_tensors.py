"""Tensors in a device's memory."""

import math
import operator
import struct
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from . import _c
from ._arrays import (
    Array,
    Layout,
    dense,
    dense_layout,
    is_padded,
    layout_of,
    new_array,
    ready_to_upload,
    with_padding_marked,
)
from ._conversions import view_on_host
from ._devices import Device, DeviceInfo, get_device
from ._dlpack import ON_CPU, to_dlpack
from ._errors import InvalidError, OutOfRangeError
from ._threads import Owner

# The two fields of a tamis_tensor after its layout, padded as C pads them.
pack_offset = struct.Struct("Q").pack
_pack_buffer = struct.Struct("P0Q").pack


class Buffer(Owner):
    __slots__ = ("device", "handle", "packed", "size")

    def __init__(self, device: Device, size: int) -> None:
        self.device, self.size, self.handle = device, size, 0
        self.handle = device._buffers.take(size)
        self.packed = _pack_buffer(self.handle)

    def _free(self) -> None:
        if self.handle:
            self.device._buffers.give_back(self.handle, self.size)


class Tensor:
    """An array on a device, which never changes. `to_device` makes one.

    An operation that is given one returns these too, at once, while the device works.
    Indexing with numbers and slices, `transpose` and `reshape` give views, and copy nothing.
    """

    __slots__ = ("_buffer", "_is_padded", "_layout", "_offset", "_packed")

    def __init__(self, buffer: Buffer, layout: Layout, offset: int, is_padded: bool) -> None:
        self._buffer, self._layout, self._is_padded = buffer, layout, is_padded
        self._offset = offset if layout.span_bytes else 0
        self._packed = layout.packed + pack_offset(self._offset) + buffer.packed  # a tamis_tensor

    @property
    def shape(self) -> tuple[int, ...]:
        """The size of each axis."""
        return self._layout.shape

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self._layout.shape)

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of the elements."""
        return self._layout.dtype

    @property
    def device(self) -> Device:
        """The device that holds it."""
        return self._buffer.device

    def _require_sound(self) -> None:
        """A gather spoils all of its output or none of it, so one element tells."""
        if 0 not in self.shape:
            self._view((), (), 0).numpy()

    def _download(self, dense_array: Array) -> None:
        device = self._buffer.device
        try:
            with device._copy_lock:
                _c.tensor_download_dense(self._packed, device._copies, dense_array.ctypes.data)
        except OutOfRangeError:
            with suppress(OutOfRangeError):  # so that a later wait does not repeat it
                device.wait()
            raise

    def numpy(self) -> Array:
        """Waits for the work that made the tensor, and copies it to the host.

        Raises `OutOfRangeError` if it stems from a gather that met a bad index.
        """
        array = new_array(self.shape, self.dtype)
        self._download(array)
        return with_padding_marked(array) if self._is_padded else array

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise ValueError("a tensor on a device cannot become an array without a copy")
        return np.asanyarray(self.numpy(), dtype)

    def __dlpack__(self, *, dl_device: Any = None, copy: bool | None = None, **_: object) -> Any:
        """A copy on the host, as a tensor never changes."""
        if copy is False or dl_device not in (None, ON_CPU):
            raise BufferError("a tamis.Tensor is exported only as a copy on the CPU")
        return to_dlpack(self.numpy())

    def __dlpack_device__(self) -> tuple[int, int]:
        return ON_CPU

    def transpose(self, *axes: Any) -> "Tensor":
        """A view with the axes in this order, or with none given, reversed."""
        order = np.empty(range(self.ndim)).transpose(*axes).shape
        shape = tuple(self.shape[axis] for axis in order)
        return self._view(shape, tuple(self._layout.strides[axis] for axis in order), 0)

    def reshape(self, *shape: Any) -> "Tensor":
        """A view with another shape, in which one size may be -1."""
        sizes = np.broadcast_to(0, math.prod(self.shape)).reshape(*shape).shape
        if self._layout.packed == dense_layout(self.dtype, self.shape).packed or 0 in sizes:
            return Tensor(
                self._buffer, dense_layout(self.dtype, sizes), self._offset, self._is_padded
            )
        return self._view(sizes, _strides_for(sizes, self.shape, self._layout.strides), 0)

    def __getitem__(self, index: Any) -> "Tensor":
        items = list(index) if isinstance(index, tuple) else [index]
        if not all(map(_is_basic, items)):
            raise InvalidError("a view takes numbers, forward slices, None and ...: use a gather")
        # NumPy judges the index, on an array of this shape that has no data.
        shape = np.broadcast_to(0, self.shape)[tuple(items)].shape
        at = items.index(...) if ... in items else len(items)
        taken = sum(item is not None and item is not ... for item in items)
        items[at : at + 1] = [slice(None)] * (self.ndim - taken)

        axes = zip(self.shape, self._layout.strides, strict=True)
        strides, offset = [], 0
        for item in items:
            size, stride = (1, 0) if item is None else next(axes)
            picked = range(size)[slice(None) if item is None else item]
            offset += stride * (picked.start if isinstance(picked, range) else picked)
            strides += [stride * picked.step] if isinstance(picked, range) else []
        return self._view(shape, tuple(strides), offset)

    def _view(self, shape: tuple[int, ...], strides: tuple[int, ...], offset: int) -> "Tensor":
        layout = Layout(self.dtype, shape, strides)
        return Tensor(self._buffer, layout, self._offset + offset, self._is_padded)

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("a tensor with no axes has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator["Tensor"]:
        return (self[index] for index in range(len(self)))

    # These read the values, and so wait.

    def __eq__(self, other: object) -> Any:
        return self.numpy() == other

    def __ne__(self, other: object) -> Any:
        return self.numpy() != other

    def __bool__(self) -> bool:
        return bool(self.numpy())

    def __int__(self) -> int:
        return int(self.numpy().item())

    def __float__(self) -> float:
        return float(self.numpy().item())

    def __index__(self) -> int:
        if self.shape:  # NumPy tries this before it tries __array__
            raise TypeError("only a tensor with no axes can stand for a number")
        return operator.index(self.numpy().item())

    def __copy__(self) -> "Tensor":
        return self

    def __deepcopy__(self, memo: object) -> "Tensor":
        return self

    def __repr__(self) -> str:
        return f"<tamis.Tensor {self.dtype} {self.shape} on {self.device.info.id}>"


def _strides_for(
    sizes: tuple[int, ...], shape: tuple[int, ...], strides: tuple[int, ...]
) -> tuple[int, ...]:
    """Joins the axes that run on into each other, and cuts those runs into `sizes`."""
    runs: list[tuple[int, int]] = []
    for size, stride in zip(shape, strides, strict=True):
        if size > 1:
            joins = runs and runs[-1][1] == size * stride
            runs.append((size * runs.pop()[0] if joins else size, stride))
    found, left, stride = [], 1, 1
    for size in reversed(sizes):
        if left == 1 and runs:
            left, stride = runs.pop()
        if left % size:
            raise InvalidError(
                f"no view of this one has the shape {sizes}: reshape before taking it"
            )
        found.append(stride)
        left, stride = left // size, stride * size
    return tuple(reversed(found))


def _is_basic(item: object) -> bool:
    if isinstance(item, slice):
        return item.step is None or operator.index(item.step) > 0
    return item is None or item is ... or type(item) is int or isinstance(item, np.integer)


def upload(array: Array, device: Device) -> Tensor:
    """For an array that is `ready_to_upload`."""
    layout = layout_of(array)
    buffer = Buffer(device, layout.span_bytes)
    with device._copy_lock:
        _c.buffer_write(buffer.handle, device._copies, 0, array.ctypes.data, layout.span_bytes)
    return Tensor(buffer, layout, 0, is_padded(array))


def to_device(x: Any, device: str | Device | DeviceInfo | None = None) -> Tensor:
    """Copies a NumPy array or a DLPack tensor to a device, where it is dense.

    A `Tensor` is returned as it is, unless `device` names another.
    """
    if isinstance(x, Tensor) and (device is None or get_device(device) is x.device):
        return x
    array = x.numpy() if isinstance(x, Tensor) else view_on_host(x)
    return upload(dense(ready_to_upload(array)), get_device(device))
