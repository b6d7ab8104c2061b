"""Top-k over more data than a device holds."""

import ctypes
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike

from . import _c
from ._arrays import Array, as_struct, dense_layout, dtype_named, ready_to_upload
from ._conversions import is_untyped, view_on_host
from ._devices import Device, device_for_arrays
from ._errors import InvalidError
from ._operations import TOPK, Input, Where
from ._results import Outputs, named
from ._tensors import Tensor
from ._threads import Owner


class RunningTopK(Owner):
    """Keeps the best `k` of pieces that come one by one, as if they were joined along the axis.

    The device holds one piece and the best so far. Indices are int64 unless `index_dtype` is int32.

    >>> best = tamis.RunningTopK(10)
    >>> for batch in batches:
    ...     best.feed(batch)
    >>> values, indices = best.result()
    """

    def __init__(
        self,
        k: int,
        axis: int = -1,
        *,
        largest: bool = True,
        order: Literal["numeric", "total"] = "numeric",
        first_index: int = 0,
        index_dtype: DTypeLike = "i64",
        device: Where = None,
    ) -> None:
        self._handle = ctypes.c_void_p()
        index_dtype = "i64" if index_dtype is None else index_dtype
        self._description = TOPK.describe(locals())
        self._index_dtype = dtype_named(str(TOPK.attributes["index_dtype"].as_json(index_dtype)))
        self._axis = axis
        self._piece: tuple[np.dtype[Any], tuple[int, ...]] | None = None
        self._follows_tensors = device is None
        self._start_on(device_for_arrays(device))

    def _start_on(self, device: Device) -> None:
        created = ctypes.c_void_p()
        _c.running_topk_create(device._stream, self._description, ctypes.byref(created))
        _c.running_topk_destroy(self._handle)
        self.device, self._handle = device, created

    def _typed(self, piece: Input) -> Array:
        """A list takes the type of the pieces before it, if that holds its values."""
        array = view_on_host(piece)
        if not (self._piece and is_untyped(piece)) or self._piece[0].kind == "V":
            return array
        with np.errstate(all="ignore"):
            alike = array.astype(self._piece[0])
        is_held = (alike.astype(object) == array.astype(object)) | (
            np.isnan(alike) & np.isnan(array)
        )
        return alike if np.all(is_held) else array

    def feed(self, piece: Input) -> None:
        """Takes the next piece. If that fails, the result so far stays as it was."""
        if self._follows_tensors and isinstance(piece, Tensor) and piece.device is not self.device:
            if self._piece:
                piece = piece.numpy()
            else:
                self._start_on(piece.device)
        with self.device._lock:
            if isinstance(piece, Tensor):
                piece._require_sound()
                _c.running_topk_feed_tensor(self._handle, piece._packed)
            else:
                piece = ready_to_upload(self._typed(piece))
                _c.running_topk_feed(self._handle, ctypes.byref(as_struct(piece)))
            self._piece = piece.dtype, piece.shape

    def result(self) -> Outputs:
        """`(values, indices)` so far, as NumPy arrays: `k` on the axis, or all if fewer came."""
        with self.device._lock:
            if not self._piece:
                raise InvalidError("topk: no piece has been fed")
            dtype, shape = self._piece[0], list(self._piece[1])
            shape[self._axis] = _c.running_topk_count(self._handle)
            arrays = np.empty(shape, dtype), np.empty(shape, self._index_dtype)
            _c.running_topk_read(self._handle, *[ctypes.byref(as_struct(each)) for each in arrays])
        return named(("values", "indices"), arrays)

    def _free(self) -> None:
        _c.running_topk_destroy(self._handle)


def streaming_topk(
    x: Input,
    k: int,
    axis: int = -1,
    *,
    largest: bool = True,
    order: Literal["numeric", "total"] = "numeric",
    first_index: int = 0,
    index_dtype: DTypeLike = "i64",
    piece_bytes: int = 32 << 20,
    device: Where = None,
) -> Outputs:
    """`topk` of an array that need not fit the device, or memory: it is read once, in pieces.

    A piece has about `piece_bytes`, or `k` elements if that is more.

    >>> values, indices = tamis.streaming_topk(np.load("scores.npy", mmap_mode="r"), 100)
    """

    def start() -> RunningTopK:
        return RunningTopK(
            k,
            axis,
            largest=largest,
            order=order,
            first_index=first_index,
            index_dtype=index_dtype,
            device=device,
        )

    def select(rows: Array) -> Outputs:
        length = rows.shape[axis]
        slice_bytes = rows.nbytes // max(length, 1)
        others = [other for other in range(rows.ndim) if other != axis and rows.shape[other] > 1]
        # Rows are shared out until a piece has room for k of each, and reads long runs of the file.
        outer = [other for other in others if rows.strides[other] > rows.strides[axis]]
        if rows.nbytes > piece_bytes and (outer or (others and slice_bytes * k > piece_bytes)):
            cut = max(others, key=rows.strides.__getitem__)
            halves = [select(half) for half in np.array_split(rows, 2, cut)]
            joined = [np.concatenate(parts, cut) for parts in zip(*halves, strict=True)]
            return named(("values", "indices"), joined)
        best, step = start(), max(piece_bytes // max(slice_bytes, 1), k, 1)
        for first in range(0, max(length, 1), step):
            best.feed(rows[(slice(None),) * axis + (slice(first, first + step),)])
        return best.result()

    x = view_on_host(x)
    whole = dense_layout(x.dtype.newbyteorder("="), x.shape)
    _c.infer(TOPK.code, start()._description, whole.packed, 1, (_c.Layout * 8)(), 8)
    axis %= x.ndim
    return select(x)
