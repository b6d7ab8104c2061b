"""Puts our operators in front of torchvision's, for as long as anyone asks."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch
from torch import Tensor

from ._operations import Where

StandIn = Callable[..., Tensor]

# The dispatcher's last stop before a device's kernel, so gradients stay torchvision's.
_KEY = torch.DispatchKey.BackendSelect


def _is_ours(x: Tensor) -> bool:
    return bool(x.device.type == "cpu" and x.is_floating_point() and x.element_size() <= 4)


class Swap:
    def __init__(self, operators: dict[str, StandIn], batched_nms: StandIn) -> None:
        self._operators, self._batched_nms = operators, batched_nms
        self._lock = threading.Lock()
        self._asked: list[Where] = []
        self._device: Where = None

    def _dispatch(self, name: str, keys: Any, x: Tensor, *arguments: Any) -> Tensor:
        if _is_ours(x):
            return self._operators[name](x, *arguments, device=self._device)
        return getattr(torch.ops.torchvision, name).default.redispatch(
            keys.remove(_KEY), x, *arguments
        )

    def _install(self) -> None:
        from torchvision.ops import boxes

        self._library = torch.library.Library("torchvision", "IMPL")
        for name in self._operators:
            self._library.impl(name, partial(self._dispatch, name), _KEY.name, with_keyset=True)
        # batched_nms looks this up at each call. With few boxes it calls nms instead.
        self._module, self._loop = boxes, boxes._batched_nms_vanilla
        boxes._batched_nms_vanilla = lambda x, *arguments: (
            self._batched_nms(x, *arguments, device=self._device)
            if _is_ours(x)
            else self._loop(x, *arguments)
        )

    @contextmanager
    def applied(self, device: Where) -> Iterator[None]:
        """Contexts may overlap in any order. The latest to begin names the device."""
        with self._lock:
            if not self._asked:
                self._install()
            self._asked.append(device)
            self._device = device
        try:
            yield
        finally:
            with self._lock:
                self._asked.remove(device)
                if self._asked:
                    self._device = self._asked[-1]
                else:
                    self._module._batched_nms_vanilla = self._loop
                    self._library._destroy()
