"""Each stand-in against its original: eager, backward, compiled, exported and traced."""

import contextlib

import pytest
import tamis
import tamis.torch as ours
import torch
import torchvision
from torch.nn import functional
from torch.testing import assert_close
from torch.utils._python_dispatch import TorchDispatchMode
from torchvision.ops import batched_nms

pytestmark = pytest.mark.filterwarnings("ignore")


class Originals:
    topk, sort, gather, index_select = torch.topk, torch.sort, torch.gather, torch.index_select
    nms, batched_nms, roi_align = (
        staticmethod(getattr(torchvision.ops, name)) for name in ("nms", "batched_nms", "roi_align")
    )

    def __getattr__(self, name):
        return getattr(functional, name)


INDEX = torch.tensor([[[[1, 0, 1]], [[3, 3, 2]]]])
ROIS = torch.tensor([[0, 1, 1.5, 6, 7], [1, -1, 2, 3.2, 9]])


def boxes_in(x):
    return x.reshape(-1, 2, 2).abs().cumsum(1).flatten(1)[:100]


def unpooled(pool, unpool, x, axes):
    y, indices = pool(x, 2, return_indices=True)
    return unpool(2 * y, indices, 2, output_size=x.shape[-axes:])


# Of [2, 4, 7, 8].
CALLS = {
    "topk": lambda m, x: m.topk(x, 3, axis=2),
    "sort": lambda m, x: m.sort(x.mT, dim=1, descending=True),
    "gather": lambda m, x: m.gather(x, 1, INDEX),
    "index_select": lambda m, x: m.index_select(x, -1, INDEX.flatten()),
    "max_pool1d": lambda m, x: m.max_pool1d(x[0], 3, 2, 1, ceil_mode=True),
    "max_pool2d": lambda m, x: m.max_pool2d(x, 3, 2, 1, (1, 2), True, True),
    "max_pool3d": lambda m, x: m.max_pool3d(x[None], (2, 3, 2), 1),
    "avg_pool1d": lambda m, x: m.avg_pool1d(x[0, 0], 3, 2, 1),
    "avg_pool2d": lambda m, x: m.avg_pool2d(x, 3, 2, 1, True, False),
    "avg_pool3d": lambda m, x: m.avg_pool3d(x[None], 2, 3, 1, True, True, 5),
    "adaptive_max_pool1d": lambda m, x: m.adaptive_max_pool1d(x[0], 3, True),
    "adaptive_max_pool2d": lambda m, x: m.adaptive_max_pool2d(x, (None, 3)),
    "adaptive_max_pool3d": lambda m, x: m.adaptive_max_pool3d(x, 3),
    "adaptive_avg_pool1d": lambda m, x: m.adaptive_avg_pool1d(x[0], 5),
    "adaptive_avg_pool2d": lambda m, x: m.adaptive_avg_pool2d(x, (2, 3)),
    "adaptive_avg_pool3d": lambda m, x: m.adaptive_avg_pool3d(x[None], (3, 2, 9)),
    "max_unpool1d": lambda m, x: unpooled(m.max_pool1d, m.max_unpool1d, x[0], 1),
    "max_unpool2d": lambda m, x: unpooled(m.max_pool2d, m.max_unpool2d, x, 2),
    "max_unpool3d": lambda m, x: unpooled(m.max_pool3d, m.max_unpool3d, x[None], 3),
    "roi_align": lambda m, x: m.roi_align(x, ROIS.to(x.dtype), (2, 3), 0.9, 2, True),
    "nms": lambda m, x: x.flatten()[m.nms(boxes_in(x), x.flatten()[:100], 0.3)],
    "batched_nms": lambda m, x: x.flatten()[
        m.batched_nms(boxes_in(x), x.flatten()[:100], torch.arange(100) % 3, 0.3)
    ],
}
each_call = pytest.mark.parametrize("name", CALLS)


class Model(torch.nn.Module):
    def __init__(self, name, module=ours):
        super().__init__()
        self.call, self.module = CALLS[name], module

    def forward(self, x):
        outputs = self.call(self.module, x * 1)
        return tuple(outputs) if isinstance(outputs, tuple) else (outputs,)


def draw(seed, **options):
    return torch.randn(2, 4, 7, 8, generator=torch.manual_seed(seed)).to(**options).requires_grad_()


def with_gradient(model, x):
    outputs = model(x)
    weights = torch.arange(outputs[0].numel()).sin().view(outputs[0].shape)
    return outputs, torch.autograd.grad((outputs[0] * weights).sum(), x)


def assert_as_original(model, name, x, **options):
    assert_close(with_gradient(model, x), with_gradient(Model(name, Originals()), x), **options)


def test_every_stand_in_has_a_call():
    assert {*CALLS, "in_torchvision"} == set(ours.__all__)


@each_call
@pytest.mark.parametrize(
    "options",
    [{"dtype": torch.float32}, {"dtype": torch.float64}, {"memory_format": torch.channels_last}],
    ids=str,
)
def test_results_layouts_and_gradients(name, options):
    x = draw(0, **options)
    assert_as_original(
        Model(name), name, x, **{"rtol": 1e-5, "atol": 1e-5} if name == "roi_align" else {}
    )
    if "1d" not in name and "3d" not in name:
        assert Model(name)(x)[0].stride() == Model(name, Originals())(x)[0].stride()


@each_call
@pytest.mark.parametrize(
    "capture",
    [
        lambda model, x: torch.compile(model, fullgraph=True, backend="aot_eager"),
        lambda model, x: torch.export.export(model, (x,)).module(),
        lambda model, x: torch.jit._trace.trace(model, x.detach()),  # 2.16 hides jit.trace
    ],
    ids=["compile", "export", "trace"],
)
def test_a_graph_is_right_on_another_input(name, capture):
    torch.compiler.reset()
    assert_as_original(
        capture(Model(name), draw(0, dtype=torch.float32)), name, draw(1, dtype=torch.float32)
    )


def test_a_trace_follows_the_size_of_its_input():
    for name in "sort", "max_unpool2d", "adaptive_max_pool2d":
        traced = torch.jit._trace.trace(Model(name), torch.randn(2, 4, 7, 8))
        assert_as_original(traced, name, torch.randn(3, 5, 10, 9, requires_grad=True))


class Checking(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.calls = []

    def __torch_dispatch__(self, op, types, args, kwargs=None):
        if op.namespace == "tamis":
            self.calls.append((op, args))
        return op(*args, **kwargs or {})


@each_call
def test_opcheck(name):
    with Checking() as mode:
        Model(name)(draw(0, dtype=torch.float32).detach())
    assert mode.calls
    for op, (x, *rest) in mode.calls:
        torch.library.opcheck(op, (x.clone().requires_grad_("nms" not in name), *rest))


def test_sizes_may_vary_in_a_compiled_graph_on_an_opened_device():
    device = tamis.Device("cpu", threads=1)
    compiled = torch.compile(
        lambda x: ours.sort(ours.max_pool2d(x, 3, 2, ceil_mode=True, device=device))[0].relu_(),
        fullgraph=True,
        dynamic=True,
    )
    for side in 8, 11:
        x = torch.randn(2, 3, side, side + 1)
        assert_close(compiled(x), functional.max_pool2d(x, 3, 2, ceil_mode=True).sort()[0].relu())


def test_integers_are_averaged_as_in_pytorch():
    x = torch.randint(-(2**58), 2**58, (2, 3, 7, 8), generator=torch.manual_seed(0))
    for options in (True, True), (False, False), (True, True, -7):
        assert torch.equal(
            ours.avg_pool2d(x, 3, 2, 1, *options), functional.avg_pool2d(x, 3, 2, 1, *options)
        )


@pytest.mark.parametrize(
    "mistake",
    [
        lambda x: ours.topk(x, 9),
        lambda x: ours.sort(x, 4),
        lambda x: ours.gather(x, 0, INDEX),
        lambda x: ours.index_select(x, 0, torch.tensor([0.0])),
        lambda x: ours.max_pool2d(x, 9),
        lambda x: ours.max_pool1d(x, 2),
        lambda x: ours.avg_pool2d(x, 2, 0),
        lambda x: ours.max_unpool2d(x, x.long() + 999, 2),
        lambda x: ours.roi_align(x[:1], ROIS, 2),
        lambda x: ours.nms(x, x, 0.5),
        lambda x: torch.func.jvp(ours.sort, (x,), (x,)),
    ],
)
def test_a_mistake_is_a_runtime_error(mistake):
    with pytest.raises(RuntimeError) as caught:
        mistake(torch.ones(2, 4, 7, 8))
    assert isinstance(caught.value, tamis.Error)


@pytest.fixture
def calls(monkeypatch):
    """The library's operations that the stand-ins have called."""
    names, run = [], tamis._operations.run
    monkeypatch.setattr(
        tamis._operations, "run", lambda op, arguments: names.append(op.name) or run(op, arguments)
    )
    return names


def test_the_swap_lasts_until_its_last_context_ends_and_breaks_nothing(calls):
    boxes, scores = boxes_in(torch.randn(400)).repeat(20, 1), torch.rand(2000)
    first, second = ours.in_torchvision(), ours.in_torchvision("host")
    wanted = batched_nms(boxes, scores, torch.arange(2000) % 7, 0.5)
    with contextlib.ExitStack() as stack:
        with first:
            stack.enter_context(second)
        assert torch.equal(batched_nms(boxes, scores, torch.arange(2000) % 7, 0.5), wanted)
        torch.ops.torchvision.nms.default(boxes.double(), scores.double(), iou_threshold=0.5)
        torch.compiler.reset()
        model = torch.compile(Model("roi_align", Originals()), fullgraph=True, backend="aot_eager")
        got = with_gradient(model, draw(0, dtype=torch.float32))
    assert_close(got, with_gradient(Model("roi_align", Originals()), draw(0, dtype=torch.float32)))
    assert calls == ["nms", "roi_align"]


def test_an_unchanged_detector_gives_the_same_detections(calls):
    torch.manual_seed(0)
    model = torchvision.models.detection.fasterrcnn_mobilenet_v3_large_320_fpn(
        weights_backbone=None, box_score_thresh=0.0, rpn_score_thresh=0.0
    )
    images = [torch.rand(3, 240, 320)]
    with torch.no_grad():
        # Untrained, its scores would all but tie.
        for layer in model.modules():
            if isinstance(layer, torch.nn.BatchNorm2d):
                layer.momentum = 1
        model.backbone(images[0][None])
        for layer in model.rpn.head.bbox_pred, *model.roi_heads.box_predictor.children():
            layer.weight *= 0.05
        wanted = model.eval()(images)
        with ours.in_torchvision():
            got = model(images)
    assert len(wanted[0]["boxes"]) == 100
    assert_close(got, wanted, rtol=1e-4, atol=1e-3)
    assert calls.count("nms") == 2
    assert "roi_align" in calls
