"""Each workload as the peers run it on the CPU. A run returns the outputs that are checked."""

from collections.abc import Callable
from typing import Any

import numpy as np
import onnxruntime
import torch
import torchvision
from onnx import helper
from workloads import Array, Inputs, Workload

Run = Callable[[], dict[str, Any]]

VERSIONS = f"PyTorch {torch.__version__}, ONNX Runtime {onnxruntime.__version__}"


def torch_pool(workload: Workload, x: torch.Tensor) -> Run:
    attrs, functional = workload.attrs, torch.nn.functional
    if "output_size" in attrs:
        return lambda: {"y": functional.adaptive_avg_pool2d(x, attrs["output_size"])}
    window = attrs["kernel"], attrs["strides"], attrs["pads_begin"]
    if workload.op == "avg_pool":
        return lambda: {"y": functional.avg_pool2d(x, *window, count_include_pad=False)}
    max_pool = functional.max_pool2d if x.ndim == 4 else functional.max_pool3d
    if "indices" in attrs:
        names = "y", "indices"
        return lambda: dict(zip(names, max_pool(x, *window, return_indices=True), strict=True))
    if "layout" in attrs:
        return lambda: {"y": max_pool(x.permute(0, 3, 1, 2), *window).permute(0, 2, 3, 1)}
    return lambda: {"y": max_pool(x, *window)}


def pytorch(workload: Workload, inputs: Inputs) -> Run | None:
    tensors = [torch.from_numpy(array) for array in inputs.values()]
    x, second = tensors[0], tensors[-1]
    attrs, axis = workload.attrs, workload.attrs.get("axis", 0)
    match workload.op:
        case "topk" if attrs["k"] == 1:
            return lambda: {"values": x.max(axis, keepdim=True).values}
        case "topk" if attrs["k"] == x.shape[axis]:
            return lambda: {"values": x.sort(dim=axis, descending=True, stable=True).values}
        case "topk":
            return lambda: {"values": x.topk(attrs["k"], axis).values}
        case "nms":
            return lambda: {"kept": torchvision.ops.nms(x, second, attrs["iou_threshold"])}
        case "gather":
            return lambda: {"y": x.index_select(axis, second)}
        case "gather_elements":
            return lambda: {"y": x.gather(axis, second)}
        case "gather_nd":
            return lambda: {"y": x[second.unbind(-1)]}
        case _:
            return torch_pool(workload, x)


def session(
    op_type: str, feeds: Inputs, outputs: int, **attrs: object
) -> Callable[[], list[Array]]:
    """Runs a graph of one node."""
    names = [f"output{i}" for i in range(outputs)]
    graph = helper.make_graph(
        [helper.make_node(op_type, list(feeds), names, None, None, None, None, **attrs)],
        op_type,
        [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(a.dtype), a.shape)
            for name, a in feeds.items()
        ],
        [helper.make_empty_tensor_value_info(name) for name in names],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 19)], ir_version=9)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    prepared = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return lambda: list(prepared.run(None, feeds))


def onnx_pool(workload: Workload, inputs: Inputs) -> Run | None:
    attrs = workload.attrs
    if "layout" in attrs:
        return None  # ONNX has no channels-last pooling of floats
    if "output_size" in attrs:
        run = session("GlobalAveragePool", inputs, 1)
    else:
        run = session(
            "MaxPool" if workload.op == "max_pool" else "AveragePool",
            inputs,
            2 if "indices" in attrs else 1,
            kernel_shape=attrs["kernel"],
            strides=attrs["strides"],
            pads=attrs["pads_begin"] + attrs["pads_end"],
        )
    return lambda: {"y": run()[0]}


def onnx_runtime(workload: Workload, inputs: Inputs) -> Run | None:
    attrs = workload.attrs
    if workload.op == "topk":
        run = session("TopK", inputs | {"k": np.array([attrs["k"]])}, 2, axis=attrs["axis"])
        return lambda: {"values": run()[0]}
    if workload.op == "nms":
        feeds = {
            "boxes": inputs["boxes"][None],
            "scores": inputs["scores"][None, None],
            "most": np.array([len(inputs["boxes"])]),
            "iou": np.array([attrs["iou_threshold"]], np.float32),
        }
        run = session("NonMaxSuppression", feeds, 1)
        return lambda: {"kept": run()[0][:, 2]}
    gathers = {"gather": "Gather", "gather_elements": "GatherElements", "gather_nd": "GatherND"}
    if workload.op in gathers:
        run = session(gathers[workload.op], inputs, 1, **attrs)
        return lambda: {"y": run()[0]}
    return onnx_pool(workload, inputs)


PEERS = {"PyTorch": pytorch, "ONNX Runtime": onnx_runtime}
