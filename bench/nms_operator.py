"""The inputs of ONNX's NonMaxSuppression, which OpenVINO shares, and the steps round it."""

from collections.abc import Callable

import numpy as np
from workloads import Array, Inputs, Workload


def nms_feeds(workload: Workload, inputs: Inputs) -> Inputs:
    return {
        "boxes": inputs["boxes"][None],
        "scores": inputs["scores"][None, None],
        "most": np.array([len(inputs["boxes"])]),
        "iou": np.array([workload.attrs["iou_threshold"]], np.float32),
    }


def detection_feeds(workload: Workload, head: Array) -> Inputs:
    return {
        "boxes": np.ascontiguousarray(head[:, :4].transpose(0, 2, 1)),
        "scores": head[:, 4:],
        "most": np.array([workload.attrs["max_output"]]),
        "iou": np.array([workload.attrs["iou_threshold"]], np.float32),
        "score": np.array([workload.attrs["score_threshold"]], np.float32),
    }


def detect_with(
    workload: Workload, head: Array, feeds: Inputs, suppress: Callable[[], Array]
) -> Inputs:
    """The operator reads `feeds`, and suppresses every class. NumPy does the steps round it."""
    attrs = workload.attrs
    rows, scores, boxes = np.arange(head.shape[2]), head[:, 4:], head[:, :4]
    if attrs.get("candidates") == "best":
        best = scores[0].max(0)
        rows = np.flatnonzero(best > attrs["score_threshold"])
        scores, boxes = scores[..., rows] * (scores[..., rows] == best[rows]), boxes[..., rows]
    feeds.update(boxes=np.ascontiguousarray(boxes.transpose(0, 2, 1)), scores=scores)
    _, classes, places = suppress().T
    kept = np.argsort(-scores[0, classes, places])[: attrs["max_output"]]
    return {"indices": rows[places[kept]], "classes": classes[kept]}
