"""Other libraries' tensors, to and from NumPy."""

import ctypes
import sys
from typing import Any

import numpy as np

from ._arrays import BFLOAT16, DTYPES, Array, code_of
from ._errors import InvalidError

_CPU, _PINNED = 1, 3
_UNSIGNED, _BFLOAT = 1, 4
ON_CPU = _CPU, 0


def is_pytorchs(tensor: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(tensor, torch.Tensor)


def refuse_traced(tensor: Any) -> None:
    """PyTorch cannot see into the library, so a trace would keep the result as a constant."""
    if not is_pytorchs(tensor):
        return
    torch, proxies = sys.modules["torch"], sys.modules.get("torch.fx.experimental.proxy_tensor")
    if (
        torch.jit.is_tracing()
        or isinstance(tensor, torch._subclasses.FakeTensor)
        or torch._is_functional_tensor(tensor)
        or (proxies and proxies.get_proxy_mode())
    ):
        raise InvalidError(
            "tamis cannot be traced or exported, as its result would become a constant: use "
            "tamis.torch in that graph, or call tamis outside it"
        )
    if torch.autograd.forward_ad.unpack_dual(tensor).tangent is not None:
        raise InvalidError("tamis is for inference, and has no forward gradients")


class _DLTensorStart(ctypes.Structure):
    _fields_ = (("data", ctypes.c_void_p), ("place", ctypes.c_int32 * 3), ("code", ctypes.c_uint8))


_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def _start_of(capsule: Any) -> _DLTensorStart:
    return _DLTensorStart.from_address(_capsule_pointer(capsule, b"dltensor"))


class _Exported:
    """A DLPack tensor, with bf16 relabelled as u16 so that NumPy takes it."""

    def __init__(self, tensor: Any) -> None:
        refuse_traced(tensor)
        if tensor.__dlpack_device__()[0] not in (_CPU, _PINNED):
            raise InvalidError("a DLPack tensor is on another device: copy it to the CPU first")
        if is_pytorchs(tensor):  # DLPack knows of no gradients, nor of lazy negation
            tensor = tensor.detach().resolve_neg()
        try:
            self.capsule = tensor.__dlpack__()
        except BufferError:  # as for a read-only tensor, which only the later protocol can export
            self.capsule, self.is_bfloat16 = tensor.__dlpack__(max_version=(1, 0)), False
            return
        start = _start_of(self.capsule)
        self.is_bfloat16 = start.code == _BFLOAT
        if self.is_bfloat16:
            start.code = _UNSIGNED

    def __dlpack__(self, **_: object) -> Any:
        return self.capsule

    def __dlpack_device__(self) -> tuple[int, int]:
        return ON_CPU


def from_dlpack(tensor: Any) -> Array:
    exported = _Exported(tensor)
    array: Array = np.from_dlpack(exported)
    return array.view(BFLOAT16) if exported.is_bfloat16 else array


def to_dlpack(array: Array) -> Any:
    if DTYPES[code_of(array.dtype)] != BFLOAT16:
        return array.__dlpack__()
    capsule = array.view(np.uint16).__dlpack__()
    _start_of(capsule).code = _BFLOAT
    return capsule
