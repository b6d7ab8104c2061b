"""Optional: the same detections as torchvision's, DETR's and Ultralytics' own post-processing.

pip install . pytest torch torchvision transformers timm ultralytics && pytest tests/real_code
"""

import numpy as np
import pytest
import tamis
import torch
import torchvision
import transformers
from numpy.testing import assert_allclose, assert_array_equal
from ultralytics.nn.modules import head as heads
from ultralytics.utils import nms, ops

PHOTO = (480, 640)
SIDE, STRIDES = 320, [8, 16, 32]
LETTERBOX = np.float32([[2, 2, 0, -80, 640, 480]])


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(1)
    with torch.no_grad():
        yield


@pytest.fixture(params=["cpu", "opencl", "vulkan"])
def device(request):
    tamis.set_default_device(request.param)


def assert_same(found, boxes, scores, classes, least=10):
    count = len(boxes)
    assert found.count[0] == count >= least
    assert_array_equal(found.classes[0, :count], classes)
    assert_allclose(found.scores[0, :count], scores, rtol=2e-6)
    assert_allclose(found.boxes[0, :count], boxes, atol=2e-3)


def test_faster_rcnn(device):
    model = torchvision.models.detection.fasterrcnn_resnet50_fpn(weights_backbone=None).eval()
    pictures = torchvision.models.detection.image_list.ImageList(torch.zeros(1, 3, *PHOTO), [PHOTO])
    maps = [torch.zeros(1, 1, -(-PHOTO[0] // s), PHOTO[1] // s) for s in (4, 8, 16, 32, 64)]
    (anchors,), sizes = model.rpn.anchor_generator(pictures, maps), [3 * m.numel() for m in maps]
    offsets, logits = torch.randn(len(anchors), 4) / 3, torch.randn(len(anchors), 1) - 3
    decoded = model.rpn.box_coder.decode(offsets, [anchors]).view(1, -1, 4)
    (rois,), (scores,) = model.rpn.filter_proposals(decoded, logits, [PHOTO], sizes)

    starts = np.cumsum([0, *sizes])
    best = [
        tamis.topk(logits[start : start + size, 0], min(size, 1000), first_index=start).indices
        for start, size in zip(starts, sizes, strict=False)
    ]
    groups, best = np.repeat(np.arange(5), [len(each) for each in best]), np.concatenate(best)
    clip = {"clip_height": PHOTO[0], "clip_width": PHOTO[1]}
    proposals = tamis.multiclass_nms(
        tamis.gather(offsets, best)[None],
        tamis.gather(logits, best)[None],
        0.7,
        anchors=tamis.gather(anchors, best),
        groups=groups,
        logits=True,
        min_size=1e-3,
        max_output=1000,
        **clip,
    )
    assert_same(proposals, rois, scores, 0, least=1000)

    features = torch.randn(1, 16, 30, 40)
    wanted = torchvision.ops.roi_align(features, [rois], 7, 1 / 16, 2)
    assert_allclose(
        tamis.roi_align(features, rois, [0] * 1000, 7, spatial_scale=1 / 16, sampling_ratio=2),
        wanted,
        atol=1e-5,
    )

    offsets, logits = torch.randn(1000, 91 * 4), torch.randn(1000, 91) * 2
    wanted = model.roi_heads.postprocess_detections(logits, offsets, [rois], [PHOTO])
    found = tamis.multiclass_nms(
        offsets.view(1, 1000, 91, 4),
        logits[None],
        0.5,
        anchors=proposals.boxes,
        valid_count=proposals.count,
        center_variance=0.1,
        size_variance=0.2,
        softmax=True,
        background_class=0,
        score_threshold=0.05,
        min_size=1e-2,
        max_output=100,
        **clip,
    )
    assert_same(found, *(each[0] for each in wanted), least=100)


def test_detr(device):
    name = "facebook/detr-resnet-50"
    processor = transformers.DetrImageProcessor.from_pretrained(name)
    model = transformers.DetrForObjectDetection.from_pretrained(name).eval()
    raw = model(torch.nn.functional.interpolate(torch.randn(1, 3, 12, 16) * 2, PHOTO))
    wanted = processor.post_process_object_detection(raw, 0.001, [PHOTO])[0]
    order, size = wanted["scores"].argsort(descending=True), PHOTO[::-1]
    found = tamis.multiclass_nms(
        raw.pred_boxes,
        raw.logits,
        1,
        softmax=True,
        background_class=91,
        candidates="best",
        score_threshold=0.001,
        max_output=100,
        box_format="center",
        image=np.float32([[*size, 0, 0, *size]]),
    )
    inside = np.clip(wanted["boxes"][order].numpy(), 0, np.tile(size, 2))
    assert_same(found, inside, wanted["scores"][order], wanted["labels"][order])


def run_head(kind, classes, **options):
    """The decoded head, and the arguments for its raw levels."""
    head = kind(nc=classes, ch=(16, 16, 16), **options).eval()
    head.stride = torch.tensor(STRIDES, dtype=torch.float32)
    for module in head.modules():
        if isinstance(module, torch.nn.Conv2d) and module.weight.requires_grad:
            torch.nn.init.kaiming_normal_(module.weight)
    for branch in head.cv3:
        branch[-1].bias.fill_(-4 if classes > 1 else -2)
    decoded, raw = head([torch.randn(1, 16, SIDE // s, SIDE // s) * 2 for s in STRIDES])
    levels = {
        name: [
            part.unflatten(2, (SIDE // s, -1)).permute(0, 2, 3, 1)
            for part, s in zip(
                raw[name].split([(SIDE // s) ** 2 for s in STRIDES], 2), STRIDES, strict=True
            )
        ]
        for name in ("boxes", "scores")
    }
    levels |= {
        "strides": STRIDES,
        "decode": "distances",
        "bins": 16,
        "logits": True,
        "candidates": "best",
    }
    return decoded, levels | {"iou_threshold": 0.7, "score_threshold": 0.25, "max_output": 300}


def suppressed(decoded, classes, **options):
    return nms.non_max_suppression(decoded.clone(), 0.25, 0.7, nc=classes, **options)[0]


def assert_same_in_photo(found, rows):
    assert_same(
        found, ops.scale_boxes((SIDE, SIDE), rows[:, :4].clone(), PHOTO), rows[:, 4], rows[:, 5]
    )


def test_ultralytics_detect(device):
    decoded, levels = run_head(heads.Detect, 20)
    assert_same_in_photo(tamis.multiclass_nms(**levels, image=LETTERBOX), suppressed(decoded, 20))


def test_ultralytics_segment(device):
    (decoded, prototypes), levels = run_head(heads.Segment, 20, npr=16)
    rows = suppressed(decoded, 20)
    found = tamis.multiclass_nms(**levels, coefficients=decoded.mT[..., -32:])
    assert_same(found, rows[:, :4], rows[:, 4], rows[:, 5])
    wanted = ops.process_mask(prototypes[0], rows[:, 6:], rows[:, :4], (SIDE, SIDE)).numpy()
    masks = tamis.instance_masks(prototypes, found.coefficients, found.boxes, found.count)
    assert wanted.mean() > 0.01
    assert (masks[0, : len(rows)] != wanted).mean() < 1e-5


def test_ultralytics_pose(device):
    decoded, levels = run_head(heads.Pose, 1)
    rows = suppressed(decoded, 1)
    found = tamis.multiclass_nms(
        **levels, keypoints=decoded.mT[..., 5:].unflatten(2, (17, 3)), image=LETTERBOX
    )
    assert_same_in_photo(found, rows)
    wanted = ops.scale_coords((SIDE, SIDE), rows[:, 6:].reshape(-1, 17, 3), PHOTO)
    assert_allclose(found.keypoints[0, : len(rows)], wanted, atol=1e-3)


def test_ultralytics_obb(device):
    decoded, levels = run_head(heads.OBB, 15)
    rows = suppressed(decoded, 15, rotated=True)
    found = tamis.multiclass_nms(
        **levels,
        box_format="rotated",
        angles=decoded[:, -1],
        overlap="probiou",
        suppression="fast",
        iou_inclusive=True,
    )
    assert_same(found, rows[:, [0, 1, 2, 3, -1]], rows[:, 4], rows[:, 5])
