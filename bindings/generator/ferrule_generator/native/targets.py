"""The platforms that packages are made for."""

from __future__ import annotations

import platform
import sys
import sysconfig
from dataclasses import dataclass
from typing import Literal

from ..support.errors import UserError


@dataclass(frozen=True)
class Target:
    """An operating system on a processor. Its name is also .NET's runtime identifier."""

    system: Literal["linux", "win", "osx"]
    processor: Literal["x64", "arm64"]
    #: Zig's name for it, with the oldest version of the system that the binaries run on.
    triple: str
    #: The wheel tag that says the same.
    wheel_tag: str

    @property
    def is_musl(self) -> bool:
        """Whether its C library is musl, as Alpine's is, and not glibc."""
        return self.triple.endswith("-musl")

    @property
    def name(self) -> str:
        """What `--target` takes."""
        return f"{self.system}{'-musl' * self.is_musl}-{self.processor}"

    @property
    def suffix(self) -> str:
        """How a shared library's file name ends."""
        return {"linux": ".so", "win": ".dll", "osx": ".dylib"}[self.system]

    def library(self, name: str) -> str:
        """A shared library's file name."""
        # Without the prefix, Windows could not tell it from the .NET assembly of the same name.
        return f"lib{name}{self.suffix}"


#: Every target, by name.
TARGETS = {
    target.name: target
    for target in (
        Target("linux", "x64", "x86_64-linux-gnu.2.28", "manylinux_2_28_x86_64"),
        Target("linux", "arm64", "aarch64-linux-gnu.2.28", "manylinux_2_28_aarch64"),
        Target("linux", "x64", "x86_64-linux-musl", "musllinux_1_2_x86_64"),
        Target("win", "x64", "x86_64-windows-gnu", "win_amd64"),
        Target("osx", "arm64", "aarch64-macos.13.0", "macosx_13_0_arm64"),
    )
}


def host_target() -> Target:
    """The target that this Python runs on."""
    system = {"win32": "win", "darwin": "osx"}.get(sys.platform, sys.platform)
    system += "-musl" * ("musl" in (sysconfig.get_config_var("HOST_GNU_TYPE") or ""))
    machine = platform.machine().lower()
    processor = {"x86_64": "x64", "amd64": "x64", "aarch64": "arm64"}.get(machine, machine)
    if target := TARGETS.get(f"{system}-{processor}"):
        return target
    raise UserError(f"this machine, {system}-{processor}, is none of {', '.join(TARGETS)}")
