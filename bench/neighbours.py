"""Shapes and data near the workloads', which show whether a speed holds for a class of jobs."""

from dataclasses import replace

from workloads import (
    Workload,
    clustered,
    detect,
    gather,
    head,
    nms,
    normal,
    pool,
    topk,
)

LAST = {"layout": "channels_last"}

NEIGHBOURS = [
    pool("one_image", "max_pool", (1, 64, 112, 112), "3 2 1"),
    pool("odd", "max_pool", (4, 96, 55, 55), "3 2 0"),
    pool("14x14", "max_pool", (8, 512, 14, 14), "2 2 0"),
    pool("7x7", "max_pool", (8, 832, 7, 7), "3 1 1"),
    pool("spp13", "max_pool", (4, 512, 19, 19), "13 1 6"),
    pool("thirds", "max_pool", (8, 32, 150, 150), "3 3 0"),
    pool("signal", "max_pool", (8, 128, 1, 4000), "3 2 1"),
    pool("sppf_nhwc", "max_pool", (8, 20, 20, 256), "5 1 2", **LAST),
    pool("photograph", "max_pool", (1, 720, 1280, 3), "3 1 1", **LAST),
    pool("dense", "avg_pool", (8, 128, 56, 56), "2 2 0"),
    pool("17x17", "avg_pool", (8, 768, 17, 17), "3 1 1"),
    pool("blur", "avg_pool", (1, 3, 512, 512), "11 1 5"),
    Workload("pool.squeeze", "avg_pool", {"output_size": [1, 1]}, normal(8, 96, 56, 56)),
    Workload("pool.adaptive", "avg_pool", {"output_size": [6, 6]}, normal(8, 256, 29, 29)),
    topk("small_token", normal(1, 32_000), 40),
    topk("beams", normal(8, 50_257), 10),
    topk("few_experts", normal(8192, 8), 2),
    topk("64_experts", normal(4096, 64), 6),
    topk("nearest", normal(1024, 4096), 20),
    topk("half", normal(64, 4096), 2048),
    topk("row_max", normal(8400, 80), 1),
    topk("logit_max", normal(16, 128_256), 1),
    topk("down", normal(1000, 1024), 16, axis=0),
    topk("sorts", normal(100, 10_000), 10_000),
    nms("300", clustered(300)),
    nms("3k", clustered(3000)),
    replace(nms("loose", clustered(12_000)), attrs={"iou_threshold": 0.7}),
    replace(nms("strict", clustered(12_000)), attrs={"iou_threshold": 0.3}),
    replace(nms("50k", clustered(50_000)), attrs={"iou_threshold": 0.45}),
    replace(detect("large", candidates="best", score_threshold=0.25), draw=head(33_600)),
    detect("some", score_threshold=0.01, max_candidates=30_000),
    gather("tokens", "gather", (32_000, 4096), (512,)),
    gather("narrow", "gather", (100_000, 128), (50_000,)),
    gather("few", "gather", (8400, 84), (300,)),
    gather("numbers", "gather", (10**6,), (10**6,)),
    gather("middle", "gather", (32, 512, 256), (128,), axis=1),
    gather("down", "gather_elements", (1024, 1024), (512, 1024), axis=0),
    gather("picks", "gather_elements", (4096, 1000), (4096, 8), axis=1),
]
