"""What a call returns where it has several outputs."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike

from ._arrays import Array
from ._errors import InvalidError


def _listed(outputs: object) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in vars(outputs).items())


class Outputs(tuple[Any, ...]):
    """The outputs of an operation in the manual's order, which are also attributes by name."""

    @classmethod
    def _named(cls, names: Iterable[str], values: Iterable[Any]) -> "Outputs":
        outputs = cls(values)
        outputs.__dict__.update(zip(names, outputs, strict=True))
        return outputs

    def __repr__(self) -> str:
        return f"Outputs({_listed(self)})"

    if TYPE_CHECKING:
        count: Any  # the output, where there is one, and not the tuple's method

        def __getattr__(self, name: str) -> Any: ...


class Kept:
    """The result of `nms` on a device: `indices`, `count`, and `scores` if it is soft.

    It serves as `Outputs` do, but as an array or an index it is the kept indices, as on the host.
    That is why it is no true tuple, which NumPy would take for an index of two axes.
    """

    def __init__(self, outputs: Outputs) -> None:
        self.__dict__.update(vars(outputs))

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
        return f"Kept({_listed(self)})"

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...


def without_padding(outputs: Outputs) -> Any:
    """The result of `nms` on the host."""
    indices, count, *scores = outputs
    if count.ndim > 0:
        return [without_padding(Outputs(image)) for image in zip(*outputs, strict=True)]
    kept = [np.array(output[:count]) for output in (indices, *scores)]
    return Outputs._named(("indices", "scores"), kept) if scores else kept[0]
