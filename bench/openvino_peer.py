"""Each workload as OpenVINO runs it on the CPU, in f32, with no copy of inputs or outputs."""

import os
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import openvino
from nms_operator import detect_with, detection_feeds, nms_feeds
from openvino import opset13 as ops
from peers import Peer, Run
from workloads import Array, Inputs, Workload

SETTINGS = {
    "PERFORMANCE_HINT": "LATENCY",
    "INFERENCE_PRECISION_HINT": "f32",
    "INFERENCE_NUM_THREADS": len(os.sched_getaffinity(0)),
    "ENABLE_HYPER_THREADING": True,
    "ENABLE_CPU_PINNING": False,  # which would bind the thread that times the others
}
core = openvino.Core()
Shapes = dict[str, list[int]]


def compiled(
    feeds: Inputs, graph: Callable[..., Sequence[Any]], shapes: Shapes | None = None
) -> Callable[[], Array]:
    """Runs the graph on what `feeds` then holds, and gives its first output.

    `shapes` has -1 for the sizes that vary.
    """
    parameters = [
        ops.parameter((shapes or {}).get(name, array.shape), array.dtype)
        for name, array in feeds.items()
    ]
    model = openvino.Model(list(graph(*parameters)), parameters)
    request = core.compile_model(model, "CPU", SETTINGS).create_infer_request()

    def run() -> Array:
        output: Array = request.infer([*feeds.values()], share_inputs=True, share_outputs=True)[0]
        return output

    return run


def pool(workload: Workload, x: object) -> list[Any]:
    attrs = workload.attrs
    if "layout" in attrs:
        x = ops.transpose(x, [0, 3, 1, 2])
    if "output_size" in attrs and max(attrs["output_size"]) == 1:
        outputs = ops.reduce_mean(x, [2, 3], keep_dims=True).outputs()
    elif "output_size" in attrs:
        outputs = ops.adaptive_avg_pool(x, attrs["output_size"]).outputs()
    else:
        strides, rest = attrs["strides"], (attrs["pads_begin"], attrs["pads_end"], attrs["kernel"])
        if workload.op == "avg_pool":
            outputs = ops.avg_pool(x, strides, *rest, exclude_pad=True).outputs()
        else:
            pooled = ops.max_pool(x, strides, [1] * len(strides), *rest, axis=2)
            outputs = pooled.outputs()[: 2 if "indices" in attrs else 1]
    return [ops.transpose(each, [0, 2, 3, 1]) for each in outputs] if "layout" in attrs else outputs


def suppression(feeds: Inputs, encoding: str) -> Callable[[], Array]:
    def graph(*inputs: object) -> list[Any]:
        node = ops.non_max_suppression(*inputs, box_encoding=encoding, sort_result_descending=False)
        return [node.output(0)]

    return compiled(
        feeds, graph, {"boxes": [1, -1, 4], "scores": [1, feeds["scores"].shape[1], -1]}
    )


def prepare(workload: Workload, inputs: Inputs) -> Run:
    attrs, axis = workload.attrs, workload.attrs.get("axis", 0)
    name = "y"
    match workload.op:
        case "multiclass_nms":
            feeds = detection_feeds(workload, inputs["head"])
            suppress = suppression(feeds, "center")
            return lambda: detect_with(workload, inputs["head"], feeds, suppress)
        case "nms":
            lowest = {"score": np.array([-1], np.float32)}
            suppress = suppression(nms_feeds(workload, inputs) | lowest, "corner")
            return lambda: {"indices": suppress()[:, 2]}
        case "topk":
            name = "values"
            run = compiled(
                inputs, lambda x: ops.topk(x, attrs["k"], axis, "max", "value").outputs()
            )
        case "gather":
            run = compiled(inputs, lambda x, indices: [ops.gather(x, indices, axis)])
        case "gather_elements":
            run = compiled(inputs, lambda x, indices: [ops.gather_elements(x, indices, axis)])
        case "gather_nd":
            run = compiled(inputs, lambda x, indices: [ops.gather_nd(x, indices)])
        case _:
            run = compiled(inputs, lambda x: pool(workload, x))
    return lambda: {name: run()}


def prepare_if_able(workload: Workload, inputs: Inputs) -> Run | None:
    """Its top-k takes time in proportion to k for each element, so a sort would take hours."""
    is_able = workload.attrs.get("k", 0) <= 10_000 and not workload.is_for_torch_alone
    return prepare(workload, inputs) if is_able else None


ON_CPU = Peer("OpenVINO", openvino.__version__.split("-")[0], prepare_if_able)
