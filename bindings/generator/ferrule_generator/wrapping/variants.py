"""Names for variants and their alternatives, which C++ leaves nameless.

A name depends on nothing but its type, so that it stays as a module grows.
"""

from __future__ import annotations

import hashlib

from ..signature import description as d
from .conventions import type_case

#: A class may get a file of its name, with those of the classes inside it appended.
_LONGEST = 80


def variant_name(module: d.Module, type_: d.VariantType) -> str:
    """Such as `Int64OrString`."""
    return _short("Or".join(_word(module, each) for each in type_.items))


def alternative_names(module: d.Module, type_: d.VariantType) -> tuple[str, ...]:
    """Such as `OfInt64`. A bare word would hide the very type that it holds."""
    words = [f"Of{_short(_word(module, each))}" for each in type_.items]
    folded = [word.casefold() for word in words]
    return tuple(
        f"{word}_{position}" if word.casefold() in folded[:position] else word
        for position, word in enumerate(words)
    )


def _short(name: str) -> str:
    if len(name) <= _LONGEST:
        return name
    return f"{name[: _LONGEST - 9]}_{hashlib.sha256(name.encode()).hexdigest()[:8]}"


def _word(module: d.Module, type_: d.Type) -> str:
    inner = [_word(module, each) for each in d.children(type_)]
    match type_:
        case d.SimpleType(name):
            return type_case(name).replace("Uint", "UInt")
        case d.NamedType(key):
            return type_case(module.declared(key).name) or "Type"
        case d.ArrayType(dtype, shape):
            rank = "" if shape is None else f"{len(shape)}D"
            return f"{type_case(dtype or '').replace('Uint', 'UInt')}Array{rank}"
        case d.OptionalType():
            return f"Optional{inner[0]}"
        case d.ListType():
            return f"{inner[0]}{'Set' if type_.unique else 'List'}"
        case d.StreamType():
            return f"{inner[0]}Stream"
        case d.MapType():
            return f"{inner[0]}To{inner[1]}Map"
        case d.TupleType() | d.ResultsType():
            return f"{'And'.join(inner)}Tuple"
        case d.VariantType():
            return f"{'Or'.join(inner)}Variant"
        case d.FunctionType():
            return type_case(type_.name) or f"{'And'.join(inner[:-1])}To{inner[-1]}Function"
