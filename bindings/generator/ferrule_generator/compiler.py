"""Builds a shared library against the installed headers and runtime."""

from __future__ import annotations

import os
import platform
import shlex
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from . import installation, tools
from .console import Console
from .errors import UserError
from .files import Files, read_tree, require_file, scratch
from .packaging import elf

_CXX_SUFFIXES = (".cpp", ".cc", ".cxx", ".c++", ".C")
_LINKED_SUFFIXES = (".o", ".a")
_HEADER_SUFFIXES = (".h", ".hpp", ".hh", ".hxx")
#: What `build` takes. Headers are passed over, so that `src/*` works.
SOURCE_SUFFIXES = (*_CXX_SUFFIXES, ".c", *_LINKED_SUFFIXES, *_HEADER_SUFFIXES)
_ENTRY = "ferrule_module_entry"
_LINKER_FLAGS = ("-Wl,", "-L", "-l")


@dataclass(frozen=True)
class BuildOptions:
    """The author's `-I`, `-D`, `-L` and `-l`, and the flags after `--`."""

    include_dirs: tuple[Path, ...] = ()
    defines: tuple[str, ...] = ()
    library_dirs: tuple[Path, ...] = ()
    libraries: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()


def compile_flags() -> list[str]:
    """What a compiler needs in order to find the headers."""
    return [f"-I{installation.part('include')}"]


def link_flags() -> list[str]:
    """What a linker needs so that a program or module finds this installation's runtime."""
    folder = installation.part("lib")
    return [f"-L{folder}", "-lferrule", *_linker("-rpath", folder)]


def find_compiler(variable: str = "CXX") -> list[str] | None:
    """The command that `$CXX` or `$CC` gives, else the usual compiler, if there is one."""
    if chosen := shlex.split(os.environ.get(variable, "")):
        return chosen
    names = ("c++", "g++", "clang++") if variable == "CXX" else ("cc", "gcc", "clang")
    return next(([name] for name in names if tools.find(name)), None)


def identity() -> list[str | Files]:
    """What decides a build's result besides its own sources: the compiler and the headers."""
    command = _compiler("CXX")
    version = tools.run([*command, "--version"], "the C++ compiler failed")
    system = [installation.host_target(), *platform.libc_ver()]
    return [*command, version, *system, read_tree(installation.part("include"))]


def build_module(inputs: Sequence[Path], options: BuildOptions, console: Console) -> bytes:
    """Compiles and links a module."""
    for source in inputs:
        require_file(source)
        if source.suffix not in SOURCE_SUFFIXES:
            raise UserError(f"{source} is not a source file ({', '.join(SOURCE_SUFFIXES)})")
    sources = [source for source in inputs if source.suffix not in _HEADER_SUFFIXES]
    # The entry point may be in an archive, from which nothing else would pull it.
    options = replace(options, flags=(*options.flags, f"-Wl,-u,{_ENTRY}"))
    library = build_library(
        sources, options, console, installation.part("share/ferrule/module.map")
    )
    if not elf.exports(library, _ENTRY):
        raise UserError(f"no source has FERRULE_MODULE(name, m) {{ ... }}, or in C, {_ENTRY}()")
    return library


def build_library(
    sources: Sequence[Path], options: BuildOptions, console: Console, exports: Path
) -> bytes:
    """Compiles and links. `exports` is a linker version script."""
    with scratch() as work, ThreadPoolExecutor(os.cpu_count()) as pool:
        objects = list(
            pool.map(
                lambda i: _compile(sources[i], work / f"{i}.o", options, console),
                range(len(sources)),
            )
        )
        command = [
            *_compiler("CXX"),
            "-shared",
            *objects,
            *("-o", str(work / "module.so")),
            # With a private C++ runtime and an export list, only C crosses the library's edge.
            *("-static-libstdc++", "-static-libgcc", "-pthread"),
            *_linker(f"--version-script={exports}"),
            *("-Wl,--gc-sections", "-Wl,--as-needed", "-Wl,-z,defs", "-Wl,-rpath,$ORIGIN"),
            *(f"-L{installation.part('lib')}", "-lferrule"),
        ]
        for folder in options.library_dirs:
            command += [f"-L{folder}", *_linker("-rpath", folder.resolve())]
        command += [*(f"-l{name}" for name in options.libraries), *options.flags]
        if warnings := tools.run(command, "linking failed"):
            console.note(warnings)
        return (work / "module.so").read_bytes()


def _linker(*arguments: str | Path) -> list[str]:
    # -Wl would split a path at a comma.
    if any("," in str(each) for each in arguments):
        return [word for each in arguments for word in ("-Xlinker", str(each))]
    return [",".join(["-Wl", *map(str, arguments)])]


def _compiler(variable: str) -> list[str]:
    if command := find_compiler(variable):
        return command
    language = "C++" if variable == "CXX" else "C"
    raise UserError(f"no {language} compiler was found: install GCC or Clang, or set {variable}")


def _compile(source: Path, output: Path, options: BuildOptions, console: Console) -> str:
    # A leading "-" or "@" would make the name an option.
    name = f"./{source}" if str(source).startswith(("-", "@")) else str(source)
    if source.suffix in _LINKED_SUFFIXES:
        return name
    if source.suffix in _CXX_SUFFIXES:
        language = [*_compiler("CXX"), "-std=c++17", "-fvisibility-inlines-hidden"]
        unwanted = (*_LINKER_FLAGS, *(f"-std={c}{n}" for c in ("c", "gnu") for n in range(10)))
    else:
        language = _compiler("CC")
        unwanted = (*_LINKER_FLAGS, "-std=c++", "-std=gnu++")
    folders = (*options.include_dirs, source.parent, Path.cwd(), installation.prefix())
    command = [
        *language,
        *("-O3", "-DNDEBUG", "-fPIC", "-pthread", "-fvisibility=hidden"),
        *("-ffunction-sections", "-fdata-sections"),
        *(f"-ffile-prefix-map={folder}=." for folder in folders if folder.is_absolute()),
        *(f"-I{folder}" for folder in options.include_dirs),
        *compile_flags(),
        *(f"-D{define}" for define in options.defines),
        *(flag for flag in options.flags if not flag.startswith(unwanted)),
        *("-c", name, "-o", str(output)),
    ]
    with console.step(f"Compiling {source}"):
        if warnings := tools.run(command, f"compiling {source} failed"):
            console.note(warnings)
    return str(output)
