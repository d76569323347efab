"""The rules by which a language may tell overloads apart."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from typing import TypeAlias

from ..signature import description as d
from ..signature.display import function_text
from ..signature.hierarchy import bare
from ..support.errors import UserError

#: Says why a call could not choose between two overloads, if it could not.
Rule: TypeAlias = Callable[[d.Function, d.Function], str | None]


def static_groups(overloads: Sequence[d.Function]) -> tuple[tuple[d.Function, ...], ...]:
    """Splits a checked overload set into groups that each make one statically typed method.

    Static types say nothing of an array's rank or device. A group of several overloads differs
    only in those, so its method lets the runtime choose among them.
    """
    groups: dict[object, list[d.Function]] = {}
    for function in overloads:
        groups.setdefault(_static_form(function), []).append(function)
    return tuple(tuple(group) for group in groups.values())


def check(module: d.Module, title: str, ambiguity: Rule) -> None:
    """Refuses two overloads that a call in the language `title` could not choose between."""
    for overloads in module.overload_sets().values():
        for first, second in itertools.combinations(overloads, 2):
            if problem := ambiguity(first, second):
                raise UserError(
                    f"the overloads {function_text(module, first)} and "
                    f"{function_text(module, second)} are ambiguous in {title}: {problem}. "
                    "Give one of them another name."
                )


def by_value(first: d.Function, second: d.Function) -> str | None:
    """The rule where the runtime chooses, from the arguments' values."""
    pairs = _rivals(first, second)
    if pairs is None or any(_exclusive(a, b) for a, b in pairs):
        return None
    if len(first.params) != len(second.params) or all(a == b for a, b in pairs):
        return f"a call with {len(pairs)} argument{'s' * (len(pairs) != 1)} fits both"
    return "the same values fit the parameters of both"


def by_static_type(first: d.Function, second: d.Function) -> str | None:
    """The rule where a compiler chooses one of `static_groups`, and the runtime chooses in it."""
    if problem := by_value(first, second):
        return problem
    if _rivals(first, second) is None or _static_form(first) == _static_form(second):
        return None
    return "its types show no rank or device, so their other types and defaults must agree"


def are_rivals(first: d.Function, second: d.Function) -> bool:
    """Whether one call could fit both, if ranks and devices are left aside."""
    return _rivals(first, second) is not None


def _rivals(first: d.Function, second: d.Function) -> list[tuple[d.Type, d.Type]] | None:
    """The paired parameters of a call that fits both overloads, but for ranks and devices."""
    # If a longer call fits both, so does the shortest one that both accept.
    count = max(first.required, second.required)
    if count > min(len(first.explicit_params), len(second.explicit_params)):
        return None
    pairs = [
        (a.type, b.type)
        for a, b in zip(first.explicit_params[:count], second.explicit_params[:count], strict=True)
    ]
    return pairs if all(_erased(a) == _erased(b) for a, b in pairs) else None


def _erased(type_: d.Type) -> object:
    """As much of a type as each of its values shows: an empty list, say, shows no item."""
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
        case d.VariantType(items):
            return (d.VariantType, frozenset(map(_erased, items)))
        case d.MapType() | d.ResultsType() | d.FunctionType() | d.StreamType():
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
    return params, _static(function.result), function.stoppable, function.is_async


def _static(type_: d.Type) -> object:
    """As much of a type as a static type shows."""
    inner = tuple(map(_static, d.children(type_)))
    match type_:
        case d.SimpleType():
            return type_
        case d.ArrayType(dtype, writable=writable):
            return d.ArrayType(dtype, writable=writable)
        case d.NamedType(key):
            return d.NamedType(key)
        case d.ResultsType(fields, identifier):
            return identifier, tuple((each.name, each.doc) for each in fields), inner
        case d.FunctionType(params):
            return d.FunctionType, params is None, type_.name, inner
        case d.ListType():
            return d.ListType, type_.unique, inner
        case d.VariantType():
            return bare(type_)
        case d.OptionalType() | d.StreamType() | d.MapType() | d.TupleType():
            return type(type_), inner
