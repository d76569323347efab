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
    demands = "writable " * array.writable + "contiguous " * array.contiguous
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
        case d.ListType(item):
            return f"list<{join(item)}>"
        case d.MapType(key, value):
            return f"map<{join(key, value)}>"
        case d.TupleType(items):
            return f"tuple<{join(*items)}>"
        case d.ResultsType(fields):
            return "{" + ", ".join(f"{each.name}: {join(each.type)}" for each in fields) + "}"
        case d.FunctionType(params, result):
            return "function" if params is None else f"({join(*params)}) -> {join(result)}"
        case d.NamedType(key):
            return module.declared(key).name
        case d.ArrayType():
            return array_text(type_)


def default_text(module: d.Module, param: d.Parameter) -> str:
    """A parameter's default."""
    type_ = param.type.item if isinstance(param.type, d.OptionalType) else param.type
    if param.default is None:
        return "none"
    if isinstance(param.default, str) and isinstance(type_, d.NamedType):
        return f"{module.declared(type_.key).name}.{param.default}"
    if isinstance(type_, d.SimpleType) and type_.name in d.FLOATS:
        return str(param.default)
    return json.dumps(param.default, ensure_ascii=False)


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
    if function.item is not None:
        return f"{function.name}({params}) -> iterator<{type_text(module, function.item)}>"
    mark = f"{function.lifetime} " if function.lifetime else ""
    return f"{function.name}({params}) -> {mark}{type_text(module, function.result)}"
