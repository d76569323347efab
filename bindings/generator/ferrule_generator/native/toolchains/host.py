"""This machine's own compiler."""

from __future__ import annotations

import functools
import os
import platform
import shlex
from collections.abc import Sequence
from pathlib import Path

from ...support import tools
from ...support.errors import UserError
from ..targets import host_target
from .toolchain import Language, Toolchain, Words

_COMPILERS: dict[Language, tuple[str, Sequence[str]]] = {
    "C": ("CC", ("cc", "gcc", "clang")),
    "C++": ("CXX", ("c++", "g++", "clang++")),
}


class Host(Toolchain):
    """The commands that `$CXX` and `$CC` give, or else the usual compilers."""

    def __init__(self) -> None:
        super().__init__(host_target())
        self.driver("C++")

    @functools.cached_property
    def _release(self) -> Sequence[str]:
        command = self.driver("C++")
        version = self.run([*command, "--version"], "the C++ compiler failed")
        return (*map(str, command), version, self.target.name, *platform.libc_ver())

    def driver(self, language: Language) -> Words:
        variable, usual = _COMPILERS[language]
        if chosen := shlex.split(os.environ.get(variable, "")):
            if program := tools.find(chosen[0]):
                return [program, *chosen[1:]]
            raise UserError(f"{variable} names {chosen[0]}, which was not found")
        if program := next(filter(None, map(tools.find, usual)), None):
            return [program]
        raise UserError(
            f"no {language} compiler was found: install GCC or Clang, or set {variable}"
        )

    def _compile_flags(self) -> Sequence[str]:
        return ["-pthread"]

    def _link_flags(self, output: Path, work: Path) -> Words:
        return ["-pthread", "-static-libstdc++"]
