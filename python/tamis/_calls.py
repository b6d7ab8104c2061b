"""The arguments of an operation's function, sorted into inputs and attributes."""

import math
from collections.abc import Sequence
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from ._arrays import Array, is_padded, ready_to_upload, view_on_host
from ._descriptions import AVG_POOL, LOCAL_PEAKS, MAX_POOL, NMS, Operation
from ._devices import Device, DeviceInfo
from ._errors import InvalidError
from ._tensors import Tensor

Operand = Tensor | Array | None

_SPATIAL_LISTS = ("kernel", "strides", "dilations", "pads_begin", "pads_end", "output_size")
# For an input that is given as Python's own numbers, which have no type.
_PLAIN_DTYPES = {"valid_count": np.int32} | dict.fromkeys(
    ("boxes", "scores", "objectness", "thresholds", "anchors"), np.float32
)
MOST_PADDED_PLACES = 1 << 20


class Call(NamedTuple):
    operation: Operation
    attributes: dict[str, Any]
    operands: list[Operand]
    device: str | Device | DeviceInfo | None


def as_operands(operation: Operation, inputs: Sequence[Any]) -> list[Operand]:
    is_pool = operation in (MAX_POOL, AVG_POOL, LOCAL_PEAKS)
    return [
        value
        if value is None or isinstance(value, Tensor)
        else ready_to_upload(
            view_on_host(value, np.float32 if is_pool else _PLAIN_DTYPES.get(name))
        )
        for name, value in zip(operation.inputs, inputs, strict=True)
    ]


def index_dtype_name(dtype: Any) -> Any:
    """The manual's word for one of NumPy's index types. Anything else is for the description."""
    if dtype in ("i32", "i64"):
        return dtype
    return (
        "i32"
        if dtype in (np.int32, "int32")
        else "i64"
        if dtype in (np.int64, "int64", int)
        else dtype
    )


def has_padding(operand: Operand) -> bool:
    if isinstance(operand, Tensor):
        return operand._is_padded
    return operand is not None and is_padded(operand)


def _within_reason(operation: Operation, attributes: dict[str, Any], scores: Operand) -> Any:
    """A huge cap is a way to say that there is none, and not a request for padding."""
    max_output = attributes["max_output"]
    if not isinstance(max_output, Integral) or int(max_output) <= MOST_PADDED_PLACES:
        return max_output
    shape = () if scores is None else scores.shape
    if operation is NMS:
        return min(int(max_output), math.prod(shape[-1:]))
    bounds = [max_output, math.prod(shape[1 : 2 if attributes["candidates"] == "best" else 3])]
    if isinstance(attributes["max_candidates"], Integral):
        bounds.append(max(attributes["max_candidates"], 0))
    if isinstance(attributes["max_per_class"], Integral):
        bounds.append(max(int(attributes["max_per_class"]), 0) * math.prod(shape[2:]))
    return min(map(int, bounds))


def make_call(operation: Operation, arguments: dict[str, Any]) -> Call:
    attributes = dict(arguments)
    device = attributes.pop("device")
    operands = as_operands(operation, [attributes.pop(name) for name in operation.inputs])
    if "index_dtype" in attributes:
        attributes["index_dtype"] = index_dtype_name(attributes["index_dtype"])
    if "max_output" in attributes:
        attributes["max_output"] = _within_reason(operation, attributes, operands[1])
    if "kernel" in attributes and operands[0] is not None:
        for name in _SPATIAL_LISTS:
            size = attributes.get(name)
            if isinstance(size, Integral):
                attributes[name] = (size,) * (operands[0].ndim - 2)
    if arguments.get("iou_threshold", 0) is None and arguments["thresholds"] is None:
        raise InvalidError(f"{operation.name}: it needs iou_threshold, or the input thresholds")
    return Call(operation, attributes, operands, device)
