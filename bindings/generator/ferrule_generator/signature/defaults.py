"""Checks that each default has the form of its type, so that a generator may rely on that."""

from __future__ import annotations

from collections.abc import Sequence

from ..support.errors import UserError
from . import description as d


def check_defaults(module: d.Module) -> None:
    """Refuses a parameter or an option whose default is no value of its type."""
    scopes: list[tuple[str, Sequence[d.Parameter | d.Field]]]
    scopes = [(each.name, each.params) for each in module.functions]
    scopes += [(each.name, each.fields) for each in module.options]
    for name, members in scopes:
        for each in members:
            if each.has_default and not _fits(module, each.type, each.default):
                raise UserError(
                    f"the default of {each.name!r} in {name!r} does not fit its type "
                    "in the signature"
                )


def _fits(module: d.Module, type_: d.Type, value: d.Json) -> bool:
    is_list, items = isinstance(value, tuple), value if isinstance(value, tuple) else ()
    match type_:
        case d.OptionalType(item):
            return value is None or _fits(module, item, value)
        case d.SimpleType(name):
            return _fits_simple(name, value)
        case d.ListType(item) | d.StreamType(item):
            return is_list and all(_fits(module, item, each) for each in items)
        case d.MapType(key, item):
            return _fits(module, d.ListType(d.TupleType((key, item))), value)
        case d.TupleType(types):
            parts = (_fits(module, *pair) for pair in zip(types, items, strict=False))
            return is_list and len(types) == len(items) and all(parts)
        case d.ResultsType(fields):
            return _fits(module, d.TupleType(tuple(each.type for each in fields)), value)
        case d.VariantType(types):
            position = items[0] if len(items) == 2 else None
            if type(position) is not int or position not in range(len(types)):
                return False
            return _fits(module, types[position], items[1])
        case d.ArrayType(dtype):
            if is_list:
                return all(_fits(module, type_, each) for each in items)
            return isinstance(value, int) if dtype == "bool" else _is_real(value)
        case d.NamedType(key):
            return _fits_declared(module, module.declared(key), value)
        case d.FunctionType():
            return False


def _fits_declared(module: d.Module, declared: d.Declared, value: d.Json) -> bool:
    match declared:
        case d.Record(fields=fields):
            return _fits(module, d.ResultsType(fields), value)
        case d.Options(fields=fields):
            types: dict[d.Json, d.Type] = {each.name: each.type for each in fields}
            return isinstance(value, tuple) and all(
                isinstance(each, tuple)
                and len(each) == 2
                and each[0] in types
                and _fits(module, types[each[0]], each[1])
                for each in value
            )
        case d.Enum(values=values, flags=flags):
            if flags and isinstance(value, int):
                return type(value) is int
            known = {one for each in values for one in (each.name, each.value)}
            return known.issuperset(value if flags and isinstance(value, tuple) else [value])
        case d.Class():
            return False


def _fits_simple(name: str, value: d.Json) -> bool:
    if name in d.COMPLEXES and isinstance(value, tuple):
        return len(value) == 2 and all(map(_is_real, value))
    if name in (*d.FLOATS, *d.COMPLEXES, "duration"):
        return _is_real(value)
    if name == "bytes":
        return isinstance(value, tuple) and all(each in range(256) for each in value)
    kinds = dict.fromkeys(d.INTEGERS, int) | {"bool": bool, "string": str, "none": type(None)}
    return name == "any" or type(value) is kinds.get(name)


def _is_real(value: d.Json) -> bool:
    return type(value) in (int, float) or value in ("nan", "inf", "-inf")
