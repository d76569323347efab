"""Linux's libraries."""

from __future__ import annotations

import io
import re

from elftools.common.exceptions import ELFError
from elftools.elf.dynamic import DynamicSection
from elftools.elf.elffile import ELFFile
from elftools.elf.gnuversions import GNUVerNeedSection
from elftools.elf.sections import SymbolTableSection

from ...support.errors import UserError
from .binary import ENTRY, Binary, require_whole, target_named

#: The libraries that a package may leave to any glibc system.
_SYSTEM = re.compile(
    r"(lib(c|m|mvec|dl|pthread|rt|util|resolv|anl|gcc_s|stdc\+\+)|ld-linux[-\w]*)\.so\.\d+"
)
_PROCESSORS = {"EM_X86_64": "x64", "EM_AARCH64": "arm64"}


def read(data: bytes) -> Binary:
    """Reads an ELF file."""
    try:
        return _read(ELFFile(io.BytesIO(data)), data)
    except (ELFError, ValueError, OverflowError, AssertionError, TypeError, AttributeError):
        # The reader trusts a file's offsets and links, and fails wherever a wrong one leads.
        raise UserError("is damaged or cut off") from None


def _read(elf: ELFFile, data: bytes) -> Binary:
    machine = str(elf["e_machine"])
    target = target_named("linux", _PROCESSORS.get(machine, machine.removeprefix("EM_")))
    require_whole(data, elf["e_shoff"] + elf["e_shnum"] * elf["e_shentsize"])
    sections = list(elf.iter_sections())
    libraries: list[str] = []
    run_path: list[str] = []
    versions: set[str] = set()
    for section in sections:
        if isinstance(section, DynamicSection):
            for tag in section.iter_tags():
                libraries.append(getattr(tag, "needed", ""))
                run_path += (getattr(tag, "runpath", "") + getattr(tag, "rpath", "")).split(":")
        elif isinstance(section, GNUVerNeedSection):
            for library, wanted in section.iter_versions():
                if _SYSTEM.fullmatch(library.name or ""):
                    versions.update(str(version.name) for version in wanted)
    provided = ("", target.library("ferrule"))
    return Binary(
        target,
        # The search spares reading a large library's every symbol.
        ENTRY.encode() in data and _exports(elf, ENTRY),
        any(section.name.startswith((".symtab", ".debug")) for section in sections),
        tuple(each for each in libraries if each not in provided and not _SYSTEM.fullmatch(each)),
        run_path=tuple(filter(None, run_path)),
        versions=frozenset(versions),
    )


def _exports(elf: ELFFile, name: str) -> bool:
    table = elf.get_section_by_name(".dynsym")
    symbols = table.get_symbol_by_name(name) if isinstance(table, SymbolTableSection) else None
    return any(symbol["st_shndx"] != "SHN_UNDEF" for symbol in symbols or ())
