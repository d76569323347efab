"""Language-neutral text for types and functions, as messages and generated docs show them."""

from __future__ import annotations

import json
import re

from . import description as d


def printable(line: str) -> str:
    """A line with its control characters spelt out, so that it cannot drive a terminal."""
    return re.sub(r"[\x00-\x08\x0a-\x1f\x7f-\x9f]", lambda match: repr(match[0])[1:-1], line)


def array_text(array: d.ArrayType) -> str:
    """An array's dtype, shape and demands, such as `writable float32[m, 3]`."""
    if array.shape is None:
        shape = "..."
    else:
        shape = ", ".join("?" if extent is None else str(extent) for extent in array.shape)
    layout = "column-major " if array.column_major else "row-major " if array.padded else ""
    demands = "writable " * array.writable + (layout or "contiguous " * array.contiguous)
    device = "" if array.device == "cpu" else f" on {array.device or 'any device'}"
    return f"{demands}{array.dtype or 'array'}[{shape}]{device}"


def type_text(module: d.Module, type_: d.Type) -> str:
    """A type as one line."""

    def join(*types: d.Type) -> str:
        return ", ".join(type_text(module, each) for each in types)

    match type_:
        case d.SimpleType(name):
            return name
        case d.OptionalType(item):
            return f"optional<{join(item)}>"
        case d.ListType(item, size, unique):
            count = "" if size is None else f", {size}"
            return f"{'set' if unique else 'list'}<{join(item)}{count}>"
        case d.StreamType(item):
            return f"stream<{join(item)}>"
        case d.VariantType(items):
            return f"variant<{join(*items)}>"
        case d.MapType(key, value):
            return f"map<{join(key, value)}>"
        case d.TupleType(items):
            return f"tuple<{join(*items)}>"
        case d.ResultsType(fields):
            return "{" + ", ".join(f"{each.name}: {join(each.type)}" for each in fields) + "}"
        case d.FunctionType(params, result, name, names) if params is not None and name:
            listed = (f"{each}: {join(param)}" for each, param in zip(names, params, strict=True))
            return f"{name}({', '.join(listed)}) -> {join(result)}"
        case d.FunctionType(params, result):
            return "function" if params is None else f"({join(*params)}) -> {join(result)}"
        case d.NamedType(key):
            return module.declared(key).name
        case d.ArrayType():
            return array_text(type_)


def default_text(module: d.Module, entry: d.Parameter | d.Field) -> str:
    """A parameter's or an option's default."""
    return _literal_text(module, entry.type, entry.default)


def _literal_text(module: d.Module, type_: d.Type, value: d.Json) -> str:
    declared = module.declared(type_.key) if isinstance(type_, d.NamedType) else None
    if value is None:
        return "none"
    if isinstance(type_, d.OptionalType):
        return _literal_text(module, type_.item, value)
    if declared and isinstance(value, str):
        return f"{declared.name}.{value}"
    if isinstance(declared, d.Enum) and isinstance(value, tuple):
        return " | ".join(f"{declared.name}.{each}" for each in value) or "no flags"
    if isinstance(declared, d.Options) and isinstance(value, tuple):
        given = {each[0]: each[1] for each in value if isinstance(each, tuple) and len(each) == 2}
        changed = (
            f"{field.name}={_literal_text(module, field.type, given[field.name])}"
            for field in declared.fields
            if given.get(field.name, field.default) != field.default
        )
        return f"{declared.name}({', '.join(changed)})"
    if isinstance(type_, d.VariantType) and isinstance(value, tuple) and len(value) == 2:
        chosen = (each for position, each in enumerate(type_.items) if position == value[0])
        return _literal_text(module, next(chosen, d.SimpleType("any")), value[1])
    if isinstance(type_, d.SimpleType) and type_.name in d.FLOATS | {"duration"}:
        return f"{value}{' s' * (type_.name == 'duration')}"
    return json.dumps(value, ensure_ascii=False)


def parameter_text(module: d.Module, param: d.Parameter) -> str:
    """A parameter with its type and default."""
    default = f" = {default_text(module, param)}" if param.has_default else ""
    marks = "kept " * param.kept + (f"{param.passing} " if param.passing else "")
    return f"{param.name}: {marks}{type_text(module, param.type)}{default}"


def function_text(module: d.Module, function: d.Function) -> str:
    """A function's name, parameters and result as one line."""
    params = ", ".join(parameter_text(module, each) for each in function.explicit_params)
    if function.role == "constant":
        return f"{function.name}: {type_text(module, function.result)}"
    if function.role == "constructor" or function.result == d.SimpleType("none"):
        return f"{function.name}({params})"
    mark = f"{function.lifetime} " if function.lifetime else ""
    return f"{function.name}({params}) -> {mark}{type_text(module, function.result)}"
