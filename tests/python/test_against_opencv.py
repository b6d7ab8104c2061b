"""Soft and rotated NMS against OpenCV's, on boxes with no IoU close to the threshold."""

import itertools

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal


@pytest.mark.parametrize("soft", ["linear", "gaussian"])
def test_soft_nms(run, rng, soft):
    # OpenCV takes whole numbers here, and applies the Gaussian at any IoU.
    boxes = np.hstack([rng.integers(0, 200, (300, 2)), rng.integers(20, 80, (300, 2))])
    scores = rng.uniform(0.1, 1, 300).astype("f")
    method, attrs = {
        "linear": (cv2.dnn.SoftNMSMethod_SOFTNMS_LINEAR, {"iou_threshold": 0.3137}),
        "gaussian": (cv2.dnn.SoftNMSMethod_SOFTNMS_GAUSSIAN, {"iou_threshold": 0, "sigma": 0.5}),
    }[soft]
    lowered, kept = cv2.dnn.softNMSBoxes(
        boxes.tolist(), scores.tolist(), 0.05, attrs["iou_threshold"], 0, 0.5, method
    )
    got = run(
        "nms",
        boxes=boxes.astype("f"),
        scores=scores,
        box_format="xywh",
        score_threshold=0.05,
        soft=soft,
        **attrs,
    )
    assert 50 < got["count"] == len(kept) < 300
    assert_array_equal(got["indices"][: len(kept)], kept)
    assert_allclose(got["scores"][: len(kept)], lowered, rtol=1e-5)


def as_rectangle(box):
    x, y, width, height, angle = map(float, box)
    return (x, y), (width, height), np.degrees(angle)


def opencv_iou(a, b):
    _, points = cv2.rotatedRectangleIntersection(as_rectangle(a), as_rectangle(b))
    shared = 0 if points is None else cv2.contourArea(cv2.convexHull(points))
    return shared / (a[2] * a[3] + b[2] * b[3] - shared)


def exact_iou(a, b):
    """Cuts one polygon by each side of the other, with points as complex doubles."""
    corners = np.array([1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j]) / 2
    polygon, sides = (
        x + y * 1j + (corners.real * w + corners.imag * h * 1j) * np.exp(angle * 1j)
        for x, y, w, h, angle in (a, b)
    )
    for start, end in zip(sides, np.roll(sides, -1), strict=True):
        inside = []
        for p, q in zip(polygon, np.roll(polygon, -1), strict=True):
            at_p, at_q = (((point - start) / (end - start)).imag for point in (p, q))
            inside += [p] * int(at_p >= 0)
            inside += [p + (q - p) * at_p / (at_p - at_q)] if at_p * at_q < 0 else []
        polygon = np.array(inside, complex)
    shared = (polygon.conj() * np.roll(polygon, -1)).imag.sum() / 2
    return shared / (a[2] * a[3] + b[2] * b[3] - shared)


def draw_rotated(rng, count, field):
    centres, sizes = rng.uniform(0, field, (count, 2)), rng.uniform(10, 80, (count, 2))
    return np.hstack([centres, sizes, rng.uniform(-7, 7, (count, 1))]).astype("f")


def test_rotated_nms(run, rng):
    boxes = draw_rotated(rng, 250, 250)
    # OpenCV's NMS also counts a box that lies wholly inside another as an IoU of 1.
    doubtful = {
        j
        for (_, a), (j, b) in itertools.combinations(enumerate(boxes), 2)
        if abs(opencv_iou(a, b) - 0.3) < 1e-3
        or cv2.rotatedRectangleIntersection(as_rectangle(a), as_rectangle(b))[0]
        == cv2.INTERSECT_FULL
    }
    boxes = np.delete(boxes, sorted(doubtful), axis=0)
    scores = rng.uniform(0.1, 1, len(boxes)).astype("f")
    kept = cv2.dnn.NMSBoxesRotated(list(map(as_rectangle, boxes)), scores.tolist(), 0, 0.3)
    got = run("nms", boxes=boxes, scores=scores, box_format="rotated", iou_threshold=0.3)
    assert 30 < got["count"] == len(kept) < len(boxes) - 30
    assert_array_equal(got["indices"][: len(kept)], kept)


def test_rotated_iou(run, rng):
    # Linear soft-NMS of a pair turns the second score from 1 into 1 - IoU.
    pairs = draw_rotated(rng, 2000, 40).reshape(-1, 2, 5)
    got = run(
        "nms",
        boxes=pairs,
        scores=np.ones((1000, 2), "f"),
        box_format="rotated",
        iou_threshold=0,
        soft="linear",
    )
    ious = 1 - got["scores"][:, 1]
    assert_allclose(ious, [exact_iou(a, b) for a, b in pairs.astype(float)], atol=1e-5)
    # OpenCV merges corners of the intersection that are close together.
    assert_allclose(ious, [opencv_iou(a, b) for a, b in pairs], atol=1e-4)
