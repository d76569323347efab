"""Builds classes from a module's signature, for calls without generated code."""

from __future__ import annotations

import dataclasses
import enum
import keyword
from collections.abc import Callable, Iterator
from typing import Any

from . import _native
from ._instance import Instance
from ._module import Module, describe
from ._ndarray import NDArray
from ._registry import mark

#: An entry of a signature's `types` or `functions`.
Entry = dict[str, Any]


def create(type_: int, declared: Entry, module: Module) -> type:
    """A class for a declared type, still without its members."""
    name, namespace = declared["name"], {"__module__": module.name, "__doc__": declared["doc"]}
    if declared["kind"] == "enum":
        names = _identifiers(declared["values"])
        values = zip(names, (each["value"] for each in declared["values"]), strict=True)
        make_enum: Any = enum.IntEnum
        cls: type = make_enum(name, list(values))
        mark(cls, type_)
    elif declared["kind"] == "record":
        fields = _identifiers(declared["fields"])
        cls = dataclasses.make_dataclass(name, fields, frozen=True)
        mark(cls, type_, fields)
    else:
        cls = type(name, (_base(declared),), {"__slots__": ()})
    for attribute, value in namespace.items():
        setattr(cls, attribute, value)
    return cls


def complete(cls: type, declared: Entry, module: Module) -> None:
    """Gives a class the members that it lacks, under their declared names.

    So code that calls a module dynamically goes on working once the generated package, whose names
    follow Python's conventions, has been imported beside it.
    """
    members: Iterator[tuple[str, object]]
    if declared["kind"] == "enum":
        members = _enum_members(cls, declared)
    elif declared["kind"] == "record":
        aliases = map(_alias, vars(cls)["_ferrule_fields"])
        members = zip(_identifiers(declared["fields"]), aliases, strict=False)
    elif issubclass(cls, _base(declared)):
        members = _class_members(declared, module)
    else:
        raise TypeError(
            f"{cls.__name__} is registered for {declared['key']!r}, "
            f"so it must derive from ferrule.{_base(declared).__name__}"
        )
    fields = getattr(cls, "_ferrule_fields", ())
    for name, member in members:
        inherited = getattr(cls, name, None)
        if name not in fields and inherited in (None, NDArray.__init__, Instance.__init__):
            setattr(cls, name, member)


def _base(declared: Entry) -> type:
    return NDArray if declared["kind"] == "array_class" else Instance


def _identifiers(entries: list[Entry]) -> list[str]:
    """The entries' names, changed only as far as an enum or a dataclass demands."""
    names: list[str] = []
    for entry in entries:
        name = "".join(c if f"a{c}".isidentifier() else "_" for c in entry["name"]).lstrip("_")
        name = name if name.isidentifier() else f"item_{name}"
        while keyword.iskeyword(name) or name in ("mro", "self", *names):
            name += "_"
        names.append(name)
    return names


def _alias(field: str) -> property:
    return property(lambda record: getattr(record, field))


def _enum_members(cls: Any, declared: Entry) -> Iterator[tuple[str, object]]:
    by_value = {member.value: member for member in cls.__members__.values()}
    for name, entry in zip(_identifiers(declared["values"]), declared["values"], strict=True):
        if entry["value"] in by_value and name not in (*cls.__members__, "name", "value"):
            yield name, by_value[entry["value"]]


def _class_members(declared: Entry, module: Module) -> Iterator[tuple[str, object]]:
    sets: dict[str, list[Entry]] = {}
    for function in describe(module)["functions"]:
        if function.get("owner") == declared["key"]:
            sets.setdefault(function["name"], []).append(function)

    for full_name, overloads in sets.items():
        role = overloads[0]["role"]
        name = "__init__" if role == "constructor" else full_name.rpartition(".")[2]
        if role != "constructor" and hasattr(_base(declared), name):
            name += "_"
        if role in ("getter", "setter"):
            by_role = {each["role"]: _builtin(module, name, [each]) for each in overloads}
            doc = overloads[0]["doc"]
            yield name, property(by_role.get("getter"), by_role.get("setter"), doc=doc)
        else:
            builtin = _builtin(module, name, overloads)
            yield name, staticmethod(builtin) if role == "static" else _native.method(builtin)


def _builtin(module: Module, name: str, overloads: list[Entry]) -> Callable[..., Any]:
    first = overloads[0]
    prototype = first["prototype"] if len(overloads) == 1 else None
    function = _native.module_function(module, first["name"], prototype)
    doc = "\n\n".join(f"{each['prototype']}\n\n{each['doc']}".strip() for each in overloads)
    return _native.builtin(function, name, doc, module.name, {}, first["role"] == "constructor")
