"""A function for each operation. Every rule is the library's; these only pass the arguments on."""

from collections.abc import Sequence
from typing import Any, Literal, SupportsFloat, SupportsIndex, TypeAlias

from numpy.typing import DTypeLike

from ._conversions import as_float32, is_untyped
from ._descriptions import Operation
from ._devices import Device, DeviceInfo
from ._errors import InvalidError
from ._levels import NO_LATER_LEVELS, with_levels_apart
from ._plans import run
from ._results import Outputs
from ._sampling import completed
from ._suppression import as_kept, most_boxes, most_detections

# A NumPy array, a DLPack tensor on the CPU, a Tensor, or nested lists.
Input: TypeAlias = Any
# A NumPy array, or a Tensor if any input is one; or several of those.
Result: TypeAlias = Any
# An array or a PyTorch tensor to write the first output to, or a tuple of those and None.
Out: TypeAlias = Any
# A whole number, or a NumPy generator.
Seed: TypeAlias = Any
Where: TypeAlias = str | Device | DeviceInfo | None
Sizes: TypeAlias = int | Sequence[int]
# One for all the levels of a head, or one for each.
Scales: TypeAlias = float | Sequence[float | None] | None
ZeroPoints: TypeAlias = int | Sequence[int | None] | None
ChannelLayout = Literal["channels_first", "channels_last"]
Padding = Literal["explicit", "valid", "same_upper", "same_lower"]
BoxFormat = Literal["corners", "center", "xywh", "rotated"]
Soft = Literal["none", "linear", "gaussian"]
Wrap: TypeAlias = bool | Literal["padding"] | None
OutOfRange = Literal["error", "clamp", "fill"]

MAX_POOL = Operation("max_pool", narrows_lists=True)
AVG_POOL = Operation("avg_pool", narrows_lists=True)
LOCAL_PEAKS = Operation("local_peaks", narrows_lists=True)
MAX_UNPOOL = Operation("max_unpool", narrows_lists=True)
ROI_ALIGN = Operation("roi_align", narrows_lists=True)
INSTANCE_MASKS = Operation("instance_masks", narrows_lists=True)
TOPK = Operation("topk", pads_only_with="count")
SAMPLE = Operation("sample")
NMS = Operation(
    "nms", narrows_lists=True, most_kept=most_boxes, present=as_kept, sizes_always_vary=True
)
MULTICLASS_NMS = Operation(
    "multiclass_nms", narrows_lists=True, most_kept=most_detections, leaves_out=NO_LATER_LEVELS
)
NMS_OF_LEVELS = Operation("multiclass_nms", narrows_lists=True, most_kept=most_detections)
GATHER = Operation("gather")
GATHER_ELEMENTS = Operation("gather_elements")
GATHER_ND = Operation("gather_nd")
GATHER_SLICES = Operation("gather_slices")


def max_pool(
    x: Input,
    kernel: Sizes | None = None,
    *,
    strides: Sizes | None = None,
    dilations: Sizes | None = None,
    padding: Padding = "explicit",
    pads_begin: Sizes | None = None,
    pads_end: Sizes | None = None,
    ceil_mode: bool = False,
    output_size: Sizes | None = None,
    layout: ChannelLayout = "channels_first",
    indices: Literal["none", "plane", "image", "tensor"] | None = None,
    column_major: bool = False,
    index_dtype: DTypeLike | None = None,
    out: Out = None,
    device: Where = None,
) -> Result:
    """The maximum of each window: `y`, or `(y, indices)` if `indices` asks for those.

    `x` has a batch axis, a channel axis and 1 to 3 spatial axes. One number stands for all of
    them. `strides` defaults to 1. `output_size` is adaptive pooling, in place of a kernel.

    >>> tamis.max_pool(x, (3, 3), strides=(2, 2))
    """
    return run(MAX_POOL, locals())


def avg_pool(
    x: Input,
    kernel: Sizes | None = None,
    *,
    strides: Sizes | None = None,
    dilations: Sizes | None = None,
    padding: Padding = "explicit",
    pads_begin: Sizes | None = None,
    pads_end: Sizes | None = None,
    ceil_mode: bool = False,
    output_size: Sizes | None = None,
    layout: ChannelLayout = "channels_first",
    count_include_pad: bool = False,
    out: Out = None,
    device: Where = None,
) -> Result:
    """The average of each window, with windows as for `max_pool`.

    >>> tamis.avg_pool(x, output_size=1)  # global
    """
    return run(AVG_POOL, locals())


def local_peaks(
    x: Input,
    kernel: Sizes,
    *,
    layout: ChannelLayout = "channels_first",
    out: Out = None,
    device: Where = None,
) -> Result:
    """`x` where it ties with the maximum of the odd window round it, else the lowest value."""
    return run(LOCAL_PEAKS, locals())


def max_unpool(
    x: Input,
    indices: Input,
    output_size: Sizes,
    *,
    layout: ChannelLayout = "channels_first",
    index_mode: Literal["plane", "image", "tensor"] = "plane",
    out: Out = None,
    device: Where = None,
) -> Result:
    """Zeros of `output_size`, with each element of `x` at the cell that its index names.

    An index of -1 is passed over. Any other outside its own plane raises `OutOfRangeError`.

    >>> y, indices = tamis.max_pool(x, 2, strides=2, indices="plane")
    >>> tamis.max_unpool(y, indices, x.shape[2:])
    """
    return run(MAX_UNPOOL, locals())


def roi_align(
    x: Input,
    boxes: Input,
    batch_indices: Input,
    output_size: Sizes,
    *,
    spatial_scale: float = 1,
    sampling_ratio: int = 0,
    aligned: bool = False,
    layout: ChannelLayout = "channels_first",
    out: Out = None,
    device: Where = None,
) -> Result:
    """Cuts `boxes` [R,4] out of the images of `x` that `batch_indices` [R] name: [R,C,h,w].

    A batch index out of range, such as the -1 of padding, gives zeros.

    >>> tamis.roi_align(features, boxes, batch_indices, 7, spatial_scale=1 / 16, sampling_ratio=2)
    """
    return run(ROI_ALIGN, locals())


def instance_masks(
    prototypes: Input,
    coefficients: Input,
    boxes: Input,
    count: Input = None,
    *,
    image: Input = None,
    output_size: Sizes | None = None,
    stride: float = 4,
    step: float | None = None,
    layout: ChannelLayout = "channels_first",
    out: Out = None,
    device: Where = None,
) -> Result:
    """A mask of 0 and 1 for each detection, cropped to its box: uint8 [B,D,h,w].

    The masks have the size of `prototypes` [B,M,H,W], unless `output_size` and `step` are given.

    >>> found = tamis.multiclass_nms(boxes, scores, 0.7, max_output=50, coefficients=coefficients)
    >>> tamis.instance_masks(prototypes, found.coefficients, found.boxes, found.count)
    """
    return run(INSTANCE_MASKS, locals())


def topk(
    x: Input,
    k: SupportsIndex,
    axis: int = -1,
    *,
    largest: bool = True,
    order: Literal["numeric", "total"] = "numeric",
    threshold: SupportsFloat | None = None,
    valid_count: Input = None,
    partitions: int | None = None,
    first_index: int = 0,
    divisor: int | None = None,
    probabilities: Literal["none", "row", "kept"] = "none",
    index_dtype: DTypeLike | None = None,
    out: Out = None,
    device: Where = None,
) -> Outputs:
    """The best `k` along an axis, best first: `(values, indices)`. The lowest index wins a tie.

    A `threshold` or a `valid_count` adds `count`, past which values are 0 and indices -1.
    A `divisor` adds `quotients` and `remainders`. Indices are int32 unless `index_dtype` is int64.
    `probabilities` adds the softmax of the whole "row", or of those "kept", at each value.

    >>> values, indices = tamis.topk(logits, 5)
    """
    if probabilities in ("row", "kept") and is_untyped(x):
        x = as_float32(x)
    outputs: Outputs = run(TOPK, locals())
    return outputs


def sample(
    logits: Input,
    uniform: Input = None,
    *,
    seed: Seed = None,
    temperature: float = 1,
    k: SupportsIndex | None = None,
    top_p: float = 1,
    min_p: float = 0,
    settings: Input = None,
    bias: Input = None,
    index_dtype: DTypeLike | None = None,
    out: Out = None,
    device: Where = None,
) -> Outputs:
    """Draws a token from each row of `logits` [...,V]: `(indices, probabilities, count)`.

    `uniform` [...] has a random number from 0 to 1 for each row. In its place give a NumPy
    generator, or a `seed`, which gives the same numbers at every call; or neither, for fresh ones.
    `settings` [...,3] has each row's temperature, top_p and min_p. `bias` is added to the logits.
    One row of either serves for all.

    >>> token = tamis.sample(logits, rng, temperature=0.8, top_p=0.9).indices
    """
    outputs: Outputs = run(SAMPLE, completed(dict(locals())))
    return outputs


def nms(
    boxes: Input,
    scores: Input,
    iou_threshold: SupportsFloat | None = None,
    *,
    groups: Input = None,
    score_threshold: SupportsFloat | None = None,
    max_output: int | None = None,
    box_format: BoxFormat = "corners",
    iou_inclusive: bool = False,
    score_inclusive: bool = False,
    soft: Soft = "none",
    sigma: float | None = None,
    valid_count: Input = None,
    thresholds: Input = None,
    index_dtype: DTypeLike | None = None,
    out: Out = None,
    device: Where = None,
) -> Result:
    """Non-maximum suppression of `boxes` [N,4] by `scores` [N]: the kept indices, best first.

    Only boxes with equal `groups` [N] suppress each other. `soft` gives `(indices, scores)`.
    With a batch axis, the result is a list with an entry for each image.

    On device tensors the number kept is not known yet. So the result is a `Kept`: `indices`,
    padded with -1 to `max_output`; `count`; and `scores` if soft.

    >>> kept = boxes[tamis.nms(boxes, scores, 0.5)]
    """
    return run(NMS, locals())


def multiclass_nms(
    boxes: Input,
    scores: Input,
    iou_threshold: SupportsFloat | None = None,
    *,
    max_output: int,
    objectness: Input = None,
    score_threshold: SupportsFloat | None = None,
    box_format: BoxFormat = "corners",
    candidates: Literal["all", "best"] = "all",
    background_class: int | None = None,
    class_agnostic: bool = False,
    max_candidates: int | None = None,
    max_per_class: int | None = None,
    logits: bool = False,
    iou_inclusive: bool = False,
    score_inclusive: bool = False,
    soft: Soft = "none",
    sigma: float | None = None,
    anchors: Input = None,
    center_variance: float | None = None,
    size_variance: float | None = None,
    clip_width: float | None = None,
    clip_height: float | None = None,
    strides: Sequence[int] | None = None,
    decode: Literal["offsets", "distances"] = "offsets",
    bins: int | None = None,
    classes: int | None = None,
    softmax: bool = False,
    class_thresholds: Input = None,
    min_size: float | None = None,
    groups: Input = None,
    angles: Input = None,
    overlap: Literal["iou", "probiou"] = "iou",
    suppression: Literal["greedy", "fast"] = "greedy",
    image: Input = None,
    coefficients: Input = None,
    keypoints: Input = None,
    boxes_scale: Scales = None,
    boxes_zero_point: ZeroPoints = None,
    scores_scale: Scales = None,
    scores_zero_point: ZeroPoints = None,
    objectness_scale: float | None = None,
    objectness_zero_point: int | None = None,
    angles_scale: float | None = None,
    angles_zero_point: int | None = None,
    coefficients_scale: float | None = None,
    coefficients_zero_point: int | None = None,
    keypoints_scale: float | None = None,
    keypoints_zero_point: int | None = None,
    valid_count: Input = None,
    thresholds: Input = None,
    index_dtype: DTypeLike | None = None,
    out: Out = None,
    device: Where = None,
) -> Outputs:
    """A detector's post-processing, over `boxes` [B,N,4] or [B,N,C,4] and `scores` [B,N,C].

    Returns `(indices, count, scores, classes, boxes, truncated)`. Each image has `max_output`
    places, of which the first `count` are detections. Any `coefficients` and `keypoints` follow.

    With `strides`, `boxes` and `scores` are lists of levels, [B,H,W,4] and [B,H,W,C].

    >>> rows = head.transpose(0, 2, 1)  # YOLOv8's [B,4+C,N]
    >>> found = tamis.multiclass_nms(rows[..., :4], rows[..., 4:], 0.7, max_output=300,
    ...                              score_threshold=0.25, box_format="center", candidates="best")
    >>> found.boxes[0, : found.count[0]]
    """
    if (
        strides is None
        and isinstance(scores, list)
        and scores
        and getattr(scores[0], "ndim", 0) > 2
    ):
        raise InvalidError("multiclass_nms: scores is a list of levels, but strides is missing")
    outputs: Outputs = (
        run(MULTICLASS_NMS, locals())
        if strides is None
        else run(NMS_OF_LEVELS, with_levels_apart(locals()))
    )
    return outputs


def gather(
    x: Input,
    indices: Input,
    axis: int = 0,
    *,
    batch_dims: int = 0,
    wrap_negative: Wrap = None,
    out_of_range: OutOfRange = "error",
    out: Out = None,
    device: Where = None,
) -> Result:
    """Slices of `x` along an axis, as `numpy.take`. The first `batch_dims` axes go in step.

    An index out of range raises `OutOfRangeError`; "clamp" moves it, and "fill" gives zeros.
    A negative index counts from the end, but -1 in indices that tamis has padded gives zeros.
    `wrap_negative` can be True, False or "padding", for one rule whatever their origin.

    >>> tamis.gather(x, indices, axis=1)
    """
    return run(GATHER, locals())


def gather_elements(
    x: Input,
    indices: Input,
    axis: int = 0,
    *,
    wrap_negative: Wrap = None,
    out_of_range: OutOfRange = "error",
    out: Out = None,
    device: Where = None,
) -> Result:
    """An element of `x` for each index, along an axis, as `torch.gather`."""
    return run(GATHER_ELEMENTS, locals())


def gather_nd(
    x: Input,
    indices: Input,
    *,
    batch_dims: int = 0,
    wrap_negative: Wrap = None,
    out_of_range: OutOfRange = "error",
    out: Out = None,
    device: Where = None,
) -> Result:
    """Slices of `x` at the coordinates in the last axis of `indices`, as ONNX's GatherND."""
    return run(GATHER_ND, locals())


def gather_slices(
    x: Input,
    indices: Input,
    *,
    offset_dims: Sequence[int],
    collapsed_slice_dims: Sequence[int],
    start_index_map: Sequence[int],
    index_vector_dim: int,
    slice_sizes: Sequence[int],
    operand_batching_dims: Sequence[int] = (),
    start_indices_batching_dims: Sequence[int] = (),
    wrap_negative: Wrap = None,
    out_of_range: OutOfRange = "clamp",
    out: Out = None,
    device: Where = None,
) -> Result:
    """StableHLO's general gather, with its names and its constraints."""
    return run(GATHER_SLICES, locals())
