"""Each operation's attributes, packed as its description in tamis.h, which has no padding."""

import struct
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from . import _c
from ._arrays import as_float32
from ._errors import InvalidError


@dataclass(frozen=True)
class Kind:
    expected: str
    pack: Callable[[Any], bytes]
    absent: bytes
    refuses_none: bool = False  # as an axis must, where NumPy would take it to mean all


def _number(expected: str, code: str) -> Kind:
    return Kind(expected, struct.Struct(f"={code}").pack, bytes(struct.calcsize(f"={code}")))


def _optional(kind: Kind) -> Kind:
    is_set = (1).to_bytes(len(kind.absent), sys.byteorder)
    return Kind(kind.expected, lambda value: kind.pack(value) + is_set, 2 * kind.absent)


def _pack_float(value: Any) -> bytes:
    """Denormals take the long way, as the thread may have been set to flush them."""
    if isinstance(value, np.float32 | np.ndarray) and (value.dtype, value.shape) == ("f4", ()):
        return value.tobytes()
    packed = struct.pack("=f", value)
    return as_float32(float(value)).tobytes() if 0 < abs(float(value)) < 2.0**-126 else packed


def _choice(values: dict[Any, int], code: str = "i") -> Kind:
    packed = {name: struct.pack(f"={code}", value) for name, value in values.items()}
    return Kind(" or ".join(map(repr, values)), packed.__getitem__, struct.pack(f"={code}", 0))


def _words(*names: str, first: int = 0) -> Kind:
    return _choice({name: value for value, name in enumerate(names, first)})


def _pack_list(values: tuple[int, ...]) -> bytes:
    return struct.pack(
        f"=q{_c.MAX_RANK}q", len(values), *values, *[0] * (_c.MAX_RANK - len(values))
    )


INT32 = _number("a whole number of 32 bits", "i")
INT64 = _number("a whole number of 64 bits", "q")
FLOAT = Kind("a number within the range of f32", _pack_float, bytes(4))
OPTIONAL_INT = _optional(INT64)
OPTIONAL_FLOAT = _optional(FLOAT)
LIST = Kind(f"a list of at most {_c.MAX_RANK} whole numbers", _pack_list, _pack_list(()))
FLAG = _choice({False: 0, True: 1})
LAYOUT = _words("channels_first", "channels_last")
INDEX_DTYPE = _choice(
    {
        name: code
        for code, name in enumerate(_c.names(_c.dtype_name, 1), 1)
        if name in ("i32", "i64")
    }
)

_POOL = {
    "layout": LAYOUT,
    "kernel": LIST,
    "strides": LIST,
    "dilations": LIST,
    "pads_begin": LIST,
    "pads_end": LIST,
    "output_size": LIST,
    "padding": _words("explicit", "valid", "same_upper", "same_lower"),
    "ceil_mode": FLAG,
    "count_include_pad": FLAG,
    "indices": _words("none", "plane", "image", "tensor"),
    "column_major": FLAG,
    "index_dtype": INDEX_DTYPE,
}
_TOPK = {
    "largest": _choice({True: 0, False: 1}),
    "k": replace(INT64, refuses_none=True),
    "axis": replace(OPTIONAL_INT, refuses_none=True),
    "partitions": OPTIONAL_INT,
    "first_index": INT64,
    "order": _words("numeric", "total"),
    "index_dtype": INDEX_DTYPE,
    "threshold": OPTIONAL_FLOAT,
    "divisor": OPTIONAL_INT,
}
_NMS = {
    "iou_threshold": FLOAT,
    "score_threshold": OPTIONAL_FLOAT,
    "max_output": OPTIONAL_INT,
    "iou_inclusive": FLAG,
    "score_inclusive": FLAG,
    "box_format": _words("corners", "center", "xywh", "rotated"),
    "index_dtype": INDEX_DTYPE,
    "soft": _words("none", "linear", "gaussian"),
    "sigma": FLOAT,
}
_MULTICLASS_NMS = _NMS | {
    "candidates": _words("all", "best"),
    "class_agnostic": FLAG,
    "background_class": OPTIONAL_INT,
    "max_candidates": OPTIONAL_INT,
    "max_per_class": OPTIONAL_INT,
    "boxes_scale": FLOAT,
    "boxes_zero_point": INT32,
    "scores_scale": FLOAT,
    "scores_zero_point": INT32,
    "objectness_scale": FLOAT,
    "objectness_zero_point": INT32,
    "center_variance": OPTIONAL_FLOAT,
    "size_variance": OPTIONAL_FLOAT,
    "clip_width": OPTIONAL_FLOAT,
    "clip_height": OPTIONAL_FLOAT,
    "logits": _choice({False: 0, True: 1}, "q"),
}
_POLICIES = {
    "wrap_negative": _choice({True: 1, False: 2, "padding": 3}),
    "out_of_range": _words("error", "clamp", "fill", first=1),
}
_GATHER = {"axis": replace(INT32, refuses_none=True), "batch_dims": INT32} | _POLICIES
_GATHER_SLICES = {
    "index_vector_dim": INT32,
    "offset_dims": LIST,
    "collapsed_slice_dims": LIST,
    "start_index_map": LIST,
    "slice_sizes": LIST,
    "operand_batching_dims": LIST,
    "start_indices_batching_dims": LIST,
} | _POLICIES


class Operation:
    def __init__(self, name: str, fields: dict[str, Kind]) -> None:
        self.name, self.fields = name, fields
        self.code = _c.names(_c.op_name, 1).index(name) + 1
        self.inputs = _c.names(partial(_c.op_input_name, self.code))
        self.outputs = _c.names(partial(_c.op_output_name, self.code))
        self._struct_size = INT32.pack(4 + sum(len(kind.absent) for kind in fields.values()))

    def describe(self, attributes: dict[str, Any]) -> bytes:
        """The description. An attribute that is missing or None is absent."""
        parts = [self._struct_size]
        for name, kind in self.fields.items():
            value = attributes.get(name)
            try:
                is_absent = value is None and not (kind.refuses_none and name in attributes)
                parts.append(kind.absent if is_absent else kind.pack(value))
            except (struct.error, KeyError, TypeError, OverflowError):
                raise InvalidError(
                    f"{self.name}: {name} is {value!r}, but must be {kind.expected}"
                ) from None
        return b"".join(parts)


MAX_POOL = Operation("max_pool", _POOL)
AVG_POOL = Operation("avg_pool", _POOL)
LOCAL_PEAKS = Operation("local_peaks", {"layout": LAYOUT, "kernel": LIST})
TOPK = Operation("topk", _TOPK)
NMS = Operation("nms", _NMS)
MULTICLASS_NMS = Operation("multiclass_nms", _MULTICLASS_NMS)
GATHER = Operation("gather", _GATHER)
GATHER_ELEMENTS = Operation("gather_elements", _GATHER)
GATHER_ND = Operation("gather_nd", _GATHER)
GATHER_SLICES = Operation("gather_slices", _GATHER_SLICES)
