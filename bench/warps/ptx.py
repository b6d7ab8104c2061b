"""Compiles a kernel to NVIDIA's PTX with Clang, and decodes that for the machine."""

import hashlib
import itertools
import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

CLANG = [
    "clang-15",
    "-x",
    "cl",
    "-cl-std=CL1.2",
    "-target",
    "nvptx64-nvidia-nvcl",
    "-march=sm_86",
    "-O3",
    "-w",
    "-S",
    "-o",
    "-",
    "-fno-strict-aliasing",
    "-Xclang",
    "-mlink-builtin-bitcode",
    "-Xclang",
    "/usr/lib/clc/nvptx64--nvidiacl.bc",
]

# GLSL's subgroups, as one whole warp.
SUBGROUPS = """
#define OVER_WARP(name, x) ({ uint all; \\
    __asm__ volatile("redux.sync." name ".u32 %0, %1, -1;" : "=r"(all) : "r"(x)); all; })
#define subgroupMin(x) OVER_WARP("min", x)
#define subgroupMax(x) OVER_WARP("max", x)
#define subgroupAdd(one) 32u
#define subgroupExclusiveAdd(one) ((uint)get_local_id(0) % 32u)
"""

SPACES = ("global", "shared", "const", "local")
LATENCIES = (36, 29, 6, 36)  # of those, in cycles, where the first cache has the data
ORDERS = {"lt": 1, "eq": 2, "le": 3, "gt": 4, "ne": 5, "ge": 6, "num": 7, "nan": 8}
ORDERS |= {f"{name}u": bits | 8 for name, bits in ORDERS.items()}


@dataclass
class Instruction:
    """As in machine.h, but with names for the operation, the registers and the target."""

    text: str
    operation: str
    results: list[str] = field(default_factory=list)
    operands: list[str] = field(default_factory=list)
    bits: int = 32
    is_signed: bool = False
    detail: int = 0
    guard: str = ""
    offset: int = 0
    label: str = ""
    target: int = 0
    meeting: int = 0
    cost: int = 1
    latency: int = 5

    def for_free(self) -> None:
        """NVIDIA's assembler folds it into another instruction."""
        self.cost = self.latency = 0


@dataclass
class Program:
    instructions: list[Instruction]
    shared_bytes: int


def compile_kernel(source: Path, group_size: int, constants: tuple[int, ...], cache: Path) -> str:
    text = SUBGROUPS + source.read_text().replace("#extension", "//")
    defined = [f"-DCONSTANT_{slot}={value}" for slot, value in enumerate(constants)]
    command = [*CLANG, f"-DGROUP_SIZE={group_size}u", *defined, "-"]
    kept = cache / f"{source.stem}.{hashlib.sha1(repr((command, text)).encode()).hexdigest()}.ptx"
    if not kept.exists():
        cache.mkdir(exist_ok=True)
        kept.write_text(subprocess.check_output(command, input=text, text=True))
    return kept.read_text()


def _width(kind: str) -> int:
    return 1 if kind == "pred" else int(kind[1:])


def _decode_access(step: Instruction, words: list[str], arguments: list[str]) -> list[Instruction]:
    at = next(i for i, each in enumerate(arguments) if each.startswith("["))
    base, _, offset = arguments[at].strip("[]").partition("+")
    step.results, step.offset = arguments[:at], int(offset or 0)
    if "param" in words:
        first = step.offset // 4
        return [
            Instruction(
                step.text,
                "mov",
                [name],
                [f"argument {base.rpartition('_')[2]} {i}"],
                step.bits,
                cost=0,
                latency=0,
            )
            for i, name in enumerate(step.results, first)
        ]
    step.operands = [base, *arguments[at + 1 :]]
    step.detail = SPACES.index(next((word for word in words if word in SPACES), "local"))
    step.operation = {"ld": "load", "st": "store"}.get(words[0]) or f"atomic_{words[2]}"
    step.latency = LATENCIES[step.detail]
    step.cost = int("const" not in words)  # an operand can come straight from there
    step.is_signed &= step.bits < 32
    return [step]


def _decode_conversion(step: Instruction, words: list[str], to: str, source: str) -> None:
    step.detail, step.is_signed = _width(source), source[0] == "s"
    if to[0] == "f":
        step.operation = "to_float" if source[0] != "f" else {"rmi": "floor"}[words[1]]
    elif source[0] == "f":
        step.operation = "to_integer"
    else:
        step.operation = "extend"
        step.for_free()


def _decode_arithmetic(step: Instruction, words: list[str], kind: str) -> None:
    name = words[0]
    if name == "rcp":
        name, step.operands = "div", ["0f3F800000", *step.operands]
    if name == "setp":
        step.detail = ORDERS[words[1]]
    if name in ("div", "rem"):
        step.cost, step.latency = 9 if kind[0] == "f" else 18, 110
    if name in ("mov", "cvta") or kind == "pred" or (name, kind) == ("add", "s64"):
        step.for_free()
    if name in ("mov", "cvta", "selp"):
        step.operation = "selp" if name == "selp" else "mov"
    elif kind[0] == "f":
        step.operation = f"float_{name}"
    elif name in ("mul", "mad"):
        step.operation = {"lo": "mad", "wide": "mad_wide", "hi": "mul_high"}[words[1]]
        step.operands = [*step.operands, "0"][:3]
    elif name == "shf":
        step.operation = "funnel_left" if words[1] == "l" else "funnel_right"
    elif name == "redux":
        step.operation, step.cost, step.latency = f"warp_{words[2]}", 2, 29
    else:
        step.operation = name


def _decode(line: str) -> list[Instruction]:
    guard, rest = line[1:].split(None, 1) if line.startswith("@") else ("", line)
    mnemonic, *arguments = re.sub(r"[{},]", " ", rest).split()
    words = mnemonic.split(".")
    kinds = [word for word in words if re.fullmatch(r"pred|[bfsu]\d+", word)] or ["b32"]
    step = Instruction(
        line, "", arguments[:1], arguments[1:], _width(kinds[0]), kinds[0][0] == "s", guard=guard
    )
    if words[0] in ("ld", "st", "atom"):
        return _decode_access(step, words, arguments)
    if words[0] == "bra":
        return [Instruction(line, "branch", guard=guard, label=arguments[0], cost=int(bool(guard)))]
    if words[0] in ("bar", "barrier", "ret"):
        return [Instruction(line, "exit" if words[0] == "ret" else "barrier")]
    if words[0] == "cvt":
        _decode_conversion(step, words, *kinds)
    else:
        _decode_arithmetic(step, words, kinds[0])
    return [step]


def _find_meetings(instructions: list[Instruction]) -> None:
    """Lanes that a branch parts meet at the first instruction that all its ways lead through."""
    end = len(instructions)
    jumps = {i: step for i, step in enumerate(instructions) if step.operation in ("branch", "exit")}
    starts = sorted({0, end, *(i + 1 for i in jumps), *(step.target for step in jumps.values())})
    ways = {}
    for start, following in itertools.pairwise(starts):
        last = instructions[following - 1]
        ways[start] = {end} if last.operation == "exit" else {following}
        if last.operation == "branch":
            ways[start] = {last.target, following} if last.guard else {last.target}
    passed = {start: set(starts) for start in ways} | {end: {end}}
    has_changed = True
    while has_changed:
        has_changed = False
        for start in reversed(ways):
            common = {start}.union(set.intersection(*(passed[way] for way in ways[start])))
            has_changed |= common != passed[start]
            passed[start] = common
    for start, following in itertools.pairwise(starts):
        nearest = max(passed[start] - {start}, key=lambda block: len(passed[block]))
        instructions[following - 1].meeting = nearest


def decode(ptx: str) -> Program:
    shared = sum(map(int, re.findall(r"\.shared[^;]*\.b8 \S+\[(\d+)\]", ptx)))
    body = re.sub(r"//.*", "", ptx).partition(".entry")[2].partition("{")[2]
    instructions: list[Instruction] = []
    labels = {}
    for statement in re.findall(r"\$?L\w+:|[@.a-z][^;]*", body):
        if statement.endswith(":"):
            labels[statement[:-1]] = len(instructions)
        elif not statement.startswith((".", "membar")):
            instructions += _decode(" ".join(statement.split()))
    for step in instructions:
        step.target = labels.get(step.label, 0)
    _find_meetings(instructions)
    return Program(instructions, shared)
