"""The parts of tamis.h that the package calls. ctypes releases the GIL round each call."""

import ctypes
import operator
import sys
import warnings
from collections.abc import Callable
from ctypes import c_char_p, c_int32, c_int64, c_size_t, c_uint32, c_uint64, c_void_p
from importlib.resources import files
from itertools import count, takewhile
from typing import Any

from ._errors import BY_STATUS, Error, InvalidError
from ._threads import local, process

MAX_RANK = 8
LAYOUT_STRIDED = 1
DEVICE_GPU_FAMILY = 1
DEVICE_MINIMUM_LIMITS = 2
LOG_WARNING = 1
FOREVER = 2**64 - 1
ROLE_NUMBERS, ROLE_INDICES, ROLE_COUNTS, ROLE_LABELS, ROLE_ELEMENTS = range(5)
INT, FLOAT, FLAG, CHOICE, LIST = range(5)
REQUIRED, NEGATED, PER_SPATIAL_AXIS, AXIS, CAP = (1 << bit for bit in range(5))


class Layout(ctypes.Structure):
    _fields_ = (
        ("dtype", c_int32),
        ("rank", c_int32),
        ("shape", c_int64 * MAX_RANK),
        ("strides", c_int64 * MAX_RANK),
        ("flags", c_uint64),
    )


class Array(ctypes.Structure):
    _fields_ = (("layout", Layout), ("data", c_void_p))


class Tensor(ctypes.Structure):
    _fields_ = (("layout", Layout), ("offset", c_uint64), ("buffer", c_void_p))


class OpInfo(ctypes.Structure):
    _fields_ = (("struct_size", c_uint32), ("desc_size", c_uint32), ("name", c_char_p))


class TensorInfo(ctypes.Structure):
    _fields_ = (
        ("struct_size", c_uint32),
        ("role", c_int32),
        ("name", c_char_p),
        ("help", c_char_p),
        ("dtypes", c_uint32),
    )


class AttributeInfo(ctypes.Structure):
    _fields_ = (
        ("struct_size", c_uint32),
        ("kind", c_int32),
        ("flags", c_uint32),
        ("choice_count", c_uint32),
        *((name, c_uint32) for name in ("offset", "size", "is_set_offset", "f64_offset")),
        ("name", c_char_p),
        ("help", c_char_p),
        ("choices", ctypes.POINTER(c_char_p)),
        *((name, c_char_p) for name in ("default_text", "example", "replaced_by")),
    )


class DeviceInfo(ctypes.Structure):
    _fields_ = (
        ("struct_size", c_uint32),
        ("type", c_int32),
        *((name, c_char_p) for name in ("id", "backend", "name", "driver", "vendor")),
        ("works_in_place", c_uint64),
    )


class DeviceDesc(ctypes.Structure):
    _fields_ = (
        ("struct_size", c_uint32),
        ("flags", c_uint32),
        ("max_group_size", c_uint32),
        ("max_binding_bytes", c_uint32),
        ("selector", c_char_p),
        ("log", c_void_p),
        ("log_user", c_void_p),
        ("cache_folder", c_char_p),
        ("cache_load", c_void_p),
        ("cache_store", c_void_p),
        ("cache_user", c_void_p),
        ("tuning_file", c_char_p),
        ("interrupt", c_void_p),
        ("interrupt_user", c_void_p),
        ("threads", c_uint64),
    )


class PlanDesc(ctypes.Structure):
    _fields_ = (
        ("struct_size", c_uint32),
        ("op", c_int32),
        ("op_desc", c_char_p),
        ("inputs", ctypes.POINTER(Layout)),
        ("input_count", c_size_t),
        ("variant", c_char_p),
        ("max_group_size", c_uint64),
    )


class PlanInfo(ctypes.Structure):
    _fields_ = (
        ("struct_size", c_uint32),
        ("launches", c_uint32),
        ("scratch_bytes", c_uint64),
        ("variant", c_char_p),
        ("outputs", ctypes.POINTER(Layout)),
        ("output_count", c_size_t),
    )


_SUFFIX = {"win32": "dll", "darwin": "dylib"}.get(sys.platform, "so")
PATH = str(files(__package__) / f"libtamis.{_SUFFIX}")
_library = ctypes.CDLL(PATH)


def _bind(name: str, result: Any, *arguments: Any) -> Callable[..., Any]:
    function = _library[f"tamis_{name}"]
    function.restype = result
    if arguments:
        function.argtypes = arguments
    return function


def _bind_checked(name: str, *arguments: Any) -> Callable[..., None]:
    function = _bind(name, c_int32, *arguments)

    def call(*values: object) -> None:
        caller = local.caller
        if caller.watch.gi_running:  # type: ignore[attr-defined]
            raise InvalidError("a signal handler cannot call tamis in the middle of another call")
        with caller.busy:
            if process.exiting_thread is not None and caller.must_end():
                raise SystemExit
            if status := function(*values):
                name, message = status_name(status).decode(), last_error().decode(errors="replace")
                if name == "interrupted":
                    raise caller.take_interruption()
                raise BY_STATUS.get(name, Error)(message)

    return call


# The latest message of each level. The callback runs no Python, which could swallow a Ctrl-C.
messages: dict[int, bytes] = {}
log = ctypes.CFUNCTYPE(None, ctypes.py_object, c_int32, c_char_p)(operator.setitem)


def pass_on_warning() -> None:
    if message := messages.pop(LOG_WARNING, None):
        warnings.warn(f"tamis: {message.decode(errors='replace')}", RuntimeWarning, stacklevel=2)


def names(name_at: Callable[[int], bytes | None], first: int = 0) -> tuple[str, ...]:
    """One of the library's lists, which end with NULL."""
    return tuple(name.decode() for name in takewhile(bool, map(name_at, count(first))) if name)


def entries(entry_at: Callable[[int], Any]) -> list[Any]:
    """Likewise, of structs."""
    return [entry.contents for entry in takewhile(bool, map(entry_at, count()))]


_P = c_void_p
version = _bind("version", c_char_p)
status_name = _bind("status_name", c_char_p, c_int32)
last_error = _bind("last_error", c_char_p)
dtype_name = _bind("dtype_name", c_char_p, c_int32)
op_name = _bind("op_name", c_char_p, c_int32)
op_get_info = _bind("op_get_info", ctypes.POINTER(OpInfo), c_int32)
op_input = _bind("op_input", ctypes.POINTER(TensorInfo), c_int32, c_size_t)
op_output = _bind("op_output", ctypes.POINTER(TensorInfo), c_int32, c_size_t)
op_attribute = _bind("op_attribute", ctypes.POINTER(AttributeInfo), c_int32, c_size_t)
infer = _bind_checked("infer", c_int32, _P, _P, c_size_t, _P, c_size_t)

device_list_create = _bind_checked("device_list_create", _P)
device_list_destroy = _bind("device_list_destroy", None, _P)
device_list_get = _bind("device_list_get", ctypes.POINTER(DeviceInfo), _P, c_size_t)
device_list_note = _bind("device_list_note", c_char_p, _P, c_size_t)
device_open = _bind_checked("device_open", _P, _P)
device_close = _bind("device_close", None, _P)
device_get_info = _bind("device_get_info", ctypes.POINTER(DeviceInfo), _P)

stream_create = _bind_checked("stream_create", _P, _P)
stream_destroy = _bind("stream_destroy", None, _P)
stream_wait = _bind_checked("stream_wait", _P, c_uint64)
stream_hold = _bind_checked("stream_hold", _P)
stream_submit = _bind_checked("stream_submit", _P)
buffer_create = _bind_checked("buffer_create", _P, c_uint64, _P)
buffer_destroy = _bind("buffer_destroy", None, _P)
buffer_write = _bind_checked("buffer_write", _P, _P, c_uint64, _P, c_size_t)
tensor_download_dense = _bind_checked("tensor_download_dense", _P, _P, _P)

plan_create = _bind_checked("plan_create", _P, _P, _P)
plan_build_for_all_sizes = _bind_checked("plan_build_for_all_sizes", _P)
plan_destroy = _bind("plan_destroy", None, _P)
plan_get_info = _bind("plan_get_info", ctypes.POINTER(PlanInfo), _P)
plan_run = _bind_checked("plan_run", _P, _P, _P, c_size_t, _P, c_size_t)
plan_run_and_wait = _bind_checked("plan_run_and_wait", _P, _P, _P, c_size_t, _P, c_size_t)
plan_compute = _bind_checked("plan_compute")  # quicker with no conversions: give it C's types

running_topk_create = _bind_checked("running_topk_create", _P, _P, _P)
running_topk_destroy = _bind("running_topk_destroy", None, _P)
running_topk_feed = _bind_checked("running_topk_feed", _P, _P)
running_topk_feed_tensor = _bind_checked("running_topk_feed_tensor", _P, _P)
running_topk_count = _bind("running_topk_count", c_int64, _P)
running_topk_read = _bind_checked("running_topk_read", _P, _P, _P)
