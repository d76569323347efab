"""What the templates show: the files of a package, and the values of each."""

from __future__ import annotations

from ...signature import description as d
from ...wrapping.package import Package
from . import mapping
from .bindings import ENTRIES_PER_CLASS, Bindings
from .classes import Classes
from .limits import check_limit
from .mapping import Mapping
from .methods import Methods
from .source import File, code, doc_of
from .values import Values


class View:
    """Lays out one package."""

    def __init__(self, package: Package) -> None:
        self._package = package
        self._module = package.module
        self._types = Mapping(package)
        self._bindings = Bindings(self._module, self._types)
        self._methods = Methods(package, self._types, self._bindings)
        self._classes = Classes(package, self._types, self._methods)
        self._values = Values(self._types, self._methods)
        self.bindings = self._types.bindings

    def files(self) -> list[File]:
        """Every file of the package."""
        module, types = self._module, self._types
        source = code(self._package.payload)
        doc = doc_of(
            module.doc,
            f"The model in {source}, with typed inputs and results."
            if module.is_model
            else f"Typed calls into {source}, which is loaded on first use.",
        )
        methods = self._methods.of(module.overloads(), self._package.class_name)
        constants = self._classes.constants(self._package.class_name, None)
        plugin = self._package.plugin
        files = [
            File("package-info", "package", {"doc": doc}),
            File(
                self._package.class_name,
                "model" if module.is_model else "module",
                {
                    "doc": doc,
                    "methods": methods,
                    "awaited": [self._methods.awaited(each) for each in methods if module.is_model],
                    "plugin": plugin and _library_name(plugin),
                    "constants": constants,
                },
            ),
            *map(self._declared, module.own_types),
            *map(self._values.variant, module.variants),
            *map(self._values.callback, module.callbacks),
            *map(self._classes.exception, module.exceptions),
            *(
                self._values.record(each.result.identifier, each, each.result.fields)
                for each in module.functions
                if isinstance(each.result, d.ResultsType)
            ),
        ]
        # The files above have now asked for every helper.
        files += self._classes.helpers
        if not module.is_model:
            files += self._bindings_files()
        for name, size in types.tuples.items():
            files.append(File(name, "tuple", {"fields": mapping.tuple_fields(size)}))
        for name, (arity, has_result) in types.interfaces.items():
            values = {"fields": mapping.tuple_fields(arity), "has_result": has_result}
            files.append(File(name, "interface", values))
        return files

    def _bindings_files(self) -> list[File]:
        codecs = mapping.count_codecs(self._module)
        what = "classes and types of function"
        check_limit(self._module.name, codecs, 2 * ENTRIES_PER_CLASS, what)
        metadata = dict(self._module.metadata)
        classes = [each for each in self._module.classes if not each.external]
        requires = self._package.requires
        values: dict[str, object] = {
            "plugin": metadata.get("plugin") if metadata.get("kind") == "operators" else None,
            "library": _library_name(self._package.payload),
            "requires": [f"{each.namespace}.{Mapping(each).bindings}" for each in requires],
            "classes": [
                (each, mapping.class_codec(each), mapping.face_of(each)) for each in classes
            ],
            "foreign": self._types.foreign,
            "tables": self._classes.tables,
            "functions": list(self._types.function_codecs.values()),
            "variants": list(self._types.variant_codecs.values()),
            "hidden": self._types.hidden,
        }
        return [
            File(name, "bindings", {**values, "entries": entries})
            for name, entries in self._bindings.classes.items()
        ]

    def _declared(self, declared: d.Declared) -> File:
        match declared:
            case d.Enum():
                return self._values.enum(declared)
            case d.Record():
                return self._values.record(declared.identifier, declared, declared.fields)
            case d.Options():
                return self._values.options(declared)
            case d.Class():
                return self._classes.file(declared)


def _library_name(file: str) -> str:
    return file.removeprefix("lib").removesuffix(".so")
