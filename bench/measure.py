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


class TamisError(SystemExit):
    """What the command said as it failed. Unless it is caught, it ends the script with that."""


class Tamis:
    def __init__(self, program: Path, seconds: float, **options: str | None) -> None:
        if not program.is_file():
            sys.exit(f"{program} is missing: build it, or name it with --tamis")
        self.program, self.seconds = program, seconds
        self.options = [f"--{name}={value}" for name, value in options.items() if value]

    @classmethod
    def from_options(cls, given: argparse.Namespace) -> "Tamis":
        return cls(
            given.tamis,
            given.seconds,
            device=given.device,
            family=given.family,
            tuning=given.tuning,
        )

    def call(self, *arguments: object, env: dict[str, str] | None = None) -> str:
        command = [str(self.program), *map(str, arguments), *self.options]
        done = subprocess.run(command, capture_output=True, text=True, env=env, check=False)
        if done.returncode != 0:
            said = (done.stderr or done.stdout).strip()
            raise TamisError(said or f"tamis ended with {done.returncode}")
        sys.stderr.write(done.stderr)
        return done.stdout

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


def median_ms(
    run: Callable[[], object], seconds: float, is_warm: bool = False, settles: bool = True
) -> float:
    """What has run before needs no warm-up, and if it is slow is timed once."""
    if not is_warm:
        run()
    times: list[float] = []
    while len(times) < (1 if is_warm else 3) or sum(times) < seconds:
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    time.sleep(SETTLE_SECONDS if settles else 0)
    return 1e3 * statistics.median(times)
