"""Times what the Python package adds to the C call, on device tensors.

A chain of 8 calls is queued and then waited for. Only the queueing is timed, by the calling
thread's own clock, as a software driver's threads take its core. The C call is tamis_plan_run with
its arguments ready, less the time that ctypes takes to pass them.

Example: python3 bench/python_overhead.py --device opencl
"""

import argparse
import ctypes
import statistics
import time
from collections.abc import Callable
from functools import partial

import numpy as np
import tamis
from tamis import _c

TURNS = 300
CHAIN = 8


def queueing_us(device: tamis.Device, calls: list[Callable[[], object]]) -> list[float]:
    """The calls take turns. Freeing a call's results is part of it."""
    times: list[list[float]] = [[] for _ in calls]
    for _ in range(TURNS):
        for call, own in zip(calls, times, strict=True):
            start = time.thread_time()
            for _ in range(CHAIN):
                call()
            own.append((time.thread_time() - start) / CHAIN)
            device.wait()
    return [1e6 * statistics.median(own) for own in times]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--device", default="auto", help="as for the tamis command")
    device = tamis.get_device(parser.parse_args().device)
    rng = np.random.default_rng(0)
    x = tamis.to_device(rng.random((1, 4, 8, 8), "f"), device)
    boxes = tamis.to_device(rng.random((1, 16, 4), "f"), device)
    indices = tamis.to_device(rng.integers(4, size=5), device)
    calls: list[tuple[Callable[..., object], list[tamis.Tensor], dict[str, object]]] = [
        (tamis.topk, [x], {"k": 5}),
        (tamis.max_pool, [x], {"kernel": (3, 3), "strides": (2, 2)}),
        (tamis.nms, [boxes[0], boxes[0, :, 0]], {"iou_threshold": 0.5}),
        (tamis.multiclass_nms, [boxes, boxes], {"iou_threshold": 0.5, "max_output": 8}),
        (tamis.gather, [x, indices], {"axis": 1}),
    ]
    print(f"{device.info.name}; times in µs\n")
    print("| operation | the C call | the function adds | a plan adds |\n|---|---|---|---|")
    for function, inputs, attributes in calls:
        plan = tamis.plan(function, *inputs, **attributes)
        results = plan(*inputs)
        outputs = list(results) if isinstance(results, tuple) else [results]
        packed = [b"".join(tensor._packed for tensor in group) for group in (inputs, outputs)]
        arguments = device._stream, packed[0], len(inputs), packed[1], len(outputs)
        _c.plan_run(plan._launches.handle, *arguments)
        # With no plan, the library returns at once.
        unchecked = _c._bind("plan_run", ctypes.c_int32, *[ctypes.c_void_p] * 6)
        passing, bare, whole, planned = queueing_us(
            device,
            [
                partial(unchecked, None, *arguments),
                partial(unchecked, plan._launches.handle, *arguments),
                partial(function, *inputs, **attributes),
                partial(plan, *inputs),
            ],
        )
        in_c = bare - passing
        print(f"| {function.__name__} | {in_c:.1f} | {whole - in_c:.1f} | {planned - in_c:.1f} |")


if __name__ == "__main__":
    main()
