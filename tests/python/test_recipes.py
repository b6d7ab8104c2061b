"""Runs each recipe of the manual as it stands, and checks it against plain NumPy."""

import re
from pathlib import Path

import numpy as np
import pytest
import tamis
from numpy.testing import assert_allclose, assert_array_equal
from plain import (
    anchors_of,
    bilinear,
    decode,
    draw_boxes,
    from_bins,
    only_best,
    probiou,
    sampled,
    sigmoid,
    softmax,
    suppress,
    to_corners,
)

RECIPES = {
    section.splitlines()[0]: "".join(re.findall(r"```python\n(.*?)```", section, re.S))
    for page in ("recipes", "sampling")
    for section in (Path(__file__).parents[2] / f"docs/{page}.md").read_text().split("\n## ")[1:]
}
WIDTH, HEIGHT, SCALE, SHIFT = 320, 200, 0.5, np.array([0, -60])


@pytest.fixture
def follow(device):
    def on_device(value):
        if type(value) is list:
            return [on_device(each) for each in value]
        return tamis.to_device(value, device) if isinstance(value, np.ndarray) else value

    def follow_recipe(name, on_host=(), **given):
        names = {"np": np, "tamis": tamis, "B": 1, "width": WIDTH, "height": HEIGHT}
        names |= {key: on_device(value) for key, value in given.items()} | dict(on_host)
        exec(RECIPES["A letterbox"] + RECIPES[name], names)
        return names

    return follow_recipe


def test_every_recipe_is_followed():
    source = Path(__file__).read_text()
    assert [name for name in RECIPES if f'"{name}"' not in source] == []


def in_photo(points):
    pairs = points.reshape(*points.shape[:-1], -1, 2)
    return np.clip(pairs * SCALE + SHIFT, 0, [WIDTH, HEIGHT]).reshape(points.shape)


def assert_detections(found, corners, scores, kept):
    boxes, classes = kept
    count = len(boxes)
    assert count > 20
    assert int(found.count[0]) == count
    assert_array_equal(found.indices[0, :count], boxes)
    assert_array_equal(found.classes[0, :count], classes)
    assert_allclose(found.scores[0, :count], scores[boxes, classes], rtol=1e-6)
    wanted = corners[boxes, classes] if corners.ndim == 3 else corners[boxes]
    assert_allclose(found.boxes[0, :count], wanted, rtol=1e-6, atol=1e-4)


def yolo_head(rng, extra, classes=80):
    scores = sigmoid(rng.normal(-9 if classes > 1 else -5, 2.2, (8400, classes)))
    return np.hstack([draw_boxes(rng, 8400), scores, extra]).T[None].astype("f", order="C")


def assert_yolo(found, head, classes, most=300):
    corners, scores = to_corners(head[0, :4].T), head[0, 4 : 4 + classes].T
    kept = suppress(corners, only_best(scores), 0.25, 0.7, most)
    assert_detections(found, in_photo(corners), scores, kept)
    return kept[0]


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_yolov8(follow, rng, dtype):
    head = yolo_head(rng, np.zeros((8400, 0))).astype(dtype)
    assert_yolo(follow("YOLOv8 and YOLO11", head=head)["found"], head, 80)


def test_yolov8_quantised(device, rng):
    head = yolo_head(rng, np.zeros((8400, 0)))
    head[:, :4] /= 640
    rows = np.clip(np.round(head * 255) - 128, -128, 127).astype(np.int8).transpose(0, 2, 1)
    options = {
        "box_format": "center",
        "candidates": "best",
        "score_threshold": 0.25,
        "max_output": 300,
    }
    for name in "boxes", "scores":
        options |= {f"{name}_scale": 1 / 255, f"{name}_zero_point": -128}
    found = tamis.multiclass_nms(rows[..., :4], rows[..., 4:], 0.7, device=device, **options)
    values = (rows[0] + 128.0) / 255
    corners, scores = to_corners(values[:, :4]), values[:, 4:]
    assert_detections(found, corners, scores, suppress(corners, only_best(scores), 0.25, 0.7, 300))


@pytest.mark.parametrize("name", ["Raw levels", "Packed channels"])
def test_levels(follow, rng, name):
    shapes = [(80, 80), (40, 40), (20, 20)]
    means = np.repeat([0, -9], [64, 80])[:, None, None]
    levels = [rng.normal(means, 2.2, (1, 144, *shape)).astype("f") for shape in shapes]
    joined = np.hstack([level.reshape(144, -1) for level in levels]).T
    if name == "Packed channels":
        levels = [np.moveaxis(x.reshape(1, 36, 4, *x.shape[2:]), 2, 4).copy() for x in levels]
    corners, scores = (
        from_bins(anchors_of(shapes, [8, 16, 32]), joined[:, :64]),
        sigmoid(joined[:, 64:]),
    )
    kept = suppress(corners, only_best(scores), 0.25, 0.7, 300)
    assert_detections(follow(name, levels=levels)["found"], in_photo(corners), scores, kept)


def test_segmentation(follow, rng):
    head = yolo_head(rng, rng.normal(size=(8400, 32)))
    prototypes = rng.normal(size=(1, 32, 160, 160)).astype("f")
    got = follow("Segmentation", head=head, prototypes=prototypes)
    kept = assert_yolo(got["found"], head, 80, most=50)
    ys, xs = np.arange(HEIGHT), np.arange(WIDTH)
    cells = np.tensordot(head[0, -32:, kept].astype(float), prototypes[0], 1)
    logits = bilinear(cells, (ys + 0.5 - SHIFT[1]) / SCALE / 4 - 0.5, (xs + 0.5) / SCALE / 4 - 0.5)
    x1, y1, x2, y2 = got["found"].boxes.numpy()[0].T[..., None, None]
    wanted = (logits > 0) & (x1 <= xs) & (xs < x2) & (y1 <= ys[:, None]) & (ys[:, None] < y2)
    is_sure = abs(logits) > 1e-4
    assert wanted.sum() > 10000
    assert_array_equal(got["masks"].numpy()[0][is_sure], wanted[is_sure])


def test_pose(follow, rng):
    head = yolo_head(rng, rng.uniform(-20, 660, (8400, 51)), classes=1)
    found = follow("Pose", head=head)["found"]
    kept = assert_yolo(found, head, 1)
    given, got = head[0, 5:, kept].reshape(-1, 17, 3), found.keypoints.numpy()[0]
    assert_allclose(got[: len(kept), :, :2], in_photo(given[..., :2]), atol=1e-4)
    assert_array_equal(got[: len(kept), :, 2], given[..., 2])
    assert not got[len(kept) :].any()


def test_oriented_boxes(follow, rng):
    head = yolo_head(rng, rng.uniform(-0.7, 2.3, (8400, 1)), classes=1)
    boxes, scores = head[0, [0, 1, 2, 3, 5]].T, head[0, 4:5].T
    order = np.argsort(-scores[:, 0], kind="stable")[: (scores > 0.25).sum()]
    falls = np.triu(probiou(boxes[order]) >= 0.7, 1).any(0)
    assert falls.sum() > 10
    kept = order[~falls][:300]
    mapped = boxes * [SCALE, SCALE, SCALE, SCALE, 1] + [*SHIFT, 0, 0, 0]
    assert_detections(
        follow("Oriented boxes", head=head)["found"], mapped, scores, (kept, kept * 0)
    )


@pytest.mark.parametrize("logits", [False, True])
def test_yolov5(follow, rng, monkeypatch, logits):
    raw = np.hstack([rng.normal(-5, 2.2, (25200, 1)), rng.normal(-4, 2, (25200, 80))]).astype("f")
    head = np.hstack([draw_boxes(rng, 25200), raw if logits else sigmoid(raw)])[None].astype("f")
    if logits:
        monkeypatch.setitem(
            RECIPES, "YOLOv5", RECIPES["YOLOv5"].replace("0.45,", "0.45, logits=True,")
        )
    corners, scores = to_corners(head[0, :, :4]), sigmoid(raw[:, :1]) * sigmoid(raw[:, 1:])
    kept = suppress(corners, only_best(scores), 0.25, 0.45, 300)
    assert_detections(follow("YOLOv5", head=head)["found"], in_photo(corners), scores, kept)


def test_yolov10(follow, rng):
    scores, classes = np.sort(rng.random((300, 1), "f"), 0)[::-1], rng.integers(80, size=(300, 1))
    head = np.hstack([to_corners(draw_boxes(rng, 300)), scores, classes])[None].astype("f")
    got, kept = follow("YOLOv10", head=head), np.flatnonzero(scores > 0.25)
    assert_detections(got["found"], in_photo(head[0, :, :4]), scores, (kept, kept * 0))
    assert_array_equal(got["classes"][0], np.where(scores > 0.25, classes, 0)[:, 0])


def without_background(scores, background):
    return np.where(np.arange(scores.shape[1]) == background, 0, scores)


def test_ssd(follow, rng):
    priors, offsets = draw_boxes(rng, 8732) / 640, rng.normal(size=(1, 8732, 4)).astype("f")
    logits = (rng.normal(0, 1.5, (1, 8732, 21)) + 9 * (np.arange(21) == 0)).astype("f")
    found = follow("SSD", offsets=offsets, logits=logits, priors=priors)["found"]
    corners, scores = decode(priors, offsets[0] * [0.1, 0.1, 0.2, 0.2]), softmax(logits[0])
    assert_detections(
        found, corners, scores, suppress(corners, without_background(scores, 0), 0.01, 0.45, 200)
    )


def clipped(corners, min_size):
    corners = np.clip(corners, 0, [WIDTH, HEIGHT] * 2)
    return corners, (corners[..., 2:] - corners[..., :2] >= min_size).all(-1)


def test_faster_rcnn(follow, rng):
    centred, groups = draw_boxes(rng, 9000) / 2, rng.integers(5, size=9000)
    offsets = rng.normal(0, 0.2, (1, 9000, 4)).astype("f")
    logits = rng.normal(-3, 2, (1, 9000, 1)).astype("f")
    features = rng.normal(size=(1, 3, 13, 20)).astype("f")
    got = follow(
        "Faster R-CNN's proposals",
        offsets=offsets,
        logits=logits,
        features=features,
        anchors=to_corners(centred).astype("f"),
        pyramid_levels=groups,
    )
    corners, is_large = clipped(decode(centred, offsets[0].astype(float)), 1e-3)
    scores = sigmoid(logits[0])
    left = np.where(is_large[:, None] & (scores >= np.sort(scores, 0)[-6000]), scores, 0)
    assert_detections(
        got["proposals"], corners, scores, suppress(corners, left, 0, 0.7, 1000, groups=groups)
    )
    assert int(got["proposals"].truncated[0]) == 1

    rois, shares = got["proposals"].boxes.numpy()[0].astype(float), (np.arange(14) + 0.5) / 14
    for (x1, y1, x2, y2), crop in zip(rois[:50] / 16, got["crops"].numpy(), strict=False):
        ys, xs = y1 + shares * max(y2 - y1, 1), x1 + shares * max(x2 - x1, 1)
        samples = bilinear(features[0], ys, xs) * (ys[:, None] <= 13) * (xs <= 20)
        assert_allclose(crop, samples.reshape(3, 7, 2, 7, 2).mean((2, 4)), atol=1e-4)

    offsets = rng.normal(size=(1, 1000, 6, 4)).astype("f")
    logits = (rng.normal(0, 1.5, (1, 1000, 6)) + 5 * (np.arange(6) == 0)).astype("f")
    found = follow(
        "Faster R-CNN's box head", offsets=offsets, logits=logits, proposals=got["proposals"]
    )["found"]
    centred = np.hstack([(rois[:, :2] + rois[:, 2:]) / 2, rois[:, 2:] - rois[:, :2]]).repeat(6, 0)
    corners = decode(centred, offsets.reshape(-1, 4) * [0.1, 0.1, 0.2, 0.2]).reshape(1000, 6, 4)
    (corners, is_large), scores = clipped(corners, 1e-2), softmax(logits[0])
    kept = suppress(corners, without_background(scores, 0) * is_large, 0.05, 0.5, 100)
    assert_detections(found, corners, scores, kept)


def test_detr(follow, rng):
    boxes, logits = draw_boxes(rng, 100)[None] / 640, rng.normal(0, 4, (1, 100, 92)).astype("f")
    corners, scores = to_corners(boxes[0]), softmax(logits[0])
    kept = suppress(corners, only_best(without_background(scores, 91)), 0.5, 2, 100)
    found = follow("DETR", boxes=boxes, logits=logits)["found"]
    assert_detections(found, np.clip(corners, 0, 1) * ([WIDTH, HEIGHT] * 2), scores, kept)


def test_rt_detr(follow, rng):
    boxes, logits = draw_boxes(rng, 300)[None] / 640, rng.normal(-5, 2, (1, 300, 80)).astype("f")
    scores = sigmoid(logits[0])
    best = np.argsort(-scores, axis=None, kind="stable")[:300]
    queries, classes = np.divmod(best[scores.flat[best] > 0.5], 80)
    got = follow("RT-DETR", boxes=boxes, logits=logits)
    assert_detections(got["found"], to_corners(boxes[0]), scores, (queries, classes))
    assert int(got["best"].count[0]) == len(queries)
    assert_array_equal(got["best"].remainders[0, : len(queries)], classes)
    assert_array_equal(got["chosen"][0, : len(queries)], boxes[0, queries])


def test_centernet(follow, rng):
    heat = sigmoid(rng.normal(-8, 2, (1, 20, 64, 64))).astype("f")
    sizes = rng.uniform(2, 30, (1, 2, 64, 64)).astype("f")
    got = follow("CenterNet", heat=heat, sizes=sizes, H=64, W=64)
    padded = np.pad(heat[0], [(0, 0), (1, 1), (1, 1)])
    around = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), (1, 2)).max((3, 4))
    classes, rows, columns = np.nonzero((heat[0] == around) & (heat[0] > 0.3))
    order = np.argsort(-heat[0, classes, rows, columns])
    count = len(order)
    assert 5 < count < 100
    assert int(got["best"].count[0]) == count
    assert_array_equal(got["best"].quotients[0, :count], classes[order])
    assert_array_equal(got["chosen"][0, :count], sizes[0, :, rows[order], columns[order]])
    assert not got["chosen"].numpy()[0, count:].any()


def test_segnet(follow, rng):
    x = rng.normal(size=(2, 3, 6, 8)).astype("f")
    maxima = x.reshape(2, 3, 3, 2, 4, 2).max((3, 5)).repeat(2, 2).repeat(2, 3)
    assert_array_equal(follow("SegNet", x=x)["restored"], np.where(x == maxima, x, 0))


LOGITS = np.random.default_rng(5).normal(0, 3, (3, 5000)).astype("f")


def follow_with_logits(follow, name, **given):
    return follow(name, logits=LOGITS, B=3, rng=np.random.default_rng(6), **given)


def assert_drawn(drawn, logits, call=0, settings=None, **rules):
    uniform = np.random.default_rng(6).random((2, 3), "f")[call]
    for row in range(3):
        own = (
            dict(zip(["temperature", "top_p", "min_p"], settings[row], strict=True))
            if settings
            else {}
        )
        index, probability, count = sampled(logits[row], uniform[row], **rules, **own)
        assert (int(drawn.indices[row]), int(drawn.count[row])) == (index, count)
        assert_allclose(drawn.probabilities[row], probability, rtol=2e-5)


def test_a_token(follow, rng):
    embeddings = rng.random((5000, 8), "f")
    got = follow_with_logits(follow, "A token", embeddings=embeddings)
    assert_drawn(got["drawn"], LOGITS, temperature=0.8, top_p=0.9)
    assert_array_equal(got["embedded"], embeddings[got["drawn"].indices.numpy()])


def test_settings(follow):
    got = follow_with_logits(follow, "Each row its own settings")
    assert_drawn(got["drawn"], LOGITS, settings=got["settings"].tolist(), k=100)


def test_penalties(follow):
    seen = np.argsort(-LOGITS)[:, [0, 0, 1, 5, -1]]
    counts = np.array([np.bincount(row, minlength=5000) for row in seen])
    got = follow(
        "Penalties",
        logits=LOGITS,
        rng=np.random.default_rng(6),
        seen=seen,
        on_host={"counts": counts},
    )
    assert_drawn(got["drawn"], LOGITS - 0.5 * (counts > 0) - 0.2 * counts, top_p=0.9)
    scaled = np.where(counts == 0, LOGITS, np.where(LOGITS > 0, LOGITS / 1.3, LOGITS * 1.3))
    assert_drawn(got["scaled"], scaled, call=1, top_p=0.9)


def test_a_grammar(follow):
    allowed = np.arange(5000) % 70 == 0
    assert_drawn(
        follow_with_logits(follow, "A grammar", allowed=allowed)["drawn"],
        np.where(allowed, LOGITS, -np.inf),
    )


def test_beam_search(follow):
    totals = np.float32([-1, -1.5, -0.8])
    got, wanted = (
        follow_with_logits(follow, "Beam search", totals=totals),
        totals[:, None] + np.log(softmax(LOGITS)),
    )
    best = np.argsort(-wanted, axis=None)[:3]
    assert_array_equal([got["parents"], got["tokens"]], np.divmod(best, 5000))
    assert_allclose(got["totals"], wanted.flat[best], rtol=2e-5)


def test_probabilities(follow):
    ordered = np.sort(LOGITS)[:, ::-1]
    best, routes = (
        follow_with_logits(follow, "A classifier's top five")["best"],
        follow_with_logits(follow, "Routing experts")["routes"],
    )
    assert_allclose(best.probabilities, softmax(ordered)[:, :5], rtol=2e-5)
    assert_allclose(routes.probabilities, softmax(ordered[:, :2]), rtol=2e-5)
