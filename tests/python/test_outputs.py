"""What the direct commands and `tamis run` save, and what they leave alone."""

import json
import os
import resource
import struct
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from conftest import tamis

# The last box loses to the first.
BOXES = np.array([[0, 0, 4, 4], [9, 9, 12, 12], [0, 0, 4, 5]], "f")
SCORES = np.array([0.9, 0.8, 0.7], "f")
NMS = "nms boxes.npy scores.npy --iou 0.5"


@pytest.fixture(autouse=True)
def with_boxes_and_scores(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("boxes", BOXES)
    np.save("scores", SCORES)


def files():
    return {str(path): path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def names(folder):
    return sorted(path.stem for path in Path(folder).iterdir())


def write_cases(*cases):
    Path("cases.json").write_text(json.dumps(cases))


def case(name, op, attrs, **inputs):
    tensors = {key: {"file": path} for key, path in inputs.items()}
    return {"name": name, "op": op, "attrs": attrs, "inputs": tensors}


@pytest.mark.parametrize(
    "command",
    [
        NMS + " --out scores.npy",
        NMS + " --out soft.npy",
        NMS + " --out hard.npy",
        NMS + " --soft linear --out .",
        NMS + " --soft linear --out new/..",
        NMS + " --soft linear --out here",
        "topk soft.npy -k 1 --out ./scores.npy",
    ],
)
def test_an_input_is_never_replaced(command):
    Path("soft.npy").symlink_to("scores.npy")
    Path("here").symlink_to(".")
    os.link("scores.npy", "hard.npy")
    before = files()
    assert "would replace the input" in tamis(command, 1)
    assert files() == before
    assert not Path("new").exists()


@pytest.mark.parametrize("key", ["inputs", "expect"])
def test_run_spares_what_a_later_case_reads(key):
    Path("a").mkdir()
    np.save("a/values", SCORES)
    later = case("b", "topk", {"k": 1}, x="scores.npy") | {key: {"x": {"file": "a/values.npy"}}}
    write_cases(case("a", "topk", {"k": 1}, x="scores.npy"), later)
    before = files()
    assert "would replace the input" in tamis("run cases.json --out .", 1)
    assert files() == before


@pytest.mark.parametrize(("iou", "left"), [(0.5, ["count", "indices"]), (7, ["error"])])
def test_run_clears_a_case_s_folder_but_for_inputs(iou, left):
    write_cases(case("a", "topk", {"k": 1}, x="scores.npy"))
    tamis("run cases.json --out .")
    np.save("a/scores", SCORES)
    np.save("a/count", 9)
    write_cases(case("a", "nms", {"iou_threshold": iou}, boxes="boxes.npy", scores="a/scores.npy"))
    tamis("run cases.json --out .", int(iou > 1))
    assert names("a") == [*left, "scores"]


def test_a_folder_holds_one_run_and_the_user_s_own_files():
    np.save("x", SCORES[None, None])
    tamis("topk x.npy -k 2 --threshold 0.85 --divisor 2 --out .")
    Path("remainders.npy").rename("classes.npy")
    tamis("topk x.npy -k 2 --out truncated.npy")
    own = ["boxes", "classes", "scores", "truncated", "x"]
    tamis("topk x.npy -k 2 --out .")
    assert names(".") == sorted([*own, "indices", "values"])
    for _ in range(2):  # a later step of a pipeline shares no name, and removes nothing
        tamis("gather boxes.npy indices.npy --axis 0 --out .")
        assert names(".") == sorted([*own, "indices", "values", "y"])
    tamis(NMS + " --out .")
    assert names(".") == sorted([*own, "count", "indices", "y"])


def test_a_set_of_outputs_is_written_before_any_is_replaced():
    np.save("x", np.arange(1000, dtype="u1"))
    tamis("topk x.npy -k 2 --out o")
    before = files()
    limit = resource.RLIMIT_FSIZE, 2000  # the values fit, and the indices do not
    assert "cannot write o/indices" in tamis("topk x.npy -k 1000 --out o", 1, limit)
    assert files() == before


def test_a_replaced_file_keeps_its_access_list():
    # The owner, user 12, the group, the mask and others, as Linux stores them.
    entries = [(1, 6, -1), (2, 4, 12), (4, 0, -1), (16, 4, -1), (32, 0, -1)]
    allowed = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    Path("y.npy").touch()
    try:
        os.setxattr("y.npy", "system.posix_acl_access", allowed)
    except OSError:
        pytest.skip("this file system has no access lists")
    tamis(NMS + " --out y.npy")
    assert os.getxattr("y.npy", "system.posix_acl_access") == allowed


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o666])
def test_a_replaced_file_keeps_its_mode_and_owner(mode):
    out = Path("y.npy")
    out.touch()
    out.chmod(mode)
    if os.geteuid() == 0:
        os.chown(out, 12, 34)
    old = out.stat()
    tamis(NMS + " --out y.npy")
    assert (out.stat().st_mode, out.stat().st_uid, out.stat().st_gid) == (
        old.st_mode,
        old.st_uid,
        old.st_gid,
    )
    out.chmod(0o444)
    assert "read-only" in tamis(NMS + " --out y.npy", 1)


@pytest.mark.parametrize("cap", ["", "--max-output 9", f"--max-output {2**63 - 1}"])
def test_only_what_was_kept_is_saved(cap):
    assert "cut" not in tamis(f"{NMS} {cap} --verify --out kept.npy")
    assert np.load("kept.npy").tolist() == [0, 1]


def test_room_grows_with_the_result():
    count = 9000
    np.save("boxes", BOXES[None, :1])
    np.save("scores", np.ones((1, 1, count), "f"))
    tamis(f"multiclass-nms boxes.npy scores.npy --iou 0.5 --max-output {10**15} --out o")
    assert np.load("o/classes.npy").tolist() == [list(range(count))]


@pytest.mark.parametrize(("cap", "cuts"), [(0, True), (1, True), (2, False)])
def test_a_cap_says_when_it_cuts(cap, cuts):
    assert ("--max-output" in tamis(f"{NMS} --max-output {cap} --verify --out o")) == cuts
    assert np.load("o/count.npy") == cap == len(np.load("o/indices.npy"))


def test_padding_in_a_ragged_batch_gathers_zeros():
    np.save("x", np.array([[5, 1], [6, 2], [0, 7]], "f"))
    tamis("topk x.npy -k 3 --axis 0 --threshold 4 --out o")
    assert np.load("o/indices.npy").tolist() == [[1, 2], [0, -1]]
    tamis("gather-elements x.npy o/indices.npy --out y.npy")
    assert np.load("y.npy").tolist() == [[6, 7], [5, 0]]
    tamis("gather-elements x.npy o/indices.npy --wrap-negative --out y.npy")
    assert np.load("y.npy").tolist() == [[6, 7], [5, 7]]
    np.save("own", np.load("o/indices.npy"))
    tamis("gather-elements x.npy own.npy --out y.npy")
    assert np.load("y.npy").tolist() == [[6, 7], [5, 7]]


def test_run_keeps_the_padding_and_it_gathers_zeros():
    write_cases(case("a", "nms", {"iou_threshold": 0.5}, boxes="boxes.npy", scores="scores.npy"))
    tamis("run cases.json --out .")
    assert np.load("a/indices.npy").tolist() == [0, 1, -1]
    np.save("own", [0, 1, -1])
    write_cases(
        case("b", "gather", {}, x="boxes.npy", indices="a/indices.npy"),
        case("c", "gather", {"wrap_negative": "padding"}, x="boxes.npy", indices="own.npy"),
    )
    tamis("run cases.json --out .")
    tamis("gather boxes.npy a/indices.npy --out y.npy")
    for path in "y.npy", "b/y.npy", "c/y.npy":
        np.testing.assert_array_equal(np.load(path), BOXES * [[1], [1], [0]])


@pytest.mark.parametrize(
    "text", ["\uffff", "\ufffe", "\x01\x1b[2J\x85", "]]>&\r\n", "é" * 700, "a" + "é" * 700]
)
def test_any_text_stays_text(text):
    write_cases({"name": "a", "op": text})
    printed = tamis("check cases.json --junit r.xml --json r.json --deqp-log-filename /dev/null", 1)
    assert len(printed.splitlines()) == 4
    assert printed.replace("\n", "").isprintable()
    assert "there is no op" in ElementTree.parse("r.xml").find(".//failure").get("message")
    assert json.loads(Path("r.json").read_text())["runs"][0]["complete"]
