"""Holds the C sources to their layers: includes point one way, and nothing forms a cycle.

Usage: check_layers.py SOURCE_FOLDER BUILD_FOLDER
"""

import json
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path, PurePosixPath

Graph = dict[str, set[str]]

# What each part may include, besides itself and the public headers. docs/architecture.md says why.
_LIBRARY = ("api/base", "shaders")
_CORE = (*_LIBRARY, "api/ops", "api/core", "backends/backend.h")
_TOOL = ("api/base", "host_ref/elements.h")
MAY_INCLUDE = {
    "api/include": (),
    "api/base": ("shaders/common",),
    "shaders": (),
    "host_ref": ("api/base",),
    "api/ops": _LIBRARY,
    "backends/backend.h": ("api/base",),
    "backends/plain": ("api/base", "backends/backend.h"),
    "backends/host": ("backends/plain",),
    "backends/cpu": ("api/base", "backends/plain"),
    "backends/opencl": (*_LIBRARY, "backends/backend.h"),
    "backends/vulkan": (*_LIBRARY, "backends/backend.h"),
    "api/core": (
        *_LIBRARY,
        "api/ops/common",
        "api/ops/operations.h",
        "backends/backend.h",
        "host_ref/reference.h",
    ),
    "api/helpers": _CORE,
    "api/interop": (*_CORE, "backends"),
    "cases": _TOOL,
    # Probes and exports need a plan's launches, which the public API does not show.
    "conformance": (*_TOOL, "cases", "api/core/objects.h", "backends/opencl/build_options.h"),
    "cli": (*_TOOL, "cases", "conformance"),
    "onnx_ops": ("api/base",),
    "examples": ("cases",),
}


def is_within(path: str, part: str) -> bool:
    return path == part or path.startswith(f"{part}/")


def read_includes(source: Path) -> Graph:
    files = {
        path.relative_to(source).as_posix()
        for top in {part.split("/")[0] for part in MAY_INCLUDE}
        for path in (source / top).rglob("*")
        if path.suffix in (".c", ".h", ".cl")
    }
    includes = {}
    for file in files:
        named = re.findall(r'^\s*#\s*include "(.+)"', (source / file).read_text(), re.MULTILINE)
        # Kernels name files from their own root.
        includes[file] = {
            f"shaders/{each}" if f"shaders/{each}" in files else each for each in named
        }
    return includes


def wrong_includes(includes: Graph) -> Iterator[str]:
    for file, included in sorted(includes.items()):
        part = next((part for part in MAY_INCLUDE if is_within(file, part)), None)
        if part is None:
            yield f"{file} is in no layer"
            continue
        # One that is not in the tree is generated, or is the file's neighbour.
        for other in sorted(each for each in included if "/" in each):
            if not any(is_within(other, allowed) for allowed in (part, *MAY_INCLUDE[part])):
                yield f"{file} includes {other}, which {part} must not know"


def between_folders(includes: Graph) -> Graph:
    folders: Graph = defaultdict(set)
    for file, included in includes.items():
        folders[str(PurePosixPath(file).parent)] |= {
            str(PurePosixPath(other).parent) for other in included if other in includes
        }
    return {folder: others - {folder} for folder, others in folders.items()}


def read_calls(source: Path, build: Path, files: Graph) -> Graph:
    """Which files use the symbols of which, by their objects."""
    owners: dict[str, str] = {}
    needs: Graph = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        path, arguments = Path(entry["file"]), entry["command"].split()
        file = path.relative_to(source).as_posix() if path.is_relative_to(source) else ""
        if file not in files or is_within(file, "examples") or "templates" in path.parts:
            continue
        command = ["nm", "--extern-only", "--portability", arguments[arguments.index("-o") + 1]]
        lines = subprocess.check_output(command, cwd=entry["directory"], text=True).splitlines()
        symbols = [line.split()[:2] for line in lines]
        owners |= {name: file for name, kind in symbols if kind != "U"}
        needs[file] = {name for name, kind in symbols if kind == "U"}
    if not needs:
        sys.exit(f"{build} is no build of {source}")
    return {file: {owners[name] for name in names & owners.keys()} for file, names in needs.items()}


def cycles(what: str, graph: Graph) -> Iterator[str]:
    while True:
        try:
            TopologicalSorter(graph).prepare()
            return
        except CycleError as error:
            cycle = error.args[1][::-1]
            yield f"a cycle of {what}: {' -> '.join(cycle)}"
            graph = graph | {cycle[0]: graph[cycle[0]] - {cycle[1]}}


def main() -> None:
    source, build = (Path(argument).resolve() for argument in sys.argv[1:])
    includes = read_includes(source)
    faults = [
        *wrong_includes(includes),
        *cycles("includes", includes),
        *cycles("folders", between_folders(includes)),
        *cycles("calls", read_calls(source, build, includes)),
    ]
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
