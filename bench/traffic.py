"""Counts the GPU kernels' traffic to global memory under Oclgrind, on scaled-down workloads.

Each is held to a multiple of the least: every needed element read once, and every output written
once. It exits 1 if one is over.

Example: python3 bench/traffic.py 'pool.*'
"""

import argparse
import fnmatch
import re
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from workloads import WORKLOADS, Workload, gather, normal, topk, write_case

MOST = {"pool": 2, "topk": 2.2, "gather": 1.5}
# Its blocks are half of a batch of loads, which then repeats addresses.
MOST |= {"topk.proposals": 3.6}

# Fewer images and channels; planes are whole but for the largest.
POOL_SHAPES = {
    "pool.resnet": (1, 4, 112, 112),
    "pool.resnet_nhwc": (1, 56, 56, 32),
    "pool.resnet_indices": (1, 4, 112, 112),
    "pool.vgg": (1, 2, 224, 224),
    "pool.sppf": (1, 64, 20, 20),
    "pool.keypoints": (1, 1, 135, 240),
    "pool.video": (1, 2, 16, 56, 56),
    "pool.inception": (1, 32, 35, 35),
    "pool.global": (1, 1024, 7, 7),
}

SCALED = [
    *(replace(w, draw=normal(*POOL_SHAPES[w.name])) for w in WORKLOADS if w.name in POOL_SHAPES),
    topk("token", normal(1, 151_936), 50),
    topk("search", normal(1, 2**18), 100),
    topk("experts", normal(64, 256), 8),
    topk("classes", normal(32, 1000), 5),
    topk("proposals", normal(1, 201_600), 2000),
    topk("heatmap", normal(1, 163_840, then=lambda x: np.maximum(x - 4, 0)), 100),
    topk("rising", normal(1, 2**18, then=np.sort), 100),
    topk("argmax", normal(1, 80, 2100), 1, axis=1),
    gather("embedding", "gather", (1000, 768), (128,)),
    gather("boxes", "gather", (10**4, 4), (10**4,)),
    gather("points", "gather_nd", (64, 64, 32), (2000, 2)),
]


def bytes_moved(report: str) -> int:
    """Oclgrind gives bytes for loads and stores, but lists these functions only as calls."""
    total = sum(map(int, re.findall(r"(?:load|store) global \((\d+) bytes\)", report)))
    for count, width in re.findall(r"(\d+) - call _Z\d+v(?:load|store)(\d+)\w*PU3AS1", report):
        total += 4 * int(width) * int(count)
    return total + 4 * sum(map(int, re.findall(r"(\d+) - call _Z\d+atomic_\w*PU3AS1", report)))


def measure(workload: Workload, program: Path, folder: Path) -> float:
    inputs = workload.inputs()
    case = write_case(workload, inputs, folder)
    # A typical GPU's shared memory and largest group.
    simulator = ["oclgrind", "--inst-counts", "--local-mem-size", "49152", "--max-wgsize", "1024"]
    command = [
        *simulator,
        str(program),
        "run",
        str(case),
        "--out",
        str(folder),
        "--device",
        "opencl:oclgrind",
    ]
    report = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    written = sum(np.load(path).nbytes for path in (folder / "case").iterdir())
    read = written + inputs["indices"].nbytes if "indices" in inputs else inputs["x"].nbytes
    return bytes_moved(report.replace(",", "")) / int(read + written)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", default=["*"], help="workloads to count (all)")
    parser.add_argument("--tamis", type=Path, default=Path(__file__).parents[1] / "build/bin/tamis")
    options = parser.parse_args()
    chosen = [w for w in SCALED if any(fnmatch.fnmatch(w.name, p) for p in options.patterns)]
    if not chosen:
        parser.error("no workload matches")
    print("| workload | traffic | at most |\n|---|---|---|")
    wrong = []
    for workload in chosen:
        with tempfile.TemporaryDirectory() as folder:
            ratio = measure(workload, options.tamis, Path(folder))
        most = MOST.get(workload.name, MOST[workload.name.split(".")[0]])
        print(f"| {workload.name} | {ratio:.2f}x | {most}x |", flush=True)
        # Less than the least would mean that some accesses went uncounted.
        wrong += [] if 1 <= ratio <= most else [workload.name]
    if wrong:
        sys.exit(f"out of bounds: {', '.join(wrong)}")


if __name__ == "__main__":
    main()
