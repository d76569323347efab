"""`ferrule build`."""

from __future__ import annotations

import argparse

from .. import compiler, settings
from ..console import open_console
from ..errors import UserError
from ..files import publish, require_folder_or_nothing


def main(arguments: argparse.Namespace) -> None:
    """Compiles sources into one module."""
    options = settings.resolve(vars(arguments))
    output = options.output
    if output.is_dir() or output.suffix in compiler.SOURCE_SUFFIXES:
        raise UserError(f"-o names the module to write, such as libNAME.so, and not {output}")
    require_folder_or_nothing(output.parent)
    with open_console() as console:
        library = compiler.build_module(options.inputs, options.build, console)
    publish(output.parent, {output.name: library})
