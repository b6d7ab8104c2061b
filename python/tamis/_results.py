"""What a call returns where it has several outputs."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any


def listed(outputs: object) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in vars(outputs).items())


class Outputs(tuple[Any, ...]):
    """The outputs of an operation in the manual's order, which are also attributes by name."""

    @classmethod
    def _named(cls, names: Iterable[str], values: Iterable[Any]) -> "Outputs":
        outputs = cls(values)
        outputs.__dict__.update(zip(names, outputs, strict=True))
        return outputs

    def __repr__(self) -> str:
        return f"Outputs({listed(self)})"

    if TYPE_CHECKING:
        count: Any  # the output, where there is one, and not the tuple's method

        def __getattr__(self, name: str) -> Any: ...
