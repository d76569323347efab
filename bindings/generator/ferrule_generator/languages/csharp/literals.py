"""How C# spells defaults."""

from __future__ import annotations

import math
from collections.abc import Iterator
from fractions import Fraction

from ...signature import description as d
from ...support.errors import UserError
from .syntax import Syntax, is_primitive, string

_TICKS_PER_SECOND = 10**7
_COLLECTIONS = "System.Collections.Generic"


class Literals:
    """One package's defaults, as expressions."""

    def __init__(self, module: d.Module, syntax: Syntax) -> None:
        self._module = module
        self._syntax = syntax

    def is_constant(self, type_: d.Type, value: d.Json) -> bool:
        """Whether a value can stand as a default in a parameter list."""
        if isinstance(type_, d.OptionalType) and value is not None:
            return self.is_constant(type_.item, value)
        return (
            value is None
            or is_primitive(type_)
            or self._syntax.is_enum(type_)
            or type_ == d.SimpleType("string")
        )

    def argument(self, type_: d.Type, value: d.Json) -> str:
        """A constant as a `Ferrule.Interop.Argument`."""
        if value is None:
            return f"default({self._syntax.name('Ferrule.Interop.Argument')})"
        if isinstance(type_, d.OptionalType):
            return self.argument(type_.item, value)
        is_wide = type_ == d.SimpleType("uint64")
        return self._syntax.argument(type_, self.of(type_, value) + "UL" * is_wide)

    def of(self, type_: d.Type, value: d.Json) -> str:
        """An expression for a value."""
        syntax = self._syntax
        items = value if isinstance(value, tuple) else ()
        if value is None:
            return "null"
        match type_:
            case d.OptionalType(item):
                return self.of(item, value)
            case d.SimpleType():
                return self._simple(type_, value, items)
            case d.ListType(item, _, unique):
                new = f"{syntax.type(item)}[]"
                if unique:
                    new = syntax.generic(f"{_COLLECTIONS}.HashSet", item)
                return f"new {new} {_braces([self.of(item, each) for each in items])}"
            case d.StreamType(item):
                return self.of(d.ListType(item), value)
            case d.MapType(key, item):
                pairs = [f"[{self.of(key, k)}] = {self.of(item, v)}" for k, v in _pairs(items)]
                dictionary = syntax.generic(f"{_COLLECTIONS}.Dictionary", key, item)
                return f"new {dictionary} {_braces(pairs)}"
            case d.TupleType(types):
                values = ", ".join(map(self.of, types, items))
                return f"{'new ' + syntax.type(type_) if len(types) < 2 else ''}({values})"
            case d.VariantType(types):
                position = int(str(items[0]))
                name = self._module.variant(type_).alternatives[position]
                is_none = types[position] == d.SimpleType("none")
                held = "" if is_none else self.of(types[position], items[1])
                return f"new {syntax.type(type_)}.{name}({held})"
            case d.NamedType(key):
                return self._declared(self._module.declared(key), value, items)
            case d.ArrayType():
                return self._array(type_, value)
            case d.ResultsType() | d.FunctionType():
                return _untyped(value)

    def _simple(self, type_: d.SimpleType, value: d.Json, items: tuple[d.Json, ...]) -> str:
        spelled = self._syntax.type(type_)
        if type_.name == "bytes":
            return f"new byte[] {_braces(list(map(str, items)))}"
        if type_.name in d.FLOATS:
            return _real(spelled, float(str(value)))
        if type_.name in d.COMPLEXES:
            parts = (_real("double", float(str(each))) for each in items or (value, 0))
            return f"new {spelled}({', '.join(parts)})"
        if type_.name == "duration":
            # Whatever is too long for a TimeSpan means "never".
            seconds = Fraction(max(-1e12, min(1e12, float(str(value)))))
            ticks = max(-(2**63), min(2**63 - 1, round(seconds * _TICKS_PER_SECOND)))
            return f"new {spelled}(ticks: {ticks})"
        return _untyped(value)

    def _declared(self, declared: d.Declared, value: d.Json, items: tuple[d.Json, ...]) -> str:
        syntax = self._syntax
        match declared:
            case d.Record(fields=fields):
                arguments = ", ".join(map(self.of, [field.type for field in fields], items))
                return f"new {syntax.defined(declared.key)}({arguments})"
            case d.Options(fields=fields):
                # What is left out keeps C++'s default, which may depend on the machine.
                given = dict(_pairs(items))
                changed = [
                    f"{each.identifier} = {self.of(each.type, given[each.name])}"
                    for each in fields
                    if given.get(each.name, each.default) != each.default
                ]
                new = f"new {syntax.defined(declared.key)}"
                return f"{new} {_braces(changed)}" if changed else f"{new}()"
            case d.Enum(values=values):
                name = syntax.defined(declared.key, qualified=declared.identifier in syntax.members)
                if declared.flags and isinstance(value, int):
                    return f"({name})({value})"
                members = [
                    next(f"{name}.{v.identifier}" for v in values if each in (v.name, v.value))
                    for each in (items if isinstance(value, tuple) else [value])
                ]
                return " | ".join(members) or f"default({name})"
            case d.Class():
                raise UserError(f"an instance of {declared.name} cannot be a default")

    def _array(self, type_: d.ArrayType, value: d.Json) -> str:
        dtype, array = type_.dtype or "float64", self._syntax.name("Ferrule.NDArray")
        element = self._syntax.element(dtype)
        is_narrow = dtype in ("float16", "bfloat16")
        leaf = d.SimpleType("float32" if is_narrow else dtype)
        values = [
            f"({element})({self.of(leaf, v)})" if is_narrow else self.of(leaf, v)
            for v in _leaves(value)
        ]
        shape = []
        while isinstance(value, tuple):
            shape.append(len(value))
            value = value[0] if value else None
        shape += [
            each if isinstance(each, int) else 0 for each in (type_.shape or ())[len(shape) :]
        ]
        if not shape:
            return f"{array}.Scalar<{element}>({values[0]})"
        return f"{array}.From(new {element}[] {_braces(values)}, {', '.join(map(str, shape))})"


def _pairs(items: tuple[d.Json, ...]) -> list[tuple[d.Json, d.Json]]:
    return [(each[0], each[1]) for each in items if isinstance(each, tuple)]


def _leaves(value: d.Json) -> Iterator[d.Json]:
    if isinstance(value, tuple):
        for each in value:
            yield from _leaves(each)
    else:
        yield value


def _untyped(value: d.Json) -> str:
    match value:
        case None:
            return "null"
        case tuple():
            return f"new object?[] {_braces(list(map(_untyped, value)))}"
        case str():
            return string(value)
        case float():
            return _real("double", value)
        case bool() | int():
            return str(value).lower()


def _braces(items: list[str]) -> str:
    return f"{{ {', '.join(items)} }}" if items else "{ }"


def _real(keyword: str, value: float) -> str:
    if math.isnan(value):
        return f"{keyword}.NaN"
    if math.isinf(value):
        return f"{keyword}.{'Positive' if value > 0 else 'Negative'}Infinity"
    return f"{value!r}{'f' if keyword == 'float' else ''}"
