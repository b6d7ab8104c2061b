"""What the stand-ins for PyTorch's functions share."""

import operator
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from ._errors import InvalidError
from ._operations import Where
from ._torch_ops import SIZE_PLACES, name_device

_name_once = torch.compiler.assume_constant_result(name_device)


def _as_traced(size: Any) -> Tensor:
    if isinstance(size, list):
        return torch.stack([_as_traced(each) for each in size])
    return size if isinstance(size, Tensor) else torch.tensor(size)


def call(name: str, x: Tensor, *arguments: Any, device: Where) -> Any:
    if x.device.type not in ("cpu", "meta"):
        raise InvalidError(f"the input is on {x.device}: copy it to the CPU first")
    if torch.autograd.forward_ad.unpack_dual(x).tangent is not None:
        raise InvalidError("tamis has no forward gradients")
    named = device if device is None or isinstance(device, str) else _name_once(device)
    overloads, given = getattr(torch.ops.tamis, name), [x, *arguments, named]
    if not torch.jit.is_tracing() or name not in SIZE_PLACES:
        return overloads.default(*given)
    given[SIZE_PLACES[name]] = _as_traced(given[SIZE_PLACES[name]])
    return overloads.traced(*given)


def as_sizes(name: str, given: Any, axes: int, least: int = 1) -> list[Any]:
    """One number stands for every axis."""
    sizes = list(given) if isinstance(given, Sequence) else [given]
    sizes = [
        size if isinstance(size, int | torch.SymInt | Tensor) else operator.index(size)
        for size in sizes
    ]
    if len(sizes) not in (1, axes) or any(size < least for size in sizes):
        raise InvalidError(
            f"{name} is {given}, but must be 1 or {axes} numbers, each at least {least}"
        )
    return sizes * (axes // len(sizes))


def into(out: Tensor, result: Tensor) -> Tensor:
    if out.dtype != result.dtype:
        raise InvalidError(f"out is {out.dtype}, but must be {result.dtype}")
    return out.resize_(result.shape).copy_(result)
