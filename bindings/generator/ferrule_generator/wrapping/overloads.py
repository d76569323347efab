"""Which overloads every language can tell apart."""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Sequence

from ..signature import description as d
from ..signature.display import function_text
from ..support.errors import UserError


def static_groups(overloads: Sequence[d.Function]) -> tuple[tuple[d.Function, ...], ...]:
    """Splits a checked overload set into groups that each make one Java or C# method.

    Static types say nothing of an array's rank or device. A group of several overloads differs
    only in those, so its method lets the runtime choose among them.
    """
    groups: dict[object, list[d.Function]] = {}
    for function in overloads:
        groups.setdefault(_static_form(function), []).append(function)
    return tuple(tuple(group) for group in groups.values())


def check(module: d.Module) -> None:
    """Refuses two overloads that a call in some language could not choose between."""
    sets: dict[object, list[d.Function]] = {}
    for function in module.functions:
        sets.setdefault((function.name, function.role), []).append(function)
    for overloads in sets.values():
        for first, second in itertools.combinations(overloads, 2):
            if problem := _ambiguity(first, second):
                raise UserError(
                    f"the overloads {function_text(module, first)} and "
                    f"{function_text(module, second)} are ambiguous: {problem}. "
                    "Give one of them another name."
                )


def _ambiguity(first: d.Function, second: d.Function) -> str | None:
    # If a longer call fits both, so does the shortest one that both accept.
    count = max(first.required, second.required)
    if count > min(len(first.explicit_params), len(second.explicit_params)):
        return None
    pairs = [
        (a.type, b.type)
        for a, b in zip(first.explicit_params[:count], second.explicit_params[:count], strict=True)
    ]
    if any(_erased(a) != _erased(b) for a, b in pairs):
        return None
    if any(_exclusive(a, b) for a, b in pairs):
        if _static_form(first) == _static_form(second):
            return None
        return "Java and C# cannot see a rank, so their other types and defaults must agree"
    if len(first.params) != len(second.params) or all(a == b for a, b in pairs):
        return f"a call with {count} argument{'s' * (count != 1)} fits both"
    return "their parameters have the same types in Python, Java or C#"


def _erased(type_: d.Type) -> object:
    """What is left of a type once each language has dropped what it cannot overload on."""
    match type_:
        case d.SimpleType(name):
            return "integer" if name in d.INTEGERS else "float" if name in d.FLOATS else name
        case d.OptionalType(item):
            return _erased(item)
        case d.ListType() | d.TupleType():
            return d.ListType
        case d.NamedType(key):
            return (d.NamedType, key)
        case d.ArrayType(dtype):
            return (d.ArrayType, dtype)
    return type(type_)


def _exclusive(first: d.Type, second: d.Type) -> bool:
    """Whether these are array types that no one array fits."""
    if not (isinstance(first, d.ArrayType) and isinstance(second, d.ArrayType)):
        return False
    if first.device and second.device and first.device != second.device:
        return True
    if first.shape is None or second.shape is None:
        return False
    return len(first.shape) != len(second.shape)


def _static_form(function: d.Function) -> object:
    params = tuple(
        (_static(param.type), param.has_default, param.default)
        for param in function.explicit_params
    )
    return params, _static(function.result)


def _static(value: object) -> object:
    if isinstance(value, d.ArrayType):
        return d.ArrayType(value.dtype, writable=value.writable)
    if isinstance(value, d.NamedType):
        return d.NamedType(value.key)
    if isinstance(value, tuple):
        return tuple(_static(each) for each in value)
    if dataclasses.is_dataclass(value):
        return type(value), _static(tuple(vars(value).values()))
    return value
