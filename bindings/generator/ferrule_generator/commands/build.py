"""`ferrule build`."""

from __future__ import annotations

import argparse
import contextlib

from ..native import binaries, compiler
from ..native.platforms import Platform
from ..native.targets import host_target
from ..packaging import resources
from ..project import settings
from ..support.console import Console, open_console
from ..support.errors import UserError
from ..support.files import locked, publish, require_folder_or_nothing, under


def main(arguments: argparse.Namespace) -> None:
    """Compiles sources into one module, and puts its resources beside it."""
    options = settings.resolve(vars(arguments))
    output = options.output
    if output.is_dir() or output.suffix in compiler.SOURCE_SUFFIXES:
        raise UserError(f"-o names the module to write, such as libNAME.so, and not {output}")
    require_folder_or_nothing(output.parent)
    if len(options.targets) > 1:
        raise UserError("build makes one module, so it takes one --target")
    platform = Platform(next(iter(options.targets), host_target()), uses_zig=bool(options.targets))
    toolchain = platform.toolchain
    binaries.require_reader(platform.target)
    folder = resources.folder_of(output)
    resources.require_outside(folder, options.resources)
    files = under(folder.name, resources.gather(options.resources))
    with open_console() as console:
        library = compiler.build_module(options.inputs, options.build, console, toolchain)
    # One file is replaced whole by itself. Only a module with resources could be mixed up.
    with locked(output.parent, Console().note) if files else contextlib.nullcontext():
        # A resource that has been dropped would still be found, and packed.
        earlier = [path for path in folder.rglob("*") if path.is_file()] if files else []
        publish(output.parent, {**files, output.name: library}, earlier)
