"""Questions about libclang's cursors and types, which have no type hints of their own."""

from __future__ import annotations

import ctypes
import re
from collections.abc import Iterator
from typing import Any, TypeAlias

from clang import cindex

Cursor: TypeAlias = Any
CxxType: TypeAlias = Any

CLASSES = ("CLASS_DECL", "STRUCT_DECL")
REFERENCES = ("LVALUEREFERENCE", "RVALUEREFERENCE")
_ALIASES = ("TYPEDEF_DECL", "TYPE_ALIAS_DECL")
_INTEGER_RESULT, _FLOAT_RESULT = 1, 2


def kind(item: Cursor | CxxType) -> str:
    """The name of its kind, which is empty for the few that libclang's Python side lacks."""
    try:
        return str(item.kind.name)
    except ValueError:
        return ""


def children(cursor: Cursor, *kinds: str) -> list[Cursor]:
    """Its children of some kinds."""
    return [each for each in cursor.get_children() if kind(each) in kinds]


def key_of(cursor: Cursor) -> str:
    """What is equal for all declarations of one thing, and has no space."""
    return str(cursor.get_usr()).replace(" ", "_")


def is_same(one: Cursor | None, other: Cursor | None) -> bool:
    """Whether both are there, and declare one thing."""
    return bool(one and other and key_of(one) == key_of(other))


def is_unnamed(cursor: Cursor) -> bool:
    """Whether code cannot name it."""
    return not cursor.spelling or bool(re.search(r"\((unnamed|anonymous)\b", cursor.spelling))


def _scopes(cursor: Cursor) -> Iterator[Cursor]:
    while cursor is not None and kind(cursor) != "TRANSLATION_UNIT":
        yield cursor
        cursor = cursor.semantic_parent


def qualified(cursor: Cursor) -> str:
    """Its name from the global namespace, as a person would write it."""
    is_inline = cindex.conf.lib.clang_Cursor_isInlineNamespace
    names = [each.spelling for each in _scopes(cursor) if not (is_unnamed(each) or is_inline(each))]
    return "::".join(reversed(names))


def is_public(cursor: Cursor) -> bool:
    """Whether code outside its classes may use it."""
    return all(each.access_specifier.name in ("PUBLIC", "INVALID") for each in _scopes(cursor))


def is_final(cursor: Cursor) -> bool:
    """Whether nothing may derive from a class, or override a method."""
    return bool(children(cursor, "CXX_FINAL_ATTR"))


def is_specialisation(declaration: Cursor) -> bool:
    """Whether a class comes from a template."""
    return bool(declaration.type.get_num_template_arguments() > 0)


def bases(declaration: Cursor, *, public: bool = False) -> list[Cursor]:
    """The declarations of a class's own bases."""
    return [
        each.type.get_canonical().get_declaration()
        for each in children(declaration, "CXX_BASE_SPECIFIER")
        if not public or each.access_specifier.name == "PUBLIC"
    ]


def lineage(declaration: Cursor, *, public: bool = False) -> Iterator[Cursor]:
    """A class, and then all its bases, each before its own."""
    yield declaration
    for base in bases(declaration, public=public):
        yield from lineage(base, public=public)


def fields(declaration: Cursor) -> list[Cursor]:
    """A class's data members, with those of its bases."""
    return [field for each in lineage(declaration) for field in each.type.get_fields()]


def declares_constructor(declaration: Cursor) -> bool:
    """Whether a class has a constructor that the compiler did not add."""
    members = children(declaration, "CONSTRUCTOR", "FUNCTION_TEMPLATE")
    return any(each.spelling.partition("<")[0] == declaration.spelling for each in members)


def has_default_constructor(declaration: Cursor) -> bool:
    """Whether a class can be made without arguments, as far as its own declarations show."""
    if not declares_constructor(declaration):
        types = (each.type.get_canonical() for each in declaration.type.get_fields())
        parts = (each for each in bases(declaration) if not is_specialisation(each))
        is_possible = not any(kind(each) in REFERENCES for each in types)
        return is_possible and all(
            has_default_constructor(each) or _default_constructors(each) for each in parts
        )
    return any(map(is_public, _default_constructors(declaration)))


def _default_constructors(declaration: Cursor) -> list[Cursor]:
    constructors = filter(is_available, children(declaration, "CONSTRUCTOR"))
    return [each for each in constructors if each.is_default_constructor()]


def is_available(function: Cursor) -> bool:
    """Whether it is not deleted."""
    return bool(function.availability.name != "NOT_AVAILABLE")


def is_shared_pointer(type_: CxxType) -> bool:
    """Whether it is, or refers to, a `std::shared_ptr`."""
    return qualified(referent(type_).get_declaration()) == "std::shared_ptr"


def parameters(function: Cursor) -> list[Cursor]:
    """A function's parameters."""
    return list(function.get_arguments())


def signature(method: Cursor) -> tuple[object, ...]:
    """What is equal for a method and its overrides."""
    types = (each.spelling for each in method.type.get_canonical().argument_types())
    return method.spelling, method.is_const_method(), *types


def referent(type_: CxxType) -> CxxType:
    """The canonical type, without its reference if it is one."""
    type_ = type_.get_canonical()
    return type_.get_pointee() if kind(type_) in REFERENCES else type_


def is_mutable_reference(type_: CxxType) -> bool:
    """Whether it is `T&`, and not `const T&`."""
    is_reference = kind(type_.get_canonical()) == "LVALUEREFERENCE"
    return is_reference and not referent(type_).is_const_qualified()


def template_arguments(type_: CxxType) -> list[CxxType]:
    """Those that are no types have the kind INVALID."""
    return list(map(type_.get_template_argument_type, range(type_.get_num_template_arguments())))


def spell(type_: CxxType) -> str:
    """A type as code anywhere may write it, with the library's aliases where those are public."""
    const = "const " * type_.is_const_qualified()
    suffix = {"POINTER": "*", "LVALUEREFERENCE": "&", "RVALUEREFERENCE": "&&"}.get(kind(type_))
    if suffix and kind(type_.get_pointee().get_canonical()) != "FUNCTIONPROTO":
        return spell(type_.get_pointee()) + suffix
    declaration = type_.get_declaration()
    is_alias = kind(declaration) in _ALIASES and is_public(declaration)
    if is_alias and not any(map(is_specialisation, _scopes(declaration.semantic_parent))):
        return f"{const}{qualified(declaration)}"
    # As written, a type has only the arguments that are not defaults.
    is_written = kind(declaration) in CLASSES and type_ != type_.get_canonical()
    arguments = template_arguments(type_) if is_written else []
    if arguments and all(kind(each) not in ("INVALID", "FUNCTIONPROTO") for each in arguments):
        return f"{const}{qualified(declaration)}<{', '.join(map(spell, arguments))}>"
    text = re.sub(r" ([*&]+)", r"\1", type_.get_canonical().spelling)
    return re.sub(r"std::basic_(string(_view)?)<char>", r"std::\1", text)


def number(variable: Cursor) -> int | float | None:
    """What a variable or parameter is initialised with, if that is a constant number."""

    def call(name: str, result: Any, argument: Any) -> Any:
        function = getattr(cindex.conf.lib, f"clang_{name}")
        function.restype = result
        return function(argument)

    if not (address := call("Cursor_Evaluate", ctypes.c_void_p, variable)):
        return None
    result = ctypes.c_void_p(address)
    try:
        found = call("EvalResult_getKind", ctypes.c_int, result)
        if found == _FLOAT_RESULT:
            return float(call("EvalResult_getAsDouble", ctypes.c_double, result))
        if found != _INTEGER_RESULT:
            return None
        if call("EvalResult_isUnsignedInt", ctypes.c_uint, result):
            return int(call("EvalResult_getAsUnsigned", ctypes.c_ulonglong, result))
        return int(call("EvalResult_getAsLongLong", ctypes.c_longlong, result))
    finally:
        call("EvalResult_dispose", None, result)


def initialiser(variable: Cursor) -> list[str]:
    """The tokens that give a parameter its default, or a data member its first value."""
    tokens = [each.spelling for each in variable.get_tokens()]
    start = next((i for i, token in enumerate(tokens) if token in ("=", "{")), len(tokens))
    return tokens[start:]
