"""A target with its toolchain, and Ferrule's own libraries for it."""

from __future__ import annotations

import importlib
from dataclasses import dataclass

from ..support import installation
from ..support.console import Console
from ..support.files import Files
from . import binaries, bundling, libraries
from .targets import Target
from .toolchains import Host, Toolchain, Zig


@dataclass(frozen=True)
class Platform:
    """A target, and what builds for it."""

    target: Target
    #: False for this machine's own compiler.
    uses_zig: bool

    @property
    def toolchain(self) -> Toolchain:
        """The toolchain, which is looked for only when something must be built."""
        return Zig(self.target) if self.uses_zig else Host()

    def require_tools(self, *, module: bool, plugin: bool, runtime: bool) -> None:
        """Names a missing tool now, and not after minutes of building.

        The arguments say whether a module, a plug-in or the runtime will be packed from sources.
        """
        if module or plugin or (runtime and self.uses_zig):
            self.toolchain.driver("C++")
        if plugin:
            importlib.import_module("kconfiglib")
        if module or plugin:
            binaries.require_reader(self.target)
        if module and self.target.system == "linux":
            bundling.patchelf()

    def notices(self) -> Files:
        """The licences of what is compiled into the binaries."""
        zig = self.uses_zig and Zig.is_installed()
        return installation.notices() | (self.toolchain.notices() if zig else {})

    def runtime(self, console: Console) -> Files:
        """libferrule."""
        if not self.uses_zig:
            return self._installed("ferrule")
        with console.step(f"Preparing the runtime for {self.target.name}"):
            return {self.target.library("ferrule"): libraries.runtime(self.toolchain, console)}

    def plugin(self, console: Console) -> Files:
        """The whole ONNX plug-in."""
        if not self.uses_zig:
            return self._installed("ferrule_onnx")
        with console.step(f"Preparing the ONNX plug-in for {self.target.name}"):
            library = libraries.plugin(self.toolchain, "", console)
            return {self.target.library("ferrule_onnx"): library}

    def minimal_plugin(self, config: str, console: Console) -> bytes:
        """A plug-in with what the text of a Kconfig file selects."""
        with console.step(f"Preparing a minimal plug-in for {self.target.name}"):
            return libraries.plugin(self.toolchain, config, console)

    def _installed(self, library: str) -> Files:
        name = self.target.library(library)
        return {name: bundling.stripped(installation.part(f"lib/{name}").read_bytes())}
