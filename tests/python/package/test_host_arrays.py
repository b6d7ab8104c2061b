"""Calls on host arrays: where they run, and that they copy nothing."""

import multiprocessing
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
import tamis


def test_they_run_on_cpu_with_no_driver_opened():
    program = """
import numpy as np, tamis
x = np.arange(9.0)
assert tamis.topk(x, 1).indices == 8 and tamis.streaming_topk(x, 1).indices == 8
assert tamis.plan(tamis.topk, x, 1).device.info.id == "cpu"
print(open("/proc/self/maps").read())
"""
    maps = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert "libtamis" in maps and "libOpenCL" not in maps and "libvulkan" not in maps


def test_a_default_device_holds_for_them_until_it_is_taken_back():
    try:
        tamis.set_default_device("host")
        assert tamis.plan(tamis.topk, [1, 2], 1).variant == "reference"
    finally:
        tamis.set_default_device(None)
    assert tamis.plan(tamis.topk, [1, 2], 1).device.info.id == "cpu"


def test_a_plan_and_a_running_topk_follow_tensors(device):
    x = np.float32([1, 3, 2])
    tensor = tamis.to_device(x, device)
    values, _ = tamis.plan(tamis.topk, x, 1)(tensor)
    assert values.device is tensor.device and values.numpy() == 3
    for pieces in (tensor, x), (x, tensor):
        running = tamis.RunningTopK(2)
        for piece in pieces:
            running.feed(piece)
        assert running.result().indices.tolist() == [1, 4]


def test_no_array_is_copied():
    x = np.zeros((1, 4, 1000, 1000), np.float32)[..., ::4]
    out = np.empty((1, 4, 1000, 250), np.float32)
    plan = tamis.plan(tamis.max_pool, x, 1)
    tracemalloc.start()
    try:
        assert tamis.max_pool(x, 1, out=out) is out and plan(x, out=out) is out
        assert tracemalloc.get_traced_memory()[1] < 100_000
    finally:
        tracemalloc.stop()


def test_a_repeated_call_sees_new_data_strides_and_attributes(rng):
    x = rng.random((6, 6), np.float32)
    for view in x, x + 1, x.T, x[::-1], x.astype(">f4"), x.view(np.int32), x:
        for k in 1, 2:
            np.testing.assert_array_equal(tamis.topk(view, k).values, -np.sort(-view)[:, :k])
    with pytest.raises(tamis.InvalidError, match=r"k is 2\.0"):
        tamis.topk(x, 2.0)
    kernel = [1, 1]
    for kernel[0] in 1, 2, 1:
        assert tamis.max_pool(x[None, None], kernel).shape[2] == 7 - kernel[0]
    with pytest.raises(tamis.InvalidError, match=r"kernel is \[1\.0, 1\]"):
        tamis.max_pool(x[None, None], [1.0, 1])
    for side in 1, 2:
        assert tamis.max_pool(x[None, None], [np.array(side), 1]).shape[2] == 7 - side


def test_an_output_may_be_its_own_input(device):
    x = np.arange(5000.0)
    tamis.topk(x, 5000, out=x, device=device)
    np.testing.assert_array_equal(x, np.arange(5000.0)[::-1])


def best_of_many(_):
    return tamis.topk(np.arange(2.0**21).reshape(64, -1), 1).indices.min()


def test_they_work_in_a_forked_child():
    tamis.devices()
    best_of_many(None)  # which starts the threads
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.map(best_of_many, range(2)) == [2**15 - 1] * 2


@pytest.mark.parametrize("threads", [0, -1, 1.5, 5000])
def test_a_senseless_number_of_threads_is_named(threads):
    with pytest.raises(tamis.InvalidError, match="threads is"):
        tamis.Device("cpu", threads=threads)


def test_an_output_too_large_for_memory_is_an_error_of_tamis():
    wide = np.broadcast_to(np.float32(0), (1, 1 << 25))
    with pytest.raises(tamis.OutOfHostMemoryError):
        tamis.gather(wide, np.broadcast_to(np.int32(0), 1 << 25))


def test_a_call_that_was_made_before_does_not_excuse_a_wrong_one():
    x = np.zeros((1, 1, 4, 4), "f")
    for _ in range(2):
        tamis.max_pool(x, (2, 2))
    with pytest.raises(tamis.InvalidError):
        tamis.max_pool(x, (2.0, 2.0))
