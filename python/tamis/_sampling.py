"""What is particular to sampling: its random numbers, and inputs that all rows share."""

from typing import Any

import numpy as np

from ._conversions import view_on_host
from ._errors import InvalidError
from ._tensors import Tensor


def _with_shape(value: Any) -> Any:
    return value if type(value) is np.ndarray or isinstance(value, Tensor) else view_on_host(value)


def _for_each_row(value: Any, rows: tuple[int, ...]) -> Any:
    """A view that repeats a single row. The library judges any other shape."""
    value = _with_shape(value)
    if (
        not rows
        or value.shape[:-1] != (1,) * (value.ndim - 1)
        or not 0 < value.ndim <= len(rows) + 1
    ):
        return value
    shape = *rows, value.shape[-1]
    if isinstance(value, Tensor):
        return value._view(shape, (0,) * len(rows) + value._layout.strides[-1:], 0)
    return np.broadcast_to(value, shape)


def completed(arguments: dict[str, Any]) -> dict[str, Any]:
    """The arguments of `sample`, as the library takes them."""
    logits = arguments["logits"] = _with_shape(arguments["logits"])
    rows, uniform, seed = logits.shape[:-1], arguments["uniform"], arguments["seed"]
    if uniform is not None and seed is not None:
        raise InvalidError("sample: it takes uniform or a seed, but both are given")
    if uniform is None or hasattr(uniform, "bit_generator"):
        try:
            generator = np.random.default_rng(seed if uniform is None else uniform)
        except (TypeError, ValueError):
            raise InvalidError(
                f"sample: seed is {seed!r}, but must be a NumPy generator, or a whole number from 0"
            ) from None
        arguments["uniform"] = generator.random(rows, np.float32)
    elif hasattr(uniform, "get_state"):
        raise InvalidError(
            "sample: uniform must be numbers, or a generator from np.random.default_rng"
        )
    for name in "settings", "bias":
        if arguments[name] is not None:
            arguments[name] = _for_each_row(arguments[name], rows)
    if arguments["bias"] is not None and arguments["bias"].dtype == bool:
        raise InvalidError(
            "sample: bias is bool, but is added to the logits: for a mask, give 0 and -inf"
        )
    return arguments
