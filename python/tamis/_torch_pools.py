"""The stand-ins for PyTorch's pooling. One spatial axis is taken as a single row."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import torch
from torch import Tensor

from ._errors import InvalidError
from ._operations import Where
from ._torch_calls import as_sizes, call

Sizes: TypeAlias = int | Sequence[int]
OpenSizes: TypeAlias = int | Sequence[int | None]


class Windows(NamedTuple):
    """As the operators take them."""

    size: list[int]
    stride: list[int]
    padding: list[int]
    dilation: list[int]
    ceil_mode: bool


def _per_axis(name: str, given: Any, axes: int, least: int = 1) -> list[int]:
    return [least] * (axes == 1) + as_sizes(name, given, axes, least)


def _windows(
    axes: int,
    kernel_size: Sizes,
    stride: Sizes | None,
    padding: Sizes,
    dilation: Sizes,
    ceil_mode: bool,
) -> Windows:
    size, pads = _per_axis("kernel_size", kernel_size, axes), _per_axis("padding", padding, axes, 0)
    if any(2 * pad > cells for pad, cells in zip(pads, size, strict=True)):
        raise InvalidError(f"padding is {padding}, but must be at most half of {kernel_size}")
    has_stride = stride is not None and (not isinstance(stride, Sequence) or len(stride) > 0)
    return Windows(
        size,
        _per_axis("stride", stride, axes) if has_stride else size,
        pads,
        _per_axis("dilation", dilation, axes),
        bool(ceil_mode),
    )


def _adaptive(axes: int, input: Tensor, output_size: OpenSizes) -> Windows:
    if isinstance(output_size, Sequence) and len(output_size) == axes <= input.ndim:
        output_size = [
            input.shape[axis - axes] if size is None else size
            for axis, size in enumerate(output_size)
        ]
    return Windows(_per_axis("output_size", output_size, axes), [], [], [], False)


def _as_images(axes: int, input: Tensor) -> Tensor:
    if input.ndim - axes not in (1, 2):
        raise InvalidError(f"input has {input.ndim} axes, but must have {axes + 1} or {axes + 2}")
    x = input if input.ndim == axes + 2 else input.unsqueeze(0)
    return x.unsqueeze(2) if axes == 1 else x


def _as_given(axes: int, input: Tensor, y: Tensor) -> Tensor:
    y = y.squeeze(2) if axes == 1 else y
    return y if input.ndim == axes + 2 else y.squeeze(0).contiguous()


def _max_pool(
    axes: int, input: Tensor, windows: Windows, return_indices: bool, device: Where
) -> Any:
    with_indices = return_indices or (input.requires_grad and torch.is_grad_enabled())
    y, indices = call("max_pool", _as_images(axes, input), *windows, with_indices, device=device)
    y = _as_given(axes, input, y)
    return (y, _as_given(axes, input, indices)) if return_indices else y


def _sum_pool(x: Tensor, windows: Windows, device: Where) -> Tensor:
    """In f64. The library has no sums, but an average of input cells times their number is one."""
    y = call("avg_pool", x, *windows, False, device=device)
    return y.double() * _cells_in_windows(x, y, windows, counts_padding=False)


def _cells_in_windows(x: Tensor, y: Tensor, windows: Windows, counts_padding: bool) -> Tensor:
    cells = torch.ones((), dtype=torch.int64)
    for axis, (size, stride, pad) in enumerate(zip(*windows[:3], strict=True), 2):
        starts, reach = torch.arange(y.shape[axis]) * stride - pad, pad * counts_padding
        cells = cells[..., None] * (
            (starts + size).clamp(max=x.shape[axis] + reach) - starts.clamp(min=-reach)
        )
    return cells


def _avg_pool(
    axes: int,
    input: Tensor,
    windows: Windows,
    counts_padding: bool,
    divisor: int | None,
    device: Where,
) -> Tensor:
    x = _as_images(axes, input)
    if divisor == 0:
        raise InvalidError("divisor_override is 0")
    if x.is_floating_point() and divisor is None:
        y = call("avg_pool", x, *windows, bool(counts_padding), device=device)
    elif x.is_floating_point():
        y = _sum_pool(x.float() if x.element_size() < 4 else x, windows, device) / divisor
    elif x.dtype == torch.int64 and windows.stride:
        # f64 holds the sums of 16 bits at a time exactly.
        parts = [
            _sum_pool(((x >> low) & 0xFFFF).double(), windows, device).round().long() << low
            for low in (0, 16, 32, 48)
        ]
        y = parts[0] + parts[1] + parts[2] + parts[3]
        y = y.div(
            divisor or _cells_in_windows(x, y, windows, counts_padding), rounding_mode="trunc"
        )
    else:
        raise InvalidError(f"input is {x.dtype}, which has no average here or in PyTorch")
    return _as_given(axes, input, y.to(input.dtype))


def _max_unpool(
    axes: int,
    input: Tensor,
    indices: Tensor,
    window: tuple[Any, Any, Any],
    output_size: Sequence[int] | None,
    device: Where,
) -> Tensor:
    x, (size, stride, padding, *_) = _as_images(axes, input), _windows(axes, *window, 1, False)
    if output_size is None:
        sizes = [
            (length - 1) * step + cells - 2 * pad
            for length, cells, step, pad in zip(x.shape[2:], size, stride, padding, strict=True)
        ]
    else:
        sizes = _per_axis(
            "output_size", output_size[2:] if len(output_size) == axes + 2 else output_size, axes
        )
    return _as_given(
        axes, input, call("max_unpool", x, _as_images(axes, indices), sizes, device=device)
    )


def max_pool1d(
    input: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes = 0,
    dilation: Sizes = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
    *,
    device: Where = None,
) -> Any:
    """`torch.nn.functional.max_pool1d`."""
    return _max_pool(
        1,
        input,
        _windows(1, kernel_size, stride, padding, dilation, ceil_mode),
        return_indices,
        device,
    )


def max_pool2d(
    input: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes = 0,
    dilation: Sizes = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
    *,
    device: Where = None,
) -> Any:
    """`torch.nn.functional.max_pool2d`."""
    return _max_pool(
        2,
        input,
        _windows(2, kernel_size, stride, padding, dilation, ceil_mode),
        return_indices,
        device,
    )


def max_pool3d(
    input: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes = 0,
    dilation: Sizes = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
    *,
    device: Where = None,
) -> Any:
    """`torch.nn.functional.max_pool3d`."""
    return _max_pool(
        3,
        input,
        _windows(3, kernel_size, stride, padding, dilation, ceil_mode),
        return_indices,
        device,
    )


def avg_pool1d(
    input: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    *,
    device: Where = None,
) -> Tensor:
    """`torch.nn.functional.avg_pool1d`, to within rounding."""
    windows = _windows(1, kernel_size, stride, padding, 1, ceil_mode)
    return _avg_pool(1, input, windows, count_include_pad, None, device)


def avg_pool2d(
    input: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int | None = None,
    *,
    device: Where = None,
) -> Tensor:
    """`torch.nn.functional.avg_pool2d`, to within rounding."""
    windows = _windows(2, kernel_size, stride, padding, 1, ceil_mode)
    return _avg_pool(2, input, windows, count_include_pad, divisor_override, device)


def avg_pool3d(
    input: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int | None = None,
    *,
    device: Where = None,
) -> Tensor:
    """`torch.nn.functional.avg_pool3d`, to within rounding."""
    windows = _windows(3, kernel_size, stride, padding, 1, ceil_mode)
    return _avg_pool(3, input, windows, count_include_pad, divisor_override, device)


def adaptive_max_pool1d(
    input: Tensor, output_size: OpenSizes, return_indices: bool = False, *, device: Where = None
) -> Any:
    """`torch.nn.functional.adaptive_max_pool1d`."""
    return _max_pool(1, input, _adaptive(1, input, output_size), return_indices, device)


def adaptive_avg_pool1d(input: Tensor, output_size: OpenSizes, *, device: Where = None) -> Tensor:
    """`torch.nn.functional.adaptive_avg_pool1d`, to within rounding."""
    return _avg_pool(1, input, _adaptive(1, input, output_size), False, None, device)


def adaptive_max_pool2d(
    input: Tensor, output_size: OpenSizes, return_indices: bool = False, *, device: Where = None
) -> Any:
    """`torch.nn.functional.adaptive_max_pool2d`."""
    return _max_pool(2, input, _adaptive(2, input, output_size), return_indices, device)


def adaptive_avg_pool2d(input: Tensor, output_size: OpenSizes, *, device: Where = None) -> Tensor:
    """`torch.nn.functional.adaptive_avg_pool2d`, to within rounding."""
    return _avg_pool(2, input, _adaptive(2, input, output_size), False, None, device)


def adaptive_max_pool3d(
    input: Tensor, output_size: OpenSizes, return_indices: bool = False, *, device: Where = None
) -> Any:
    """`torch.nn.functional.adaptive_max_pool3d`."""
    return _max_pool(3, input, _adaptive(3, input, output_size), return_indices, device)


def adaptive_avg_pool3d(input: Tensor, output_size: OpenSizes, *, device: Where = None) -> Tensor:
    """`torch.nn.functional.adaptive_avg_pool3d`, to within rounding."""
    return _avg_pool(3, input, _adaptive(3, input, output_size), False, None, device)


def max_unpool1d(
    input: Tensor,
    indices: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes = 0,
    output_size: Sequence[int] | None = None,
    *,
    device: Where = None,
) -> Tensor:
    """`torch.nn.functional.max_unpool1d`."""
    return _max_unpool(1, input, indices, (kernel_size, stride, padding), output_size, device)


def max_unpool2d(
    input: Tensor,
    indices: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes = 0,
    output_size: Sequence[int] | None = None,
    *,
    device: Where = None,
) -> Tensor:
    """`torch.nn.functional.max_unpool2d`."""
    return _max_unpool(2, input, indices, (kernel_size, stride, padding), output_size, device)


def max_unpool3d(
    input: Tensor,
    indices: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes = 0,
    output_size: Sequence[int] | None = None,
    *,
    device: Where = None,
) -> Tensor:
    """`torch.nn.functional.max_unpool3d`."""
    return _max_unpool(3, input, indices, (kernel_size, stride, padding), output_size, device)
