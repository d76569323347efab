"""Windows's libraries."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping

import lief

from ...support.errors import UserError
from .binary import ENTRY, Binary, Symbols, cxx_runtime_among, require_whole, target_named

# Visual C++'s own runtime is not among them: Windows comes without it.
_SYSTEM = """
    advapi32 bcrypt bcryptprimitives cfgmgr32 combase comctl32 comdlg32 crypt32 d2d1 d3d11 d3d12
    dbghelp dnsapi dwmapi dwrite dxgi gdi32 gdiplus imm32 iphlpapi kernel32 kernelbase mpr msvcrt
    mswsock ncrypt netapi32 normaliz ntdll ole32 oleaut32 opengl32 pdh powrprof propsys psapi rpcrt4
    secur32 setupapi shell32 shlwapi ucrtbase user32 userenv usp10 uxtheme version winhttp wininet
    winmm wintrust wldap32 ws2_32 wsock32 wtsapi32 api-ms-win-.* ext-ms-win-.*
"""
_PROVIDED = re.compile(rf"({'|'.join(_SYSTEM.split())}|libferrule)\.dll", re.IGNORECASE)


def read(data: bytes) -> Binary:
    """Reads a PE file."""
    pe = _parse(data)
    machine = pe.header.machine.name
    target = target_named("win", "x64" if machine == "AMD64" else machine)
    require_whole(data, *(each.pointerto_raw_data + each.sizeof_raw_data for each in pe.sections))
    exports = pe.get_export()
    delayed = _own(each.name for each in pe.delay_imports)
    return Binary(
        target,
        exports is not None and any(each.name == ENTRY for each in exports.entries),
        pe.header.numberof_symbols > 0,
        (*_own(each.name for each in pe.imports), *delayed),
        cxx_runtime_among(
            (str(each.name) for each in pe.imports), handles_exceptions=b"N10__cxxabiv1" in data
        ),
        delayed=delayed,
    )


def symbols(data: bytes) -> Symbols:
    """The names in a PE file's import and export tables."""
    pe = _parse(data)
    exports = pe.get_export()
    return Symbols(
        frozenset(str(each.name) for library in pe.imports for each in library.entries),
        frozenset(str(each.name) for each in (exports.entries if exports else ())),
    )


def with_imports(data: bytes, renamed: Mapping[str, str]) -> bytes:
    """A DLL that asks for its libraries by their new names."""
    pe = _parse(data)
    for library in pe.imports:
        library.name = renamed.get(str(library.name), str(library.name))
    config = lief.PE.Builder.config_t()
    config.imports = True
    # Every other table stays where it is.
    config.resources = config.relocations = config.load_configuration = False
    config.exports = config.tls = config.debug = False
    return pe.write_to_bytes(config)


def _parse(data: bytes) -> lief.PE.Binary:
    lief.logging.disable()
    pe = lief.PE.parse(data)
    if pe is None or not len(pe.sections):
        raise UserError("is damaged or cut off")
    return pe


def _own(names: Iterable[str | bytes]) -> tuple[str, ...]:
    return tuple(name for name in map(str, names) if not _PROVIDED.fullmatch(name))
