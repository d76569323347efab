"""The entries for enums, constants and data members."""

from __future__ import annotations

from ..signature import description as d
from . import cursors
from .comments import docs_of
from .cursors import Cursor, key_of, kind, qualified, spell
from .cxx_types import Types, borrows, copies_pointers, is_c_string
from .entries import BREAK, Entry, Kind, Unbindable, documented, literal
from .functions import describe


def enum_entry(cursor: Cursor, name: str) -> Entry:
    """An enum with its values. They combine if its name or their shifts say so."""
    constants = cursors.children(cursor, "ENUM_CONSTANT_DECL")
    is_flags = name.lower().endswith(("flag", "flags", "mask", "bits")) or any(
        token.spelling == "<<" for each in constants for token in each.get_tokens()
    )
    # The signature has the bits of an int64.
    values = (
        d.EnumValue(each.spelling, (each.enum_value + 2**63) % 2**64 - 2**63) for each in constants
    )
    arguments = [literal(name), *documented(docs_of(cursor).text), *["fr::flags()"] * is_flags]
    entry = Entry(key_of(cursor), name, "enums", f"enum_<{qualified(cursor)}>", arguments)
    entry.type = d.Enum(name, entry.key, values=tuple(values), flags=is_flags)
    entry.members = [_named(each, None, "value", qualified(each)) for each in constants]
    if not constants:
        entry.reason = "it lists no values. Make it a number with fr::Convert."
    return entry


def constant_entry(cursor: Cursor, owner: d.Class | None, types: Types) -> Entry:
    """A variable of a namespace, a static member, or a value of an unnamed enum."""
    entry = _named(cursor, "constants", "constant", qualified(cursor))
    type_ = cursor.type
    if kind(cursor) == "ENUM_CONSTANT_DECL":
        type_ = cursor.semantic_parent.enum_type
        entry.arguments[1] = f"static_cast<{spell(type_)}>({qualified(cursor)})"
    try:
        if kind(cursor) == "VAR_DECL" and not cursors.referent(type_).is_const_qualified():
            raise Unbindable("may change. Bind lambdas that get and set it.")
        if types.instance_class(type_):
            raise Unbindable("is an object. Return it from a lambda, with fr::stable().")
        found = types.value(type_) if is_c_string(type_) else types.result(type_, has_owner=False)
        entry.functions = [describe(cursor.spelling, "constant", owner, [], found)]
    except Unbindable as problem:
        entry.reason = f"it {problem}"
    return entry


def field_entry(cursor: Cursor, owner: d.Class | None, types: Types) -> Entry:
    """A data member of a class, or without an `owner`, of a record or options."""
    is_const = cursor.type.get_canonical().is_const_qualified()
    entry = _named(cursor, "fields", "property" if is_const else "field", f"&{qualified(cursor)}")
    try:
        if cursor.is_bitfield():
            raise Unbindable("is a bit-field. Bind a property with two lambdas.")
        if is_const and not owner:
            raise Unbindable("is const, and options must be set. Bind the struct with m.class_.")
        part = owner and not borrows(cursor.type) and types.instance_class(cursor.type)
        if part and not is_const and copies_pointers(part):
            # Setting it would copy the pointers.
            is_const, entry.call = True, "property"
            scope, result = qualified(cursor.semantic_parent), spell(cursor.type)
            getter = f"[]({scope}& self) -> {result}& {{{BREAK}return self.{cursor.spelling}; }}"
            entry.arguments = [entry.arguments[0], getter, *entry.arguments[2:], "fr::stable()"]
            found = types.value(cursor.type.get_canonical())
        else:
            found = types.field(cursor.type)
    except Unbindable as problem:
        entry.reason = f"it {problem}"
        return entry
    value, nothing = d.Parameter("value", found), d.SimpleType("none")
    entry.functions = [describe(cursor.spelling, "getter", owner, [], found)]
    if not is_const:
        entry.functions.append(describe(cursor.spelling, "setter", owner, [value], nothing))
    return entry


def _named(cursor: Cursor, counted: Kind | None, call: str, value: str) -> Entry:
    arguments = [literal(cursor.spelling), value, *documented(docs_of(cursor).text)]
    return Entry(key_of(cursor), cursor.spelling, counted, call, arguments)
