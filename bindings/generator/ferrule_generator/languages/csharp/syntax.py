"""How C# spells types, arguments and comments."""

from __future__ import annotations

from collections.abc import Sequence
from xml.sax.saxutils import escape

from ...signature import description as d
from ...signature.hierarchy import bare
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
_STRUCTS = {
    "duration": "System.TimeSpan",
    "complex64": "System.Numerics.Complex",
    "complex128": "System.Numerics.Complex",
}
#: The dtypes that .NET has a plain struct for.
SPAN_DTYPES = frozenset({*_PRIMITIVES, *_ELEMENTS})
#: The kinds of error for which .NET has a class of its own.
EXCEPTIONS = {
    "type": "System.ArgumentException",
    "value": "System.ArgumentException",
    "overflow": "System.OverflowException",
    "index": "System.ArgumentOutOfRangeException",
    "closed": "System.ObjectDisposedException",
    "not_found": "System.IO.FileNotFoundException",
    "memory": "System.OutOfMemoryException",
    "cancelled": "System.OperationCanceledException",
}
#: The namespaces that every generated file imports.
_IMPORTED = (
    "System",
    "System.Collections.Generic",
    "System.ComponentModel",
    "System.Runtime.CompilerServices",
    "System.Threading",
    "System.Threading.Tasks",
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


def is_number(type_: d.Type) -> bool:
    """Whether a type is an integer or a float."""
    return is_primitive(type_) and type_ != d.SimpleType("bool")


class Syntax:
    """The spellings that depend on what a package itself declares."""

    def __init__(self, package: Package) -> None:
        self._package = package
        self._module = module = package.module
        fields = [field for each in module.records for field in each.fields]
        fields += [field for each in module.options for field in each.fields]
        for function in module.functions:
            if isinstance(function.result, d.ResultsType):
                fields += function.result.fields
        #: The names that may hide a type's inside a generated one.
        self.members = {each.identifier for each in fields} | {
            name
            for source in (module, *module.requires)
            for each in source.functions
            if each.role != "constructor"
            for name in (each.identifier, each.protocol_identifier, each.async_identifier)
        }
        # What a class inherits hides a type of the same name just as its own members do.
        self.members |= CONVENTION.reserved_members
        if any(each.array for each in module.classes):
            self.members |= CONVENTION.reserved_array_members
        self._taken = (
            self.members
            | {each.identifier for each in (*module.types, *module.exceptions)}
            | {each.identifier for _, each in module.names}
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
                return self.name(_STRUCTS[name]) if name in _STRUCTS else _KEYWORDS[name]
            case d.OptionalType(item):
                return self.nullable(item)
            case d.ListType(item, _, unique):
                interface = "IReadOnlySet" if unique else "IReadOnlyList"
                return self.generic(f"System.Collections.Generic.{interface}", item)
            case d.StreamType(item):
                return self.enumerable(item)
            case d.VariantType():
                return self.made_up(type_)
            case d.MapType(key, value):
                return self.generic("System.Collections.Generic.IReadOnlyDictionary", key, value)
            case d.TupleType(items) if len(items) < 2:
                return self.generic("System.ValueTuple", *items)
            case d.TupleType(items):
                return f"({', '.join(map(self.type, items))})"
            case d.FunctionType(params, result):
                if type_.name:
                    return self.made_up(type_)
                if params is None or len(params) > _MOST_DELEGATE_PARAMETERS:
                    return self.name("Ferrule.PackedFunc")
                if result == d.SimpleType("none"):
                    return self.generic("System.Action", *params)
                return self.generic("System.Func", *params, result)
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

    def home(self, type_: d.Type) -> tuple[Package, d.Variant | d.Callback]:
        """The package that defines a variant or a named callback: the deepest that has it."""
        found = _home(self._package, bare(type_))
        assert found
        return found

    def made_up(self, type_: d.Type, *, qualified: bool = False) -> str:
        """A variant or a named callback."""
        package, names = self.home(type_)
        is_plain = package is self._package and not qualified
        return names.identifier if is_plain else f"global::{package.namespace}.{names.identifier}"

    def stream(self, item: d.Type) -> str:
        """What a function gives for a stream of such items."""
        return self.generic("Ferrule.Stream", item)

    def element(self, dtype: str) -> str:
        """The type of an array's elements."""
        return self.name(_ELEMENTS[dtype]) if dtype in _ELEMENTS else _KEYWORDS[dtype]

    def result(self, type_: d.Type) -> str:
        """A method's result."""
        return "void" if type_ == d.SimpleType("none") else self.type(type_)

    def enumerable(self, item: d.Type) -> str:
        """Any sequence of such items."""
        return self.generic("System.Collections.Generic.IEnumerable", item)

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
        if isinstance(type_, d.SimpleType):
            return is_primitive(type_) or type_.name in _STRUCTS
        return self.is_enum(type_) or isinstance(type_, d.TupleType)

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
            case d.StreamType() | d.VariantType():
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
        elif is_primitive(type_) or type_ == d.SimpleType("duration"):
            method = "Scalar"
        elif isinstance(type_.item if isinstance(type_, d.OptionalType) else type_, d.StreamType):
            method = "Stream"
        else:
            method = "Handle" if self.is_handle(type_) else "Of"
        return f"{self.name('Ferrule.Interop.Argument')}.{method}({value})"

    def generic(self, qualified: str, *arguments: d.Type) -> str:
        """An outside type with its type arguments."""
        listed = f"<{', '.join(map(self.type, arguments))}>" if arguments else ""
        return self.name(qualified) + listed

    def _array(self, dtype: str | None) -> str:
        array = self.name("Ferrule.NDArray")
        is_typed = dtype in SPAN_DTYPES or dtype == "string"
        return f"{array}<{self.element(dtype)}>" if dtype and is_typed else array


def _home(package: Package, wanted: object) -> tuple[Package, d.Variant | d.Callback] | None:
    own = ((package, names) for type_, names in package.module.names if bare(type_) == wanted)
    required = filter(None, (_home(each, wanted) for each in package.requires))
    return next(required, None) or next(own, None)
