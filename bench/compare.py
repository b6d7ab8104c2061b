"""Times tamis beside the peers that are installed, in one run, and checks that all give one answer.

It needs the Python package and a built tamis, and no network. On a GPU that PyTorch can use through
CUDA, that is the peer. On a CPU the peers are PyTorch, ONNX Runtime, OpenVINO and NumPy.

Example: python3 bench/compare.py --device cpu --chart speed.svg 'topk.*' pool.resnet
"""

import argparse
import fnmatch
import statistics
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import tamis as package
from chart import draw_chart
from measure import Tamis, add_tamis_options, median_ms
from neighbours import NEIGHBOURS
from peers import Peer, find_peers
from whole_call import whole_call
from workloads import WORKLOADS, Inputs, Workload, write_case


@dataclass(frozen=True)
class Row:
    ms: dict[str, float]
    peer_ms: float  # the fastest's; NaN with none
    plan: dict[str, Any]


def agrees(workload: Workload, inputs: Inputs, ours: Inputs, theirs: Inputs) -> bool:
    if workload.op == "sample":
        # A peer's sums are rounded, which may move a decision to a token of next to the same logit.
        mine, other = (
            np.take_along_axis(inputs["logits"], each["indices"][:, None], 1)
            for each in (ours, theirs)
        )
        return np.allclose(mine, other, 0, 5e-3) and np.allclose(
            ours["count"], theirs["count"], 1e-3, 0
        )
    if "count" in ours:
        count = ours["count"].item()
        ours = {name: ours[name].ravel()[:count] for name in theirs}
    if workload.op == "topk":
        # The peers order ties as they like, so our indices are checked against the values.
        picked = np.take_along_axis(inputs["x"], ours["indices"], workload.attrs["axis"])
        if not np.array_equal(picked, ours["values"]):
            return False
    tolerance = 1e-5 if workload.op in ("avg_pool", "roi_align") else 0
    return all(
        ours[name].shape == value.shape and np.allclose(ours[name], value, rtol=0, atol=tolerance)
        for name, value in theirs.items()
    )


def write_copy(workload: Workload, inputs: Inputs, outputs: Inputs, folder: Path) -> Path:
    """A case that only copies, and moves as many bytes as the workload must."""
    read = sum(array.nbytes for array in inputs.values())
    written = sum(array.nbytes for array in outputs.values())
    if workload.op.startswith("gather"):
        read += min(written, inputs["x"].nbytes) - inputs["x"].nbytes
    copy = {"x": np.ones((1, (read + written) // 8), np.float32), "indices": np.zeros(1, np.int32)}
    folder.mkdir()
    return write_case(
        Workload("copy", "gather", {"out_of_range": "clamp"}, lambda _: copy), copy, folder
    )


def compare(
    workload: Workload,
    inputs: Inputs,
    tamis: Tamis,
    device: package.Device,
    peers: list[Peer],
    rounds: int,
    folder: Path,
) -> Row:
    case = write_case(workload, inputs, folder)
    ours = tamis.outputs(case)
    copy = write_copy(workload, inputs, ours, folder / "copy")
    runs = {peer: run for peer in peers if (run := peer.prepare(workload, inputs))}
    for peer, run in runs.items():
        if not agrees(workload, inputs, ours, peer.to_numpy(run())):
            sys.exit(f"{workload.name}: tamis and {peer.name} give different results")
    if not runs:
        tamis.call("check", case)

    turns: list[dict[str, float]] = []
    for _ in range(rounds):
        turn = {peer.name: median_ms(run, tamis.seconds) for peer, run in runs.items()}
        plan = tamis.timing(case)
        turn["whole call"] = median_ms(whole_call(workload, inputs, device), tamis.seconds)
        turns.append(turn | {"tamis": plan["median_ms"], "copy": tamis.timing(copy)["median_ms"]})
    ms = {name: statistics.median(turn[name] for turn in turns) for name in turns[0]}
    return Row(ms, min((ms[peer.name] for peer in runs), default=np.nan), plan)


def times(ratio: float) -> str:
    return "-" if np.isnan(ratio) else f"{ratio:.1f}x"


def print_row(name: str, row: Row, peers: list[Peer]) -> None:
    cells = [times(row.peer_ms / row.ms["whole call"])]
    cells += [
        f"{row.ms[who]:.3g}" if who in row.ms else "-"
        for who in ["whole call", *(peer.name for peer in peers)]
    ]
    cells += [times(row.peer_ms / row.ms["tamis"])]
    cells += [f"{row.ms['copy'] / row.ms['tamis']:.0%}", row.plan["variant"], row.plan["launches"]]
    print(
        f"| {name} | {' | '.join(map(str, cells))} | {row.plan['scratch_bytes'] / 1e6:.1f} |",
        flush=True,
    )


def means(rows: dict[Workload, Row], timing: str) -> str:
    kinds: dict[str, list[float]] = {}
    for workload, row in rows.items():
        if not workload.is_adversarial:
            kinds.setdefault(workload.name.rpartition(".")[0], []).append(
                row.peer_ms / row.ms[timing]
            )
    return ", ".join(
        f"{kind} {times(statistics.geometric_mean(all))}" for kind, all in kinds.items()
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("patterns", nargs="*", default=["*"], help="workloads to run (all)")
    add_tamis_options(parser)
    parser.add_argument("--rounds", type=int, default=3, help="turns that each side gets (3)")
    parser.add_argument("--chart", type=Path, help="draw the ratios in this SVG file")
    parser.add_argument(
        "--faces", nargs=2, metavar=("BOXES", "SCORES"), help="real data for nms.faces"
    )
    parser.add_argument("--neighbours", action="store_true", help="other shapes of the same kinds")
    options = parser.parse_args()
    listed = NEIGHBOURS if options.neighbours else WORKLOADS
    chosen = [w for w in listed if any(fnmatch.fnmatch(w.name, p) for p in options.patterns)]
    if not chosen or options.rounds < 1:
        parser.error("it needs a matching workload, and at least one round")

    tamis = Tamis.from_options(options)
    device = package.Device(options.device, family=options.family, tuning=options.tuning)
    notes: list[str] = []
    peers = find_peers(tamis.device()["type"] == "gpu", notes)
    peers = [peer for peer in peers if peer.device_ms] or peers
    sys.stderr.writelines(f"{note}\n" for note in notes)
    against = ", ".join(f"{peer.name} {peer.version}" for peer in peers) or "no peer"
    print(f"{tamis.device_name()} against {against}; times in ms\n")
    titles = [
        "workload",
        "whole call",
        "tamis",
        *(peer.name for peer in peers),
        "on the device",
        "of copy speed",
        "variant",
        "launches",
        "scratch, MB",
    ]
    print(f"| {' | '.join(titles)} |\n{'|---' * len(titles)}|")
    rows: dict[Workload, Row] = {}
    for workload in chosen:
        inputs = workload.inputs()
        if workload.name == "nms.faces" and options.faces:
            inputs = dict(zip(inputs, map(np.load, options.faces), strict=True))
        with tempfile.TemporaryDirectory() as folder:
            row = compare(workload, inputs, tamis, device, peers, options.rounds, Path(folder))
        print_row(workload.name, row, peers)
        if not np.isnan(row.peer_ms):
            rows[workload] = row

    ratios = {each.name: row.peer_ms / row.ms["whole call"] for each, row in rows.items()}
    if rows:
        print(f"\nGeometric means of the whole call: {means(rows, 'whole call')}")
        print(f"On the device: {means(rows, 'tamis')}")
    if options.chart and not ratios:
        sys.exit("no peer is installed, so there are no ratios to draw")
    if options.chart:
        draw_chart(
            ratios, [f"{tamis.device_name()}, the whole call", f"against {against}"], options.chart
        )


if __name__ == "__main__":
    main()
