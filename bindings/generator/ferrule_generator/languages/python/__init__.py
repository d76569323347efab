"""Python: its convention, its wrapper, and wheels."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

from ...signature import description as d
from ...wrapping import overloads
from ...wrapping.conventions import snake
from ...wrapping.package import Address, Names, Package
from ..language import Language, Option, Usage
from .convention import CONVENTION

if TYPE_CHECKING:
    from pathlib import Path

    from ...packaging.findings import Report
    from ...packaging.job import Packager

_NAME_OPTIONS = {
    "--python-package": "what Python imports",
    "--python-distribution": "what pip installs",
}
_OPTIONS = {
    "--python": Option("3.12,3.13t|all", "the versions to build for, on every target", "words"),
    "--python-headers": Option(
        "DIR", "has each Python in TARGET/VERSION; none is fetched", "paths"
    ),
    "--python-arrays": Option(
        "ferrule|numpy",
        "whose arrays results and callbacks' arguments are; default: ferrule",
        for_gen=True,
        choices=("ferrule", "numpy"),
    ),
    "--sdist": Option("", "write a source archive (default: if standalone and open)", "switch"),
}


class Python(Language):
    """Its runtime is the installed one, plug-in included."""

    name = "python"
    product = "a wheel"
    folder = "python"
    registry = "PyPI"
    convention = CONVENTION
    name_options = _NAME_OPTIONS
    options = _OPTIONS
    operators = Address("ferrule.ops", "ferrule")
    has_named_arguments = True
    builds_runtime = False

    def address(self, names: Names) -> Address:
        package = names.namespace("--python-package", snake(names.base), CONVENTION)
        return Address(package, names.distribution("--python-distribution", package, CONVENTION))

    def ambiguity(self, first: d.Function, second: d.Function) -> str | None:
        return overloads.by_value(first, second)

    def generate(self, package: Package) -> dict[str, str]:
        from . import wrapper

        return wrapper.generate(package)

    def packager(self) -> Packager:
        from . import wheel

        return wheel

    def check(self, folder: Path) -> Report:
        from . import pypi

        return pypi.check(folder)

    def usage(self, package: Package, function: str) -> Usage:
        return Usage(
            "`pip install --no-index --find-links dist/python`, after NumPy",
            package.distribution,
            f"{package.namespace}.{function}",
        )

    def obstacle(self, package: Package) -> str | None:
        if package.module.is_model and package.class_name in CONVENTION.keywords:
            return f"--class-name cannot be the Python keyword {package.class_name!r}"
        top = package.namespace.partition(".")[0]
        if top not in {*sys.stdlib_module_names, "test"}:
            return None
        return (
            f"Python's standard library already has a module named {top!r}: "
            "choose another name, or give one with --python-package"
        )
