"""Saves a call as a case file."""

import json
import os
import re
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import ParamSpec

import numpy as np

from . import _c
from ._arrays import BFLOAT16, dense_layout, layout_of
from ._calls import Operand, has_padding, padding_rule
from ._errors import InvalidError
from ._plans import capture
from ._tensors import Tensor

_P = ParamSpec("_P")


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


def _mapped_file(array: object) -> Path | None:
    while array is not None and not isinstance(array, np.memmap):
        array = getattr(array, "base", None)
    return Path(array.filename) if array is not None and array.filename else None


def _require_replaceable(target: Path, sources: list[Path]) -> None:
    if not target.exists():
        return
    if not target.is_file() or not target.stat().st_mode & 0o222 or not os.access(target, os.W_OK):
        raise InvalidError(f"{target} is not a file that can be written")
    if any(source.exists() and target.samefile(source) for source in sources):
        raise InvalidError(f"{target} is an input of the call: save the case under another name")


def _replace(target: Path, written: Path) -> Path:
    """As the tamis command does it: through a link, and keeping the file's mode."""
    if target.exists():
        shutil.copymode(target, written)
    written.replace(target.resolve())
    return target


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
    sources = [file for file in map(_mapped_file, (*args, *kwargs.values())) if file]
    call.operation.describe(call.attributes)  # what cannot be described cannot be written either
    if (rule := padding_rule(call)) and has_padding(call.operands[rule[0]]):
        call.attributes.update(rule[1])
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    # Nothing is replaced until all has been written.
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        case = {
            "name": re.sub(r"^\.|[^\w.-]", "_", path.stem, flags=re.ASCII),
            "op": call.operation.name,
            "source": f"a call from Python, with tamis {_c.version().decode()}",
            "attrs": {
                name: call.operation.attributes[name].as_json(value)
                for name, value in call.attributes.items()
                if value is not None
            },
            "inputs": {
                name: _save_input(operand, Path(folder, f"{path.stem}.{name}.npy"))
                for name, operand in zip(call.operation.inputs, call.operands, strict=True)
                if operand is not None
            },
        }
        files = [Path(folder, path.name), *sorted(Path(folder).iterdir())]
        files[0].write_text(json.dumps(case, indent=1) + "\n", encoding="utf-8")
        for file in files:
            _require_replaceable(path.with_name(file.name), sources)
        # The case goes last, so that it never names a file that is not there.
        return [_replace(path.with_name(file.name), file) for file in reversed(files)][::-1]
