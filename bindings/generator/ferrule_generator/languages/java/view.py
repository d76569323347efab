"""What the templates show: the files of a package, and the methods and components in them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ...signature import description as d
from ...signature import display
from ...support.errors import UserError
from ...wrapping.conventions import upper_snake
from ...wrapping.overloads import static_groups
from ...wrapping.package import Package
from . import mapping, short_calls
from .mapping import INSTANCE, NDARRAY, NONE, Mapping
from .source import Doc, code, html, paragraphs

# A method has this many slots for its parameters and `this`. A long or a double takes two.
_SLOTS = 255


@dataclass(frozen=True)
class File:
    """One source file, and what its template needs."""

    name: str
    template: str
    values: dict[str, object]


@dataclass(frozen=True)
class Entry:
    """The constant through which one function, or one group of overloads, is called."""

    constant: str
    name: str
    prototypes: tuple[str, ...]
    #: The parameters as `Entry.asShort` takes them, if the function can be called that way.
    kinds: str | None


@dataclass(frozen=True)
class Method:
    """One Java method or constructor."""

    doc: Doc
    role: d.Role
    name: str
    result: str
    params: tuple[str, ...]
    names: tuple[str, ...]
    entry: Entry
    #: The statement that makes the call, as a chain of method calls and what ends it.
    chain: tuple[str, ...]
    end: str
    #: For a call with all the arguments of a short function, the statement to use instead.
    short: short_calls.Statement | None
    #: The arguments as plain values, for a call that has no entry.
    packed: tuple[str, ...]


class View:
    """Lays out one package."""

    def __init__(self, package: Package) -> None:
        self._package = package
        self._module = package.module
        self._types = Mapping(package)
        self._entries: dict[str, Entry] = {}
        self.bindings = self._types.bindings

    def files(self) -> list[File]:
        """Every file of the package."""
        module, types = self._module, self._types
        doc = _doc(module.doc, f"Calls the {'model' if module.is_model else 'module'}", module.name)
        classes = [each for each in module.classes if not each.external]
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
            files.append(self._bindings(classes))
        for name, size in types.tuples.items():
            files.append(File(name, "tuple", {"fields": mapping.tuple_fields(size)}))
        for name, (arity, has_result) in types.interfaces.items():
            values = {"fields": mapping.tuple_fields(arity), "has_result": has_result}
            files.append(File(name, "interface", values))
        return files

    def _bindings(self, classes: Iterable[d.Class]) -> File:
        metadata = dict(self._module.metadata)
        values: dict[str, object] = {
            "plugin": metadata.get("plugin") if metadata.get("kind") == "operators" else None,
            "library": _library_name(self._package.payload),
            "entries": list(self._entries.values()),
            "classes": [(each, mapping.class_codec(each), _face_of(each)) for each in classes],
            "functions": list(self._types.function_codecs.values()),
        }
        return File(self.bindings, "bindings", values)

    def _declared(self, declared: d.Declared) -> File:
        match declared:
            case d.Enum():
                return self._enum(declared)
            case d.Record():
                return self._record(declared.identifier, declared, declared.fields)
            case d.Class():
                return self._class(declared)

    def _enum(self, enum: d.Enum) -> File:
        constants = [(each, _doc(each.doc, "The value", each.name)) for each in enum.values]
        doc = _doc(enum.doc, "The enum", enum.name)
        return File(enum.identifier, "enum", {"doc": doc, "constants": constants})

    def _record(self, name: str, origin: d.Record | d.Function, fields: Sequence[d.Field]) -> File:
        types = self._types
        _check_slots(origin.name, [types.result(each.type) for each in fields])
        if isinstance(origin, d.Function):
            doc = _doc("", "The results of", origin.name)
        else:
            doc = _doc(origin.doc, "The record", origin.name)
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
        doc = _doc(declared.doc, "The class", declared.name)
        notes = [
            "Threads may call it at once."
            if declared.thread_safe
            else "It is thread-safe: a call that changes it waits for other calls."
        ]
        if declared.array:
            notes.insert(0, f"It is an array of {code(display.array_text(declared.array))}.")
        values = {
            "doc": Doc((*doc.paragraphs, " ".join(notes))),
            "base": mapping.tensor_class(declared.array) if declared.array else INSTANCE,
            "is_array": declared.array is not None,
            "plain": _face_of(declared),
            "methods": self._methods(sets, declared.identifier),
        }
        return File(declared.identifier, "class", values)

    def _methods(self, sets: Iterable[Sequence[d.Function]], owner: str) -> list[Method]:
        methods: dict[tuple[str, ...], Method] = {}
        for group in (group for overloads in sets for group in static_groups(overloads)):
            first, entry = group[0], self._entry(group)
            # Java has no default arguments, so each shorter call is an overload.
            for count in range(len(first.explicit_params), first.required - 1, -1):
                method = self._method(group, entry, count)
                erased = (re.sub(r"<.*>| \S+$", "", each) for each in method.params)
                other = methods.setdefault((method.name, *erased), method)
                if other is not method:
                    raise UserError(
                        f"{other.entry.prototypes[0]} and {first.prototype} would be the same "
                        f"method of {owner} in Java. Give one of them another name."
                    )
        return list(methods.values())

    def _entry(self, group: Sequence[d.Function]) -> Entry:
        first = group[0]
        stem = upper_snake(f"{first.name}_{'setter' * (first.role == 'setter')}")
        stem = constant = stem if stem[:1].isalpha() else f"CALL_{stem}"
        number = 1
        while constant in self._entries:
            number += 1
            constant = f"{stem}_{number}"
        prototypes = tuple(each.prototype for each in group)
        entry = Entry(constant, first.name, prototypes, short_calls.kinds(self._module, first))
        return self._entries.setdefault(constant, entry)

    def _method(self, group: Sequence[d.Function], entry: Entry, count: int) -> Method:
        function, types = group[0], self._types
        params = function.explicit_params[:count]
        java_types = [types.parameter(each.type) for each in params]
        _check_slots(function.name, java_types)
        packed = [types.pack(_required(each.type), each.identifier) for each in params]
        adds = ["addObject(this)"] * function.has_self + list(map(_add, params, packed))

        result, run, end = function.result, "run()", ""
        if result == NONE:
            start = "_call"
        elif (kind := mapping.primitive(result)) and not self._module.is_model:
            wide = "double" if kind == "float" else "long" if kind in _NARROW_INTEGERS else kind
            start = "return _call" if wide == kind else f"return ({kind}) _call"
            run = f"runFor{wide.capitalize()}()"
        else:
            start, end = types.unpack(result, "_call")
            start = f"return {start}"
        return Method(
            self._method_doc(group, count),
            function.role,
            function.identifier,
            "void" if result == NONE else types.result(result),
            tuple(
                f"{java} {each.identifier}" for java, each in zip(java_types, params, strict=True)
            ),
            tuple(each.identifier for each in params),
            entry,
            (start, *adds, run),
            f"{end};",
            short_calls.statement(function, f"{self.bindings}.{entry.constant}_short")
            if entry.kinds is not None and params == function.explicit_params
            else None,
            tuple(packed),
        )

    def _method_doc(self, group: Sequence[d.Function], count: int) -> Doc:
        first = group[0]
        written = dict.fromkeys(text for each in group for text in paragraphs(each.doc))
        texts = list(written or _doc("", _VERBS.get(first.role, "Calls"), first.name).paragraphs)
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
        type_ = _required(param.type)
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


_NARROW_INTEGERS = ("byte", "short", "int")
_VERBS = {"constructor": "Constructs", "getter": "Gets", "setter": "Sets"}


def _doc(written: str, otherwise: str, name: str) -> Doc:
    return Doc(paragraphs(written) or (f"{otherwise} {code(name)}.",))


def _library_name(file: str) -> str:
    return file.removeprefix("lib").removesuffix(".so")


def _face_of(declared: d.Class) -> str:
    return NDARRAY if declared.array else INSTANCE


def _required(type_: d.Type) -> d.Type:
    return type_.item if isinstance(type_, d.OptionalType) else type_


def _add(param: d.Parameter, packed: str) -> str:
    if not mapping.primitive(param.type):
        return f"addObject({packed})"
    return f"add{'Unsigned' * (param.type == d.SimpleType('uint64'))}({param.identifier})"


def _check_slots(name: str, java_types: Iterable[str]) -> None:
    if sum(2 if each in ("long", "double") else 1 for each in java_types) >= _SLOTS:
        raise UserError(f"{name!r} has more parameters or fields than a Java method can take")
