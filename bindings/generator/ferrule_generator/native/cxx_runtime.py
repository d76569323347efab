"""Which C++ runtime a module gets, and the mixes that cannot work.

A module has a C++ library of its own, unless a dependency has a shared one: then it uses that.
An exception keeps its type, and is counted rightly, only within one runtime. So a module must not
call C++ code that has another. It may call C functions there, which are taken not to throw.

cmake/ferrule-link.cmake has the same rule.
"""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from ..support import tools
from ..support.errors import UserError
from . import binaries, cross
from .binaries import PRIVATE, Binary, elf
from .dependencies import Finder

#: The parts of LLVM's runtime, which a shared libc++ brings with it.
_RUNTIME_PART = re.compile(r"lib(c\+\+|c\+\+abi|unwind)\.")
#: The system's library for each family of symbol versions.
_PROVIDERS = {"GLIBCXX": "libstdc++.so.6", "CXXABI": "libstdc++.so.6", "GCC": "libgcc_s.so.1"}


def link(run: Callable[[bool], str], output: Path, folders: Sequence[Path]) -> tuple[bytes, str]:
    """Links a module with the right runtime, and gives it with the warnings.

    `run` links `output`, with a shared C++ library if its argument says so, and gives the linker's
    warnings. Dependencies are also sought in `folders`.
    """

    def attempt(shared: bool) -> tuple[bytes, Binary, str]:
        try:
            warnings = run(shared)
        except UserError as error:
            if not re.search("undefined .*std::", str(error)):
                raise
            raise UserError(
                f"{error}\nIf a shared library has the missing function, it may use another C++ "
                "library than the module does, and both must use the same one. With --target, a "
                "module has a libc++ of its own, so link C++ libraries statically."
            ) from None
        data = output.read_bytes()
        return data, binaries.read(data), warnings

    data, module, warnings = attempt(False)
    found, missing = Finder(output, folders).find_all(module) if module.cxx_runtime else ({}, [])
    shared = {each.cxx_runtime for each in found.values()} - {"", PRIVATE}
    # A dependency that was not found may well be C++.
    if module.cxx_runtime == PRIVATE and (shared or missing):
        second = attempt(True)
        if missing or second[1].cxx_runtime in shared:
            data, module, warnings = second
    refusal, warning = _judge(data, module, found)
    if refusal:
        raise UserError(refusal)
    return data, "\n".join(filter(None, [warnings, warning]))


def warning_for(path: Path, folders: Sequence[Path]) -> str:
    """What is wrong with the runtime of a module that was built elsewhere, if anything."""
    data = path.read_bytes()
    module = binaries.read(data, path)
    found, _ = Finder(path, folders).find_all(module) if module.cxx_runtime else ({}, [])
    refusal, warning = _judge(data, module, found)
    return f"Warning: in {path}, {refusal}" if refusal else warning


def require_old_enough(binary: Binary, name: str) -> None:
    """Refuses to pack a library that needs a newer C++ runtime than this system's.

    A newer one cannot travel with it: the host has often loaded the system's already, and the two
    would serve each other's calls.
    """
    if binary.target != cross.host():
        return
    for version in sorted(binary.versions, reverse=True):
        library = _PROVIDERS.get(version.partition("_")[0])
        path = _system_libraries().get(library) if library else None
        if path and version not in _defined_versions(path):
            raise UserError(
                f"cannot pack {name}: it needs {version} of {library}, and this system's, {path}, "
                f"is older. A package uses its consumer's {library}, so it would not load here. "
                "Use a build of the library that was made with this system's compiler, or pack on "
                "a system that is new enough."
            )


def _judge(data: bytes, module: Binary, found: Mapping[Path, Binary]) -> tuple[str, str]:
    """Why the module cannot work, or else what its author should know. Either may be empty."""
    warnings = []
    for path, library in found.items():
        theirs = library.cxx_runtime
        if not theirs or PRIVATE != theirs == module.cxx_runtime or _RUNTIME_PART.match(path.name):
            continue
        ours, symbols = binaries.symbols(data), binaries.symbols(path.read_bytes(), path)
        # One that exports its runtime, over the system's unwinder, has lent it to the module.
        lent = "__cxa_throw" in symbols.exports and "_Unwind_RaiseException" in symbols.imports
        if theirs == PRIVATE and lent:
            continue
        described = "a private C++ runtime" if theirs == PRIVATE else theirs
        if any(name.startswith("_Z") for name in ours.imports & symbols.exports):
            remedy = (
                "Link that library without -static-libstdc++ and -static-libgcc"
                if theirs == PRIVATE
                else "Build the module with that C++ library too"
            )
            return (
                f"an exception could not pass between the module and {path.name}, whose C++ code "
                f"it calls: that library uses {described}, and the module another. {remedy}, or "
                "link it statically. With --target only the latter works, since Zig gives each "
                "library a libc++ of its own."
            ), ""
        if theirs != PRIVATE:
            warnings.append(
                f"Warning: {path.name} uses {theirs}, and the module another C++ library, so an "
                "exception from it would lose its type and message."
            )
    return "", next(iter(warnings), "")


@functools.cache
def _system_libraries() -> dict[str, Path]:
    """What the loader finds with no help from a run path or the environment."""
    ldconfig = tools.find("ldconfig", "/sbin") or "ldconfig"
    try:
        listing = tools.run([ldconfig, "-p"], "ldconfig failed")
    except UserError:
        # NixOS and musl keep no list, and have no one C++ runtime for every program.
        return {}
    kind = {"x64": "x86-64", "arm64": "AArch64"}[cross.host().processor]
    rows = re.findall(rf"^\s*(\S+) \(libc6,{kind}.*\) => (.+)$", listing, re.MULTILINE)
    return {name: Path(path) for name, path in reversed(rows)}


@functools.cache
def _defined_versions(path: Path) -> frozenset[str]:
    return elf.defined_versions(path.read_bytes())
