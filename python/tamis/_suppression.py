"""What is particular to NMS: how many boxes it can keep, and results with no padding."""

import math
from collections.abc import Iterator
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike

from ._arrays import Array
from ._errors import InvalidError
from ._levels import count_boxes
from ._results import Outputs, listed, named
from ._tensors import Tensor


def most_boxes(attributes: dict[str, Any], shapes: dict[str, tuple[int, ...]]) -> int:
    return math.prod(shapes["scores"][-1:])


def most_detections(attributes: dict[str, Any], shapes: dict[str, tuple[int, ...]]) -> int:
    boxes, classes = count_boxes(attributes, shapes)
    bounds = [boxes * (1 if attributes["candidates"] == "best" else classes)]
    if isinstance(attributes["max_candidates"], Integral):
        bounds.append(max(int(attributes["max_candidates"]), 0))
    if isinstance(attributes["max_per_class"], Integral):
        bounds.append(max(int(attributes["max_per_class"]), 0) * classes)
    return min(bounds)


class Kept:
    """The result of `nms` on a device: `indices`, `count`, and `scores` if it is soft.

    It serves as `Outputs` do, but as an array or an index it is the kept indices, as on the host.
    That is why it is no true tuple, which NumPy would take for an index of two axes.
    """

    def __init__(self, outputs: Outputs) -> None:
        self.__dict__.update(zip(outputs._names, outputs, strict=True))

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return Outputs

    def __len__(self) -> int:
        return len(vars(self))

    def __iter__(self) -> Iterator[Any]:
        return iter(vars(self).values())

    def __getitem__(self, index: int | slice) -> Any:
        return list(vars(self).values())[index]

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        if self.count.ndim > 0:
            raise InvalidError("nms of a batch keeps a different number in each image: use count")
        return np.array(self.indices[: int(self.count)].numpy(), dtype)

    def __repr__(self) -> str:
        return f"Kept({listed(vars(self), self)})"

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...


def _without_padding(indices: Array, count: Any, scores: Array | None = None) -> Any:
    if count.ndim > 0:
        outputs = (indices, count) if scores is None else (indices, count, scores)
        return list(map(_without_padding, *outputs))
    end = int(count)
    if scores is None:
        return np.array(indices[:end])
    return named(("indices", "scores"), (np.array(indices[:end]), np.array(scores[:end])))


def as_kept(outputs: Outputs) -> Any:
    return Kept(outputs) if type(outputs[0]) is Tensor else _without_padding(*outputs)
