"""Indices that tamis padded never pick a row, wherever they have been in between."""

import pickle

import numpy as np
import pytest
import tamis

BOXES = np.array([[0, 0, 4, 1], [1, 0, 5, 1], [9, 0, 13, 1]], "f")
SCORES = np.array([0.8, 0.9, 0.1], "f")
KEPT_ROWS = [[1, 0, 5, 1], [9, 0, 13, 1], [0, 0, 0, 0]]


def padded_by_each_operation(place):
    """Each gives 1, 2 and -1."""
    head = tamis.multiclass_nms(place(BOXES[None]), SCORES[None, :, None], 0.5, max_output=3)
    best = tamis.topk(place(np.array([0, 5, 4], "f")), 3, threshold=1, divisor=7)
    pooled = tamis.max_pool(
        place(np.array([[[0, 5, 4]]], "f")), 2, strides=2, pads_end=3, indices="plane"
    )
    return head.indices[0], best.indices, best.remainders, pooled.indices[0, 0]


def test_a_chain_on_the_device(device):
    boxes = tamis.to_device(BOXES, device)
    plan = tamis.plan(tamis.gather, boxes, np.zeros(3, "i4"))
    kept = tamis.nms(boxes, SCORES, 0.5)
    for indices in kept.indices, *padded_by_each_operation(lambda x: tamis.to_device(x, device)):
        assert tamis.gather(boxes, indices).numpy().tolist() == KEPT_ROWS
        assert plan(boxes, indices).numpy().tolist() == KEPT_ROWS
    assert tamis.gather_nd(boxes, kept.indices[:, None]).numpy().tolist() == KEPT_ROWS
    assert tamis.gather_elements(boxes[:, 0], kept.indices).numpy().tolist() == [1, 9, 0]
    reordered = tamis.gather(kept.indices, [2, 0])
    assert tamis.gather(boxes[:, 2], reordered).numpy().tolist() == [0, 5]


def test_a_chain_through_the_host(device):
    from_device = tamis.nms(tamis.to_device(BOXES, device), SCORES, 0.5).indices
    for indices in from_device.numpy(), *padded_by_each_operation(np.asarray):
        assert indices.tolist() == [1, 2, -1]
        copies = indices.astype("i8"), pickle.loads(pickle.dumps(indices))
        copies += np.asarray(indices)[:][:], np.concatenate([indices]), np.stack([indices])[0]
        for given in indices, *copies, tamis.to_device(indices, device):
            assert np.asarray(tamis.gather(BOXES, given, device=device)).tolist() == KEPT_ROWS
        assert tamis.gather(BOXES, indices[::-1], device=device).tolist() == KEPT_ROWS[::-1]
    assert tamis.gather(BOXES, np.asarray(from_device), device=device).tolist() == KEPT_ROWS
    elsewhere = tamis.to_device(from_device, tamis.Device("host"))
    assert tamis.gather(BOXES, elsewhere).numpy().tolist() == KEPT_ROWS


def test_the_caller_s_own_negative_indices_still_count_from_the_end(device):
    padded = tamis.nms(tamis.to_device(BOXES, device), SCORES, 0.5).indices
    for indices, options in [
        ([1, 2, -1], {}),
        (padded.numpy() * 1, {}),
        (padded, {"wrap_negative": True}),
    ]:
        rows = tamis.gather(BOXES, indices, device=device, **options)
        assert np.asarray(rows)[2].tolist() == [9, 0, 13, 1]
    rows = tamis.gather(BOXES, [-2, 2, -1], wrap_negative="padding", device=device)
    assert rows.tolist() == KEPT_ROWS


def test_numpy_reads_the_result_of_nms_on_a_device_as_the_kept_indices(device):
    scores = tamis.to_device(SCORES, device)
    kept = tamis.nms(BOXES, scores, 0.5)
    assert BOXES[kept].tolist() == KEPT_ROWS[:2]
    assert BOXES[tamis.nms(BOXES, scores, 0.5, soft="linear"), 0].tolist() == [1, 0, 9]
    assert tamis.gather(BOXES, kept, device=device).tolist() == KEPT_ROWS[:2]
    assert kept[1] is kept.count
    assert np.take(SCORES, kept).tolist() == SCORES[[1, 2]].tolist()
    with pytest.raises((ValueError, IndexError)):
        BOXES[kept[:10]]
    with pytest.raises(tamis.InvalidError, match="batch"):
        BOXES[tamis.nms(BOXES[None], scores[None], 0.5)]
