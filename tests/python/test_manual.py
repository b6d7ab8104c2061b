"""Runs the manual's examples for ONNX Runtime and the tool, as they stand."""

import os
import re
import subprocess
from pathlib import Path

import cv2
import numpy as np
import onnx
import pytest
import tamis
from conftest import PROGRAM
from onnx.parser import parse_model
from plain import draw_boxes

ROOT = Path(__file__).parents[2]


def blocks_of(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.S)


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_onnx_runtime():
    model = parse_model("""<ir_version: 8, opset_import: ["": 17]>
        best (float[N] x) => (float[2] y, int64[2] i) <int64[1] k = {2}> { y, i = TopK(x, k) }""")
    onnx.save(model, "model.onnx")
    names = {"tamis": tamis, "onnx": onnx, "inputs": {"x": np.float32([1, 9, 4])}}
    exec("".join(blocks_of("docs/onnxruntime.md", "python")), names)
    assert names["outputs"][1].tolist() == [1, 2]
    assert onnx.load("model.tamis.onnx").graph.node[0].domain == "ai.tamis"


def save_inputs(rng):
    head = np.vstack([draw_boxes(rng, 8400).T, rng.random((80, 8400)) ** 9000])[None]
    arrays = {
        "boxes": draw_boxes(rng, 50),
        "scores": rng.random(50),
        "x": rng.random((1, 2, 9, 9)),
        "head": head,
    }
    arrays |= {
        "logits": rng.random((2, 9)),
        "uniform": rng.random(2),
        "prototypes": rng.random((1, 32, 160, 160)),
    }
    arrays |= {"segmented": np.hstack([head, rng.normal(size=(1, 32, 8400))])}
    arrays |= {f"p{n}": rng.normal(-9, 2, (1, 144, 128 >> n, 128 >> n)) for n in (3, 4, 5)}
    for name, array in arrays.items():
        np.save(name, array.astype("f"))
    cv2.imwrite("photo.jpg", np.zeros((48, 64, 3), "u1"))


def run_in_shell(commands):
    path = f"{Path(PROGRAM).parent}{os.pathsep}{os.environ['PATH']}"
    return subprocess.check_output(
        ["sh", "-ec", commands], env=os.environ | {"PATH": path}, text=True
    )


def test_the_tool(rng):
    save_inputs(rng)
    run_in_shell("".join(blocks_of("docs/cli.md", "sh")))
    assert np.load("masks.npy").any()
    assert np.load("picked.npy").shape == (5, 4)


def test_checking_and_tuning():
    """On cpu, and with few cases."""
    Path("other-machine.json").symlink_to("run.json")
    (case,) = blocks_of("docs/cli.md", "json")
    Path("cases.json").write_text(case)
    *checking, _needs_deqp_runner = blocks_of("docs/conformance.md", "sh")
    commands = "".join(checking + blocks_of("docs/tuning.md", "sh"))
    commands = commands.replace("tamis check", "tamis check --include 'gather.drawn.*'")
    commands = commands.replace("tamis tune", "tamis tune cases.json")
    printed = run_in_shell(re.sub(r"--device \w+", "--device cpu", commands))
    assert printed.count(" passed, 0 failed") == 6
    assert "after it" in Path("changes.html").read_text()
