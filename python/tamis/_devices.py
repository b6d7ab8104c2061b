"""Devices: finding them, opening each once, and recycling their buffers."""

import ctypes
import math
import os
import threading
import time
import weakref
from collections import OrderedDict
from collections.abc import Hashable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from itertools import count, takewhile
from typing import Any, Literal

from . import _c
from ._errors import (
    InvalidError,
    OutOfDeviceMemoryError,
    OutOfHostMemoryError,
    OutOfRangeError,
    UnsupportedError,
)


@dataclass(frozen=True)
class DeviceInfo:
    """A device as `tamis devices` lists it. `id` selects it; `type` is gpu, cpu or host."""

    id: str
    backend: str
    name: str
    driver: str
    vendor: str
    type: str


def _read_info(info: _c.DeviceInfo) -> DeviceInfo:
    texts = info.id, info.backend, info.name, info.driver, info.vendor
    kind = ("host", "cpu", "gpu")[info.type]
    return DeviceInfo(*[text.decode(errors="replace") for text in texts], *[kind])


def devices() -> list[DeviceInfo]:
    """Lists every device. The host is always one of them."""
    found = ctypes.c_void_p()
    _c.device_list_create(ctypes.byref(found))
    try:
        entries = takewhile(bool, (_c.device_list_get(found, index) for index in count()))
        return [_read_info(entry.contents) for entry in entries]
    finally:
        _c.device_list_destroy(found)


class BufferPool:
    """Keeps freed buffers for the next tensor of their size, as drivers allocate slowly.

    A device has one stream, which is in order, so a buffer can be reused while work is in flight.
    """

    MOST_BYTES = 256 << 20
    LEAST_WEIGHT = 256 << 10  # which bounds their number too

    def __init__(self, device: ctypes.c_void_p) -> None:
        self._device = device
        self._spare: dict[int, list[int]] = {}
        self._weight = 0
        # The garbage collector may give a buffer back while this thread holds the lock.
        self._lock = threading.RLock()

    def take(self, size: int) -> int:
        with self._lock:
            if spare := self._spare.get(size):
                self._weight -= max(size, self.LEAST_WEIGHT)
                return spare.pop()
        created = ctypes.c_void_p()
        try:
            _c.buffer_create(self._device, size, ctypes.byref(created))
        except (OutOfDeviceMemoryError, OutOfHostMemoryError):
            self.empty()
            _c.buffer_create(self._device, size, ctypes.byref(created))
        return created.value or 0

    def give_back(self, buffer: int, size: int) -> None:
        weight = max(size, self.LEAST_WEIGHT)
        with self._lock:
            if weight > self.MOST_BYTES:
                _c.buffer_destroy(buffer)
                return
            if self._weight + weight > self.MOST_BYTES:
                self.empty()
            self._spare.setdefault(size, []).append(buffer)
            self._weight += weight

    def empty(self) -> None:
        with self._lock:
            spare, self._spare, self._weight = self._spare, {}, 0
            for buffers in spare.values():
                while buffers:
                    _c.buffer_destroy(buffers.pop())

    def __del__(self) -> None:
        self.empty()


def _c_text(text: "str | os.PathLike[str] | None") -> bytes | None:
    encoded = None if text is None else os.fsencode(text)
    if encoded and b"\0" in encoded:
        raise InvalidError(f"{text!r} has a null character")
    return encoded


class Doubt:
    """Whether some gathers met a bad index, which only the device's next wait can tell.

    Their results carry it, as do the results of those, so the error reaches whoever reads them.
    """

    def __init__(self) -> None:
        self.thread = threading.get_ident()
        self.error: str | None = None


class _AfterFork:
    """Takes the place of a lock in a forked process, where a driver's threads are gone."""

    def __enter__(self) -> None:
        raise UnsupportedError("drivers do not survive a fork: start this process with 'spawn'")

    def __exit__(self, *_: object) -> None:
        pass


_with_drivers: "weakref.WeakSet[Device]" = weakref.WeakSet()
_start_up: AbstractContextManager[object] = nullcontext()


def _disable_drivers() -> None:
    global _start_up
    for device in _with_drivers:
        device._lock = _start_up = _AfterFork()
        device._stream = ctypes.c_void_p()  # as destroying it would wait


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disable_drivers)


class Device:
    """An open device. Its work runs in order, and any thread may add to it.

    Most programs only pass a selector as `device=`, which opens one and keeps it. Make your own
    for the options, which are those of the tamis command, or to have its memory back when it goes.
    """

    def __init__(
        self,
        selector: str = "auto",
        *,
        cache: "str | os.PathLike[str] | None" = None,
        tuning: "str | os.PathLike[str] | None" = None,
        family: Literal["gpu"] | None = None,
        limits: Literal["minimum"] | None = None,
    ) -> None:
        self._handle, self._stream = ctypes.c_void_p(), ctypes.c_void_p()
        if family not in (None, "gpu") or limits not in (None, "minimum"):
            raise InvalidError('family can only be "gpu", and limits only "minimum"')
        desc = _c.DeviceDesc(
            ctypes.sizeof(_c.DeviceDesc),
            (_c.DEVICE_GPU_FAMILY if family else 0) | (_c.DEVICE_MINIMUM_LIMITS if limits else 0),
            selector=_c_text(selector),
            cache_folder=_c_text(cache),
            tuning_file=_c_text(tuning),
        )
        with nullcontext() if selector == "host" else _start_up:
            _c.device_open(ctypes.byref(desc), ctypes.byref(self._handle))
        _c.stream_create(self._handle, ctypes.byref(self._stream))
        self.info = _read_info(_c.device_get_info(self._handle).contents)
        # A stream belongs to one thread at a time.
        self._lock: AbstractContextManager[object] = threading.RLock()
        self._doubt: Doubt | None = None
        self._buffers = BufferPool(self._handle)
        self._plans: OrderedDict[Hashable, Any] = OrderedDict()  # the least recently used first
        if self.info.type != "host":
            _with_drivers.add(self)

    def wait(self, timeout: float | None = None) -> None:
        """Waits for the device's work, for at most `timeout` seconds.

        Raises `OutOfRangeError` if a gather on device tensors met a bad index since the last wait.
        """
        start = time.monotonic()
        with self._lock:
            left = math.inf if timeout is None else max(start + timeout - time.monotonic(), 0)
            if error := self._settle(int(min(left * 1e9, _c.FOREVER))):
                raise OutOfRangeError(error)

    def _settle(self, timeout_ns: int = _c.FOREVER) -> str | None:
        """Waits with the lock held, and ends the doubt. Returns the message of a bad index."""
        doubt = self._doubt or Doubt()
        try:
            _c.stream_wait(self._stream, timeout_ns)
        except OutOfRangeError as error:
            doubt.error = str(error)
        self._doubt = None
        return doubt.error

    def _open_doubt(self) -> Doubt:
        """For a gather that is about to start. Those of different threads do not share one."""
        if self._doubt and self._doubt.thread != threading.get_ident():
            self._settle()
        self._doubt = self._doubt or Doubt()
        return self._doubt

    def __del__(self) -> None:
        _c.stream_destroy(self._stream)
        _c.device_close(self._handle)

    def __reduce__(self) -> Any:
        raise TypeError("a Device cannot be copied or pickled: pass its selector")

    def __repr__(self) -> str:
        return f"<tamis.Device {self.info.id}: {self.info.name}>"


_opened: dict[str, Device] = {}  # by selector, and by id
_opening = threading.Lock()
_default: str | Device = "auto"


def get_device(device: str | Device | DeviceInfo | None = None) -> Device:
    """The device that `device=` means. Selectors of the same device give the same object."""
    device = _default if device is None else device
    if isinstance(device, Device):
        return device
    if isinstance(device, DeviceInfo):
        device = device.id
    if not isinstance(device, str):
        raise InvalidError(f'device is {device!r}, but must be a Device or a text like "vulkan"')
    if device not in _opened:
        with _opening:
            opened = Device(device)
            _opened[device] = _opened.setdefault(opened.info.id, opened)
    return _opened[device]


def set_default_device(device: str | Device) -> None:
    """Sets the device of calls that name none, for all threads. At first it is "auto"."""
    global _default
    _default = get_device(device)
