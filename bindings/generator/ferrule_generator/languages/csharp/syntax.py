"""How C# spells types, literals and comments."""

from __future__ import annotations

import math
from collections.abc import Sequence
from xml.sax.saxutils import escape

from ...signature import description as d
from ...support.errors import UserError
from ...wrapping.package import Package
from ...wrapping.templates import doc_lines
from .convention import CONVENTION

_PRIMITIVES = {
    "bool": "bool",
    "int8": "sbyte",
    "int16": "short",
    "int32": "int",
    "int64": "long",
    "uint8": "byte",
    "uint16": "ushort",
    "uint32": "uint",
    "uint64": "ulong",
    "float32": "float",
    "float64": "double",
}
_KEYWORDS = _PRIMITIVES | {
    "string": "string",
    "bytes": "byte[]",
    "any": "object?",
    "none": "object?",
}
_ELEMENTS = {
    "float16": "System.Half",
    "bfloat16": "Ferrule.BFloat16",
    "complex64": "Ferrule.Complex64",
    "complex128": "System.Numerics.Complex",
}
#: The kinds of error for which .NET has a class of its own.
EXCEPTIONS = {
    "type": "System.ArgumentException",
    "value": "System.ArgumentException",
    "overflow": "System.OverflowException",
    "index": "System.ArgumentOutOfRangeException",
    "closed": "System.ObjectDisposedException",
    "not_found": "System.IO.FileNotFoundException",
    "memory": "System.OutOfMemoryException",
}
#: The namespaces that every generated file imports.
_IMPORTED = (
    "System",
    "System.Collections.Generic",
    "System.Runtime.CompilerServices",
    "Ferrule",
    "Ferrule.Interop",
)
#: `Func` and `Action` go no further.
_MOST_DELEGATE_PARAMETERS = 16


def string(text: str) -> str:
    """A string literal, in ASCII."""
    data = text.encode("utf-16-be")
    units = (int.from_bytes(data[i : i + 2], "big") for i in range(0, len(data), 2))
    chars = (
        f"\\{chr(unit)}"
        if chr(unit) in '"\\'
        else chr(unit)
        if 32 <= unit < 127
        else f"\\u{unit:04X}"
        for unit in units
    )
    return f'"{"".join(chars)}"'


def code(text: str) -> str:
    """Text as code within an XML doc."""
    return f"<c>{escape(' '.join(doc_lines(text)))}</c>"


def prose(text: str) -> str:
    """An author's text within an XML doc, with its paragraphs kept."""
    paragraphs = [each.strip("\n") for each in escape("\n".join(doc_lines(text))).split("\n\n")]
    if len(paragraphs) == 1:
        return paragraphs[0]
    return "\n".join(f"<para>{each}</para>" for each in paragraphs if each)


def element(tag: str, xml: str, name: str = "") -> str:
    """One element of an XML doc, or nothing if it would be empty."""
    start = f'{tag} name="{name.lstrip("@")}"' if name else tag
    gap = "\n" if "\n" in xml else ""
    return f"<{start}>{gap}{xml}{gap}</{tag}>" if xml else ""


def comment(xml: str, indent: int = 0) -> str:
    """An XML doc as the lines of a comment."""
    return "\n".join(f"{' ' * indent}/// {line}".rstrip() for line in xml.splitlines())


def is_primitive(type_: d.Type) -> bool:
    """Whether a type is a bool or a number."""
    return isinstance(type_, d.SimpleType) and type_.name in _PRIMITIVES


class Syntax:
    """The spellings that depend on what a package itself declares."""

    def __init__(self, package: Package) -> None:
        self._package = package
        self._module = module = package.module
        fields = [field for record in module.records for field in record.fields]
        for function in module.functions:
            if isinstance(function.result, d.ResultsType):
                fields += function.result.fields
        self._members = {each.identifier for each in fields} | {
            name
            for source in (module, *module.requires)
            for each in source.functions
            if each.role != "constructor"
            for name in (each.identifier, each.protocol_identifier)
        }
        # What a class inherits hides a type of the same name just as its own members do.
        self._members |= CONVENTION.reserved_members
        if any(each.array for each in module.classes):
            self._members |= CONVENTION.reserved_array_members
        self._taken = (
            self._members
            | {each.identifier for each in (*module.types, *module.exceptions)}
            | {package.class_name, *package.namespace.split(".")}
        )

    def name(self, qualified: str) -> str:
        """An outside type, by its short name unless the package has a use for that itself."""
        namespace, _, short = qualified.rpartition(".")
        hidden = {short, short.removesuffix("Attribute")} & self._taken
        if namespace in _IMPORTED and not hidden:
            return short.removesuffix("Attribute")
        return f"global::{qualified}"

    def type(self, type_: d.Type) -> str:
        """A type, which is `object?` where a value of none must be held."""
        match type_:
            case d.SimpleType("module"):
                return self.name("Ferrule.Module")
            case d.SimpleType(name):
                return _KEYWORDS[name]
            case d.OptionalType(item):
                return self.nullable(item)
            case d.ListType(item):
                return self._generic("System.Collections.Generic.IReadOnlyList", item)
            case d.MapType(key, value):
                return self._generic("System.Collections.Generic.IReadOnlyDictionary", key, value)
            case d.TupleType(items) if len(items) < 2:
                return self._generic("System.ValueTuple", *items)
            case d.TupleType(items):
                return f"({', '.join(map(self.type, items))})"
            case d.FunctionType(params, result):
                if params is None or len(params) > _MOST_DELEGATE_PARAMETERS:
                    return self.name("Ferrule.PackedFunc")
                if result == d.SimpleType("none"):
                    return self._generic("System.Action", *params)
                return self._generic("System.Func", *params, result)
            case d.NamedType(key):
                declared = self._module.declared(key)
                is_unknown = key not in self._module.definitions
                if isinstance(declared, d.Class) and is_unknown:
                    return self.base(declared)
                return self.defined(key)
            case d.ArrayType(dtype):
                return self._array(dtype)
            case d.ResultsType(identifier=identifier):
                if not identifier:
                    raise UserError("C# has named results only as a function's own result")
                return identifier

    def defined(self, key: str, *, qualified: bool = False) -> str:
        """A type or exception that this package defines, or one that it requires."""
        identifier = self._module.definitions[key].identifier
        for package in self._package.requires:
            if any(
                each.key == key for each in (*package.module.own_types, *package.module.exceptions)
            ):
                return f"global::{package.namespace}.{identifier}"
        return f"global::{self._package.namespace}.{identifier}" if qualified else identifier

    def result(self, type_: d.Type) -> str:
        """A method's result."""
        return "void" if type_ == d.SimpleType("none") else self.type(type_)

    def enumerable(self, item: d.Type) -> str:
        """What an iterator of such items is."""
        return self._generic("System.Collections.Generic.IEnumerable", item)

    def delegate(self, params: Sequence[str], result: str) -> str:
        """The `Func` or `Action` of a method whose types are spelled already."""
        if len(params) > _MOST_DELEGATE_PARAMETERS:
            raise UserError(f"C# overrides take at most {_MOST_DELEGATE_PARAMETERS} parameters")
        name, types = ("Action", params) if result == "void" else ("Func", [*params, result])
        return self.name(f"System.{name}") + (f"<{', '.join(types)}>" if types else "")

    def nullable(self, type_: d.Type) -> str:
        """A type that may also be null."""
        return f"{self.type(type_).removesuffix('?')}?"

    def erased(self, type_: d.Type) -> str:
        """A type as overloads see it, to which a reference type's `?` makes no difference."""
        if isinstance(type_, d.OptionalType) and not self.is_struct(type_.item):
            return self.erased(type_.item)
        return self.type(type_)

    def is_struct(self, type_: d.Type) -> bool:
        """Whether a type is a value type, which `?` turns into another."""
        return is_primitive(type_) or self.is_enum(type_) or isinstance(type_, d.TupleType)

    def base(self, cls: d.Class) -> str:
        """The class that a generated class extends."""
        if base := self._package.hierarchy.base(cls):
            return self.defined(base.key)
        return self.type(cls.array) if cls.array else self.name("Ferrule.Instance")

    def exception_base(self, exception: d.ExceptionClass) -> str:
        """The class that a generated exception extends."""
        if base := self._package.hierarchy.base(exception):
            return self.defined(base.key)
        return self.name(EXCEPTIONS.get(exception.error, "Ferrule.FerruleException"))

    def is_handle(self, type_: d.Type) -> bool:
        """Whether a type's values are `NativeObject`s."""
        match type_:
            case d.OptionalType(item):
                return self.is_handle(item)
            case d.NamedType(key):
                return isinstance(self._module.declared(key), d.Class)
            case d.SimpleType(name):
                return name == "module"
            case d.FunctionType():
                return self.type(type_) == self.name("Ferrule.PackedFunc")
            case d.ArrayType():
                return True
            case d.ListType() | d.MapType() | d.TupleType() | d.ResultsType():
                return False

    def is_enum(self, type_: d.Type) -> bool:
        """Whether a type is a declared enum."""
        return isinstance(type_, d.NamedType) and isinstance(
            self._module.declared(type_.key), d.Enum
        )

    def argument(self, type_: d.Type, value: str) -> str:
        """An expression as a `Ferrule.Interop.Argument`."""
        if self.is_enum(type_):
            method = "Enum"
        elif is_primitive(type_):
            method = "Scalar"
        else:
            method = "Handle" if self.is_handle(type_) else "Of"
        return f"{self.name('Ferrule.Interop.Argument')}.{method}({value})"

    def is_constant(self, type_: d.Type, value: d.Json) -> bool:
        """Whether a value can stand as a default in a parameter list."""
        if isinstance(type_, d.OptionalType) and value is not None:
            return self.is_constant(type_.item, value)
        return (
            value is None
            or is_primitive(type_)
            or self.is_enum(type_)
            or type_ == d.SimpleType("string")
        )

    def literal(self, type_: d.Type, value: d.Json) -> str:
        """An expression for a default value."""
        items = value if isinstance(value, tuple) else ()
        if value is None:
            return "null"
        match type_:
            case d.OptionalType(item):
                return self.literal(item, value)
            case d.SimpleType("bytes"):
                return f"new byte[] {_braces(list(map(str, items)))}"
            case d.SimpleType(name) if name in d.FLOATS:
                return _real(_PRIMITIVES[name], float(str(value)))
            case d.ListType(item):
                return f"new {self.type(item)}[] {_braces([self.literal(item, v) for v in items])}"
            case d.MapType(key, item):
                pairs = [
                    f"[{self.literal(key, pair[0])}] = {self.literal(item, pair[1])}"
                    for pair in items
                    if isinstance(pair, tuple)
                ]
                dictionary = self._generic("System.Collections.Generic.Dictionary", key, item)
                return f"new {dictionary} {_braces(pairs)}"
            case d.TupleType(types):
                values = ", ".join(map(self.literal, types, items))
                return f"{'new ' + self.type(type_) if len(types) < 2 else ''}({values})"
            case d.NamedType(key):
                return self._declared_literal(self._module.declared(key), value, items)
            case d.SimpleType() | d.ResultsType() | d.FunctionType() | d.ArrayType():
                return self._untyped_literal(value)

    def _declared_literal(
        self, declared: d.Declared, value: d.Json, items: tuple[d.Json, ...]
    ) -> str:
        match declared:
            case d.Record(fields=fields):
                types = [field.type for field in fields]
                arguments = ", ".join(map(self.literal, types, items))
                return f"new {self.defined(declared.key)}({arguments})"
            case d.Enum(values=values):
                name = self.defined(declared.key, qualified=declared.identifier in self._members)
                member = next(each for each in values if value in (each.name, each.value))
                return f"{name}.{member.identifier}"
            case d.Class():
                raise UserError(f"an instance of {declared.name} cannot be a default")

    def _untyped_literal(self, value: d.Json) -> str:
        match value:
            case None:
                return "null"
            case tuple():
                return f"new object?[] {_braces(list(map(self._untyped_literal, value)))}"
            case str():
                return string(value)
            case float():
                return _real("double", value)
            case bool() | int():
                return str(value).lower()

    def _generic(self, qualified: str, *arguments: d.Type) -> str:
        listed = f"<{', '.join(map(self.type, arguments))}>" if arguments else ""
        return self.name(qualified) + listed

    def _array(self, dtype: str | None) -> str:
        array = self.name("Ferrule.NDArray")
        if dtype in _ELEMENTS:
            return f"{array}<{self.name(_ELEMENTS[dtype])}>"
        if dtype in _PRIMITIVES or dtype == "string":
            return f"{array}<{_KEYWORDS[dtype]}>"
        return array


def _braces(items: list[str]) -> str:
    return f"{{ {', '.join(items)} }}" if items else "{ }"


def _real(keyword: str, value: float) -> str:
    if math.isnan(value):
        return f"{keyword}.NaN"
    if math.isinf(value):
        return f"{keyword}.{'Positive' if value > 0 else 'Negative'}Infinity"
    return f"{value!r}{'f' if keyword == 'float' else ''}"
