"""Devices: finding them, opening each once, and recycling their buffers."""

import _thread
import ctypes
import math
import os
import threading
import time
import warnings
import weakref
from collections import OrderedDict
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import Any, Literal

from . import _c
from ._errors import (
    Error,
    InvalidError,
    NoDeviceError,
    OutOfDeviceMemoryError,
    OutOfHostMemoryError,
    WaitTimeoutError,
)
from ._threads import INTERRUPT_USER, Owner, interrupt, local

# A buffer or a plan's scratch of more than this is given back as soon as it is not in use.
LARGE_BYTES = 64 << 20
_SHORT_WAIT_NS = 50_000_000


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
        for note in _c.names(partial(_c.device_list_note, found)):
            if "is installed but" in note:  # a driver that is simply missing is no news
                warnings.warn(f"tamis: {note}", RuntimeWarning, stacklevel=2)
        return list(map(_read_info, _c.entries(partial(_c.device_list_get, found))))
    finally:
        _c.device_list_destroy(found)


class BufferPool(Owner):
    """Keeps freed buffers for the next tensor of their size, as drivers allocate slowly.

    The library orders all that touches a buffer, so one can be reused while work is in flight.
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
            if weight > LARGE_BYTES:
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

    def _free(self) -> None:
        self.empty()


def _c_text(text: "str | os.PathLike[str] | None") -> bytes | None:
    encoded = None if text is None else os.fsencode(text)
    if encoded and b"\0" in encoded:
        raise InvalidError(f"{text!r} has a null character")
    return encoded


def _create_cache(folder: "str | os.PathLike[str]") -> None:
    try:
        Path(folder).mkdir(0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise InvalidError(f"the cache folder cannot be created: {error}") from None


def _close_when_idle(device: ctypes.c_void_p, stream: ctypes.c_void_p, timeout_ns: int) -> None:
    try:
        _c.stream_wait(stream, timeout_ns)
    except WaitTimeoutError:
        raise
    except Error:
        pass  # nobody is left to read the results
    with local.caller.busy:
        _c.stream_destroy(stream)
        _c.device_close(device)


class Device(Owner):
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
        threads: int | None = None,
    ) -> None:
        self._handle, self._stream = ctypes.c_void_p(), ctypes.c_void_p()
        # Copies have a stream of their own, where each waits only for the work on its own bytes.
        self._copies = ctypes.c_void_p()
        if family not in (None, "gpu") or limits not in (None, "minimum"):
            raise InvalidError('family can only be "gpu", and limits only "minimum"')
        if threads is not None and not (isinstance(threads, Integral) and 1 <= threads < 1 << 63):
            raise InvalidError(f"threads is {threads!r}, but must be a whole number from 1")
        desc = _c.DeviceDesc(
            ctypes.sizeof(_c.DeviceDesc),
            (_c.DEVICE_GPU_FAMILY if family else 0) | (_c.DEVICE_MINIMUM_LIMITS if limits else 0),
            selector=_c_text(selector),
            cache_folder=_c_text(cache),
            tuning_file=_c_text(tuning),
            log=ctypes.cast(_c.log, ctypes.c_void_p),
            log_user=id(_c.messages),
            interrupt=ctypes.cast(interrupt, ctypes.c_void_p),
            interrupt_user=INTERRUPT_USER,
            threads=int(threads or 0),
        )
        _c.device_open(ctypes.byref(desc), ctypes.byref(self._handle))
        _c.pass_on_warning()
        if cache is not None:
            _create_cache(cache)
        _c.stream_create(self._handle, ctypes.byref(self._stream))
        _c.stream_create(self._handle, ctypes.byref(self._copies))
        info = _c.device_get_info(self._handle).contents
        self.info, self._works_in_place = _read_info(info), bool(info.works_in_place)
        self._lock = threading.RLock()  # a stream belongs to one thread at a time
        self._copy_lock = threading.RLock()
        self._open_pipelines = 0
        self._buffers = BufferPool(self._handle)
        self._plans: OrderedDict[Hashable, Any] = OrderedDict()  # the least recently used first
        _all.add(self)

    def wait(self, timeout: float | None = None) -> None:
        """Waits for the device's work, for at most `timeout` seconds.

        Raises `OutOfRangeError` if a gather on device tensors met a bad index since the last wait,
        unless reading a tensor has raised that already.
        """
        if timeout is not None and math.isnan(timeout):
            raise InvalidError("timeout is NaN, but must be a number of seconds")
        seconds = min(math.inf if timeout is None else max(timeout, 0), threading.TIMEOUT_MAX)
        end = time.monotonic() + seconds
        if not self._lock.acquire(timeout=seconds):
            raise WaitTimeoutError("another thread's call still has the device")
        try:
            left_ns = int(max(end - time.monotonic(), 0) * 1e9)
            _c.stream_wait(self._stream, _c.FOREVER if timeout is None else left_ns)
        finally:
            self._lock.release()

    @contextmanager
    def pipeline(self) -> Iterator[None]:
        """The calls on device tensors in this block reach the driver as one submission.

        Until it ends, the calls of other threads on this device's tensors wait.
        """
        with self._lock:
            _c.stream_hold(self._stream)
            self._open_pipelines += 1
            try:
                yield
            finally:
                self._open_pipelines -= 1
                if not self._open_pipelines:
                    _c.stream_submit(self._stream)

    def _free(self) -> None:
        _c.stream_destroy(self._copies)
        # Work that Ctrl-C has abandoned may take minutes yet. A finaliser can take no lock of
        # threading's.
        try:
            _close_when_idle(self._handle, self._stream, _SHORT_WAIT_NS)
        except WaitTimeoutError:
            _thread.start_new_thread(_close_when_idle, (self._handle, self._stream, _c.FOREVER))

    def __reduce__(self) -> Any:
        raise TypeError("a Device cannot be copied or pickled: pass its selector")

    def __repr__(self) -> str:
        return f"<tamis.Device {self.info.id}: {self.info.name}>"


_opened: dict[str, Device] = {}  # by selector, and by id
_opening = threading.Lock()
_default: Device | None = None
_all: weakref.WeakSet[Device] = weakref.WeakSet()


def _renew_locks() -> None:
    """After a fork, the threads that held them are gone."""
    global _opening
    _opening = threading.Lock()
    for device in _all:
        device._lock, device._buffers._lock = threading.RLock(), threading.RLock()
        device._copy_lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_locks)


def get_device(device: str | Device | DeviceInfo | None = None) -> Device:
    """The device that `device=` means. Selectors of the same device give the same object."""
    device = (_default or "auto") if device is None else device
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


def device_for_arrays(named: str | Device | DeviceInfo | None) -> Device:
    """As get_device, for work on host arrays. That stays where they are, and opens no driver."""
    if named is not None:
        return get_device(named)
    try:
        return _default or _opened.get("cpu") or get_device("cpu")
    except NoDeviceError:
        warnings.warn(
            'tamis was built with no cpu device, so calls on arrays run on "auto": install Clang, '
            "and then tamis again",
            RuntimeWarning,
            stacklevel=2,
        )
        return get_device()


def set_default_device(device: str | Device | None) -> None:
    """Sets the device of calls that name none, for all threads.

    With None, as at first, calls on host arrays run on "cpu", and `to_device` takes "auto".
    """
    global _default
    _default = None if device is None else get_device(device)
