"""Readies shared libraries for another machine: stripped, without paths, and complete."""

from __future__ import annotations

import hashlib
import re
import sysconfig
from pathlib import Path

from .. import installation, tools
from ..errors import UserError
from ..files import Files, scratch
from . import elf

RUNTIME = "libferrule.so"
PLUGIN = "libferrule_onnx.so"

# A second copy of one of these cannot work.
_UNBUNDLED = {
    r"libpython.*|libjvm\.so|libcoreclr\.so": "a module must not link to a language's runtime",
    r"libcuda\.so.*|libnvidia-.*": "it belongs to the consumer's driver, so load it with dlopen",
    re.escape(PLUGIN): "it is a plug-in, so reach it by loading a model",
}


def installed(name: str) -> bytes:
    """One of Ferrule's own libraries."""
    return stripped(installation.part(f"lib/{name}").read_bytes())


def stripped(data: bytes) -> bytes:
    """A library without its symbol table and debug sections. One that has none is unchanged."""
    strip = tools.find("strip")
    if not strip or not elf.has_symbols(data):
        return data
    with scratch() as work:
        (work / "library").write_bytes(data)
        tools.run([strip, "--strip-unneeded", work / "library"], "stripping a library failed")
        return (work / "library").read_bytes()


def bundle(module: Path, name: str) -> Files:
    """A module under `name`, with every library that it needs besides the system's.

    Each library is renamed after its contents. A process has one library for each name, so this
    is what lets two packages use different versions of one.
    """
    bundler = _Bundler(module)
    return {name: bundler.relink(module, None), **bundler.files}


class _Bundler:
    def __init__(self, module: Path) -> None:
        self._module = module
        self._names: dict[Path, str | None] = {}
        self._found: dict[str, str] | None = None
        self.files: Files = {}

    def relink(self, path: Path, soname: str | None) -> bytes:
        data = stripped(path.read_bytes())
        needs = elf.needs(data)
        changes = [
            ["--replace-needed", library, self._include(library, path)]
            for library in needs.libraries
            if library != RUNTIME and not elf.SYSTEM_LIBRARY.fullmatch(library)
        ]
        if soname:
            changes.append(["--set-soname", soname])
        if needs.run_path not in ("", "$ORIGIN") or changes:
            # Setting a run path blanks the old one, which would show the build machine's folders.
            changes.insert(0, ["--set-rpath", "$ORIGIN"])
        return _patched(data, changes)

    def _include(self, library: str, user: Path) -> str:
        failure = f"cannot bundle {library}, which {user.name} needs"
        for pattern, reason in _UNBUNDLED.items():
            if re.fullmatch(pattern, Path(library).name):
                raise UserError(f"{failure}: {reason}")
        path = Path(library if "/" in library else self._locations().get(library, ""))
        if not path.is_file():
            raise UserError(f"{failure}: it was not found; add its folder to LD_LIBRARY_PATH")
        path = path.resolve()
        if path not in self._names:
            self._names[path] = None
            data = self.relink(path, Path(library).name)
            stem, _, suffix = Path(library).name.partition(".so")
            name = f"{stem}-{hashlib.sha256(data).hexdigest()[:8]}.so{suffix}"
            self.files[name] = _patched(data, [["--set-soname", name]])
            self._names[path] = name
        if bundled := self._names[path]:
            return bundled
        raise UserError(f"{failure}: the two libraries depend on each other")

    def _locations(self) -> dict[str, str]:
        if self._found is None:
            failure = f"cannot list the libraries of {self._module}"
            listing = tools.run(["ldd", self._module.absolute()], failure, env={"LC_ALL": "C"})
            self._found = dict(re.findall(r"^\s*(.+?) => (.+) \(0x\w+\)$", listing, re.MULTILINE))
        return self._found


def _patched(data: bytes, changes: list[list[str]]) -> bytes:
    if not changes:
        return data
    patchelf = tools.find("patchelf", sysconfig.get_path("scripts"))
    if not patchelf:
        raise UserError("relinking the module needs patchelf: run `pip install patchelf`")
    with scratch() as work:
        (work / "library").write_bytes(data)
        for change in changes:
            tools.run([patchelf, *change, work / "library"], "relinking a library failed")
        return (work / "library").read_bytes()
