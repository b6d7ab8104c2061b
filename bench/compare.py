"""Times tamis beside PyTorch and ONNX Runtime in one run, and checks that all give one answer.

Example: python3 bench/compare.py --device opencl 'topk.*' pool.resnet
"""

import argparse
import fnmatch
import json
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from peers import PEERS, VERSIONS, Run
from workloads import WORKLOADS, Inputs, Workload, write_case

# The peers' thread pools spin for a while after their work, which would slow whoever is next.
SETTLE_SECONDS = 0.3


@dataclass(frozen=True)
class Tamis:
    program: Path
    device: str

    def call(self, *arguments: object) -> str:
        command = [str(self.program), *map(str, arguments), "--device", self.device]
        finished = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
        if finished.returncode != 0:
            sys.exit(finished.returncode)  # it has said why
        return finished.stdout


def agrees(workload: Workload, inputs: Inputs, ours: Inputs, theirs: dict[str, Any]) -> bool:
    if workload.op == "nms":
        ours = {"kept": ours["indices"][: int(ours["count"])]}
    if workload.op == "topk":
        # The peers order ties as they like, so our indices are checked against the values.
        picked = np.take_along_axis(inputs["x"], ours["indices"], workload.attrs["axis"])
        if not np.array_equal(picked, ours["values"]):
            return False
    tolerance = 1e-5 if workload.op == "avg_pool" else 0
    return all(
        ours[name].shape == tuple(value.shape)
        and np.allclose(ours[name], np.asarray(value), rtol=0, atol=tolerance)
        for name, value in theirs.items()
    )


def median_ms(run: Run, seconds: float = 1) -> float:
    run()
    times: list[float] = []
    while len(times) < 3 or sum(times) < seconds:
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    time.sleep(SETTLE_SECONDS)
    return 1e3 * statistics.median(times)


def compare(workload: Workload, tamis: Tamis, rounds: int, folder: Path) -> float:
    """Prints a row of the table, and returns the fastest peer's time over ours."""
    inputs = workload.inputs()
    case = write_case(workload, inputs, folder)
    tamis.call("run", case, "--out", folder)
    ours = {path.stem: np.load(path) for path in (folder / "case").iterdir()}
    peers = {name: run for name, make in PEERS.items() if (run := make(workload, inputs))}
    for name, run in peers.items():
        if not agrees(workload, inputs, ours, run()):
            sys.exit(f"{workload.name}: tamis and {name} give different results")
    time.sleep(SETTLE_SECONDS)

    times: dict[str, list[float]] = {name: [] for name in ["tamis", *peers]}
    for _ in range(rounds):
        (timing,) = json.loads(tamis.call("bench", case, "--json"))
        times["tamis"].append(timing["median_ms"])
        for name, run in peers.items():
            times[name].append(median_ms(run))
    medians = {name: statistics.median(values) for name, values in times.items()}
    ratio = min(medians[name] for name in peers) / medians["tamis"]
    cells = [f"{medians[name]:.3g}" if name in medians else "-" for name in ["tamis", *PEERS]]
    cells += [f"{ratio:.1f}x", timing["variant"], timing["launches"], timing["scratch_bytes"]]
    print(f"| {workload.name} | {' | '.join(map(str, cells))} |", flush=True)
    return ratio


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", default=["*"], help="workloads to run (all)")
    parser.add_argument("--device", default="auto", help="as for the tamis command")
    parser.add_argument("--tamis", type=Path, default=Path(__file__).parents[1] / "build/bin/tamis")
    parser.add_argument("--rounds", type=int, default=3, help="turns that each side gets (3)")
    options = parser.parse_args()
    chosen = [w for w in WORKLOADS if any(fnmatch.fnmatch(w.name, p) for p in options.patterns)]
    if not chosen or options.rounds < 1 or not options.tamis.is_file():
        parser.error(f"needs a matching workload, at least one round, and {options.tamis} built")

    tamis = Tamis(options.tamis, options.device)
    print(f"{tamis.call('devices').strip()}\nagainst {VERSIONS} on the CPU; times in ms\n")
    print(
        f"| workload | tamis | {' | '.join(PEERS)} | ratio | variant | launches | scratch bytes |"
    )
    print("|---" * (len(PEERS) + 6) + "|")
    ratios: dict[str, list[float]] = {}
    for workload in chosen:
        with tempfile.TemporaryDirectory() as folder:
            ratio = compare(workload, tamis, options.rounds, Path(folder))
        ratios.setdefault(workload.name.split(".")[0], []).append(ratio)
    means = (f"{kind} {statistics.geometric_mean(values):.1f}x" for kind, values in ratios.items())
    print(f"\nGeometric means: {', '.join(means)}")


if __name__ == "__main__":
    main()
