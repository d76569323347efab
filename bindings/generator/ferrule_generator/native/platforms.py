"""Ferrule's own libraries for one target: from Zig, or else as they are installed here."""

from __future__ import annotations

import os
import sys
import sysconfig
from dataclasses import dataclass
from pathlib import Path

from ..support import installation, tools
from ..support.cache import cached
from ..support.console import Console, SilentConsole
from ..support.errors import UserError
from ..support.files import Files, read_tree, scratch
from . import bundling, compiler, cross


@dataclass(frozen=True)
class Platform:
    """A target, and what builds for it."""

    target: cross.Target
    #: False for this machine's own compiler.
    uses_zig: bool

    @property
    def zig(self) -> cross.Toolchain | None:
        """The toolchain, which is looked for only when something must be built."""
        return cross.Toolchain.find(self.target) if self.uses_zig else None

    def notices(self) -> Files:
        """The licences of what is compiled into the binaries."""
        zig = self.zig if cross.is_installed() else None
        return installation.notices() | (zig.notices() if zig else {})

    def runtime(self, console: Console) -> Files:
        """libferrule."""
        if not (zig := self.zig):
            return self._installed("ferrule")
        with console.step(f"Preparing the runtime for {self.target.name}"):
            return {self.target.library("ferrule"): cross.runtime(zig)}

    def plugin(self, console: Console) -> Files:
        """The whole ONNX plug-in."""
        if not (zig := self.zig):
            return self._installed("ferrule_onnx")
        with console.step(f"Preparing the ONNX plug-in for {self.target.name}"):
            return {self.target.library("ferrule_onnx"): cross.plugin(zig)}

    def minimal_plugin(self, config: str, console: Console) -> bytes:
        """A plug-in with what the text of a Kconfig file selects."""
        if zig := self.zig:
            with console.step(f"Preparing a minimal plug-in for {self.target.name}"):
                return cross.plugin(zig, config)
        name = self.target.library("ferrule_onnx")

        def build() -> Files:
            with console.step("Building a minimal plug-in"):
                return _build_with_cmake(config, name)

        sources = read_tree(installation.part("share/ferrule/onnx"))
        return cached("onnx", [config, *compiler.identity(), sources], build)[name]

    def jni(self, java_include: Path, console: Console) -> Files:
        """The JNI library. `java_include` is the folder of jni.h."""
        name = self.target.library("ferrule_jni")
        if zig := self.zig:
            with console.step(f"Preparing the JNI library for {self.target.name}"):
                return {name: cross.jni(zig, java_include)}
        folder = installation.part("share/ferrule/java/jni")
        options = compiler.BuildOptions(
            include_dirs=(java_include, java_include / "linux"),
            # Native threads may call back after the class loader has gone.
            flags=("-O2", "-fno-strict-aliasing", "-Wl,-z,nodelete", "-s"),
        )

        def build() -> Files:
            sources, exports = sorted(folder.glob("*.cpp")), folder / "exports.map"
            with console.step("Building the JNI library, once"):
                return {name: compiler.build_library(sources, options, SilentConsole(), exports)}

        return cached("jni", [*compiler.identity(), read_tree(folder)], build)

    def _installed(self, library: str) -> Files:
        name = self.target.library(library)
        return {name: bundling.stripped(installation.part(f"lib/{name}").read_bytes())}


def _build_with_cmake(config: str, name: str) -> Files:
    """Builds the plug-in from its installed sources, with this machine's compiler."""
    scripts = sysconfig.get_path("scripts")
    cmake, ninja = tools.find("cmake", scripts), tools.find("ninja", scripts)
    if cmake is None:
        raise UserError("a minimal plug-in needs CMake: run `pip install cmake ninja`")
    cxx = compiler.find_compiler()
    with scratch() as work:
        (work / "onnx.config").write_text(config, encoding="utf-8")
        build = work / "build"
        configure: list[str | Path] = [
            *(cmake, "-S", installation.part("share/ferrule/onnx"), "-B", build),
            *(("-GNinja", f"-DCMAKE_MAKE_PROGRAM={ninja}") if ninja else ()),
            *([f"-DCMAKE_CXX_COMPILER={';'.join(cxx)}"] if cxx else []),
            "-DCMAKE_BUILD_TYPE=Release",
            "-DCMAKE_BUILD_WITH_INSTALL_RPATH=ON",
            "-DCMAKE_MODULE_LINKER_FLAGS=-s",
            f"-Dferrule_DIR={installation.part('lib/cmake/ferrule')}",
            f"-DPython_EXECUTABLE={sys.executable}",
            f"-DFERRULE_ONNX_CONFIG={work / 'onnx.config'}",
        ]
        jobs = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or str(os.cpu_count() or 1)
        tools.run(configure, "configuring the ONNX plug-in failed")
        tools.run([cmake, "--build", build, "-j", jobs], "building the ONNX plug-in failed")
        return bundling.bundle(build / name, name)
