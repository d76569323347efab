"""Compiles a tree of sources to objects.

Each object is cached, so that an interrupted build resumes, and selections of the ONNX plug-in
share what they have in common.
"""

from __future__ import annotations

import os
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from ...support.cache import cached
from ...support.files import Files, write_tree
from .zig import Toolchain

_INCLUDED_SUFFIXES = (".h", ".hpp", ".inc")


@dataclass(frozen=True)
class Project:
    """All that a library is compiled from. Paths are relative, so none reaches the binary."""

    files: Files
    #: The files to compile, each with flags of its own.
    sources: Mapping[str, Sequence[str]]
    flags: Sequence[str]
    #: For a source, a header that it shares with many others.
    precompiled: Mapping[str, str] = field(default_factory=dict)


def compile_project(toolchain: Toolchain, project: Project, work: Path) -> list[Path]:
    """Gives the objects, which it makes in the empty folder `work`."""
    files = project.files
    write_tree(work, files)
    included = {name: files[name] for name in files if name.endswith(_INCLUDED_SUFFIXES)}
    headers = _PrecompiledHeaders(toolchain, work)

    def compile_one(source: str) -> Path:
        output = work / f"{source}.o"
        flags = [*project.flags, *project.sources[source]]
        header = project.precompiled.get(source, "")

        def build() -> Files:
            shared = ["-include-pch", headers.get(header, flags)] if header else []
            arguments: list[str | Path] = [*flags, *shared, "-c", source, "-o", output]
            toolchain.compile(arguments, f"compiling {source} failed", cwd=work)
            return {"object": output.read_bytes()}

        text = {source: files[source]}
        inputs: list[str | Files] = [*toolchain.identity, *flags, header, included, text]
        output.write_bytes(cached("object", inputs, build)["object"])
        return output

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(compile_one, sorted(project.sources)))


class _PrecompiledHeaders:
    """Compiles a header once for each set of flags, when a source first needs it."""

    def __init__(self, toolchain: Toolchain, work: Path) -> None:
        self._toolchain, self._work = toolchain, work
        self._lock = threading.Lock()
        self._made: dict[tuple[str, ...], str] = {}

    def get(self, header: str, flags: Sequence[str]) -> str:
        with self._lock:
            if (key := (header, *flags)) not in self._made:
                name = f"{len(self._made)}.pch"
                arguments = [*flags, "-x", "c++-header", header, "-o", name]
                self._toolchain.compile(arguments, f"compiling {header} failed", cwd=self._work)
                self._made[key] = name
            return self._made[key]
