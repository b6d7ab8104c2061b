"""A tamis_plan, and the two ways to run it: on device tensors, and on host arrays."""

import ctypes
import struct
from collections.abc import Callable, Sequence
from itertools import starmap
from operator import is_
from typing import Any

import numpy as np

from . import _c
from ._arrays import (
    BFLOAT16,
    DTYPES,
    Array,
    Layout,
    dense_layout,
    is_padded,
    layout_of,
    new_array,
    with_padding_marked,
)
from ._calls import Call, Operand, has_padding, padding_rule
from ._destinations import deliver, destinations, memory_of
from ._devices import Device
from ._results import named
from ._tensors import Buffer, Tensor, pack_offset, upload
from ._threads import Owner

OUTPUT_ALIGNMENT = 256
_NO_LAYOUT = bytes(_c.Layout())
_NO_TENSOR = bytes(_c.Tensor())

# NumPy's C ABI has an array's data pointer first, after the object's header. To ask the array for
# it would take as long as a small call does.
_WORD = ctypes.sizeof(ctypes.c_size_t)
_after_header = ctypes.cast(object.__basicsize__, ctypes.POINTER(ctypes.c_size_t))


def dtype_of(call: Call) -> Any:
    return getattr(call.operands[0], "dtype", None)


def pack_layouts(operands: list[Operand]) -> bytes:
    return b"".join(
        [
            _NO_LAYOUT
            if operand is None
            else (operand._layout if isinstance(operand, Tensor) else layout_of(operand)).packed
            for operand in operands
        ]
    )


def _pointer_packer(are_given: list[bool]) -> Callable[..., bytes]:
    """For an array of pointers, in which those that are not given are NULL."""
    null = f"{ctypes.sizeof(ctypes.c_void_p)}x"
    return struct.Struct("".join("P" if is_given else null for is_given in are_given)).pack


class Launches(Owner):
    """A tamis_plan. It has no reference to its Device, whose cache would make that a cycle."""

    def __init__(self, call: Call, device: Device, description: bytes, layouts: bytes) -> None:
        self.handle, self._padded_handle = ctypes.c_void_p(), ctypes.c_void_p()
        self.operation, self._layouts, self._dtype = call.operation, layouts, dtype_of(call)
        self._create(device, description, self.handle)
        self._is_gather = any(
            input.role == _c.ROLE_INDICES for input in call.operation.inputs.values()
        )
        self._may_fail = self._is_gather and call.attributes.get("out_of_range", "error") == "error"
        # The library knows the indices that it has padded, but not once they have left the device.
        self._padded_input, self._padded_description = 0, b""
        if rule := padding_rule(call):
            self._padded_input = rule[0]
            self._padded_description = call.operation.describe(call.attributes | rule[1])
        self.info = _c.plan_get_info(self.handle).contents
        self._lay_out_outputs(call)
        self._pack_inputs = _pointer_packer([each is not None for each in call.operands])
        self._forms = [(layout.shape, layout.dtype) for layout in self.outputs.values()]
        self._counts = ctypes.c_size_t(len(call.operands)), ctypes.c_size_t(self.info.output_count)
        operation = call.operation
        self._names, self._present = tuple(self.outputs), operation.present
        pads = not operation.present and operation.pads_only_with in (None, *self.outputs)
        self._padded_places = [i for i, place in enumerate(self._places) if pads and place[2]]

    def _lay_out_outputs(self, call: Call) -> None:
        """On a device they share one buffer, which is one allocation."""
        self.outputs: dict[str, Layout] = {}
        self._places: list[tuple[Layout, int, bool]] = []  # the offset, and whether it is indices
        self.output_bytes = 0
        self._packed_outputs = []  # a tamis_tensor for each, were its buffer to follow
        layouts = self.info.outputs[: self.info.output_count]
        self._pack_outputs = _pointer_packer([bool(made.dtype) for made in layouts])
        for (name, output), made in zip(call.operation.outputs.items(), layouts, strict=False):
            if not made.dtype:
                self._packed_outputs.append(_NO_LAYOUT + pack_offset(0))
                continue
            # The caller has two ways to spell bf16, and gets its own back.
            dtype = DTYPES[made.dtype] if DTYPES[made.dtype] != BFLOAT16 else dtype_of(call)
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

    def build_for_all_sizes(self) -> None:
        _c.plan_build_for_all_sizes(self.handle)
        _c.pass_on_warning()

    def _free(self) -> None:
        _c.plan_destroy(self.handle)
        _c.plan_destroy(self._padded_handle)

    def is_for(self, call: Call) -> bool:
        return pack_layouts(call.operands) == self._layouts and dtype_of(call) == self._dtype

    def _handle_for(self, device: Device, operands: Sequence[Any]) -> ctypes.c_void_p:
        if not (self._padded_description and has_padding(operands[self._padded_input])):
            return self.handle
        with device._lock:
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
        copies_padding = self._is_gather and tensors[0]._is_padded
        return [
            Tensor(buffer, layout, offset, copies_padding or is_indices)
            for layout, offset, is_indices in self._places
        ]

    def _result(self, outputs: Sequence[Any]) -> Any:
        result = outputs[0] if len(outputs) == 1 else named(self._names, outputs)
        return self._present(result) if self._present else result

    def start(self, device: Device, tensors: Sequence[Any]) -> Any:
        """On device tensors, with the device's lock held."""
        return self._result(self._launch(device, tensors, _c.plan_run))

    def _compute(self, handle: object, arrays: Sequence[Any], outputs: list[Array]) -> None:
        # Python's shortest way through this is loops, and no comprehensions.
        sources, targets = [], []
        for array in arrays:
            if array is not None:
                sources.append(_after_header[id(array) // _WORD])
        for array in outputs:
            targets.append(_after_header[id(array) // _WORD])
        inputs, made = self._counts
        _c.plan_compute(
            handle, self._pack_inputs(*sources), inputs, self._pack_outputs(*targets), made
        )

    def compute(self, device: Device, arrays: Sequence[Any], out: Any = None) -> Any:
        """On host arrays, which must have the layouts that were planned for."""
        handle, copies_padding = self.handle, False
        if self._is_gather:
            handle, copies_padding = self._handle_for(device, arrays), is_padded(arrays[0])
        if out is None:
            outputs = [*starmap(new_array, self._forms)]
            self._compute(handle, arrays, outputs)
            for place in (0,) if copies_padding else self._padded_places:
                outputs[place] = with_padding_marked(outputs[place])
            return self._result(outputs)
        targets = destinations(out, self.outputs)
        # A gather may fail when half done, and that must leave the caller's array as it was.
        own = [
            None if self._may_fail else memory_of(target, layout)
            for target, layout in zip(targets, self.outputs.values(), strict=True)
        ]
        outputs = [
            new_array(*form) if view is None else view
            for view, form in zip(own, self._forms, strict=True)
        ]
        self._compute(handle, arrays, outputs)
        padded = [copies_padding or i in self._padded_places for i in range(len(outputs))]
        return self._result(list(map(deliver, outputs, targets, map(is_, outputs, own), padded)))

    def run(self, device: Device, operands: list[Operand], out: Any) -> Any:
        if Tensor not in map(type, operands):
            return self.compute(device, operands, out)
        targets = [] if out is None else destinations(out, self.outputs)
        with device._lock:
            tensors = [
                upload(operand, device) if isinstance(operand, np.ndarray) else operand
                for operand in operands
            ]
            if out is None:
                return self.start(device, tensors)
            outputs = self._launch(device, tensors, _c.plan_run_and_wait)
        return self._result(list(map(_download, outputs, targets)))


def _download(output: Tensor, destination: Any) -> Any:
    own = memory_of(destination, output._layout)
    array = new_array(output.shape, output.dtype) if own is None else own
    output._download(array)
    return deliver(array, destination, array is own, output._is_padded)
