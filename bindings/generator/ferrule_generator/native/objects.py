"""Compiles a tree of sources to objects.

Each object is cached, so that an interrupted build resumes, and selections of the ONNX plug-in
share what they have in common.
"""

from __future__ import annotations

import os
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ..support.cache import cached
from ..support.files import Files, read_tree, write_tree
from .recipes import Recipe
from .toolchains import Toolchain

_INCLUDED_SUFFIXES = (".h", ".hpp", ".inc")
_FLAGS = ("-I.", "-Iinclude", "-Igenerated", "-DNDEBUG")


def compile_all(
    toolchain: Toolchain, recipe: Recipe, files: Files, sources: Sequence[str], work: Path
) -> list[Path]:
    """Gives the objects of those `files` that are `sources`, made in the empty folder `work`.

    Paths are relative, so none reaches the binary.
    """
    write_tree(work, files)
    included = {name: files[name] for name in files if name.endswith(_INCLUDED_SUFFIXES)}
    headers = _PrecompiledHeaders(toolchain, work)
    shared: list[str | Files] = [*identity(toolchain), included]

    def compile_one(source: str) -> Path:
        output, group = work / f"{source}.o", recipe.group_of(source)
        flags = [*_FLAGS, *recipe.group_flags(group, toolchain.target)]
        header = recipe.group_header(group)

        def build() -> Files:
            first = ["-include", headers.get(group, header, flags)] if header else []
            arguments = [*flags, *first, "-c", source, "-o", f"{source}.o"]
            toolchain.compile(arguments, f"compiling {source} failed", cwd=work)
            return {"object": output.read_bytes()}

        inputs = [*shared, *flags, header, {source: files[source]}]
        output.write_bytes(cached("object", inputs, build)["object"])
        return output

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(compile_one, sorted(sources)))


def identity(toolchain: Toolchain) -> list[str | Files]:
    """What decides a toolchain's results besides its arguments, with the code that drives it."""
    code = read_tree(Path(__file__).parent / "toolchains")
    return [*toolchain.identity, {name: code[name] for name in code if name.endswith(".py")}]


class _PrecompiledHeaders:
    """Compiles a group's header when one of its sources first needs it."""

    def __init__(self, toolchain: Toolchain, work: Path) -> None:
        self._toolchain, self._work = toolchain, work
        self._lock = threading.Lock()

    def get(self, group: str, header: str, flags: Sequence[str]) -> str:
        # Given a header to include first, GCC and Clang both look for this file beside it.
        name, compiled = f"group_{group}.h", f"group_{group}.h.gch"
        with self._lock:
            if not (self._work / compiled).exists():
                write_tree(self._work, {name: f'#include "{header}"\n'.encode()})
                arguments = [*flags, "-x", "c++-header", name, "-o", compiled]
                self._toolchain.compile(arguments, f"compiling {header} failed", cwd=self._work)
        return name
