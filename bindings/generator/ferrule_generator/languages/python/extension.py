"""The runtime's extension, for each target and version of Python that `--python` names."""

from __future__ import annotations

import importlib.machinery
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...native import binaries, bundling, libraries
from ...native.platforms import Platform
from ...native.targets import Target
from ...support import installation, parallel
from ...support.console import Console
from ...support.errors import UserError
from ...support.files import Files, read_tree, under
from . import conda
from .interpreters import Interpreter, headers_in, held_in


@dataclass(frozen=True)
class Extension:
    """One build, with all that it needs at hand."""

    platform: Platform
    interpreter: Interpreter
    #: Python's and pybind11's. There are none if it is the one that is installed here.
    headers: Files = field(compare=False, repr=False)

    @property
    def file_name(self) -> str:
        """Its name in the runtime's package."""
        if not self.headers:
            return f"_native{importlib.machinery.EXTENSION_SUFFIXES[0]}"
        # Every version takes the plain suffix, and the wheel's tag says which one it is for.
        return "_native.pyd" if self.platform.target.system == "win" else "_native.so"

    def build(self, console: Console) -> bytes:
        """The library, which looks for libferrule in the folder `lib` beside it."""
        if not self.headers:
            paths = (
                installation.prefix() / f"_native{suffix}"
                for suffix in importlib.machinery.EXTENSION_SUFFIXES
            )
            return bundling.stripped(next(filter(Path.exists, paths)).read_bytes())
        title = (
            f"Preparing the extension for Python {self.interpreter} on {self.platform.target.name}"
        )
        with console.step(title):
            toolchain = self.platform.toolchain
            return libraries.build(toolchain, "_native", "python", self.headers, console)


def plan(
    platforms: Sequence[Platform], chosen: Mapping[str, Any], console: Console
) -> list[Extension]:
    """What `--python` asks for, or else this Python, on each platform. It builds nothing."""
    words, folders = chosen.get("--python", []), chosen.get("--python-headers", [])
    named = {Interpreter.parse(word) for word in words if word != "all"}

    def versions(platform: Platform) -> list[Interpreter]:
        if "all" not in words:
            return sorted(named) or [Interpreter.running()]
        target = platform.target
        found = held_in(folders, target) if folders else conda.available(target)
        if not found:
            raise UserError(f"--python-headers has no folder such as {target.name}/3.12")
        return sorted({*named, *found})

    def extension(pair: tuple[Platform, Interpreter]) -> Extension:
        platform, interpreter = pair
        if not platform.uses_zig and interpreter == Interpreter.running():
            return Extension(platform, interpreter, {})
        platform.toolchain.driver("C++")
        binaries.require_reader(platform.target)
        headers = pybind11_headers() | _headers(platform.target, interpreter, folders, console)
        return Extension(platform, interpreter, headers)

    return parallel.each(extension, [(one, each) for one in platforms for each in versions(one)])


def _headers(
    target: Target, interpreter: Interpreter, folders: Sequence[Path], console: Console
) -> Files:
    if not folders:
        return conda.headers(target, interpreter, console)
    if prefix := held_in(folders, target).get(interpreter):
        return headers_in(prefix, target, interpreter)
    raise UserError(
        f"--python-headers has no folder {target.name}/{interpreter}, with that build of Python"
    )


def pybind11_headers() -> Files:
    """Those that the extension includes besides Python's."""
    import pybind11

    return under("include", read_tree(Path(pybind11.get_include())))
