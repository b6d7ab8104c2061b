"""From a call to its results: planning it once, and running it."""

from collections.abc import Callable, Hashable
from contextvars import ContextVar
from operator import is_
from typing import Any, ParamSpec

import numpy as np
from numpy import ndarray

from ._arrays import dense, name_of, ready_to_upload
from ._calls import Call, Operand, as_operands, make_call
from ._descriptions import Operation
from ._devices import LARGE_BYTES, Device, device_for_arrays, get_device
from ._errors import InvalidError
from ._launches import Launches, dtype_of, pack_layouts
from ._levels import spread_inputs
from ._tensors import Tensor

MOST_CACHED_PLANS = 256  # and as many shortcuts to them


def _find_device(call: Call) -> Device:
    if call.device is None:
        for operand in call.operands:
            if isinstance(operand, Tensor):
                return operand._buffer.device
    return device_for_arrays(call.device)


def _recall(device: Device, key: Hashable) -> Launches | None:
    launches: Launches | None = device._plans.get(key)
    if launches:
        device._plans.move_to_end(key)
    return launches


def _remember(device: Device, key: Hashable, launches: Launches) -> None:
    if launches.info.scratch_bytes > LARGE_BYTES:  # its scratch goes when the plan does
        return
    with device._lock:
        device._plans[key] = launches
        if len(device._plans) > 2 * MOST_CACHED_PLANS:
            device._plans.popitem(last=False)


def _find_launches(call: Call, device: Device) -> Launches:
    description, layouts = call.operation.describe(call.attributes), pack_layouts(call.operands)
    key = call.operation, description, layouts, dtype_of(call)
    with device._lock:
        launches = _recall(device, key)
    if not launches:
        launches = Launches(call, device, description, layouts)
        if call.operation.sizes_always_vary:
            launches.build_for_all_sizes()
        _remember(device, key, launches)
    return launches


class _Captured(BaseException):
    """Carries a call out of the function that would have run it."""


_is_capturing: ContextVar[bool] = ContextVar("is_capturing", default=False)


def _with_arrays(change: Callable[[Any], Any], operands: list[Operand]) -> list[Operand]:
    return [change(each) if isinstance(each, ndarray) else each for each in operands]


def _is_constant(value: object) -> bool:
    if type(value) is tuple:
        return all(type(item) is int for item in value)
    return value is None or isinstance(
        value, bytes | str | int | float | type | np.dtype | np.generic
    )


def _has_plain_tuples(settings: tuple[Any, ...]) -> bool:
    """A key cannot tell (2, 2) from (2.0, 2.0), of which only one may be valid."""
    for setting in settings:
        if type(setting) is tuple:
            for item in setting:
                if type(item) is not int:
                    return False
    return True


def _find_with_lists(device: Device, shortcut: list[Any], types: list[type]) -> Launches | None:
    """Makes tuples of the lists among the shortcut's settings, and in `types` too."""
    settings = list(shortcut[1])
    for _ in range(types.count(list)):
        at = types.index(list)
        settings[at], types[at] = tuple(settings[at]), tuple
    shortcut[1] = tuple(settings)
    try:
        launches: Launches | None = device._plans.get(tuple(shortcut))
    except TypeError:
        return None
    return launches


def _run_afresh(operation: Operation, arguments: dict[str, Any], shortcut: Any = None) -> Any:
    call = make_call(operation, arguments)
    if _is_capturing.get():
        raise _Captured(call)
    device = _find_device(call)
    if not device._works_in_place or Tensor in map(type, call.operands):
        call = call._replace(operands=_with_arrays(ready_to_upload, call.operands))
    launches = _find_launches(call, device)
    is_as_given = all(map(is_, call.operands, map(arguments.get, operation.inputs)))
    if shortcut and is_as_given and all(map(_is_constant, shortcut[1])):
        _remember(device, tuple(shortcut), launches)
    return launches.run(device, call.operands, call.out)


def run(operation: Operation, arguments: dict[str, Any]) -> Any:
    """`arguments` is the locals() of the operation's function.

    A call that has been made before, on plain arrays or on tensors, goes straight to its plan.
    """
    settings = operation.settings_in(arguments)
    # The types tell 1 from 1.0, of which only one may be valid.
    types = [*map(type, settings)]
    shortcut: list[Any] = [operation, settings, *types]
    operands = []
    kind: type | None = None
    for name in operation.inputs:
        operand = arguments[name]
        operands.append(operand)
        if operand is None:
            shortcut.append(None)
        elif type(operand) is ndarray and kind is not Tensor:
            shortcut += operand.dtype, operand.shape, operand.strides
            kind = ndarray
        elif type(operand) is Tensor and kind is not ndarray:
            shortcut += operand._layout.dtype, operand._layout.packed
            kind, device = Tensor, operand._buffer.device
        else:
            return _run_afresh(operation, arguments)
    named, out = arguments["device"], arguments["out"]
    if kind is None or _is_capturing.get():
        return _run_afresh(operation, arguments)
    if kind is ndarray:
        device = device_for_arrays(named)
    elif out is not None or (named is not None and get_device(named) is not device):
        return _run_afresh(operation, arguments)
    try:
        launches = device._plans.get(tuple(shortcut))
    except TypeError:  # an attribute is a list or an array
        launches = _find_with_lists(device, shortcut, types)
    if not launches or (tuple in types and not _has_plain_tuples(shortcut[1])):
        return _run_afresh(operation, arguments, shortcut)
    if kind is ndarray:
        return launches.compute(device, operands, out)
    with device._lock:
        return launches.start(device, operands)


def capture(function: Callable[[], object]) -> Call:
    """The first operation that a function would run."""
    token = _is_capturing.set(True)
    try:
        function()
    except _Captured as captured:
        call: Call = captured.args[0]
        return call
    finally:
        _is_capturing.reset(token)
    raise InvalidError("the function is not one of the operations, such as tamis.topk")


def _form_of(operand: Operand) -> tuple[Any, Any]:
    return (None, None) if operand is None else (operand.shape, operand.dtype)


def _text_of(shape: Any, dtype: Any) -> str:
    return "none" if shape is None else f"{name_of(dtype)} {list(shape)}"


class Plan:
    """An operation made ready for inputs of certain types and shapes: see `plan`.

    `variant` is the algorithm that was chosen, with its `launches` and `scratch_bytes`.
    """

    def __init__(self, call: Call) -> None:
        if call.out is not None:
            raise InvalidError("a plan keeps no arrays: give out when you run it")
        self.device = _find_device(call)
        # Arrays on the host are made dense, so that later ones fit whatever their strides.
        operands = _with_arrays(dense, call.operands)
        self._launches = _find_launches(call._replace(operands=operands), self.device)
        self._call, self._forms = call._replace(operands=[]), list(map(_form_of, call.operands))
        self._follows_tensors = call.device is None and Tensor not in map(type, operands)
        info = self._launches.info
        self.variant: str = info.variant.decode()
        self.launches: int = info.launches
        self.scratch_bytes: int = info.scratch_bytes

    def build_for_all_sizes(self) -> None:
        """Builds the kernels that the same call needs for inputs of any other size."""
        self._launches.build_for_all_sizes()

    def _require_planned(self, operands: list[Operand], chosen: list[bool]) -> None:
        """Other values in a list may need another type."""
        names = self._call.operation.inputs
        for i, (name, operand) in enumerate(zip(names, operands, strict=True)):
            given, planned = _form_of(operand), self._forms[i]
            may_differ = chosen[i] or self._call.has_chosen_type[i]
            if given[0] != planned[0] or not (may_differ or given[1] == planned[1]):
                raise InvalidError(
                    f"{self._call.operation.name}: {name} is {_text_of(*given)}, but must be "
                    f"{_text_of(*planned)}"
                )

    def __call__(self, *inputs: Any, out: Any = None, **named_inputs: Any) -> Any:
        """Runs on these inputs, and returns what the operation's function would."""
        operation = self._launches.operation
        if self._call.attributes.get("strides") is not None and "boxes" in operation.inputs:
            inputs, named_inputs = (), spread_inputs(list(operation.inputs), inputs, named_inputs)
        rest = [named_inputs.pop(name, None) for name in list(operation.inputs)[len(inputs) :]]
        if named_inputs or len(inputs) > len(operation.inputs):
            raise InvalidError(f"{operation.name}: a plan takes {', '.join(operation.inputs)}")
        given = *inputs, *rest
        is_as_planned = all(
            each is None
            or (type(each) is Tensor and each.dtype == dtype and each.device is self.device)
            for each, (_, dtype) in zip(given, self._forms, strict=True)
        )
        if is_as_planned and out is None:
            with self.device._lock:
                return self._launches.start(self.device, given)
        operands, chosen = as_operands(operation, given)
        self._require_planned(operands, chosen)
        # Other strides may need other kernels, which only the cpu device has ready.
        if self.device.info.backend != "cpu" or Tensor in map(type, operands):
            operands = _with_arrays(dense, operands)
        call, device = self._call._replace(operands=operands), self.device
        if Tensor in map(type, operands) and self._follows_tensors:
            device = _find_device(call)
        is_own = device is self.device and self._launches.is_for(call)
        return (self._launches if is_own else _find_launches(call, device)).run(
            device, operands, out
        )

    def __repr__(self) -> str:
        name = self._launches.operation.name
        return f"<tamis.Plan of {name} as {self.variant} on {self.device.info.id}>"


_P = ParamSpec("_P")


def plan(operation: Callable[_P, object], /, *args: _P.args, **kwargs: _P.kwargs) -> Plan:
    """Prepares a call, and builds its kernels, without running it.

    >>> top5 = tamis.plan(tamis.topk, logits, 5, device="vulkan")
    >>> values, indices = top5(next_logits)
    """
    # Of any other function, a plan would keep only the first operation.
    if getattr(operation, "__module__", None) != f"{__package__}._operations":
        raise InvalidError(f"{operation!r} is not one of the operations, such as tamis.topk")
    return Plan(capture(lambda: operation(*args, **kwargs)))
