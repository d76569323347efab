"""Builds a module against the installed headers and runtime."""

from __future__ import annotations

import contextlib
import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..support import installation, parallel
from ..support.console import Console
from ..support.errors import UserError
from ..support.files import require_file, scratch
from . import binaries, cxx_runtime, libraries
from .binaries import elf
from .recipes import Recipe
from .toolchains import Host, Language, Toolchain, linker_flag

CXX_SUFFIXES = (".cpp", ".cc", ".cxx", ".c++", ".C")
#: What is linked as it is.
LINKED_SUFFIXES = (".o", ".a")
_HEADER_SUFFIXES = (".h", ".hpp", ".hh", ".hxx")
#: What `build` takes. Headers are passed over, so that `src/*` works.
SOURCE_SUFFIXES = (*CXX_SUFFIXES, ".c", *LINKED_SUFFIXES, *_HEADER_SUFFIXES)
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
    return [f"-L{folder}", "-lferrule", *linker_flag("-rpath", folder)]


def build_module(
    inputs: Sequence[Path],
    options: BuildOptions,
    console: Console,
    toolchain: Toolchain,
    *,
    symbols: bool = False,
) -> bytes:
    """Compiles and links a module. With `symbols`, gdb can name its functions and lines."""
    if symbols:
        options = replace(options, flags=("-g1", *options.flags))
    for source in inputs:
        require_file(source)
        if source.suffix not in SOURCE_SUFFIXES:
            raise UserError(f"{source} is not a source file ({', '.join(SOURCE_SUFFIXES)})")
    sources = [source for source in inputs if source.suffix not in _HEADER_SUFFIXES]
    if any(source.suffix == ".c" for source in sources):
        toolchain.driver("C")
    if any(source.suffix == ".a" for source in sources):
        # The entry point may be in an archive, from which nothing else would pull it.
        prefix = "_" if toolchain.target.system == "osx" else ""
        options = replace(options, flags=(*options.flags, f"-u{prefix}{binaries.ENTRY}"))
    with scratch() as work:
        builder = _Builder(toolchain, options, console, work)
        objects = parallel.each(lambda each: builder.compile(*each), enumerate(sources))
        library = builder.link(objects, sources[0].stem if sources else "module", symbols)
        if symbols and not isinstance(toolchain, Host):
            library = _identified(library, objects)
    if not binaries.read(library).is_module:
        raise UserError(
            f"no source has FERRULE_MODULE(name, m) {{ ... }}, or in C, {binaries.ENTRY}()"
        )
    return library


def _identified(library: bytes, objects: Sequence[str]) -> bytes:
    """Gives a library an id that leaves out the symbols of Zig's runtime, which name its folder."""
    old = elf.build_id(library)
    digest = hashlib.sha256(elf.without_symbols(library).replace(old, b""))
    for path in objects:
        digest.update(Path(path).read_bytes())
    return library.replace(old, digest.digest()[: len(old)])


class _Builder:
    def __init__(
        self, toolchain: Toolchain, options: BuildOptions, console: Console, work: Path
    ) -> None:
        self._toolchain, self._options, self._console = toolchain, options, console
        self._work = work
        self._recipe = Recipe.of_modules()
        self._is_host = isinstance(toolchain, Host)

    def compile(self, number: int, source: Path) -> str:
        options, output = self._options, self._work / f"{number}.o"
        # A leading "-" or "@" would make the name an option.
        name = f"./{source}" if str(source).startswith(("-", "@")) else str(source)
        if source.suffix in LINKED_SUFFIXES:
            return name
        language: Language
        if source.suffix in CXX_SUFFIXES:
            language, standard = "C++", [self._recipe.standard]
            unwanted = (*_LINKER_FLAGS, *(f"-std={c}{n}" for c in ("c", "gnu") for n in range(10)))
        else:
            language, standard = "C", []
            unwanted = (*_LINKER_FLAGS, "-std=c++", "-std=gnu++")
        folders = (*options.include_dirs, source.parent, Path.cwd(), installation.prefix())
        arguments = [
            *(*standard, "-O3", "-DNDEBUG", *self._recipe.flags),
            *(f"-ffile-prefix-map={folder}=." for folder in folders if folder.is_absolute()),
            *(f"-I{folder}" for folder in options.include_dirs),
            *compile_flags(),
            *(f"-D{define}" for define in options.defines),
            *(flag for flag in options.flags if not flag.startswith(unwanted)),
            *("-c", name, "-o", str(output)),
        ]
        what = str(source) if self._is_host else f"{source} for {self._toolchain.target.name}"
        with self._console.step(f"Compiling {what}"):
            failure = f"compiling {what} failed"
            if warnings := self._toolchain.compile(arguments, failure, language=language):
                self._console.note(warnings)
        return str(output)

    def link(self, objects: Sequence[str], name: str, symbols: bool) -> bytes:
        toolchain, options, target = self._toolchain, self._options, self._toolchain.target
        # Windows and macOS record this name in the library.
        output = self._work / target.library(name)
        arguments: list[str | Path] = [*objects, *(f"-L{each}" for each in options.library_dirs)]
        arguments += [*(f"-l{each}" for each in options.libraries), *options.flags]
        for folder in self._run_path():
            arguments += linker_flag("-rpath", folder.resolve())
        title = f"Linking for {target.name}, which takes minutes the first time"
        with contextlib.nullcontext() if self._is_host else self._console.step(title):
            arguments.append(libraries.runtime_in(self._work / "runtime", toolchain, self._console))
            library, warnings = cxx_runtime.link(
                lambda shared: toolchain.link(
                    output, arguments, self._recipe, shared_cxx=shared, symbols=symbols
                ),
                output,
                self._library_folders(),
                can_share=self._is_host,
            )
        if warnings:
            self._console.note(warnings)
        return library

    def _run_path(self) -> list[Path]:
        """The -L folders, and those of LIBRARY_PATH that supply a library."""
        options = self._options
        if self._toolchain.target.system != "linux":
            return []
        names = [*options.libraries, *(flag[2:] for flag in options.flags if flag.startswith("-l"))]
        files = [name[1:] if name.startswith(":") else f"lib{name}.so" for name in names]
        listed = os.environ.get("LIBRARY_PATH", "") if self._is_host else ""
        folders = map(Path, filter(None, listed.split(os.pathsep)))
        supplying = (each for each in folders if any((each / file).exists() for file in files))
        return [*options.library_dirs, *supplying]

    def _library_folders(self) -> list[Path]:
        """Every folder from which the author may have given the linker a library."""
        options = self._options
        words = (flag.removeprefix("-L") for flag in options.flags)
        paths = [Path(word) for word in words if not word.startswith("-")]
        return [*options.library_dirs, *(each if each.is_dir() else each.parent for each in paths)]
