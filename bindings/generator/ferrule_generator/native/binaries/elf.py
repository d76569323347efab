"""Linux's libraries."""

from __future__ import annotations

import contextlib
import io
import re
from collections.abc import Iterator

from elftools.common.exceptions import ELFError
from elftools.elf.constants import SH_FLAGS
from elftools.elf.dynamic import DynamicSection
from elftools.elf.elffile import ELFFile
from elftools.elf.gnuversions import GNUVerDefSection, GNUVerNeedSection
from elftools.elf.sections import NoteSection, SymbolTableSection

from ...support.errors import UserError
from .binary import ENTRY, Binary, Symbols, cxx_runtime_among, require_whole, target_named

#: The libraries that a package may leave to any glibc system.
_SYSTEM = re.compile(
    r"(lib(c|m|mvec|dl|pthread|rt|util|resolv|anl|gcc_s|stdc\+\+)|ld-linux[-\w]*)\.so\.\d+"
)
#: musl is one library, under either name, and its systems need have no other.
_MUSL = re.compile(r"libc\.so|libc\.musl-\w+\.so\.1")
_PROCESSORS = {"EM_X86_64": "x64", "EM_AARCH64": "arm64"}


def read(data: bytes) -> Binary:
    """Reads an ELF file."""
    with _opened(data) as elf:
        return _read(elf, data)


def symbols(data: bytes) -> Symbols:
    """An ELF file's dynamic symbols."""
    imports, exports = set(), set()
    with _opened(data) as elf:
        table = elf.get_section_by_name(".dynsym")
        for symbol in table.iter_symbols() if isinstance(table, SymbolTableSection) else ():
            if symbol["st_shndx"] != "SHN_UNDEF":
                exports.add(symbol.name)
            elif symbol["st_info"]["bind"] == "STB_GLOBAL":
                imports.add(symbol.name)
    return Symbols(frozenset(imports), frozenset(exports))


def defined_versions(data: bytes) -> frozenset[str]:
    """The symbol versions that a library gives, such as `GLIBCXX_3.4.30`."""
    with _opened(data) as elf:
        section = elf.get_section_by_name(".gnu.version_d")
        versions = section.iter_versions() if isinstance(section, GNUVerDefSection) else ()
        return frozenset(str(name.name) for _, names in versions for name in names)


def build_id(data: bytes) -> bytes:
    """What ties a library to its symbols in another file, or else nothing."""
    with _opened(data) as elf:
        section = elf.get_section_by_name(".note.gnu.build-id")
        notes = section.iter_notes() if isinstance(section, NoteSection) else ()
        return b"".join(note["n_descdata"] for note in notes)


def without_symbols(data: bytes) -> bytes:
    """A library cut off after what is loaded. One with those parts in another order is kept whole.

    This is all that stripping takes for what a linker has just written, and it needs no program
    for the library's processor.
    """
    with _opened(data) as elf:
        sections = list(elf.iter_sections())
        count = 1 + sum(bool(each["sh_flags"] & SH_FLAGS.SHF_ALLOC) for each in sections)
        end = max(each["p_offset"] + each["p_filesz"] for each in elf.iter_segments())
        if any(each["sh_flags"] & SH_FLAGS.SHF_ALLOC for each in sections[count:]) or any(
            each["sh_offset"] < end for each in sections[count:]
        ):
            return data
        names = sections[elf["e_shstrndx"]]
        body: bytes = data[:end] + names.data()
        body += bytes(-len(body) % 8)
        names.header["sh_offset"] = end
        elf.header.update(e_shoff=len(body), e_shnum=count + 1, e_shstrndx=count)
        header: bytes = elf.structs.Elf_Ehdr.build(elf.header)
        table = (elf.structs.Elf_Shdr.build(each.header) for each in (*sections[:count], names))
        return header + body[len(header) :] + b"".join(table)


@contextlib.contextmanager
def _opened(data: bytes) -> Iterator[ELFFile]:
    try:
        yield ELFFile(io.BytesIO(data))
    except (ELFError, ValueError, OverflowError, AssertionError, TypeError, AttributeError):
        # The reader trusts a file's offsets and links, and fails wherever a wrong one leads.
        raise UserError("is damaged or cut off") from None


def _read(elf: ELFFile, data: bytes) -> Binary:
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
    machine, is_musl = str(elf["e_machine"]), any(map(_MUSL.fullmatch, libraries))
    processor = _PROCESSORS.get(machine, machine.removeprefix("EM_"))
    target = target_named("linux-musl" if is_musl else "linux", processor)
    system = _MUSL if is_musl else _SYSTEM
    provided = ("", target.library("ferrule"))
    return Binary(
        target,
        # The search spares reading a large library's every symbol.
        ENTRY.encode() in data and _exports(elf, ENTRY),
        any(section.name.startswith((".symtab", ".debug")) for section in sections),
        tuple(each for each in libraries if each not in provided and not system.fullmatch(each)),
        cxx_runtime_among(libraries, handles_exceptions=elf.has_section(".gcc_except_table")),
        run_path=tuple(filter(None, run_path)),
        versions=frozenset(versions),
    )


def _exports(elf: ELFFile, name: str) -> bool:
    table = elf.get_section_by_name(".dynsym")
    symbols = table.get_symbol_by_name(name) if isinstance(table, SymbolTableSection) else None
    return any(symbol["st_shndx"] != "SHN_UNDEF" for symbol in symbols or ())
