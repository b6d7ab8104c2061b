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


def find_peers(on_gpu: bool) -> list[Peer]:
    peers = []
    if find_spec("torch") and find_spec("torchvision"):
        import torch_peer

        if on_gpu and (cuda := torch_peer.on_cuda()):
            return [cuda]
        peers.append(torch_peer.ON_CPU)
    if find_spec("onnxruntime") and find_spec("onnx"):
        import onnx_peer

        peers.append(onnx_peer.ON_CPU)
    return peers
