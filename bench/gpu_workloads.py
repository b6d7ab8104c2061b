"""More workloads for counts.py: those beside the benchmark's, and those that must grow evenly."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from workloads import WORKLOADS, Array, Inputs, Workload, normal, pool, topk, with_scores


def in_f16(name: str) -> Workload:
    workload = next(each for each in WORKLOADS if each.name == name)

    def draw(rng: np.random.Generator) -> Inputs:
        return {key: array.astype(np.float16) for key, array in workload.draw(rng).items()}

    return replace(workload, name=f"{name}.f16", draw=draw)


GPU_NEIGHBOURS = [
    pool("odd", "max_pool", (8, 64, 111, 111), "3 2 1"),
    pool("28x28", "max_pool", (32, 256, 28, 28), "3 2 1"),
    pool("spp13", "max_pool", (8, 256, 19, 19), "13 1 6"),
    pool("sppf_nhwc", "max_pool", (8, 20, 20, 256), "5 1 2", layout="channels_last"),
    pool("31x31", "max_pool", (1, 1, 512, 512), "31 1 15"),
    pool("33x33", "max_pool", (1, 1, 512, 512), "33 1 16"),
    Workload("pool.squeeze", "avg_pool", {"output_size": [1, 1]}, normal(8, 96, 56, 56)),
    Workload("pool.global_14", "avg_pool", {"output_size": [1, 1]}, normal(16, 1024, 14, 14)),
    Workload(
        "pool.global_nhwc",
        "avg_pool",
        {"output_size": [1, 1], "layout": "channels_last"},
        normal(32, 7, 7, 2048),
    ),
    topk("odd_tokens", normal(64, 50_257), 50),
    topk("greedy", normal(1, 151_936), 1),
    topk("experts_2", normal(4096, 256), 2),
    topk("experts_16", normal(4096, 256), 16),
    topk("classes_odd", normal(1024, 1001), 5),
    topk("argmax_2", normal(8, 80, 8400), 2, axis=1),
    topk("argmax_odd", normal(8, 80, 8401), 1, axis=1),
    topk("sorts", normal(512, 2000), 2000),
    *map(in_f16, ["pool.resnet", "pool.resnet_nhwc", "pool.sppf", "pool.inception", "pool.global"]),
    *map(in_f16, ["topk.tokens", "topk.experts", "topk.argmax", "detect.predict"]),
]


def crowd(rng: np.random.Generator, count: int, each: int) -> tuple[Array, Array]:
    """The centres and sides of `each` boxes round each object, in an image that grows with them."""
    objects = rng.integers(count // each, size=count)
    centres = rng.uniform(0, 80 * (count / each) ** 0.5, (count // each, 2))[objects]
    sides = np.exp(rng.uniform(np.log(16), np.log(200), (count // each, 2)))[objects]
    centres += rng.normal(0, 0.1, (count, 2)) * sides
    return centres, sides * rng.lognormal(0, 0.15, (count, 2))


def crowded(name: str, count: int, each: int, iou: float) -> Workload:
    return Workload(
        f"nms.{name}",
        "nms",
        {"iou_threshold": iou},
        lambda rng: with_scores(rng, *crowd(rng, count, each)),
    )


def rotated(count: int) -> Workload:
    def draw(rng: np.random.Generator) -> Inputs:
        centres, sides = crowd(rng, count, 5)
        boxes = np.hstack([centres, sides, rng.uniform(0, 3, (count, 1))]).astype(np.float32)
        return with_scores(rng, centres, sides) | {"boxes": boxes}

    return Workload("nms.rotated", "nms", {"iou_threshold": 0.5, "box_format": "rotated"}, draw)


def with_class_caps(count: int) -> Workload:
    def draw(rng: np.random.Generator) -> Inputs:
        boxes = with_scores(rng, *crowd(rng, count // 2, 2))["boxes"]
        return {"boxes": boxes[None], "scores": rng.random((1, count // 2, 2), np.float32)}

    attrs = {"iou_threshold": 0.5, "max_output": count, "max_per_class": count // 4}
    return Workload("detect.caps", "multiclass_nms", attrs, draw)


GPU_SCALABLE: list[Callable[[int], Workload]] = [
    lambda n: crowded("crowds", n * 18_000, 100, 0.9),
    lambda n: crowded("low_iou", n * 18_000, 5, 0.1),
    lambda n: rotated(n * 18_000),
    lambda n: with_class_caps(n * 6000),
    lambda n: pool("wide", "max_pool", (1, 1, 512, 512), f"{30 * n + 1} 1 {15 * n}"),
    lambda n: topk("sort", normal(1, n * 100_000), n * 100_000),
]
