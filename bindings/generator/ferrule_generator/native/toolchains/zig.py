"""Zig's C and C++ compiler, which brings every target's headers and C++ runtime."""

from __future__ import annotations

import importlib.metadata
import importlib.util
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ...support import cache, installation, tools
from ...support.errors import UserError
from ...support.files import Files, scratch
from . import shims
from .targets import Target

# What Zig links statically, and where it keeps each licence. Its own routines derive from musl's.
_LICENCES = {
    "Zig": "LICENSE",
    "musl": "lib/libc/musl/COPYRIGHT",
    "libc++": "lib/libcxx/LICENSE.TXT",
    "libc++abi": "lib/libcxxabi/LICENSE.TXT",
    "libunwind": "lib/libunwind/LICENSE.TXT",
}
_WINDOWS_LICENCES = {"mingw-w64": "lib/libc/mingw/COPYING"}
# These parts state their licences only in the comments that open their sources.
_WINDOWS_PREAMBLES = {
    "gdtoa": "lib/libc/mingw/gdtoa/strtodg.c",
    "winpthreads": "lib/libc/include/any-windows-any/pthread.h",
}


def is_installed() -> bool:
    """Whether this Python has Zig."""
    return importlib.util.find_spec("ziglang") is not None


@dataclass(frozen=True)
class Toolchain:
    """Zig, set to one target. What it makes has no debug information and no paths."""

    target: Target
    home: Path
    version: str

    @classmethod
    def find(cls, target: Target) -> Toolchain:
        """The Zig that is installed in this Python."""
        spec = importlib.util.find_spec("ziglang")
        if spec is None or spec.origin is None:
            raise UserError(f"building for {target.name} needs Zig: {installation.CROSS_ADVICE}")
        return cls(target, Path(spec.origin).parent, importlib.metadata.version("ziglang"))

    @property
    def identity(self) -> tuple[str, ...]:
        """What decides an object's bytes besides its source and the caller's arguments."""
        return (self.version, self.target.triple, *self._compile_flags())

    def compile(
        self, arguments: Sequence[str | Path], failure: str, *, cwd: Path | None = None
    ) -> str:
        """Runs the compiler on C or C++, by the source's suffix, and gives its warnings.

        `arguments` name the source, the output, the standard and the level of optimisation.
        """
        paths = f"-ffile-prefix-map={self.home}=zig"
        return self.run([*self._compile_flags(), paths, *arguments], failure, cwd=cwd)

    def link(self, output: Path, arguments: Sequence[str | Path], exports: Path) -> str:
        """Links objects and libraries into a shared library, and gives the linker's warnings.

        The library has its own C++ runtime, and looks for other libraries in its own folder. On
        Linux it exports what the version script `exports` lists, and elsewhere what its code marks.
        """
        with scratch() as work:
            if self.target.system == "linux":
                flags = ["-Xlinker", f"--version-script={exports}", "-Wl,--gc-sections"]
                flags += ["-Wl,--as-needed", "-Wl,-z,defs", "-Wl,-rpath,$ORIGIN"]
            elif self.target.system == "osx":
                # Local names stay: with -x, Zig leaves uninitialised memory in their place.
                flags = [str(self._own_allocator(work))]
                flags += ["-Xlinker", "-install_name", "-Xlinker", f"@rpath/{output.name}"]
                flags += ["-Wl,-dead_strip", "-Wl,-rpath,@loader_path"]
            else:
                flags = ["-Xlinker", "--out-implib", "-Xlinker", str(work / "unused.lib")]
                flags.append("-Wl,--gc-sections")
            command = ["-shared", "-O2", "-s", "-fPIC", *flags, *arguments, "-o", output]
            return self.run(command, "linking failed")

    def notices(self) -> Files:
        """The licences of what Zig links into this target's binaries, by file name."""
        windows = self.target.system == "win"
        licences = _LICENCES | _WINDOWS_LICENCES if windows else _LICENCES
        files = {f"{name}.txt": (self.home / path).read_bytes() for name, path in licences.items()}
        for name, path in _WINDOWS_PREAMBLES.items() if windows else ():
            files[f"{name}.txt"] = (self.home / path).read_bytes().partition(b"\n#")[0]
        return files

    def run(self, arguments: Sequence[str | Path], failure: str, *, cwd: Path | None = None) -> str:
        """Runs Zig's compiler driver with nothing added but the target, and gives its output."""
        with scratch() as work:
            # The global cache has each target's C++ runtime, which takes minutes to build. The
            # local one has objects, which are never found again.
            env = {"ZIG_LOCAL_CACHE_DIR": str(work)}
            if "ZIG_GLOBAL_CACHE_DIR" not in os.environ and (folder := cache.folder()):
                env["ZIG_GLOBAL_CACHE_DIR"] = str(folder.absolute() / "zig")
            command = [self.home / "zig", "c++", "-target", self.target.triple, *arguments]
            return tools.run(command, failure, cwd=cwd, env=env)

    def _compile_flags(self) -> list[str]:
        flags = ["-g0", "-fPIC", "-fvisibility=hidden", "-fvisibility-inlines-hidden"]
        # Without optimisation, Zig would turn a sanitizer on.
        flags += ["-ffunction-sections", "-fdata-sections", "-fno-sanitize=undefined"]
        # Apple's ABI asks for frame pointers.
        return flags if self.target.system == "osx" else [*flags, "-fomit-frame-pointer"]

    def _own_allocator(self, work: Path) -> Path:
        source, output = work / "allocator.cpp", work / "allocator.o"
        source.write_bytes(shims.ALLOCATOR)
        hidden = "-fvisibility-global-new-delete=force-hidden"
        self.compile(["-std=c++17", "-O2", hidden, "-c", source, "-o", output], "linking failed")
        return output
