"""Files as NumPy and editors really save them, and as they get damaged, through the command."""

import json
import os
import resource
from pathlib import Path

import numpy as np
import pytest
from conftest import tamis

X = np.random.default_rng(0).standard_normal((2, 3, 4, 5), "f")
CASE = {"name": "top", "op": "topk", "attrs": {"k": 2}, "inputs": {"x": {"file": "x é.npy"}}}
ENCODINGS = ["utf-8", "utf-8-sig"]


@pytest.fixture(autouse=True)
def in_a_folder_with_spaces_and_accents(tmp_path, monkeypatch):
    (tmp_path / "mes données").mkdir()
    monkeypatch.chdir(tmp_path / "mes données")


def write_header(path, shape, descr="<f4"):
    with Path(path).open("wb") as file:
        header = {"descr": descr, "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)


@pytest.mark.parametrize("version", [1, 2, 3])
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", ["<f4", ">f4", ">f2", ">i8", ">i2", "?"])
def test_every_form_of_npy_reads_alike(version, order, dtype):
    x, index = (9 * X).astype(dtype, order), np.array(1, ">i8")
    for path, array in ("x é.npy", x), ("0-d.npy", index):
        with Path(path).open("wb") as file:
            np.lib.format.write_array(file, array, (version, 0))
    tamis(["gather", Path("x é.npy").resolve(), "0-d.npy", "--out", "y à.npy"])
    np.testing.assert_array_equal(np.load("y à.npy"), x[1])


@pytest.mark.parametrize("dtype", ["f8", "i8", "u2"])
def test_a_head_may_have_any_type(dtype):
    results = []
    for saved_as in "f4", dtype:
        numbers = np.random.default_rng(1).integers(1, 20, (1, 6, 30))
        numbers[:, 4:] %= 2  # scores
        np.save("head", numbers.astype(saved_as))
        tamis("multiclass-nms head.npy --out y.npy")
        results.append(np.load("y.npy"))
    np.testing.assert_array_equal(*results)


def test_rounding_is_done_only_when_it_is_asked_for():
    np.save("b", [[0, 6e6, 1, 6e6 + 1.2], [0, 6e6, 1, 6e6 + 0.8]])
    np.save("s", [0.9, 0.8])
    assert "kept 2 of 2" in tamis("nms b.npy s.npy --iou 0.7")
    assert "kept 1 of 2" in tamis("nms b.npy s.npy --iou 0.7 --to-f32")


@pytest.mark.parametrize("shape", [(9, 8), (9, 8, 3), (9, 8, 4), (1, 3, 9, 8)])
def test_the_demo_takes_a_picture(shape):
    np.save("b", np.int32([[0, 0, 40, 40], [0, 0, 40, 50]]))
    np.save("s", [0.8, 0.9])
    np.save("x", np.random.default_rng(1).integers(256, size=shape, dtype="u1"))
    assert "max_pool" in tamis("demo b.npy s.npy x.npy")


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("encoding", ENCODINGS)
def test_json_reads_alike_and_an_error_has_its_place(newline, encoding):
    np.save("x é.npy", X)
    text = json.dumps(CASE, indent=1, ensure_ascii=False)
    Path("cas é.json").write_text(text, encoding, newline=newline)
    tamis(["run", Path("cas é.json").resolve(), "--out", "sortie é"])
    np.testing.assert_array_equal(np.load("sortie é/top/values.npy"), -np.sort(-X)[..., :2])
    Path("cas é.json").write_text(text.replace('"topk",', '"topk"'), encoding, newline=newline)
    assert "cas é.json:4:8: not valid JSON in UTF-8: '}' expected" in tamis(
        ["check", "cas é.json"], 1
    )


def test_numbers_as_python_s_json_writes_them_keep_their_values():
    data = [float("nan"), -0.0, float("-inf"), 1e-320]
    tensors = {"x": {"dtype": "f64", "shape": [4], "data": data}}
    huge = {"x": {"dtype": "u64", "shape": [2], "data": [2**64 - 2, 2**64 - 1]}}
    cases = [CASE | {"attrs": {"k": 4}, "inputs": tensors}, CASE | {"name": "u", "inputs": huge}]
    Path("cases.json").write_text(json.dumps(cases))
    tamis("run cases.json --out .")
    assert np.load("top/values.npy").tobytes() == np.take(data, [0, 3, 1, 2]).tobytes()
    assert np.load("u/values.npy").tolist() == [2**64 - 1, 2**64 - 2]


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize(
    "line", ["top,Fail", "top;Fail", '"top","Fail"', " top , Fail ", "top\tFail"]
)
def test_a_baseline_reads_alike(encoding, line):
    np.save("x é.npy", X)
    Path("cases.json").write_text(
        json.dumps([CASE | {"expect_error": "index"}, CASE | {"name": "b"}])
    )
    Path("known.txt").write_text(f"{line}\n\n# é", encoding, newline="\r\n")
    assert "1 passed, 0 failed, 1 skipped" in tamis("check cases.json --baseline known.txt")


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_a_tuning_file_reads_alike(encoding):
    np.save("x", X)
    Path("t.txt").write_text(
        "tamis tuning 1 \n# é\ngeneric\ntopk/*\tsort 64", encoding, newline="\r\n"
    )
    tamis("topk x.npy -k 1 --tuning t.txt")
    Path("t.txt").write_text(
        "tamis tuning 1\n\ngeneric\ntopk/* sort many", encoding, newline="\r\n"
    )
    assert "t.txt:4: the group size is many" in tamis("topk x.npy -k 1 --tuning t.txt", 2)


@pytest.mark.parametrize(
    ("command", "status"),
    [("check t.txt", 1), ("check --baseline t.txt", 1), ("topk x.npy -k 1 --tuning t.txt", 2)],
)
def test_utf_16_is_refused_by_name(command, status):
    np.save("x", X)
    Path("t.txt").write_text("tamis tuning 1", "utf-16")
    assert "save it as UTF-8" in tamis(command, status)


def pickled():
    np.save("x.npy", np.array([{}]))


def archive():
    np.savez("x", X)
    Path("x.npz").rename("x.npy")


def truncated():
    np.save("x.npy", X)
    os.truncate("x.npy", 300)


def larger_than_memory():
    write_header("x.npy", (1 << 32,))
    os.truncate("x.npy", 17 << 30)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (pickled, "pickled"),
        (archive, "not a .npy file"),
        (truncated, "truncated"),
        (larger_than_memory, "no memory for a tensor of f32 [4294967296]"),
        (lambda: write_header("x.npy", (10**12,)), "truncated"),
        (lambda: write_header("x.npy", (10**12, 10**12)), "more than 2^56"),
        (lambda: write_header("x.npy", (10**30,)), "more than 2^56"),
        (lambda: Path("x.npy").touch(), "not a .npy file"),
        (lambda: Path("x.npy").mkdir(), "directory"),
    ],
)
def test_a_bad_file_is_refused_within_2_gb(make, words):
    make()
    message = tamis("topk x.npy -k 1 --out y.npy", 1)
    assert "x.npy" in message
    assert words in message
    assert not Path("y.npy").exists()


@pytest.mark.parametrize("name", ["../escaped", "..", "/tmp", "a/b", "a\\b", ".", ""])
def test_a_name_cannot_lead_outside_the_folder(name):
    np.save("x é.npy", X)
    Path("case.json").write_text(json.dumps(CASE | {"name": name}))
    assert "the name" in tamis("run case.json --out out", 1)
    assert sorted(path.name for path in Path().rglob("*")) == ["case.json", "out", "x é.npy"]


@pytest.mark.parametrize("out", ["y.npy", "link.npy"])
def test_a_write_that_fails_leaves_the_old_file_and_no_other(out):
    np.save("x.npy", X)
    Path("y.npy").write_text("old")
    Path("link.npy").symlink_to("y.npy")
    limit = resource.RLIMIT_FSIZE, 200
    assert "cannot write" in tamis(f"topk x.npy -k 5 --out {out}", 1, limit)
    assert Path("y.npy").read_text() == "old"
    assert sorted(path.name for path in Path().iterdir()) == ["link.npy", "x.npy", "y.npy"]
