"""Seeds, each kind of device, and running operations through the tamis command."""

import json
import os
import resource
import subprocess
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

PROGRAM = os.environ.get("TAMIS_PROGRAM", Path(__file__).parents[2] / "build/bin/tamis")

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("TAMIS_TEST_CASES", 40)),
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", params=["host", "cpu", "opencl", "vulkan"])
def device(request):
    return request.param


def tamis(command, status=0, limit=(resource.RLIMIT_AS, 2 << 30)):
    """All that a command prints, on the host. The timeout is against hangs, not a speed goal."""
    words = command.split() if isinstance(command, str) else map(str, command)
    ended = subprocess.run(
        [PROGRAM, *words, "--device", "host"],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=60,
        check=False,
        preexec_fn=lambda: resource.setrlimit(limit[0], (limit[1], limit[1])),
    )
    assert ended.returncode == status, ended.stdout
    return ended.stdout


def describe(array, path):
    """A NumPy view is passed on as a view of its whole base, as an application would."""
    base = array if array.base is None else array.base
    np.save(path, base)
    view = {
        "offset": (array.ctypes.data - base.ctypes.data) // array.itemsize,
        "shape": array.shape,
        "strides": [stride // array.itemsize for stride in array.strides],
    }
    assert base.flags.c_contiguous
    return {"file": path.name, "view": view}


@pytest.fixture
def run(device, tmp_path):
    def run_operation(op, **arguments):
        arrays = {k: v for k, v in arguments.items() if isinstance(v, np.ndarray)}
        case = {
            "name": op,
            "op": op,
            "attrs": {k: v for k, v in arguments.items() if k not in arrays},
            "inputs": {k: describe(v, tmp_path / f"{k}.npy") for k, v in arrays.items()},
        }
        (tmp_path / "case.json").write_text(json.dumps(case))
        command = [PROGRAM, "run", "case.json", "--out", ".", "--device", device]
        subprocess.run(command, cwd=tmp_path, check=True)
        return {path.stem: np.load(path).copy() for path in (tmp_path / op).iterdir()}

    return run_operation


@pytest.fixture
def rng():
    return np.random.default_rng(1)
