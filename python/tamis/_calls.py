"""The arguments of an operation's function, sorted into inputs and attributes."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from . import _c
from ._arrays import Array, is_padded, with_legal_strides
from ._conversions import converted, is_taken, is_untyped, narrowed, view_on_host
from ._descriptions import Operation
from ._devices import Device, DeviceInfo
from ._errors import InvalidError
from ._tensors import Tensor, to_device

Operand = Tensor | Array | None

MOST_PADDED_PLACES = 1 << 20


class Call(NamedTuple):
    operation: Operation
    attributes: dict[str, Any]
    operands: list[Operand]
    has_chosen_type: list[bool]  # for each operand: by its values, as it had none that serves
    device: str | Device | DeviceInfo | None
    out: Any


def _as_operand(operation: Operation, input: _c.TensorInfo, value: Any) -> tuple[Operand, bool]:
    if value is None or (isinstance(value, Tensor) and is_taken(value.dtype, input)):
        return value, False
    if isinstance(value, Tensor):
        return to_device(converted(value.numpy(), input), value.device), True
    array, is_list = view_on_host(value), is_untyped(value)
    if is_list and operation.narrows_lists and input.role == _c.ROLE_NUMBERS:
        array = narrowed(array)
    array = with_legal_strides(array)
    if is_taken(array.dtype, input):
        return array, is_list
    return with_legal_strides(converted(array, input)), True


def as_operands(operation: Operation, values: Sequence[Any]) -> tuple[list[Operand], list[bool]]:
    """The operands, and whether each `has_chosen_type`."""
    operands, chosen = [], []
    for (name, input), value in zip(operation.inputs.items(), values, strict=True):
        try:
            operand, is_chosen = _as_operand(operation, input, value)
        except InvalidError as error:
            raise InvalidError(f"{operation.name}: {name}: {error}") from None
        operands.append(operand)
        chosen.append(is_chosen)
    return operands, chosen


def has_padding(operand: Operand) -> bool:
    if isinstance(operand, Tensor):
        return operand._is_padded
    return operand is not None and is_padded(operand)


def padding_rule(call: Call) -> tuple[int, dict[str, str]] | None:
    """Which input may be padded indices, and the attribute that would say so, if that is open."""
    roles = [input.role for input in call.operation.inputs.values()]
    for name, attribute in call.operation.attributes.items():
        if "padding" in attribute.choices.values() and call.attributes[name] is None:
            return roles.index(_c.ROLE_INDICES), {name: "padding"}
    return None


def _refuse_rounding(operation: Operation, attributes: dict[str, Any]) -> None:
    for name, value in attributes.items():
        is_float = operation.attributes[name].kind == _c.FLOAT and isinstance(value, Integral)
        if is_float and abs(int(value)) < 1 << 64 and float(value) != int(value):
            raise InvalidError(f"{operation.name}: {name} is {value}, which f64 cannot hold")


def make_call(operation: Operation, arguments: dict[str, Any]) -> Call:
    operands, chosen = as_operands(operation, [arguments[name] for name in operation.inputs])
    shapes = [() if operand is None else operand.shape for operand in operands]
    attributes = {name: arguments[name] for name in operation.attributes}
    if operands[0] is not None and operands[0].dtype in (np.int64, np.uint64):
        _refuse_rounding(operation, attributes)
    for attribute in operation.flagged(_c.PER_SPATIAL_AXIS | _c.CAP | _c.REQUIRED):
        name, value, other = attribute.name, attributes[attribute.name], attribute.replaced_by
        if value is None and other and arguments[other] is None:
            raise InvalidError(f"{operation.name}: it needs {name}, or the input {other}")
        if not isinstance(value, Integral):
            continue
        if attribute.flags & _c.PER_SPATIAL_AXIS:
            attributes[name] = (value,) * max(len(shapes[0]) - 2, 1)
        elif attribute.flags & _c.CAP and operation.most_kept and int(value) > MOST_PADDED_PLACES:
            # A huge cap is a way to say that there is none, and not a request for padding.
            by_name = dict(zip(operation.inputs, shapes, strict=True))
            attributes[name] = min(int(value), operation.most_kept(attributes, by_name))
    return Call(operation, attributes, operands, chosen, arguments["device"], arguments["out"])
