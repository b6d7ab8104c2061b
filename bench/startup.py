"""Times an open device's first result with our kernel cache cold and warm, and the driver's empty.

Example: python3 bench/startup.py --device opencl
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
from pathlib import Path

from workloads import WORKLOADS, write_case

NAMES = ["pool.sppf", "topk.token", "nms.6k", "gather.columns"]


def first_result_ms(options: argparse.Namespace, case: Path, cache: Path) -> float:
    command = [options.tamis, "bench", case, "--first", "--json", "--cache", cache]
    with tempfile.TemporaryDirectory() as empty:
        environment = os.environ | {"POCL_CACHE_DIR": empty, "MESA_SHADER_CACHE_DIR": empty}
        printed = subprocess.check_output([*command, "--device", options.device], env=environment)
    return float(json.loads(printed)[0]["median_ms"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="auto", help="as for the tamis command")
    parser.add_argument("--tamis", type=Path, default=Path(__file__).parents[1] / "build/bin/tamis")
    options = parser.parse_args()
    print("| workload | cold, ms | warm, ms |\n|---|---|---|")
    for workload in (w for w in WORKLOADS if w.name in NAMES):
        with tempfile.TemporaryDirectory() as folder:
            case, cache = (
                write_case(workload, workload.inputs(), Path(folder)),
                Path(folder, "cache"),
            )
            cold, *warm = (first_result_ms(options, case, cache) for _ in range(6))
        print(f"| {workload.name} | {cold:.0f} | {statistics.median(warm):.1f} |", flush=True)


if __name__ == "__main__":
    main()
