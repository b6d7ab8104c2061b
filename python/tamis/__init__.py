"""Pooling, top-k, non-maximum suppression and gather on any CPU, OpenCL or Vulkan device.

    >>> values, indices = tamis.topk(scores, 5)

Inputs are NumPy arrays or DLPack tensors on the CPU, and results are NumPy arrays. After
`to_device`, results stay on the device. Every device gives the same answer. `out` takes arrays or
PyTorch tensors to write the outputs to.

`device` is "auto", "cpu", "host", "opencl", "vulkan", "BACKEND:INDEX", "BACKEND:TEXT" with a part
of a device's name, or a `Device`. It defaults to where the inputs are: "cpu", for host arrays.
"""

from importlib import import_module
from types import ModuleType

from . import _c
from ._arrays import BFLOAT16
from ._cases import save_case
from ._devices import Device, DeviceInfo, devices, get_device, set_default_device
from ._errors import (
    DeviceLostError,
    DriverError,
    Error,
    InvalidError,
    NoDeviceError,
    OutOfDeviceMemoryError,
    OutOfHostMemoryError,
    OutOfRangeError,
    UnsupportedError,
    WaitTimeoutError,
)
from ._operations import (
    avg_pool,
    gather,
    gather_elements,
    gather_nd,
    gather_slices,
    instance_masks,
    local_peaks,
    max_pool,
    max_unpool,
    multiclass_nms,
    nms,
    roi_align,
    sample,
    topk,
)
from ._plans import Plan, plan
from ._results import Outputs
from ._streaming import RunningTopK, streaming_topk
from ._suppression import Kept
from ._tensors import Tensor, to_device

__version__: str = _c.version().decode()
__all__ = [
    "BFLOAT16", "Device", "DeviceInfo", "DeviceLostError", "DriverError", "Error", "InvalidError",
    "Kept", "NoDeviceError", "OutOfDeviceMemoryError", "OutOfHostMemoryError", "OutOfRangeError",
    "Outputs", "Plan", "RunningTopK", "Tensor", "UnsupportedError", "WaitTimeoutError", "avg_pool",
    "devices", "gather", "gather_elements", "gather_nd", "gather_slices", "get_device",
    "instance_masks", "local_peaks", "max_pool", "max_unpool", "multiclass_nms", "nms", "plan",
    "roi_align", "sample", "save_case", "set_default_device", "streaming_topk", "to_device", "topk",
]  # fmt: skip


def __getattr__(name: str) -> ModuleType:
    """The modules for other runtimes, which are slow to import."""
    if name not in ("onnxruntime", "torch"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return import_module(f".{name}", __name__)
