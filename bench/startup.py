"""Times an open device's first result with our kernel cache cold and warm, and the driver's empty.

Example: python3 bench/startup.py --device opencl
"""

import argparse
import os
import statistics
import tempfile
from pathlib import Path

from measure import Tamis, add_tamis_options
from workloads import WORKLOADS, write_case

NAMES = ["pool.sppf", "topk.token", "nms.6k", "detect.predict", "gather.columns"]


def first_result_ms(tamis: Tamis, case: Path, cache: Path) -> float:
    with tempfile.TemporaryDirectory() as empty:
        environment = os.environ | {"POCL_CACHE_DIR": empty, "MESA_SHADER_CACHE_DIR": empty}
        return float(tamis.timing(case, "--first", "--cache", cache, env=environment)["median_ms"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_tamis_options(parser)
    tamis = Tamis.from_options(parser.parse_args())
    print("| workload | cold, ms | warm, ms |\n|---|---|---|")
    for workload in (w for w in WORKLOADS if w.name in NAMES):
        with tempfile.TemporaryDirectory() as folder:
            case, cache = (
                write_case(workload, workload.inputs(), Path(folder)),
                Path(folder, "cache"),
            )
            cold, *warm = (first_result_ms(tamis, case, cache) for _ in range(6))
        print(f"| {workload.name} | {cold:.0f} | {statistics.median(warm):.1f} |", flush=True)


if __name__ == "__main__":
    main()
