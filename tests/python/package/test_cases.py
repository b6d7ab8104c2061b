"""Saved calls. The command reads attributes by name into the real structs, so agreeing with it
also shows that the package packs every one of them in the right place."""

import inspect
import json
import subprocess

import numpy as np
import pytest
import tamis
from conftest import PROGRAM

RNG = np.random.default_rng(2)
IMAGE = RNG.standard_normal((2, 9, 8, 3), "f")
BOXES = RNG.integers(1, 9, (2, 60, 4))
SCORES = RNG.integers(-8, 8, (2, 60, 5))
INDICES = RNG.integers(-3, 10, (2, 4, 2))
LEVEL = RNG.integers(-8, 8, (2, 9, 8, 1, 4), "i1")

WINDOWS = {"kernel": (3, 2), "strides": (2, 3), "dilations": (1, 2), "layout": "channels_last"}
PADS = {"pads_begin": (1, 0), "pads_end": (0, 2), "ceil_mode": True}
SUPPRESSION = {
    "iou_threshold": 0.25,
    "score_threshold": 0.5,
    "iou_inclusive": True,
    "score_inclusive": True,
    "box_format": "xywh",
    "max_output": 30,
    "index_dtype": np.int64,
    "valid_count": [50, 55],
}
SOFT = {"soft": "gaussian", "sigma": 0.7, "thresholds": [0.1, -np.inf], "max_output": 20}
POLICIES = {"wrap_negative": False, "out_of_range": "fill"}
CALLS = [
    (tamis.max_pool, [IMAGE], WINDOWS | PADS | {"indices": "tensor", "column_major": True}),
    (tamis.max_pool, [IMAGE], {"output_size": 2, "indices": "image", "index_dtype": "i64"}),
    (tamis.max_pool, [IMAGE.T], {"kernel": 2, "padding": "same_lower"}),
    (tamis.avg_pool, [IMAGE], WINDOWS | PADS | {"count_include_pad": True}),
    (tamis.avg_pool, [IMAGE], {"kernel": np.array([2, 2]), "padding": "same_upper"}),
    (tamis.avg_pool, [np.broadcast_to(IMAGE[0], IMAGE.shape)], {"output_size": (3, 2)}),
    (tamis.local_peaks, [IMAGE], {"kernel": (3, 1), "layout": "channels_last"}),
    (tamis.topk, [np.array([0.0, -0.0, -np.nan])], {"k": 3, "order": "total", "largest": False}),
    (
        tamis.topk,
        [IMAGE[0, :, 1:]],
        {"k": np.int64(4), "axis": 1, "partitions": 2, "first_index": 2**33, "index_dtype": "i64"}
        | {"threshold": np.float32(0.1), "divisor": 5, "valid_count": np.full((9, 3), 6, "i4")},
    ),
    (tamis.nms, [BOXES.astype("f"), SCORES[..., 0] / np.float16(4)], SUPPRESSION),
    (tamis.nms, [BOXES.astype("f"), SCORES[..., 0].astype("f")], SOFT | {"groups": BOXES[..., 0]}),
    (
        tamis.multiclass_nms,
        [BOXES.astype("u1"), SCORES.astype("i1")],
        SUPPRESSION
        | {"objectness": BOXES[..., 1].astype("u1"), "logits": True, "background_class": 2}
        | {"boxes_scale": 0.5, "scores_scale": 0.25, "objectness_scale": 2, "max_per_class": 3}
        | {"boxes_zero_point": 1, "scores_zero_point": -2, "objectness_zero_point": 3},
    ),
    (
        tamis.multiclass_nms,
        [BOXES.astype("f") / 8, SCORES.astype("f")],
        SOFT
        | {"anchors": BOXES[0].astype("f"), "center_variance": 0.1, "size_variance": 0.2}
        | {"clip_width": 7, "clip_height": 6, "candidates": "best", "class_agnostic": True}
        | {"max_candidates": 25},
    ),
    (
        tamis.multiclass_nms,
        [[IMAGE.repeat(4, 3), IMAGE[:, :5].repeat(4, 3)], [LEVEL, LEVEL[:, :5]]],
        {
            "strides": [8, 16],
            "decode": "distances",
            "bins": 3,
            "classes": 3,
            "softmax": True,
            "max_output": 9,
        }
        | {
            "scores_scale": [0.5, 0.25],
            "scores_zero_point": [1, 2],
            "class_thresholds": [0.5, 0.3, np.inf],
        }
        | {
            "iou_threshold": 0.5,
            "min_size": 12,
            "groups": np.arange(112) % 2,
            "image": IMAGE.ravel()[:12].reshape(2, 6) ** 2,
        },
    ),
    (
        tamis.multiclass_nms,
        [BOXES.astype("f"), SCORES.astype("f")],
        {
            "iou_threshold": 0.4,
            "max_output": 9,
            "box_format": "rotated",
            "overlap": "probiou",
            "suppression": "fast",
        }
        | {"angles": SCORES[..., 0].astype("i1"), "angles_scale": 0.2, "angles_zero_point": 1}
        | {
            "coefficients": SCORES.astype("i1"),
            "coefficients_scale": 3,
            "coefficients_zero_point": 2,
        }
        | {
            "keypoints": BOXES.astype("u1").reshape(2, 60, 2, 2),
            "keypoints_scale": 4,
            "keypoints_zero_point": 3,
        },
    ),
    (
        tamis.roi_align,
        [IMAGE, BOXES[0, :3].astype("f"), np.array([1, -1, 0])],
        {
            "output_size": (2, 3),
            "spatial_scale": 0.5,
            "sampling_ratio": 3,
            "aligned": True,
            "layout": "channels_last",
        },
    ),
    (
        tamis.max_unpool,
        [IMAGE, np.arange(IMAGE.size).reshape(IMAGE.shape)[:, ::-1].copy()],
        {"output_size": (8, 9), "layout": "channels_last", "index_mode": "tensor"},
    ),
    (
        tamis.instance_masks,
        [IMAGE, SCORES[:, :4, :3].astype("f"), np.sort(BOXES[:, :4]).astype("f")],
        {
            "count": [4, 3],
            "image": [[0.5, 0.5, 0, 1, 9, 9]] * 2,
            "output_size": (7, 8),
            "stride": 2,
            "step": 1,
            "layout": "channels_last",
        },
    ),
    (tamis.topk, [IMAGE], {"k": 2, "probabilities": "row"}),
    (
        tamis.sample,
        [IMAGE[0, ..., 0], RNG.random(9, "f")],
        {"temperature": 2, "k": 6, "top_p": 0.8, "min_p": 0.3, "index_dtype": "i64"},
    ),
    (
        tamis.sample,
        [IMAGE[..., 0]],
        {"seed": 3, "settings": [0.5, 0.9, 0.1], "bias": IMAGE[1, 1, :, 1]},
    ),
    (tamis.gather, [IMAGE, INDICES], POLICIES | {"axis": 2, "batch_dims": 1}),
    (tamis.gather_elements, [IMAGE[..., 0], INDICES], POLICIES | {"axis": 1}),
    (tamis.gather_nd, [IMAGE, INDICES], POLICIES | {"batch_dims": 1}),
    (
        tamis.gather_slices,
        [IMAGE, INDICES],
        {"offset_dims": [2, 3], "collapsed_slice_dims": [1], "start_index_map": [1, 2]}
        | {"index_vector_dim": 2, "slice_sizes": [1, 1, 2, 3], "wrap_negative": True}
        | {
            "operand_batching_dims": [0],
            "start_indices_batching_dims": [0],
            "out_of_range": "fill",
        },
    ),
]


def test_the_calls_use_every_keyword():
    for function in {function for function, _, _ in CALLS}:
        used = {name for other, _, keywords in CALLS if other is function for name in keywords}
        names = list(inspect.signature(function).parameters)
        inputs = next(len(inputs) for other, inputs, _ in CALLS if other is function)
        assert set(names[inputs:]) - used == {"device", "out"}


@pytest.mark.parametrize(("function", "inputs", "keywords"), CALLS)
def test_the_command_repeats_a_saved_call(tmp_path, function, inputs, keywords):
    inputs = [x.astype("f2") if getattr(x, "shape", ()) == (2, 60) else x for x in inputs]
    case, *_ = tamis.save_case(tmp_path / "für bug 1.json", function, *inputs, **keywords)
    subprocess.run([PROGRAM, "run", case, "--out", tmp_path, "--device", "host"], check=True)
    wanted = {path.stem: np.load(path) for path in (tmp_path / "f_r_bug_1").iterdir()}
    inputs = [x if type(x) is list else tamis.to_device(x, "host") for x in inputs]
    got = function(*inputs, **keywords, device="host")
    got = (
        {name: getattr(got, name) for name in getattr(got, "_names", vars(got))}
        if isinstance(got, tuple)
        else {next(iter(wanted)): got}
    )
    assert {name: np.asarray(tensor).tobytes() for name, tensor in got.items()} == {
        name: array.tobytes() for name, array in wanted.items()
    }


def test_a_view_and_a_wrong_call_are_saved_as_they_are(tmp_path):
    x = tamis.to_device(IMAGE, "host")[1, :, ::2]
    case, data = tamis.save_case(tmp_path / "bug.json", tamis.topk, x, 99)
    assert json.loads(case.read_text())["inputs"]["x"]["view"]["strides"] == [24, 6, 1]
    checked = subprocess.run([PROGRAM, "check", case], capture_output=True, text=True, check=False)
    assert "k is 99" in checked.stdout
    with pytest.raises(tamis.InvalidError):
        tamis.save_case(case, tamis.topk, -IMAGE, "five")
    assert sorted(tmp_path.iterdir()) == [case, data]


def test_saving_keeps_modes_and_never_replaces_an_input(tmp_path):
    case, saved = tmp_path / "bug.json", tmp_path / "bug.x.npy"
    tamis.save_case(case, tamis.topk, np.arange(5.0), 1)
    for file in case, saved:
        file.chmod(0o600)
    tamis.save_case(case, tamis.topk, np.arange(6.0), 1)
    assert [file.stat().st_mode & 0o777 for file in (case, saved)] == [0o600] * 2
    before = case.read_bytes(), saved.read_bytes()
    with pytest.raises(tamis.InvalidError, match="is an input"):
        tamis.save_case(case, tamis.topk, np.load(saved, mmap_mode="r")[::-3], 2)
    assert (case.read_bytes(), saved.read_bytes()) == before
    assert len(list(tmp_path.iterdir())) == 2
