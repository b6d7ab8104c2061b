"""From a call to its results: planning it once, and running it."""

import ctypes
from collections.abc import Callable, Hashable, Sequence
from contextvars import ContextVar
from typing import Any, ParamSpec

import numpy as np

from . import _c
from ._arrays import BFLOAT16, DTYPES, Layout, dense, dense_layout, layout_of
from ._calls import Call, Operand, as_operands, make_call, padding_rule
from ._descriptions import Operation
from ._destinations import deliver, destinations
from ._devices import LARGE_BYTES, Device, get_device
from ._errors import InvalidError
from ._results import Outputs
from ._tensors import Buffer, Tensor, pack_offset, upload
from ._threads import Owner

MOST_CACHED_PLANS = 256
OUTPUT_ALIGNMENT = 256
_NO_LAYOUT = bytes(_c.Layout())
_NO_TENSOR = bytes(_c.Tensor())


def _dtype_of(call: Call) -> Any:
    return getattr(call.operands[0], "dtype", None)


def _pack_layouts(operands: list[Operand]) -> bytes:
    return b"".join(
        [
            _NO_LAYOUT
            if operand is None
            else (operand._layout if isinstance(operand, Tensor) else layout_of(operand)).packed
            for operand in operands
        ]
    )


def _find_device(call: Call) -> Device:
    if call.device is None:
        for operand in call.operands:
            if isinstance(operand, Tensor):
                return operand._buffer.device
    return get_device(call.device)


class _Launches(Owner):
    """A tamis_plan. It has no reference to its Device, whose cache would make that a cycle."""

    def __init__(self, call: Call, device: Device, description: bytes, layouts: bytes) -> None:
        self.handle, self._padded_handle = ctypes.c_void_p(), ctypes.c_void_p()
        self.operation, self._layouts = call.operation, layouts
        self._create(device, description, self.handle)
        self._copies_padding = any(
            input.role == _c.ROLE_INDICES for input in call.operation.inputs.values()
        )
        # The library knows the indices that it has padded, but not once they have left the device.
        self._padded_input, self._padded_description = 0, b""
        if rule := padding_rule(call):
            self._padded_input = rule[0]
            self._padded_description = call.operation.describe(call.attributes | rule[1])
        self.info = _c.plan_get_info(self.handle).contents
        # All outputs share one buffer, which is one allocation.
        self.outputs: dict[str, Layout] = {}
        self._places: list[tuple[Layout, int, bool]] = []  # the offset, and whether it is indices
        self.output_bytes = 0
        self._packed_outputs = []  # a tamis_tensor for each, were its buffer to follow
        for (name, output), made in zip(
            call.operation.outputs.items(),
            self.info.outputs[: self.info.output_count],
            strict=False,
        ):
            if not made.dtype:
                self._packed_outputs.append(_NO_LAYOUT + pack_offset(0))
                continue
            # The caller has two ways to spell bf16, and gets its own back.
            dtype = DTYPES[made.dtype] if DTYPES[made.dtype] != BFLOAT16 else _dtype_of(call)
            layout = dense_layout(dtype, tuple(made.shape[: made.rank]))
            self.outputs[name], offset = layout, self.output_bytes // dtype.itemsize
            self._places.append((layout, offset, output.role == _c.ROLE_INDICES))
            self._packed_outputs.append(layout.packed + pack_offset(offset))
            self.output_bytes += layout.span_bytes + -layout.span_bytes % OUTPUT_ALIGNMENT

    def _create(self, device: Device, description: bytes, handle: ctypes.c_void_p) -> None:
        inputs = (_c.Layout * len(self.operation.inputs)).from_buffer_copy(self._layouts)
        desc = _c.PlanDesc(
            ctypes.sizeof(_c.PlanDesc), self.operation.code, description, inputs, len(inputs)
        )
        _c.plan_create(device._handle, ctypes.byref(desc), ctypes.byref(handle))
        _c.pass_on_warning()

    def _free(self) -> None:
        _c.plan_destroy(self.handle)
        _c.plan_destroy(self._padded_handle)

    def _handle_for(self, device: Device, tensors: Sequence[Any]) -> ctypes.c_void_p:
        indices = tensors[self._padded_input]
        if not (self._padded_description and indices is not None and indices._is_padded):
            return self.handle
        if not self._padded_handle:
            self._create(device, self._padded_description, self._padded_handle)
        return self._padded_handle

    def _launch(
        self, device: Device, tensors: Sequence[Any], plan_run: Callable[..., None]
    ) -> list[Tensor]:
        buffer = Buffer(device, self.output_bytes)
        plan_run(
            self._handle_for(device, tensors),
            device._stream,
            b"".join([_NO_TENSOR if each is None else each._packed for each in tensors]),
            len(tensors),
            buffer.packed.join(self._packed_outputs) + buffer.packed,
            len(self._packed_outputs),
        )
        copies_padding = self._copies_padding and tensors[0]._is_padded
        return [
            Tensor(buffer, layout, offset, copies_padding or is_indices)
            for layout, offset, is_indices in self._places
        ]

    def _result(self, outputs: Sequence[Any]) -> Any:
        named = outputs[0] if len(outputs) == 1 else Outputs._named(self.outputs, outputs)
        return self.operation.present(named) if self.operation.present else named

    def start(self, device: Device, tensors: Sequence[Any]) -> Any:
        """On device tensors, with the device's lock held."""
        return self._result(self._launch(device, tensors, _c.plan_run))

    def run(self, device: Device, operands: list[Operand], out: Any) -> Any:
        targets = [None] * len(self.outputs) if out is None else destinations(out, self.outputs)
        with device._lock:
            tensors = [
                upload(operand, device) if isinstance(operand, np.ndarray) else operand
                for operand in operands
            ]
            if out is None and Tensor in map(type, operands):
                return self.start(device, tensors)
            outputs = self._launch(device, tensors, _c.plan_run_and_wait)
            return self._result(list(map(deliver, outputs, targets)))


def _recall(device: Device, key: Hashable) -> _Launches | None:
    launches: _Launches | None = device._plans.get(key)
    if launches:
        device._plans.move_to_end(key)
    return launches


def _remember(device: Device, key: Hashable, launches: _Launches) -> None:
    if launches.info.scratch_bytes > LARGE_BYTES:  # its scratch goes when the plan does
        return
    with device._lock:
        device._plans[key] = launches
        if len(device._plans) > MOST_CACHED_PLANS:
            device._plans.popitem(last=False)


def _find_launches(call: Call, device: Device) -> _Launches:
    description, layouts = call.operation.describe(call.attributes), _pack_layouts(call.operands)
    key = call.operation, description, layouts, _dtype_of(call)
    with device._lock:
        launches = _recall(device, key)
    if not launches:
        launches = _Launches(call, device, description, layouts)
        _remember(device, key, launches)
    return launches


class _Captured(BaseException):
    """Carries a call out of the function that would have run it."""


_is_capturing: ContextVar[bool] = ContextVar("is_capturing", default=False)


def _run_afresh(operation: Operation, arguments: dict[str, Any], key: Hashable) -> Any:
    call = make_call(operation, arguments)
    if _is_capturing.get():
        raise _Captured(call)
    device = _find_device(call)
    launches = _find_launches(call, device)
    if key and not any(call.has_chosen_type):
        _remember(device, key, launches)
    return launches.run(device, call.operands, call.out)


def _is_constant(value: object) -> bool:
    if type(value) is tuple:
        return all(type(item) is int for item in value)
    return value is None or isinstance(
        value, bytes | str | int | float | type | np.dtype | np.generic
    )


def run(operation: Operation, arguments: dict[str, Any]) -> Any:
    """`arguments` is the locals() of the operation's function.

    A call on device tensors that has been made before goes straight to its plan.
    """
    first, named = arguments[next(iter(operation.inputs))], arguments["device"]
    if type(first) is not Tensor or arguments["out"] is not None or _is_capturing.get():
        return _run_afresh(operation, arguments, None)
    device = first._buffer.device
    if named is not None and get_device(named) is not device:
        return _run_afresh(operation, arguments, None)
    given = arguments | {"device": None}
    tensors = [given[name] for name in operation.inputs]
    for name, tensor in zip(operation.inputs, tensors, strict=True):
        if tensor is not None:
            if type(tensor) is not Tensor:
                return _run_afresh(operation, arguments, None)
            given[name] = tensor._layout.packed
    # The types tell 1 from 1.0, of which only one may be valid.
    key = operation, first._layout.dtype, *given.values(), *map(type, given.values())
    with device._lock:
        try:
            launches = _recall(device, key)
        except TypeError:  # an attribute is a list or an array
            launches = None
        if launches:
            return launches.start(device, tensors)
    return _run_afresh(
        operation, arguments, key if all(map(_is_constant, given.values())) else None
    )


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


def _dense(operands: list[Operand]) -> list[Operand]:
    return [dense(each) if isinstance(each, np.ndarray) else each for each in operands]


def _form_of(operand: Operand) -> tuple[Any, Any]:
    return (None, None) if operand is None else (operand.shape, operand.dtype)


class Plan:
    """An operation made ready for inputs of certain types and shapes: see `plan`.

    `variant` is the algorithm that was chosen, with its `launches` and `scratch_bytes`.
    """

    def __init__(self, call: Call) -> None:
        if call.out is not None:
            raise InvalidError("a plan keeps no arrays: give out when you run it")
        self.device = _find_device(call)
        # Arrays on the host are made dense, so that later ones fit whatever their strides.
        self._launches = _find_launches(call._replace(operands=_dense(call.operands)), self.device)
        self._call, self._forms = call._replace(operands=[]), list(map(_form_of, call.operands))
        info = self._launches.info
        self.variant: str = info.variant.decode()
        self.launches: int = info.launches
        self.scratch_bytes: int = info.scratch_bytes

    def _launches_for(self, operands: list[Operand], chosen: list[bool]) -> _Launches:
        """Other values in a list may need another type, and so other kernels."""
        chosen = [now or then for now, then in zip(chosen, self._call.has_chosen_type, strict=True)]
        for operand, is_chosen, (shape, dtype) in zip(operands, chosen, self._forms, strict=True):
            if _form_of(operand)[0] != shape or not (is_chosen or _form_of(operand)[1] == dtype):
                return self._launches  # which refuses them, and says why
        if not any(chosen):
            return self._launches
        return _find_launches(self._call._replace(operands=operands), self.device)

    def __call__(self, *inputs: Any, out: Any = None, **named_inputs: Any) -> Any:
        """Runs on these inputs, and returns what the operation's function would."""
        operation = self._launches.operation
        rest = [named_inputs.pop(name, None) for name in list(operation.inputs)[len(inputs) :]]
        if named_inputs or len(inputs) > len(operation.inputs):
            raise InvalidError(f"{operation.name}: a plan takes {', '.join(operation.inputs)}")
        is_as_planned = all(
            each is None or (type(each) is Tensor and each.dtype == dtype)
            for each, (_, dtype) in zip((*inputs, *rest), self._forms, strict=True)
        )
        if is_as_planned and out is None:
            with self.device._lock:
                return self._launches.start(self.device, (*inputs, *rest))
        operands, chosen = as_operands(operation, [*inputs, *rest])
        operands = _dense(operands)
        return self._launches_for(operands, chosen).run(self.device, operands, out)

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
