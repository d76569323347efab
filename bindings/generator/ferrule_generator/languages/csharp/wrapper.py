"""C# wrappers: one file for each type, over `Ferrule.Interop`."""

from __future__ import annotations

from pathlib import Path, PurePosixPath

from ...signature import description as d
from ...wrapping.package import Package
from ...wrapping.templates import environment
from .choices import Choices
from .codecs import Codecs
from .inheritance import Inheritance
from .protocols import Protocols
from .syntax import EXCEPTIONS, Syntax, comment, string
from .view import View

#: The version of `Ferrule.Interop` that the templates call.
INTEROP_VERSION = 2

_TEMPLATES = Path(__file__).parent / "templates"


def generate(package: Package) -> dict[str, str]:
    """The wrapper's source files, which compile in any project that references Ferrule."""
    module = package.module
    syntax = Syntax(package)
    view = View(package, syntax)
    codecs = Codecs(module, syntax)
    inheritance = Inheritance(package, syntax, view, codecs)
    choices = Choices(package, syntax, view)
    templates = environment(_TEMPLATES, comment=comment, string=string, library=_library)
    templates.globals.update(
        package=package,
        syntax=syntax,
        view=view,
        inheritance=inheritance,
        choices=choices,
        version=INTEROP_VERSION,
    )
    files: dict[str, str] = {}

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
            case d.Options():
                write(declared.identifier, "options", options=declared)
            case d.Class():
                protocols = Protocols(declared, syntax, view)
                write(declared.identifier, "class", cls=declared, protocols=protocols)
    for variant in choices.variants:
        write(variant.identifier, "variant", variant=variant)
    for callback in choices.callbacks:
        write(callback.identifier, "callback", callback=callback)
    for each in module.exceptions:
        # Only a FerruleException carries its kind.
        root = [each, *package.hierarchy.bases(each)][-1]
        kind = None if root.error in EXCEPTIONS else each.error
        write(each.identifier, "exception", exception=each, kind=kind)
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
    if module.is_model:
        write(package.class_name, "model", run=view.model_run(), codecs=codecs.statements())
    else:
        write(package.class_name, "module")
        write(view.table, "table", codecs=[*choices.statements(), *codecs.statements()])
    return files


def package_files(package: Package, framework: str) -> dict[str, str]:
    """The build logic of the NuGet package, which NuGet finds by the package's id.

    Outside the framework's folder, it would make the package seem fit for any project.
    """
    text = environment(_TEMPLATES).get_template("package.targets.jinja").render(package=package)
    return {f"buildTransitive/{framework}/{package.distribution}.targets": text}


def _library(file: str) -> str:
    """A shared library's name without its extension, which differs between platforms."""
    return PurePosixPath(file).stem
