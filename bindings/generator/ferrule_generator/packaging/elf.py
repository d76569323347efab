"""What a Linux binary asks of the system that runs it."""

from __future__ import annotations

import io
import platform
import re
from collections.abc import Iterable
from dataclasses import dataclass

from elftools.elf.dynamic import DynamicSection
from elftools.elf.elffile import ELFFile
from elftools.elf.gnuversions import GNUVerNeedSection
from elftools.elf.sections import SymbolTableSection

#: The libraries that a package may leave to any glibc system.
SYSTEM_LIBRARY = re.compile(
    r"(lib(c|m|mvec|dl|pthread|rt|util|resolv|anl|gcc_s|stdc\+\+)|ld-linux[-\w]*)\.so\.\d+"
)

_OLDEST_GLIBC = 17
# The newest version of each other system library that manylinux_2_N allows, by N.
_ALLOWED = {
    "GLIBCXX": {17: "3.4.19", 24: "3.4.22", 27: "3.4.24", 31: "3.4.28", 34: "3.4.29", 35: "3.4.30",
                39: "3.4.33"},
    "CXXABI": {17: "1.3.7", 24: "1.3.10", 27: "1.3.11", 31: "1.3.12", 34: "1.3.13", 39: "1.3.15"},
    "GCC": {17: "4.7.0", 27: "7.0.0", 35: "12.0.0", 39: "14.0.0"},
}  # fmt: skip
_UNNUMBERED = {"GLIBC_ABI_DT_RELR": 36, "CXXABI_TM_1": 17, "CXXABI_FLOAT128": 24}


@dataclass(frozen=True)
class Needs:
    """A binary's dynamic section."""

    libraries: tuple[str, ...]
    run_path: str
    #: The symbol versions that it needs of system libraries, such as `GLIBC_2.34`.
    versions: frozenset[str]


def is_elf(data: bytes) -> bool:
    """Whether a file is a Linux binary."""
    return data.startswith(b"\x7fELF")


def has_symbols(data: bytes) -> bool:
    """Whether a binary has sections that only a debugger reads."""
    sections = ELFFile(io.BytesIO(data)).iter_sections()
    return any(section.name.startswith((".symtab", ".debug")) for section in sections)


def exports(data: bytes, name: str) -> bool:
    """Whether a shared library defines a symbol for others."""
    table = ELFFile(io.BytesIO(data)).get_section_by_name(".dynsym")
    symbols = table.get_symbol_by_name(name) if isinstance(table, SymbolTableSection) else None
    return any(symbol["st_shndx"] != "SHN_UNDEF" for symbol in symbols or ())


def needs(data: bytes) -> Needs:
    """Reads a binary that is known to load."""
    libraries, run_path = [], ""
    versions: set[str] = set()
    for section in ELFFile(io.BytesIO(data)).iter_sections():
        if isinstance(section, DynamicSection):
            for tag in section.iter_tags():
                libraries.append(getattr(tag, "needed", ""))
                run_path += getattr(tag, "runpath", "") + getattr(tag, "rpath", "")
        elif isinstance(section, GNUVerNeedSection):
            for library, wanted in section.iter_versions():
                if SYSTEM_LIBRARY.fullmatch(library.name or ""):
                    versions.update(str(version.name) for version in wanted)
    return Needs(tuple(filter(None, libraries)), run_path, frozenset(versions))


def platform_tag(files: Iterable[bytes]) -> str:
    """The widest wheel tag that is true of all the files."""
    binaries = [needs(data) for data in files if is_elf(data)]
    if not binaries:
        return "any"
    minors = [_glibc_for(version) for binary in binaries for version in binary.versions]
    minor = max([_OLDEST_GLIBC, *filter(None, minors)])
    libc, release = platform.libc_ver()
    # A C++ runtime that is newer than its system fits no policy that this machine could install.
    if None in minors or libc != "glibc" or (2, minor) > _numbers(release):
        return f"linux_{platform.machine()}"
    return f"manylinux_2_{minor}_{platform.machine()}"


def _glibc_for(version: str) -> int | None:
    family, _, number = version.partition("_")
    if not number[:1].isdigit():
        return _UNNUMBERED.get(version)
    if family == "GLIBC":
        return _numbers(number)[1]
    policies = _ALLOWED.get(family, {}).items()
    return next((minor for minor, most in policies if _numbers(number) <= _numbers(most)), None)


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version)))
