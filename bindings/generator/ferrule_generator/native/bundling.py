"""Readies a shared library for another machine: stripped, without paths, and complete."""

from __future__ import annotations

import hashlib
import re
import sysconfig
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from ..support import tools
from ..support.errors import UserError
from ..support.files import Files, scratch
from . import binaries, cxx_runtime
from .binaries import Binary, elf
from .dependencies import Finder
from .targets import host_target

# A second copy of one of these cannot work.
_UNBUNDLED = {
    r"(lib)?(python\d.*|jvm\..*|coreclr\..*)": "a module must not link to a language's runtime",
    r"libcuda\.so.*|libnvidia-.*|nvcuda\.dll|nvml\.dll": (
        "it belongs to the consumer's driver, so load it as the module runs"
    ),
    r"libferrule_onnx\..*": "it is a plug-in, so reach it by loading a model",
}


def stripped(data: bytes) -> bytes:
    """A Linux library without its symbols and debug sections."""
    binary = binaries.read(data)
    if not binary.has_symbols or binary.target.system != "linux":
        return data
    triple = binary.target.triple.partition(".")[0]
    names = ["strip"] if binary.target == host_target() else [f"{triple}-strip", "llvm-strip"]
    strip = next(filter(None, map(tools.find, names)), None)
    return (
        _edited(data, [[strip, "--strip-unneeded"]], "stripping")
        if strip
        else elf.without_symbols(data)
    )


def bundle(module: Path, name: str, folders: Sequence[Path] = ()) -> tuple[Files, Files]:
    """A module under `name`, with every library that it needs besides the system's.

    Each library is renamed after its contents. A process has one library for each name, so this
    is what lets two packages use different versions of one. `folders` are searched too.
    It also gives those that it stripped as they were, by the paths at which gdb seeks symbols.
    """
    bundler = _Bundler(module, folders)
    return {name: bundler.relink(module, None), **bundler.files}, bundler.symbols


class _Bundler:
    def __init__(self, module: Path, folders: Sequence[Path]) -> None:
        self._finder = Finder(module, folders)
        self._names: dict[Path, str | None] = {}
        self.files: Files = {}
        self.symbols: Files = {}

    def relink(self, path: Path, soname: str | None) -> bytes:
        whole = path.read_bytes()
        data = stripped(whole)
        binary = binaries.read(data, path)
        if data != whole:
            key = elf.build_id(whole).hex()
            place = f".build-id/{key[:2]}/{key[2:]}" if key else f"{binary.target.name}/{path.name}"
            self.symbols[f"{place}.debug"] = whole
        cxx_runtime.require_old_enough(binary, path.name)
        renamed = {library: self._include(library, path, binary) for library in binary.libraries}
        if binary.target.system != "linux":
            from .binaries import pe

            return pe.with_imports(data, renamed) if renamed else data
        changes = [["--replace-needed", old, new] for old, new in renamed.items()]
        if soname:
            changes.append(["--set-soname", soname])
        if binary.run_path not in ((), ("$ORIGIN",)) or changes:
            # Setting a run path blanks the old one, which would show the build machine's folders.
            changes.insert(0, ["--set-rpath", "$ORIGIN"])
        return patched(data, changes)

    def _include(self, library: str, user: Path, binary: Binary) -> str:
        target, file = binary.target, PurePosixPath(library).name
        failure = f"cannot bundle {library}, which {user.name} needs on {target.name}"
        for pattern, reason in _UNBUNDLED.items():
            if re.fullmatch(pattern, file, re.IGNORECASE):
                raise UserError(f"{failure}: {reason}")
        if target.system == "osx":
            raise UserError(f"{failure}: relinking would void the signature, so link it statically")
        if library in binary.delayed:
            raise UserError(
                f"{failure}: Windows would not look beside the module for a delayed DLL"
            )
        path = self._finder.find(library, user, binary)
        if path is None:
            raise UserError(f"{failure}: it was not found; name its folder with -L")
        if path not in self._names:
            self._names[path] = None
            data = self.relink(path, file)
            stem, _, rest = (file.lower() if target.system == "win" else file).partition(
                target.suffix
            )
            name = f"{stem}-{hashlib.sha256(data).hexdigest()[:8]}{target.suffix}{rest}"
            self.files[name] = patched(data, [["--set-soname", name]] * (target.system == "linux"))
            self._names[path] = name
        if bundled := self._names[path]:
            return bundled
        raise UserError(f"{failure}: the two libraries depend on each other")


def patchelf() -> Path:
    """The program that relinks Linux libraries."""
    if program := tools.find("patchelf", sysconfig.get_path("scripts")):
        return program
    raise UserError("relinking the module needs patchelf: run `pip install patchelf`")


def patched(data: bytes, changes: Sequence[Sequence[str]]) -> bytes:
    """A Linux library after patchelf has run with each of these arguments in turn."""
    commands: list[list[str | Path]] = [[patchelf(), *change] for change in changes]
    return _edited(data, commands, "relinking") if commands else data


def _edited(data: bytes, commands: Sequence[Sequence[str | Path]], action: str) -> bytes:
    with scratch() as work:
        (work / "library").write_bytes(data)
        for command in commands:
            tools.run([*command, work / "library"], f"{action} a library failed")
        return (work / "library").read_bytes()
