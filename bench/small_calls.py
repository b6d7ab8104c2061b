"""Times what a small job costs from Python: the first NMS of a process, and a top-5 of 100 numbers.

Example: python3 bench/small_calls.py
"""

import statistics
import subprocess
import sys
import timeit
from collections.abc import Callable
from importlib.util import find_spec

import numpy as np
import tamis

FIRST_NMS = """
import time
start = time.perf_counter()
import numpy
imported = time.perf_counter()
import tamis
tamis.nms(numpy.float32([[0, 0, 2, 2], [0, 0, 2, 3]]), numpy.float32([1, 2]), 0.5)
print(time.perf_counter() - start, imported - start)
"""


def first_nms_ms() -> list[float]:
    done = subprocess.run([sys.executable, "-c", FIRST_NMS], capture_output=True, check=True)
    return [1e3 * float(seconds) for seconds in done.stdout.split()]


def main() -> None:
    whole, numpys = map(statistics.median, zip(*(first_nms_ms() for _ in range(9)), strict=True))
    print(f"From the imports to the first NMS: {whole:.0f} ms, of which NumPy's is {numpys:.0f}")

    x = np.random.default_rng(0).random(100, np.float32)
    calls: dict[str, Callable[[], object]] = {"tamis": lambda: tamis.topk(x, 5)}
    if find_spec("torch"):
        import torch

        tensor = torch.from_numpy(x)
        calls["PyTorch"] = lambda: torch.topk(tensor, 5)
    turns = [[timeit.timeit(call, number=1000) for call in calls.values()] for _ in range(50)]
    for name, seconds in zip(calls, zip(*turns, strict=True), strict=True):
        print(f"A top-5 of 100 by {name}: {1e3 * statistics.median(seconds):.1f} µs")


if __name__ == "__main__":
    main()
