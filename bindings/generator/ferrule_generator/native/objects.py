"""Compiles a tree of sources to objects.

Each object is cached under its command and the files that it may include. So an interrupted build
resumes, selections of the ONNX plug-in share what they have in common, and a new version of
Ferrule's sources compiles only what changed.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from pathlib import Path

from ..support import parallel
from ..support.cache import cached
from ..support.files import Files, write_tree
from .includes import Includes
from .recipes import Recipe
from .toolchains import Toolchain

_FLAGS = ("-I.", "-Iinclude", "-Igenerated", "-DNDEBUG")


def compile_all(
    toolchain: Toolchain,
    recipe: Recipe,
    files: Files,
    sources: Sequence[str],
    work: Path,
    advance: Callable[[], None],
) -> list[Path]:
    """Gives the objects of those `files` that are `sources`, made in the empty folder `work`.

    Paths are relative, so none reaches the binary. It calls `advance` after each.
    """
    write_tree(work, files)
    includes, headers = Includes(files), _PrecompiledHeaders(toolchain, work)
    identity = toolchain.identity

    def compile_one(source: str) -> Path:
        output, group = work / f"{source}.o", recipe.group_of(source)
        flags = [*_FLAGS, *recipe.group_flags(group, toolchain.target)]
        header = recipe.group_header(group)

        def build() -> Files:
            first = ["-include", headers.get(group, header, flags)] if header else []
            arguments = [*flags, *first, "-c", source, "-o", f"{source}.o"]
            toolchain.compile(arguments, f"compiling {source} failed", cwd=work)
            return {"object": output.read_bytes()}

        inputs: list[str | Files] = [*identity, *flags, header, source]
        inputs.append(includes.closure(source, header))
        output.write_bytes(cached("object", inputs, build)["object"])
        advance()
        return output

    return parallel.each(compile_one, sorted(sources))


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
