"""What a call returns where it has several outputs."""

from collections.abc import Iterable
from typing import Any


def listed(names: Iterable[str], outputs: Iterable[Any]) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in zip(names, outputs, strict=True))


class Outputs(tuple[Any, ...]):
    """The outputs of an operation in the manual's order, which are also attributes by name."""

    _names: tuple[str, ...] = ()

    def __getattr__(self, name: str) -> Any:
        if name not in self._names:
            raise AttributeError(f"{name} is none of the outputs: {', '.join(self._names)}")
        return self[self._names.index(name)]

    @property
    def count(self) -> Any:
        """The output, where there is one, and not the tuple's method."""
        return self.__getattr__("count") if "count" in self._names else super().count

    def __dir__(self) -> Iterable[str]:
        return [*super().__dir__(), *self._names]

    def __repr__(self) -> str:
        return f"Outputs({listed(self._names, self)})"


def named(names: tuple[str, ...], values: Iterable[Any]) -> Outputs:
    outputs = Outputs(values)
    outputs._names = names
    return outputs
