"""The packages of other modules, whose classes a module uses or derives from."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from ..languages import name_packages
from ..loading import probe
from ..support.errors import UserError
from ..wrapping.package import Package
from . import settings


def read(paths: Sequence[Path]) -> list[dict[str, Package]]:
    """Each module as `pack` named it: by the config file that follows it, else by default."""
    listed: list[tuple[Path, Path | None]] = []
    for path in paths:
        if path.suffix.lower() != ".toml":
            listed.append((path, None))
        elif listed and not listed[-1][1]:
            listed[-1] = (listed[-1][0], path)
        else:
            raise UserError(f"--requires needs a module before {path}, which only gives its names")
    required: list[dict[str, Package]] = []
    for path, config in listed:
        module, options = probe.describe(path), settings.resolve({}, config)
        probe.require_prototypes(module, path)
        version = str(options.metadata.version)
        required.append(name_packages(module, options.names, version, required))
    return required
