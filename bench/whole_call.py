"""A workload as one call of the Python package, from NumPy arrays to NumPy arrays."""

from collections.abc import Callable
from functools import partial

import tamis
from workloads import Inputs, Workload


def whole_call(workload: Workload, inputs: Inputs, device: tamis.Device) -> Callable[[], object]:
    function = partial(getattr(tamis, workload.op), **workload.attrs, device=device)
    if workload.op != "multiclass_nms":
        return partial(function, **inputs)

    def detect() -> object:
        rows = inputs["head"].transpose(0, 2, 1)
        return function(rows[..., :4], rows[..., 4:])

    def detect_in_levels() -> object:
        cells = [level.transpose(0, 2, 3, 1) for level in inputs.values()]
        return function([each[..., :64] for each in cells], [each[..., 64:] for each in cells])

    return detect if "head" in inputs else detect_in_levels
