"""What surrounds each call of the library: signals, other threads, forks and the process's exit."""

import atexit
import ctypes
import os
import threading
import weakref
from collections.abc import Generator
from functools import partial
from itertools import repeat
from operator import attrgetter


class _Process:
    def __init__(self) -> None:
        self.exiting_thread: int | None = None
        self.callers: weakref.WeakSet[Caller] = weakref.WeakSet()
        self.lock = threading.RLock()


class Caller:
    """A thread that uses the library. It holds `busy` while it is in there."""

    def __init__(self) -> None:
        self.busy = threading.RLock()
        self.thread = threading.get_ident()
        self._error: BaseException | None = None
        self.watch = self._start_watching()
        with process.lock:
            process.callers.add(self)

    def must_end(self) -> bool:
        return process.exiting_thread not in (None, self.thread)

    def _start_watching(self) -> Generator[int, None, None]:
        watch = _watch(weakref.proxy(self))
        next(watch)
        return watch

    def take_interruption(self) -> BaseException:
        """What ended a call. A thread ends quietly on SystemExit."""
        error, self._error, self.watch = self._error, None, self._start_watching()
        return error or (SystemExit() if self.must_end() else KeyboardInterrupt())


def _watch(caller: Caller) -> Generator[int, None, None]:
    """Python runs signal handlers as soon as it enters a function, and ctypes would drop what they
    raise in a callback. A generator is entered inside its `try`."""
    try:
        while True:
            yield caller.must_end()
    except GeneratorExit:
        raise
    except BaseException as error:
        caller._error = error


class _Local(threading.local):
    def __init__(self) -> None:
        self.caller = Caller()


process = _Process()
local = _Local()

# A tamis_interrupt_callback that steps this thread's watch, with no Python function on the way.
# Once a watch has ended, `next` answers with its default, which is the callback's user pointer.
interrupt = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_size_t)(
    partial(next, map(next, map(attrgetter("caller.watch"), repeat(local))))
)
INTERRUPT_USER = 1


class Owner:
    """Frees what it holds of the library when it goes. At exit it does not: that would wait for
    queued work, and the package's globals may be gone."""

    __slots__ = ()
    _process = process

    def _free(self) -> None:
        raise NotImplementedError

    def __del__(self) -> None:
        if self._process.exiting_thread is None:
            # The collector may run while this thread's own is still being made.
            caller = getattr(local, "caller", None) or Caller()
            with caller.busy:
                self._free()


@atexit.register
def _end_calls() -> None:
    """A driver's compiler crashes if the process exits under it, so daemon threads must be out."""
    process.exiting_thread = threading.get_ident()
    with process.lock:
        callers = list(process.callers)
    for caller in callers:
        with caller.busy:
            pass


def _forget_other_threads() -> None:
    process.lock, process.callers = threading.RLock(), weakref.WeakSet()
    local.caller = Caller()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_other_threads)
