"""Each signature type's Java type, and the expressions that convert its values."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

from ...signature import description as d
from ...wrapping.package import Package
from .source import use

CODEC = use("dev.ferrule.spi.Codec")
INSTANCE = use("dev.ferrule.Instance")
NDARRAY = use("dev.ferrule.NDArray")
NONE = d.SimpleType("none")
_UINT64 = d.SimpleType("uint64")

# An unsigned type takes the next wider signed one, so that it holds every value. uint64 has none.
_PRIMITIVES = {
    "bool": "boolean",
    "int8": "byte",
    "int16": "short",
    "int32": "int",
    "int64": "long",
    "uint8": "int",
    "uint16": "int",
    "uint32": "long",
    "uint64": "long",
    "float32": "float",
    "float64": "double",
}

_CLASSES = {
    "none": use("java.lang.Void"),
    "complex64": use("dev.ferrule.Complex"),
    "complex128": use("dev.ferrule.Complex"),
    "duration": use("java.time.Duration"),
    "string": use("java.lang.String"),
    "bytes": "byte[]",
    "module": use("dev.ferrule.FerruleModule"),
    "any": use("java.lang.Object"),
} | {
    name: use(f"java.lang.{'Integer' if primitive == 'int' else primitive.capitalize()}")
    for name, primitive in _PRIMITIVES.items()
}

# A dtype's part in the names of its tensor class and its interface: TFloat32, Float32Array.
_ELEMENTS = {
    name.lower(): name
    for name in (
        *(f"{kind}{bits}" for kind in ("Int", "UInt") for bits in (8, 16, 32, 64)),
        *("Bool", "BFloat16", "Float16", "Float32", "Float64"),
        *("Complex64", "Complex128", "String"),
    )
}

_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth")


@dataclass(frozen=True)
class FunctionCodec:
    """The constant that converts one functional interface."""

    name: str
    type: str
    #: A lambda from the interface to a Callback.
    export: str
    #: A lambda from a PackedFunc to the interface.
    wrap: str


@dataclass(frozen=True)
class VariantCodec:
    """The constant that converts one sealed interface."""

    name: str
    type: str
    #: A lambda from a plain value to each of its records.
    alternatives: tuple[str, ...]


#: The types that are a generic class of their children.
_Generic: TypeAlias = d.OptionalType | d.ListType | d.StreamType | d.MapType | d.TupleType


def primitive(type_: d.Type) -> str | None:
    """The primitive type that holds a value, if there is one."""
    return _PRIMITIVES.get(type_.name) if isinstance(type_, d.SimpleType) else None


def required(type_: d.Type) -> d.Type:
    """An optional's item, or else the type itself."""
    return type_.item if isinstance(type_, d.OptionalType) else type_


def count_codecs(module: d.Module) -> int:
    """The room, in codecs, that the bindings' constants take at most, apart from entries."""
    functions = {each for each in module.used_types() if isinstance(each, d.FunctionType)}
    virtuals = sum(each.dispatch is not None for each in module.functions)
    tables = sum(bool(each.base or each.abstract or each.subclassable) for each in module.classes)
    alternatives = sum(len(each.alternatives) for each in module.variants)
    declared = len(module.classes) + len(module.exceptions)
    return declared + len(functions) + 2 * virtuals + tables + alternatives


def erased(java_type: str) -> str:
    """A type without its type arguments."""
    return re.sub(r"<.*>", "", java_type)


def face_of(declared: d.Class) -> str:
    """The runtime's class that a generated one is made from."""
    return NDARRAY if declared.array else INSTANCE


def tensor_class(array: d.ArrayType) -> str:
    """The runtime's class for arrays of a dtype, or the one that holds the rest."""
    return use(f"dev.ferrule.T{_ELEMENTS.get(array.dtype or '', 'Opaque')}")


def tuple_fields(size: int) -> list[str]:
    """The names of a tuple's components."""
    return (
        list(_ORDINALS[:size]) if size <= len(_ORDINALS) else [f"item{i + 1}" for i in range(size)]
    )


def generic(name: str, arguments: Sequence[str]) -> str:
    """A class with any type arguments."""
    return f"{name}<{', '.join(arguments)}>" if arguments else name


class Mapping:
    """Maps one package's types, and notes the helpers that they turn out to need."""

    def __init__(self, package: Package, *, qualified: bool = False) -> None:
        """With `qualified`, types are spelled for use in another package."""
        self._package = package
        self._prefix = f"{package.namespace}." * qualified
        self._module = package.module
        results = (each for each in self._module.used_types() if isinstance(each, d.ResultsType))
        self._taken = {
            *(each.identifier.casefold() for each in (*self._module.types, *results)),
            *(each.identifier.casefold() for each in self._module.exceptions),
            *(each.identifier.casefold() for each in self._module.variants),
            *(each.identifier.casefold() for each in self._module.callbacks),
            package.class_name.casefold(),
        }
        #: The parameters and components. In an expression, each hides a class of its name.
        self.variables = {
            *(param.identifier for each in self._module.functions for param in each.params),
            *(field.identifier for each in self._module.records for field in each.fields),
        }
        #: The class that links the library, and holds the codecs of classes and functions.
        self.bindings = self.helper_name(f"{package.class_name}Bindings")
        #: The records and enums that a variable may hide, whose codecs the bindings give.
        self.hidden: dict[str, str] = {}
        #: The codec of each class of a required package, by its qualified name.
        self.foreign: dict[str, str] = {}
        #: The size of each tuple record, by its name.
        self.tuples: dict[str, int] = {}
        #: The arity of each functional interface, and whether it has a result, by its name.
        self.interfaces: dict[str, tuple[int, bool]] = {}
        self.function_codecs: dict[d.FunctionType, FunctionCodec] = {}
        self.variant_codecs: dict[d.Variant, VariantCodec] = {}

    def helper_name(self, name: str) -> str:
        """A name for a package-private class, which nothing has or hides."""
        name = self._free_name(name)
        return self.helper_name(f"{name}_") if name in self.variables else name

    def argument(self, param: d.Parameter) -> str:
        """A parameter as an expression that the runtime can send."""
        type_ = required(param.type)
        if isinstance(type_, d.StreamType):
            return f"{self.codec(type_.item)}.packEach({param.identifier})"
        return self.pack(type_, param.identifier)

    def has_variant(self, *types: d.Type) -> bool:
        """Whether values of these types must arrive with their variants' positions."""
        pending, seen = list(types), set()
        while pending:
            for each in d.walk(pending.pop()):
                if isinstance(each, d.VariantType):
                    return True
                if isinstance(each, d.NamedType) and each.key not in seen:
                    seen.add(each.key)
                    declared = self._module.declared(each.key)
                    if isinstance(declared, d.Record | d.Options):
                        pending += (field.type for field in declared.fields)
        return False

    def is_open(self, key: str) -> bool:
        """Whether a type is part of a hierarchy, by its own module. Other classes are final."""
        module = (self._package.home(key) or self._package).module
        declared = module.declared(key)
        if not isinstance(declared, d.Class) or declared.array:
            return False
        is_base = any(each.base == key for each in module.classes)
        return is_base or declared.base is not None or declared.abstract or declared.subclassable

    def returned(self, function: d.Function) -> str:
        """The type that a method returns."""
        return "void" if function.result == NONE else self.result(function.result)

    def result(self, type_: d.Type) -> str:
        """The type of a result or a field."""
        return primitive(type_) or self.boxed(type_)

    def parameter(self, type_: d.Type, function: d.Function) -> str:
        """The type of a function's parameter. An optional is a reference that may be null."""
        item = required(type_)
        # An override would have to repeat the wildcards.
        if isinstance(item, d.ListType | d.MapType) and self._is_first_virtual(function):
            return self.boxed(item)
        if isinstance(item, d.StreamType):
            return f"{use('java.lang.Iterable')}<? extends {self.boxed(item.item)}>"
        return primitive(type_) or (self._accepted(item) if _is_plain(item) else self.boxed(item))

    def boxed(self, type_: d.Type) -> str:
        """The exact reference type."""
        match type_:
            case d.SimpleType(name):
                return _CLASSES[name]
            case d.OptionalType() | d.ListType() | d.StreamType() | d.MapType() | d.TupleType():
                return generic(
                    self._holder(type_), [self.boxed(each) for each in d.children(type_)]
                )
            case d.VariantType():
                return self._prefix + self._module.variant(type_).identifier
            case d.ResultsType(identifier=identifier):
                return self._prefix + identifier if identifier else self.boxed(_unnamed(type_))
            case d.FunctionType(params):
                return (
                    use("dev.ferrule.PackedFunc") if params is None else self._interface(type_)[0]
                )
            case d.NamedType(key):
                declared = self._module.declared(key)
                if flags := self._flags(type_):
                    return generic(use("java.util.EnumSet"), [flags])
                if not isinstance(declared, d.Class):
                    return self._prefix + declared.identifier
                if home := self._package.home(key):
                    return f"{home.namespace}.{home.module.declared(key).identifier}"
                if declared.external:
                    return self.boxed(declared.array) if declared.array else INSTANCE
                return self._prefix + declared.identifier
            case d.ArrayType(dtype):
                return tensor_class(type_) if dtype else NDARRAY

    def pack(self, type_: d.Type, value: str) -> str:
        """An expression that the runtime can send, from one of the exact type."""
        return value if _is_plain(type_) else f"{self.codec(type_)}.pack({value})"

    def unpack(self, type_: d.Type, value: str) -> tuple[str, str]:
        """What goes around an Object from the runtime, to give it the exact type."""
        if type_ == d.SimpleType("any"):
            return value, ""
        if self._arrives_exact(type_):
            return f"({self.boxed(type_)}) {value}", ""
        return f"{self.codec(type_)}.unpack({value}", ")"

    def unpacked(self, type_: d.Type, value: str) -> str:
        """An expression of the exact type, from an Object that the runtime gave."""
        return "".join(self.unpack(type_, value))

    def codec(self, type_: d.Type) -> str:
        """An expression for the exact type's Codec."""
        if self._arrives_exact(type_):
            return self._plain_codec(type_)
        match type_:
            case d.SimpleType(name):
                return f"{CODEC}.{'UNSIGNED_' * (type_ == _UINT64)}{_PRIMITIVES[name].upper()}"
            case d.OptionalType() | d.ListType() | d.StreamType() | d.MapType() | d.TupleType():
                factory = (
                    f"{self._holder(type_)}.codec"
                    if isinstance(type_, d.TupleType)
                    else f"{CODEC}.{_kind(type_).lower()}"
                )
                return f"{factory}({', '.join(self.codec(each) for each in d.children(type_))})"
            case d.ResultsType(identifier=""):
                return self.codec(_unnamed(type_))
            case d.FunctionType():
                return f"{self.bindings}.{self._function_codec(type_).name}"
            case d.VariantType():
                return f"{self.bindings}.{self._variant_codec(self._module.variant(type_)).name}"
            case d.NamedType(key) if isinstance(declared := self._module.declared(key), d.Class):
                name = class_codec(declared)
                if self._package.home(key):
                    name = f"foreign{len(self.foreign) + 1}"
                    name = self.foreign.setdefault(self.boxed(type_), name)
                return f"{self.bindings}.{name}"
            case d.NamedType() | d.ResultsType():
                if flags := self._flags(type_):
                    return f"{CODEC}.flags({flags}.class, {self._own_codec(flags)})"
                return self._own_codec(self.boxed(type_))
            case d.ArrayType():
                return self._plain_codec(type_)

    def _own_codec(self, name: str) -> str:
        if name in self.variables:
            return f"{self.bindings}.{self.hidden.setdefault(name, f'_codecOf{name}')}()"
        return f"{name}._CODEC"

    def _flags(self, type_: d.Type) -> str | None:
        """The enum, if the type is flags."""
        declared = self._module.declared(type_.key) if isinstance(type_, d.NamedType) else None
        is_flags = isinstance(declared, d.Enum) and declared.flags
        return self._prefix + declared.identifier if declared and is_flags else None

    def _plain_codec(self, type_: d.Type) -> str:
        return f"{CODEC}.plain({self.boxed(type_)}.class)"

    def _arrives_exact(self, type_: d.Type) -> bool:
        match type_:
            case d.SimpleType(name):
                return name not in d.INTEGERS | d.FLOATS
            case d.FunctionType(params):
                return params is None
            case d.NamedType(key):
                declared = self._module.declared(key)
                is_external = isinstance(declared, d.Class) and declared.external
                return is_external and not self._package.home(key)
            case d.ArrayType():
                return True
            case (
                d.OptionalType()
                | d.ListType()
                | d.StreamType()
                | d.VariantType()
                | d.MapType()
                | d.TupleType()
                | d.ResultsType()
            ):
                return False

    def _is_first_virtual(self, function: d.Function) -> bool:
        """Whether a method is virtual where it is first declared, which settles its types."""
        above = self._package.hierarchy.overridden(function)
        return self._is_first_virtual(above) if above else function.dispatch is not None

    def _accepted(self, type_: d.Type) -> str:
        """The widest type that a plain parameter can take."""
        match type_:
            case d.ArrayType(dtype, writable=False, device="cpu" | None) if dtype in _ELEMENTS:
                if dtype == "string":
                    return f"{use('dev.ferrule.ndarray.ObjectArray')}<{_CLASSES['string']}>"
                if not dtype.startswith("complex"):
                    return use(f"dev.ferrule.ndarray.{_ELEMENTS[dtype]}Array")
            case d.OptionalType() | d.ListType() | d.MapType():
                return generic(
                    self._holder(type_), [self._bound(each) for each in d.children(type_)]
                )
            case d.NamedType() if flags := self._flags(type_):
                return generic(use("java.util.Set"), [flags])
            case (
                d.SimpleType()
                | d.StreamType()
                | d.VariantType()
                | d.TupleType()
                | d.ResultsType()
                | d.FunctionType()
                | d.NamedType()
                | d.ArrayType()
            ):
                pass
        return self.boxed(type_)

    def _bound(self, type_: d.Type) -> str:
        if type_ == d.SimpleType("any"):
            return "?"
        is_final = isinstance(type_, d.SimpleType) or (
            isinstance(type_, d.NamedType)
            and not self._arrives_exact(type_)
            and not self.is_open(type_.key)
            and not self._flags(type_)
        )
        return self.boxed(type_) if is_final else f"? extends {self._accepted(type_)}"

    def _holder(self, type_: _Generic) -> str:
        if isinstance(type_, d.TupleType):
            name = self._free_name(f"Tuple{len(type_.items)}")
            self.tuples[name] = len(type_.items)
            return self._prefix + name
        if isinstance(type_, d.StreamType):
            return use("dev.ferrule.FerruleStream")
        return use(f"java.util.{_kind(type_)}")

    def _interface(self, type_: d.FunctionType) -> tuple[str, str]:
        """A functional interface and its method: java.util.function's, where that has one."""
        if named := self._module.callback(type_):
            return self._prefix + named.identifier, "call"
        params, result = type_.params or (), type_.result
        boxed = [self.boxed(each) for each in params]
        if len(params) > 2:
            has_result = result != NONE
            name = self._free_name(f"{'Function' if has_result else 'Consumer'}{len(params)}")
            self.interfaces[name] = (len(params), has_result)
            name = self._prefix + name
            if has_result:
                return generic(name, [*boxed, self.boxed(result)]), "apply"
            return generic(name, boxed), "accept"
        if not params and result == NONE:
            return use("java.lang.Runnable"), "run"

        def standard(name: str, method: str, *arguments: str) -> tuple[str, str]:
            return generic(use(f"java.util.function.{name}"), arguments), method

        gives = _specialisation(result)
        if not params:
            gives = "Boolean" if primitive(result) == "boolean" else gives
            if gives:
                return standard(f"{gives}Supplier", f"getAs{gives}")
            return standard("Supplier", "get", self.boxed(result))
        if gives and all(_specialisation(each) == gives for each in params):
            arity = "Unary" if len(params) == 1 else "Binary"
            return standard(f"{gives}{arity}Operator", f"applyAs{gives}")
        takes = _specialisation(params[0]) if len(params) == 1 else ""
        arguments = [] if takes else boxed
        prefix = "Bi" if len(params) == 2 else ""
        if result == NONE:
            return standard(f"{takes}{prefix}Consumer", "accept", *arguments)
        if primitive(result) == "boolean":
            return standard(f"{takes}{prefix}Predicate", "test", *arguments)
        if gives:
            return standard(f"{takes}To{gives}{prefix}Function", f"applyAs{gives}", *arguments)
        return standard(f"{takes}{prefix}Function", "apply", *arguments, self.boxed(result))

    def _function_codec(self, type_: d.FunctionType) -> FunctionCodec:
        if type_ not in self.function_codecs:
            params, result = type_.params or (), type_.result
            interface, method = self._interface(type_)
            given = ", ".join(self.unpacked(each, f"_in[{i}]") for i, each in enumerate(params))
            names = [f"_{i}" for i in range(len(params))]
            sent = ", ".join(map(self.pack, params, names))
            run = f"_java.{method}({given})"
            caller = f"{CODEC}.callExact(_native, " if self.has_variant(result) else "_native.call("
            call = f"{caller}new {_CLASSES['any']}[] {{{sent}}})"
            if result == NONE:
                run = f"{{ {run}; return null; }}"
            else:
                run, call = self.pack(result, run), self.unpacked(result, call)
            code = f"{CODEC}.exact(_in -> {run})" if self.has_variant(*params) else f"_in -> {run}"
            # Numbered only now, after the codecs that it refers to.
            self.function_codecs[type_] = FunctionCodec(
                f"function{len(self.function_codecs) + 1}",
                interface,
                f"_java -> {code}",
                f"_native -> ({', '.join(names)}) -> {call}",
            )
        return self.function_codecs[type_]

    def _variant_codec(self, variant: d.Variant) -> VariantCodec:
        if variant not in self.variant_codecs:
            name = variant.identifier
            makers = tuple(
                f"_in -> new {name}.{record}({'' if item == NONE else self.unpacked(item, '_in')})"
                for record, item in zip(variant.alternatives, variant.type.items, strict=True)
            )
            number = len(self.variant_codecs) + 1
            self.variant_codecs[variant] = VariantCodec(f"variant{number}", name, makers)
        return self.variant_codecs[variant]

    def _free_name(self, name: str) -> str:
        return self._free_name(f"{name}_") if name.casefold() in self._taken else name


def class_codec(declared: d.Class) -> str:
    """The name of a class's Codec among the bindings."""
    return f"class{declared.identifier}"


def _kind(type_: _Generic) -> str:
    is_set = isinstance(type_, d.ListType) and type_.unique
    return "Set" if is_set else type(type_).__name__.removesuffix("Type")


def _specialisation(type_: d.Type) -> str:
    name = primitive(type_)
    return name.capitalize() if name in ("int", "long", "double") else ""


def _unnamed(results: d.ResultsType) -> d.TupleType:
    """Only a function's own results get a record. Inside another type they are a tuple."""
    return d.TupleType(d.children(results))


def _is_plain(type_: d.Type) -> bool:
    """Whether the runtime can send a value as it is. Most generated types pack themselves."""
    match type_:
        case d.SimpleType():
            return type_ != _UINT64
        case d.TupleType() | d.ResultsType() | d.StreamType():
            return False
        case d.VariantType():
            return True
        case d.FunctionType(params, result):
            return params is None and _is_plain(result)
        case d.OptionalType() | d.ListType() | d.MapType() | d.NamedType() | d.ArrayType():
            return all(map(_is_plain, d.children(type_)))
