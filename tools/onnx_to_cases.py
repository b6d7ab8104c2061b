"""Converts ONNX node tests into a tamis case file.

A node test is a folder with a model.onnx of one node, and test_data_set_* folders of its inputs
and outputs. Tests of operators that tamis lacks are passed over.

Example: python3 tools/onnx_to_cases.py /usr/share/libonnx-testdata/data/node --out onnx-cases
         tamis check onnx-cases/cases.json
"""

import argparse
import json
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from numpy.typing import NDArray
from onnx import helper, numpy_helper

Array = NDArray[Any]
Attributes = dict[str, Any]


@dataclass
class Case:
    op: str
    attrs: Attributes
    inputs: dict[str, Array]
    expect: dict[str, Array]
    extras: dict[str, object] = field(default_factory=dict)


def named(names: str, arrays: list[Array]) -> dict[str, Array]:
    return dict(zip(names.split(), arrays, strict=False))


def window_attributes(given: Attributes, x: Array) -> Attributes:
    axes = x.ndim - 2
    if "kernel_shape" not in given:
        return {"output_size": [1] * axes}
    attrs = {"kernel": given["kernel_shape"], "ceil_mode": bool(given.get("ceil_mode"))}
    attrs |= {name: given[name] for name in ("strides", "dilations") if name in given}
    if given.get("auto_pad", b"NOTSET") != b"NOTSET":
        attrs["padding"] = given["auto_pad"].decode().lower()
    elif "pads" in given:
        attrs |= {"pads_begin": given["pads"][:axes], "pads_end": given["pads"][axes:]}
    return attrs


def max_pool(given: Attributes, inputs: list[Array], outputs: list[Array]) -> Case:
    attrs = window_attributes(given, inputs[0])
    if len(outputs) == 2:
        column_major = bool(given.get("storage_order"))
        attrs |= {"indices": "tensor", "index_dtype": "i64", "column_major": column_major}
    return Case("max_pool", attrs, named("x", inputs), named("y indices", outputs))


def avg_pool(given: Attributes, inputs: list[Array], outputs: list[Array]) -> Case:
    attrs = window_attributes(given, inputs[0])
    attrs["count_include_pad"] = bool(given.get("count_include_pad"))
    # The expected values were summed in another order, and may have been rounded to f16.
    relative = max(1e-5, 2 * float(np.finfo(outputs[0].dtype).eps))
    tolerance = {"abs": 1e-5 * float(np.abs(inputs[0]).mean()), "rel": relative}
    return Case(
        "avg_pool", attrs, named("x", inputs), named("y", outputs), {"tolerance": tolerance}
    )


def topk(given: Attributes, inputs: list[Array], outputs: list[Array]) -> Case:
    attrs = {
        "k": given["k"] if "k" in given else int(inputs[1][0]),
        "axis": given.get("axis", -1),
        "largest": bool(given.get("largest", 1)),
        "index_dtype": "i64",
    }
    return Case("topk", attrs, named("x", inputs), named("values indices", outputs))


def non_max_suppression(given: Attributes, inputs: list[Array], outputs: list[Array]) -> Case:
    boxes, scores, *limits = inputs
    images, classes, _ = scores.shape
    per_class = int(limits[0].item()) if limits else 0
    attrs: Attributes = {
        "box_format": "center" if given.get("center_point_box") else "corners",
        "iou_threshold": limits[1].item() if len(limits) > 1 else 0,
        "score_threshold": limits[2].item() if len(limits) > 2 else None,
        "max_per_class": per_class,
        "max_output": classes * min(per_class, boxes.shape[1]),
        "index_dtype": "i64",
    }
    # ONNX lists rows of (image, class, box) class by class; here an image's are in order of score.
    kept = np.full((2, images, attrs["max_output"]), -1)
    counts = np.zeros(images, np.int32)
    for image, number, box in sorted(outputs[0], key=lambda r: (-scores[tuple(r)], r[2], r[1])):
        kept[:, image, counts[image]] = box, number
        counts[image] += 1
    return Case(
        "multiclass_nms",
        attrs,
        {"boxes": boxes, "scores": scores.transpose(0, 2, 1)},
        {"indices": kept[0], "classes": kept[1], "count": counts},
    )


Convert = Callable[[Attributes, list[Array], list[Array]], Case]


def gather(op: str) -> Convert:
    return lambda given, ins, outs: Case(op, given, named("x indices", ins), named("y", outs))


CONVERTERS: dict[str, Convert] = {
    "MaxPool": max_pool,
    "GlobalMaxPool": max_pool,
    "AveragePool": avg_pool,
    "GlobalAveragePool": avg_pool,
    "TopK": topk,
    "NonMaxSuppression": non_max_suppression,
    "Gather": gather("gather"),
    "GatherElements": gather("gather_elements"),
    "GatherND": gather("gather_nd"),
}


def read_tensors(folder: Path, kind: str) -> list[Array]:
    count = len(list(folder.glob(f"{kind}_*.pb")))
    paths = (folder / f"{kind}_{i}.pb" for i in range(count))
    return [numpy_helper.to_array(onnx.load_tensor(path)) for path in paths]


def convert_test(folder: Path) -> dict[str, Case]:
    nodes = onnx.load(folder / "model.onnx").graph.node
    if len(nodes) != 1 or nodes[0].op_type not in CONVERTERS:
        return {}
    given = {a.name: helper.get_attribute_value(a) for a in nodes[0].attribute}
    stem = re.sub(r"[^A-Za-z0-9_.-]", "_", folder.resolve().name)
    return {
        f"onnx.{stem}.{number}": CONVERTERS[nodes[0].op_type](
            given, read_tensors(data, "input"), read_tensors(data, "output")
        )
        for number, data in enumerate(sorted(folder.glob("test_data_set_*")))
    }


def save_case(name: str, case: Case, out: Path) -> dict[str, object]:
    entry: dict[str, object] = {"name": name, "op": case.op, "attrs": case.attrs}
    for section, arrays in ("inputs", case.inputs), ("expect", case.expect):
        files = {tensor: f"{name}.{section}.{tensor}.npy" for tensor in arrays}
        for tensor, array in arrays.items():
            np.save(out / files[tensor], array)
        entry[section] = {tensor: {"file": file} for tensor, file in files.items()}
    return entry | case.extras | {"source": "ONNX node test"}


def main() -> None:
    formatter = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=formatter)
    parser.add_argument("tests", type=Path, help="a node test, or a folder of them")
    parser.add_argument("--out", type=Path, required=True, help="gets cases.json and its tensors")
    options = parser.parse_args()

    cases: dict[str, Case] = {}
    for model in sorted(options.tests.rglob("model.onnx")):
        try:
            cases |= convert_test(model.parent)
        except (OSError, DecodeError, IndexError) as error:
            sys.exit(f"cannot convert {model.parent}: {error}")
    if not cases:
        sys.exit(f"{options.tests} holds no node test of {', '.join(CONVERTERS)}")
    options.out.mkdir(parents=True, exist_ok=True)
    entries = [save_case(name, case, options.out) for name, case in cases.items()]
    (options.out / "cases.json").write_text(json.dumps(entries, indent=1) + "\n")
    print(f"wrote {len(entries)} cases to {options.out / 'cases.json'}")


if __name__ == "__main__":
    main()
