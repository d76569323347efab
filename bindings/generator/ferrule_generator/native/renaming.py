"""Gives libferrule a name of a package's own, so that a process can hold any number of them."""

from __future__ import annotations

import functools
import importlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from ..support import installation
from ..support.errors import UserError
from ..support.files import Files, scratch
from . import binaries, bundling
from .natives import Natives
from .targets import Target, host_target


@dataclass(frozen=True)
class Renaming:
    """The names of one private runtime.

    Windows and macOS bind a symbol to the library that it came from, so there the file's name is
    all that must differ. Linux prefers whichever library was loaded globally, such as a runtime
    that the host program links, so there the symbols are renamed too.
    """

    #: What follows a hyphen in the names of files.
    label: str
    #: What follows the names of the C functions on Linux, unless they must keep them.
    suffix: str

    @property
    def runtime(self) -> str:
        """The library's name, without its prefix and extension."""
        return f"ferrule-{self.label}"

    def of_natives(self, natives: Natives) -> Natives:
        """The same libraries for each target, as `of_libraries` gives them."""
        libraries = natives.libraries.items()
        return replace(natives, libraries={t: self.of_libraries(t, each) for t, each in libraries})

    def of_libraries(self, target: Target, files: Files, run_path: str = "") -> Files:
        """Libraries by their paths, which are or use the private runtime in place of libferrule.

        On Linux, those that use it look in `run_path` as well as beside themselves.
        """
        shared = target.library("ferrule")
        needs = {path: _needs(path, data, shared) for path, data in files.items()}
        names = {shared: target.library(self.runtime)}
        # A bundled library that reaches the runtime is no longer the one that its name stands for.
        bundled = {name for each in needs.values() for name in each}
        while more := [p for p in files if p in bundled - names.keys() and needs[p] & names.keys()]:
            names |= {each: f"{self.label}-{each}" for each in more}
        renamed = {}
        for path, data in files.items():
            name = names.get(PurePosixPath(path).name)
            needed = {old: new for old, new in names.items() if old in needs[path]}
            if name or needed:
                data = self._edited(target, data, name, needed, run_path)
            renamed[PurePosixPath(path).with_name(name).as_posix() if name else path] = data
        return renamed

    def _edited(
        self, target: Target, data: bytes, own: str | None, needed: Mapping[str, str], run_path: str
    ) -> bytes:
        match target.system:
            case "win":
                from .binaries import pe

                return pe.with_imports(data, needed) if needed else data
            case "osx":
                return _mach_o(data, own, needed)
            case "linux":
                changes = [["--replace-needed", old, new] for old, new in needed.items()]
                changes += [["--set-soname", own]] if own else []
                changes += [["--set-rpath", f"$ORIGIN:{run_path}"]] if run_path else []
                with scratch() as work:
                    if self.suffix:
                        pairs = (f"{each} {each}{self.suffix}\n" for each in sorted(_functions()))
                        (work / "names").write_text("".join(pairs))
                        changes.append(["--rename-dynamic-symbols", str(work / "names")])
                    return bundling.patched(data, changes)


def require_tools(target: Target) -> None:
    """Names a missing tool now, and not after minutes of building."""
    binaries.require_reader(target)
    if target.system == "linux":
        bundling.patchelf()
    elif target.system == "osx":
        try:
            importlib.import_module("repairwheel.macos.machotools")
        except ModuleNotFoundError:
            raise UserError(
                f"--standalone for {target.name} needs repairwheel: {installation.CROSS_ADVICE}"
            ) from None


def _needs(path: str, data: bytes, runtime: str) -> set[str]:
    """The libraries that one needs, with the runtime, which its reader leaves out."""
    uses_runtime = runtime.encode() in data and PurePosixPath(path).name != runtime
    return {*binaries.read(data).libraries, *[runtime] * uses_runtime}


@functools.cache
def _functions() -> frozenset[str]:
    runtime = installation.part(f"lib/{host_target().library('ferrule')}")
    return binaries.symbols(runtime.read_bytes()).exports


def _mach_o(data: bytes, own: str | None, needed: Mapping[str, str]) -> bytes:
    """Each change is followed by a new signature, without which macOS would end the process."""
    machotools = importlib.import_module("repairwheel.macos.machotools")
    with scratch() as work:
        path = work / (own or "library")
        path.write_bytes(data)
        try:
            if own:
                machotools.set_install_id(str(path), f"@rpath/{own}")
            for old, new in needed.items():
                machotools.set_install_name(str(path), f"@rpath/{old}", f"@rpath/{new}")
        except ValueError as error:
            raise UserError(
                f"cannot relink a library for macOS: {error}\n"
                "Link the module with -headerpad_max_install_names."
            ) from None
        return path.read_bytes()
