"""The members that stand for a language's own protocols, by their names and shapes.

A member that has one of these names but another shape is an ordinary one.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from . import description as d


@dataclass(frozen=True)
class Shape:
    """What a member must be like to be a protocol's."""

    #: How many parameters it has besides the instance, or None for any number.
    count: int | None
    fits: Callable[[d.Function], bool] = lambda function: True
    role: d.Role = "method"


def _gives(*names: str) -> Callable[[d.Function], bool]:
    return lambda function: function.result in [d.SimpleType(name) for name in names]


def _gives_a_value(function: d.Function) -> bool:
    return function.result != d.SimpleType("none")


def _gives_its_class(function: d.Function) -> bool:
    return isinstance(function.result, d.NamedType) and function.result.key == function.owner


def _gives_items(function: d.Function) -> bool:
    return function.item is not None or isinstance(function.result, d.ListType)


def _compares(function: d.Function) -> bool:
    return _gives("bool")(function) and isinstance(function.params[1].type, d.NamedType)


_BINARY = ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "matmul")

#: Every protocol, under Python's name for it.
PROTOCOLS: Mapping[str, Shape] = {
    "__len__": Shape(0, _gives(*d.INTEGERS)),
    "__getitem__": Shape(1, _gives_a_value),
    "__setitem__": Shape(2, _gives("none")),
    "__contains__": Shape(1, _gives("bool")),
    "__iter__": Shape(0, _gives_items),
    "__eq__": Shape(1, _compares),
    "__lt__": Shape(1, _compares),
    "__hash__": Shape(0, _gives(*d.INTEGERS)),
    "__str__": Shape(0, _gives("string")),
    "__repr__": Shape(0, _gives("string")),
    **{f"__{side}{name}__": Shape(1, _gives_a_value) for name in _BINARY for side in ("", "r")},
    **{f"__{name}__": Shape(0, _gives_a_value) for name in ("neg", "pos", "abs")},
    "__call__": Shape(None),
    "__copy__": Shape(0, _gives_its_class),
    "__getstate__": Shape(0, _gives_a_value),
    "__setstate__": Shape(1, _gives_its_class, "static"),
}


def protocol_of(function: d.Function) -> str:
    """The key in `PROTOCOLS` that a function stands for, or else an empty text."""
    shape = PROTOCOLS.get(function.short_name)
    if shape is None or shape.role != function.role:
        return ""
    fits = shape.count in (None, len(function.explicit_params)) and shape.fits(function)
    return function.short_name if fits else ""
