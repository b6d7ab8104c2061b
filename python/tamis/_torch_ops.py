"""The operators torch.ops.tamis: each with its outputs' shapes, its kernel and its gradient.

A kernel fills the tensors that its shape function makes, so the two cannot disagree on a layout.
"""

import re
import weakref
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
import torch
from torch import Tensor
from torch._prims_common import suggest_memory_format

from . import _operations as ops
from ._devices import Device, DeviceInfo
from ._errors import InvalidError, OutOfRangeError
from ._operations import Where

Sizes: TypeAlias = list[int]
Name: TypeAlias = str | None

_WORDS = {1: torch.uint8, 2: torch.int16, 4: torch.int32, 8: torch.int64}
SIZE_PLACES: dict[str, int] = {}  # among an operator's arguments
_library = torch.library.Library("tamis", "DEF")
_opened: "weakref.WeakValueDictionary[str, Device]" = weakref.WeakValueDictionary()


def name_device(device: Where) -> Name:
    """A schema has no room for an object."""
    if isinstance(device, Device):
        _opened[f"opened:{id(device)}"] = device
        return f"opened:{id(device)}"
    return device.id if isinstance(device, DeviceInfo) else device


def _define_for_tracing(name: str, schema: str) -> None:
    """TorchScript's tracer would keep a size as a constant, so this takes it as a tensor."""
    place = SIZE_PLACES[name] = schema[: schema.index("SymInt")].count(",")
    _library.define(re.sub(r"SymInt(\[\])?", "Tensor", schema).replace(name, f"{name}.traced", 1))

    def run(*arguments: Any) -> Any:
        sized = *arguments[:place], arguments[place].tolist(), *arguments[place + 1 :]
        return getattr(torch.ops.tamis, name).default(*sized)

    _library.impl(f"{name}.traced", run, "CompositeImplicitAutograd")


def _define(
    schema: str,
    shapes: Callable[..., Any],
    kernel: Callable[..., Any],
    gradient: Callable[..., Any] | None = None,
) -> None:
    """`gradient` takes that of the first output, any second output, and the arguments."""
    name = schema.partition("(")[0]
    schema = schema.replace(") ->", ", str? device) ->")
    _library.define(schema, tags=[torch.Tag.pt2_compliant_tag])
    if "SymInt" in schema:
        _define_for_tracing(name, schema)

    def run(*arguments: Any) -> Any:
        return kernel(*arguments[:-1], _opened.get(arguments[-1] or "", arguments[-1]))

    def save(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
        tensors = [each for each in inputs if isinstance(each, Tensor)]  # which come first
        ctx.save_for_backward(output[1] if isinstance(output, tuple) else None, *tensors)
        ctx.rest = inputs[len(tensors) :]

    def backward(ctx: Any, grad: Tensor, *_: Any) -> tuple[Tensor | None, ...]:
        assert gradient
        arguments = *ctx.saved_tensors, *ctx.rest
        return gradient(grad, *arguments), *[None] * (len(arguments) - 2)

    _library.impl(name, run, "CPU")
    torch.library.register_fake(
        f"tamis::{name}", lambda *arguments: shapes(*arguments[:-1]), lib=_library
    )
    if gradient:
        torch.library.register_autograd(
            f"tamis::{name}", backward, setup_context=save, lib=_library
        )


# ---- Top-k and gathers ----


def _resized(x: Tensor, dim: int, size: int) -> Sizes:
    shape = list(x.shape)
    shape[dim] = size
    return shape


def _topk_outputs(x: Tensor, k: int, dim: int, *_: Any) -> tuple[Tensor, Tensor]:
    shape = _resized(x, dim, k)
    return x.new_empty(shape), x.new_empty(shape, dtype=torch.int64)


def _topk(x: Tensor, k: int, dim: int, largest: bool, device: Where) -> tuple[Tensor, Tensor]:
    outputs = _topk_outputs(x, min(max(k, 0), x.shape[dim]), dim)
    ops.topk(x, k, dim, largest=largest, index_dtype="i64", out=outputs, device=device)
    return outputs


_define(
    "topk(Tensor x, SymInt k, int dim, bool largest) -> (Tensor, Tensor)",
    _topk_outputs,
    _topk,
    lambda grad, indices, x, k, dim, *_: torch.zeros_like(x).scatter(dim, indices, grad),
)


def _pick(function: Any, x: Tensor, index: Tensor, dim: int, device: Where) -> Tensor:
    """Only bits are copied, so any type of the same size will do."""
    if x.dtype == torch.complex128:
        return torch.complex(
            *(_pick(function, part, index, dim, device) for part in (x.real, x.imag))
        )
    words = x.detach().view(_WORDS[x.element_size()])
    return torch.from_numpy(function(words, index, dim, wrap_negative=False, device=device)).view(
        x.dtype
    )


_define(
    "gather(Tensor x, Tensor index, int dim) -> Tensor",
    lambda x, index, dim: x.new_empty(index.shape),
    lambda *arguments: _pick(ops.gather_elements, *arguments),
    lambda grad, _, x, index, dim, device: torch.zeros_like(x).scatter_add(dim, index.long(), grad),
)
_define(
    "index_select(Tensor x, Tensor index, int dim) -> Tensor",
    lambda x, index, dim: x.new_empty(_resized(x, dim, index.shape[0])),
    lambda *arguments: _pick(ops.gather, *arguments),
    lambda grad, _, x, index, dim, device: torch.zeros_like(x).index_add(dim, index, grad),
)

# ---- Pooling, of a batch with 2 or 3 spatial axes. With no stride, `size` is the output's. ----


def _like_images(x: Tensor, sizes: Sizes, dtype: torch.dtype) -> Tensor:
    return torch.empty(
        (*x.shape[:2], *sizes), dtype=dtype, device=x.device, memory_format=suggest_memory_format(x)
    )


def _call_on_images(
    function: Any, inputs: list[Tensor], outputs: list[Tensor], **keywords: Any
) -> None:
    if not outputs[0].is_contiguous():
        inputs, outputs = ([each.movedim(1, -1) for each in side] for side in (inputs, outputs))
        keywords["layout"] = "channels_last"
    function(*inputs, out=tuple(outputs), **keywords)


def pooled_sizes(
    x: Tensor, size: Sizes, stride: Sizes, padding: Sizes, dilation: Sizes, ceil_mode: bool
) -> Sizes:
    if not stride:
        return size
    sizes = []
    for length, cells, step, pad, gap in zip(
        x.shape[2:], size, stride, padding, dilation, strict=True
    ):
        windows = (
            length + 2 * pad - gap * (cells - 1) - 1 + (step - 1 if ceil_mode else 0)
        ) // step + 1
        sizes.append(
            torch.sym_max(
                torch.sym_min(windows, (length + pad - 1) // step + 1) if ceil_mode else windows, 0
            )
        )
    return sizes


def _windows(
    size: Sizes, stride: Sizes, padding: Sizes, dilation: Sizes, ceil_mode: bool
) -> dict[str, Any]:
    if not stride:
        return {"output_size": size}
    return {
        "kernel": size,
        "strides": stride,
        "dilations": dilation,
        "pads_begin": padding,
        "pads_end": padding,
        "ceil_mode": ceil_mode,
    }


def _max_pool_outputs(x: Tensor, *arguments: Any) -> tuple[Tensor, Tensor]:
    *windows, with_indices = arguments
    sizes = pooled_sizes(x, *windows)
    return _like_images(x, sizes, x.dtype), _like_images(
        x, sizes, torch.int64
    ) if with_indices else x.new_empty(0, dtype=torch.int64)


def _max_pool(x: Tensor, *arguments: Any) -> tuple[Tensor, Tensor]:
    *windows, with_indices, device = arguments
    y, indices = _max_pool_outputs(x, *windows, with_indices)
    keywords = _windows(*windows) | (
        {"indices": "plane", "index_dtype": "i64"} if with_indices else {}
    )
    _call_on_images(
        ops.max_pool, [x], [y, indices] if with_indices else [y], device=device, **keywords
    )
    return y, indices


def _max_pool_gradient(grad: Tensor, indices: Tensor, x: Tensor, *arguments: Any) -> Tensor:
    *windows, with_indices, device = arguments
    if not with_indices:
        indices = torch.ops.tamis.max_pool(x.detach(), *windows, True, device)[1]
    cells, shares = indices.clamp(min=0).flatten(2), grad.masked_fill(indices < 0, 0).flatten(2)
    return x.new_zeros(x.shape).flatten(2).scatter_add(2, cells, shares).view(x.shape)


_WINDOWS = "SymInt[] size, int[] stride, int[] padding, int[] dilation, bool ceil_mode"
_define(
    f"max_pool(Tensor x, {_WINDOWS}, bool with_indices) -> (Tensor, Tensor)",
    _max_pool_outputs,
    _max_pool,
    _max_pool_gradient,
)


def _avg_pool_output(x: Tensor, *arguments: Any) -> Tensor:
    return _like_images(x, pooled_sizes(x, *arguments[:-1]), x.dtype)


def _avg_pool(x: Tensor, *arguments: Any) -> Tensor:
    *windows, counts_padding, device = arguments
    y = _avg_pool_output(x, *windows, counts_padding)
    _call_on_images(
        ops.avg_pool,
        [x],
        [y],
        count_include_pad=counts_padding,
        device=device,
        **_windows(*windows),
    )
    return y


def _avg_pool_gradient(grad: Tensor, _: None, x: Tensor, *arguments: Any) -> Tensor:
    size, stride, padding, _, ceil_mode, counts_padding, _ = arguments
    if not stride:
        return getattr(torch.ops.aten, f"_adaptive_avg_pool{len(size)}d_backward")(grad, x)
    backward = getattr(torch.ops.aten, f"avg_pool{len(size)}d_backward")
    return backward(grad, x, size, stride, padding, ceil_mode, counts_padding, None)


_define(
    f"avg_pool(Tensor x, {_WINDOWS}, bool counts_padding) -> Tensor",
    _avg_pool_output,
    _avg_pool,
    _avg_pool_gradient,
)


def _max_unpool(x: Tensor, indices: Tensor, size: Sizes, device: Where) -> Tensor:
    y = _like_images(x, size, x.dtype)
    _call_on_images(ops.max_unpool, [x, indices], [y], output_size=size, device=device)
    return y


_define(
    "max_unpool(Tensor x, Tensor indices, SymInt[] size) -> Tensor",
    lambda x, indices, size: _like_images(x, size, x.dtype),
    _max_unpool,
    lambda grad, _, x, indices, *rest: (
        grad.flatten(2)
        .gather(2, indices.clamp(min=0).flatten(2))
        .view(x.shape)
        .masked_fill(indices < 0, 0)
    ),
)

# ---- Boxes ----


def _roi_align_output(x: Tensor, rois: Tensor, size: Sizes, *_: Any) -> Tensor:
    return x.new_empty((rois.shape[0], x.shape[1], *size))


def _roi_align(
    x: Tensor, rois: Tensor, size: Sizes, scale: float, ratio: int, aligned: bool, device: Where
) -> Tensor:
    images, y = rois[:, 0].long(), _roi_align_output(x, rois, size)
    if ((images < 0) | (images >= len(x))).any():
        raise OutOfRangeError(f"roi_align: a box's image is not among the {len(x)} of the batch")
    ops.roi_align(
        x,
        rois[:, 1:],
        images,
        size,
        spatial_scale=scale,
        sampling_ratio=max(ratio, 0),
        aligned=aligned,
        out=y,
        device=device,
    )
    return y


def _roi_align_gradient(grad: Tensor, _: None, x: Tensor, rois: Tensor, *arguments: Any) -> Tensor:
    import torchvision  # noqa: F401  # it registers the operator

    size, scale, ratio, aligned, _ = arguments
    wide = torch.ops.torchvision._roi_align_backward(
        grad.float(), rois.float(), scale, *size, *x.shape, ratio, aligned
    )
    return wide.to(x.dtype)


_define(
    "roi_align(Tensor x, Tensor rois, int[] size, float scale, int ratio, bool align) -> Tensor",
    _roi_align_output,
    _roi_align,
    _roi_align_gradient,
)


def _nms(
    boxes: Tensor, scores: Tensor, groups: Tensor | None, iou_threshold: float, device: Where
) -> Tensor:
    if boxes.numel() == 0:
        return torch.empty(0, dtype=torch.int64)
    if boxes.ndim != 2 or boxes.shape[1] != 4:
        raise InvalidError(f"boxes has shape {list(boxes.shape)}, but must be [N, 4]")
    if groups is not None and groups.dtype not in (torch.int32, torch.int64):
        groups = torch.unique(groups, return_inverse=True)[1]
    # For torchvision, a box with its corners swapped meets no other, and a NaN is the best score.
    boxes = boxes.masked_fill((boxes[:, 2:] < boxes[:, :2]).any(1, keepdim=True), 0)
    if scores.isnan().any():
        scores = -scores.argsort(descending=True, stable=True).argsort().float()
    # An f32 IoU is above a double exactly when it is above the f32 at or below that double.
    limit = min(float(iou_threshold), 1)
    if boxes.dtype != torch.float64 and float(np.float32(limit)) > limit:
        limit = float(np.nextafter(np.float32(limit), np.float32(-1)))
    return torch.from_numpy(
        ops.nms(boxes, scores, limit, groups=groups, index_dtype="i64", device=device)
    )


_define(
    "nms(Tensor boxes, Tensor scores, Tensor? groups, float iou_threshold) -> Tensor",
    lambda boxes, *_: boxes.new_empty(
        torch.library.get_ctx().new_dynamic_size(), dtype=torch.int64
    ),
    _nms,
)
