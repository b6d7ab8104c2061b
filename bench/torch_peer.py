"""Each workload as PyTorch and torchvision run it."""

import statistics
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from peers import Peer, Run
from workloads import Inputs, Workload

VISION_ERROR = None
try:
    import torchvision
except Exception as error:  # one that was built for another PyTorch raises anything
    VISION_ERROR = repr(error)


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


def detect(attrs: dict[str, Any], head: torch.Tensor) -> dict[str, torch.Tensor]:
    """Drops the boxes with no passing class first, as detectors' own code does."""
    threshold = attrs["score_threshold"]
    rows = (head[0, 4:].amax(0) > threshold).nonzero()[:, 0]
    boxes, scores = head[0].T[rows].split([4, head.shape[1] - 4], 1)
    if attrs.get("candidates") == "best":
        scores, classes = scores.max(1)
    else:
        pairs, classes = (scores > threshold).nonzero(as_tuple=True)
        rows, boxes, scores = rows[pairs], boxes[pairs], scores[pairs, classes]
    corners = torch.cat([boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, :2] + boxes[:, 2:] / 2], 1)
    kept = torchvision.ops.batched_nms(corners, scores, classes, attrs["iou_threshold"])
    kept = kept[: attrs["max_output"]]
    return {"indices": rows[kept], "classes": classes[kept]}


def decoder_of(attrs: dict[str, Any], levels: list[torch.Tensor]) -> Callable[[], torch.Tensor]:
    """From raw levels to a head as it is exported. The anchors are made once, as in a model."""
    centres, strides = [], []
    for level, stride in zip(levels, attrs["strides"], strict=True):
        down, across = (torch.arange(size, device=level.device) + 0.5 for size in level.shape[2:])
        centres.append(torch.cartesian_prod(down, across).flip(1).T)
        strides.append(torch.full_like(centres[-1][0], stride))
    centre, size, bins = torch.cat(centres, 1), torch.cat(strides), attrs["bins"]
    positions = torch.arange(bins, dtype=torch.float32, device=size.device)

    def decode() -> torch.Tensor:
        joined = torch.cat([level.flatten(2) for level in levels], 2)
        before, after = (
            positions @ joined[:, : 4 * bins].unflatten(1, (4, bins)).softmax(2)
        ).chunk(2, 1)
        boxes = torch.cat([centre + (after - before) / 2, before + after], 1) * size
        return torch.cat([boxes, joined[:, 4 * bins :].sigmoid()], 1)

    return decode


def sample(
    attrs: dict[str, Any], logits: torch.Tensor, uniform: torch.Tensor
) -> dict[str, torch.Tensor]:
    """It draws by the given numbers, which is quicker than multinomial."""
    best, order = logits.topk(attrs["k"]) if "k" in attrs else logits.sort(descending=True)
    running = best.softmax(-1).cumsum(-1)
    last = (running < attrs["top_p"]).sum(-1, keepdim=True)
    drawn = torch.searchsorted(running, uniform[:, None] * running.gather(-1, last), right=True)
    return {"indices": order.gather(-1, drawn)[:, 0], "count": last[:, 0] + 1}


def start_on(device: str, workload: Workload, inputs: Inputs) -> Run:
    tensors = [torch.from_numpy(array).to(device) for array in inputs.values()]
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
            return lambda: {"indices": torchvision.ops.nms(x, second, attrs["iou_threshold"])}
        case "multiclass_nms" if "bins" in attrs:
            decode = decoder_of(attrs, tensors)
            return lambda: detect(attrs, decode())
        case "roi_align":
            rois = torch.cat([second[:, None], tensors[1]], 1)
            return lambda: {"y": torchvision.ops.roi_align(x, rois, **attrs)}
        case "sample":
            return lambda: sample(attrs, x, second)
        case "max_unpool":
            return lambda: {"y": torch.nn.functional.max_unpool2d(x, second, 2, **attrs)}
        case "multiclass_nms":
            return lambda: detect(attrs, x)
        case "gather":
            return lambda: {"y": x.index_select(axis, second)}
        case "gather_elements":
            return lambda: {"y": x.gather(axis, second)}
        case "gather_nd":
            return lambda: {"y": x[second.unbind(-1)]}
        case _:
            return torch_pool(workload, x)


def prepare(workload: Workload, inputs: Inputs, device: str = "cpu") -> Run | None:
    if workload.op.endswith(("nms", "roi_align")) and VISION_ERROR:
        return None
    start = start_on(device, workload, inputs)
    if device == "cpu":
        return start

    def run() -> dict[str, Any]:
        outputs = start()
        torch.cuda.synchronize()
        return outputs

    return run


def cuda_ms(workload: Workload, inputs: Inputs) -> float:
    """From an event before its first kernel to one after its last."""
    start = start_on("cuda", workload, inputs)
    before, after = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    times: list[float] = []
    while len(times) < 3 or (len(times) < 21 and sum(times) < 100):
        before.record()
        start()
        after.record()
        after.synchronize()
        times.append(before.elapsed_time(after))
    return statistics.median(times)


def to_numpy(outputs: dict[str, Any]) -> Inputs:
    return {name: tensor.cpu().numpy() for name, tensor in outputs.items()}


def on_cuda() -> Peer | None:
    if not torch.cuda.is_available():
        return None
    version = f"{torch.__version__} on {torch.cuda.get_device_name()}"
    return Peer("PyTorch CUDA", version, partial(prepare, device="cuda"), to_numpy, cuda_ms)


ON_CPU = Peer("PyTorch", torch.__version__, prepare, to_numpy)
