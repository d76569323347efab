"""What the commands ask of the ONNX plug-in."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import ferrule

from ..signature import description as d
from ..signature import reader
from ..support.errors import UserError
from ..support.files import require_file

_HEADER = "# What some models need of Ferrule's ONNX plug-in. `ferrule onnx select` wrote it.\n"
_OFF_UNLESS_NEEDED = (
    "CONFIG_ONNX_EVERYTHING",
    "CONFIG_ONNX_DOMAIN_DEFAULT",
    "CONFIG_ONNX_DOMAIN_ML",
)


def plugin() -> ferrule.Module:
    """The installed plug-in."""
    module: ferrule.Module = ferrule.lookup_function("ferrule.plugin")("onnx")
    return module


def operators(library: Path) -> d.Module:
    """The description of a plug-in's eager operators."""
    with _user_errors():
        return reader.parse(ferrule.load(library.absolute())["ops"]().signature)


def self_contained(model: Path) -> bytes:
    """A model as one file, with its external data inside."""
    with _user_errors():
        return bytes(plugin()["serialize"](ferrule.load(model, optimize=False)))


def select(models: Sequence[Path]) -> str:
    """The text of a Kconfig file with just the domains, opsets, dtypes and operators they use."""
    for model in models:
        require_file(model)
    with _user_errors():
        needs = plugin()["experimental_needs"]
        lines = sorted(line for model in models for line in needs(str(model)))
    values = dict.fromkeys(_OFF_UNLESS_NEEDED, "n")
    for line in lines:
        option, value = line.split("=")
        if value.isdigit():
            widest = min if option.endswith("_MIN") else max
            value = widest(value, values.get(option, value), key=int)
        values[option] = value
    return _HEADER + "".join(f"{option}={value}\n" for option, value in values.items())


@contextlib.contextmanager
def _user_errors() -> Iterator[None]:
    try:
        yield
    except ferrule.Error as error:
        raise UserError(str(error)) from None
