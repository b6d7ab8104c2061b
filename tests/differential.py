"""Draws random cases, takes their answers from PyTorch, ONNX Runtime and JAX, and has tamis judge
itself on them. Each function below is also a worked example of docs/frameworks.md.

Example: python3 tests/differential.py --device opencl --device vulkan --cases 200
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import jax
import numpy as np
import onnxruntime
import torch
import torchvision

ROOT = Path(__file__).parents[1]
sys.path[:0] = [str(ROOT / "bench"), str(ROOT / "tools")]
import onnx_to_cases  # noqa: E402
from onnx_to_cases import Case  # noqa: E402
from peers import session  # noqa: E402

AVERAGE = {"tolerance": {"abs": 1e-5, "rel": 1e-5}}


def ints(rng, low, high, count):
    return [int(value) for value in rng.integers(low, np.add(high, 1), count)]


def coin(rng):
    return bool(rng.integers(2))


def values(rng, shape):
    """Half of the time, full of ties."""
    x = rng.standard_normal(shape, dtype=np.float32)
    return np.round(x) + np.float32(0) if coin(rng) else x


def draw_windows(rng, dilated):
    axes = int(rng.integers(1, 4))
    kernel = ints(rng, 1, 4, axes)
    attrs = {"kernel": kernel, "strides": ints(rng, 1, 3, axes)}
    attrs["dilations"] = ints(rng, 1, 2 if dilated else 1, axes)
    attrs["pads_begin"] = attrs["pads_end"] = ints(rng, 0, np.array(kernel) // 2, axes)
    return values(rng, ints(rng, 1, 3, 2) + ints(rng, 7, 14, axes)), attrs


def torch_pool(name, x):
    return getattr(torch.nn.functional, f"{name}{x.ndim - 2}d")


def torch_max_pool(rng):
    x, attrs = draw_windows(rng, dilated=True)
    attrs |= {"ceil_mode": coin(rng), "indices": "plane", "index_dtype": "i64"}
    names = "kernel", "strides", "pads_begin", "dilations", "ceil_mode"
    y, indices = torch_pool("max_pool", x)(torch.from_numpy(x), *map(attrs.get, names), True)
    return Case("max_pool", attrs, {"x": x}, {"y": y, "indices": indices})


def torch_avg_pool(rng):
    x, attrs = draw_windows(rng, dilated=False)
    attrs |= {"ceil_mode": coin(rng), "count_include_pad": coin(rng)}
    names = "kernel", "strides", "pads_begin", "ceil_mode", "count_include_pad"
    y = torch_pool("avg_pool", x)(torch.from_numpy(x), *map(attrs.get, names))
    return Case("avg_pool", attrs, {"x": x}, {"y": y}, AVERAGE)


def torch_adaptive_pool(rng):
    x, _ = draw_windows(rng, dilated=False)
    size, op = ints(rng, 1, 9, x.ndim - 2), "max_pool" if coin(rng) else "avg_pool"
    y = torch_pool(f"adaptive_{op}", x)(torch.from_numpy(x), size)
    return Case(op, {"output_size": size}, {"x": x}, {"y": y}, AVERAGE if op == "avg_pool" else {})


def draw_rows(rng):
    shape = ints(rng, 1, 5, rng.integers(1, 4))
    axis = int(rng.integers(len(shape)))
    shape[axis] = int(2 ** rng.uniform(0, 13))
    k = min(shape[axis], int(2 ** rng.uniform(0, 11)))
    return values(rng, shape), {"k": k, "axis": axis, "largest": coin(rng), "index_dtype": "i64"}


def torch_stable_sort(rng):
    """torch.topk orders ties as it likes, so the first k of a stable sort stand for it."""
    x, attrs = draw_rows(rng)
    x[rng.random(x.shape) < 0.02] = np.nan
    result = torch.from_numpy(x).sort(dim=attrs["axis"], descending=attrs["largest"], stable=True)
    first = [tensor.narrow(attrs["axis"], 0, attrs["k"]) for tensor in result]
    return Case("topk", attrs, {"x": x}, {"values": first[0], "indices": first[1]})


def draw_boxes(rng):
    count = int(2 ** rng.uniform(0, 11.5))
    low = rng.uniform(0, 100, (count, 2))
    boxes = np.concatenate([low, low + rng.uniform(1, 40, (count, 2))], axis=1)
    boxes = np.round(boxes) if coin(rng) else boxes
    scores = rng.permutation(count) / count
    # In eighths, where the double that torchvision compares with equals our f32.
    attrs = {"iou_threshold": int(rng.integers(1, 8)) / 8, "index_dtype": "i64"}
    return {"boxes": boxes.astype(np.float32), "scores": scores.astype(np.float32)}, attrs


def nms_case(inputs, attrs, kept):
    padded = np.full(len(inputs["boxes"]), -1, np.int64)
    padded[: len(kept)] = np.asarray(kept)
    return Case("nms", attrs, inputs, {"indices": padded, "count": np.int32(len(kept))})


def torch_nms(rng):
    inputs, attrs = draw_boxes(rng)
    tensors = map(torch.from_numpy, inputs.values())
    return nms_case(inputs, attrs, torchvision.ops.nms(*tensors, attrs["iou_threshold"]))


def torch_gather(rng):
    x = values(rng, ints(rng, 1, 6, rng.integers(1, 5)))
    axis = int(rng.integers(x.ndim))
    indices = rng.integers(x.shape[axis], size=ints(rng, 1, x.shape, x.ndim))
    y = torch.from_numpy(x).gather(axis, torch.from_numpy(indices))
    return Case("gather_elements", {"axis": axis}, {"x": x, "indices": indices}, {"y": y})


def onnx_case(op_type, inputs, outputs, **attrs):
    results = session(op_type, {f"input{i}": a for i, a in enumerate(inputs)}, outputs, **attrs)()
    return onnx_to_cases.CONVERTERS[op_type](attrs, inputs, results)


def onnx_pool(rng):
    x, windows = draw_windows(rng, dilated=False)
    pads = windows["pads_begin"] + ints(rng, 0, np.array(windows["kernel"]) - 1, x.ndim - 2)
    attrs = {"kernel_shape": windows["kernel"], "strides": windows["strides"], "pads": pads}
    if coin(rng):
        return onnx_case("MaxPool", [x], 2, storage_order=int(coin(rng)), **attrs)
    # count_include_pad is left to PyTorch: ONNX Runtime 1.24 miscounts where pads differ by axis.
    return onnx_case("AveragePool", [x], 1, **attrs)


def onnx_topk(rng):
    x, attrs = draw_rows(rng)
    k = np.array([attrs["k"]])
    return onnx_case("TopK", [x, k], 2, axis=attrs["axis"], largest=int(attrs["largest"]))


def onnx_nms(rng):
    inputs, attrs = draw_boxes(rng)
    attrs["score_threshold"] = 0.25
    feeds = {"boxes": inputs["boxes"][None], "scores": inputs["scores"][None, None]}
    feeds["most"] = np.array([len(inputs["boxes"])])
    feeds |= {name: np.float32([attrs[name]]) for name in ("iou_threshold", "score_threshold")}
    return nms_case(inputs, attrs, session("NonMaxSuppression", feeds, 1)()[0][:, 2])


def onnx_gather(rng):
    x = values(rng, ints(rng, 1, 6, rng.integers(1, 5)))
    axis, shape = int(rng.integers(x.ndim)), ints(rng, 1, 4, rng.integers(3))
    if coin(rng):
        indices = np.asarray(rng.integers(-x.shape[axis], x.shape[axis], size=shape))
        return onnx_case("Gather", [x, indices], 1, axis=axis)
    sizes = np.array(x.shape[axis : rng.integers(axis, x.ndim) + 1])
    indices = rng.integers(-sizes, sizes, size=[*x.shape[:axis], *shape, len(sizes)])
    return onnx_case("GatherND", [x, indices], 1, batch_dims=axis)


def jax_reduce_window(rng):
    x, attrs = draw_windows(rng, dilated=True)
    x = np.moveaxis(x, 1, -1).copy()
    del attrs["pads_begin"], attrs["pads_end"]
    attrs |= {"layout": "channels_last", "padding": "same_upper"}
    kernel, strides, dilations = ((1, *attrs[n], 1) for n in ("kernel", "strides", "dilations"))
    y = jax.lax.reduce_window(x, -np.inf, jax.lax.max, kernel, strides, "SAME", None, dilations)
    return Case("max_pool", attrs, {"x": x}, {"y": y})


def jax_top_k(rng):
    x, attrs = draw_rows(rng)
    x = np.moveaxis(x, attrs["axis"], -1).copy()
    odd = rng.random(x.shape) < 0.1
    x[odd] = rng.choice(np.float32([np.nan, -np.nan, 0.0, -0.0, np.inf]), odd.sum())
    best, indices = jax.lax.top_k(x, attrs["k"])
    expect = {"values": best, "indices": indices}
    return Case("topk", {"k": attrs["k"], "order": "total"}, {"x": x}, expect)


def jax_gather(rng):
    x = values(rng, ints(rng, 1, 6, rng.integers(1, 5)))
    roles = rng.choice(["kept", "collapsed", "batched"], x.ndim, p=[0.5, 0.3, 0.2])
    kept, collapsed, batched = (
        np.flatnonzero(roles == role).tolist() for role in ("kept", "collapsed", "batched")
    )
    starts = [int(axis) for axis in rng.permutation(kept + collapsed) if rng.random() < 0.7]
    outer = [x.shape[axis] for axis in batched] + ints(rng, 1, 4, rng.integers(3))
    indices = rng.integers(-1, 5, size=[*outer, len(starts)], dtype=np.int32)
    offsets = sorted(rng.permutation(len(outer) + len(kept))[: len(kept)].tolist())
    lists = {
        "offset_dims": offsets,
        "collapsed_slice_dims": collapsed,
        "start_index_map": starts,
        "operand_batching_dims": batched,
        "start_indices_batching_dims": list(range(len(batched))),
    }
    sizes = [ints(rng, 1, n, 1)[0] if a in kept else 1 for a, n in enumerate(x.shape)]
    numbers = jax.lax.GatherDimensionNumbers(**{name: tuple(v) for name, v in lists.items()})
    fills = bool(starts) and coin(rng)
    y = jax.lax.gather(x, indices, numbers, sizes, mode="fill" if fills else "clip", fill_value=0)
    attrs = lists | {"slice_sizes": sizes, "index_vector_dim": len(outer)}
    attrs["out_of_range"] = "fill" if fills else "clamp"
    return Case("gather_slices", attrs, {"x": x, "indices": indices}, {"y": y})


DRAWS = [
    *(torch_max_pool, torch_avg_pool, torch_adaptive_pool, torch_stable_sort, torch_nms),
    *(torch_gather, onnx_pool, onnx_topk, onnx_nms, onnx_gather),
    *(jax_reduce_window, jax_top_k, jax_gather),
]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", action="append", help="may be repeated (host)")
    parser.add_argument("--cases", type=int, default=50, help="of each kind (50)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--tamis", default=ROOT / "build/bin/tamis")
    options = parser.parse_args()
    onnxruntime.set_default_logger_severity(3)
    with tempfile.TemporaryDirectory() as folder:
        entries = []
        for kind, draw in enumerate(DRAWS):
            for number in range(options.cases):
                case = draw(np.random.default_rng([options.seed, kind, number]))
                case.expect = {name: np.asarray(value) for name, value in case.expect.items()}
                name = f"{draw.__name__}.{number}"
                entries.append(onnx_to_cases.save_case(name, case, Path(folder)))
        path = Path(folder, "cases.json")
        path.write_text(json.dumps(entries))
        checks = [[options.tamis, "check", path, "--device", d] for d in options.device or ["host"]]
        sys.exit(max(subprocess.run(check, check=False).returncode != 0 for check in checks))


if __name__ == "__main__":
    main()
