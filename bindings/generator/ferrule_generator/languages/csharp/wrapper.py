"""C# wrappers: one file for each type, over `Ferrule.Interop`."""

from __future__ import annotations

from pathlib import Path, PurePosixPath

from ...signature import description as d
from ...wrapping.package import Package
from ...wrapping.templates import environment
from .codecs import Codecs
from .syntax import Syntax, comment, string
from .view import View

#: The version of `Ferrule.Interop` that the templates call.
INTEROP_VERSION = 2

_TEMPLATES = Path(__file__).parent / "templates"


def generate(package: Package) -> dict[str, str]:
    """The wrapper's source files, which compile in any project that references Ferrule."""
    module = package.module
    syntax = Syntax(package)
    view = View(package, syntax)
    templates = environment(_TEMPLATES, comment=comment, string=string, library=_library)
    files: dict[str, str] = {}

    templates.globals.update(package=package, syntax=syntax, view=view, version=INTEROP_VERSION)

    def write(identifier: str, template: str, **values: object) -> None:
        source = templates.get_template(f"{template}.cs.jinja")
        files[f"{identifier}.cs"] = source.render(identifier=identifier, **values)

    for declared in module.own_types:
        match declared:
            case d.Enum():
                write(declared.identifier, "enum", enum=declared)
            case d.Record():
                write(
                    declared.identifier,
                    "record",
                    key=declared.key,
                    doc=declared.doc,
                    fields=declared.fields,
                    disposable=bool(view.owners(declared.fields)),
                )
            case d.Class():
                write(declared.identifier, "class", cls=declared)
    for function in module.functions:
        if isinstance(function.result, d.ResultsType):
            write(
                function.result.identifier,
                "record",
                key=function.name,
                doc="",
                fields=function.result.fields,
                disposable=True,
            )
    codecs = Codecs(module, syntax).statements()
    if module.is_model:
        write(package.class_name, "model", run=view.model_run(), codecs=codecs)
    else:
        write(package.class_name, "module")
        write(view.table, "table", codecs=codecs)
    return files


def package_files(package: Package) -> dict[str, str]:
    """The build logic of the NuGet package, which NuGet finds by the package's id."""
    text = environment(_TEMPLATES).get_template("package.targets.jinja").render(package=package)
    return {f"buildTransitive/{package.distribution}.targets": text}


def _library(file: str) -> str:
    """A shared library's name without its extension, which differs between platforms."""
    return PurePosixPath(file).stem
