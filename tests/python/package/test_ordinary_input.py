"""Arrays and lists as people have them. The package and the command must take them alike."""

import tracemalloc
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
import tamis
from conftest import tamis as command
from numpy.testing import assert_array_equal

INTEGERS = ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"]
NUMBERS = [*INTEGERS, "f2", "f4", "f8"]
BOXES = [[0, 0, 40, 40], [0, 0, 40, 50], [60, 60, 90, 90]]
FAR_BOXES = [[0, 6e6, 1, 6e6 + 1.2], [0, 6e6, 1, 6e6 + 0.8]]


def by_package(operation, inputs, **attributes):
    result = getattr(tamis, operation)(**inputs, **attributes, device="host")
    return result[0] if isinstance(result, tuple) else result


def by_command(operation, inputs, **attributes):
    words = [operation.replace("_", "-"), "--out", "y.npy"]
    for number, (name, value) in enumerate(inputs.items()):
        np.save(name, value)
        is_operand = number < 2 and name != "valid_count"
        words += [f"{name}.npy"] if is_operand else [f"--{name.replace('_', '-')}", f"{name}.npy"]
    for name, value in attributes.items():
        words += [f"{'--' if name[1:] else '-'}{name.replace('_', '-')}", value]
    try:
        command(words)
    except AssertionError as error:
        assert not Path("y.npy").exists()
        raise tamis.InvalidError(str(error)) from None
    return np.load("y.npy")


@pytest.fixture(params=[by_package, by_command])
def call(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return request.param


@pytest.mark.parametrize("dtype", NUMBERS)
def test_any_type_that_holds_the_values_serves(call, dtype):
    def typed(**inputs):
        return {name: np.array(value, dtype) for name, value in inputs.items()}

    assert call("nms", typed(boxes=BOXES, scores=[8, 9, 1]), iou_threshold=0.5).tolist() == [1, 2]
    apart = typed(boxes=BOXES, scores=[8, 9, 1], groups=[1, 2, 2], valid_count=2)
    assert call("nms", apart, iou_threshold=0.5).tolist() == [1, 0]
    assert call("gather", typed(x=[5, 7], indices=[1, 0])).tolist() == [7, 5]
    assert call("avg_pool", typed(x=[[[1, 2]]]), kernel=2).tolist() == [[[1.5]]]
    assert_array_equal(
        call("max_pool", typed(x=[[[1, 2]]]), kernel=2), np.array([[[2]]], dtype), strict=True
    )
    assert call("topk", typed(x=[3, 9, 4]), k=3, threshold=3.5).tolist()[:2] == [9, 4]


def test_nothing_is_rounded(call):
    assert call("nms", {"boxes": FAR_BOXES, "scores": [2, 1]}, iou_threshold=0.7).tolist() == [0, 1]
    close = {"boxes": BOXES[:2], "scores": [1, 1 + 1e-12]}
    assert call("nms", close, iou_threshold=0.5).tolist() == [1]
    far = {"boxes": np.add([[0, 0, 4, 4], [4, 0, 8, 4]], 2**30), "scores": [2**40, 2**40 + 1]}
    assert call("nms", far, iou_threshold=0.5).tolist() == [1, 0]
    for top in 2**24 + 1, 2**53 + 1, 2**64 - 1:
        assert call("max_pool", {"x": [[[top - 1, top]]]}, kernel=2).item() == top
    assert call("avg_pool", {"x": [[[2**24, 2**24 + 1]]]}, kernel=2).item() == 2**24 + 0.5
    assert call("topk", {"x": [0.1, 0.1 + 1e-15]}, k=2, threshold=0.1)[0] == 0.1 + 1e-15


@pytest.mark.parametrize(
    ("operation", "inputs", "attributes", "words"),
    [
        ("avg_pool", {"x": [[[1, 2**53 + 1]]]}, {"kernel": 1}, r"\[0, 0, 1\] is 9007199254740993"),
        ("avg_pool", {"x": [[[2**63 - 1]]]}, {"kernel": 1}, "no float holds"),
        ("gather", {"x": [1, 2], "indices": [0, 0.5]}, {}, r"\[1\] is 0.5, but must be a whole"),
        ("gather", {"x": [1, 2], "indices": [np.nan]}, {}, "must be a whole"),
        ("gather", {"x": [1, 2], "indices": [True, False]}, {}, "For a mask"),
    ],
)
def test_what_cannot_be_converted_is_refused(call, operation, inputs, attributes, words):
    with pytest.raises(tamis.InvalidError, match=words):
        call(operation, inputs, **attributes)


def test_a_threshold_is_not_rounded_beside_64_bit_integers(call):
    x = {"x": [2**60, 2**60 + 1]}
    assert call("topk", x, k=1, threshold=2**60) == 2**60 + 1
    with pytest.raises(tamis.InvalidError, match="which f64 cannot hold"):
        Path("y.npy").unlink(missing_ok=True)
        call("topk", x, k=1, threshold=2**60 + 1)


def test_a_huge_index_or_count_keeps_its_meaning(call):
    for indices in np.uint64([2**64 - 1]), [1e30]:
        assert call("gather", {"x": [5, 7, 9], "indices": indices}, out_of_range="clamp") == 9
    assert call("topk", {"x": [5, 7], "valid_count": 2**32}, k=1) == 7


def test_booleans_are_ordered_and_gathered(call):
    assert_array_equal(
        call("gather", {"x": [True, False], "indices": [1, 0]}), [False, True], strict=True
    )
    assert call("max_pool", {"x": [[[False, True, False, False]]]}, kernel=2).tolist() == [
        [[True, True, False]]
    ]


def test_an_empty_frame_has_an_empty_result(call):
    for boxes in [], np.empty((0, 4)), np.empty((0, 4), int):
        assert call("nms", {"boxes": boxes, "scores": []}, iou_threshold=0.5).tolist() == []


@pytest.mark.parametrize("boxes", [[[]], np.empty((1, 0, 4))])
@pytest.mark.parametrize("scores", [[[]], np.empty((1, 0, 3))])
def test_an_empty_frame_has_no_detections(boxes, scores, device):
    for objectness in None, [[]]:
        found = tamis.multiclass_nms(
            boxes, scores, 0.5, max_output=2, objectness=objectness, device=device
        )
        assert found.indices.tolist() == [[-1, -1]]


def test_a_list_of_arrays_keeps_their_type():
    image = np.arange(4, dtype="u1").reshape(1, 2, 2)
    assert tamis.max_pool([image, image], 2, device="host").dtype == "u1"


def test_lists_follow_the_type_of_a_running_topk():
    best = tamis.RunningTopK(2, device="host")
    for piece in [1.5, 2], [], [3, 1]:
        best.feed(piece)
    assert best.result().indices.tolist() == [2, 1]


def test_a_list_takes_a_type_that_holds_its_values():
    assert tamis.max_pool([[[1, 2.5]]], 2, device="host").dtype == "f4"
    assert tamis.max_pool([[[0.1]]], 1, device="host").item() == 0.1
    assert tamis.topk([2**70, 1], 1, device="host").values == 2**70
    assert tamis.topk([0, 2**64 - 1], 1, device="host").values.item() == 2**64 - 1
    for numbers in [2**63 + 1, -1], [2**53 + 1, 0.5], [np.int64(2**53 + 1), 0.5], [2**70 + 1]:
        with pytest.raises(tamis.InvalidError, match="no type holds"):
            tamis.topk(numbers, 1, device="host")


def test_only_arithmetic_in_f64_needs_a_feature(device):
    poor = tamis.Device(device, limits="minimum")
    assert tamis.nms(BOXES, [0.8, 0.8 + 1e-12, 0.1], 0.5, device=poor).tolist() == [1, 2]
    assert tamis.nms(np.empty((0, 4)), [], 0.5, device=poor).tolist() == []
    assert tamis.max_pool([[[0.1, 0.2]]], 2, device=poor).item() == 0.2
    assert tamis.nms(FAR_BOXES, [2, 1], 0.7, device=device).tolist() == [0, 1]
    if device not in ("host", "cpu"):
        with pytest.raises(tamis.UnsupportedError, match="convert it to f32"):
            tamis.nms(FAR_BOXES, [2, 1], 0.7, device=poor)


def test_tensors_and_plans_convert_as_calls_do(device):
    boxes, scores = (tamis.to_device(np.int16(each), device) for each in (BOXES, [8, 9, 1]))
    plan = tamis.plan(tamis.nms, boxes, scores, 0.5)
    for _ in range(2):
        assert np.asarray(tamis.nms(boxes, scores, 0.5)).tolist() == [1, 2]
        assert np.asarray(plan(boxes, scores)).tolist() == [1, 2]
    plan = tamis.plan(tamis.nms, BOXES, [0.5, 0.25, 1], 0.5, device=device)
    assert plan(BOXES, [0.8, 0.8 + 1e-12, 0.1]).tolist() == [1, 2]
    plan = tamis.plan(tamis.nms, BOXES, [0.8, 0.9, 0.1], 0.5, device=device)
    assert plan(BOXES, np.float32([8, 9, 1])).tolist() == [1, 2]
    assert np.asarray(plan(boxes, scores)).tolist() == [1, 2]
    halves = np.array([1, 0], ml_dtypes.bfloat16)
    assert tamis.gather([5, 7], halves, device=device).tolist() == [7, 5]


def test_a_column_costs_a_column(device):
    x = np.arange(1 << 20, dtype="f").reshape(256, -1)
    tensor = tamis.to_device(x, device)
    tracemalloc.start()
    column = tensor[:, 7].numpy()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_array_equal(column, x[:, 7])
    assert peak < x.nbytes / 100


def test_a_tensor_is_exported_through_dlpack(device):
    x = np.arange(6, dtype="i2").reshape(2, 3)
    assert_array_equal(np.from_dlpack(tamis.to_device(x, device)[:, 1:]), x[:, 1:], strict=True)


def test_results_go_to_the_caller_s_arrays(device):
    x, values, indices = np.float32([[3, 9, 4]]), np.zeros((1, 2), "f"), np.zeros((1, 4), int)
    for given in x, tamis.to_device(x, device):
        best = tamis.topk(given, 2, out=(values, indices[:, ::2]), device=device)
        assert best.values is values
        assert (values.tolist(), indices.tolist()) == ([[9, 4]], [[1, 0, 2, 0]])
        values[:] = indices[:] = 0
    assert tamis.plan(tamis.topk, x, 2, device=device)(x, out=values).indices.tolist() == [[1, 2]]
    assert tamis.gather(x, [2, 1, 0], 1, out=x, device=device) is x
    assert x.tolist() == [[4, 9, 3]]
    kept = np.zeros(3, "i4")
    assert tamis.nms(BOXES, [8, 9, 1], 0.5, out=kept, device=device).tolist() == [1, 2]
    assert kept.tolist() == [1, 2, -1]


@pytest.mark.parametrize(
    ("indices", "words"),
    [
        (np.zeros(3, "i4"), r"indices is int32 \[3\], but must be int32 \[2\]"),
        (np.zeros(2, "i2"), "but must be int32"),
        (np.broadcast_to(np.int32(0), 2), "read-only"),
        ([0, 0], "is a list"),
        (None, "overlap"),
    ],
)
def test_a_wrong_out_leaves_all_unwritten(indices, words):
    values = np.zeros(2, "i4")
    with pytest.raises(tamis.InvalidError, match=words):
        out = values, values if indices is None else indices
        tamis.topk(np.int32([3, 9, 4]), 2, out=out, device="host")
    assert not values.any()
