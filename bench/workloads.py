"""The benchmark's workloads: an operation, its attributes and seeded inputs."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Inputs = dict[str, Array]
Draw = Callable[[np.random.Generator], Inputs]


@dataclass(frozen=True, eq=False)
class Workload:
    name: str
    op: str
    attrs: dict[str, Any]
    draw: Draw
    is_adversarial: bool = False  # made to be the peers' worst case, and so left out of means

    @property
    def is_for_torch_alone(self) -> bool:
        return self.op in ("roi_align", "max_unpool", "sample") or "bins" in self.attrs

    def inputs(self) -> Inputs:
        return self.draw(np.random.default_rng(0))


def views_of(workload: Workload, inputs: Inputs) -> dict[str, tuple[str, Array]]:
    """A detector's boxes and scores, each with the name of the input that it is a view of."""
    views = {}
    numbers = 4 * workload.attrs.get("bins", 1)
    for level, name in enumerate(inputs if workload.op == "multiclass_nms" else []):
        if name.startswith("head"):
            cells = np.moveaxis(inputs[name], 1, -1)
            views[f"boxes{level or ''}"] = name, cells[..., :numbers]
            views[f"scores{level or ''}"] = name, cells[..., numbers:]
    return views


def write_case(workload: Workload, inputs: Inputs, folder: Path) -> Path:
    for name, array in inputs.items():
        np.save(folder / f"{name}.npy", array)
    files: dict[str, object] = {name: {"file": f"{name}.npy"} for name in inputs}
    if views := views_of(workload, inputs):
        files = {
            name: {
                "file": f"{source}.npy",
                "view": {
                    "offset": (view.ctypes.data - inputs[source].ctypes.data) // view.itemsize,
                    "shape": view.shape,
                    "strides": [stride // view.itemsize for stride in view.strides],
                },
            }
            for name, (source, view) in views.items()
        }
    case = {"name": "case", "op": workload.op, "attrs": workload.attrs, "inputs": files}
    path = folder / "case.json"
    path.write_text(json.dumps(case))
    return path


def normal(*shape: int, then: Callable[[Array], Array] = lambda x: x) -> Draw:
    return lambda rng: {"x": then(rng.standard_normal(shape, dtype=np.float32))}


def pool(name: str, op: str, shape: tuple[int, ...], window: str, **attrs: object) -> Workload:
    """`window` is the kernel size, the stride and the padding, the same on every axis."""
    axes = len(shape) - 2
    kernel, stride, pad = ([int(number)] * axes for number in window.split())
    attrs |= {"kernel": kernel, "strides": stride, "pads_begin": pad, "pads_end": pad}
    return Workload(f"pool.{name}", op, attrs, normal(*shape))


def topk(name: str, draw: Draw, k: int, axis: int = -1) -> Workload:
    return Workload(f"topk.{name}", "topk", {"k": k, "axis": axis}, draw)


def with_scores(rng: np.random.Generator, centres: Array, sides: Array) -> Inputs:
    boxes = np.concatenate([centres - sides / 2, centres + sides / 2], axis=1)
    # No two are equal, because the peers do not say which of two tied boxes wins.
    scores = rng.permutation(len(boxes)) / len(boxes)
    return {"boxes": boxes.astype(np.float32), "scores": scores.astype(np.float32)}


def clustered(count: int) -> Draw:
    """Twenty jittered boxes for each object, as a detector gives."""

    def draw(rng: np.random.Generator) -> Inputs:
        objects = rng.integers(count // 20, size=count)
        centres = rng.uniform(0, 1280, (count // 20, 2))[objects]
        sides = np.exp(rng.uniform(np.log(16), np.log(200), (count // 20, 2)))[objects]
        centres += rng.normal(0, 0.1, (count, 2)) * sides
        return with_scores(rng, centres, sides * rng.lognormal(0, 0.15, (count, 2)))

    return draw


def disjoint(count: int) -> Draw:
    cells = np.stack(np.divmod(np.arange(count), round(count**0.5)), axis=1)
    return lambda rng: with_scores(rng, 9.0 * cells, rng.uniform(4, 8, cells.shape))


def faces(rng: np.random.Generator) -> Inputs:
    """A face detector's 17,640 anchors over 640x480, each moved a little."""
    levels = {8: (10, 16, 24), 16: (32, 48), 32: (64, 96), 64: (128, 192, 256)}
    anchors = np.array(
        [
            (x + step / 2, y + step / 2, side, side)
            for step, sides in levels.items()
            for y in range(0, 480, step)
            for x in range(0, 640, step)
            for side in sides
        ]
    ) / (640, 480, 640, 480)
    centres, sides = anchors[:, :2], anchors[:, 2:]
    centres = centres + rng.normal(0, 0.1, sides.shape) * sides
    return with_scores(rng, centres, sides * rng.lognormal(-0.1, 0.15, sides.shape))


def head(count: int) -> Draw:
    """A YOLOv8 head: 2% of its boxes have a confident class, and 3.4% of scores pass 0.001."""

    def draw(rng: np.random.Generator) -> Inputs:
        low, high = np.hsplit(clustered(count)(rng)["boxes"] / 2, 2)
        scores = 1 / (1 + np.exp(-rng.normal(-10.2, 1.8, (count, 80))))
        confident = rng.choice(count, count // 50, replace=False)
        scores[confident, rng.integers(4, size=len(confident))] = rng.uniform(
            0.3, 0.95, len(confident)
        )
        rows = np.hstack([(low + high) / 2, high - low, scores]).T
        return {"head": np.ascontiguousarray(rows[None], np.float32)}

    return draw


def detect(name: str, **attrs: object) -> Workload:
    attrs |= {"box_format": "center", "iou_threshold": 0.7, "max_output": 300}
    return Workload(f"detect.{name}", "multiclass_nms", attrs, head(8400))


def raw_levels(name: str, side: int, classes: int) -> Workload:
    """YOLOv8's three levels before they are decoded. 2% of their cells have a confident class."""
    strides = [8, 16, 32]

    def draw(rng: np.random.Generator) -> Inputs:
        levels = {}
        for stride in strides:
            cells = (side // stride) ** 2
            level = np.vstack(
                [rng.normal(0, 2, (64, cells)), rng.normal(-10.2, 1.8, (classes, cells))]
            )
            confident = rng.choice(cells, cells // 50, replace=False)
            level[64 + rng.integers(4, size=len(confident)), confident] = rng.uniform(
                -0.8, 3, len(confident)
            )
            levels[f"head{stride}"] = level.reshape(1, -1, side // stride, side // stride).astype(
                np.float32
            )
        return levels

    attrs = {
        "strides": strides,
        "decode": "distances",
        "bins": 16,
        "logits": True,
        "candidates": "best",
        "score_threshold": 0.25,
        "iou_threshold": 0.7,
        "max_output": 300,
    }
    return Workload(f"head.{name}", "multiclass_nms", attrs, draw)


def roi(name: str, count: int, bins: int) -> Workload:
    def draw(rng: np.random.Generator) -> Inputs:
        centres, sides = rng.uniform(0, 800, (count, 2)), np.exp(rng.uniform(3, 6, (count, 2)))
        boxes = (
            np.hstack([centres - sides / 2, centres + sides / 2]).clip(0, 800).astype(np.float32)
        )
        return normal(1, 256, 200, 200)(rng) | {
            "boxes": boxes,
            "batch_indices": np.zeros(count, np.int64),
        }

    attrs = {"output_size": [bins, bins], "spatial_scale": 0.25, "sampling_ratio": 2}
    return Workload(f"roi.{name}", "roi_align", attrs, draw)


def unpool(name: str, images: int, channels: int, side: int) -> Workload:
    """From windows of 2x2."""

    def draw(rng: np.random.Generator) -> Inputs:
        shape = images, channels, side // 2, side // 2
        rows, columns = 2 * np.indices(shape[2:])[:, None, None] + rng.integers(2, size=(2, *shape))
        return normal(*shape)(rng) | {"indices": rows * side + columns}

    return Workload(f"unpool.{name}", "max_unpool", {"output_size": [side, side]}, draw)


def sample(name: str, rows: int, size: int, spread: float, **attrs: int) -> Workload:
    def draw(rng: np.random.Generator) -> Inputs:
        logits = spread * rng.standard_normal((rows, size), np.float32)
        return {"logits": logits, "uniform": rng.random(rows, np.float32)}

    return Workload(f"sample.{name}", "sample", attrs | {"top_p": 0.9}, draw)


def nms(name: str, draw: Draw) -> Workload:
    return Workload(f"nms.{name}", "nms", {"iou_threshold": 0.5}, draw)


def gather(
    name: str, op: str, shape: tuple[int, ...], indices: tuple[int, ...], **attrs: int
) -> Workload:
    size = shape[attrs.get("axis", 0)]
    return Workload(
        f"gather.{name}",
        op,
        attrs,
        lambda rng: normal(*shape)(rng) | {"indices": rng.integers(size, size=indices)},
    )


WORKLOADS = [
    pool("resnet", "max_pool", (8, 64, 112, 112), "3 2 1"),
    pool("resnet_nhwc", "max_pool", (8, 112, 112, 64), "3 2 1", layout="channels_last"),
    pool("resnet_indices", "max_pool", (8, 64, 112, 112), "3 2 1", indices="plane"),
    pool("vgg", "max_pool", (4, 64, 224, 224), "2 2 0"),
    pool("sppf", "max_pool", (8, 256, 20, 20), "5 1 2"),
    pool("keypoints", "max_pool", (1, 1, 1080, 1920), "9 1 4"),
    pool("video", "max_pool", (2, 64, 16, 56, 56), "3 2 1"),
    pool("inception", "avg_pool", (8, 192, 35, 35), "3 1 1"),
    Workload("pool.global", "avg_pool", {"output_size": [1, 1]}, normal(32, 2048, 7, 7)),
    topk("token", normal(1, 151_936), 50),
    topk("tokens", normal(64, 128_256), 50),
    topk("search", normal(1, 2**24), 100),
    topk("experts", normal(4096, 256), 8),
    topk("classes", normal(1024, 1000), 5),
    topk("proposals", normal(8, 201_600), 2000),
    topk("heatmap", normal(1, 1_310_720, then=lambda x: np.maximum(x - 4, 0)), 100),
    replace(topk("rising", normal(1, 2**22, then=np.sort), 100), is_adversarial=True),
    topk("argmax", normal(8, 80, 8400), 1, axis=1),
    topk("sort", normal(1, 10**6), 10**6),
    nms("1k", clustered(1000)),
    nms("6k", clustered(6000)),
    nms("30k", clustered(30_000)),
    nms("100k", clustered(100_000)),
    replace(nms("disjoint", disjoint(20_000)), is_adversarial=True),
    nms("faces", faces),
    detect("predict", candidates="best", score_threshold=0.25),
    detect("validate", score_threshold=0.001, max_candidates=30_000),
    gather("embedding", "gather", (30_522, 768), (8192,)),
    gather("boxes", "gather", (10**6, 4), (10**6,)),
    gather("columns", "gather", (4096, 1024), (512,), axis=1),
    gather("elements", "gather_elements", (4096, 1024), (4096, 1024), axis=1),
    gather("points", "gather_nd", (512, 512, 32), (200_000, 2)),
    raw_levels("yolo", 640, 80),
    raw_levels("large", 1280, 15),
    roi("boxes", 1000, 7),
    roi("masks", 100, 14),
    unpool("segnet", 4, 64, 224),
    sample("k.token", 1, 151_936, 3, k=50),
    sample("k.tokens", 64, 128_256, 3, k=50),
    sample("p.token", 1, 151_936, 3),
    sample("p.tokens", 64, 128_256, 3),
    sample("p.flat", 1, 151_936, 0.5),
]
