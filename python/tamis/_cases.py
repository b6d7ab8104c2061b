"""Saves a call as a case file."""

import json
import math
import os
import re
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, ParamSpec

import numpy as np

from . import _c
from ._arrays import BFLOAT16, dense_layout, layout_of
from ._calls import Operand
from ._descriptions import FLOAT, LIST, OPTIONAL_FLOAT, Kind
from ._plans import capture
from ._tensors import Tensor

_P = ParamSpec("_P")


def _as_json(kind: Kind, value: Any) -> object:
    if kind is LIST:
        return list(map(int, value))
    if kind in (FLOAT, OPTIONAL_FLOAT):
        return float(value) if math.isfinite(value) else str(float(value))
    if isinstance(value, str):
        return value
    return bool(value) if "True" in kind.expected else int(value)


def _save_input(operand: Operand, path: Path) -> dict[str, object]:
    """A view is saved as a view, as a fault may depend on its strides."""
    array = operand.numpy() if isinstance(operand, Tensor) else operand
    assert array is not None
    layout = operand._layout if isinstance(operand, Tensor) else layout_of(array)
    array = array.view(BFLOAT16) if array.dtype.kind == "V" else array
    if layout.packed == dense_layout(layout.dtype, layout.shape).packed:
        np.save(path, array)
        return {"file": path.name}
    span = np.zeros(layout.span_bytes // array.itemsize, array.dtype)
    strides = [stride * array.itemsize for stride in layout.strides]
    np.ndarray(layout.shape, array.dtype, span, 0, strides)[...] = array
    np.save(path, span)
    return {
        "file": path.name,
        "view": {"offset": 0, "shape": layout.shape, "strides": layout.strides},
    }


def save_case(
    path: "str | os.PathLike[str]",
    operation: Callable[_P, object],
    /,
    *args: _P.args,
    **kwargs: _P.kwargs,
) -> list[Path]:
    """Saves a call as a case file for a bug report, without running it.

    >>> tamis.save_case("bug.json", tamis.topk, x, 5, largest=False)

    `tamis check bug.json --device vulkan` then judges that device against the host reference.
    The inputs go in .npy files beside it. Returns all the files, the case first.
    """
    call = capture(lambda: operation(*args, **kwargs))
    fields = call.operation.fields
    call.operation.describe(call.attributes)  # what cannot be described cannot be written either
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    # Nothing is replaced until all has been written.
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        case = {
            "name": re.sub(r"^\.|[^\w.-]", "_", path.stem, flags=re.ASCII),
            "op": call.operation.name,
            "source": f"a call from Python, with tamis {_c.version().decode()}",
            "attrs": {
                name: _as_json(fields[name], value)
                for name, value in call.attributes.items()
                if value is not None
            },
            "inputs": {
                name: _save_input(operand, Path(folder, f"{path.stem}.{name}.npy"))
                for name, operand in zip(call.operation.inputs, call.operands, strict=True)
                if operand is not None
            },
        }
        inputs = sorted(Path(folder).iterdir())
        Path(folder, path.name).write_text(json.dumps(case, indent=1) + "\n", encoding="utf-8")
        inputs = [file.replace(path.with_name(file.name)) for file in inputs]
        return [Path(folder, path.name).replace(path), *inputs]
