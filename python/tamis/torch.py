"""Stand-ins for functions of PyTorch and torchvision, on CPU tensors.

Each has its original's arguments, and `device` for the tamis device that does the work. They have
gradients, and can be compiled, exported and traced. Results are the same, but that the lowest index
wins a tie, the first NaN wins a window, and a window of only padding has the index -1.
"""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any

import torch
from torch import Tensor

from ._errors import InvalidError, OutOfRangeError
from ._operations import Where
from ._torch_calls import as_sizes, call, into
from ._torch_pools import (
    adaptive_avg_pool1d,
    adaptive_avg_pool2d,
    adaptive_avg_pool3d,
    adaptive_max_pool1d,
    adaptive_max_pool2d,
    adaptive_max_pool3d,
    avg_pool1d,
    avg_pool2d,
    avg_pool3d,
    max_pool1d,
    max_pool2d,
    max_pool3d,
    max_unpool1d,
    max_unpool2d,
    max_unpool3d,
)
from ._torch_swap import Swap

__all__ = [
    "adaptive_avg_pool1d", "adaptive_avg_pool2d", "adaptive_avg_pool3d", "adaptive_max_pool1d",
    "adaptive_max_pool2d", "adaptive_max_pool3d", "avg_pool1d", "avg_pool2d", "avg_pool3d",
    "batched_nms", "gather", "in_torchvision", "index_select", "max_pool1d", "max_pool2d",
    "max_pool3d", "max_unpool1d", "max_unpool2d", "max_unpool3d", "nms", "roi_align", "sort",
    "topk",
]  # fmt: skip


def _dim_of(x: Tensor, dim: int | None, axis: int | None) -> int:
    given = axis if axis is not None else -1 if dim is None else dim
    if not -max(x.ndim, 1) <= given < max(x.ndim, 1):
        raise OutOfRangeError(f"dim is {given}, but the input has {x.ndim} axes")
    return given


def _select(input: Tensor, k: int, dim: int, largest: bool, device: Where) -> list[Tensor]:
    if input.ndim:
        return list(call("topk", input, k, dim, bool(largest), device=device))
    return [each[0] for each in call("topk", input[None], k or 1, 0, True, device=device)]


def _delivered(out: Sequence[Tensor] | None, results: list[Tensor]) -> tuple[Tensor, Tensor]:
    return (
        (results[0], results[1])
        if out is None
        else (into(out[0], results[0]), into(out[1], results[1]))
    )


def topk(
    input: Tensor,
    k: int,
    dim: int | None = -1,
    largest: bool = True,
    sorted: bool = True,
    *,
    axis: int | None = None,
    out: Sequence[Tensor] | None = None,
    device: Where = None,
) -> Any:
    """`torch.topk`. The result is always sorted."""
    return torch.return_types.topk(
        _delivered(out, _select(input, k, _dim_of(input, dim, axis), largest, device))
    )


def sort(
    input: Tensor,
    dim: int = -1,
    descending: bool = False,
    stable: bool | None = False,
    *,
    axis: int | None = None,
    out: Sequence[Tensor] | None = None,
    device: Where = None,
) -> Any:
    """`torch.sort`. It is always stable."""
    dim = _dim_of(input, dim, axis)
    results = _select(input, input.shape[dim] if input.ndim else 1, dim, descending, device)
    if not input.is_contiguous():
        results = [torch.empty_like(input, dtype=each.dtype).copy_(each) for each in results]
    return torch.return_types.sort(_delivered(out, results))


def _pick(name: str, input: Tensor, index: Tensor, dim: int, device: Where) -> Tensor:
    if index.dtype not in (torch.int32, torch.int64) and index.numel() > 0:
        raise InvalidError(f"index is {index.dtype}, but must be int32 or int64")
    return call(name, input if input.ndim else input[None], index, dim, device=device)


def gather(
    input: Tensor,
    dim: int | None = None,
    index: Any = None,
    *,
    axis: int | None = None,
    sparse_grad: bool = False,
    out: Tensor | None = None,
    device: Where = None,
) -> Tensor:
    """`torch.gather`. Its gradient is always dense."""
    if index is None or (dim is None and axis is None):
        raise TypeError("gather needs a dim and an index")
    rank = max(input.ndim, 1)
    is_plain = index.ndim > 0 and (index.ndim == rank or index.numel() > 0)
    indices = index if is_plain else index.reshape([index.numel()] * (1 if index.numel() else rank))
    y = _pick("gather", input, indices, _dim_of(input, dim, axis), device)
    y = y if is_plain else y.reshape(index.shape)
    return y if out is None else into(out, y)


def index_select(
    input: Tensor,
    dim: int | None = None,
    index: Any = None,
    *,
    axis: int | None = None,
    out: Tensor | None = None,
    device: Where = None,
) -> Tensor:
    """`torch.index_select`."""
    if index is None or (dim is None and axis is None):
        raise TypeError("index_select needs a dim and an index")
    if index.ndim > 1:
        raise OutOfRangeError(f"index has {index.ndim} axes, but must be a vector")
    y = _pick("index_select", input, index.reshape(-1), _dim_of(input, dim, axis), device)
    y = y if input.ndim else y.reshape(())
    return y if out is None else into(out, y)


def nms(boxes: Tensor, scores: Tensor, iou_threshold: float, *, device: Where = None) -> Tensor:
    """`torchvision.ops.nms`."""
    return call("nms", boxes.detach(), scores.detach(), None, float(iou_threshold), device=device)


def batched_nms(
    boxes: Tensor, scores: Tensor, idxs: Tensor, iou_threshold: float, *, device: Where = None
) -> Tensor:
    """`torchvision.ops.batched_nms`, which keeps categories apart without moving any box."""
    return call(
        "nms", boxes.detach(), scores.detach(), idxs.detach(), float(iou_threshold), device=device
    )


def roi_align(
    input: Tensor,
    boxes: Tensor | Sequence[Tensor],
    output_size: int | Sequence[int],
    spatial_scale: float = 1.0,
    sampling_ratio: int = -1,
    aligned: bool = False,
    *,
    device: Where = None,
) -> Tensor:
    """`torchvision.ops.roi_align`, to within f32's rounding. Its gradient needs torchvision."""
    if isinstance(boxes, Sequence):
        boxes = torch.cat(
            [torch.nn.functional.pad(each, (1, 0), value=image) for image, each in enumerate(boxes)]
        )
    if input.ndim != 4 or boxes.ndim != 2 or boxes.shape[1] != 5 or not input.is_floating_point():
        raise InvalidError(
            "roi_align takes floats [B, C, H, W], and boxes [K, 5] or a list of [K, 4]"
        )
    settings = (
        as_sizes("output_size", output_size, 2),
        float(spatial_scale),
        sampling_ratio,
        bool(aligned),
    )
    return call("roi_align", input, boxes.detach(), *settings, device=device)


def _align(
    x: Tensor, rois: Tensor, scale: float, height: int, width: int, *rest: Any, device: Where
) -> Tensor:
    return roi_align(x, rois, (height, width), scale, *rest, device=device)


_swap = Swap({"nms": nms, "roi_align": _align}, batched_nms)


def in_torchvision(device: Where = None) -> AbstractContextManager[None]:
    """Within it, torchvision's `nms`, `batched_nms` and `roi_align` run in tamis, on every thread.

    That holds however a model has imported them. It is for CPU tensors of up to 32 bits.

    >>> with tamis.torch.in_torchvision():
    ...     detections = model(images)
    """
    return _swap.applied(device)
