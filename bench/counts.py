"""Counts what the GPU kernels do in warps of 32, with no GPU, and checks their outputs.

It exits 1 if a count has passed its ceiling in ceilings.json, or if instructions outgrow their job.

Example: python3 bench/counts.py --launches 'topk.*'
"""

import argparse
import json
import subprocess
import sys
import tempfile
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import numpy as np
from gpu_workloads import GPU_NEIGHBOURS, GPU_SCALABLE
from warps.machine import Launched, Machine
from warps.model import limits_us, modelled_us
from workloads import WORKLOADS, Array, Inputs, Workload, views_of, write_case

CEILINGS = Path(__file__).with_name("ceilings.json")
MOST_GROWTH = 15
POISON = 0xA5
COLUMNS = "launches | instructions, M | chain | barriers | bytes a load | modelled µs"


def fill_slot(workload: Workload, slot: dict[str, Any], inputs: Inputs) -> Array:
    if "input" not in slot:
        return np.full(slot.get("bytes", 0), POISON, np.uint8)
    views = views_of(workload, inputs)
    array = inputs[views[slot["input"]][0] if views else slot["input"]]
    return array.ravel()[slot["offset"] :].view(np.uint8).copy()


def is_right(workload: Workload, got: Array, wanted: Array) -> bool:
    got = got.view(wanted.dtype).reshape(wanted.shape)
    if workload.op in ("avg_pool", "roi_align"):
        return bool(np.allclose(got, wanted, 2 * np.finfo(got.dtype).eps, 1e-5))
    return bool(got.tobytes() == wanted.tobytes())


class Counter:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options, self.machine = options, Machine(options.build)

    def count(self, workload: Workload) -> list[Launched]:
        inputs, programs = workload.inputs(), self.options.build / "bin"
        with tempfile.TemporaryDirectory() as folder:
            case = write_case(workload, inputs, Path(folder))
            command = [programs / "tamis_list_launches", case, *self.options.variant]
            plan = json.loads(subprocess.check_output(command))
            slots = [fill_slot(workload, slot, inputs) for slot in plan["slots"]]
            launched = self.machine.run(plan["launches"], slots)
            # The host reference would take minutes for the largest.
            judge = [self.options.tamis, "run", case, "--device", "cpu", "--out", folder]
            subprocess.run(judge, check=True, stdout=subprocess.DEVNULL)
            for slot, got in zip(plan["slots"], slots, strict=True):
                if "output" in slot:
                    wanted = np.load(Path(folder) / f"case/{slot['output']}.npy")
                    if not is_right(workload, got, wanted):
                        sys.exit(f"{workload.name}: {slot['output']} is wrong")
        return launched


def totals(launched: list[Launched]) -> dict[str, float]:
    def total(name: str) -> int:
        return sum(each.counts[name] for each in launched)

    return {
        "launches": len(launched),
        "instructions": round(total("instructions") / 1e6, 2),
        "chain": total("chain"),
        "barriers": total("barriers"),
        "bytes": round(total("bytes_loaded") / max(total("lanes_loading"), 1), 1),
        "us": round(sum(map(modelled_us, launched)), 1),
    }


def print_row(name: str, launched: list[Launched]) -> None:
    print(
        f"| {name} | {' | '.join(f'{each:g}' for each in totals(launched).values())} |", flush=True
    )


def print_details(launched: list[Launched], options: argparse.Namespace) -> None:
    for each in launched if options.launches else []:
        launch, limits = each.launch, limits_us(each)
        bound = max(limits, key=limits.__getitem__)
        print_row(
            f"... {launch['kernel']}, {launch['groups']} x {launch['group_size']}, by {bound}",
            [each],
        )
    for each in launched:
        if each.launch["kernel"] == options.profile:
            for step, issued in zip(each.program.instructions, each.profile, strict=True):
                print(f"{issued:10} {step.text}")


def check_counts(counter: Counter, workloads: list[Workload]) -> list[str]:
    """A ceiling has a twentieth to spare."""
    ceilings, wrong = json.loads(CEILINGS.read_text()), []
    print(f"| workload | {COLUMNS} |\n{'|---' * 7}|")
    for workload in workloads:
        launched = counter.count(workload)
        print_row(workload.name, launched)
        print_details(launched, counter.options)
        now = {name: count for name, count in totals(launched).items() if name != "bytes"}
        if counter.options.record:
            ceilings[workload.name] = now
        most = ceilings.get(workload.name, {})
        wrong += [f"{workload.name}: {name}" for name in most if now[name] > 1.05 * most[name]]
    if counter.options.record:
        rows = [f" {json.dumps(name)}: {json.dumps(row)}" for name, row in ceilings.items()]
        CEILINGS.write_text("{\n" + ",\n".join(rows) + "\n}\n")
    return wrong


def check_growth(counter: Counter, pairs: list[tuple[Workload, Workload]]) -> list[str]:
    print("| at ten times the size | instructions | modelled time |\n|---|---|---|")
    wrong = []
    for pair in pairs:
        small, large = (totals(counter.count(workload)) for workload in pair)
        work, time = (large[name] / small[name] for name in ("instructions", "us"))
        print(f"| {pair[0].name} | {work:.1f}x | {time:.1f}x |", flush=True)
        wrong += [pair[0].name] if work > MOST_GROWTH else []
    return wrong


def main() -> None:
    build = Path(__file__).parents[1] / "build"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", default=["*"], help="workloads to count (all)")
    parser.add_argument("--neighbours", action="store_true", help="count other shapes and types")
    parser.add_argument("--growth", action="store_true", help="count at ten times the size")
    parser.add_argument("--launches", action="store_true", help="add a row for each launch")
    parser.add_argument("--profile", metavar="KERNEL", help="count each of its instructions")
    parser.add_argument("--variant", nargs=1, default=[], help="force this one")
    parser.add_argument("--record", action="store_true", help="make the counts the ceilings")
    parser.add_argument("--build", type=Path, default=build, help="which has made tamis_warps")
    parser.add_argument("--tamis", type=Path, default=build / "bin/tamis", help="the judge")
    options = parser.parse_args()

    def is_chosen(workload: Workload) -> bool:
        return any(fnmatch(workload.name, pattern) for pattern in options.patterns)

    chosen = list(filter(is_chosen, GPU_NEIGHBOURS if options.neighbours else WORKLOADS))
    pairs = [(make(1), make(10)) for make in GPU_SCALABLE if is_chosen(make(1))]
    if not (pairs if options.growth else chosen):
        parser.error("no workload matches")
    counter = Counter(options)
    wrong = check_growth(counter, pairs) if options.growth else check_counts(counter, chosen)
    if wrong:
        sys.exit(f"too much: {', '.join(wrong)}")


if __name__ == "__main__":
    main()
