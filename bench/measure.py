"""Running and timing the tamis command, and timing a peer in the same way."""

import argparse
import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from workloads import Inputs

# The peers' thread pools spin for a while after their work, which would slow whoever is next.
SETTLE_SECONDS = 0.3


def add_tamis_options(parser: argparse.ArgumentParser, device: str = "auto") -> None:
    built = Path(__file__).parents[1] / "build/bin/tamis"
    parser.add_argument("--tamis", type=Path, default=built, help="the tamis command")
    parser.add_argument("--device", default=device, help="as for the tamis command")
    parser.add_argument("--family", help="likewise")
    parser.add_argument("--tuning", help="likewise")
    parser.add_argument("--seconds", type=float, default=1, help="the length of one timing (1)")


class Tamis:
    def __init__(self, options: argparse.Namespace) -> None:
        if not options.tamis.is_file():
            sys.exit(f"{options.tamis} is missing: build it, or name it with --tamis")
        self.program, self.seconds = options.tamis, options.seconds
        self.options = ["--device", options.device]
        self.options += ["--family", options.family] if options.family else []
        self.options += ["--tuning", options.tuning] if options.tuning else []

    def call(self, *arguments: object, env: dict[str, str] | None = None) -> str:
        command = [self.program, *map(str, arguments), *self.options]
        finished = subprocess.run(command, stdout=subprocess.PIPE, text=True, env=env, check=False)
        if finished.returncode != 0:
            sys.exit(finished.returncode)  # it has said why
        return finished.stdout

    def device(self) -> dict[str, str]:
        return dict(json.loads(self.call("devices", "--json"))[0])

    def device_name(self) -> str:
        return "{name} ({driver})".format(**self.device())

    def outputs(self, case: Path) -> Inputs:
        self.call("run", case, "--out", case.parent)
        return {path.stem: np.load(path) for path in (case.parent / "case").iterdir()}

    def timing(
        self, case: Path, *options: object, env: dict[str, str] | None = None
    ) -> dict[str, Any]:
        text = self.call("bench", case, "--json", "--seconds", self.seconds, *options, env=env)
        return dict(json.loads(text)[0])


def median_ms(run: Callable[[], object], seconds: float) -> float:
    run()
    times: list[float] = []
    while len(times) < 3 or sum(times) < seconds:
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    time.sleep(SETTLE_SECONDS)
    return 1e3 * statistics.median(times)
