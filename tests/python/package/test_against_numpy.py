"""Each operation on drawn arrays and views, against NumPy."""

import numpy as np
import tamis
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal

DTYPES = ["f4", "f2", "f8", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "?"]


@st.composite
def arrays(draw, dtypes, shapes, elements=None):
    """The same values in any of the forms that NumPy has for them."""
    x = draw(hnp.arrays(st.sampled_from(dtypes), shapes, elements=elements, fill=st.nothing()))
    match draw(st.sampled_from(["dense", "fortran", "reversed", "spaced", "swapped", "packed"])):
        case "fortran":
            return x.copy(order="F")
        case "reversed":
            return np.flip(np.flip(x).copy())
        case "spaced":
            return np.stack([x, x], axis=-1)[..., 1]
        case "swapped":
            return x.astype(x.dtype.newbyteorder())
        case "packed":
            records = np.zeros(x.shape, [("pad", "u1"), ("x", x.dtype)])
            records["x"] = x
            return records["x"]
    return x


def stable_topk(x, k, axis, largest):
    ranks = np.unique(x, return_inverse=True)[1].reshape(x.shape)  # NaNs tie, and come last
    indices = np.argsort(-ranks if largest else ranks, axis, kind="stable").take(range(k), axis)
    return np.take_along_axis(x, indices, axis), indices


@given(st.data(), arrays(DTYPES, hnp.array_shapes(min_side=0, max_side=7)), st.booleans())
def test_topk(device, data, x, largest):
    axis = data.draw(st.integers(-x.ndim, x.ndim - 1))
    k = data.draw(st.integers(0, x.shape[axis]))
    wanted = stable_topk(x, k, axis, largest)
    piece_bytes = data.draw(st.integers(1, 200))
    for values, indices in (
        tamis.topk(x, k, axis, largest=largest, device=device),
        tamis.streaming_topk(x, k, axis, largest=largest, piece_bytes=piece_bytes, device=device),
    ):
        assert values.tobytes() == wanted[0].astype(values.dtype).tobytes()
        assert_array_equal(indices, wanted[1])


IMAGES = hnp.array_shapes(min_dims=4, max_dims=4, min_side=3, max_side=5)
WINDOWS = st.tuples(st.integers(1, 3), st.integers(1, 3))


def windows_of(x, kernel, strides):
    return sliding_window_view(x, kernel, (2, 3))[:, :, :: strides[0], :: strides[1]]


@given(arrays(DTYPES, IMAGES), WINDOWS, WINDOWS)
def test_max_pool(device, x, kernel, strides):
    y = tamis.max_pool(x, kernel, strides=strides, device=device)
    assert_array_equal(y, windows_of(x, kernel, strides).max((4, 5)))
    assert y.dtype == x.dtype.newbyteorder("=")


@given(arrays(["f4"], IMAGES, st.floats(-8, 8, width=32)), WINDOWS, WINDOWS)
def test_avg_pool(device, x, kernel, strides):
    y = tamis.avg_pool(x, kernel, strides=strides, device=device)
    assert_allclose(y, windows_of(x, kernel, strides).mean((4, 5), float), atol=2e-5)


@given(arrays(["f8"], IMAGES, st.floats(-8, 8)), WINDOWS, WINDOWS)
def test_avg_pool_in_f64(device, x, kernel, strides):
    y = tamis.avg_pool(x, kernel, strides=strides, device=device)
    assert_allclose(y, windows_of(x, kernel, strides).mean((4, 5)), rtol=0, atol=3e-14)


def greedy_nms(boxes, scores, threshold):
    low, high = np.minimum(boxes[:, :2], boxes[:, 2:]), np.maximum(boxes[:, :2], boxes[:, 2:])
    areas, kept = (high - low).prod(1), []
    for i in np.argsort(-scores, kind="stable"):
        shared = (np.minimum(high[i], high[kept]) - np.maximum(low[i], low[kept])).clip(0).prod(1)
        with np.errstate(invalid="ignore"):
            if not any(shared / (areas[i] + areas[kept] - shared) > boxes.dtype.type(threshold)):
                kept.append(i)
    return kept


@given(st.data(), st.integers(0, 40), st.sampled_from([0, 0.2, 0.25, 1 / 3, 0.5, 1]))
def test_nms(device, data, count, threshold):
    boxes = data.draw(arrays(["f4", "f8"], (count, 4), st.integers(0, 6)))
    scores = data.draw(arrays(["f4", "f8", "i2"], count, st.integers(-3, 3)))
    kept = tamis.nms(boxes, scores, threshold, device=device)
    assert kept.tolist() == greedy_nms(boxes, scores, threshold)


@given(st.data(), arrays(DTYPES, hnp.array_shapes(max_side=5)))
def test_gather(device, data, x):
    axis = data.draw(st.integers(-x.ndim, x.ndim - 1))
    within = st.integers(-x.shape[axis], x.shape[axis] - 1)
    indices = data.draw(
        arrays(["i1", "i4", "i8", "f2"], hnp.array_shapes(min_dims=0, min_side=0), within)
    )
    assert_array_equal(
        tamis.gather(x, indices, axis, device=device), x.take(indices.astype(int), axis)
    )
    indices = data.draw(arrays(["i8"], x.shape, within))
    y = tamis.gather_elements(x, indices, axis, device=device)
    assert_array_equal(y, np.take_along_axis(x, indices, axis))


@given(st.data(), arrays(["i4"], hnp.array_shapes(min_dims=0, min_side=0, max_side=4)))
def test_views_of_a_device_tensor(device, data, x):
    index = data.draw(hnp.basic_indices(x.shape, allow_newaxis=True))
    items = index if isinstance(index, tuple) else (index,)
    tensor = tamis.to_device(x, device)
    order = data.draw(st.permutations(range(x.ndim)))
    assert_array_equal(tensor.transpose(*order).numpy(), x.transpose(*order))
    if all((item.step or 1) > 0 for item in items if isinstance(item, slice)):
        assert_array_equal(tensor[index].numpy(), x[index])
        assert tensor[index].shape == x[index].shape
