"""Each recipe of docs/recipes.md, against a plain NumPy version of the same step in doubles."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

PADDED = {"wrap_negative": "padding"}


def sigmoid(x):
    return 1 / (1 + np.exp(-x.astype(float)))


def to_corners(boxes):
    boxes = boxes.astype(float)
    return np.hstack([boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, :2] + boxes[:, 2:] / 2])


def draw_boxes(rng, count):
    """As centre and size, ten round each object."""
    objects = np.hstack(
        [rng.uniform(0, 640, (count // 10, 2)), rng.uniform(20, 150, (count // 10, 2))]
    )
    return (objects[rng.integers(count // 10, size=count)] + rng.normal(0, 4, (count, 4))).astype(
        "f"
    )


def decode(anchors, offsets):
    centres = anchors[:, :2] + offsets[:, :2] * anchors[:, 2:]
    return to_corners(np.hstack([centres, anchors[:, 2:] * np.exp(offsets[:, 2:])]))


def suppress(corners, scores, threshold, iou, most, candidates=None):
    """Per-class greedy NMS over scores [N, C]. Returns the kept boxes and their classes."""
    boxes, classes = np.nonzero(scores > threshold)
    order = np.argsort(-scores[boxes, classes], kind="stable")[:candidates]
    areas = np.prod(corners[:, 2:] - corners[:, :2], axis=1)
    kept = []
    while len(order) and len(kept) < most:
        kept.append(order[0])
        best, rest = boxes[order[0]], boxes[order]
        low = np.maximum(corners[best, :2], corners[rest, :2])
        high = np.minimum(corners[best, 2:], corners[rest, 2:])
        shared = np.prod(np.maximum(high - low, 0), axis=1)
        overlaps = shared > iou * (areas[best] + areas[rest] - shared)
        order = order[1:][~(overlaps & (classes[order] == classes[order[0]]))[1:]]
    return boxes[kept], classes[kept]


def only_best(scores):
    return np.where(np.arange(scores.shape[1]) == scores.argmax(1)[:, None], scores, -1)


def assert_detections(got, corners, scores, kept):
    boxes, classes = kept
    count = len(boxes)
    assert count > 20
    assert got["count"] == [count]
    assert_array_equal(got["indices"][0, :count], boxes)
    assert_array_equal(got["classes"][0, :count], classes)
    assert_allclose(got["scores"][0, :count], scores[boxes, classes], rtol=1e-6)
    assert_allclose(got["boxes"][0, :count], corners[boxes], rtol=1e-6, atol=1e-4)


def yolo_head(rng, extra=0):
    scores = sigmoid(rng.normal(-9, 2.2, (8400, 80)))
    columns = [draw_boxes(rng, 8400), scores, rng.normal(size=(8400, extra))]
    return np.hstack(columns).T[None].astype("f", order="C")


YOLO = {"box_format": "center", "candidates": "best", "score_threshold": 0.25, "max_output": 300}


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_yolov8_with_mask_coefficients(run, rng, dtype):
    rows = yolo_head(rng, extra=32).astype(dtype).transpose(0, 2, 1)
    got = run(
        "multiclass_nms", boxes=rows[..., :4], scores=rows[..., 4:84], iou_threshold=0.7, **YOLO
    )
    corners, scores = to_corners(rows[0, :, :4]), rows[0, :, 4:84]
    kept = suppress(corners, only_best(scores), 0.25, 0.7, 300)
    assert_detections(got, corners, scores, kept)

    masks = run("gather", x=rows[..., 84:], indices=got["indices"], axis=1, batch_dims=1, **PADDED)
    padding = np.zeros((300 - len(kept[0]), 32))
    assert_array_equal(masks["y"][0], np.vstack([rows[0, kept[0], 84:], padding]))


def test_yolov8_quantised(run, rng):
    head = yolo_head(rng)
    head[:, :4] /= 640
    rows = np.clip(np.round(head * 255) - 128, -128, 127).astype(np.int8).transpose(0, 2, 1)
    scale = {f"{name}_scale": 1 / 255 for name in ("boxes", "scores")}
    zero = {f"{name}_zero_point": -128 for name in ("boxes", "scores")}
    got = run(
        "multiclass_nms",
        boxes=rows[..., :4],
        scores=rows[..., 4:],
        iou_threshold=0.7,
        **YOLO,
        **scale,
        **zero,
    )
    values = (rows[0] + 128.0) / 255
    corners, scores = to_corners(values[:, :4]), values[:, 4:]
    assert_detections(got, corners, scores, suppress(corners, only_best(scores), 0.25, 0.7, 300))


@pytest.mark.parametrize("logits", [False, True])
def test_yolov5(run, rng, logits):
    raw = np.hstack([rng.normal(-5, 2.2, (25200, 1)), rng.normal(-4, 2, (25200, 80))]).astype("f")
    head = np.hstack([draw_boxes(rng, 25200), raw if logits else sigmoid(raw)])[None].astype("f")
    got = run(
        "multiclass_nms",
        boxes=head[..., :4],
        objectness=head[..., 4],
        scores=head[..., 5:],
        iou_threshold=0.45,
        logits=logits,
        **YOLO,
    )
    corners, scores = to_corners(head[0, :, :4]), sigmoid(raw[:, :1]) * sigmoid(raw[:, 1:])
    assert_detections(got, corners, scores, suppress(corners, only_best(scores), 0.25, 0.45, 300))


def test_ssd(run, rng):
    priors = draw_boxes(rng, 8732) / 640
    offsets = rng.normal(size=(1, 8732, 4)).astype("f")
    weights = np.exp(rng.normal(0, 1.5, (1, 8732, 21)) + 9 * (np.arange(21) == 0))
    scores = (weights / weights.sum(2, keepdims=True)).astype("f")
    got = run(
        "multiclass_nms",
        boxes=offsets,
        scores=scores,
        anchors=priors,
        box_format="center",
        center_variance=0.1,
        size_variance=0.2,
        background_class=0,
        score_threshold=0.01,
        iou_threshold=0.45,
        max_output=200,
    )
    corners = decode(priors, offsets[0] * [0.1, 0.1, 0.2, 0.2])
    objects = np.where(np.arange(21) > 0, scores[0], 0)
    assert_detections(got, corners, scores[0], suppress(corners, objects, 0.01, 0.45, 200))


def test_faster_rcnn_proposals(run, rng):
    centred = draw_boxes(rng, 17100)
    offsets = rng.normal(0, 0.2, (1, 17100, 4)).astype("f")
    logits = rng.normal(-3, 2, (1, 17100, 1)).astype("f")
    got = run(
        "multiclass_nms",
        boxes=offsets,
        scores=logits,
        anchors=to_corners(centred).astype("f"),
        logits=True,
        clip_width=640,
        clip_height=600,
        max_candidates=6000,
        iou_threshold=0.7,
        max_output=300,
    )
    corners = np.clip(decode(centred, offsets[0].astype(float)), 0, [640, 600, 640, 600])
    scores = sigmoid(logits[0])
    assert_detections(got, corners, scores, suppress(corners, scores, 0, 0.7, 300, 6000))
    assert got["truncated"] == [1]


def test_rt_detr(run, rng):
    boxes = (draw_boxes(rng, 300) / 640)[None].copy()
    logits = rng.normal(-5, 2, (1, 300, 80)).astype("f")
    scores = sigmoid(logits[0])
    best = np.argsort(-scores, axis=None, kind="stable")[:300]
    queries, classes = np.divmod(best[scores.flat[best] > 0.5], 80)

    got = run(
        "multiclass_nms",
        boxes=boxes,
        scores=logits,
        box_format="center",
        logits=True,
        score_threshold=0.5,
        iou_threshold=1,
        max_candidates=300,
        max_output=300,
    )
    assert_detections(got, to_corners(boxes[0]), scores, (queries, classes))

    top = run("topk", x=logits.reshape(1, -1), k=300, threshold=0, divisor=80)
    picked = run("gather", x=boxes, indices=top["quotients"], axis=1, batch_dims=1, **PADDED)
    assert top["count"] == [len(queries)]
    assert_array_equal(top["remainders"][0, : len(queries)], classes)
    assert_array_equal(picked["y"][0, : len(queries)], boxes[0, queries])


def test_centernet(run, rng):
    heat = sigmoid(rng.normal(-8, 2, (1, 20, 64, 64))).astype("f")
    sizes = rng.uniform(2, 30, (1, 2, 64, 64)).astype("f")
    peaks = run("local_peaks", x=heat, kernel=[3, 3])["y"]
    top = run("topk", x=peaks.reshape(1, -1), k=100, threshold=0.3, divisor=64 * 64)
    by_cell = sizes.reshape(1, 2, -1).transpose(0, 2, 1)
    picked = run("gather", x=by_cell, indices=top["remainders"], axis=1, batch_dims=1, **PADDED)

    padded = np.pad(heat[0], [(0, 0), (1, 1), (1, 1)])
    around = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), (1, 2)).max((3, 4))
    classes, rows, columns = np.nonzero((heat[0] == around) & (heat[0] > 0.3))
    order = np.argsort(-heat[0, classes, rows, columns])
    count = len(order)
    assert 5 < count < 100
    assert top["count"] == [count]
    assert_array_equal(top["quotients"][0, :count], classes[order])
    assert_array_equal(picked["y"][0, :count], sizes[0, :, rows[order], columns[order]])
    assert not picked["y"][0, count:].any()
