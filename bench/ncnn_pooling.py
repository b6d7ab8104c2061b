"""Times 2-D pooling beside ncnn's Vulkan path, on the first Vulkan device of each.

ncnn's Python binding always uploads its input. So a network pools one input several times, keeps
one cell of each result, and is timed against one that does so once.

Example: python3 bench/ncnn_pooling.py
"""

import argparse
import statistics
import sys
import tempfile
from pathlib import Path

import ncnn
import numpy as np
from measure import Tamis, add_tamis_options, median_ms
from workloads import WORKLOADS, Array, Workload, write_case

REPEATS = 5


def pooling_layer(workload: Workload, source: str, target: str) -> str:
    attrs = workload.attrs
    form = "4=1"
    if "kernel" in attrs:
        form = f"1={attrs['kernel'][0]} 2={attrs['strides'][0]} 3={attrs['pads_begin'][0]} 5=1"
    return f"Pooling {target} 1 1 {source} {target} 0={int(workload.op == 'avg_pool')} {form}"


def network(workload: Workload, repeats: int) -> ncnn.Net:
    names = [[f"{kind}{i}" for i in range(repeats)] for kind in "xyc"]
    layers = ["Input x 0 1 x", f"Split split 1 {repeats} x {' '.join(names[0])}"]
    for source, pooled, cell in zip(*names, strict=True):
        layers += [
            pooling_layer(workload, source, pooled),
            f"Crop {cell} 1 1 {pooled} {cell} 3=1 4=1 5=4",
        ]
    layers.append(f"Concat cells {repeats} 1 {' '.join(names[2])} cells")
    net = ncnn.Net()
    net.opt.use_vulkan_compute = True
    net.opt.use_fp16_packed = net.opt.use_fp16_storage = net.opt.use_fp16_arithmetic = False
    net.load_param_mem(f"7767517\n{len(layers)} {3 * repeats + 2}\n" + "\n".join(layers) + "\n")
    net.load_model(ncnn.DataReaderFromEmpty())
    return net


def extract(net: ncnn.Net, x: ncnn.Mat, name: str) -> Array:
    with net.create_extractor() as extractor:
        extractor.input("x", x)
        return np.array(extractor.extract(name)[1])


def compare(workload: Workload, tamis: Tamis, folder: Path) -> None:
    inputs = workload.inputs()
    case = write_case(workload, inputs, folder)
    x, y = inputs["x"], tamis.outputs(case)["y"]
    if "layout" in workload.attrs:
        x, y = x.transpose(0, 3, 1, 2), y.transpose(0, 3, 1, 2)
    # ncnn has no batch axis, and packs the channels as it likes.
    planes = x.reshape(-1, *x.shape[2:])
    matrix = ncnn.Mat(*planes.shape[::-1])
    np.array(matrix, copy=False)[:] = planes
    once, often = network(workload, 1), network(workload, REPEATS)
    if not np.allclose(extract(once, matrix, "y0").reshape(y.shape), y, atol=1e-5):
        sys.exit(f"{workload.name}: tamis and ncnn give different results")
    turns = [
        (
            tamis.timing(case)["median_ms"],
            (
                median_ms(lambda: extract(often, matrix, "cells"), tamis.seconds)
                - median_ms(lambda: extract(once, matrix, "cells"), tamis.seconds)
            )
            / (REPEATS - 1),
        )
        for _ in range(3)
    ]
    ours, theirs = map(statistics.median, zip(*turns, strict=True))
    print(f"| {workload.name} | {ours:.3g} | {theirs:.3g} | {theirs / ours:.1f}x |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_tamis_options(parser, "vulkan")
    tamis = Tamis.from_options(parser.parse_args())
    if ncnn.get_gpu_count() == 0:
        sys.exit("ncnn finds no Vulkan device")
    print(f"{tamis.device_name()} against ncnn {ncnn.__version__}; times in ms\n")
    print("| workload | tamis | ncnn | ratio |\n|---|---|---|---|")
    # ncnn has no indices, and no Vulkan path for three axes.
    for workload in WORKLOADS:
        if workload.op.endswith("pool") and workload.name not in (
            "pool.resnet_indices",
            "pool.video",
        ):
            with tempfile.TemporaryDirectory() as folder:
                compare(workload, tamis, Path(folder))


if __name__ == "__main__":
    main()
