"""The levels of a detector's head: lists in Python, and numbered inputs in the library."""

import math
from typing import Any

from ._errors import InvalidError

MOST_LEVELS = 5
_LISTED = [
    (tensor, suffix) for tensor in ("boxes", "scores") for suffix in ("", "_scale", "_zero_point")
]
# For each argument that may be a list, its name for each level.
_NAMES = {
    tensor + suffix: [f"{tensor}{level or ''}{suffix}" for level in range(MOST_LEVELS)]
    for tensor, suffix in _LISTED
}
NO_LATER_LEVELS = dict.fromkeys(name for names in _NAMES.values() for name in names[1:])


def _count_levels(strides: Any) -> int:
    if not hasattr(strides, "__len__") or not 1 <= len(strides) <= MOST_LEVELS:
        raise InvalidError(
            f"multiclass_nms: strides is {strides!r}, "
            f"but must be a list of 1 to {MOST_LEVELS} levels' strides"
        )
    return len(strides)


def with_levels_apart(given: dict[str, Any]) -> dict[str, Any]:
    """The arguments of `multiclass_nms`, by the names of the library's table."""
    arguments = given | NO_LATER_LEVELS
    levels = _count_levels(given["strides"])
    for listed, names in _NAMES.items():
        values = given[listed]
        if values is None:
            continue
        is_tensor = listed in ("boxes", "scores")
        if not isinstance(values, list | tuple) and (is_tensor or getattr(values, "ndim", 0) == 0):
            values = [values] * (1 if is_tensor else levels)
        if len(values) != levels:
            raise InvalidError(
                f"multiclass_nms: {listed} has {len(values)} levels, but strides has {levels}"
            )
        arguments.update(zip(names, values, strict=False))
    return arguments


def spread_inputs(
    names: list[str], inputs: tuple[Any, ...], named: dict[str, Any]
) -> dict[str, Any]:
    """What a plan for levels is called with, all by name."""
    spread = dict(zip(names, inputs, strict=False))
    if len(inputs) > len(names) or spread.keys() & named.keys():
        raise InvalidError(f"multiclass_nms: a plan takes each of {', '.join(names)} once")
    spread |= named
    for listed in ("boxes", "scores"):
        if isinstance(levels := spread.get(listed), list | tuple):
            spread |= {f"{listed}{number or ''}": level for number, level in enumerate(levels)}
    return spread


def count_boxes(attributes: dict[str, Any], shapes: dict[str, tuple[int, ...]]) -> tuple[int, int]:
    """The boxes of an image, and at most how many classes. Invalid shapes give any number."""
    inner = 2 if attributes["strides"] is None else 3
    levels = [shapes[name] for name in _NAMES["scores"] if shapes.get(name)]
    return sum(math.prod(level[1:inner]) for level in levels), math.prod(shapes["scores"][inner:])
