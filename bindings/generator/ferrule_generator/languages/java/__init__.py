"""Java: its convention, its wrapper, and a Maven repository."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...signature import description as d
from ...wrapping import overloads
from ...wrapping.conventions import snake
from ...wrapping.package import Address, Names, Package
from ..language import Language, Option, Usage
from .convention import CONVENTION

if TYPE_CHECKING:
    from collections.abc import Iterable
    from pathlib import Path

    from ...packaging.findings import Report
    from ...packaging.job import Packager

_NAME_OPTIONS = {
    "--java-package": "what Java imports",
    "--maven-group": "the Maven group",
    "--maven-artifact": "the Maven artifact",
}
_OPTIONS = {
    "--sign": Option("KEY|auto|none", "sign for Maven Central with gpg; auto if it has a key"),
}


class Java(Language):
    """Its distribution is Maven's `group:artifact`."""

    name = "java"
    product = "a jar"
    folder = "maven"
    registry = "Maven Central"
    convention = CONVENTION
    name_options = _NAME_OPTIONS
    options = _OPTIONS
    operators = Address("dev.ferrule.onnx", "dev.ferrule:ferrule-onnx")
    has_named_arguments = False
    builds_runtime = True

    def address(self, names: Names) -> Address:
        package = names.namespace("--java-package", snake(names.base), CONVENTION)
        group = names.distribution("--maven-group", package, CONVENTION)
        artifact = names.distribution("--maven-artifact", snake(names.base), CONVENTION)
        return Address(package, f"{group}:{artifact}")

    def ambiguity(self, first: d.Function, second: d.Function) -> str | None:
        return overloads.by_static_type(first, second)

    def generate(self, package: Package) -> dict[str, str]:
        from . import wrapper

        return wrapper.generate(package)

    def methods(self, package: Package) -> Iterable[tuple[d.Function, str]]:
        from . import forms

        return forms.signatures(package)

    def packager(self) -> Packager:
        from . import maven

        return maven

    def check(self, folder: Path) -> Report:
        from . import central

        return central.check(folder)

    def usage(self, package: Package, function: str) -> Usage:
        return Usage(
            "the Maven repository `dist/maven`",
            f"{package.distribution}:{package.version}",
            f"{package.namespace}.{package.class_name}.{function}",
        )
