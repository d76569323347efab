"""Writes a parameter's default again, so that it means the same outside its header."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass

import numpy as np

from ..signature import description as d
from . import cursors
from .cursors import Cursor, spell
from .cxx_types import STRING, Types, is_c_string

# An escape by number may not be UTF-8, and the last is what stands for any other byte that is not.
_PLAIN_STRING = re.compile(r'"([^\\"\ufffd]|\\[\\"nrt])*"')


@dataclass(frozen=True)
class Default:
    """As C++, and as a signature has it."""

    code: str
    value: d.Json


def default_of(parameter: Cursor, type_: d.Type, types: Types) -> Default | None:
    """A parameter's default, if it has one that a signature can show."""
    tokens = cursors.initialiser(parameter)[1:]
    declared = types.declared[type_.key] if isinstance(type_, d.NamedType) else None
    if not tokens:
        return None
    if (number := cursors.number(parameter)) is not None:
        return _number(number, type_, declared, parameter)
    name = spell(parameter.type).removeprefix("const ").removesuffix("&")
    is_shared = cursors.is_shared_pointer(parameter.type)
    if tokens in (["nullptr"], ["NULL"], ["0"]) and (is_shared or is_c_string(parameter.type)):
        return Default("nullptr", None)
    if tokens[-1] == "nullopt":
        return Default("std::nullopt", None)
    if type_ == STRING and len(tokens) == 1 and _PLAIN_STRING.fullmatch(tokens[0]):
        return Default(tokens[0], tokens[0][1:-1])
    if not _is_empty(tokens, parameter) or is_c_string(parameter.type):
        return None
    if type_ == STRING:
        return Default('""', "")
    if isinstance(type_, d.OptionalType):
        return Default("std::nullopt", None)
    is_options = isinstance(declared, d.Options) and not is_shared
    if is_options or isinstance(type_, d.ListType | d.MapType):
        return Default(f"{name}{{}}", ())
    return None


def _is_empty(tokens: list[str], parameter: Cursor) -> bool:
    """Whether it is `{}` or `T()`, and not a function's result."""
    if tokens[-2:] not in (["(", ")"], ["{", "}"]) or {"(", "{"} & set(tokens[:-2]):
        return False
    calls = (each for each in parameter.walk_preorder() if cursors.kind(each) == "CALL_EXPR")
    return all(
        each.referenced is None or cursors.kind(each.referenced) == "CONSTRUCTOR" for each in calls
    )


def _number(
    number: float, type_: d.Type, declared: d.Declared | None, parameter: Cursor
) -> Default | None:
    if isinstance(declared, d.Enum):
        enum = cursors.qualified(cursors.referent(parameter.type).get_declaration())
        names = (each.name for each in declared.values if each.value == number)
        if name := next(names, None):
            return Default(f"{enum}::{name}", name)
        return Default(f"static_cast<{enum}>({number})", number) if declared.flags else None
    if not isinstance(type_, d.SimpleType):
        return None
    if type_.name == "bool":
        return Default("true" if number else "false", bool(number))
    if type_.name in d.INTEGERS:
        # No literal has the lowest value.
        code = "INT64_MIN" if number == -(2**63) else f"{number}{'U' * (number >= 2**63)}"
        return Default(code, number)
    if type_.name in d.FLOATS and math.isfinite(number):
        code = f"{np.float32(number)!s}F" if type_.name == "float32" else repr(float(number))
        return Default(code, number)
    return None
