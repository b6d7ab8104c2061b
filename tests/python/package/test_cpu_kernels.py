"""The cpu family against the host, on larger and stranger jobs than the suite draws."""

import os

import numpy as np
import pytest
import tamis
from ml_dtypes import bfloat16

DRAWS = 5 * int(os.environ.get("TAMIS_TEST_CASES", 40))
FLOATS = [np.float32, np.float16, bfloat16, np.float64]
INTEGERS = [np.uint8, np.int8, np.int16, np.uint16, np.int32, np.uint32, np.int64, np.uint64, bool]


@pytest.fixture(params=["cpu", "cpu:baseline"] if os.uname().machine == "x86_64" else ["cpu"])
def cpu(request):
    return tamis.Device(request.param, threads=3)


def pick(rng, options):
    return options[rng.integers(len(options))]


def draw_cells(rng, shape, dtype):
    if dtype in INTEGERS:
        lowest, highest = (0, 1) if dtype is bool else (np.iinfo(dtype).min, np.iinfo(dtype).max)
        return rng.integers(lowest, pick(rng, [lowest + 1, highest]), shape, dtype, endpoint=True)
    x = rng.standard_normal(shape) * pick(rng, [1, 1, 1e-6, 1e3])
    for special in rng.choice([np.nan, np.inf, -np.inf, 0.0, -0.0], pick(rng, [0, 0, 4])):
        x[rng.random(shape) < 0.002] = special
    return x.astype(dtype)


def laid_out(rng, x):
    """The same array, with its axes in any order in memory, and with gaps."""
    order = pick(rng, [np.arange(x.ndim)] * 2 + [np.r_[0, 2 : x.ndim, 1], rng.permutation(x.ndim)])
    steps = [pick(rng, [1, 1, 1, 1, 2, 3]) for _ in order]
    sizes = np.take(x.shape, order)
    base = np.zeros(sizes * steps + rng.integers(2) * rng.integers(3, size=x.ndim), x.dtype)
    view = base[tuple(map(slice, [0] * x.ndim, sizes * steps, steps))].transpose(np.argsort(order))
    view[...] = x
    return view


def draw_windows(rng):
    axes = pick(rng, [1, 2, 2, 2, 3])
    sizes = rng.integers(1, pick(rng, [[6000, 40], [110, 12], [14, 6]][axes - 1]), axes) + 1
    if rng.random() < 0.25:
        return sizes, {"output_size": pick(rng, [[1] * axes, rng.integers(1, 12, axes).tolist()])}
    kernel = pick(rng, [[2] * axes, [3] * axes, [5] * axes, rng.integers(1, sizes + 1)])
    dilations = rng.integers(1, pick(rng, [2, 2, 2, 4]), axes)
    spans = (np.array(kernel) - 1) * dilations + 1
    pads = np.maximum(rng.integers(0, spans // 2 + 2), (spans - sizes + 1) // 2)
    strides = pick(rng, [[1] * axes, [2] * axes, rng.integers(1, 5, axes)])
    lists = {"kernel": kernel, "strides": strides, "dilations": dilations}
    lists |= {"pads_begin": pads, "pads_end": pads}
    return sizes, {name: list(map(int, each)) for name, each in lists.items()}


def draw_pooling(rng, dtypes):
    while True:
        sizes, attributes = draw_windows(rng)
        batch, channels = rng.integers(1, 3), pick(rng, [1, 3, 8, 9, 43])
        if batch * channels * sizes.prod() * np.prod(attributes.get("kernel", 1)) < 1e7:
            break
    attributes["layout"] = pick(rng, ["channels_first", "channels_last"])
    is_last = attributes["layout"] == "channels_last"
    shape = (batch, *sizes, channels) if is_last else (batch, channels, *sizes)
    return laid_out(rng, draw_cells(rng, shape, pick(rng, dtypes))), attributes


def assert_same(function, cpu, *inputs, **attributes):
    got, wanted = (function(*inputs, **attributes, device=each) for each in (cpu, "host"))
    pairs = zip(got, wanted, strict=True) if isinstance(got, tuple) else [(got, wanted)]
    about = [(x.dtype, x.shape, x.strides) for x in inputs], attributes
    assert all(a.tobytes() == b.tobytes() for a, b in pairs), about


def test_maxima_of_every_type_and_layout(cpu, rng):
    for _ in range(4 * DRAWS):
        x, attributes = draw_pooling(rng, FLOATS * 3 + INTEGERS)
        if rng.random() < 0.4:
            attributes["indices"] = pick(rng, ["plane", "image", "tensor"])
            attributes["column_major"] = pick(rng, [False, False, True])
            attributes["index_dtype"] = pick(rng, ["i32", "i64"])
        assert tamis.plan(tamis.max_pool, x, **attributes, device=cpu).variant != "reference"
        assert_same(tamis.max_pool, cpu, x, **attributes)


def test_averages_of_every_type_and_layout(cpu, rng):
    for _ in range(2 * DRAWS):
        x, attributes = draw_pooling(rng, FLOATS)
        if "kernel" in attributes:
            attributes["count_include_pad"] = pick(rng, [False, True])
        eps = {2: 2**-7 if x.dtype == bfloat16 else 2**-10, 4: 2**-23, 8: 2**-52}[x.itemsize]
        if rng.random() < 0.2 and x.dtype != np.float16:  # so that sums overflow
            with np.errstate(over="ignore"):
                x[...] = np.clip(x, -1, 1) * x.dtype.type(1e308 if x.itemsize == 8 else 3e38)
        got = tamis.avg_pool(x, **attributes, device=cpu).astype(float)
        wanted, scale = (
            tamis.avg_pool(each.astype(float), **attributes, device="host") for each in (x, abs(x))
        )
        is_finite = np.isfinite(wanted)
        np.testing.assert_array_equal(got[~is_finite], wanted[~is_finite])
        bound = (1028 * min(eps, 2**-23) + eps) * scale[is_finite] + (x.itemsize == 2) * 2**-24
        assert np.all(abs(got[is_finite] - wanted[is_finite]) <= bound), (x.dtype, attributes)


def draw_boxes(rng, count):
    """Crowds, whose sizes and places may differ by many powers of ten."""
    objects = rng.integers(max(count // pick(rng, [1, 5, 100]), 1), size=count)
    sides = np.exp(
        rng.normal(0, pick(rng, [0.3, 1.5, 8]), (count, 1)) + rng.normal(0, 0.7, (count, 2))
    )
    centres = rng.uniform(-1, 1, (count, 2)) * pick(rng, [3, 50, 10 * sides])
    centres += pick(rng, [0, 0, 1e6]) * rng.integers(2, size=(count, 1))
    jitter = pick(rng, [0, 1e-4, 0.1, 0.1])
    centres = centres[objects] + rng.normal(0, jitter, (count, 2)) * sides[objects]
    sides = sides[objects] * rng.lognormal(0, 2 * jitter, (count, 2))
    boxes = np.hstack([centres - sides / 2, centres + sides / 2]) * pick(rng, [1, 1, 1e-15, 1e14])
    boxes[rng.random(count) < 0.01] = pick(rng, [0, np.nan, [-3e38, -3e38, 3e38, 3e38]])
    return boxes


def test_nms_of_crowds_at_any_scale(cpu, rng):
    for _ in range(DRAWS):
        count = pick(rng, [40, 700, 2500])
        dtype = pick(rng, [np.float32, np.float32, np.float64])
        boxes, scores = draw_boxes(rng, count), rng.random(count).round(pick(rng, [1, 9]))
        attributes = {
            "iou_threshold": pick(rng, [0, 0.0005, 0.1, 0.3, 0.5, 0.5, 0.7, 0.95, 1]),
            "iou_inclusive": pick(rng, [False, True]),
            "max_output": pick(rng, [None, None, 20, 150]),
            "groups": pick(rng, [None, None, rng.integers(4, size=count) << 31]),
        }
        if rng.random() < 0.15:
            boxes = np.c_[boxes[:, :2], boxes[:, 2:] - boxes[:, :2], rng.normal(0, 0.1, count)]
            attributes["box_format"] = "rotated"
        with np.errstate(over="ignore"):
            assert_same(tamis.nms, cpu, boxes.astype(dtype), scores.astype(dtype), **attributes)


def test_detection_with_few_or_many_candidates(cpu, rng):
    for _ in range(DRAWS // 2):
        count, classes = pick(rng, [70, 1500, 2100]), pick(rng, [1, 3, 20])
        scores = (rng.random((1, classes, count)) ** 30).astype(pick(rng, FLOATS[:3]))
        assert_same(
            tamis.multiclass_nms,
            cpu,
            draw_boxes(rng, count)[None].astype(np.float32),
            scores.transpose(0, 2, 1),
            iou_threshold=pick(rng, [0.1, 0.6]),
            score_threshold=pick(rng, [0.001, 0.3, 0.95]),
            max_output=pick(rng, [10, 100]),
            candidates=pick(rng, ["all", "best"]),
            max_per_class=pick(rng, [None, 3]),
            class_agnostic=pick(rng, [False, True]),
            background_class=pick(rng, [None, 0]),
        )


def test_sorts_whose_leading_bits_tell_little(cpu, rng):
    for _ in range(DRAWS):
        size = pick(rng, [161, 1000, 8193, 40_000])
        dtype = pick(rng, [np.float32, np.float64, np.int32, np.int64, np.int16])
        clusters = rng.integers(-15, 15, pick(rng, [2, 50, size]))
        spread = rng.integers(pick(rng, [1, 30, 2000]), size=size)
        x = (rng.choice(clusters, size) << 8 * np.dtype(dtype).itemsize - 5) + spread
        x = x.astype(f"i{np.dtype(dtype).itemsize}").view(dtype)
        assert_same(tamis.topk, cpu, x, k=pick(rng, [size, size // 3]))


def test_many_short_rows(cpu, rng):
    for _ in range(DRAWS):
        size = pick(rng, [1, 3, 8, 13, 26, 80])
        x = laid_out(
            rng, draw_cells(rng, (2, pick(rng, [8, 77, 600]), size), pick(rng, FLOATS + INTEGERS))
        )
        k, axis = min(pick(rng, [1, 2, 5]), size), pick(rng, [1, 2, 2])
        assert_same(tamis.topk, cpu, x, k=k, axis=axis, largest=pick(rng, [False, True]))


@pytest.mark.parametrize("row", [16, 17, 20, 1000])
def test_a_gather_too_large_for_the_cache(cpu, rng, row):
    x = rng.random((500, row), np.float32)
    indices = rng.integers(500, size=(13 << 20) // (4 * row))
    np.testing.assert_array_equal(tamis.gather(x, indices, device=cpu), x[indices])
