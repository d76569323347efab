"""What the templates show: the files of a package, and the values of each."""

from __future__ import annotations

from collections.abc import Sequence

from ...signature import description as d
from ...wrapping.package import Package
from . import mapping
from .bindings import ENTRIES_PER_CLASS, Bindings
from .classes import Classes
from .limits import check_limit, check_slots
from .mapping import Mapping
from .methods import Methods
from .source import Doc, File, code, paragraphs

# An enum's initialiser has 16 bytes of code for each value, and at most 64 KiB.
_MOST_VALUES = 4000


class View:
    """Lays out one package."""

    def __init__(self, package: Package) -> None:
        self._package = package
        self._module = package.module
        self._types = Mapping(package)
        self._bindings = Bindings(self._module, self._types)
        self._methods = Methods(self._module, self._types, self._bindings)
        self._classes = Classes(package, self._types, self._methods)
        self.bindings = self._types.bindings

    def files(self) -> list[File]:
        """Every file of the package."""
        module, types = self._module, self._types
        source = code(self._package.payload)
        doc = _doc(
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
                    "plugin": plugin and _library_name(plugin),
                    "constants": constants,
                },
            ),
            *map(self._declared, module.own_types),
            *map(self._classes.exception, module.exceptions),
            *(
                self._record(each.result.identifier, each, each.result.fields)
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
        is_new = classes or requires or self._classes.helpers or self._module.exceptions
        values: dict[str, object] = {
            "plugin": metadata.get("plugin") if metadata.get("kind") == "operators" else None,
            "library": _library_name(self._package.payload),
            "version": 2 if is_new else 1,
            "requires": [f"{each.namespace}.{Mapping(each).bindings}" for each in requires],
            "classes": [
                (each, mapping.class_codec(each), mapping.face_of(each)) for each in classes
            ],
            "foreign": self._types.foreign,
            "tables": self._classes.tables,
            "functions": list(self._types.function_codecs.values()),
            "hidden": self._types.hidden,
        }
        return [
            File(name, "bindings", {**values, "entries": entries})
            for name, entries in self._bindings.classes.items()
        ]

    def _declared(self, declared: d.Declared) -> File:
        match declared:
            case d.Enum():
                return self._enum(declared)
            case d.Record():
                return self._record(declared.identifier, declared, declared.fields)
            case d.Class():
                return self._classes.file(declared)

    def _enum(self, enum: d.Enum) -> File:
        check_limit(enum.name, len(enum.values), _MOST_VALUES, "values")
        constants = [
            (each, _doc(each.doc, f"Native code has it as {each.value}.")) for each in enum.values
        ]
        doc = _doc(enum.doc, f"Crosses by its constants' names, as {code(enum.key)}.")
        return File(enum.identifier, "enum", {"doc": doc, "constants": constants})

    def _record(self, name: str, origin: d.Record | d.Function, fields: Sequence[d.Field]) -> File:
        types = self._types
        check_slots(origin.name, [types.result(each.type) for each in fields])
        if isinstance(origin, d.Function):
            doc = Doc((f"What {code(origin.name)} returns. Closing it closes its arrays.",))
        else:
            doc = _doc(origin.doc, f"Crosses by value, as {code(origin.key)}.")
        tags = (
            f"@param {each.identifier} {self._methods.about(each.doc, each.type)}"
            for each in fields
        )
        arrays = [each.identifier for each in fields if isinstance(each.type, d.ArrayType)]
        # Results are always closeable, and none of them may be called close.
        closeable = isinstance(origin, d.Function) or (
            arrays and all(each.identifier != "close" for each in fields)
        )
        values = {
            "doc": Doc(doc.paragraphs, tuple(tags)),
            "components": [f"{types.result(each.type)} {each.identifier}" for each in fields],
            "packed": [types.pack(each.type, f"_value.{each.identifier}") for each in fields],
            "unpacked": [types.unpacked(each.type, f"_in[{i}]") for i, each in enumerate(fields)],
            "names": [each.identifier for each in fields],
            "has_bytes": any(each.type == d.SimpleType("bytes") for each in fields),
            "closes": arrays if closeable else None,
        }
        return File(name, "record", values)


def _doc(written: str, otherwise: str) -> Doc:
    return Doc(paragraphs(written) or (otherwise,))


def _library_name(file: str) -> str:
    return file.removeprefix("lib").removesuffix(".so")
