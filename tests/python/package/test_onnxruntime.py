"""Sessions with our operators, against ONNX's node tests and against ONNX Runtime alone."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
import tamis
from numpy.testing import assert_allclose, assert_array_equal
from onnx import helper, numpy_helper
from plain import draw_boxes

NODE_TESTS = Path("/usr/share/libonnx-testdata/data/node")


def read_tensors(folder, side):
    return [
        numpy_helper.to_array(onnx.load_tensor(file))
        for file in sorted(folder.glob(f"test_data_set_0/{side}_*.pb"))
    ]


@pytest.mark.parametrize(
    "operator",
    [
        "nonmaxsuppression",
        "top_k",
        "maxpool",
        "averagepool",
        "roialign",
        "gather_[0-9n]",
        "gather_elements",
        "gathernd",
    ],
)
def test_onnxs_own_node_tests(operator):
    folders, moved = sorted(NODE_TESTS.glob(f"test_{operator}*")), 0
    for folder in folders:
        session = tamis.onnxruntime.session(folder / "model.onnx", always=True)
        feed = dict(
            zip(
                [each.name for each in session.get_inputs()],
                read_tensors(folder, "input"),
                strict=True,
            )
        )
        for got, wanted in zip(
            session.run(None, feed), read_tensors(folder, "output"), strict=True
        ):
            assert_allclose(got, wanted, 1e-3, 1e-6, strict=True, err_msg=folder.name)
        moved += session.placements[0].in_tamis
    assert moved > 0.8 * len(folders) > 0


def node(op_type, inputs, outputs="y", **attributes):
    return helper.make_node(op_type, inputs.split(), outputs.split(), **attributes)


def model_of(nodes, feed, opset=17, **constants):
    inputs = [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
        for name, x in feed.items()
    ]
    outputs = [onnx.ValueInfoProto(name=name) for name in nodes[-1].output]
    weights = [
        numpy_helper.from_array(np.asarray(value), name) for name, value in constants.items()
    ]
    graph = helper.make_graph(nodes, "graph", inputs, outputs, weights)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=8)


def assert_same_results(model, feed, in_tamis, **options):
    session = tamis.onnxruntime.session(model.SerializeToString(), **options)
    assert type(session) is onnxruntime.InferenceSession
    assert in_tamis is None or [each.in_tamis for each in session.placements] == in_tamis
    wanted = onnxruntime.InferenceSession(model.SerializeToString()).run(None, feed)
    for got, other in zip(session.run(None, feed), wanted, strict=True):
        assert_allclose(got, other, 0, 1e-5 if got.dtype.kind == "f" else 0, strict=True)
    return session


@pytest.mark.parametrize(
    ("count", "classes", "most", "least_score"),
    [(3000, 5, 2**63 - 1, None), (60, 300, 3, 0.9), (50, 2, 0, 0), (0, 2, 5, 0)],
)
@pytest.mark.parametrize("is_centred", [0, 1])
def test_nms_gives_the_same_rows(device, rng, count, classes, most, least_score, is_centred):
    boxes = draw_boxes(rng, 6000)[: 2 * count].reshape(2, count, 4)
    boxes[:, ::7, 2] *= -1
    feed = {"boxes": boxes, "scores": rng.random((2, classes, count), "f").round(2)}
    constants = {"most": [most], "iou": np.float32([0.4])} | (
        {} if least_score is None else {"score": np.float32(least_score)}
    )
    nms = node("NonMaxSuppression", " ".join([*feed, *constants]), center_point_box=is_centred)
    assert_same_results(model_of([nms], feed, **constants), feed, [True], device=device)


def test_drawn_pools_are_the_same_or_stay(rng):
    moved = 0
    for _ in range(200):
        axes, is_max = rng.integers(1, 4), rng.random() < 0.5
        feed, kernel = (
            {"x": rng.standard_normal((2, 3, *rng.integers(7, 12, axes)), "f")},
            rng.integers(1, 4, axes),
        )
        attributes = {
            "kernel_shape": kernel,
            "strides": rng.integers(1, 4, axes),
            "ceil_mode": rng.integers(2),
        }
        attributes |= {"dilations": rng.integers(1, 3, axes)} if rng.random() < 0.3 else {}
        attributes |= (
            {"auto_pad": str(rng.choice(["VALID", "SAME_UPPER", "SAME_LOWER"]))}
            if rng.random() < 0.3
            else {"pads": rng.integers(np.tile(kernel, 2))}
        )
        attributes["storage_order" if is_max else "count_include_pad"] = rng.integers(2)
        pool = node(
            "MaxPool" if is_max else "AveragePool",
            "x",
            "y i" if is_max and rng.random() < 0.5 else "y",
            **attributes,
        )
        model = model_of([pool], feed, 19)
        if tamis.onnxruntime.convert(model, always=True)[1][0].in_tamis:
            moved += bool(assert_same_results(model, feed, None, always=True))
    assert moved > 120


def test_only_what_gains_is_moved(rng):
    feed = {"x": rng.standard_normal((1, 16, 64, 64), "f")}
    pool = {"kernel_shape": [2, 2]}
    nodes = [
        node("MaxPool", "x", "alone", **pool),
        node("Neg", "alone", "negated"),
        node("Conv", "negated w", "convolved"),
        node("Relu", "convolved", "active"),
        node("MaxPool", "active", "fused", **pool),
        node("Gather", "fused few", "small", axis=1),
        node("Gather", "small many", "large", axis=1),
        node("TopK", "large k", "y i", axis=3),
    ]
    model = model_of(
        nodes,
        feed,
        w=rng.random((16, 16, 1, 1), "f"),
        few=[3, 1],
        many=np.arange(80, dtype="i4") % 2,
        k=[5],
    )
    session = assert_same_results(model, feed, [True, False, False, True, True])
    assert "convolutions" in session.placements[1].reason
    with ThreadPoolExecutor(4) as threads:
        results = list(threads.map(lambda _: session.run(None, feed)[1], range(16)))
    assert_array_equal(results, [results[0]] * 16)


def test_what_would_differ_stays(rng):
    feed = {
        "x": rng.random((1, 2, 9, 9), "f"),
        "rois": np.float32([[1, 1, 6, 7]]),
        "images": np.int64([0]),
    }
    for mode, opset, is_moved in ("max", 17, False), ("avg", 17, True), ("avg", 11, True):
        assert_same_results(
            model_of([node("RoiAlign", "x rois images", mode=mode, output_width=3)], feed, opset),
            feed,
            [is_moved],
        )
    assert_same_results(
        model_of([node("MaxPool", "x", kernel_shape=[10, 2], strides=[2, 2])], feed),
        feed,
        [False],
        always=True,
    )
    wide = feed | {"x": rng.random((1, 1, 4, 600), "f"), "rois": np.float32([[0, 0, 599, 2]])}
    assert_same_results(model_of([node("RoiAlign", "x rois images")], wide), wide, [False])
    words = model_of([node("Gather", "words images")], feed, words=np.array(["a"], object))
    assert "type" in tamis.onnxruntime.convert(words, always=True)[1][0].reason


def test_nodes_in_branches_and_weights_in_files(rng, tmp_path):
    feed = {"is_on": np.array(True), "x": rng.random(9000, "f")}
    branches = {
        name: helper.make_graph(
            [node("TopK", "sum k", f"{name} {name}_i", largest=largest)],
            name,
            [],
            [onnx.ValueInfoProto(name=name)],
        )
        for name, largest in [("then_branch", 1), ("else_branch", 0)]
    }
    weights = rng.random(9000, "f")
    model = model_of(
        [node("Add", "x w", "sum"), node("If", "is_on", **branches)], feed, w=weights, k=[3]
    )
    onnx.save(model, tmp_path / "für.onnx", save_as_external_data=True)
    options = onnxruntime.SessionOptions()
    for _ in range(2):
        session = tamis.onnxruntime.session(
            tmp_path / "für.onnx", options, providers=["CPUExecutionProvider"]
        )
        assert [each.in_tamis for each in session.placements] == [True, True]
        assert_array_equal(session.run(None, feed)[0], np.sort(feed["x"] + weights)[:-4:-1])

    (tmp_path / "other").mkdir()
    other = model_of([node("Add", "x w")], feed, w=-weights)
    location = (
        onnx.load(tmp_path / "für.onnx", load_external_data=False)
        .graph.initializer[0]
        .external_data[0]
        .value
    )
    onnx.save(other, tmp_path / "other/m.onnx", save_as_external_data=True, location=location)
    for start in tamis.onnxruntime.session, onnxruntime.InferenceSession:
        assert_array_equal(
            start(tmp_path / "other/m.onnx", options).run(None, feed)[0], feed["x"] - weights
        )


def test_mistakes_name_their_cause():
    feed = {"x": np.zeros(4, "f"), "i": np.int64([4])}
    model = model_of([node("Gather", "x i")], feed)
    with pytest.raises(Exception, match="out of range"):
        tamis.onnxruntime.session(model, always=True).run(None, feed)
    with pytest.raises(tamis.NoDeviceError):
        tamis.onnxruntime.session(model, device="vulkan:99")
    with pytest.raises(tamis.InvalidError, match="ONNX's format"):
        tamis.onnxruntime.session(b"this is no model")
