"""Levels against the joined head, the formulas of papers, and what is refused."""

import ml_dtypes
import numpy as np
import pytest
import tamis
from numpy.testing import assert_allclose, assert_array_equal
from plain import anchors_of, probiou, softmax

SHAPES, STRIDES = [(9, 7), (5, 4), (3, 2), (2, 1), (1, 1)], [8, 16, 32, 64, 128]
RAW = {"decode": "distances", "bins": 8, "max_output": 40, "score_threshold": 0.6}


def draw_levels(rng, channels):
    return [rng.integers(-100, 100, (2, *shape, channels), "i1") for shape in SHAPES]


def joined(levels):
    return np.concatenate([level.reshape(2, -1, level.shape[-1]) for level in levels], 1)


def packed(level):
    """As on a GPU, with a high score in the spare lanes."""
    whole = np.pad(level, [(0, 0)] * 3 + [(0, -level.shape[-1] % 4)], constant_values=127)
    return np.moveaxis(np.moveaxis(whole.reshape(*level.shape[:3], -1, 4), 3, 1).copy(), 1, 3)


@pytest.mark.parametrize("form", ["plain", "packed"])
@pytest.mark.parametrize(
    "scoring",
    [{"logits": True, "candidates": "best"}, {"softmax": True}],
    ids=["sigmoid", "softmax"],
)
def test_quantised_levels_equal_the_joined_head(device, rng, form, scoring):
    levels = {"boxes": draw_levels(rng, 32), "scores": draw_levels(rng, 7)}
    scales, zeros = np.float32([0.03, 0.05, 0.02, 0.07, 0.04]), [3, -9, 0, 20, -1]
    whole = {
        name: joined([(x.astype("f") - z) * s for x, z, s in zip(each, zeros, scales, strict=True)])
        for name, each in levels.items()
    }
    anchors = anchors_of(SHAPES, STRIDES).astype("f")
    wanted = tamis.multiclass_nms(
        **whole,
        iou_threshold=0.5,
        anchors=anchors,
        box_format="center",
        device="host",
        **RAW,
        **scoring,
    )
    options = {f"{name}_scale": scales for name in levels} | {
        f"{name}_zero_point": zeros for name in levels
    }
    if form == "packed":
        levels = {name: [packed(level) for level in each] for name, each in levels.items()}
        options["classes"] = 7
    got = tamis.multiclass_nms(
        **levels, iou_threshold=0.5, strides=STRIDES, device=device, **RAW, **scoring, **options
    )
    assert wanted.count.min() > 5
    for mine, other in zip(got, wanted, strict=True):
        assert_array_equal(mine, other)


@pytest.mark.parametrize("dtype, tolerance", [("f4", 1e-6), ("f8", 1e-14)])
@pytest.mark.parametrize("spread", [0.1, 3, 12])
def test_softmax_and_bins_are_as_exact_as_stated(rng, spread, dtype, tolerance):
    bins, logits = (rng.normal(0, spread, (1, 200, n)).astype(dtype) for n in (256, 3000))
    anchors = np.tile(np.array([0, 0, 1, 1], dtype), (200, 1))
    found = tamis.multiclass_nms(
        bins,
        logits,
        1,
        anchors=anchors,
        box_format="center",
        decode="distances",
        bins=64,
        softmax=True,
        candidates="best",
        max_output=200,
        device="host",
    )
    kept = found.indices[0]
    assert_allclose(found.scores[0], softmax(logits[0, kept]).max(1), rtol=tolerance)
    assert_allclose(
        abs(found.boxes[0]),
        softmax(bins[0, kept].reshape(200, 4, 64)) @ np.arange(64),
        atol=1e-15,
        rtol=tolerance,
    )


def test_probiou_is_the_papers(rng):
    """Linear soft-NMS multiplies the second score by one less the overlap."""
    pairs = rng.uniform([0, 0, 4, 4, -4], [12, 12, 40, 40, 4], (300, 2, 5)).astype("f")
    found = tamis.multiclass_nms(
        pairs,
        np.ones((300, 2, 1), "f"),
        0,
        box_format="rotated",
        overlap="probiou",
        soft="linear",
        max_output=2,
        device="host",
    )
    assert_allclose(1 - found.scores[:, 1], [probiou(pair)[0, 1] for pair in pairs], atol=1e-5)


def test_with_fast_suppression_a_fallen_box_still_suppresses(device):
    chain, scores = [[[0, 0, 4, 1], [1, 0, 5, 1], [2, 0, 6, 1]]], [[[3], [2], [1]]]
    for suppression, kept in ("greedy", [0, 2, -1]), ("fast", [0, -1, -1]):
        found = tamis.multiclass_nms(
            chain, scores, 0.5, max_output=3, suppression=suppression, device=device
        )
        assert found.indices.tolist() == [kept]


def test_an_angle_turns_the_offset_from_the_anchor():
    # Stride 8 puts the anchor at (4, 4). The centre is one stride along the box from there.
    found = tamis.multiclass_nms(
        [np.float32([[[[1, 2, 3, 2]]]])],
        [np.float32([[[[1]]]])],
        0.5,
        strides=[8],
        decode="distances",
        box_format="rotated",
        angles=np.float32([[np.pi / 2]]),
        max_output=1,
        device="host",
    )
    assert_allclose(found.boxes[0, 0], [4, 12, 32, 32, np.pi / 2], atol=1e-5)


def test_numbers_that_are_not_finite(device):
    inf, nan = np.inf, np.nan
    boxes = np.float32([[[3 * i, 0, 3 * i + 2, 2] for i in range(5)]])
    logits = np.float32([[[nan, 0], [inf, 0], [-inf, -inf], [-inf, 0], [0, -inf]]])
    options = {"softmax": True, "max_output": 3, "score_threshold": 0, "device": device}
    assert tamis.multiclass_nms(boxes, logits, 0.5, **options).indices.tolist() == [[3, 4, -1]]
    found = tamis.multiclass_nms(boxes, logits, 0.5, class_thresholds=[0.5, nan], **options)
    assert found.indices.tolist() == [[4, -1, -1]]


def zeros(*shape):
    return np.zeros(shape, "f")


LEVELS = {
    "boxes": [zeros(1, 4, 4, 32), zeros(1, 2, 2, 32)],
    "scores": [zeros(1, 4, 4, 3), zeros(1, 2, 2, 3)],
    "strides": [8, 16],
} | RAW
PLAIN = {"boxes": zeros(1, 5, 4), "scores": zeros(1, 5, 3), "max_output": 2}


@pytest.mark.parametrize(
    ("base", "change", "cause"),
    [
        (LEVELS, {"strides": [8]}, "boxes has 2 levels, but strides has 1"),
        (LEVELS, {"strides": [8] * 6}, "1 to 5 levels"),
        (LEVELS, {"strides": None}, "strides is missing"),
        (LEVELS, {"strides": [8, 0]}, "a stride"),
        (LEVELS, {"scores": [zeros(1, 4, 4, 3), zeros(1, 2, 2, 4)]}, "scores1 has shape"),
        (LEVELS, {"scores": [zeros(1, 4, 4, 3), zeros(2, 2, 2, 3)]}, "scores1 has shape"),
        (LEVELS, {"scores": [zeros(1, 4, 4, 3), zeros(1, 2, 3, 3)]}, "boxes1 has shape"),
        (LEVELS, {"bins": 16}, "boxes has shape .* bins"),
        (LEVELS, {"bins": 65}, "bins is 65"),
        (LEVELS, {"decode": "offsets"}, "decode is not distances"),
        (LEVELS, {"anchors": zeros(20, 4)}, "excludes the input anchors"),
        (LEVELS, {"size_variance": 0.2}, "excludes center_variance"),
        (LEVELS, {"groups": np.zeros(16, int)}, "groups has shape"),
        (LEVELS, {"box_format": "rotated"}, "angles"),
        (PLAIN, {"decode": "distances"}, "neither strides nor"),
        (PLAIN, {"softmax": True, "logits": True}, "excludes"),
        (PLAIN, {"overlap": "probiou"}, "rotated"),
        (PLAIN, {"suppression": "fast", "soft": "linear"}, "soft"),
        (PLAIN, {"angles": zeros(1, 5)}, "box_format is not rotated"),
        (PLAIN, {"min_size": -1}, "min_size"),
        (PLAIN, {"scores": zeros(1, 5, 1, 4)}, "with classes"),
        (PLAIN, {"scores": zeros(1, 5, 1, 4), "classes": 5}, "classes"),
        (PLAIN, {"class_thresholds": zeros(4)}, "class_thresholds has shape"),
        (PLAIN, {"image": zeros(1, 4)}, "image has shape"),
        (PLAIN, {"keypoints": zeros(1, 5, 51)}, "keypoints has shape"),
        (PLAIN, {"coefficients": zeros(1, 4, 32)}, "coefficients has shape"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_head_that_makes_no_sense_is_refused_by_name(base, change, cause):
    tamis.multiclass_nms(iou_threshold=0.5, **base)
    with pytest.raises(tamis.InvalidError, match=cause):
        tamis.multiclass_nms(iou_threshold=0.5, **base | change)


@pytest.mark.parametrize("half", [np.float16, ml_dtypes.bfloat16])
def test_a_threshold_between_two_halves_divides_them(device, half):
    bits = np.uint16([0, 1, 2, 0x3FF, 0x400, 0x3BFF, 0x3C00, 0x3C01, 0x3F80, 0x7BFF, 0x7C00])
    scores = np.concatenate([bits, bits[1:] | 0x8000]).view(half).reshape(1, 1, -1)
    exact = scores.ravel().astype("f")
    edges = np.concatenate([exact, np.float32([1e-45, 65520, 3e38, -3e38])])
    for threshold in np.concatenate([np.nextafter(edges, np.float32(way)) for way in (-1e9, 1e9)]):
        given = {"iou_threshold": 1, "score_threshold": threshold, "max_output": scores.size}
        found = tamis.multiclass_nms(np.zeros((1, 1, 4), half), scores, **given, device=device)
        assert found.count[0] == (exact > threshold).sum(), threshold
