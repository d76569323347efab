"""`ferrule onnx select`."""

from __future__ import annotations

import argparse

from ..loading import onnx, probe
from ..support.errors import UserError
from ..support.files import publish


def main(arguments: argparse.Namespace) -> None:
    """Writes the Kconfig file that some models need."""
    output = arguments.output
    if probe.is_model(output) or output.is_dir():
        raise UserError(f"-o names the Kconfig file to write, and not {output}")
    publish(output.parent, {output.name: onnx.select(arguments.inputs).encode()})
