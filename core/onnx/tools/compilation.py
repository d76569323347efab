"""How each source is compiled, said once for CMake and for builds that call Clang directly."""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path

from registrations import ROOT

FLAGS = ["-ftree-vectorize", "-fno-math-errno", "-fno-trapping-math"]
# Otherwise the same expression rounds one way on x86-64 and another on AArch64.
UNFUSED = "-ffp-contract=off"
# What runs only at load is optimised for size.
COLD = """
    base/error platform/* kernel/graph kernel/node kernel/registry engine/check engine/compile
    engine/prepare engine/problems loader/reader loader/source loader/types passes/* plugin/custom
    plugin/model plugin/module plugin/signature"""


def _is_cold(path: Path) -> bool:
    return any(path.match(f"{pattern}.cpp") for pattern in COLD.split())


def _is_isa(path: Path) -> bool:
    """Whether a file names its own instruction set, and so can share no precompiled header."""
    return path.match("simd/isa/*.cpp")


def as_cmake(files: Sequence[Path]) -> str:
    """The variables that CMakeLists.txt reads."""
    lists = {
        "sources": [path.as_posix() for path in files],
        "cold": [path.as_posix() for path in files if _is_cold(path)],
        "isa": [path.as_posix() for path in files if _is_isa(path)],
        "flags": FLAGS,
        "unfused": [UNFUSED],
    }
    lines = []
    for name, items in lists.items():
        lines += [f"set(ferrule_onnx_{name}", *(f"  [==[{item}]==]" for item in items), ")"]
    return "\n".join(lines) + "\n"


def as_json(files: Sequence[Path]) -> str:
    """Each file of the shared plug-in, with its flags."""
    flags = {
        path.as_posix(): ["-Os" if _is_cold(path) else "-O2", *FLAGS]
        + ([] if _is_isa(path) else [UNFUSED])
        for path in [*files, ROOT / "entry.cpp"]
    }
    return json.dumps(flags, indent=1) + "\n"
