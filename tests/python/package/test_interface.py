"""What the package adds to the library: results, errors, tensors, caches and threads."""

import gc
import inspect
import re
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
import tamis
from numpy.testing import assert_array_equal

BOXES = np.array([[0, 0, 4, 1], [1, 0, 5, 1], [9, 0, 13, 1]], "f")
SCORES = np.array([0.8, 0.9, 0.1], "f")


def test_the_four_operations(device):
    best = tamis.topk([0.1, 0.7, 0.9, 0.7], 3, device=device)
    assert (best.values.tolist(), best.indices.tolist()) == ([0.9, 0.7, 0.7], [2, 1, 3])
    x = np.arange(25, dtype="f").reshape(1, 1, 5, 5)
    y = tamis.max_pool(x, (3, 3), strides=(2, 2), device=device)
    assert y.tolist() == [[[[12, 14], [22, 24]]]]
    assert tamis.nms(BOXES, SCORES, 0.5, device=device).tolist() == [1, 2]
    assert tamis.gather(BOXES, [2, 0], axis=1, device=device).tolist() == [[4, 0], [5, 1], [13, 9]]


def test_everything_public_has_a_docstring():
    for name in set(tamis.__all__) - {"BFLOAT16"}:
        public = getattr(tamis, name)
        members = vars(public).items() if inspect.isclass(public) else []
        methods = [m for key, m in members if key[0] != "_" and inspect.isroutine(m)]
        assert all(each.__doc__ for each in [public, *methods]), name


def test_nms_has_no_padding_on_the_host_and_a_count_on_the_device(device):
    batch = tamis.nms(np.stack([BOXES, BOXES]), [SCORES, -SCORES], 0.5, device=device)
    assert [kept.tolist() for kept in batch] == [[1, 2], [2, 0]]
    soft = tamis.nms(BOXES, SCORES, 0.5, soft="linear", score_threshold=0.2, device=device)
    assert soft.indices.tolist() == [1, 0]
    assert soft.scores.tolist() == pytest.approx([0.9, 0.32])
    indices, count = tamis.nms(tamis.to_device(BOXES, device), SCORES, 0.5)
    assert (indices.numpy().tolist(), count.numpy().item()) == ([1, 2, -1], 2)


def test_a_chain_stays_on_the_device(device):
    heat = np.zeros((1, 1, 6, 8), "f")
    heat[0, 0, 1, 2:4], heat[0, 0, 4, 6] = (5, 4), 3
    peaks = tamis.local_peaks(tamis.to_device(heat, device), 3)
    best = tamis.topk(peaks.reshape(-1), 2, divisor=8)
    picked = tamis.gather(peaks[0, 0], best.quotients)
    assert all(isinstance(each, tamis.Tensor) for each in [peaks, *best, picked])
    assert np.asarray(best.remainders).tolist() == [2, 6]
    assert picked.numpy().max(1).tolist() == [5, 3]


def test_a_pipeline_may_nest_be_read_and_end_in_an_error(device):
    boxes, scores = tamis.to_device(BOXES, device), tamis.to_device(SCORES, device)
    owner = tamis.get_device(device)
    with pytest.raises(ZeroDivisionError), owner.pipeline():
        best = tamis.topk(scores, 2)
        assert best.indices.numpy().tolist() == [1, 0]
        with owner.pipeline():
            rows = tamis.gather(boxes, best.indices)
        raise ZeroDivisionError
    owner.wait(30)
    assert_array_equal(rows.numpy(), BOXES[[1, 0]])


def test_after_a_build_for_all_sizes_the_cache_gains_nothing(tmp_path):
    device = tamis.Device("vulkan", cache=tmp_path)
    rows = np.random.default_rng(0).random((2, 50_000), "f")
    plan = tamis.plan(tamis.topk, rows[:, :10].copy(), 1, device=device)
    at_first = len(list(tmp_path.iterdir()))
    plan.build_for_all_sizes()
    built = set(tmp_path.iterdir())
    assert len(built) > at_first
    for size in (3, 700, 50_000):
        x = rows[:, :size].copy()
        assert_array_equal(tamis.topk(x, 1, device=device).indices[:, 0], x.argmax(1))
    assert set(tmp_path.iterdir()) == built


def test_a_plan_takes_new_inputs_of_the_same_layout(device):
    plan = tamis.plan(tamis.nms, BOXES, SCORES, 0.5, groups=[0, 0, 0], device=device)
    assert plan(BOXES, SCORES, groups=[0, 1, 1]).tolist() == [1, 0, 2]
    assert plan(BOXES, -SCORES, [7, 7, 7]).tolist() == [2, 0]
    with pytest.raises(
        tamis.InvalidError, match=r"boxes is f32 \[2, 4\], but must be f32 \[3, 4\]"
    ):
        plan(BOXES[:2], SCORES[:2], [0, 0])
    with pytest.raises(tamis.InvalidError, match="a plan takes boxes"):
        plan(BOXES, SCORES, iou_threshold=0.3)
    with pytest.raises(tamis.InvalidError, match="not one of the operations"):
        tamis.plan(lambda x: tamis.topk(x, 1), SCORES)


def test_a_plan_takes_any_array_of_its_type_and_shape(device):
    x = np.arange(12, dtype="f").reshape(3, 4)
    for planned in x, np.asfortranarray(x):
        plan = tamis.plan(tamis.topk, planned, 1, device=device)
        for given in -x, np.asfortranarray(-x):
            assert plan(given).values.tolist() == [[0], [-4], [-8]]


def test_devices_and_plans_are_kept_between_calls_within_a_bound():
    info = tamis.get_device("opencl").info
    assert info in tamis.devices()
    assert tamis.get_device(info.id) is tamis.get_device("opencl")
    device = tamis.Device("host")
    first = tamis.plan(tamis.topk, SCORES, 1, device=device)._launches
    for size in range(4, 600):
        tamis.topk(np.zeros(size), 1, device=device)
        assert tamis.plan(tamis.topk, SCORES, 1, device=device)._launches is first
    assert len(device._plans) == 512
    assert sum(map(len, device._buffers._spare.values())) <= 1024


def test_a_repeated_call_on_device_tensors_follows_its_arguments(device):
    x, k, kernel = tamis.to_device(BOXES, device), np.array(1), [2]
    for _ in range(2):
        assert tamis.topk(x, 1).indices.numpy().tolist() == [[2], [2], [2]]
        assert tamis.topk(x, 1, largest=False).indices.numpy().tolist() == [[0], [1], [1]]
        assert tamis.topk(x.transpose()[:3], 1).indices.numpy().tolist() == [[2], [0], [2]]
        assert tamis.topk(x, k).values.shape == (3, k)
        assert tamis.max_pool(x[None], kernel).shape == (1, 3, 5 - kernel[0])
        with pytest.raises(tamis.InvalidError):
            tamis.topk(x, 1.0)
        k += 1
        kernel[0] += 1


def test_a_tensor_outlives_the_name_of_its_device():
    tensor = tamis.to_device(SCORES, tamis.Device("vulkan", limits="minimum"))
    gc.collect()
    assert tamis.topk(tensor, 1).indices.numpy() == 1
    with pytest.raises(tamis.InvalidError, match="another device"):
        tamis.topk(tensor, 1, device="host")
    assert tamis.topk(tamis.to_device(tensor, "host"), 1).indices.numpy() == 1


def test_a_recycled_buffer_does_not_change_a_live_tensor(device):
    tensors = [tamis.to_device(np.full(64, i, "i4"), device) for i in range(40)]
    results = [tamis.gather(tamis.gather(tensors.pop(), np.arange(64)), [0]) for _ in range(40)]
    assert [result.numpy().item() for result in results] == list(range(39, -1, -1))


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: tamis.topk(SCORES, 5), ValueError, "topk: k is 5, but axis 0 of x has 3 elements"),
        (lambda: tamis.topk(SCORES, 2**64 + 1), ValueError, "k is 18446744073709551617"),
        (lambda: tamis.topk(SCORES, 1.0), ValueError, "k is 1.0, but must be a whole number"),
        (lambda: tamis.gather(BOXES, [], axis=None), ValueError, "axis is None"),
        (lambda: tamis.topk(SCORES, None), ValueError, "k is None"),
        (lambda: tamis.topk(SCORES, 1, order="x"), ValueError, "must be 'numeric' or 'total'"),
        (lambda: tamis.topk(SCORES, 1, index_dtype=np.int8), ValueError, "index_dtype"),
        (lambda: tamis.topk(SCORES * 1j, 1), ValueError, "x: the type complex64 is none of"),
        (lambda: tamis.topk(np.zeros((1,) * 9), 1), ValueError, "9 axes"),
        (lambda: tamis.topk(np.ma.masked_less(SCORES, 0.5), 1), ValueError, "masked"),
        (lambda: tamis.topk(SCORES, 1, device="vulkan:none"), tamis.NoDeviceError, "none"),
        (lambda: tamis.topk(SCORES, 1, device=0), ValueError, "device is 0"),
        (lambda: tamis.nms(BOXES, SCORES), ValueError, "it needs iou_threshold"),
        (lambda: tamis.nms(BOXES, SCORES, "0.5"), ValueError, "must be a number"),
        (lambda: tamis.topk([[1], [2, 3]], 1), ValueError, "no array of numbers"),
        (lambda: tamis.max_pool(BOXES[None], (1.5,)), ValueError, "kernel is"),
        (lambda: tamis.streaming_topk(SCORES, 4), ValueError, "k is 4"),
        (lambda: tamis.to_device(SCORES)[::-1], ValueError, "forward slices"),
        (lambda: tamis.to_device(SCORES)[3], IndexError, "out of bounds"),
        (lambda: tamis.to_device(BOXES).transpose().reshape(-1), ValueError, "no view"),
    ],
)
def test_a_mistake_is_an_exception_that_names_it(call, error, words):
    with pytest.raises(error, match=words):
        call()


def test_a_bad_index_reaches_all_that_stems_from_it_and_nothing_else(device):
    with pytest.raises(IndexError, match="out of range") as raised:
        tamis.gather(SCORES, [3], device=device)
    assert raised.value.status == "index"
    x = tamis.to_device(SCORES, device)
    y = tamis.gather(x, [3, 1])
    early = tamis.topk(y, 1).values
    with ThreadPoolExecutor(1) as other_thread:
        assert other_thread.submit(lambda: tamis.gather(x, [1]).numpy()).result() == SCORES[1]
    assert tamis.gather(SCORES, [0], device=device) == SCORES[0]
    for spoilt in y, y[1:], early, tamis.gather(y, [0]):
        with pytest.raises(tamis.OutOfRangeError):
            spoilt.numpy()
    tamis.gather(x, [-4])
    with pytest.raises(tamis.OutOfRangeError):
        x.device.wait()
    x.device.wait()


def test_a_tensor_can_stand_for_its_values(device):
    indices, count = tamis.nms(tamis.to_device(BOXES, device), SCORES, 0.5)
    assert count == 2
    assert [int(index) for index in indices[:count]] == [1, 2]
    assert tamis.topk(tamis.to_device(BOXES.T, device).reshape(-1), count).values.shape == (2,)


def test_bfloat16_comes_back_as_it_was_spelt(device):
    x = np.array([1.5, -2, 300], ml_dtypes.bfloat16)
    assert_array_equal(tamis.topk(x, 2, device=device).values, x[[2, 0]], strict=True)
    assert tamis.topk(x.view(tamis.BFLOAT16), 2, device=device).values.dtype == tamis.BFLOAT16


def test_any_dlpack_tensor_on_the_cpu_is_taken():
    class Foreign:
        def __init__(self, array, kind=1):
            self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, lambda: (kind, 0)

    assert tamis.topk(Foreign(BOXES.T[1:]), 1).values.tolist() == [[0], [13], [1]]
    assert tamis.topk(Foreign(np.broadcast_to(SCORES, (2, 3))), 1).indices.tolist() == [[1], [1]]
    with pytest.raises(tamis.InvalidError, match="copy it to the CPU"):
        tamis.topk(Foreign(BOXES, kind=2), 1)


def test_threads_share_a_device_and_keep_their_own_errors(device):
    def work(number):
        x = np.roll(np.arange(50, dtype="f"), number)
        if number % 3 == 0:
            with pytest.raises(IndexError):
                tamis.gather(x, [50], device=device)
        return tamis.topk(x, 1, device=device).indices.item()

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(1, 200))) == [(n - 1) % 50 for n in range(1, 200)]


def test_other_threads_run_during_a_wait():
    x = tamis.to_device(np.random.default_rng(0).random(1 << 20, "f"), "vulkan")
    tamis.topk(x, len(x))
    with pytest.raises(TimeoutError):
        x.device.wait(0)
    # With no forced switches, only a call that gives up the GIL lets the other thread finish.
    interval, is_waiting = sys.getswitchinterval(), threading.Event()
    other = threading.Thread(target=is_waiting.wait)
    other.start()
    sys.setswitchinterval(1000)
    try:
        is_waiting.set()
        x.device.wait()
        assert not other.is_alive()
    finally:
        sys.setswitchinterval(interval)


def test_streaming_takes_a_file_larger_than_the_device_s_largest_buffer(tmp_path):
    size = (1 << 29) + 12345  # lavapipe's is 2 GiB
    x = np.lib.format.open_memmap(tmp_path / "sparse.npy", "w+", "f4", (size,))
    x[[7, size // 2, size - 1]] = 2, 3, 2
    with pytest.raises(tamis.UnsupportedError, match="limit"):
        tamis.topk(x, 4, device="vulkan:llvmpipe")
    values, indices = tamis.streaming_topk(x, 4, device="vulkan:llvmpipe")
    assert (values.tolist(), indices.tolist()) == ([3, 2, 2, 0], [size // 2, 7, size - 1, 0])


def test_a_running_topk_can_be_read_between_pieces(device):
    best = tamis.RunningTopK(3, largest=False, device=device)
    best.feed([5, 1])
    assert best.result().indices.tolist() == [1, 0]
    with pytest.raises(tamis.InvalidError, match="must match the first"):
        best.feed([0.5])
    best.feed(tamis.to_device([9, 1, 0], device))
    assert best.result().indices.tolist() == [4, 1, 3]


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_manual_s_examples_run(page, tmp_path):
    text = (Path(__file__).parents[3] / page).read_text()
    blocks = re.findall(r"```python\n(.*?)```", text, re.DOTALL)
    program = "\n".join(block for block in blocks if "tamis.torch" not in block)
    assert "tamis.topk" in program
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)


def test_a_huge_cap_costs_nothing(device):
    assert tamis.nms(BOXES, SCORES, 0.5, max_output=sys.maxsize, device=device).tolist() == [1, 2]
    kept = tamis.nms(tamis.to_device(BOXES, device), SCORES, 0.5, max_output=10**30)
    assert kept.indices.shape == (3,)
    found = tamis.multiclass_nms(
        BOXES[None], SCORES[None, :, None], 0.5, max_output=sys.maxsize, device=device
    )
    assert found.indices.tolist() == [[1, 2, -1]]
    many = np.repeat(SCORES[None, :, None], 4, 2)
    for limit, places in [("candidates", 3), ("max_candidates", 1), ("max_per_class", 4)]:
        limits = {limit: "best" if limit == "candidates" else 1, "max_output": sys.maxsize}
        found = tamis.multiclass_nms(BOXES[None], many, 0.5, device="host", **limits)
        assert found.indices.shape == (1, places)
    best = tamis.RunningTopK(sys.maxsize, device=device)
    best.feed(SCORES)
    assert best.result().indices.tolist() == [1, 0, 2]


def test_a_large_call_gives_its_memory_back():
    def resident():
        return int(Path("/proc/self/statm").read_text().split()[1]) * 4096

    x = np.arange(17_000_000, dtype="f")
    device = tamis.Device("opencl")
    assert tamis.plan(tamis.topk, x, len(x), device=device).scratch_bytes > 200 << 20
    before = resident()
    assert tamis.topk(x, len(x), device=device).indices[0] == len(x) - 1
    assert resident() - before < 60 << 20
    assert tamis.topk(tamis.to_device(x, device), len(x)).indices[:1].numpy() == len(x) - 1
    assert resident() - before < 60 << 20


def test_a_cache_folder_is_created_or_the_cause_is_named(tmp_path):
    tamis.topk(SCORES, 1, device=tamis.Device("opencl", cache=tmp_path / "a/b/c"))
    (entry,) = (tmp_path / "a/b/c").iterdir()
    with pytest.raises(tamis.InvalidError, match="Not a directory"):
        tamis.Device("opencl", cache=entry / "d")
    entry.unlink()
    entry.mkdir()
    with pytest.warns(RuntimeWarning, match="could not be written.*Is a directory"):
        tamis.topk(SCORES, 1, device=tamis.Device("opencl", cache=entry.parent))


def test_a_view_is_reshaped_wherever_numpy_needs_no_copy():
    x = np.arange(2 * 12 * 6, dtype="f").reshape(2, 12, 6)
    for take in lambda a: a[:, 2:8], lambda a: a.transpose(0, 2, 1), lambda a: a[:, :, None, ::2]:
        view, tensor = take(x), take(tamis.to_device(x, "host"))
        for shape in (-1,), (2, -1), (2, 1, -1, 3), (2, 6, -1, 3, 1), (2, 3, 2, -1), (4, -1):
            if np.shares_memory(view.reshape(shape), x):
                np.testing.assert_array_equal(tensor.reshape(shape), view.reshape(shape))
            else:
                with pytest.raises(tamis.InvalidError):
                    tensor.reshape(shape)
