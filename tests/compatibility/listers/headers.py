"""Lists what the C and C++ headers declare, as Clang sees it."""

import itertools
import subprocess
from pathlib import Path

from clang.cindex import AccessSpecifier, Index, TranslationUnit
from clang.cindex import CursorKind as Kind

FUNCTIONS = (
    Kind.FUNCTION_DECL,
    Kind.FUNCTION_TEMPLATE,
    Kind.CXX_METHOD,
    Kind.CONSTRUCTOR,
    Kind.CONVERSION_FUNCTION,
)
RECORDS = (Kind.STRUCT_DECL, Kind.CLASS_DECL, Kind.UNION_DECL, Kind.CLASS_TEMPLATE)
TEMPLATE_PARAMETERS = (Kind.TEMPLATE_TYPE_PARAMETER, Kind.TEMPLATE_NON_TYPE_PARAMETER)
# Their values may rise.
OPEN_MACROS = ("FERRULE_ABI_VERSION", "FERRULE_MAX_")


def c(include):
    """Macros, constants, layouts and functions. libabigail sees none of the first two."""
    for header in "ferrule/onnx.h", "ferrule/objects.h", "ferrule/stop.h":
        yield from _list(include, header, ["-xc", "-std=c99"], ".h")


def cpp(include):
    """All that a program may name. Since it is compiled afresh, layouts do not matter."""
    return _list(include, "ferrule/onnx.hpp", ["-xc++", "-std=c++17"], ".hpp")


def _list(include, header, language, suffix):
    # The libclang package has no system headers, so it borrows the compiler's.
    search = subprocess.run(
        ["c++", language[0], "-E", "-v", "-"], input="", capture_output=True, text=True, check=True
    ).stderr.partition("#include <...> search starts here:")[2]
    system = [f"-isystem{each}" for each in search.partition("End of search")[0].split()]
    options = TranslationUnit.PARSE_DETAILED_PROCESSING_RECORD
    unit = Index.create().parse(
        str(include / header), [*language, f"-I{include}", *system], options=options
    )
    if errors := [str(each) for each in unit.diagnostics if each.severity >= each.Error]:
        raise RuntimeError("\n".join(errors))
    for cursor in unit.cursor.get_children():
        path = Path(cursor.location.file.name if cursor.location.file else "")
        if path.suffix == suffix and path.is_relative_to(include / "ferrule"):
            yield from _lines(cursor, "", layouts=suffix == ".h")


def _lines(cursor, scope, layouts):
    kind, name = cursor.kind, scope + cursor.spelling
    hidden = cursor.access_specifier == AccessSpecifier.PRIVATE
    private = name.endswith("_") and name.startswith(("ferrule_", "FERRULE_"))
    if hidden or private or cursor.spelling in ("detail", "experimental"):
        return
    # What is defined outside its class was listed inside it.
    if kind != Kind.MACRO_DEFINITION and cursor.semantic_parent != cursor.lexical_parent:
        return
    children = list(cursor.get_children())
    if kind == Kind.MACRO_DEFINITION:
        yield _macro(cursor)
    elif kind in FUNCTIONS:
        yield from _function(cursor, scope, children)
    elif kind == Kind.ENUM_CONSTANT_DECL:
        yield f"{name} = {cursor.enum_value}"
    elif kind in (Kind.TYPEDEF_DECL, Kind.TYPE_ALIAS_DECL):
        target = cursor.underlying_typedef_type.spelling
        yield f"{name}: alias" + ("" if "detail::" in target else f" of {target}")
    elif kind in (Kind.FIELD_DECL, Kind.VAR_DECL):
        place = f" at {cursor.get_field_offsetof() // 8}" if layouts else ""
        spelling = cursor.type.spelling
        yield f"{name}: {'union' if '(unnamed' in spelling else spelling}{place}"
    elif kind == Kind.UNEXPOSED_DECL and cursor.spelling:
        yield f"{name}: variable template"
    elif kind in RECORDS and not cursor.is_definition():
        # A template that is never defined is for its users to specialise.
        if kind == Kind.CLASS_TEMPLATE and not cursor.get_definition():
            yield f"{name}: {_template(children)}to specialise"
    else:
        if kind in RECORDS and not cursor.is_anonymous():
            bases = [
                each.type.spelling for each in children if each.kind == Kind.CXX_BASE_SPECIFIER
            ]
            yield f"{name}: {_template(children)}type"
            yield from (f"{name}: extends {base}" for base in bases if "detail::" not in base)
        if kind in (*RECORDS, Kind.NAMESPACE, Kind.ENUM_DECL):
            inner = scope if cursor.is_anonymous() else name + ("." if layouts else "::")
            for child in children:
                yield from _lines(child, inner, layouts)


def _text(cursor):
    return [token.spelling for token in cursor.get_tokens()]


def _macro(cursor):
    name, *rest = _text(cursor)
    if name.startswith(OPEN_MACROS) or not rest or not (len(rest) == 1 or rest[0] == "("):
        return f"{name}: macro"
    if rest[0] == "(":
        return f"{name}: macro {''.join(rest[: rest.index(')') + 1])}"
    return f"{name} = {rest[0]}"


def _template(children):
    parameters = [" ".join(_text(each)) for each in children if each.kind in TEMPLATE_PARAMETERS]
    # Constraints are left out, since they are spelt in private terms.
    named = [each for each in parameters if not each.startswith("typename =")]
    return f"template <{', '.join(named)}> " if named else ""


def _function(cursor, scope, children):
    """One line for each number of arguments, so that a new default argument is an addition."""
    parameters = [each for each in children if each.kind == Kind.PARM_DECL]
    types = [each.type.spelling for each in parameters]
    required = sum("=" not in _text(each) for each in parameters)
    # A caller can name no private type, though it may hold one or leave one to its default.
    types = list(itertools.takewhile(lambda each: "detail::" not in each, types))
    result = "auto" if "detail::" in cursor.result_type.spelling else cursor.result_type.spelling
    traits = [
        *(["static"] if cursor.is_static_method() else []),
        *(["explicit"] if "explicit" in _text(cursor)[:1] else []),
        *(
            each
            for each in ("const", "noexcept")
            if each in cursor.type.spelling.rpartition(")")[2]
        ),
        *(["deleted"] if cursor.is_deleted_method() else []),
    ]
    for count in range(required, len(types) + 1):
        call = f"{scope}{cursor.spelling}({', '.join(types[:count])})"
        yield " ".join([f"{call}: {_template(children)}{result}", *traits])
