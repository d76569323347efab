"""C#: its convention, its wrapper, and a NuGet feed."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...signature import description as d
from ...wrapping import overloads
from ...wrapping.conventions import type_case
from ...wrapping.package import Address, Names, Package
from ..language import Language, Option, Usage
from .convention import CONVENTION

if TYPE_CHECKING:
    from collections.abc import Iterable
    from pathlib import Path

    from ...packaging.findings import Report
    from ...packaging.job import Packager

_NAME_OPTIONS = {"--csharp-namespace": "the C# namespace", "--nuget-id": "the NuGet package"}
_OPTIONS = {"--nuget-source": Option("FEED", "where to get what building for net8.0 needs")}


class CSharp(Language):
    """Its distribution is the NuGet id, which also names the assembly."""

    name = "csharp"
    product = "a NuGet package"
    folder = "nuget"
    registry = "nuget.org"
    convention = CONVENTION
    name_options = _NAME_OPTIONS
    options = _OPTIONS
    operators = Address("Ferrule.Onnx", "Ferrule.Onnx")
    has_named_arguments = True
    builds_runtime = True

    def address(self, names: Names) -> Address:
        default = type_case(names.base)
        namespace = names.namespace("--csharp-namespace", default, CONVENTION)
        return Address(namespace, names.distribution("--nuget-id", namespace, CONVENTION))

    def ambiguity(self, first: d.Function, second: d.Function) -> str | None:
        return overloads.by_static_type(first, second)

    def generate(self, package: Package) -> dict[str, str]:
        from . import wrapper

        return wrapper.generate(package)

    def methods(self, package: Package) -> Iterable[tuple[d.Function, str]]:
        from . import view

        return view.signatures(package)

    def packager(self) -> Packager:
        from . import nuget

        return nuget

    def check(self, folder: Path) -> Report:
        from . import gallery

        return gallery.check(folder)

    def usage(self, package: Package, function: str) -> Usage:
        return Usage(
            "the NuGet feed `dist/nuget`",
            package.distribution,
            f"{package.namespace}.{package.class_name}.{function}",
        )
