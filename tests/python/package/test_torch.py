"""The stand-ins against the originals. scripts/test-python --torch runs these."""

import inspect
import itertools

import pytest
import tamis
import tamis.torch as ours
import torch
import torchvision
from hypothesis import given
from hypothesis import strategies as st
from torch.fx.experimental.proxy_tensor import make_fx
from torch.nn import functional
from torch.testing import assert_close

SEEDS = st.integers(0, 2**31)


def assert_same(got, wanted):
    assert_close(got, wanted, rtol=0, atol=0)


def test_signatures_are_the_originals_with_a_device():
    for name, original in [
        ("nms", torchvision.ops.nms),
        ("batched_nms", torchvision.ops.batched_nms),
        ("roi_align", torchvision.ops.roi_align),
        ("max_pool2d", functional._max_pool2d),
        ("max_unpool3d", functional.max_unpool3d),
    ]:
        names = [*inspect.signature(original).parameters, "device"]
        assert list(inspect.signature(getattr(ours, name)).parameters) == names


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.int64])
def test_topk(device, dtype):
    x = torch.randperm(210, generator=torch.manual_seed(0)).reshape(5, 6, 7).to(dtype)
    for view, dim in (x, -1), (x.transpose(0, 2), 1), (x[1:, ::2].expand(2, 4, 3, 7), 2):
        got = ours.topk(view, 3, dim, largest=False, device=device)
        assert isinstance(got, torch.return_types.topk)
        assert_same(got, torch.topk(view, 3, dim, largest=False))
        assert (
            tamis.topk(view, 3, dim, device=device).indices.tolist()
            == view.topk(3, dim)[1].tolist()
        )
    assert_same(ours.topk(x[0, 0, 0], 1, device=device), torch.topk(x[0, 0, 0], 1))
    out = torch.empty(0, dtype=dtype), torch.empty(0, dtype=torch.int64)
    ours.topk(x, 2, out=out, device=device)
    assert_same(out, tuple(x.topk(2)))


@pytest.mark.parametrize("dtype", [torch.float32, torch.bool, torch.int16, torch.complex64])
def test_gather(device, dtype):
    torch.manual_seed(1)
    x, index = torch.randint(3, (4, 5, 6)).to(dtype).transpose(0, 1), torch.randint(4, (3, 9, 2))
    assert_same(ours.gather(x, 1, index, device=device), torch.gather(x, 1, index))
    with pytest.raises(IndexError):
        ours.gather(x, 1, index - 4, device=device)


@given(SEEDS, st.integers(2, 4), st.sampled_from([None, [], 1, (2, 3)]), st.booleans(), st.data())
def test_pooling(device, seed, kernel, stride, ceil_mode, data):
    x = torch.randn(2, 5, 9, 10, generator=torch.manual_seed(seed))
    x = data.draw(st.sampled_from([x, x[0], x.to(memory_format=torch.channels_last), x.mT]))
    window = kernel, stride, data.draw(st.integers(0, kernel // 2))
    options = data.draw(st.integers(1, 2)), ceil_mode, data.draw(st.booleans())
    got = ours.max_pool2d(x, *window, *options, device=device)
    assert_close(
        got, functional.max_pool2d(x, *window, *options), rtol=0, atol=0, check_stride=True
    )
    options = ceil_mode, data.draw(st.booleans()), data.draw(st.sampled_from([None, 3]))
    got = ours.avg_pool2d(x, *window, *options, device=device)
    assert_close(got, functional.avg_pool2d(x, *window, *options))


@given(SEEDS, st.sampled_from([0, 0.1, 0.2, 0.3, 0.6, 1 / 3, 2]), st.integers(0, 200))
def test_nms_where_ious_land_on_the_threshold(device, seed, threshold, count):
    torch.manual_seed(seed)
    boxes = torch.randint(1, 6, (count, 2, 2)).cumsum(1).flatten(1).float()
    scores, classes = torch.randperm(count).float(), torch.randint(3, (count,))
    wanted = torchvision.ops.nms(boxes, scores, threshold)
    assert_same(ours.nms(boxes, scores, threshold, device=device), wanted)
    wanted = torchvision.ops.batched_nms(boxes, scores, classes, threshold)
    for idxs in classes, classes.float():
        assert_same(ours.batched_nms(boxes, scores, idxs, threshold, device=device), wanted)


def test_unusual_tensors_give_the_originals_results():
    negated = torch.tensor([1 + 1j, 2 + 3j, 2j]).conj().imag
    assert_same(ours.topk(negated, 1), torch.topk(negated, 1))
    for index in torch.tensor([1]), torch.empty(0, 0).long():
        assert_same(ours.gather(negated, 0, index), torch.gather(negated, 0, index))
    boxes = torch.tensor([[0.0, 0, 4, 4], [0, 0, 4, 5], [4, 5, 0, 0]])
    for scores in torch.tensor([[0.8, torch.nan, 0.1], [0.1, 0.8, 0.9]]):
        assert_same(ours.nms(boxes, scores, 0.5), torchvision.ops.nms(boxes, scores, 0.5))
    assert ours.batched_nms(*torch.empty(3, 0), 0.5).tolist() == []


@pytest.mark.parametrize("shape", [(2, 4, 4), (1, 2, 4, 4), (3, 1, 4, 4), (2, 3, 2, 2)])
def test_results_have_the_originals_strides(shape):
    for order in itertools.permutations(range(len(shape))):
        back = [order.index(axis) for axis in range(len(shape))]
        x = torch.randn([2 * shape[axis] for axis in order]).permute(back)
        for view in x, x[..., ::2, :], x[..., 1:-1], x[:1]:
            for name in "max_pool2d", "avg_pool2d":
                got, wanted = getattr(ours, name)(view, 2), getattr(functional, name)(view, 2)
                assert_close(got, wanted, check_stride=min(wanted.shape) > 1)
                assert got.is_contiguous() == wanted.is_contiguous()


class Pooling(torch.nn.Module):
    def forward(self, x):
        return torch.from_numpy(tamis.max_pool(x, 2)) + 1


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "trace",
    [
        lambda model, x: torch.jit._get_trace_graph(model, x),  # what TorchScript exports use
        torch.export.export,
        lambda model, x: torch.func.functionalize(model)(*x),
        lambda model, x: make_fx(model)(*x),
        lambda model, x: torch.func.jvp(model, x, x),
    ],
)
def test_a_trace_of_the_plain_functions_is_refused(trace):
    with pytest.raises(tamis.InvalidError, match=r"cannot be traced|no forward gradients"):
        trace(Pooling(), (torch.ones(1, 1, 2, 2),))


@pytest.mark.filterwarnings("ignore")
def test_pytorch_does_not_misread_the_result_of_nms_on_a_device():
    boxes = torch.tensor([[0.0, 0, 4, 4], [0, 0, 4, 5], [5, 5, 6, 6]])
    with pytest.raises((TypeError, RuntimeError, IndexError)):
        boxes[tamis.nms(boxes, tamis.to_device(torch.tensor([0.8, 0.9, 0.1])), 0.5)]


def test_a_divisor_does_not_overflow_on_the_way(device):
    lowest = torch.finfo().min
    x = torch.tensor([[[lowest, lowest], [5, 5]]])
    got = ours.avg_pool2d(x, 2, divisor_override=4, device=device)
    assert_close(got, torch.tensor([[[lowest / 2]]]))


def test_the_package_takes_and_fills_pytorch_s_tensors():
    x = torch.tensor([1.0, 3.0], requires_grad=True)
    assert tamis.topk(x, 1, device="host").indices == 1
    for dtype in torch.float32, torch.bfloat16, torch.bool:
        given = x.detach().to(dtype)
        assert torch.equal(torch.from_dlpack(tamis.to_device(given, "host")), given)
        out = torch.zeros(2, dtype=dtype), torch.zeros(2, dtype=torch.int64)
        assert tamis.topk(given, 2, out=out, device="host").values is out[0]
        assert all(map(torch.equal, out, given.sort(descending=True, stable=True)))
    with pytest.raises(tamis.InvalidError, match="needs a gradient"):
        tamis.gather(x, [1, 0], out=x, device="host")


def test_float64_keeps_its_precision(device):
    boxes = torch.tensor([[0, 6e6, 1, 6e6 + 1.2], [0, 6e6, 1, 6e6 + 0.8]], dtype=torch.float64)
    scores = torch.tensor([0.9, 0.8], dtype=torch.float64)
    for threshold in 0.6, 0.7:
        wanted = torchvision.ops.nms(boxes, scores, threshold)
        assert torch.equal(ours.nms(boxes, scores, threshold, device=device), wanted)
    x = torch.rand(1, 2, 6, 6, dtype=torch.float64, generator=torch.Generator().manual_seed(1))
    for name in "max_pool2d", "avg_pool2d":
        got = getattr(ours, name)(x, 2, device=device)
        assert_close(got, getattr(functional, name)(x, 2), rtol=1e-15, atol=0)
