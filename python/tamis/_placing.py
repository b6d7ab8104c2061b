"""Which nodes of an ONNX graph tamis runs: those that it runs exactly, and faster."""

import math
from collections import ChainMap, defaultdict
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import onnx
from onnx import TensorProto

# Below so many elements, ONNX Runtime is done in about the time of our call.
FEW_TO_SELECT, FEW_TO_POOL, FEW_TO_GATHER = 1 << 12, 1 << 15, 1 << 18

_FLOATS = {TensorProto.FLOAT, TensorProto.FLOAT16, TensorProto.BFLOAT16, TensorProto.DOUBLE}
_NUMBERS = _FLOATS | {
    *range(TensorProto.UINT8, TensorProto.STRING),
    TensorProto.UINT32,
    TensorProto.UINT64,
    TensorProto.BOOL,
}
# ONNX Runtime keeps a run of these, next to a convolution, in a layout of its own.
_KEEP_LAYOUT = {
    "Add", "AveragePool", "BatchNormalization", "Cast", "Clip", "Concat", "DequantizeLinear",
    "HardSigmoid", "HardSwish", "LeakyRelu", "MaxPool", "Mul", "Pad", "QuantizeLinear", "Relu",
    "Resize", "Sigmoid", "Sum", "Tanh",
}  # fmt: skip


class Placement(NamedTuple):
    """A node that tamis has an operator for. `reason` says why it stays with ONNX Runtime."""

    name: str
    op_type: str
    in_tamis: bool
    reason: str


class Form(NamedTuple):
    dtype: int
    shape: list[int | None] | None

    @property
    def least_size(self) -> int:
        return math.prod(1 if size is None else size for size in self.shape or [])


def _form_of(value: onnx.ValueInfoProto) -> Form:
    tensor = value.type.tensor_type
    sizes = [dim.dim_value if dim.HasField("dim_value") else None for dim in tensor.shape.dim]
    return Form(tensor.elem_type, sizes if tensor.HasField("shape") else None)


def _beside_convolutions(graph: onnx.GraphProto) -> set[str]:
    """The values that a convolution reaches, either way, through nodes that keep its layout."""
    linked: dict[str, list[str]] = defaultdict(list)
    for node in graph.node:
        if node.op_type in _KEEP_LAYOUT:
            for name in node.input:
                linked[name].append(node.output[0])
                linked[node.output[0]].append(name)
    found: set[str] = set()
    left = [
        name
        for node in graph.node
        if "Conv" in node.op_type or node.op_type == "DequantizeLinear"
        for name in (*node.input[:1], *node.output)
    ]
    while left:
        if (name := left.pop()) and name not in found:
            found.add(name)
            left += linked[name]
    return found


class Node:
    def __init__(self, proto: onnx.NodeProto, forms: "ChainMap[str, Form]", opset: int) -> None:
        self.op_type, self.opset = proto.op_type, opset
        self.inputs, self.outputs = (
            [forms.get(name, Form(0, None)) for name in names if name]
            for names in (proto.input, proto.output)
        )
        self.attributes: dict[str, Any] = {
            each.name: onnx.helper.get_attribute_value(each) for each in proto.attribute
        }


def _why_pool_differs(node: Node) -> str:
    given, axes = node.attributes, len(node.attributes.get("kernel_shape", []))
    is_automatic = given.get("auto_pad", b"NOTSET") != b"NOTSET"
    if not 1 <= axes <= 3:
        return "it does not pool 1 to 3 axes"
    if is_automatic and (given.get("ceil_mode") or max(given.get("dilations", [1])) > 1):
        return "runtimes differ on auto_pad with ceil_mode or dilations"
    if is_automatic and any(map(int.__gt__, given.get("strides", []), given["kernel_shape"])):
        return "runtimes differ on auto_pad with gaps between the windows"
    if any(
        pad >= size
        for pad, size in zip(given.get("pads", []), 2 * given["kernel_shape"], strict=False)
    ):
        return "a window may be all padding"
    lengths, pads = (
        (node.inputs[0].shape or [None] * (axes + 2))[2:],
        given.get("pads", [0] * 2 * axes),
    )
    spans = [
        (size - 1) * gap + 1
        for size, gap in zip(
            given["kernel_shape"], given.get("dilations", [1] * axes), strict=False
        )
    ]
    if any(
        (length or 0) + sum(pads[axis::axes]) < span
        for axis, (length, span) in enumerate(zip(lengths, spans, strict=False))
    ):
        return "a window may be larger than the input"
    if given.get("count_include_pad") and (is_automatic or len(set(given.get("pads", []))) > 1):
        return "runtimes differ on counting uneven padding"
    return ""


def _why_roi_align_differs(node: Node) -> str:
    if node.inputs[0].dtype != TensorProto.FLOAT or node.attributes.get("mode", b"avg") != b"avg":
        return "it is not an average of f32"
    bins = min(node.attributes.get(f"output_{side}", 1) for side in ("height", "width"))
    longest = max(size or 0 for size in (node.inputs[0].shape or [])[2:] or [0])
    if node.attributes.get("sampling_ratio", 0) == 0 and longest > 256 * bins:
        return "a bin may need more than 256 samples on an axis"
    is_in_range = (
        0 <= node.attributes.get("sampling_ratio", 0) <= 256
        and node.attributes.get("spatial_scale", 1) > 0
    )
    return "" if is_in_range else "its sampling_ratio or spatial_scale is out of our range"


def _why_gather_differs(node: Node) -> str:
    # An output of unknown rank could be past our limit.
    return "its rank is not known" if node.outputs[0].shape is None else ""


_WHY_IT_DIFFERS: dict[str, Callable[[Node], str]] = {
    "NonMaxSuppression": lambda node: "",
    "TopK": lambda node: "its k is an attribute" if node.opset < 10 else "",
    "MaxPool": _why_pool_differs,
    "AveragePool": _why_pool_differs,
    "RoiAlign": _why_roi_align_differs,
    "Gather": _why_gather_differs,
    "GatherElements": _why_gather_differs,
    "GatherND": _why_gather_differs,
}


def _why_inexact(node: Node) -> str:
    if node.op_type != "NonMaxSuppression" and node.inputs[0].dtype not in _NUMBERS:
        return "its type is not known, or is not one of ours"
    if any(len(form.shape or []) > 8 for form in node.inputs + node.outputs):
        return "it has more than 8 axes"
    return _WHY_IT_DIFFERS[node.op_type](node)


def _why_no_faster(node: Node, is_beside_convolution: bool) -> str:
    x, too_small = node.inputs[0], "it may be too small to gain"
    if node.op_type == "TopK":
        is_open = not x.shape or x.shape[node.attributes.get("axis", -1) % len(x.shape)] is None
        return "" if is_open or x.least_size >= FEW_TO_SELECT else too_small
    if node.op_type.endswith("Pool"):
        if is_beside_convolution and len(node.outputs) == 1:
            return "ONNX Runtime fuses it with the convolutions or the quantisation round it"
        return "" if x.least_size >= FEW_TO_POOL else too_small
    if node.op_type.startswith("Gather"):
        return "" if node.outputs[0].least_size >= FEW_TO_GATHER else too_small
    return ""


def place(
    graph: onnx.GraphProto, opset: int, always: bool, outer: "ChainMap[str, Form] | None" = None
) -> Iterator[tuple[onnx.NodeProto, Placement]]:
    """For a graph whose shapes have been inferred, with the graphs inside its nodes."""
    own = {each.name: Form(each.data_type, list(each.dims)) for each in graph.initializer}
    own |= {each.name: _form_of(each) for each in (*graph.input, *graph.value_info, *graph.output)}
    forms, beside = (outer or ChainMap()).new_child(own), _beside_convolutions(graph)
    for proto in graph.node:
        for attribute in proto.attribute:
            if attribute.HasField("g"):
                yield from place(attribute.g, opset, always, forms)
        if (
            proto.domain in ("", "ai.onnx")
            and proto.op_type in _WHY_IT_DIFFERS
            and proto.input
            and proto.output
        ):
            node = Node(proto, forms, opset)
            reason = _why_inexact(node) or (
                "" if always else _why_no_faster(node, proto.input[0] in beside)
            )
            yield proto, Placement(proto.name or proto.output[0], proto.op_type, not reason, reason)
