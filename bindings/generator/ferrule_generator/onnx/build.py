"""Builds the plug-in from its installed sources."""

from __future__ import annotations

import os
import sys
import sysconfig
from collections.abc import Sequence
from pathlib import Path

from .. import installation, tools
from ..errors import UserError
from ..files import scratch


class BuildError(UserError):
    """The plug-in could not be built. Its text has the tool's output."""


def build_minimal(config: str, output: Path, compiler: Sequence[str] | None = None) -> Path:
    """Builds a stripped plug-in at `output` from a Kconfig file's text, and returns that path."""
    scripts = sysconfig.get_path("scripts")
    cmake, ninja = tools.find("cmake", scripts), tools.find("ninja", scripts)
    if cmake is None:
        raise BuildError("a minimal plug-in needs CMake: run `pip install cmake ninja`")
    with scratch() as work:
        (work / "onnx.config").write_text(config, encoding="utf-8")
        build = work / "build"
        configure: list[str | Path] = [
            *(cmake, "-S", installation.part("share/ferrule/onnx"), "-B", build),
            *(("-GNinja", f"-DCMAKE_MAKE_PROGRAM={ninja}") if ninja else ()),
            *([f"-DCMAKE_CXX_COMPILER={';'.join(compiler)}"] if compiler else []),
            "-DCMAKE_BUILD_TYPE=Release",
            "-DCMAKE_BUILD_WITH_INSTALL_RPATH=ON",
            "-DCMAKE_MODULE_LINKER_FLAGS=-s",
            f"-Dferrule_DIR={installation.part('lib/cmake/ferrule')}",
            f"-DPython_EXECUTABLE={sys.executable}",
            f"-DFERRULE_ONNX_CONFIG={work / 'onnx.config'}",
        ]
        jobs = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or str(os.cpu_count() or 1)
        try:
            tools.run(configure, "configuring the ONNX plug-in failed")
            tools.run([cmake, "--build", build, "-j", jobs], "building the ONNX plug-in failed")
        except UserError as error:
            raise BuildError(str(error)) from None
        output.write_bytes((build / "libferrule_onnx.so").read_bytes())
    return output
