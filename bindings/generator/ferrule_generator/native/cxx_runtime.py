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
from . import binaries
from .binaries import PRIVATE, Binary, elf
from .dependencies import Finder
from .targets import host_target

#: What a compiler adds to a link: the parts of LLVM's runtime, and the sanitizers.
_RUNTIME_PART = re.compile(r"lib(c\+\+|c\+\+abi|unwind|[atl]san|ubsan|clang_rt)\.")
#: The system's library for each family of symbol versions.
_PROVIDERS = {"GLIBCXX": "libstdc++.so.6", "CXXABI": "libstdc++.so.6", "GCC": "libgcc_s.so.1"}


def link(
    run: Callable[[bool], str], output: Path, folders: Sequence[Path], *, can_share: bool
) -> tuple[bytes, str]:
    """Links a module with the right runtime, and gives it with the warnings.

    `run` links `output`, with a shared C++ library if its argument says so, and gives the linker's
    warnings. Dependencies are also sought in `folders`. Zig's modules can share no runtime.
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
    if can_share and module.cxx_runtime == PRIVATE and (shared or missing):
        second = attempt(True)
        if missing or second[1].cxx_runtime in shared:
            data, module, warnings = second
    refusal, warning = _judge(data, module, found, can_share)
    if refusal:
        raise UserError(refusal)
    return data, "\n".join(filter(None, [warnings, warning]))


def warning_for(path: Path, folders: Sequence[Path]) -> str:
    """What is wrong with the runtime of a module that was built elsewhere, if anything."""
    data = path.read_bytes()
    module = binaries.read(data, path)
    found, _ = Finder(path, folders).find_all(module) if module.cxx_runtime else ({}, [])
    refusal, warning = _judge(data, module, found, can_share=True)
    return f"Warning: in {path}, {refusal}" if refusal else warning


def require_old_enough(binary: Binary, name: str) -> None:
    """Refuses to pack a library that needs a newer C++ runtime than this system's.

    A newer one cannot travel with it: the host has often loaded the system's already, and the two
    would serve each other's calls.
    """
    if binary.target != host_target():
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


def _judge(
    data: bytes, module: Binary, found: Mapping[Path, Binary], can_share: bool
) -> tuple[str, str]:
    """Why the module cannot work, or else what its author should know. Either may be empty."""
    warning = ""
    for path, library in found.items():
        theirs = library.cxx_runtime
        is_shared = theirs == module.cxx_runtime and theirs != PRIVATE
        if not theirs or is_shared or _RUNTIME_PART.match(path.name):
            continue
        ours, symbols = binaries.symbols(data), binaries.symbols(path.read_bytes(), path)
        # One that exports its runtime, over the system's unwinder, has lent it to the module.
        lent = "__cxa_throw" in symbols.exports and "_Unwind_RaiseException" in symbols.imports
        if lent and can_share:
            continue
        if any(name.startswith("_Z") for name in ours.imports & symbols.exports):
            return _refusal(path.name, theirs, can_share), ""
        if theirs != PRIVATE and not warning:
            warning = (
                f"Warning: {path.name} uses {theirs}, and the module another C++ library, so an "
                "exception from it would lose its type and message."
            )
    return "", warning


def _refusal(name: str, runtime: str, can_share: bool) -> str:
    if not can_share:
        remedy = "Zig gives each module a libc++ of its own, so build without --target"
    elif runtime == PRIVATE:
        remedy = "Link that library without -static-libstdc++ and -static-libgcc"
    else:
        remedy = f"Build the module with the shared {runtime} too"
    used = "a private C++ runtime" if runtime == PRIVATE else runtime
    return (
        f"an exception could not pass between the module and {name}, whose C++ code it calls: that "
        f"library uses {used}, and the module another. {remedy}, or link {name} statically."
    )


@functools.cache
def _system_libraries() -> dict[str, Path]:
    """What the loader finds with no help from a run path or the environment."""
    ldconfig = tools.find("ldconfig", "/sbin") or "ldconfig"
    try:
        listing = tools.run([ldconfig, "-p"], "ldconfig failed")
    except UserError:
        # NixOS and musl keep no list, and have no one C++ runtime for every program.
        return {}
    kind = {"x64": "x86-64", "arm64": "AArch64"}[host_target().processor]
    rows = re.findall(rf"^\s*(\S+) \(libc6,{kind}.*\) => (.+)$", listing, re.MULTILINE)
    return {name: Path(path) for name, path in reversed(rows)}


@functools.cache
def _defined_versions(path: Path) -> frozenset[str]:
    return elf.defined_versions(path.read_bytes())
