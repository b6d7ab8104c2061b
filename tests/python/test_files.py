"""Files as NumPy and editors really save them, and as they get damaged, through the command."""

import json
import os
import resource
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import PROGRAM

X = np.random.default_rng(0).standard_normal((2, 3, 4, 5), "f")
CASE = {"name": "top", "op": "topk", "attrs": {"k": 2}, "inputs": {"x": {"file": "x é.npy"}}}


@pytest.fixture(autouse=True)
def in_a_folder_with_spaces_and_accents(tmp_path, monkeypatch):
    (tmp_path / "mes données").mkdir()
    monkeypatch.chdir(tmp_path / "mes données")


def tamis(*arguments, status=0, limit=(resource.RLIMIT_AS, 2 << 30)):
    """Returns what it wrote on standard error. The timeout is against hangs, not a speed goal."""
    ended = subprocess.run(
        [PROGRAM, *map(str, arguments), "--device", "host"],
        capture_output=True,
        text=True,
        timeout=60,
        check=False,
        preexec_fn=lambda: resource.setrlimit(limit[0], (limit[1], limit[1])),
    )
    assert ended.returncode == status, ended.stderr
    return ended.stderr


def write_header(path, shape, descr="<f4"):
    with Path(path).open("wb") as file:
        header = {"descr": descr, "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)


@pytest.mark.parametrize("version", [1, 2, 3])
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", ["<f4", ">f4", ">f2", ">i8"])
def test_every_form_of_npy_reads_alike(version, order, dtype):
    x, index = (9 * X).astype(dtype, order), np.array(1, ">i8")
    for path, array in ("x é.npy", x), ("0-d.npy", index):
        with Path(path).open("wb") as file:
            np.lib.format.write_array(file, array, (version, 0))
    assert tamis("gather", Path("x é.npy").resolve(), "0-d.npy", "--out", "y à.npy") == ""
    np.testing.assert_array_equal(np.load("y à.npy"), x[1])


@pytest.mark.parametrize("dtype", ["f8", "i8"])
@pytest.mark.parametrize(
    ("command", "inputs", "converts"),
    [
        ("max-pool x.npy --kernel 2", {"x": (1, 2, 4, 4)}, True),
        ("avg-pool x.npy --kernel 2", {"x": (1, 2, 4, 4)}, True),
        ("local-peaks x.npy --kernel 1", {"x": (1, 2, 4, 4)}, True),
        ("nms b.npy s.npy --iou 0.3", {"b": (30, 4), "s": 30}, True),
        (
            "multiclass-nms b.npy s.npy --iou 0.3 --max-output 9",
            {"b": (1, 30, 4), "s": (1, 30, 2)},
            True,
        ),
        ("multiclass-nms head.npy", {"head": (1, 6, 30)}, True),
        ("topk x.npy -k 3 --threshold 4", {"x": 9}, True),
        ("topk x.npy -k 3", {"x": 9}, False),
    ],
)
def test_numpy_s_default_types_work_in_the_direct_commands(dtype, command, inputs, converts):
    results = []
    for saved_as in "f4", dtype:
        for name, shape in inputs.items():
            numbers = np.random.default_rng(1).integers(1, 20, shape)
            if name == "head":
                numbers[:, 4:] %= 2  # scores
            np.save(name, numbers.astype(saved_as))
        notice = tamis(*command.split(), "--out", "y.npy")
        assert ("converting it to" in notice) == (converts and saved_as == dtype)
        results.append(np.load("y.npy"))
    np.testing.assert_array_equal(*results)


def test_an_integer_that_conversion_would_change_is_refused():
    np.save("x.npy", [[[1, 2**31]]])
    assert "[0, 0, 1] is 2147483648" in tamis("max-pool", "x.npy", "--kernel", 1, status=1)


@pytest.mark.parametrize(("newline", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig")])
def test_json_reads_alike_and_an_error_has_its_place(newline, encoding):
    np.save("x é.npy", X)
    text = json.dumps(CASE, indent=1, ensure_ascii=False)
    Path("cas é.json").write_text(text, encoding, newline=newline)
    tamis("run", Path("cas é.json").resolve(), "--out", "sortie é")
    np.testing.assert_array_equal(np.load("sortie é/top/values.npy"), -np.sort(-X)[..., :2])
    Path("cas é.json").write_text(text.replace('"topk",', '"topk"'), encoding, newline=newline)
    assert "cas é.json:4:8: not valid JSON in UTF-8: '}' expected" in tamis(
        "check", "cas é.json", status=1
    )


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
    message = tamis("topk", "x.npy", "-k", 1, "--out", "y.npy", status=1)
    assert "x.npy" in message
    assert words in message
    assert not Path("y.npy").exists()


@pytest.mark.parametrize("name", ["../escaped", "..", "/tmp", "a/b", "a\\b", ".", ""])
def test_a_name_cannot_lead_outside_the_folder(name):
    np.save("x é.npy", X)
    Path("case.json").write_text(json.dumps(CASE | {"name": name}))
    assert "the name" in tamis("run", "case.json", "--out", "out", status=1)
    assert sorted(path.name for path in Path().rglob("*")) == ["case.json", "out", "x é.npy"]


@pytest.mark.parametrize("out", ["y.npy", "link.npy"])
def test_a_write_that_fails_leaves_the_old_file_and_no_other(out):
    np.save("x.npy", X)
    Path("y.npy").write_text("old")
    Path("link.npy").symlink_to("y.npy")
    limit = resource.RLIMIT_FSIZE, 200
    assert "cannot write" in tamis("topk", "x.npy", "-k", 5, "--out", out, status=1, limit=limit)
    assert Path("y.npy").read_text() == "old"
    assert sorted(path.name for path in Path().iterdir()) == ["link.npy", "x.npy", "y.npy"]
