"""Times sampling beside llama.cpp's own chain of top-k, top-p and a draw, in one run.

Its time leaves out filling its array of candidates, and it takes the rows in turn on one thread.

Example: python3 bench/llama_sampling.py path/to/libllama.so
"""

import argparse
import ctypes
import statistics
import time
from functools import partial

import numpy as np
import tamis
from measure import median_ms
from workloads import WORKLOADS, Array, Workload

CANDIDATE = np.dtype([("id", "i4"), ("logit", "f4"), ("probability", "f4")])


class Candidates(ctypes.Structure):
    _fields_ = [
        ("data", ctypes.c_void_p),
        ("size", ctypes.c_size_t),
        ("selected", ctypes.c_int64),
        ("is_sorted", ctypes.c_bool),
    ]


def make_chain(llama: ctypes.CDLL, workload: Workload) -> ctypes.c_void_p:
    def create(name: str, *arguments: object) -> ctypes.c_void_p:
        function = llama[f"llama_sampler_{name}"]
        function.restype = ctypes.c_void_p
        return ctypes.c_void_p(function(*arguments))

    chain = create("chain_init", ctypes.c_bool(True))
    steps = [create("init_top_k", workload.attrs["k"])] if "k" in workload.attrs else []
    steps += [
        create("init_top_p", ctypes.c_float(workload.attrs["top_p"]), ctypes.c_size_t(1)),
        create("init_dist", 1),
    ]
    for step in steps:
        llama.llama_sampler_chain_add(chain, step)
    return chain


def run_chain(llama: ctypes.CDLL, chain: ctypes.c_void_p, logits: Array) -> tuple[float, list[int]]:
    """Its milliseconds, and how many tokens it kept of each row."""
    data, seconds, counts = np.zeros(logits.shape[1], CANDIDATE), 0.0, []
    for row in logits:
        data["id"], data["logit"] = np.arange(len(row)), row
        candidates = Candidates(data.ctypes.data, len(row), -1, False)
        start = time.perf_counter()
        llama.llama_sampler_apply(chain, ctypes.byref(candidates))
        seconds += time.perf_counter() - start
        counts.append(candidates.size)
    return 1000 * seconds, counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", help="llama.cpp's libllama")
    llama = ctypes.CDLL(parser.parse_args().library)
    print("| workload | whole call | tamis, ms | llama.cpp, ms |\n|---|---|---|---|")
    for workload in (each for each in WORKLOADS if each.op == "sample"):
        inputs, chain = workload.inputs(), make_chain(llama, workload)
        call = partial(tamis.sample, inputs["logits"], inputs["uniform"], **workload.attrs)
        np.testing.assert_allclose(run_chain(llama, chain, inputs["logits"])[1], call().count, 0.01)
        turns = [
            (
                median_ms(call, 0.1),
                min(run_chain(llama, chain, inputs["logits"])[0] for _ in range(3)),
            )
            for _ in range(3)
        ]
        ours, theirs = map(statistics.median, zip(*turns, strict=True))
        print(f"| {workload.name} | {theirs / ours:.1f}x | {ours:.3g} | {theirs:.3g} |", flush=True)


if __name__ == "__main__":
    main()
