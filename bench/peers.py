"""The peers that are installed."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

from workloads import Inputs, Workload

# One run of a workload, to completion. It returns the outputs that are checked.
Run = Callable[[], dict[str, Any]]


@dataclass(frozen=True)
class Peer:
    name: str
    version: str
    prepare: Callable[[Workload, Inputs], Run | None]
    to_numpy: Callable[[dict[str, Any]], Inputs] = dict
    device_ms: Callable[[Workload, Inputs], float] | None = None  # by its device's timestamps


def load_torch(on_gpu: bool, notes: list[str]) -> Peer:
    import torch_peer

    if torch_peer.VISION_ERROR:
        notes.append(f"PyTorch's NMS is not timed: {torch_peer.VISION_ERROR}")
    return (on_gpu and torch_peer.on_cuda()) or torch_peer.ON_CPU


def load_onnx(_on_gpu: bool, _notes: list[str]) -> Peer:
    import onnx_peer

    return onnx_peer.ON_CPU


def load_openvino(_on_gpu: bool, _notes: list[str]) -> Peer:
    import openvino_peer

    return openvino_peer.ON_CPU


def load_numpy(_on_gpu: bool, _notes: list[str]) -> Peer:
    import numpy_peer

    return numpy_peer.ON_CPU


def find_peers(on_gpu: bool, notes: list[str]) -> list[Peer]:
    """A peer that is installed and does not load is named in `notes`."""
    peers = []
    loaders = {"torch": load_torch, "onnxruntime": load_onnx}
    if not on_gpu:
        loaders |= {"openvino": load_openvino, "numpy": load_numpy}
    for module, load in loaders.items():
        try:
            peers += [load(on_gpu, notes)] if find_spec(module) else []
        except Exception as error:  # mismatched packages raise anything
            notes.append(f"{module} is installed, but is not timed: {error}")
    return peers
