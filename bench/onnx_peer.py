"""Each workload as ONNX Runtime runs it on the CPU."""

import os
from collections.abc import Callable

import numpy as np
import onnxruntime
from nms_operator import detect_with, detection_feeds, nms_feeds
from onnx import helper
from peers import Peer, Run
from workloads import Array, Inputs, Workload


def session(
    op_type: str, feeds: Inputs, outputs: int, sizes_vary: bool = False, **attrs: object
) -> Callable[[], list[Array]]:
    """Runs a graph of one node."""
    names = [f"output{i}" for i in range(outputs)]
    graph = helper.make_graph(
        [helper.make_node(op_type, list(feeds), names, None, None, None, None, **attrs)],
        op_type,
        [
            helper.make_tensor_value_info(
                name, helper.np_dtype_to_tensor_dtype(a.dtype), None if sizes_vary else a.shape
            )
            for name, a in feeds.items()
        ],
        [helper.make_empty_tensor_value_info(name) for name in names],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 19)], ir_version=9)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = len(os.sched_getaffinity(0))
    prepared = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return lambda: list(prepared.run(None, feeds))


def onnx_pool(workload: Workload, inputs: Inputs) -> Run | None:
    attrs = workload.attrs
    if "layout" in attrs or max(attrs.get("output_size", [1])) > 1:
        return None  # ONNX has no channels-last pooling of floats, and no adaptive pooling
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


def onnx_detect(workload: Workload, head: Array) -> Run:
    feeds = detection_feeds(workload, head)
    suppress = session("NonMaxSuppression", feeds, 1, True, center_point_box=1)
    return lambda: detect_with(workload, head, feeds, lambda: suppress()[0])


def prepare(workload: Workload, inputs: Inputs) -> Run | None:
    if workload.is_for_torch_alone:
        return None
    if workload.op == "multiclass_nms":
        return onnx_detect(workload, inputs["head"])
    attrs = workload.attrs
    if workload.op == "topk":
        run = session("TopK", inputs | {"k": np.array([attrs["k"]])}, 2, axis=attrs["axis"])
        return lambda: {"values": run()[0]}
    if workload.op == "nms":
        run = session("NonMaxSuppression", nms_feeds(workload, inputs), 1)
        return lambda: {"indices": run()[0][:, 2]}
    gathers = {"gather": "Gather", "gather_elements": "GatherElements", "gather_nd": "GatherND"}
    if workload.op in gathers:
        run = session(gathers[workload.op], inputs, 1, False, **attrs)
        return lambda: {"y": run()[0]}
    return onnx_pool(workload, inputs)


ON_CPU = Peer("ONNX Runtime", onnxruntime.__version__, prepare)
