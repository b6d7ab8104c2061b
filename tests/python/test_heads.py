"""Each kind of detector head gives the right boxes, or is refused with the option that it needs."""

from pathlib import Path

import numpy as np
import pytest
from conftest import tamis

ANCHORS, CLASSES = 1200, 20
OBJECTS, LABELS = [700, 30, 1100], [3, 0, 19]


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(head, options="", status=0):
    np.save("head", head[None].astype("f"))
    return tamis(f"multiclass-nms head.npy --out o {options}", status)


def plain(size=640, anchors=ANCHORS):
    rng = np.random.default_rng(1)
    head = rng.uniform(0.001, 0.02, (4 + CLASSES, ANCHORS))
    head[:2] = rng.uniform(0, size, (2, ANCHORS))
    head[2:4] = rng.uniform(0.05 * size, 0.2 * size, (2, ANCHORS))
    head[np.add(LABELS, 4), OBJECTS] = 0.9, 0.8, 0.7
    return head[:, :anchors]


def extended(rows, low, high, size=640):
    return np.vstack([plain(size), np.random.default_rng(2).uniform(low, high, (rows, ANCHORS))])


def yolov5(size=640):
    return np.insert(plain(size), 4, plain(size)[4:].max(0), 0).T


def logits():
    head = plain()
    head[4:] = np.log(head[4:] / (1 - head[4:]))
    return head


def yolov10():
    head = plain()
    corners = head[:2] - head[2:4] / 2, head[:2] + head[2:4] / 2
    return np.vstack([*corners, head[4:].max(0), head[4:].argmax(0)]).T


@pytest.mark.parametrize(
    ("head", "wrong", "right"),
    [
        (plain().T, "", "--head yolov8-rows"),
        (plain(1).T, "", "--head yolov8-rows"),
        (plain(1).T, "--head yolov8", "--head yolov8-rows"),
        (plain().T, "--head yolov5", "--head yolov8-rows"),
        (yolov5(), "", "--head yolov5"),
        (yolov5(1), "", "--head yolov5"),
        (plain(), "--head yolov5", "--head yolov8"),
        (plain(1), "--head yolov5", "--head yolov8"),
        (extended(32, -2, 2), "", "--classes 20"),
        (extended(51, 0, 640), "", "--classes 20"),
        (extended(51, 0, 1, size=1), "", "--classes 20"),
        (extended(1, -0.7, 2.3), "", "--head yolov8-obb"),
        (extended(1, 0, 1), "", "--head yolov8-obb"),
        (logits(), "", "--logits"),
        (logits().T, "--logits", "--head yolov8-rows"),
        (np.vstack([logits(), extended(32, -2, 2)[-32:]]), "--logits", "--classes 20"),
        (yolov10(), "", "--head yolov10"),
        (yolov10(), "--head yolov5", "--head yolov10"),
    ],
    ids=lambda value: value if isinstance(value, str) else str(value.shape),
)
def test_a_refusal_names_the_option_that_gives_the_right_boxes(head, wrong, right):
    assert right in run(head, wrong, status=1)
    assert not Path("o").exists()
    run(head, f"{wrong} {right} --verify")
    assert np.load("o/indices.npy").tolist() == [OBJECTS]
    assert np.load("o/classes.npy").tolist() == [LABELS]


def test_an_objectness_is_not_taken_for_a_class_nor_a_class_for_one():
    rows = np.pad(plain().T, [(0, 0), (0, 80 - CLASSES)])
    rows[100:200, 9] = 0.6
    assert "--head yolov8-rows" in run(rows, "--head yolov5", status=1)
    rows = np.insert(rows, 4, 0.01, 1)
    rows[:, 10] = 0.6
    assert "--head yolov5" in run(rows, "--head yolov8-rows", status=1)
    assert "kept 0" in run(rows, "--head yolov5")


@pytest.mark.parametrize("classes", [3, 20])
def test_an_objectness_shows_with_any_number_of_classes(classes):
    shares = np.random.default_rng(3).dirichlet([0.3] * classes, ANCHORS).T
    head = np.vstack([plain()[:5], shares])
    assert "--head yolov5" in run(head, status=1)
    assert "--head yolov5" in run(head.T, "--head yolov8-rows", status=1)


def test_the_boxes_of_rotated_and_final_heads():
    head = extended(1, -0.7, 2.3).astype("f")
    run(head, "--head yolov8-obb")
    np.testing.assert_array_equal(np.load("o/boxes.npy")[0], head.T[OBJECTS][:, [0, 1, 2, 3, -1]])
    twins = yolov10()[[700, 700]].astype("f")
    run(twins, "--head yolov10")
    np.testing.assert_array_equal(np.load("o/boxes.npy")[0], twins[:, :4])


@pytest.mark.parametrize("size", [640, 1])
@pytest.mark.parametrize("anchors", [0, 1, 6, 10, 31, ANCHORS])
def test_a_plain_head_of_any_size_needs_no_option(size, anchors):
    run(plain(size, anchors))


@pytest.mark.parametrize(("objects", "cuts"), [(300, False), (400, True)])
def test_the_default_cap_says_when_it_cuts(objects, cuts):
    head = np.tile([[0.0], [5], [4], [4], [0], [0.9]], objects)
    head[0] = 10 * np.arange(objects)
    assert ("--max-output 300 cut" in run(head)) == cuts
    assert np.load("o/boxes.npy").shape == (1, 300, 4)
