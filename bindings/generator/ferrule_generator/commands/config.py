"""`ferrule config`."""

from __future__ import annotations

import argparse
import re

from ..native import compiler
from ..support import installation
from ..support.errors import UserError


def main(arguments: argparse.Namespace) -> None:
    """Prints flags on one line, escaped as pkg-config does, or one folder."""
    flags = compiler.compile_flags() * arguments.cflags + compiler.link_flags() * arguments.libs
    if bool(flags) + arguments.cmakedir + arguments.pkgconfigdir != 1:
        raise UserError("give --cflags, --libs or both of them, or --cmakedir, or --pkgconfigdir")
    if flags:
        print(*(re.sub(r"""([\s"'\\$&;<>()|`*?#])""", r"\\\1", flag) for flag in flags))
    else:
        print(installation.part("lib/cmake/ferrule" if arguments.cmakedir else "lib/pkgconfig"))
