"""Builds the native parts with CMake, and installs them into the `ferrule` package."""

import os
import subprocess
import sys
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

ROOT = Path(__file__).resolve().parent


class BuildWithCMake(build_ext):
    """The package's folder is CMake's install prefix."""

    def run(self) -> None:
        # FERRULE_BUILD_DIR keeps the build between runs, as `./dev` does.
        build = Path(os.environ.get("FERRULE_BUILD_DIR", self.build_temp)).resolve()
        packages = ROOT / "bindings" / "python" if self.inplace else Path(self.build_lib)
        options = ["-GNinja", "-DFERRULE_BINDINGS=ON", f"-DPython_EXECUTABLE={sys.executable}"]
        if "FERRULE_BUILD_DIR" not in os.environ:
            # An earlier cache would point at the tools of a build environment that pip has removed.
            options.append("--fresh")
        if sys.platform == "win32":
            # CMake would choose Microsoft's compiler, which lacks the vector types.
            os.environ.setdefault("CC", "clang")
            os.environ.setdefault("CXX", "clang++")
        for arguments in (
            ["-S", str(ROOT), "-B", str(build), *options],
            ["--build", str(build)],
            ["--install", str(build), "--strip", "--prefix", str(packages.resolve() / "ferrule")],
        ):
            subprocess.run(["cmake", *arguments], check=True)

    def get_output_mapping(self) -> dict[str, str]:
        return {}


setup(
    ext_modules=[Extension("ferrule._native", sources=[])],
    cmdclass={"build_ext": BuildWithCMake},
)
