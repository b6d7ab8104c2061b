"""The caller's own arrays for a call's outputs: `out=`."""

import sys
from itertools import combinations
from typing import Any

import numpy as np

from ._arrays import BFLOAT16, Array, Layout, PaddedIndices, with_padding_marked
from ._dlpack import from_dlpack, is_pytorchs, to_dlpack
from ._errors import InvalidError


def _is_bfloat16(dtype: np.dtype[Any]) -> bool:
    return dtype == BFLOAT16 or dtype.name == "bfloat16"


def _holds(wide: np.dtype[Any], narrow: np.dtype[Any]) -> bool:
    if _is_bfloat16(wide) or _is_bfloat16(narrow):
        return _is_bfloat16(wide) and _is_bfloat16(narrow)
    rounds = narrow.kind in "iu" and wide.kind == "f" and narrow.itemsize == 8
    return wide.kind in "biuf" and np.can_cast(narrow, wide) and not rounds


def _text_of(dtype: np.dtype[Any], shape: tuple[int, ...]) -> str:
    return f"{'bfloat16' if _is_bfloat16(dtype) else dtype} {list(shape)}"


def _checked_view(given: Any, name: str, layout: Layout) -> Array:
    if is_pytorchs(given):
        view, is_writable = from_dlpack(given), not given.requires_grad
    elif isinstance(given, np.ndarray):
        view, is_writable = given, given.flags.writeable
    else:
        raise InvalidError(
            f"out for {name} is a {type(given).__name__}, but must be a NumPy array or a PyTorch "
            "tensor"
        )
    if view.shape != layout.shape or not _holds(view.dtype, layout.dtype):
        raise InvalidError(
            f"out for {name} is {_text_of(view.dtype, view.shape)}, but must be "
            f"{_text_of(layout.dtype, layout.shape)}"
        )
    repeats = any(
        size > 1 and step == 0 for size, step in zip(view.shape, view.strides, strict=True)
    )
    if not is_writable or (repeats and view.size):
        raise InvalidError(f"out for {name} is read-only or broadcast, or needs a gradient")
    return view


def destinations(out: Any, layouts: dict[str, Layout]) -> list[Any]:
    """One for each output, or None. All are checked here, so that none is written in vain."""
    given = list(out) if isinstance(out, tuple | list) else [out]
    if len(given) > len(layouts):
        raise InvalidError(f"out has {len(given)} entries, for the outputs {', '.join(layouts)}")
    given += [None] * (len(layouts) - len(given))
    views = [
        _checked_view(each, name, layout)
        for each, (name, layout) in zip(given, layouts.items(), strict=True)
        if each is not None
    ]
    if any(np.shares_memory(*pair) for pair in combinations(views, 2)):
        raise InvalidError("two entries of out overlap")
    return given


def memory_of(destination: Any, layout: Layout) -> Array | None:
    """A view of the destination, if the library can write the output straight to it."""
    view = from_dlpack(destination) if is_pytorchs(destination) else destination
    if view is None or not view.flags.c_contiguous:
        return None
    if is_pytorchs(destination) and destination.is_neg():  # of which the view is a copy
        return None
    return view if view.dtype == layout.dtype or _is_bfloat16(layout.dtype) else None


def deliver(output: Array, destination: Any, is_written: bool, may_be_padded: bool) -> Any:
    if destination is None:
        return with_padding_marked(output) if may_be_padded else output
    if is_pytorchs(destination):
        torch = sys.modules["torch"]
        if not is_written:
            return destination.copy_(torch.from_dlpack(to_dlpack(output)))
        torch.autograd.graph.increment_version(destination)
        return destination
    if not is_written:
        destination[...] = output.view(destination.dtype) if _is_bfloat16(output.dtype) else output
    is_padded = may_be_padded and destination.min(initial=0) < 0
    return destination.view(PaddedIndices) if is_padded else destination
