"""Times operations at ten times the size, and top-k on data in awkward orders.

Example: python3 bench/growth.py --device cpu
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
    Draw,
    Inputs,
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


def changed(name: str, draw: Draw, change: Callable[[Array], object], **attrs: object) -> Workload:
    """NMS of boxes that are changed in place."""

    def draw_changed(rng: np.random.Generator) -> Inputs:
        inputs = draw(rng)
        change(inputs["boxes"])
        return inputs

    return Workload(f"nms.{name}", "nms", {"iou_threshold": 0.5} | attrs, draw_changed)


def move_half_away(boxes: Array) -> None:
    boxes[::2] += 1e6


def make_one_huge(boxes: Array) -> None:
    boxes[0] = *boxes[:, :2].min(0), *boxes[:, 2:].max(0)


def make_identical(boxes: Array) -> None:
    boxes[:] = boxes[0]


def in_groups(count: int) -> Workload:
    """Each group is a crowd of a hundred."""

    def draw(rng: np.random.Generator) -> Inputs:
        boxes = np.tile(clustered(100)(rng)["boxes"], (count // 100, 1))
        return clustered(count)(rng) | {"boxes": boxes, "groups": np.arange(count) // 100}

    return nms("groups", draw)


def many_classes(classes: int) -> Workload:
    return Workload(
        "detect.classes",
        "multiclass_nms",
        {"iou_threshold": 0.5, "max_output": 100 * classes},
        lambda rng: {
            "boxes": clustered(100)(rng)["boxes"][None],
            "scores": rng.random((1, 100, classes), np.float32),
        },
    )


def long_window(op: str, cells: int) -> Workload:
    return pool(f"long_{op[:3]}", op, (1, 1, 20 * cells), f"{cells} 1 0")


SCALABLE: list[Callable[[int], Workload]] = [
    lambda n: pool("resnet", "max_pool", (4 * n, 64, 112, 112), "3 2 1"),
    lambda n: long_window("max_pool", n * 5000),
    lambda n: long_window("avg_pool", n * 5000),
    lambda n: pool("wide", "max_pool", (1, 1, 1024, 1024), f"{50 * n + 1} 1 {25 * n}"),
    lambda n: topk("search", normal(1, n * 2**22), 100),
    lambda n: topk("sort", normal(1, n * 200_000), n * 200_000),
    lambda n: nms("clustered", clustered(n * 10_000)),
    lambda n: nms("disjoint", disjoint(n * 10_000)),
    lambda n: changed("apart", disjoint(n * 10_000), move_half_away),
    lambda n: changed("one_huge", disjoint(n * 10_000), make_one_huge, iou_threshold=0.0005),
    lambda n: changed("identical", disjoint(n * 10_000), make_identical, iou_threshold=1),
    lambda n: in_groups(n * 10_000),
    lambda n: many_classes(n * 120),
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
