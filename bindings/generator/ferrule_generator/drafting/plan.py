"""Decides what each declaration becomes."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

from ..signature import description as d
from ..wrapping.conventions import type_case
from . import cursors, operators
from .classes import Classes, public_members
from .comments import docs_of
from .cursors import CLASSES, Cursor, key_of, kind, qualified
from .cxx_types import Types
from .entries import Entry, Kind, bound, documented, literal
from .functions import Callee, entries_of, template_entry
from .headers import Headers
from .selection import Selection
from .variables import constant_entry, enum_entry, field_entry

_TYPES = (*CLASSES, "ENUM_DECL", "UNION_DECL", "CLASS_TEMPLATE")
_OPTIONS = re.compile(r"(?i)(options?|opts|config(uration)?|settings|param(eter)?s)$")
#: A default needs its type to be registered already.
_ORDER: tuple[Kind, ...] = ("enums", "structs", "exceptions", "classes", "constants", "functions")


@dataclass(frozen=True)
class Plan:
    """A draft's entries, and what it includes before the library's headers."""

    entries: list[Entry]
    includes: list[str]
    headers: Headers


class Planner:
    """Makes plans, each without what the checks have struck from those before."""

    def __init__(self, headers: Headers, namespace: str, selection: Selection) -> None:
        self._headers, self._takes = headers, selection.takes
        found = {
            key_of(each): each for each in reversed(list(_flat(headers.declarations(namespace))))
        }
        self._declarations = [
            each for each in reversed(found.values()) if self._takes(qualified(each))
        ]
        self._types = [each for each in self._declarations if kind(each) in _TYPES]
        self._names = _type_names(self._types)
        self._needs_identity = set(_with_identity(self._declarations))
        for cursor in self._types:
            list(public_members(cursor, self._takes))
        selection.require_used()

    def plan(self, struck: Mapping[str, str]) -> Plan:
        """`struck` has the reasons, by the entries' keys."""
        types = Types(self._headers)
        heads: dict[str, Entry] = {}
        # Whether a struct is a value depends on the types of its fields.
        for cursor in sorted(self._types, key=self._is_plain):
            entry = self._is_plain(cursor) and self._struct(cursor, types, struck)
            entry = heads[key_of(cursor)] = entry or self._head(cursor, heads)
            entry.reason = entry.reason or struck.get(entry.key, "")
            if entry.type and not entry.reason and not isinstance(entry.type, d.ExceptionClass):
                types.declared[entry.type.key] = entry.type

        entries = list(heads.values())
        free_operators: dict[str, list[Cursor]] = defaultdict(list)
        for cursor in (each for each in self._declarations if kind(each) not in _TYPES):
            if operand := operators.symbol(cursor) and operators.operand_class(cursor, types):
                free_operators[key_of(operand)].append(cursor)
                continue
            for entry in self._free(cursor, types):
                entries.append(replace(entry, reason=entry.reason or struck.get(entry.key, "")))
        classes = Classes(types, self._takes, struck)
        for cursor in self._types:
            if (entry := heads[key_of(cursor)]).is_class and not entry.reason:
                classes.fill(entry, cursor, free_operators[entry.key])
        entries.sort(key=lambda each: _ORDER.index(each.kind or "functions"))
        return Plan(entries, sorted(types.includes), self._headers)

    def _head(self, cursor: Cursor, earlier: Mapping[str, Entry]) -> Entry:
        key, name = key_of(cursor), self._names[key_of(cursor)]
        if kind(cursor) == "ENUM_DECL":
            return enum_entry(cursor, name)
        if kind(cursor) == "CLASS_TEMPLATE" or cursors.is_specialisation(cursor):
            return template_entry(cursor, "classes")
        if kind(cursor) == "UNION_DECL":
            return Entry(
                key, name, "structs", reason="it is a union. Convert it to a std::variant."
            )
        arguments = [literal(name), *documented(docs_of(cursor).text)]
        _, *bases = cursors.lineage(cursor, public=True)
        if "std::exception" not in map(qualified, bases):
            call = f"class_<{qualified(cursor)}>"
            return Entry(key, name, "classes", call, arguments, type=d.Class(name, key))
        known = bound(earlier[key_of(each)] for each in bases if key_of(each) in earlier)
        keys = [each.key for each in known if each.kind == "exceptions"]
        base = [each for each in bases if key_of(each) in keys][:1]
        call = f"exception<{', '.join(map(qualified, [cursor, *base]))}>"
        described = d.ExceptionClass(name, key, base=next(map(key_of, base), None))
        return Entry(key, name, "exceptions", call, arguments, type=described)

    def _is_plain(self, cursor: Cursor) -> bool:
        """Whether a class is only public data, which nothing changes in place or derives from."""
        if kind(cursor) not in CLASSES or key_of(cursor) in self._needs_identity:
            return False
        fields = list(cursor.type.get_fields())
        methods = [
            each
            for each in cursors.children(cursor, "CXX_METHOD")
            if not operators.is_implied(each)
        ]
        return (
            bool(fields)
            and all(cursors.is_public(each) and not cursors.is_unnamed(each) for each in fields)
            and all(each.is_const_method() and not each.is_virtual_method() for each in methods)
            and not (cursors.bases(cursor) or cursors.is_specialisation(cursor))
            and not cursors.children(cursor, "DESTRUCTOR")
            and cursors.has_default_constructor(cursor)
        )

    def _struct(self, cursor: Cursor, types: Types, struck: Mapping[str, str]) -> Entry | None:
        """Options or a record, unless a class would serve better."""
        key, name = f"{key_of(cursor)} value", self._names[key_of(cursor)]
        members = [
            each for each in public_members(cursor, self._takes) if not _is_made_anyway(each)
        ]
        data = [each for each in members if kind(each) == "FIELD_DECL"]
        fields = [field_entry(each, None, types) for each in data]
        is_whole = len(bound(fields)) == len(members) == len(list(cursor.type.get_fields()))
        if key in struck or not bound(fields) or not (is_whole or _OPTIONS.search(name)):
            return None
        has_defaults = cursors.declares_constructor(cursor) or any(map(cursors.initialiser, data))
        form = d.Options if has_defaults or _OPTIONS.search(name) else d.Record
        described = tuple(d.Field(each.name, each.functions[0].result) for each in bound(fields))
        reason = "options have only fields. Bind a function that takes them, or use m.class_."
        others = (each for each in members if kind(each) != "FIELD_DECL")
        return Entry(
            key,
            name,
            "structs",
            f"{form.__name__.lower()}<{qualified(cursor)}>",
            [literal(name), *documented(docs_of(cursor).text)],
            type=form(name, key_of(cursor), fields=described),
            members=[
                *fields,
                *(
                    Entry(key_of(each), each.spelling, "functions", reason=reason)
                    for each in others
                ),
            ],
        )

    def _free(self, cursor: Cursor, types: Types) -> list[Entry]:
        if kind(cursor) in ("VAR_DECL", "ENUM_CONSTANT_DECL"):
            return [constant_entry(cursor, None, types)]
        if kind(cursor) == "FUNCTION_TEMPLATE":
            return [template_entry(cursor, "functions")]
        if operators.symbol(cursor):
            reason = "none of its operands is a bound class. Bind a lambda under a name."
            return [Entry(key_of(cursor), cursor.spelling, "functions", reason=reason)]
        name = qualified(cursor)
        # In a lambda, a parameter could hide a global function.
        call = f"{'::' * ('::' not in name)}{name}({{}})"
        address = f"&{name}" if len(self._headers.namesakes[name]) == 1 else ""
        callee = Callee(
            cursor, cursor.spelling, "function", cursors.parameters(cursor), call, address
        )
        return entries_of(callee, types)


def _flat(declarations: Iterable[Cursor], *, in_class: bool = False) -> Iterator[Cursor]:
    """Types, each after those inside it, and whatever else belongs to no class."""
    for cursor in declarations:
        if kind(cursor) == "FRIEND_DECL":
            friends = cursors.children(cursor, "FUNCTION_DECL")
            yield from _flat(filter(operators.symbol, friends))
        elif kind(cursor) in _TYPES and cursors.is_unnamed(cursor):
            yield from cursors.children(cursor, "ENUM_CONSTANT_DECL") * (not in_class)
        elif kind(cursor) in _TYPES:
            if cursor.is_definition() and cursors.is_public(cursor):
                if kind(cursor) in CLASSES and not cursors.is_specialisation(cursor):
                    yield from _flat(cursor.get_children(), in_class=True)
                yield cursor
        elif kind(cursor) in ("FUNCTION_DECL", "FUNCTION_TEMPLATE", "VAR_DECL"):
            is_member = kind(cursor.semantic_parent) in (
                *_TYPES,
                "CLASS_TEMPLATE_PARTIAL_SPECIALIZATION",
            )
            is_usable = cursors.is_available(cursor)
            if is_usable and not (is_member or operators.is_implied(cursor)):
                yield cursor


def _type_names(types: list[Cursor]) -> dict[str, str]:
    """`Solver::Options` is SolverOptions. A type has its namespace's name only to tell it apart."""

    def name(cursor: Cursor, *, with_namespace: bool) -> str:
        parent = cursor.semantic_parent
        if kind(parent) in CLASSES:
            return name(parent, with_namespace=with_namespace) + type_case(cursor.spelling)
        return (
            type_case(parent.spelling) if with_namespace and kind(parent) == "NAMESPACE" else ""
        ) + str(cursor.spelling)

    short = {key_of(each): name(each, with_namespace=False) for each in types}
    uses = Counter(short.values())
    return {
        key_of(each): name(each, with_namespace=uses[short[key_of(each)]] > 1) for each in types
    }


def _with_identity(declarations: Iterable[Cursor]) -> Iterator[str]:
    """The keys of the classes that are bases, or that something may change in place."""
    for cursor in declarations:
        yield from map(key_of, cursors.bases(cursor))
        inner = cursors.children(cursor, "CXX_METHOD", "CONSTRUCTOR", "FIELD_DECL")
        for each in (cursor, *filter(cursors.is_public, inner)):
            if kind(each) in _TYPES or operators.is_implied(each):
                continue
            for type_ in (each.type, each.result_type, *(one.type for one in each.get_arguments())):
                if kind(type_) == "INVALID":
                    continue
                type_ = type_.get_canonical()
                if cursors.is_shared_pointer(type_):
                    pointee = cursors.template_arguments(cursors.referent(type_))[0]
                else:
                    pointee = type_.get_pointee()
                if (
                    kind(pointee) == "RECORD"
                    and not pointee.is_const_qualified()
                    and kind(type_) != "RVALUEREFERENCE"
                ):
                    yield key_of(pointee.get_declaration())


def _is_made_anyway(member: Cursor) -> bool:
    return kind(member) == "CONSTRUCTOR" and (
        member.is_default_constructor()
        or member.is_copy_constructor()
        or member.is_move_constructor()
    )
