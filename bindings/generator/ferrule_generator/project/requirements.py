"""The packages of other modules, whose classes a module uses or derives from."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from ..languages import name_packages
from ..loading import probe
from ..signature import description as d
from ..support.errors import UserError
from ..wrapping.package import Package
from . import settings


def read(paths: Sequence[Path], user: d.Module) -> list[dict[str, Package]]:
    """The modules that `user` requires, each named by the config file after it, or by default."""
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
        _require_usable(module, user, path)
        version = str(options.metadata.version)
        required.append(name_packages(module, options.names, version, required))
    return required


def require_same_form(paths: Sequence[Path], *, standalone: bool) -> None:
    """Packages that share classes share a runtime, so either all are standalone or none is."""
    for config in (each for each in paths if each.suffix.lower() == ".toml"):
        if settings.resolve({}, config).standalone != standalone:
            advice = "put `standalone = true` in it" if standalone else "add --standalone"
            raise UserError(
                f"this package and that of {config} share classes, so both must be standalone, "
                f"or neither: {advice}"
            )


def _require_usable(module: d.Module, user: d.Module, path: Path) -> None:
    if module.name == user.name or all(each.external for each in module.classes):
        raise UserError(f"--requires needs another module that has classes, which {path} is not")
    for wanted in (each for each in user.classes if each.external):
        found = module.definitions.get(wanted.key)
        if found and not (isinstance(found, d.Class) and found.layout == wanted.layout):
            raise UserError(
                f"{path} has another layout of {wanted.key} than {user.name} was built for: "
                "build both from the same headers"
            )
