"""A class's protocols in C#'s own forms, each of which calls the member's plain name.

`Ferrule.Instance` finds those for `Equals`, `GetHashCode` and `ToString` by itself.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from ...signature import description as d
from .syntax import Syntax
from .view import Method, Property, View

_BINARY = {"add": "+", "sub": "-", "mul": "*", "truediv": "/", "mod": "%"}
_UNARY = {"__neg__": "-", "__pos__": "+"}


@dataclass(frozen=True)
class Interface:
    """A generic interface that a class implements by one of its methods."""

    type: str
    item: str
    method: Method
    #: The name of the public member, or nothing if the implementation must be explicit.
    identifier: str


class Protocols:
    """One class's protocols."""

    def __init__(self, cls: d.Class, syntax: Syntax, view: View) -> None:
        self._cls = cls
        self._syntax = syntax
        self._methods = [
            each
            for each in view.methods("method", cls)
            if each.group[0].protocol and each.form.token != "async"
        ]
        #: `IEnumerable`, unless an array's own stands in the way.
        self.enumerable = None if cls.array else next(self._enumerables(), None)
        #: `IComparable`.
        self.comparable = next(self._comparables(), None)

    def interfaces(self) -> list[str]:
        """What the class implements."""
        return [each.type for each in (self.enumerable, self.comparable) if each]

    def properties(self) -> Iterator[Property]:
        """`Count`, and an indexer for each type of key."""
        for each in self._named("__len__"):
            count = f"this.{each.identifier}()"
            yield Property(each.summary, "int", "Count", f"checked((int){count})")
        setters = {each.signature[0]: each for each in reversed(self._named("__setitem__"))}
        for getter in self._named("__getitem__"):
            setter = setters.pop(getter.signature[0], None)
            fits = setter and setter.types == (getter.types[0], getter.result)
            yield _indexer(getter, getter.result, getter, setter if fits else None)
        for each in setters.values():
            yield _indexer(each, each.types[1], None, each)

    def methods(self) -> Iterator[Method]:
        """`Contains` and `Invoke` where the plain name is another, and the operators."""
        for each in self._methods:
            function = each.group[0]
            is_renamed = function.protocol_identifier not in ("", each.identifier)
            if function.protocol in ("__contains__", "__call__") and is_renamed:
                call = f"this.{each.identifier}({each.names})"
                yield replace(each, identifier=function.protocol_identifier, call=call)
        operators: dict[tuple[str, tuple[str, ...]], Method] = {}
        for each in self._operators():
            operators.setdefault((each.identifier, each.signature), each)
        yield from operators.values()

    def _whole(self, protocol: str) -> list[Method]:
        return [m for m in self._methods if m.group[0].protocol == protocol and m.is_whole]

    def _named(self, protocol: str) -> list[Method]:
        return [each for each in self._whole(protocol) if each.group[0].protocol_identifier]

    def _enumerables(self) -> Iterator[Interface]:
        for each in self._whole("__iter__"):
            function = each.group[0]
            result = function.result
            if isinstance(result, d.ListType | d.StreamType):
                item = result.item
                type_, spelled = self._syntax.enumerable(item), self._syntax.type(item)
                yield Interface(type_, spelled, each, function.protocol_identifier)

    def _comparables(self) -> Iterator[Interface]:
        for each in self._whole("__lt__"):
            if each.types == (self._cls.identifier,):
                type_ = f"{self._syntax.name('System.IComparable')}<{self._cls.identifier}>"
                yield Interface(
                    type_, self._cls.identifier, each, each.group[0].protocol_identifier
                )

    def _operators(self) -> Iterator[Method]:
        for name, symbol in _BINARY.items():
            yield from (self._binary(each, symbol) for each in self._whole(f"__{name}__"))
            reflected = self._whole(f"__r{name}__")
            yield from (self._binary(each, symbol, reflected=True) for each in reflected)
        if self.comparable:
            yield self._binary(self.comparable.method, "<")
            yield replace(self._binary(self.comparable.method, ">", reflected=True), doc="")
        for name, symbol in _UNARY.items():
            for each in self._whole(name):
                own = self._cls.identifier
                yield _operator(each, symbol, f"{own} value", (own,), f"value.{each.identifier}()")

    def _binary(self, method: Method, symbol: str, *, reflected: bool = False) -> Method:
        own, other, name = self._cls.identifier, method.types[0], method.identifier
        if reflected:
            parameters, call = f"{other} left, {own} right", f"right.{name}(left)"
            return _operator(method, symbol, parameters, (method.signature[0], own), call)
        parameters, call = f"{own} left, {other} right", f"left.{name}(right)"
        return _operator(method, symbol, parameters, (own, method.signature[0]), call)


def _operator(
    method: Method, symbol: str, parameters: str, signature: tuple[str, ...], call: str
) -> Method:
    return replace(
        method,
        doc=method.summary,
        identifier=f"operator {symbol}",
        parameters=parameters,
        signature=signature,
        call=call,
        form=replace(method.form, is_hidden=False),
        modifiers="public static",
    )


def _indexer(first: Method, type_: str, getter: Method | None, setter: Method | None) -> Property:
    get = f"this.{getter.identifier}(index)" if getter else ""
    set_ = f"this.{setter.identifier}(index, value)" if setter else ""
    return Property(first.summary, type_, f"this[{first.types[0]} index]", get, set_)
