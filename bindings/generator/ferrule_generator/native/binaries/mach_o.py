"""macOS's libraries."""

from __future__ import annotations

import re

import lief

from ...support.errors import UserError
from .binary import ENTRY, Binary, Symbols, cxx_runtime_among, require_whole, target_named

_PROVIDED = re.compile(r"/usr/lib/.*|/System/Library/.*|@rpath/libferrule\.dylib")
#: The bits of a symbol's type that mark it as one for a debugger.
_DEBUGGER_SYMBOL = 0xE0


def read(data: bytes) -> Binary:
    """Reads a Mach-O file, or the Arm half of a universal one."""
    _owner, image = _parse(data)
    target = target_named("osx", image.header.cpu_type.name)
    ends = (image.fat_offset + each.file_offset + each.file_size for each in image.segments)
    require_whole(data, 0, *ends)
    own_name = lief.MachO.LoadCommand.TYPE.ID_DYLIB
    libraries = [str(each.name) for each in image.libraries if each.command != own_name]
    major, minor = image.build_version.minos[:2] if image.build_version else (0, 0)
    return Binary(
        target,
        any(each.name == f"_{ENTRY}" for each in image.exported_symbols),
        any(each.raw_type & _DEBUGGER_SYMBOL for each in image.symbols),
        tuple(name for name in libraries if not _PROVIDED.fullmatch(name)),
        cxx_runtime_among(libraries, handles_exceptions=image.has_section("__gcc_except_tab")),
        oldest_macos=(major, minor),
    )


def symbols(data: bytes) -> Symbols:
    """A Mach-O file's symbols, without the underscore that starts each."""
    _owner, image = _parse(data)
    return Symbols(
        frozenset(str(each.name)[1:] for each in image.imported_symbols),
        frozenset(str(each.name)[1:] for each in image.exported_symbols),
    )


def _parse(data: bytes) -> tuple[object, lief.MachO.Binary]:
    """The image, after the object that must outlive it."""
    lief.logging.disable()
    universal = lief.MachO.parse(data)
    images = {each.header.cpu_type.name: each for each in universal or ()}
    if not images:
        raise UserError("is damaged or cut off")
    return universal, images["ARM64" if "ARM64" in images else min(images)]
