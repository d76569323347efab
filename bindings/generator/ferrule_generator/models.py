"""What the commands ask of the ONNX plug-in."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import ferrule

from . import compiler, installation, onnx, signature
from . import description as d
from .cache import cached
from .console import Console
from .errors import UserError
from .files import Files, read_tree, require_file, scratch
from .packaging import natives


def plugin() -> ferrule.Module:
    """The installed plug-in."""
    module: ferrule.Module = ferrule.lookup_function("ferrule.plugin")("onnx")
    return module


def operators(library: Path) -> d.Module:
    """The description of a plug-in's eager operators."""
    with _user_errors():
        return signature.parse(ferrule.load(library.absolute())["ops"]().signature)


def self_contained(model: Path) -> bytes:
    """A model as one file, with its external data inside."""
    with _user_errors():
        return bytes(plugin()["serialize"](ferrule.load(model, optimize=False)))


def select(models: Sequence[Path]) -> str:
    """The Kconfig file that selects just what some models need."""
    for model in models:
        require_file(model)
    with _user_errors():
        return onnx.select(models)


def minimal_plugin(model: Path, console: Console) -> bytes:
    """A plug-in that has just what one model needs."""
    config = select([model])

    def build() -> Files:
        with console.step("Building a plug-in for the model"), scratch() as work, _user_errors():
            built = onnx.build_minimal(config, work / natives.PLUGIN, compiler.find_compiler())
            return natives.bundle(built, natives.PLUGIN)

    sources = read_tree(installation.part("share/ferrule/onnx"))
    return cached("onnx", [config, *compiler.identity(), sources], build)[natives.PLUGIN]


@contextlib.contextmanager
def _user_errors() -> Iterator[None]:
    try:
        yield
    except (ferrule.Error, onnx.BuildError) as error:
        raise UserError(str(error)) from None
