"""Builds a shared library against the installed headers and runtime."""

from __future__ import annotations

import os
import platform
import shlex
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from ..support import installation, tools
from ..support.console import Console
from ..support.errors import UserError
from ..support.files import Files, read_tree, require_file, scratch
from . import binaries, cross

_CXX_SUFFIXES = (".cpp", ".cc", ".cxx", ".c++", ".C")
_LINKED_SUFFIXES = (".o", ".a")
_HEADER_SUFFIXES = (".h", ".hpp", ".hh", ".hxx")
#: What `build` takes. Headers are passed over, so that `src/*` works.
SOURCE_SUFFIXES = (*_CXX_SUFFIXES, ".c", *_LINKED_SUFFIXES, *_HEADER_SUFFIXES)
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
    system = [cross.host().name, *platform.libc_ver()]
    return [*command, version, *system, read_tree(installation.part("include"))]


def build_module(
    inputs: Sequence[Path],
    options: BuildOptions,
    console: Console,
    zig: cross.Toolchain | None = None,
) -> bytes:
    """Compiles and links a module, with Zig or else with this machine's compiler."""
    for source in inputs:
        require_file(source)
        if source.suffix not in SOURCE_SUFFIXES:
            raise UserError(f"{source} is not a source file ({', '.join(SOURCE_SUFFIXES)})")
    sources = [source for source in inputs if source.suffix not in _HEADER_SUFFIXES]
    if any(source.suffix == ".a" for source in sources):
        # The entry point may be in an archive, from which nothing else would pull it.
        prefix = "_" if zig and zig.target.system == "osx" else ""
        options = replace(options, flags=(*options.flags, f"-u{prefix}{binaries.ENTRY}"))
    if zig:
        library = _build_with_zig(sources, options, console, zig)
    else:
        exports = installation.part("share/ferrule/module.map")
        library = build_library(sources, options, console, exports)
    if not binaries.read(library).is_module:
        raise UserError(
            f"no source has FERRULE_MODULE(name, m) {{ ... }}, or in C, {binaries.ENTRY}()"
        )
    return library


def build_library(
    sources: Sequence[Path], options: BuildOptions, console: Console, exports: Path
) -> bytes:
    """Compiles and links with this machine's compiler. `exports` is a linker version script."""
    with scratch() as work:
        command = [
            *_compiler("CXX"),
            "-shared",
            *_compile_all(sources, work, options, console, None),
            *("-o", str(work / "module.so")),
            # With a private C++ runtime and an export list, only C crosses the library's edge.
            *("-static-libstdc++", "-static-libgcc", "-pthread"),
            *_linker(f"--version-script={exports}"),
            *("-Wl,--gc-sections", "-Wl,--as-needed", "-Wl,-z,defs", "-Wl,-rpath,$ORIGIN"),
            *(f"-L{installation.part('lib')}", "-lferrule"),
            *_link_options(options, run_path=True),
            *(
                word
                for folder in _folders_from_environment(options)
                for word in _linker("-rpath", folder)
            ),
        ]
        if warnings := tools.run(command, "linking failed"):
            console.note(warnings)
        return (work / "module.so").read_bytes()


def _build_with_zig(
    sources: Sequence[Path], options: BuildOptions, console: Console, zig: cross.Toolchain
) -> bytes:
    target = zig.target
    with scratch() as work:
        objects = _compile_all(sources, work, options, console, zig)
        # Windows and macOS record this name in the library.
        output = work / target.library(sources[0].stem if sources else "module")
        arguments = [*objects, *_link_options(options, run_path=target.system == "linux")]
        with console.step(f"Linking for {target.name}, which takes minutes the first time"):
            if warnings := cross.link_module(zig, output, arguments):
                console.note(warnings)
        return output.read_bytes()


def _link_options(options: BuildOptions, *, run_path: bool) -> list[str]:
    words = []
    for folder in options.library_dirs:
        words += [f"-L{folder}", *(_linker("-rpath", folder.resolve()) if run_path else ())]
    return [*words, *(f"-l{name}" for name in options.libraries), *options.flags]


def _folders_from_environment(options: BuildOptions) -> list[Path]:
    """The folders of LIBRARY_PATH that supply a library, where the loader would not look."""
    names = [*options.libraries, *(flag[2:] for flag in options.flags if flag.startswith("-l"))]
    files = [name[1:] if name.startswith(":") else f"lib{name}.so" for name in names]
    folders = map(Path, filter(None, os.environ.get("LIBRARY_PATH", "").split(os.pathsep)))
    return [each.resolve() for each in folders if any((each / file).exists() for file in files)]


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


def _compile_all(
    sources: Sequence[Path],
    work: Path,
    options: BuildOptions,
    console: Console,
    zig: cross.Toolchain | None,
) -> list[str]:
    def compile_one(number: int) -> str:
        return _compile(sources[number], work / f"{number}.o", options, console, zig)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(compile_one, range(len(sources))))


def _compile(
    source: Path, output: Path, options: BuildOptions, console: Console, zig: cross.Toolchain | None
) -> str:
    # A leading "-" or "@" would make the name an option.
    name = f"./{source}" if str(source).startswith(("-", "@")) else str(source)
    if source.suffix in _LINKED_SUFFIXES:
        return name
    if source.suffix in _CXX_SUFFIXES:
        variable, language = "CXX", ["-std=c++17", "-fvisibility-inlines-hidden"]
        unwanted = (*_LINKER_FLAGS, *(f"-std={c}{n}" for c in ("c", "gnu") for n in range(10)))
    else:
        variable, language = "CC", []
        unwanted = (*_LINKER_FLAGS, "-std=c++", "-std=gnu++")
    folders = (*options.include_dirs, source.parent, Path.cwd(), installation.prefix())
    arguments = [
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
    what = f"{source} for {zig.target.name}" if zig else str(source)
    failure = f"compiling {what} failed"
    with console.step(f"Compiling {what}"):
        if zig:
            warnings = zig.compile(arguments, failure)
        else:
            warnings = tools.run([*_compiler(variable), *arguments], failure)
        if warnings:
            console.note(warnings)
    return str(output)
