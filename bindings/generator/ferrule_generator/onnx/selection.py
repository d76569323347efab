"""Derives a Kconfig file from models."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import ferrule

_HEADER = "# What some models need of Ferrule's ONNX plug-in. `ferrule onnx select` wrote it.\n"
_OFF_UNLESS_NEEDED = (
    "CONFIG_ONNX_EVERYTHING",
    "CONFIG_ONNX_DOMAIN_DEFAULT",
    "CONFIG_ONNX_DOMAIN_ML",
)


def select(models: Sequence[Path]) -> str:
    """The text of a Kconfig file with just the domains, opsets, dtypes and operators they use."""
    needs = ferrule.lookup_function("ferrule.plugin")("onnx")["needs"]
    values = dict.fromkeys(_OFF_UNLESS_NEEDED, "n")
    for line in sorted(line for model in models for line in needs(str(model))):
        option, value = line.split("=")
        if value.isdigit():
            widest = min if option.endswith("_MIN") else max
            value = widest(value, values.get(option, value), key=int)
        values[option] = value
    return _HEADER + "".join(f"{option}={value}\n" for option, value in values.items())
