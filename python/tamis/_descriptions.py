"""The library's table of an operation, and packing its description by that."""

import math
import struct
from collections.abc import Callable, Container
from functools import partial
from operator import itemgetter
from typing import Any

import numpy as np

from . import _c
from ._arrays import dtype_named
from ._conversions import as_float32
from ._errors import InvalidError

_BOOLEANS = {"true": True, "false": False}
_INTEGERS = {4: struct.Struct("=i"), 8: struct.Struct("=q")}
_LIST = struct.Struct(f"=q{_c.MAX_RANK}q")
_DTYPE_NAMES = _c.names(_c.dtype_name, 1)


def _spellings(choice: object) -> tuple[object, ...]:
    """A type may be given as NumPy names it."""
    if not isinstance(choice, str) or choice not in _DTYPE_NAMES:
        return (choice,)
    dtype = dtype_named(choice)
    return choice, dtype, dtype.type, dtype.name, *([int] if dtype == np.int64 else [])


class Attribute:
    def __init__(self, info: _c.AttributeInfo) -> None:
        self.name: str = info.name.decode()
        self.kind, self.flags, self._offset = info.kind, info.flags, info.offset
        self._is_set_offset, self._f64_offset = info.is_set_offset, info.f64_offset
        self.replaced_by: str | None = info.replaced_by and info.replaced_by.decode()
        self._integer = _INTEGERS.get(info.size, _INTEGERS[8])
        # Each value of the field, and the word or the boolean that stands for it.
        self.choices: dict[int, object] = {
            code: _BOOLEANS.get(word.decode(), word.decode())
            for code in range(info.choice_count)
            if (word := info.choices[code])
        }
        if self.kind == _c.FLAG:
            self.choices = {code: bool(code) != bool(self.flags & _c.NEGATED) for code in (0, 1)}
        self._codes = {
            spelling: code for code, each in self.choices.items() for spelling in _spellings(each)
        }

    def expected(self) -> str:
        if self.choices:
            return " or ".join(map(repr, self.choices.values()))
        if self.kind == _c.FLOAT:
            return "a number" if self._f64_offset else "a number within the range of f32"
        if self.kind == _c.LIST:
            return f"a list of at most {_c.MAX_RANK} whole numbers"
        return f"a whole number of {8 * self._integer.size} bits"

    def _pack_float(self, desc: bytearray, value: Any) -> None:
        """An f32 goes bit by bit, as the thread may have been set to flush denormals."""
        if isinstance(value, np.float32 | np.ndarray) and (value.dtype, value.shape) == ("f4", ()):
            desc[self._offset : self._offset + 4] = value.tobytes()
        elif self._f64_offset and value != 0:
            struct.pack_into("=d", desc, self._f64_offset, value)
        else:
            struct.pack_into("=f", desc, self._offset, value)
            if 0 < abs(float(value)) < 2.0**-126:
                desc[self._offset : self._offset + 4] = as_float32(float(value)).tobytes()

    def pack(self, desc: bytearray, value: Any) -> None:
        if self.choices:
            self._integer.pack_into(desc, self._offset, self._codes[value])
        elif self.kind == _c.FLOAT:
            self._pack_float(desc, value)
        elif self.kind == _c.LIST:
            _LIST.pack_into(
                desc, self._offset, len(value), *value, *[0] * (_c.MAX_RANK - len(value))
            )
        else:
            self._integer.pack_into(desc, self._offset, value)
        if self._is_set_offset:
            self._integer.pack_into(desc, self._is_set_offset, 1)

    def as_json(self, value: Any) -> object:
        """As in a case file, of a value that can be packed."""
        if self.choices:
            return self.choices[self._codes[value]]
        if self.kind == _c.FLOAT:
            return float(value) if math.isfinite(value) else str(float(value))
        return list(map(int, value)) if self.kind == _c.LIST else int(value)


class Operation:
    """An operation's table, with the few habits of its Python function that are not in there.

    `narrows_lists`: Python's own numbers become f32, where that holds them.
    `most_kept`: from the attributes and the inputs' shapes, a cap that cuts nothing.
    `present`: makes the function's result from the outputs, and leaves their padding out.
    `pads_only_with`: an output without which no index is padding.
    `sizes_always_vary`: the first call builds the kernels for inputs of every size.
    `leaves_out`: attributes, and the last inputs, which each call would only spend time on.
    """

    def __init__(
        self,
        name: str,
        *,
        narrows_lists: bool = False,
        most_kept: Callable[[dict[str, Any], dict[str, tuple[int, ...]]], int] | None = None,
        present: Callable[[Any], Any] | None = None,
        pads_only_with: str | None = None,
        sizes_always_vary: bool = False,
        leaves_out: Container[str] = (),
    ) -> None:
        self.name, self.narrows_lists = name, narrows_lists
        self.sizes_always_vary = sizes_always_vary
        self.most_kept, self.present, self.pads_only_with = most_kept, present, pads_only_with
        self.code = _c.names(_c.op_name, 1).index(name) + 1
        self.inputs, self.outputs = (
            {each.name.decode(): each for each in _c.entries(partial(tensor_at, self.code))}
            for tensor_at in (_c.op_input, _c.op_output)
        )
        attributes = map(Attribute, _c.entries(partial(_c.op_attribute, self.code)))
        self.inputs = {name: each for name, each in self.inputs.items() if name not in leaves_out}
        self.attributes = {each.name: each for each in attributes if each.name not in leaves_out}
        self.settings_in = itemgetter(*self.attributes)
        size = _c.op_get_info(self.code).contents.desc_size
        self._blank = struct.pack("=I", size).ljust(size, b"\0")

    def flagged(self, flag: int) -> list[Attribute]:
        return [attribute for attribute in self.attributes.values() if attribute.flags & flag]

    def describe(self, values: dict[str, Any]) -> bytes:
        """The description. An attribute that is missing or None is absent, if it may be."""
        desc = bytearray(self._blank)
        for name, attribute in self.attributes.items():
            value = values.get(name)
            if value is None:
                # For NumPy, an axis of None would mean all of them.
                may_be_none = attribute.replaced_by or not attribute.flags & (_c.REQUIRED | _c.AXIS)
                if may_be_none or name not in values:
                    continue
            try:
                attribute.pack(desc, value)
            except (struct.error, KeyError, TypeError, ValueError, OverflowError):
                raise InvalidError(
                    f"{self.name}: {name} is {value!r}, but must be {attribute.expected()}"
                ) from None
        return bytes(desc)
