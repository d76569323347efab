"""What the templates show: the files of a package, and the methods and components in them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ...signature import description as d
from ...signature import display
from ...support.errors import UserError
from ...wrapping.overloads import static_groups
from ...wrapping.package import Package
from . import mapping
from .bindings import ENTRIES_PER_CLASS, Bindings, forms
from .mapping import INSTANCE, NDARRAY, NONE, Mapping
from .source import Doc, code, html, paragraphs

# A method has this many slots for its parameters and `this`. A long or a double takes two.
_SLOTS = 255

# An enum's initialiser has 16 bytes of code for each value, and at most 64 KiB.
_MOST_VALUES = 4000

# A class has at most 65,535 constants, and a method takes about six.
_MOST_METHODS = 10_000


@dataclass(frozen=True)
class File:
    """One source file, and what its template needs."""

    name: str
    template: str
    values: dict[str, object]


@dataclass(frozen=True)
class Method:
    """One Java method or constructor."""

    doc: Doc
    role: d.Role
    name: str
    result: str
    params: tuple[str, ...]
    #: The static method that makes the call, and its arguments. A model's are plain values.
    target: str
    arguments: tuple[str, ...]
    prototype: str


class View:
    """Lays out one package."""

    def __init__(self, package: Package) -> None:
        self._package = package
        self._module = package.module
        self._types = Mapping(package)
        self._bindings = Bindings(self._module, self._types)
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
        methods = self._methods(module.overloads(), self._package.class_name)
        plugin = self._package.plugin
        files = [
            File("package-info", "package", {"doc": doc}),
            File(
                self._package.class_name,
                "model" if module.is_model else "module",
                {"doc": doc, "methods": methods, "plugin": plugin and _library_name(plugin)},
            ),
            *map(self._declared, module.own_types),
            *(
                self._record(each.result.identifier, each, each.result.fields)
                for each in module.functions
                if isinstance(each.result, d.ResultsType)
            ),
        ]
        # The files above have now asked for every helper.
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
        _check_limit(self._module.name, codecs, 2 * ENTRIES_PER_CLASS, what)
        metadata = dict(self._module.metadata)
        classes = (each for each in self._module.classes if not each.external)
        values: dict[str, object] = {
            "plugin": metadata.get("plugin") if metadata.get("kind") == "operators" else None,
            "library": _library_name(self._package.payload),
            "classes": [(each, mapping.class_codec(each), _face_of(each)) for each in classes],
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
                return self._class(declared)

    def _enum(self, enum: d.Enum) -> File:
        _check_limit(enum.name, len(enum.values), _MOST_VALUES, "values")
        constants = [
            (each, _doc(each.doc, f"Native code has it as {each.value}.")) for each in enum.values
        ]
        doc = _doc(enum.doc, f"Crosses by its constants' names, as {code(enum.key)}.")
        return File(enum.identifier, "enum", {"doc": doc, "constants": constants})

    def _record(self, name: str, origin: d.Record | d.Function, fields: Sequence[d.Field]) -> File:
        types = self._types
        _check_slots(origin.name, [types.result(each.type) for each in fields])
        if isinstance(origin, d.Function):
            doc = Doc((f"What {code(origin.name)} returns. Closing it closes its arrays.",))
        else:
            doc = _doc(origin.doc, f"Crosses by value, as {code(origin.key)}.")
        tags = (f"@param {each.identifier} {self._about(each.doc, each.type)}" for each in fields)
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

    def _class(self, declared: d.Class) -> File:
        roles: tuple[d.Role, ...] = ("constructor", "static", "method", "getter", "setter")
        sets = [each for role in roles for each in self._module.overloads(role, declared)]
        notes = [
            "Threads may call it at once."
            if declared.thread_safe
            else "It is thread-safe: a call that changes it waits for other calls."
        ]
        if declared.array:
            notes.insert(0, f"It is an array of {code(display.array_text(declared.array))}.")
        values = {
            "doc": Doc((*paragraphs(declared.doc), " ".join(notes))),
            "base": mapping.tensor_class(declared.array) if declared.array else INSTANCE,
            "is_array": declared.array is not None,
            "plain": _face_of(declared),
            "methods": self._methods(sets, declared.identifier),
        }
        return File(declared.identifier, "class", values)

    def _methods(self, sets: Iterable[Sequence[d.Function]], owner: str) -> list[Method]:
        methods: dict[tuple[str, ...], Method] = {}
        for group in (group for overloads in sets for group in static_groups(overloads)):
            first = group[0]
            entry = self._bindings.add(group)
            for params in forms(first):
                method = self._method(group, f"{entry.owner}.{entry.method}", params)
                erased = (re.sub(r"<.*>| \S+$", "", each) for each in method.params)
                name = "<init>" if first.role == "constructor" else method.name
                other = methods.setdefault((name, *erased), method)
                if other is not method:
                    raise UserError(
                        f"{other.prototype} and {first.prototype} would be the same "
                        f"method of {owner} in Java. Give one of them another name."
                    )
        _check_limit(owner, len(methods), _MOST_METHODS, "methods")
        return list(methods.values())

    def _method(
        self, group: Sequence[d.Function], target: str, params: Sequence[d.Parameter]
    ) -> Method:
        function, types = group[0], self._types
        _check_slots(function.name, [types.parameter(each.type) for each in params])
        names = tuple(each.identifier for each in params)
        return Method(
            self._method_doc(group, len(params)),
            function.role,
            function.identifier,
            types.returned(function.result),
            types.declarations(params),
            target,
            tuple(map(types.argument, params))
            if self._module.is_model
            else ("this",) * function.has_self + names,
            function.prototype,
        )

    def _method_doc(self, group: Sequence[d.Function], count: int) -> Doc:
        first = group[0]
        written = dict.fromkeys(text for each in group for text in paragraphs(each.doc))
        native = (code(display.function_text(self._module, each)) for each in group)
        texts = list(written) or [f"In the module: {' or '.join(native)}."]
        if left_out := first.explicit_params[count:]:
            defaults = (code(f"{each.identifier} = {self._default(each)}") for each in left_out)
            texts.append(f"This form uses {', '.join(defaults)}.")
        tags = []
        for i, param in enumerate(first.explicit_params[:count]):
            about = self._about(param.doc, *(each.explicit_params[i].type for each in group))
            nullable = ", or null" * isinstance(param.type, d.OptionalType)
            tags.append(f"@param {param.identifier} {about}{nullable}")
        if first.result != NONE and first.role != "constructor":
            tags.append(f"@return {self._about('', *(each.result for each in group))}")
        return Doc(tuple(texts), tuple(tags))

    def _default(self, param: d.Parameter) -> str:
        """A default as Java writes it, unless it is a container."""
        type_ = mapping.required(param.type)
        if param.default is None:
            return "null"
        if isinstance(type_, d.NamedType):
            enum = self._module.declared(type_.key)
            for value in enum.values if isinstance(enum, d.Enum) else ():
                if value.name == param.default:
                    return f"{enum.identifier}.{value.identifier}"
        text = display.default_text(self._module, param)
        return text + "f" * (mapping.primitive(type_) == "float" and text[-1].isdigit())

    def _about(self, doc: str, *types: d.Type) -> str:
        """An author's words on a value, with its type, which tells an array's dtype and shape."""
        shown = dict.fromkeys(code(display.type_text(self._module, each)) for each in types)
        text = " or ".join(shown)
        if any(d.SimpleType("uint64") in d.walk(each) for each in types):
            text += ", with a uint64 as the bits of a long"
        return f"{words.removesuffix('.')}: {text}" if (words := html(doc)) else text


def _doc(written: str, otherwise: str) -> Doc:
    return Doc(paragraphs(written) or (otherwise,))


def _library_name(file: str) -> str:
    return file.removeprefix("lib").removesuffix(".so")


def _face_of(declared: d.Class) -> str:
    return NDARRAY if declared.array else INSTANCE


def _check_limit(name: str, count: int, most: int, what: str) -> None:
    if count > most:
        raise UserError(
            f"{name!r} has {count:,} {what}, and a Java class file has room for {most:,}. "
            "Split it, or leave Java out with --lang."
        )


def _check_slots(name: str, java_types: Iterable[str]) -> None:
    if sum(2 if each in ("long", "double") else 1 for each in java_types) >= _SLOTS:
        raise UserError(f"{name!r} has more parameters or fields than a Java method can take")
