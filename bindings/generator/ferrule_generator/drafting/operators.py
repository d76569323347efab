"""C++'s operators as protocols."""

from __future__ import annotations

import re

from ..signature import description as d
from . import cursors
from .cursors import Cursor, kind, referent, spell
from .cxx_types import INTEGERS, STRING, Types
from .entries import BREAK, Entry, Unbindable, literal
from .functions import Callee, describe, entries_of

_UNARY = {"-": "neg", "+": "pos"}
_ARITHMETIC = {"+": "add", "-": "sub", "*": "mul", "/": "truediv", "%": "mod"}
_BINARY = {**_ARITHMETIC, "==": "eq", "<": "lt"}
#: Those that each language derives from another, or has no use for.
_IMPLIED = ("=", "!=", ">", "<=", ">=", "<=>", "new", "delete", "new[]", "delete[]")


def symbol(function: Cursor) -> str:
    """What follows `operator` in a function's name, or nothing if it is no operator."""
    found = re.fullmatch(r"operator\b\s*(.+)", function.spelling)
    return found[1] if found else ""


def is_implied(function: Cursor) -> bool:
    """Whether an operator needs no entry."""
    return symbol(function) in _IMPLIED


def operand_class(function: Cursor, types: Types) -> Cursor | None:
    """The class whose member a free operator becomes."""
    classes = (types.instance_class(each.type) for each in cursors.parameters(function))
    return next(filter(None, classes), None)


def operator_entries(function: Cursor, scope: Cursor, owner: d.Class, types: Types) -> list[Entry]:
    """The entries for a member or a free operator of the class `scope`."""
    params, name = cursors.parameters(function), cursors.qualified(scope)
    callee = Callee(function, "", "method", params, "", owner=owner, scope=scope)
    try:
        if kind(function) != "FUNCTION_DECL":
            callee.self_type = f"{'const ' * function.is_const_method()}{name}&"
            return _member(callee, types)
        if symbol(function) == "<<" and "std::basic_ostream<" in referent(params[0].type).spelling:
            return [_text(function, name, owner, types)]
        is_reflected = not cursors.is_same(types.instance_class(params[0].type), scope)
        instance = params.pop(int(is_reflected)).type
        callee.self_type = (
            spell(instance) if cursors.is_mutable_reference(instance) else f"const {name}&"
        )
        return _arithmetic(callee, types, is_reflected=is_reflected)
    except Unbindable as problem:
        return [
            Entry(cursors.key_of(function), function.spelling, "functions", reason=str(problem))
        ]


def _member(callee: Callee, types: Types) -> list[Entry]:
    if symbol(callee.cursor) == "()":
        callee.name, callee.call = "__call__", "self({})"
        return entries_of(callee, types)
    if symbol(callee.cursor) != "[]":
        return _arithmetic(callee, types, is_reflected=False)
    callee.name, callee.call = "__getitem__", "self[{}]"
    if kind(referent(callee.params[0].type)) not in INTEGERS:
        return entries_of(callee, types)
    if not _has_size(callee.scope):
        raise Unbindable(
            "nothing says which indices are valid. Check one in a lambda, as __getitem__."
        )
    types.includes.add("<stdexcept>")
    callee.guard = (
        f"if (static_cast<std::size_t>({{}}) >= static_cast<std::size_t>(self.size())){BREAK}"
        'throw std::out_of_range("no such item");'
    )
    (item,) = entries_of(callee, types)[:1]
    size = f"[](const {cursors.qualified(callee.scope)}& self) {{ return self.size(); }}"
    function = describe("__len__", "method", callee.owner, [], d.SimpleType("uint64"))
    key = f"{cursors.key_of(callee.scope)} length"
    length = Entry(key, "size", None, "def", [literal("__len__"), size], functions=[function])
    return [item, length] if callee.cursor.is_const_method() and not item.reason else [item]


def _has_size(scope: Cursor) -> bool:
    methods = (
        each for base in cursors.lineage(scope) for each in cursors.children(base, "CXX_METHOD")
    )
    return any(cursors.signature(each) == ("size", True) for each in methods)


def _arithmetic(callee: Callee, types: Types, *, is_reflected: bool) -> list[Entry]:
    sign = symbol(callee.cursor)
    table = _UNARY if not callee.params else _ARITHMETIC if is_reflected else _BINARY
    if sign not in table:
        raise Unbindable("other languages have no such operator. Bind a lambda under a name.")
    callee.name = f"__{'r' * is_reflected}{table[sign]}__"
    binary = f"{{}} {sign} self" if is_reflected else f"self {sign} {{}}"
    callee.call = binary if callee.params else f"{sign}self"
    return entries_of(callee, types)


def _text(function: Cursor, name: str, owner: d.Class, types: Types) -> Entry:
    types.includes.add("<sstream>")
    body = ["std::ostringstream text;", "text << self;", "return text.str(); }"]
    return Entry(
        cursors.key_of(function),
        function.spelling,
        "functions",
        "def",
        [literal("__str__"), BREAK.join([f"[](const {name}& self) {{", *body])],
        functions=[describe("__str__", "method", owner, [], STRING)],
    )
