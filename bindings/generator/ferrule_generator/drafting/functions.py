"""The entries for one function, method, constructor or operator."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

from ..signature import description as d
from ..signature.protocols import protocol_of
from . import cursors
from .comments import Docs, docs_of
from .cursors import Cursor, CxxType, kind, referent, spell
from .cxx_types import INTEGERS, STRING, Types, borrows, is_c_string
from .defaults import Default, default_of
from .entries import BREAK, Entry, Kind, Unbindable, documented, literal

_LENGTH = re.compile(r"(?i)^n$|len|size|count|num|bytes|^end$|^last$")


@dataclass
class Callee:
    """A function as the draft calls it."""

    cursor: Cursor
    #: The name that it is registered under.
    name: str
    role: d.Role
    #: Its parameters, without the instance.
    params: list[Cursor]
    #: The call, with `{}` for the arguments.
    call: str
    #: Its address, unless a lambda must call it.
    address: str = ""
    #: Its class, as declared and as C++ has it, and the type of a lambda's `self`.
    owner: d.Class | None = None
    scope: Cursor = None
    self_type: str = ""
    #: A statement for before the call.
    guard: str = ""


@dataclass
class _Parameter:
    name: str
    cursor: Cursor
    type: d.Type = STRING
    problem: str = ""
    default: Default | None = None


def declaration(cursor: Cursor, name: str) -> str:
    """A parameter as a lambda or an override declares it."""
    return f"{spell(cursor.type)} {name}"


def passed(cursor: Cursor, name: str) -> str:
    """A parameter as a lambda or an override passes it on."""
    type_ = cursor.type.get_canonical()
    is_moved = kind(type_) == "RVALUEREFERENCE" or type_.spelling.startswith("std::unique_ptr<")
    return f"std::move({name})" if is_moved else name


def parameter_names(params: list[Cursor]) -> list[str]:
    """Their own names, as far as they have any."""
    names = [each.spelling or f"arg{place}" for place, each in enumerate(params)]
    return [f"{name}_" if name == "self" else name for name in names]


def entries_of(callee: Callee, types: Types) -> list[Entry]:
    """The whole function, and shorter forms that rely on defaults which cannot be shown."""
    names, docs = parameter_names(callee.params), docs_of(callee.cursor)
    params = [_parameter(callee, place, name, types) for place, name in enumerate(names)]
    entries = []
    while True:
        usable = [not each.problem and each.default is not None for each in params]
        required = max((place + 1 for place, ok in enumerate(usable) if not ok), default=0)
        entries.append(_form(callee, params, required, docs, types))
        if not required or not cursors.initialiser(params[required - 1].cursor):
            break
        params = params[: required - 1]
    # Of the shorter forms, only those that help are worth a line.
    return [entries[0], *(each for each in entries[1:] if not each.reason)]


def template_entry(cursor: Cursor, counted: Kind) -> Entry:
    """A template of a function or a class."""
    reason = "it is a template. Bind the instantiations that you need."
    return Entry(cursors.key_of(cursor), cursor.spelling, counted, reason=reason)


def _parameter(callee: Callee, place: int, name: str, types: Types) -> _Parameter:
    cursor = callee.params[place]
    parameter = _Parameter(name, cursor)
    others = [each for each in callee.params if each is not cursor]
    try:
        beside_count = any(kind(referent(each.type)) in INTEGERS for each in others)
        parameter.type = types.parameter(cursor.type, beside_count=beside_count)
        if is_c_string(cursor.type) and any(map(_is_length, callee.params[place + 1 : place + 2])):
            raise Unbindable("is a pointer with a length. Take a std::string_view in a lambda.")
        if _may_be_stored(callee, cursor.type, types):
            fix = "add .kept()" if types.instance_class(cursor.type) else "have a subclass own it"
            raise Unbindable(f"fits a pointer in the class. If it is stored there, {fix}.")
    except Unbindable as problem:
        parameter.problem = f"`{name}` {problem}"
        return parameter
    parameter.default = default_of(cursor, parameter.type, types)
    if parameter.default and parameter.default.code == "nullptr":
        parameter.type = d.OptionalType(parameter.type)
    return parameter


def _is_length(cursor: Cursor) -> bool:
    is_number = kind(referent(cursor.type)) in INTEGERS
    if is_number and (not cursor.spelling or "size_t" in cursor.type.spelling):
        return True
    return (is_number or is_c_string(cursor.type)) and bool(_LENGTH.search(cursor.spelling))


def _may_be_stored(callee: Callee, type_: CxxType, types: Types) -> bool:
    """Whether the object has a member that could go on pointing to an argument."""
    is_constructor = callee.role == "constructor"
    if not (is_constructor or callee.role == "method") or callee.self_type.startswith("const "):
        return False
    argument = types.instance_class(type_)
    # A constructor keeps the instances that it is given, and an object may link to its own kind.
    if not borrows(type_) or (
        argument and (is_constructor or cursors.is_same(argument, callee.scope))
    ):
        return False

    def target(pointer: CxxType) -> str:
        pointer = pointer.get_canonical()
        pointee = pointer.get_pointee() if kind(pointer.get_pointee()) != "INVALID" else pointer
        if is_c_string(pointer) or re.match(r"(const )?std::basic_string", pointee.spelling):
            return "text"
        return str(pointee.spelling).removeprefix("const ")

    def is_candidate(member: CxxType) -> bool:
        # A pointer to a whole string cannot be made from its characters.
        is_string = "std::basic_string<" in member.get_canonical().spelling
        return borrows(member) and not (is_string and is_c_string(type_))

    members = (each.type for each in cursors.fields(callee.scope))
    return target(type_) in map(target, filter(is_candidate, members))


def _form(
    callee: Callee, params: list[_Parameter], required: int, docs: Docs, types: Types
) -> Entry:
    cursor = callee.cursor
    is_constructor = callee.role == "constructor"
    entry = Entry(
        f"{cursors.key_of(cursor)} {len(params)}",
        cursor.spelling,
        "constructors" if is_constructor else "functions",
    )
    entry.reason = _objection(cursor) or next((each.problem for each in params if each.problem), "")
    result: d.Type = d.NamedType(callee.owner.key) if callee.owner else STRING
    markers = []
    if is_constructor:
        entry.call = f"init<{f',{BREAK}'.join(spell(each.cursor.type) for each in params)}>"
    else:
        entry.call = "def_static" if callee.role == "static" else "def"
        is_whole = len(params) == len(callee.params)
        entry.arguments = [
            literal(callee.name),
            (is_whole and callee.address) or _lambda(callee, params),
        ]
        try:
            result = _result(callee, types)
        except Unbindable as problem:
            entry.reason = entry.reason or f"its result {problem}"
        if is_c_string(cursor.result_type):
            result, markers = d.OptionalType(result), ["fr::nullable()"]
    entry.arguments += documented(docs.text)
    described = []
    for place, each in enumerate(params):
        default = each.default if place >= required else None
        texts = [literal(each.name), *documented(docs.params.get(each.name, ""))]
        suffix = f" = {default.code}" if default else ""
        if not default and each.default and each.default.code == "nullptr":
            suffix = ".nullable()"
        # A short doc stays on its parameter's line.
        comma = f",{BREAK}" if sum(map(len, texts)) + len(suffix) > 72 else ", "
        entry.arguments.append(f"fr::arg({comma.join(texts)}){suffix}")
        described.append(
            d.Parameter(each.name, each.type, "", bool(default), default.value if default else None)
        )
    entry.arguments += markers
    entry.functions = [describe(callee.name, callee.role, callee.owner, described, result)]
    return entry


def describe(
    name: str, role: d.Role, owner: d.Class | None, params: list[d.Parameter], result: d.Type
) -> d.Function:
    """A function as its module's signature will have it."""
    full = ".".join(filter(None, [owner.name if owner else "", name]))
    if owner and role in ("method", "getter", "setter"):
        params = [d.Parameter("self", d.NamedType(owner.key)), *params]
    key = owner.key if owner else None
    function = d.Function(full, "", role, key, tuple(params), result, prototype=full)
    return replace(function, protocol=protocol_of(function))


def _objection(cursor: Cursor) -> str:
    if cursor.type.get_canonical().is_function_variadic():
        return "it takes any number of arguments. Call it from a lambda with those that you need."
    if cursor.availability.name == "DEPRECATED":
        return "it is deprecated. Bind what replaces it."
    if cursor.type.get_ref_qualifier().name == "RVALUE":
        return "it moves from its object. Call it on a copy in a lambda."
    return ""


def _result(callee: Callee, types: Types) -> d.Type:
    type_ = callee.cursor.result_type
    if is_c_string(type_) and callee.cursor.spelling.lower() in ("data", "begin", "end"):
        raise Unbindable("may not end in a NUL. Return a std::string_view from a lambda.")
    returned = cursors.is_mutable_reference(type_) and types.instance_class(type_)
    given = (types.instance_class(each.type) for each in callee.params)
    is_given = any(cursors.is_same(returned, each) for each in given)
    if is_given and not cursors.is_same(returned, callee.scope):
        raise Unbindable("may be one of its arguments. Return nothing from a lambda.")
    return types.result(type_, has_owner=callee.role == "method")


def _lambda(callee: Callee, params: list[_Parameter]) -> str:
    declared = [declaration(each.cursor, each.name) for each in params]
    if callee.self_type:
        declared.insert(0, f"{callee.self_type} self")
    result = callee.cursor.result_type
    arrow = f" -> {spell(result)}" if kind(result.get_canonical()) in cursors.REFERENCES else ""
    arguments = f",{BREAK}".join(passed(each.cursor, each.name) for each in params)
    body = [
        callee.guard.replace("{}", arguments),
        f"return {callee.call.replace('{}', arguments)};",
    ]
    return f"[]({f',{BREAK}'.join(declared)}){arrow} {{{BREAK}{BREAK.join(filter(None, body))} }}"
