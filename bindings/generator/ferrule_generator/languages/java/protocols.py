"""Java's own forms of the protocols. `Instance` itself has equality, hashing and text."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...signature import description as d
from .mapping import Mapping
from .methods import Method
from .source import Doc, use


def forms(
    method: Method, inherited: Sequence[d.Function], types: Mapping
) -> tuple[list[Method], list[str]]:
    """The methods that a protocol's plain method brings, and the interfaces that they implement."""
    function = method.function
    name = function.protocol_identifier
    if name in ("", method.name) or method.overrides or not method.is_whole:
        return [], []
    alias = replace(
        method,
        name=name,
        target=method.name,
        arguments=method.names,
        modifiers="public",
        host_target="",
    )
    # A class cannot implement a generic interface again, with another argument.
    is_first = all(each.protocol_identifier != name for each in inherited)
    match function.protocol:
        case "__len__" if method.result == "long":
            exact = f"{use('java.lang.Math')}.toIntExact"
            return [replace(alias, result="int", target=exact, arguments=(f"{method.name}()",))], []
        case "__iter__" if is_first:
            item = types.boxed(d.children(function.result)[0])
            iterator, target = f"{use('java.util.Iterator')}<{item}>", f"{method.name}().iterator"
            alias = replace(alias, result=iterator, target=target, overrides=True)
            return [alias], [f"{use('java.lang.Iterable')}<{item}>"]
        case "__lt__" if is_first and _takes_its_class(function):
            (other,), less = method.names, method.name
            alias = replace(
                alias,
                doc=Doc((f"Orders objects as {{@link #{less}}} does.",)),
                result="int",
                target=f"{use('java.lang.Boolean')}.compare",
                arguments=(f"{other}.{less}(this)", f"{less}({other})"),
                overrides=True,
            )
            own = types.boxed(function.params[1].type)
            return [alias], [f"{use('java.lang.Comparable')}<{own}>"]
        case "__iter__" | "__lt__":
            return [], []
        case _:
            return [alias], []


def _takes_its_class(function: d.Function) -> bool:
    other = function.params[1].type
    return isinstance(other, d.NamedType) and other.key == function.owner
