"""Times every workload briefly on several devices, beside the peers that are installed.

It is the benchmark of scripts/check-gpu. Its report, for `tamis report`, is whole after each
workload, and one workload's failure does not stop the others.
"""

import argparse
import json
import sys
import tempfile
from itertools import chain, groupby, zip_longest
from pathlib import Path
from typing import Any

from compare import agrees
from measure import Tamis, TamisError, median_ms
from peers import Peer, find_peers
from workloads import WORKLOADS, Inputs, Workload, write_case

Timing = dict[str, Any]


def kinds_in_turn() -> list[Workload]:
    """So that a run that is cut short has met every operation."""
    kinds = [list(kind) for _, kind in groupby(WORKLOADS, lambda w: w.name.split(".")[0])]
    return [workload for workload in chain.from_iterable(zip_longest(*kinds)) if workload]


def time_peer(
    peer: Peer, workload: Workload, inputs: Inputs, seconds: float
) -> tuple[Timing, Inputs | None] | None:
    timing: Timing = {"runner": f"{peer.name} {peer.version}", "is_peer": True}
    try:
        run = peer.prepare(workload, inputs)
        if not run:
            return None
        outputs = peer.to_numpy(run())
        timing["wall_ms"] = median_ms(run, seconds, is_warm=True)
        if peer.device_ms:
            timing["device_ms"] = peer.device_ms(workload, inputs)
    except Exception as error:  # the peers have no class in common
        return timing | {"message": str(error)[:300]}, None
    return timing, outputs


def differs(workload: Workload, inputs: Inputs, ours: Inputs, theirs: Inputs | None) -> bool:
    try:
        return theirs is not None and not agrees(workload, inputs, ours, theirs)
    except (IndexError, ValueError):  # a wrong index or count
        return True


def time_tamis(
    tamis: Tamis,
    workload: Workload,
    inputs: Inputs,
    case: Path,
    peers: list[tuple[Timing, Inputs | None]],
) -> Timing:
    """A ratio counts only with the same answer. If a peer differs, the reference decides."""
    try:
        ours = tamis.outputs(case) if peers else {}
        for timing, theirs in peers:
            if differs(workload, inputs, ours, theirs):
                tamis.call("check", case)
                timing.pop("wall_ms", None)
                timing.pop("device_ms", None)
                timing["message"] = "its result is not the reference's"
        found = tamis.timing(case, "--device-time")
    except TamisError as error:
        return {"message": str(error)[:300]}
    kept: Timing = {key: found[key] for key in ("device_ms", "variant") if key in found}
    return {"wall_ms": found["median_ms"], **kept}


def save(timings: list[Timing], notes: list[str], path: Path) -> None:
    names = [workload.name for workload in WORKLOADS]
    ordered = sorted(timings, key=lambda timing: names.index(timing["name"]))
    report = {"format": "tamis-report", "version": 1, "runs": [], "timings": ordered}
    partial = path.with_name(f".{path.name}.partial")
    partial.write_text(json.dumps(report | {"notes": notes}), encoding="utf-8")
    partial.replace(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("devices", nargs="+", help="as for the tamis command")
    parser.add_argument("--tamis", type=Path, required=True, help="the tamis command")
    parser.add_argument("--report", type=Path, required=True, help="the file to write")
    parser.add_argument("--cache", help="a folder for built kernels")
    parser.add_argument("--scratch", help="a folder for the workloads' files")
    parser.add_argument("--seconds", type=float, default=0.15, help="the length of one timing")
    options = parser.parse_args()

    runners: dict[str, Tamis] = {}
    notes: list[str] = []
    for device in options.devices:
        tamis = Tamis(options.tamis, options.seconds, device=device, cache=options.cache)
        try:
            runners["{id}: {name}".format(**tamis.device())] = tamis
        except TamisError as error:
            notes.append(f"{device} is not timed: {error}")
    peers = find_peers(on_gpu=True, notes=notes)
    notes += [] if peers else ["No peer is installed, so tamis is timed alone."]

    print("Wall time in ms, of:", ", ".join([*runners, *(peer.name for peer in peers)]))
    timings: list[Timing] = []
    for workload in kinds_in_turn():
        inputs = workload.inputs()
        theirs = [t for peer in peers if (t := time_peer(peer, workload, inputs, options.seconds))]
        with tempfile.TemporaryDirectory(dir=options.scratch) as folder:
            case = write_case(workload, inputs, Path(folder))
            row = [
                {"runner": name, **time_tamis(tamis, workload, inputs, case, theirs)}
                for name, tamis in runners.items()
            ]
        row += [timing for timing, _ in theirs]
        timings += [{"name": workload.name, **timing} for timing in row]
        save(timings, notes, options.report)
        cells = (f"{t['wall_ms']:10.3f}" if t.get("wall_ms") else f"{'failed':>10}" for t in row)
        print(f"{workload.name:22}{''.join(cells)}", flush=True)
    has_failed = any("message" in timing and "is_peer" not in timing for timing in timings)
    sys.exit(has_failed or len(runners) < len(options.devices))


if __name__ == "__main__":
    main()
