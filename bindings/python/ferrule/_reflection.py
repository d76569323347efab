"""Builds classes from a module's signature, for calls without generated code."""

from __future__ import annotations

import dataclasses
import enum
import keyword
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from . import _members, _native
from ._errors import standard_exception
from ._instance import Instance
from ._module import Module, describe
from ._ndarray import OPERATORS, NDArray
from ._registry import find_definition, find_type, mark, mark_class, own_type
from ._signature import async_name, member_values, unknown_kind

if TYPE_CHECKING:
    from ._signature import Declared, Entry, Functions

_Members = Iterator[tuple[str, object]]

#: The protocols that `type` and `object` have, and that a class may still define.
_OF_TYPE = ("__call__", "__or__", "__ror__")
_OF_OBJECT = {f"__{name}__" for name in ("eq", "ne", "lt", "le", "gt", "ge", "hash", "str", "repr")}
#: The runtime stores an instance through these, which Python would call in another way.
_STATE = ("__getstate__", "__setstate__")


def is_class(declared: Declared) -> bool:
    """Whether a type's objects are wrappers, whose class a user may choose."""
    match kind := declared["kind"]:
        case "class" | "array_class":
            return True
        case "enum" | "record" | "options" | "exception":
            return False
        case _:
            unknown_kind(kind)


def create(type_: int, declared: Declared, module: Module, base: type | None) -> type:
    """A class for a declared type. `base` is the class of its declared base."""
    name, kind = declared["name"], declared["kind"]
    cls: type
    match kind:
        case "enum":
            names = _identifiers(declared["values"])
            values = zip(names, member_values(declared).values(), strict=True)
            make_enum: Any = enum.IntFlag if declared.get("flags") else enum.IntEnum
            cls = make_enum(name, list(values))
            if declared.get("flags"):
                type.__setattr__(cls, "__invert__", _members.invert_flags)
            mark(cls, type_)
        case "options":
            from . import _options

            fields = _identifiers(declared["fields"])
            cls = type(name, (), {"__annotations__": dict.fromkeys(fields, "typing.Any")})
            spelt = zip(fields, (each["name"] for each in declared["fields"]), strict=True)
            _options.define(cls, type_, dict(spelt), 0)
        case "record":
            fields = _identifiers(declared["fields"])
            cls = dataclasses.make_dataclass(name, fields, frozen=True)
            mark(cls, type_, fields)
        case "class" | "array_class":
            members = describe(module).members.get(declared["key"], {}).values()
            has_statics = any(each[0]["role"].startswith("static_") for each in members)
            metaclass = _members.StaticProperties if has_statics else type
            cls = metaclass(name, (base or _root(declared),), {"__slots__": ()})
            mark_class(cls, type_)
            _add_members(cls, declared, module, compares=True)
            if base:
                _members.disinherit(cls)
        case "exception":
            standard = standard_exception(declared["error"])
            bases = [base] if base and issubclass(base, standard) else [base, standard]
            cls = type(name, tuple(filter(None, bases)), {})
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
        case "class" | "array_class":
            return _complete_class(cls, declared, module)
        case "options" | "exception":
            return None
        case _:
            unknown_kind(kind)
    for name, member in members:
        if getattr(cls, name, None) is None and name not in fields:
            setattr(cls, name, member)
    return None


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
    values = member_values(declared).values()
    for name, value in zip(_identifiers(declared["values"]), values, strict=True):
        if value in by_value and name not in taken:
            yield name, by_value[value]


def _root(declared: Declared) -> type:
    return NDArray if declared["kind"] == "array_class" else Instance


def _lineage(declared: Declared, module: Module) -> Iterator[tuple[Declared, Module]]:
    """A class and its bases, nearest first."""
    yield declared, module
    if "base" in declared:
        yield from _lineage(*find_definition(find_type(module, declared["base"])))


def _complete_class(cls: type, declared: Declared, module: Module) -> None:
    if not issubclass(cls, root := _root(declared)):
        raise TypeError(
            f"{cls.__name__} is registered for {declared['key']!r}, "
            f"so it must derive from ferrule.{root.__name__}"
        )
    natives = {own_type(each): each for each in cls.__mro__}
    for level, home in _lineage(declared, module):
        owner = natives.get(_native.module_type(home, level["key"]), cls)
        # An older wrapper's objects may be in sets already, so its equality must stay.
        _add_members(owner, level, home, compares=not own_type(owner))
        if "base" in level:
            _members.disinherit(owner)


def _add_members(cls: type, declared: Declared, module: Module, *, compares: bool) -> None:
    """Adds those that neither the class has, nor a base of it that is a user's."""
    root = _root(declared)
    above = [each for each in cls.__mro__[1:] if own_type(each)] or [root]
    present = {name for each in cls.__mro__ if each not in above[0].__mro__ for name in vars(each)}
    added, extending = [], []
    for name, overloads in _functions(declared, module).items():
        role = overloads[0]["role"]
        for each in [name] if role == "constructor" else _spellings(name, root):
            if each in present or (each in ("__eq__", "__hash__") and not compares):
                continue
            type.__setattr__(cls, each, _member(module, each, overloads))
            if role == "method":
                added.append(each)
                if hasattr(above[0], each) and _extends(declared, module, name):
                    extending.append(each)
        form = async_name(overloads[0]["name"])
        if form in describe(module).async_forms and async_name(name) not in present:
            start = _members.asynchronous(_cfunction(module, name, overloads), form, 0)
            member = staticmethod(start) if role == "static" else start
            type.__setattr__(cls, async_name(name), member)
    _members.settle(cls, added, extending)


def _spellings(name: str, root: type) -> list[str]:
    """A name that every wrapper has gets an underscore, and a protocol keeps its own as well."""
    # An array class's own arithmetic takes the place of NumPy's.
    is_taken = hasattr(root, name) and (name not in OPERATORS or hasattr(Instance, name))
    if not is_taken and name not in _STATE:
        return [name]
    is_protocol = name in _OF_TYPE or (name in _OF_OBJECT and root is Instance)
    return [f"{name}_", name] if is_protocol else [f"{name}_"]


def _functions(declared: Declared, module: Module) -> Functions:
    """A class's own members, by their names in it."""
    members = describe(module).members.get(declared["key"], {})
    return {
        "__init__" if each[0]["role"] == "constructor" else name.rpartition(".")[2]: each
        for name, each in members.items()
        if each[0]["role"] != "base"
    }


def _extends(declared: Declared, module: Module, name: str) -> bool:
    """Whether a method needs its bases' of that name: for their overloads, or for `super`."""

    def types(function: Entry) -> list[object]:
        return [param["type"] for param in function["params"][1:]]

    own, *inherited = (_functions(*each).get(name, []) for each in _lineage(declared, module))
    is_plain = declared.get("subclassable") and not any("dispatch" in each for each in own)
    return any(
        types(each) not in map(types, own) or (is_plain and "dispatch" in each)
        for overloads in inherited
        for each in overloads
        if each["role"] == "method"
    )


def _member(module: Module, name: str, overloads: list[Entry]) -> object:
    role, doc = overloads[0]["role"], overloads[0]["doc"]
    if role in ("constant", "static_getter", "static_setter"):
        statics = {each["role"]: _cfunction(module, name, [each]) for each in overloads}
        get = statics.get("constant") or statics.get("static_getter")
        return _members.StaticProperty(overloads[0]["name"], get, statics.get("static_setter"), doc)
    if role == "static":
        return staticmethod(_cfunction(module, name, overloads))
    if role in ("getter", "setter"):
        by_role = {f["role"]: _native.method(_cfunction(module, name, [f])) for f in overloads}
        return property(by_role.get("getter"), by_role.get("setter"), doc=doc)
    return _native.method(_cfunction(module, name, overloads))


def _cfunction(module: Module, name: str, overloads: list[Entry]) -> Callable[..., Any]:
    first = overloads[0]
    prototype = first["prototype"] if len(overloads) == 1 else None
    function = _native.module_function(module, first["name"], prototype)
    doc = "\n\n".join(f"{each['prototype']}\n\n{each['doc']}".strip() for each in overloads)
    base = module[f"{first['name']}.base"] if any("dispatch" in f for f in overloads) else None
    constructs, member = first["role"] == "constructor", first["name"].rpartition(".")[2]
    return _native.cfunction(function, name, doc, module.name, {}, constructs, member, base)
