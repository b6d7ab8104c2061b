"""Times pooling of other types and of strided arrays, against dense f32, as whole calls.

Example: python3 bench/types_and_layouts.py --device cpu
"""

import argparse
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import tamis
from measure import median_ms
from whole_call import whole_call
from workloads import WORKLOADS, Array, Workload, pool


def as_bf16(x: Array) -> Array:
    return (x.view(np.uint32) >> 16).astype(np.uint16).view(tamis.BFLOAT16)


def in_other_order(x: Array, workload: Workload) -> Array:
    """The same array, with its memory in the other layout."""
    given, other = (-1, 1) if "layout" in workload.attrs else (1, -1)
    return np.moveaxis(np.moveaxis(x, given, other).copy(), other, given)


FORMS: dict[str, Callable[[Array, Workload], Array]] = {
    "f16": lambda x, _: x.astype(np.float16),
    "bf16": lambda x, _: as_bf16(x),
    "u8": lambda x, _: (x * 30 + 128).clip(0, 255).astype(np.uint8),
    "i8": lambda x, _: (x * 30).clip(-128, 127).astype(np.int8),
    "a crop": lambda x, _: np.pad(x, [(0, 0)] * (x.ndim - 2) + [(0, 3)] * 2)[..., :-3, :-3],
    "every other": lambda x, _: x.repeat(2, -1)[..., ::2],
    "other order": in_other_order,
    "i32": lambda x, _: (x * 1e6).astype(np.int32),
    "f64": lambda x, _: x.astype(np.float64),
}

POOLS = [
    *(each for each in WORKLOADS if each.name.startswith("pool.")),
    pool("31x31", "max_pool", (1, 1, 1024, 1024), "31 1 15"),
    replace(pool("huge", "avg_pool", (1, 4, 1024, 1024), "1 1 0"), attrs={"output_size": [1, 1]}),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu", help="as for the tamis command")
    parser.add_argument("--seconds", type=float, default=0.2, help="the length of one timing")
    options = parser.parse_args()
    device = tamis.Device(options.device)

    def time_of(workload: Workload, x: Array) -> float:
        """The fastest of three, as noise only ever adds time."""
        call = whole_call(workload, {"x": x}, device)
        return min(median_ms(call, options.seconds / 3, settles=False) for _ in range(3))

    print(f"| against f32 | f32, ms | {' | '.join(FORMS)} |\n{'|---' * (len(FORMS) + 2)}|")
    for workload in POOLS:
        x = workload.inputs()["x"]
        plain, cells = time_of(workload, x), []
        for make in FORMS.values():
            other = make(x, workload)
            is_valid = workload.op == "max_pool" or other.dtype.kind not in "iu"
            cells.append(f"{time_of(workload, other) / plain:.1f}x" if is_valid else "-")
        print(f"| {workload.name} | {plain:.2f} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
