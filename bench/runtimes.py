"""Times unchanged models in ONNX Runtime and torchvision, alone and with tamis.

It first checks that both give one answer. The detector has seeded weights, and no training.

Example: python3 bench/runtimes.py --onnx path/to/model.onnx
"""

import argparse
import io
import statistics
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnx.parser
import onnxruntime
import tamis.onnxruntime
import tamis.torch
import torch
import torchvision
from measure import median_ms
from workloads import Inputs, clustered

NMS_GRAPH = """<ir_version: 8, opset_import: ["": 17]>
    nms (float[1, N, 4] boxes, float[1, 1, N] scores) => (int64[K, 3] rows)
    <int64[1] most = {100000}, float[1] iou = {0.5}>
    { rows = NonMaxSuppression(boxes, scores, most, iou) }"""


def compare(
    name: str, alone: Callable[[], Any], with_tamis: Callable[[], Any], moved: str, rounds: int
) -> None:
    torch.testing.assert_close(
        with_tamis(), alone(), rtol=1e-4, atol=1e-2, msg=lambda text: f"{name}: {text}"
    )
    turns = [(median_ms(alone, 0.2), median_ms(with_tamis, 0.2)) for _ in range(rounds)]
    before, after = map(statistics.median, zip(*turns, strict=True))
    print(f"| {name} | {moved} | {before:.3g} | {after:.3g} | {before / after:.2f}x |", flush=True)


def compare_sessions(name: str, model: bytes | Path, feed: Inputs | None, rounds: int) -> None:
    # Spinning threads of the session that waits would slow the one that runs.
    options = [onnxruntime.SessionOptions() for _ in range(2)]
    for each in options:
        each.add_session_config_entry("session.force_spinning_stop", "1")
        each.log_severity_level = 3
    alone, ours = (
        onnxruntime.InferenceSession(model, options[0]),
        tamis.onnxruntime.session(model, options[1]),
    )
    feed = feed or {
        each.name: np.ones(
            [size if isinstance(size, int) else 32 for size in each.shape],
            np.int64 if "int64" in each.type else np.float32,
        )
        for each in alone.get_inputs()
    }
    moved = f"{sum(each.in_tamis for each in ours.placements)} of {len(ours.placements)}"
    compare(name, partial(alone.run, None, feed), partial(ours.run, None, feed), moved, rounds)


def seeded(build: Callable[..., Any], image: torch.Tensor) -> torch.nn.Module:
    model = build(weights_backbone=None)
    for layer in model.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1
    model.backbone(image[None])  # which sets the statistics of those layers
    for layer in *list(model.rpn.head.children())[1:], *model.roi_heads.box_predictor.children():
        layer.weight *= 0.05  # or every box would cover the image, and scores would tie at 1
    return model.eval()


def exported(model: torch.nn.Module, image: torch.Tensor) -> bytes:
    file = io.BytesIO()
    torch.onnx.export(
        model, ([image],), file, input_names=["image"], opset_version=17, dynamo=False
    )
    return file.getvalue()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--onnx", nargs="*", type=Path, default=[], help="more models, which are fed ones"
    )
    parser.add_argument("--rounds", type=int, default=5, help="turns that each side gets (5)")
    options = parser.parse_args()
    torch.set_grad_enabled(False)
    torch.manual_seed(0)
    print("| model | nodes moved | alone, ms | with tamis, ms | gain |\n|---|---|---|---|---|")
    boxes, scores = clustered(20_000)(np.random.default_rng(0)).values()
    graph = onnx.parser.parse_model(NMS_GRAPH).SerializeToString()
    compare_sessions(
        "ONNX: NMS of 20,000 boxes",
        graph,
        {"boxes": boxes[None], "scores": scores[None, None]},
        options.rounds,
    )
    for path in options.onnx:
        compare_sessions(f"ONNX: {path.name}", path, None, options.rounds)

    image = torch.rand(3, 480, 640)
    model = seeded(torchvision.models.detection.fasterrcnn_mobilenet_v3_large_fpn, image)
    model.roi_heads.score_thresh = 0.015
    compare_sessions(
        "ONNX: Faster R-CNN, MobileNetV3",
        exported(model, image),
        {"image": image.numpy()},
        options.rounds,
    )

    def swapped() -> object:
        with tamis.torch.in_torchvision():
            return model([image])

    compare(
        "torchvision: Faster R-CNN, MobileNetV3",
        partial(model, [image]),
        swapped,
        "",
        options.rounds,
    )


if __name__ == "__main__":
    main()
