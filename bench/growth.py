"""Times operations at ten times the size, and top-k on data in awkward orders.

Example: python3 bench/growth.py --device opencl
"""

import argparse
import tempfile
from collections.abc import Callable
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import numpy as np
from measure import Tamis, add_tamis_options
from workloads import (
    WORKLOADS,
    Array,
    Workload,
    clustered,
    disjoint,
    gather,
    head,
    nms,
    normal,
    pool,
    topk,
    write_case,
)

VALIDATE = next(w for w in WORKLOADS if w.name == "detect.validate")

SCALABLE: list[Callable[[int], Workload]] = [
    lambda n: pool("resnet", "max_pool", (4 * n, 64, 112, 112), "3 2 1"),
    lambda n: topk("search", normal(1, n * 2**22), 100),
    lambda n: topk("sort", normal(1, n * 200_000), n * 200_000),
    lambda n: nms("clustered", clustered(n * 10_000)),
    lambda n: nms("disjoint", disjoint(n * 10_000)),
    lambda n: replace(VALIDATE, draw=head(n * 8400)),
    lambda n: gather("embedding", "gather", (30_522, 768), (n * 4096,)),
]

ORDERS: dict[str, Callable[[Array], Array]] = {
    "rising": np.sort,
    "falling": lambda x: -np.sort(-x),
    "constant": np.ones_like,
    "narrow": lambda x: 1 + x * np.float32(1e-6),
}


def timing(tamis: Tamis, workload: Workload) -> dict[str, Any]:
    """The fastest of three, as noise only ever adds time."""
    with tempfile.TemporaryDirectory() as folder:
        case = write_case(workload, workload.inputs(), Path(folder))
        return min((tamis.timing(case) for _ in range(3)), key=lambda t: t["median_ms"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="*", help="workloads to run (all)")
    add_tamis_options(parser)
    options = parser.parse_args()
    tamis = Tamis.from_options(options)
    print("| at ten times the size | time | scratch |\n|---|---|---|")
    for make in (make for make in SCALABLE if fnmatch(make(1).name, options.pattern)):
        small, large = (timing(tamis, make(n)) for n in (1, 10))
        cells = (
            f"{large[key] / small[key]:.1f}x" if small[key] else "none"
            for key in ("median_ms", "scratch_bytes")
        )
        print(f"| {make(1).name} | {' | '.join(cells)} |", flush=True)

    if not fnmatch("topk.order", options.pattern):
        return
    print(f"\n| top-k, against random data | {' | '.join(ORDERS)} |\n{'|---' * (len(ORDERS) + 1)}|")
    for rows, length, k in (1, 2**22, 100), (8, 201_600, 2000), (4096, 256, 8):
        random, *others = (
            timing(tamis, topk("order", normal(rows, length, then=order), k))["median_ms"]
            for order in ({"random": np.copy} | ORDERS).values()
        )
        print(
            f"| {rows}x{length}, k {k} | {' | '.join(f'{ms / random:.1f}x' for ms in others)} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
