"""A workload as one call of the Python package, from NumPy arrays to NumPy arrays."""

from collections.abc import Callable
from functools import partial

import tamis
from workloads import Inputs, Workload


def whole_call(workload: Workload, inputs: Inputs, device: tamis.Device) -> Callable[[], object]:
    function = partial(getattr(tamis, workload.op), **workload.attrs, device=device)
    if "head" not in inputs:
        return partial(function, **inputs)

    def detect() -> object:
        rows = inputs["head"].transpose(0, 2, 1)
        return function(rows[..., :4], rows[..., 4:])

    return detect
