"""The steps of a detector's tail, and of a sampler, in plain NumPy, in doubles."""

import numpy as np


def sigmoid(x):
    return 1 / (1 + np.exp(-x.astype(float)))


def to_corners(boxes):
    boxes = boxes.astype(float)
    return np.hstack([boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, :2] + boxes[:, 2:] / 2])


def draw_boxes(rng, count):
    """As centre and size, ten round each object."""
    objects = np.hstack(
        [rng.uniform(0, 640, (count // 10, 2)), rng.uniform(20, 150, (count // 10, 2))]
    )
    return (objects[rng.integers(count // 10, size=count)] + rng.normal(0, 4, (count, 4))).astype(
        "f"
    )


def decode(anchors, offsets):
    centres = anchors[:, :2] + offsets[:, :2] * anchors[:, 2:]
    return to_corners(np.hstack([centres, anchors[:, 2:] * np.exp(offsets[:, 2:])]))


def suppress(corners, scores, threshold, iou, most, candidates=None, groups=None):
    """Per-class greedy NMS over scores [N, C] and corners [N, 4] or [N, C, 4].

    Returns the kept boxes and their classes.
    """
    boxes, classes = np.nonzero(scores > threshold)
    order = np.argsort(-scores[boxes, classes], kind="stable")[:candidates]
    corners = corners[boxes, classes] if corners.ndim == 3 else corners[boxes]
    groups = classes if groups is None else groups[boxes]
    areas = np.prod(corners[:, 2:] - corners[:, :2], axis=1)
    kept = []
    while len(order) and len(kept) < most:
        kept.append(order[0])
        best, rest = order[0], order
        low = np.maximum(corners[best, :2], corners[rest, :2])
        high = np.minimum(corners[best, 2:], corners[rest, 2:])
        shared = np.prod(np.maximum(high - low, 0), axis=1)
        overlaps = shared > iou * (areas[best] + areas[rest] - shared)
        order = order[1:][~(overlaps & (groups[rest] == groups[best]))[1:]]
    return boxes[kept], classes[kept]


def only_best(scores):
    return np.where(np.arange(scores.shape[1]) == scores.argmax(1)[:, None], scores, -1)


def softmax(x):
    weights = np.exp(x.astype(float) - x.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)


def anchors_of(shapes, strides):
    """Centre and size for each cell of the levels."""
    return np.array(
        [
            ((x + 0.5) * s, (y + 0.5) * s, s, s)
            for shape, s in zip(shapes, strides, strict=True)
            for y, x in np.ndindex(shape)
        ]
    )


def from_bins(anchors, logits):
    bins = softmax(logits.reshape(len(logits), 4, -1))
    distances = bins @ np.arange(bins.shape[-1]) * anchors[:, 2:3]
    return np.hstack([anchors[:, :2] - distances[:, :2], anchors[:, :2] + distances[:, 2:]])


def probiou(boxes):
    """Of every pair, by the Bhattacharyya distance of two Gaussians."""
    boxes = boxes.astype(float)
    cos, sin = np.cos(boxes[:, 4]), np.sin(boxes[:, 4])
    turns = np.array([[cos, -sin], [sin, cos]]).transpose(2, 0, 1)
    own = turns * (boxes[:, None, 2:4] ** 2 / 12) @ turns.transpose(0, 2, 1)
    mean, apart = (own[:, None] + own) / 2, boxes[:, None, :2] - boxes[:, :2]
    sizes = np.sqrt(np.linalg.det(own))
    distance = np.einsum("abi,abij,abj->ab", apart, np.linalg.inv(mean), apart) / 8
    distance += np.log(np.linalg.det(mean) / np.outer(sizes, sizes)) / 2
    return 1 - np.sqrt(np.maximum(1 - np.exp(-distance), 0))


def bilinear(planes, ys, xs):
    """`planes` [..., H, W] on a grid of places, which are clamped to them."""
    for axis, places in (-1, xs), (-2, ys):
        cells = np.arange(planes.shape[axis])
        weights = np.maximum(1 - abs(np.clip(places, 0, cells[-1])[:, None] - cells), 0)
        planes = planes @ weights.T if axis == -1 else weights @ planes
    return planes


def kept_weights(logits, temperature=1, k=None, top_p=1, min_p=0):
    """The tokens that are kept, in order, and their weights."""
    logits = np.asarray(logits, float)
    order = np.argsort(-logits, kind="stable")[: (logits > -np.inf).sum()][
        : k if temperature else 1
    ]
    weights = np.exp((logits[order] - logits[order[0]]) / (temperature or 1))
    count = (
        len(order) if top_p == 1 else np.searchsorted(weights.cumsum(), top_p * weights.sum()) + 1
    )
    count = min(count, (weights >= min_p).sum())
    return order[:count], weights[:count]


def sampled(logits, uniform, **rules):
    """The token, its probability and how many were kept."""
    order, weights = kept_weights(logits, **rules)
    drawn = np.searchsorted(weights.cumsum(), uniform * weights.sum(), "right")
    return order[drawn], weights[drawn] / weights.sum(), len(order)
