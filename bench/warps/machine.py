"""Runs a plan's launches on the machine of machine.h."""

import ctypes
import itertools
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .ptx import Instruction, Program, compile_kernel, decode

ALIGNMENT = 256
PARAMS_ROOM = 1024  # at the start of memory
COUNTS = [
    "instructions",
    "lanes_loading",
    "bytes_loaded",
    "passes",
    "sectors",
    "group_sectors",
    "cycles",
    "most_instructions",
    "most_passes",
    "most_cycles",
    "chain",
    "barriers",
]


@dataclass
class Launched:
    launch: dict[str, Any]
    program: Program
    counts: dict[str, int]
    profile: NDArray[np.uint64]


@dataclass
class Loaded:
    program: Program
    code: NDArray[np.int32]
    registers: list[str]


def _first_value(register: str, starts: list[int]) -> int:
    """The arguments are those of shaders/dialect/opencl/main.h."""
    if register.startswith("argument"):
        number, word = map(int, register.split()[1:])
        buffers = [start - start % ALIGNMENT for start in starts]
        return buffers[number] if number < 4 else starts[word] % ALIGNMENT if number == 6 else 0
    if register.startswith("0f"):
        return int(register[2:], 16)
    return int(register.rstrip("U")) % 2**64 if re.fullmatch(r"-?\d+U?", register) else 0


class Machine:
    def __init__(self, build: Path) -> None:
        self._build = build
        self._library = ctypes.CDLL(str(build / "lib/libtamis_warps.so"))
        self._library.warps_operation_name.restype = ctypes.c_char_p
        self._library.warps_run.restype = ctypes.c_bool
        names = itertools.takewhile(
            bool, map(self._library.warps_operation_name, itertools.count())
        )
        self._operations = {name.decode(): number for number, name in enumerate(names)}
        self._loaded: dict[tuple[Any, ...], Loaded] = {}

    def _encode(self, step: Instruction, registers: dict[str, int]) -> list[int]:
        def numbers(names: list[str], room: int) -> list[int]:
            found = [registers.setdefault(name, len(registers)) for name in names]
            return [len(found), *found, *[0] * (room - len(found))]

        guard = numbers([step.guard.lstrip("!")], 1)[1] if step.guard else -1
        return [
            *(self._operations[step.operation], step.bits, step.is_signed, step.detail),
            *(guard, step.guard.startswith("!")),
            *numbers(step.results, 4),
            *numbers(step.operands, 5),
            *(step.offset, step.target, step.meeting, step.cost, step.latency),
        ]

    def _load(self, launch: dict[str, Any]) -> Loaded:
        key = launch["kernel"], launch["group_size"], tuple(launch["constants"])
        name, group_size, constants = key
        if key not in self._loaded:
            source = self._build / f"generated/{name}.cl"
            program = decode(compile_kernel(source, group_size, constants, self._build / "ptx"))
            registers = {"%tid.x": 0, "%ctaid.x": 1}
            code = [self._encode(step, registers) for step in program.instructions]
            self._loaded[key] = Loaded(program, np.array(code, np.int32), list(registers))
        return self._loaded[key]

    def run(self, launches: list[dict[str, Any]], slots: list[NDArray[np.uint8]]) -> list[Launched]:
        """Each slot is changed as the launches change it."""
        sizes = [(each.size + ALIGNMENT) // ALIGNMENT * ALIGNMENT for each in slots]
        *bases, end = itertools.accumulate(sizes, initial=PARAMS_ROOM)
        memory, visitors = np.zeros(end, np.uint8), np.zeros(end // 32, np.uint32)
        for base, slot in zip(bases, slots, strict=True):
            memory[base : base + slot.size] = slot
        done: list[Launched] = []
        for launch in launches:
            loaded = self._load(launch)
            memory.view(np.uint32)[: len(launch["params"])] = launch["params"]
            starts = [bases[slot] + offset for slot, offset in launch["bindings"]]
            values = np.array([_first_value(each, starts) for each in loaded.registers], np.uint64)
            counts, profile = (
                np.zeros(len(COUNTS), np.uint64),
                np.zeros(len(loaded.code), np.uint64),
            )
            task = [
                *(each.ctypes.data for each in (loaded.code, values, memory, visitors, profile)),
                *(end, len(values), launch["group_size"], launch["first_group"], launch["groups"]),
                sum(each.launch["groups"] for each in done),
            ]
            if not self._library.warps_run(np.array(task, np.uint64).ctypes, counts.ctypes):
                raise RuntimeError(f"{launch['kernel']} strayed out of its memory")
            named = dict(zip(COUNTS, counts.tolist(), strict=True))
            done.append(Launched(launch, loaded.program, named, profile))
        for base, slot in zip(bases, slots, strict=True):
            slot[:] = memory[base : base + slot.size]
        return done
