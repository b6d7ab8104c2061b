"""Each kind of detector head gives the right boxes, or is refused with the option that it needs."""

from pathlib import Path

import cv2
import numpy as np
import pytest
from conftest import tamis
from plain import anchors_of, from_bins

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


@pytest.mark.parametrize(("kind", "rows"), [("yolo11-seg", 32), ("yolov8-pose --classes 20", 51)])
def test_coefficients_and_keypoints_come_out_with_their_boxes(kind, rows):
    head = extended(rows, -2, 2).astype("f")
    run(head, f"--head {kind}")
    got = np.load("o/coefficients.npy" if rows == 32 else "o/keypoints.npy")
    assert got.shape == ((1, 3, 32) if rows == 32 else (1, 3, 17, 3))
    np.testing.assert_array_equal(got.reshape(3, -1), head.T[OBJECTS, -rows:])


def test_a_head_of_another_task_is_refused():
    assert "--head yolov8-seg" in run(extended(32, -2, 2), status=1)
    assert "--classes" in run(plain(), "--head yolov8-seg", status=1)
    assert "keypoints" in run(extended(1, 0, 640), "--head yolov8-pose --classes 20", status=1)


def save_levels(order):
    """One object, in cell (1, 2) of the second level. Returns its corners."""
    rng, shapes = np.random.default_rng(4), [(8, 12), (4, 6), (2, 3)]
    levels = [rng.normal(-9, 1, (1, *shape, 64 + 5)).astype("f") for shape in shapes]
    levels[1][0, 1, 2, 64 + 3] = 2
    for number, level in enumerate(levels):
        np.save(f"l{number}", level.transpose(order))
    return from_bins(anchors_of(shapes[1:2], [16])[8:9], levels[1][0, 1, 2:3, :64])


@pytest.mark.parametrize("order", [(0, 1, 2, 3), (0, 3, 1, 2)])
def test_raw_levels_need_no_other_option(order):
    corners = save_levels(order)
    tamis("multiclass-nms l0.npy l1.npy l2.npy --head raw --out o --verify")
    np.testing.assert_allclose(np.load("o/boxes.npy")[0], corners, rtol=1e-5)
    assert np.load("o/classes.npy").tolist() == [[3]]
    assert "--bins" in tamis("multiclass-nms l0.npy l1.npy --head raw --classes 6", status=1)
    np.save("l1", np.zeros((1, 7, 7, 7), "f"))
    assert "channels" in tamis("multiclass-nms l0.npy l1.npy --head raw", status=1)


def one_box():
    head = np.zeros((4 + CLASSES, 8400))
    head[:5, 77] = 320, 320, 200, 100, 0.9
    return head


@pytest.mark.parametrize("orientation", range(1, 9))
def test_boxes_are_drawn_on_the_photograph_as_it_is_shown(orientation):
    stored = np.zeros((1280, 960, 3) if orientation > 4 else (960, 1280, 3), "u1")
    stored[:64, :128] = 255
    exif = b"Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0%c\0\0\0\0\0\0" % orientation
    jpeg = cv2.imencode(".jpg", stored)[1].tobytes()
    Path("photo.jpg").write_bytes(jpeg[:2] + b"\xff\xe1\0%c" % (len(exif) + 2) + exif + jpeg[2:])
    run(one_box(), "--draw photo.jpg marked.png")
    assert np.load("o/boxes.npy").tolist() == [[[440, 380, 840, 580]]]
    changed = cv2.absdiff(cv2.imread("marked.png"), cv2.imread("photo.jpg")).max(2) > 32
    assert changed[580, 440:840].all()
    assert changed[380:580, 440].all()
    changed[330:590, 430:850] = False
    assert not changed.any()


def test_drawing_that_cannot_be_done_writes_nothing():
    cv2.imwrite("photo.png", np.zeros((48, 64, 3), "u1"))
    before = Path("photo.png").read_bytes()
    assert "photo.png" in run(one_box(), "--draw photo.png photo.png", status=1)
    assert "JPEG or PNG" in run(one_box(), "--draw head.npy marked.png", status=1)
    assert "--input-size" in run(plain(anchors=1199), "--draw photo.png marked.png", status=1)
    assert sorted(path.name for path in Path().iterdir()) == ["head.npy", "photo.png"]
    assert Path("photo.png").read_bytes() == before
    run(plain(anchors=1199), "--draw photo.png marked.png --input-size 640")
