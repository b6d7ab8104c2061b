"""Signals, forks, exits and the floating-point mode. Each runs in a process of its own."""

import os
import platform
import subprocess
import sys

import pytest

PRELUDE = """
import multiprocessing, os, signal, sys, threading, time
import numpy as np
import tamis

device = sys.argv[1]

def soft_nms(count, place=np.asarray):
    rng = np.random.default_rng(0)
    corners = rng.random((count, 2), "f") * 1000
    boxes = place(np.hstack([corners, corners + 20]))
    return tamis.nms(boxes, rng.random(count, "f"), 0.3, soft="linear", device=device)

def best(x):
    return tamis.topk(x, 1, device=device).indices.item()
"""


def run(program, device, **environment):
    """What the program prints. It must end well, and say nothing else."""
    command = [sys.executable, "-c", PRELUDE + program, device]
    ended = subprocess.run(
        command, capture_output=True, text=True, timeout=120, env=os.environ | environment
    )
    assert (ended.returncode, ended.stderr) == (0, "")
    return ended.stdout.split()


# The whole call would take longer than `run` allows.
def test_ctrl_c_ends_a_long_call_and_the_device_goes_on(device):
    program = """
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
soft_nms(100)
threading.Timer(1, os.kill, (os.getpid(), signal.SIGINT)).start()
try:
    soft_nms(600_000)
except KeyboardInterrupt:
    print(best([1, 3, 2]))
"""
    assert run(program, device) == ["1"]


@pytest.mark.parametrize("device", ["opencl", "vulkan"])
def test_a_wait_keeps_its_timeout_and_an_exit_does_not_wait(device):
    program = """
def give_up(*_):
    raise ZeroDivisionError

kept = soft_nms(400_000, lambda x: tamis.to_device(x, device))
signal.signal(signal.SIGALRM, give_up)
signal.setitimer(signal.ITIMER_REAL, 0.2)
try:
    kept.count.numpy()
except ZeroDivisionError:
    print("alarm")
threading.Thread(target=kept.count.numpy, daemon=True).start()
for _ in range(3):
    try:
        tamis.get_device(device).wait(0.05)
    except TimeoutError:
        print("timeout")
"""
    assert run(program, device) == ["alarm"] + ["timeout"] * 3


@pytest.mark.parametrize("device", ["opencl", "vulkan"])
def test_a_read_waits_for_no_later_work(device):
    program = """
best = tamis.topk(tamis.to_device(np.arange(9.0), device), 1)
kept = soft_nms(400_000, lambda x: tamis.to_device(x, device))
print(best.indices.numpy()[0])
try:
    tamis.get_device(device).wait(0)
except TimeoutError:
    print("busy")
"""
    assert run(program, device) == ["8", "busy"]


def test_a_device_that_goes_does_not_wait_for_abandoned_work():
    program = """
device = tamis.Device("opencl")
kept = soft_nms(400_000, lambda x: tamis.to_device(x, device))
del device, kept
print("gone")
"""
    assert run(program, "opencl") == ["gone"]


# PoCL compiles a kernel with barriers as it first runs, and writes the result as it finishes.
def test_an_interrupted_call_leaves_no_compiler_running(tmp_path):
    program = """
import glob
x = np.ones((4, 500), "f")
top = tamis.plan(tamis.topk, x, 8, device=tamis.Device(device, family="gpu"))
def compiled():
    return len(glob.glob(os.environ["POCL_CACHE_DIR"] + "/**/*.so", recursive=True))
signal.signal(signal.SIGALRM, signal.default_int_handler)
try:
    signal.setitimer(signal.ITIMER_REAL, 0.03)
    top(x)
    time.sleep(60)
except KeyboardInterrupt:
    before = compiled()
    top.device.wait()
    print(compiled() - before)
"""
    assert run(program, "opencl", POCL_CACHE_DIR=str(tmp_path)) == ["0"]


# With no cache, the daemon thread is nearly always in a driver's compiler.
def test_an_exit_is_quiet_whatever_other_threads_are_doing(device, tmp_path):
    program = """
def keep_compiling():
    for dtype in ["f4", "f2", "u1", "i4"] * 10**6:
        for size in range(2, 6):
            tamis.max_pool(np.ones((1, 1, 9, 9), dtype), size, device=device)

threading.Thread(target=keep_compiling, daemon=True).start()
x = tamis.to_device(np.ones(100_000, "f"), tamis.Device(device))
running = tamis.RunningTopK(5, device=x.device)
running.feed(x)
sys.outlives_the_package = [x, running, tamis.topk(x, 500), tamis._c, tamis._devices]
"""
    run(program, device, MESA_SHADER_CACHE_DISABLE="true", POCL_CACHE_DIR=str(tmp_path))


def test_a_forked_child_works_on_the_host_and_is_told_of_the_drivers():
    program = """
def attempt(device):
    try:
        return tamis.topk([1, 3, 2], 1, device=device).indices.item()
    except tamis.UnsupportedError as error:
        return "forked" in str(error)

def in_children():
    with multiprocessing.get_context("fork").Pool(2) as pool:
        print(*pool.map(attempt, ["host", "auto", "opencl", "vulkan"]), flush=True)

threading.Thread(target=soft_nms, args=(200_000,), daemon=True).start()
time.sleep(0.3)
in_children()
tamis.devices()
in_children()
for each in "opencl", "vulkan":
    attempt(each)
in_children()
if os.fork():
    print(os.wait()[1])
"""
    refused = ["1", "True", "True", "True"]
    assert run(program, "host") == ["1"] * 4 + refused * 2 + ["0"]


def test_a_signal_handler_cannot_break_into_a_call():
    program = """
signal.signal(signal.SIGALRM, lambda *_: best([1]))
signal.setitimer(signal.ITIMER_REAL, 0.5)
try:
    soft_nms(200_000)
except tamis.InvalidError as error:
    print("handler" in str(error), best([1, 3, 2]))
"""
    assert run(program, "host") == ["True", "1"]


def test_a_home_that_hides_pocl_is_named(tmp_path):
    (tmp_path / "home").touch()
    program = """
import warnings
os.environ.pop("POCL_CACHE_DIR", None)
with warnings.catch_warnings(record=True) as said:
    warnings.simplefilter("always")
    tamis.devices()
    best([1])
print(*["POCL_CACHE_DIR" in str(each.message) for each in said])
"""
    home = str(tmp_path / "home")
    printed = run(program, "auto", HOME=home, XDG_CACHE_HOME=home, MESA_SHADER_CACHE_DISABLE="true")
    assert printed == ["True", "True"]


@pytest.mark.skipif(platform.machine() != "x86_64", reason="it sets x86's control register")
def test_no_result_depends_on_a_mode_that_flushes_denormals(device):
    program = """
import ctypes
x, threshold = np.array([0, 9, 5], "u4").view("f4"), np.uint32(5).view("f4")
numbers, number = x.tolist(), float(threshold)
libm, mode = ctypes.CDLL("libm.so.6"), (ctypes.c_uint32 * 8)()
libm.fegetenv(mode)
mode[7] |= 0x8040
libm.fesetenv(mode)
print(x[1] == 0, best(x), tamis.max_pool([[numbers]], 3, device=device).view("u4").item())
for given in threshold, number:
    print(tamis.topk(x, 3, threshold=given, device=device).count)
"""
    assert run(program, device) == ["True", "1", "9", "1", "1"]
