"""Builds classes from a module's signature, for calls without generated code."""

from __future__ import annotations

import dataclasses
import enum
import keyword
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from . import _native
from ._instance import Instance
from ._module import Module, describe
from ._ndarray import NDArray
from ._registry import mark
from ._signature import unknown_kind

if TYPE_CHECKING:
    from ._signature import Declared, Entry

_Members = Iterator[tuple[str, object]]


def is_class(declared: Declared) -> bool:
    """Whether a type's objects are wrappers, whose class a user may choose."""
    match kind := declared["kind"]:
        case "class" | "array_class":
            return True
        case "enum" | "record":
            return False
        case _:
            unknown_kind(kind)


def create(type_: int, declared: Declared, module: Module) -> type:
    """A class for a declared type, still without its members."""
    name, kind = declared["name"], declared["kind"]
    cls: type
    match kind:
        case "enum":
            names = _identifiers(declared["values"])
            values = zip(names, (each["value"] for each in declared["values"]), strict=True)
            make_enum: Any = enum.IntEnum
            cls = make_enum(name, list(values))
            mark(cls, type_)
        case "record":
            fields = _identifiers(declared["fields"])
            cls = dataclasses.make_dataclass(name, fields, frozen=True)
            mark(cls, type_, fields)
        case "class":
            cls = type(name, (Instance,), {"__slots__": ()})
        case "array_class":
            cls = type(name, (NDArray,), {"__slots__": ()})
        case _:
            unknown_kind(kind)
    cls.__module__, cls.__doc__ = module.name, declared["doc"]
    return cls


def complete(cls: type, declared: Declared, module: Module) -> None:
    """Gives a class the members that it lacks, under their declared names.

    So code that calls a module dynamically goes on working once the generated package, whose names
    follow Python's conventions, has been imported beside it.
    """
    fields = getattr(cls, "_ferrule_fields", ())
    match kind := declared["kind"]:
        case "enum":
            members = _enum_members(cls, declared)
        case "record":
            members = zip(_identifiers(declared["fields"]), map(_alias, fields), strict=False)
        case "class":
            members = _class_members(cls, Instance, declared, module)
        case "array_class":
            members = _class_members(cls, NDArray, declared, module)
        case _:
            unknown_kind(kind)
    for name, member in members:
        inherited = getattr(cls, name, None)
        if inherited in (None, NDArray.__init__, Instance.__init__) and name not in fields:
            setattr(cls, name, member)


def _identifiers(entries: list[Entry]) -> list[str]:
    """The entries' names, changed only as far as an enum or a dataclass demands."""
    names: dict[str, None] = {}
    for entry in entries:
        name = "".join(c if f"a{c}".isidentifier() else "_" for c in entry["name"]).lstrip("_")
        name = name if name.isidentifier() else f"item_{name}"
        while keyword.iskeyword(name) or name in ("mro", "self") or name in names:
            name += "_"
        names[name] = None
    return list(names)


def _alias(field: str) -> property:
    return property(lambda record: getattr(record, field))


def _enum_members(cls: Any, declared: Declared) -> _Members:
    by_value = {member.value: member for member in cls.__members__.values()}
    taken = {*cls.__members__, "name", "value"}
    for name, entry in zip(_identifiers(declared["values"]), declared["values"], strict=True):
        if entry["value"] in by_value and name not in taken:
            yield name, by_value[entry["value"]]


def _class_members(cls: type, base: type, declared: Declared, module: Module) -> _Members:
    if not issubclass(cls, base):
        raise TypeError(
            f"{cls.__name__} is registered for {declared['key']!r}, "
            f"so it must derive from ferrule.{base.__name__}"
        )
    for full_name, overloads in describe(module).members.get(declared["key"], {}).items():
        role = overloads[0]["role"]
        name = "__init__" if role == "constructor" else full_name.rpartition(".")[2]
        if role != "constructor" and hasattr(base, name):
            name += "_"
        if role in ("getter", "setter"):
            by_role = {each["role"]: _cfunction(module, name, [each]) for each in overloads}
            doc = overloads[0]["doc"]
            yield name, property(by_role.get("getter"), by_role.get("setter"), doc=doc)
        else:
            cfunction = _cfunction(module, name, overloads)
            yield name, staticmethod(cfunction) if role == "static" else _native.method(cfunction)


def _cfunction(module: Module, name: str, overloads: list[Entry]) -> Callable[..., Any]:
    first = overloads[0]
    prototype = first["prototype"] if len(overloads) == 1 else None
    function = _native.module_function(module, first["name"], prototype)
    doc = "\n\n".join(f"{each['prototype']}\n\n{each['doc']}".strip() for each in overloads)
    return _native.cfunction(function, name, doc, module.name, {}, first["role"] == "constructor")
