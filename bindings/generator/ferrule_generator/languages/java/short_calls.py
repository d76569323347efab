"""Calls through `dev.ferrule.spi.ShortEntry`, whose arguments travel in registers."""

from __future__ import annotations

from dataclasses import dataclass

from ...signature import description as d
from .mapping import NONE, primitive
from .source import use

#: The parameter that stands for `this`.
SELF = "_self"

_PLACES = 4
_DOUBLE = use("java.lang.Double")


@dataclass(frozen=True)
class Statement:
    """A call's arguments, and the text around them."""

    before: str
    arguments: tuple[str, ...]
    after: str


def kinds(module: d.Module, function: d.Function) -> str | None:
    """A letter for each parameter, or None if the function is not short."""
    letters = "".join(_kind(module, each.type) for each in function.params)
    has_short_result = function.result == NONE or primitive(function.result)
    fits = has_short_result and len(letters) == len(function.params) <= _PLACES
    return letters if fits and not function.stoppable else None


def statement(function: d.Function, entry: str) -> Statement:
    """Calls a short function with all of its arguments."""
    objects, scalars = [], []
    for i, param in enumerate(function.params):
        name = SELF if function.has_self and i == 0 else param.identifier
        match primitive(param.type):
            case None:
                objects.append(name)
            case "boolean":
                scalars.append(f"{name} ? 1 : 0")
            case "float" | "double":
                scalars.append(f"{_DOUBLE}.doubleToRawLongBits({name})")
            case _:
                scalars.append(name)
    arguments = (*objects, *scalars, *["0"] * (_PLACES - len(function.params)))

    result = primitive(function.result)
    cast = f"({result}) " if result in ("byte", "short", "int", "float") else ""
    if result in ("float", "double"):
        return Statement(f"return {cast}{_DOUBLE}.longBitsToDouble({entry}.call(", arguments, "));")
    before = f"return {cast}{entry}.call(" if result else f"{entry}.call("
    return Statement(before, arguments, ") != 0;" if result == "boolean" else ");")


def _kind(module: d.Module, type_: d.Type) -> str:
    match type_:
        case d.SimpleType(name):
            letter = "u" if name == "uint64" else "i" if name in d.INTEGERS else name[0]
            return letter if primitive(type_) else ""
        case d.NamedType(key):
            declared = module.declared(key)
            return ("a" if declared.array else "o") if isinstance(declared, d.Class) else ""
        case d.ArrayType():
            return "a"
        case (
            d.OptionalType()
            | d.ListType()
            | d.StreamType()
            | d.VariantType()
            | d.MapType()
            | d.TupleType()
            | d.ResultsType()
            | d.FunctionType()
        ):
            return ""
