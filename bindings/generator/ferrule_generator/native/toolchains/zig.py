"""Zig's C and C++ compiler, which brings every target's headers and C++ runtime."""

from __future__ import annotations

import importlib.metadata
import importlib.util
import os
from collections.abc import Sequence
from pathlib import Path

from ...support import cache, installation, tools
from ...support.errors import UserError
from ...support.files import Files, scratch
from ..targets import Target
from . import shims
from .toolchain import Language, Toolchain, Words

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


class Zig(Toolchain):
    """The Zig that is installed in this Python."""

    _stripping_flags = ("-s",)

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        spec = importlib.util.find_spec("ziglang")
        if spec is None or spec.origin is None:
            raise UserError(f"building for {target.name} needs Zig: {installation.CROSS_ADVICE}")
        self._home = Path(spec.origin).parent
        self._version = importlib.metadata.version("ziglang")

    @staticmethod
    def is_installed() -> bool:
        """Whether this Python has Zig."""
        return importlib.util.find_spec("ziglang") is not None

    @property
    def _release(self) -> Sequence[str]:
        return (self._version, self.target.triple)

    def driver(self, language: Language) -> Words:
        # It goes by a source's suffix.
        return [self._home / "zig", "c++", "-target", self.target.triple]

    def notices(self) -> Files:
        windows = self.target.system == "win"
        licences = _LICENCES | _WINDOWS_LICENCES if windows else _LICENCES
        files = {f"{name}.txt": (self._home / path).read_bytes() for name, path in licences.items()}
        for name, path in _WINDOWS_PREAMBLES.items() if windows else ():
            files[f"{name}.txt"] = (self._home / path).read_bytes().partition(b"\n#")[0]
        return files

    def _run(self, command: Words, failure: str, cwd: Path | None) -> str:
        with scratch() as work:
            # The global cache has each target's C++ runtime, which takes minutes to build. The
            # local one has objects, which are never found again.
            env = {"ZIG_LOCAL_CACHE_DIR": str(work)}
            if "ZIG_GLOBAL_CACHE_DIR" not in os.environ and (folder := cache.folder()):
                env["ZIG_GLOBAL_CACHE_DIR"] = str(folder.absolute() / "zig")
            return tools.run(command, failure, cwd=cwd, env=env)

    def _compile_flags(self) -> Sequence[str]:
        # Without optimisation, Zig would turn a sanitizer on.
        flags = ["-g0", "-fno-sanitize=undefined", f"-ffile-prefix-map={self._home}=zig"]
        # Apple's ABI asks for frame pointers.
        return flags if self.target.system == "osx" else [*flags, "-fomit-frame-pointer"]

    def _link_flags(self, output: Path, work: Path) -> Words:
        flags: Words
        match self.target.system:
            case "linux":
                # A musl system need not have an unwinder, so Zig's goes in.
                flags = [] if self.target.is_musl else [self._system_unwinder(work)]
            case "osx":
                # Local names stay: with -x, Zig leaves uninitialised memory in their place.
                name = ["-Xlinker", "-install_name", "-Xlinker", f"@rpath/{output.name}"]
                flags = [self._own_allocator(work), *name, "-Wl,-rpath,@loader_path"]
            case "win":
                flags = ["-Xlinker", "--out-implib", "-Xlinker", work / "unused.lib"]
        return ["-O2", "-fPIC", *flags]

    def _system_unwinder(self, work: Path) -> Path:
        """Stands for libgcc_s in a link. Asked for that by name, Zig links its own unwinder in."""
        source, output = work / "unwinder.c", work / "libunwinder.so"
        source.write_bytes(shims.UNWINDER)
        flags = ["-shared", "-nostdlib", "-O2", "-fvisibility=default", "-Wl,-soname,libgcc_s.so.1"]
        self.compile([*flags, source, "-o", output], "linking failed", language="C")
        return output

    def _own_allocator(self, work: Path) -> Path:
        source, output = work / "allocator.cpp", work / "allocator.o"
        source.write_bytes(shims.ALLOCATOR)
        hidden = "-fvisibility-global-new-delete=force-hidden"
        self.compile(["-std=c++17", "-O2", hidden, "-c", source, "-o", output], "linking failed")
        return output
