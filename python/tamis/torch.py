"""Stand-ins for functions of PyTorch and torchvision, for inference on CPU tensors.

Each has its original's arguments, and `device` for the tamis device that does the work. Results
are the same, but that the lowest index wins a tie, the first NaN wins a window, and a window of
only padding has the index -1.
"""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, ParamSpec, TypeVar

import numpy as np
import torch
from torch._prims_common import suggest_memory_format

from . import _operations as ops
from ._arrays import BFLOAT16, Array
from ._dlpack import refuse_traced
from ._errors import InvalidError
from ._operations import Where

__all__ = ["avg_pool2d", "batched_nms", "gather", "max_pool2d", "nms", "topk"]

_WORDS = {1: torch.uint8, 2: torch.float16, 4: torch.int32, 8: torch.int64}


_P = ParamSpec("_P")
_Result = TypeVar("_Result")


def _untraced(function: Callable[_P, _Result]) -> Callable[_P, _Result]:
    """torch.compile runs the call outside its graphs. Other tracers cannot, so they are refused."""

    @wraps(function)
    def checked(*args: _P.args, **kwargs: _P.kwargs) -> _Result:
        for argument in (*args, *kwargs.values()):
            refuse_traced(argument)
        return function(*args, **kwargs)

    uncompiled: Callable[_P, _Result] = torch.compiler.disable(checked)
    return uncompiled


class _NoGradient(torch.autograd.Function):  # type: ignore[misc]
    """Lets a model run outside no_grad(), and makes training fail rather than learn wrongly."""

    @staticmethod
    def forward(ctx: Any, source: torch.Tensor, result: torch.Tensor) -> torch.Tensor:
        return result.clone()

    @staticmethod
    def backward(ctx: Any, *gradients: torch.Tensor) -> None:
        raise RuntimeError("tamis.torch is for inference, and has no gradients")


def _tensor(array: Array) -> torch.Tensor:
    if array.dtype == BFLOAT16:
        return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(array)


def _result(source: torch.Tensor, result: torch.Tensor) -> torch.Tensor:
    needs_gradient = source.requires_grad and torch.is_grad_enabled()
    return _NoGradient.apply(source, result) if needs_gradient else result


def _into(out: torch.Tensor, result: torch.Tensor) -> torch.Tensor:
    if out.dtype != result.dtype:
        raise InvalidError(f"out is {out.dtype}, but must be {result.dtype}")
    return out.resize_(result.shape).copy_(result)


@_untraced
def topk(
    input: torch.Tensor,
    k: int,
    dim: int | None = -1,
    largest: bool = True,
    sorted: bool = True,
    *,
    out: Sequence[torch.Tensor] | None = None,
    device: Where = None,
) -> Any:
    """`torch.topk`. The result is always sorted."""
    x, axis = torch.atleast_1d(input.detach()), -1 if dim is None else dim
    best = ops.topk(
        x, k if input.ndim else max(k, 1), axis, largest=largest, index_dtype="i64", device=device
    )
    values, indices = (_tensor(array if input.ndim else array.reshape(())) for array in best)
    values = _result(input, values)
    if out is not None:
        values, indices = _into(out[0], values), _into(out[1], indices)
    return torch.return_types.topk((values, indices))


@_untraced
def gather(
    input: torch.Tensor,
    dim: int,
    index: torch.Tensor,
    *,
    sparse_grad: bool = False,
    out: torch.Tensor | None = None,
    device: Where = None,
) -> torch.Tensor:
    """`torch.gather`."""
    # Only bits are copied, so any type of the same size will do.
    x = torch.atleast_1d(input.detach().resolve_conj().resolve_neg())
    x = x.view(_WORDS.get(input.element_size(), input.dtype))
    indices = torch.atleast_1d(index) if index.numel() else index.reshape([0] * x.ndim)
    y = ops.gather_elements(x, indices, dim, wrap_negative=False, device=device)
    result = _result(input, _tensor(y).view(input.dtype).reshape(index.shape))
    return result if out is None else _into(out, result)


def _pair(size: int | Sequence[int]) -> Any:
    sizes = tuple(size) if isinstance(size, Sequence) else (size,)
    return sizes * 2 if len(sizes) == 1 else sizes


def _pool(function: Any, input: torch.Tensor, **attributes: Any) -> list[torch.Tensor]:
    """Gives the memory format that PyTorch would, and keeps the input's lack of a batch axis."""
    if input.ndim not in (3, 4):
        raise InvalidError(f"input has {input.ndim} axes, but must have 3 or 4")
    x = input.detach() if input.ndim == 4 else input.detach()[None]
    is_last = input.ndim == 4 and suggest_memory_format(x) == torch.channels_last
    if is_last:
        x, attributes["layout"] = x.permute(0, 2, 3, 1), "channels_last"
    pooled = function(x, **attributes)
    outputs = [_tensor(array) for array in (pooled if isinstance(pooled, tuple) else [pooled])]
    outputs = [output.permute(0, 3, 1, 2) if is_last else output for output in outputs]
    return [output if input.ndim == 4 else output[0] for output in outputs]


def _windows(kernel_size: Any, stride: Any, padding: Any) -> dict[str, Any]:
    kernel, pads = _pair(kernel_size), _pair(padding)
    if any(2 * pad > size for pad, size in zip(pads, kernel, strict=False)):
        raise InvalidError(f"padding is {padding}, but must be at most half of {kernel_size}")
    strides = kernel if stride is None else _pair(stride) or kernel
    return {"kernel": kernel, "strides": strides, "pads_begin": pads, "pads_end": pads}


@_untraced
def max_pool2d(
    input: torch.Tensor,
    kernel_size: int | Sequence[int],
    stride: int | Sequence[int] | None = None,
    padding: int | Sequence[int] = 0,
    dilation: int | Sequence[int] = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
    *,
    device: Where = None,
) -> Any:
    """`torch.nn.functional.max_pool2d`."""
    attributes = _windows(kernel_size, stride, padding) | {"dilations": _pair(dilation)}
    if return_indices:
        attributes |= {"indices": "plane", "index_dtype": "i64"}
    y, *indices = _pool(ops.max_pool, input, ceil_mode=ceil_mode, device=device, **attributes)
    return (_result(input, y), *indices) if return_indices else _result(input, y)


@_untraced
def avg_pool2d(
    input: torch.Tensor,
    kernel_size: int | Sequence[int],
    stride: int | Sequence[int] | None = None,
    padding: int | Sequence[int] = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int | None = None,
    *,
    device: Where = None,
) -> torch.Tensor:
    """`torch.nn.functional.avg_pool2d`, to within rounding."""
    if not input.is_floating_point():  # PyTorch would truncate
        raise InvalidError(f"input is {input.dtype}, but must be of a floating-point type")
    windows = _windows(kernel_size, stride, padding) | {"ceil_mode": ceil_mode, "device": device}
    if divisor_override is None:
        (y,) = _pool(ops.avg_pool, input, count_include_pad=count_include_pad, **windows)
        return _result(input, y)
    if divisor_override == 0:
        raise InvalidError("divisor_override is 0")
    # The library has no sums, but an average of input cells times their number is one.
    x = input.float() if input.dtype in (torch.float16, torch.bfloat16) else input
    (y,) = _pool(ops.avg_pool, x, count_include_pad=False, **windows)
    cells = torch.outer(*(_cells_in_windows(input, y, windows, axis) for axis in (-2, -1)))
    return _result(input, (y.double() * cells / divisor_override).to(input.dtype))


def _cells_in_windows(x: torch.Tensor, y: torch.Tensor, windows: Any, axis: int) -> torch.Tensor:
    starts = torch.arange(y.shape[axis]) * windows["strides"][axis] - windows["pads_begin"][axis]
    return (starts + windows["kernel"][axis]).clamp(max=x.shape[axis]) - starts.clamp(min=0)


def _suppress(
    boxes: torch.Tensor, scores: torch.Tensor, iou_threshold: float, **attributes: Any
) -> torch.Tensor:
    if boxes.numel() == 0:
        return torch.empty(0, dtype=torch.int64)
    if boxes.ndim != 2 or boxes.shape[1] != 4:
        raise InvalidError(f"boxes has shape {list(boxes.shape)}, but must be [N, 4]")
    # For torchvision, a box with its corners swapped meets no other, and a NaN is the best score.
    boxes = boxes.masked_fill((boxes[:, 2:] < boxes[:, :2]).any(1, keepdim=True), 0)
    if scores.isnan().any():
        scores = -scores.argsort(descending=True, stable=True).argsort().float()
    # An f32 IoU is above a double exactly when it is above the f32 at or below that double.
    limit = min(float(iou_threshold), 1)
    if boxes.dtype != torch.float64 and float(np.float32(limit)) > limit:
        limit = float(np.nextafter(np.float32(limit), np.float32(-1)))
    return _tensor(ops.nms(boxes, scores, limit, index_dtype="i64", **attributes))


@_untraced
def nms(
    boxes: torch.Tensor, scores: torch.Tensor, iou_threshold: float, *, device: Where = None
) -> torch.Tensor:
    """`torchvision.ops.nms`."""
    return _suppress(boxes, scores, iou_threshold, device=device)


@_untraced
def batched_nms(
    boxes: torch.Tensor,
    scores: torch.Tensor,
    idxs: torch.Tensor,
    iou_threshold: float,
    *,
    device: Where = None,
) -> torch.Tensor:
    """`torchvision.ops.batched_nms`, which keeps categories apart without moving any box."""
    is_index = idxs.dtype in (torch.int32, torch.int64)
    groups = idxs if is_index else torch.unique(idxs.detach(), return_inverse=True)[1]
    return _suppress(boxes, scores, iou_threshold, groups=groups, device=device)
