"""What a C++ type is in a signature, or why it cannot be bound without a decision."""

from __future__ import annotations

import re
from pathlib import Path

from ..signature import description as d
from . import cursors
from .cursors import Cursor, CxxType, kind, referent, spell
from .entries import Unbindable
from .headers import Headers

_SIMPLE = {"VOID": "none", "BOOL": "bool", "FLOAT": "float32", "DOUBLE": "float64"}
_SIGNED = ("SCHAR", "SHORT", "INT", "LONG", "LONGLONG")
_UNSIGNED = ("UCHAR", "USHORT", "UINT", "ULONG", "ULONGLONG")
INTEGERS = (*_SIGNED, *_UNSIGNED)
_CHARS = ("CHAR_S", "CHAR_U")
_ARRAYS = ("CONSTANTARRAY", "INCOMPLETEARRAY")
STRING = d.SimpleType("string")
_CONVERT = "Specialise fr::Convert for it, or adapt it in a lambda."


def is_c_string(type_: CxxType) -> bool:
    """Whether it is `const char*`, or an array that decays to that."""
    type_ = referent(type_)
    if kind(type_) in _ARRAYS:
        return type_.is_const_qualified() and kind(type_.element_type) in _CHARS
    pointee = type_.get_pointee()
    return kind(type_) == "POINTER" and kind(pointee) in _CHARS and pointee.is_const_qualified()


def borrows(type_: CxxType) -> bool:
    """Whether a value of it refers to memory that it does not own."""
    # A function's parameters are no part of it.
    spelling = re.sub(r"\(.*\)", "", type_.get_canonical().spelling)
    return bool(re.search(r"[*&]|std::(basic_string_view|span)<|Eigen::(Ref|Map)<", spelling))


def copies_pointers(declaration: Cursor) -> bool:
    """Whether a copy of an object shares whatever the raw pointers in it point to."""
    for each in cursors.children(declaration, "CONSTRUCTOR"):
        if (
            each.is_copy_constructor() or each.is_move_constructor()
        ) and not each.is_default_method():
            return False
    parts = [each.type.get_canonical() for each in declaration.type.get_fields()]
    inner = [*cursors.bases(declaration), *(each.get_declaration() for each in parts)]
    own = (each for each in inner if kind(each) in cursors.CLASSES and not _is_foreign(each))
    return any(map(borrows, parts)) or any(map(copies_pointers, own))


def _is_foreign(declaration: Cursor) -> bool:
    return cursors.qualified(declaration).startswith(("std::", "Eigen::", "cv::"))


class Types:
    """Translates types, given those that the draft has declared so far."""

    def __init__(self, headers: Headers) -> None:
        self._headers = headers
        #: The types that are bound, by their keys.
        self.declared: dict[str, d.Declared] = {}
        #: The headers of Ferrule's and of the standard library that the code needs.
        self.includes: set[str] = set()

    def instance_class(self, type_: CxxType) -> Cursor | None:
        """The declaration of the class that a type is or refers to, if that has instances."""
        declaration = referent(type_).get_declaration()
        return (
            declaration
            if isinstance(self.declared.get(cursors.key_of(declaration)), d.Class)
            else None
        )

    def parameter(self, type_: CxxType, *, beside_count: bool = False) -> d.Type:
        """`beside_count` says that another parameter could be a length."""
        if kind(referent(type_)) in ("POINTER", *_ARRAYS) and not is_c_string(type_):
            raise Unbindable(self._pointer_parameter(referent(type_), beside_count))
        found = self.value(referent(type_))
        form = kind(type_.get_canonical())
        if cursors.is_mutable_reference(type_) and not self.instance_class(type_):
            raise Unbindable("is changed in place. Return its new value from a lambda.")
        if form == "RVALUEREFERENCE" and self.instance_class(type_):
            raise Unbindable("is moved from. Take a copy or a std::unique_ptr in a lambda.")
        if form == "LVALUEREFERENCE" and "std::unique_ptr<" in referent(type_).spelling:
            raise Unbindable("only lends a std::unique_ptr. Lend it in a lambda.")
        return found

    def result(self, type_: CxxType, *, has_owner: bool) -> d.Type:
        """`has_owner` says that a reference is to part of a method's object."""
        value = referent(type_)
        if re.search(r"std::span<|\(\*\)", value.spelling):
            raise Unbindable(f"is {spell(value)}, which owns nothing. Return a copy from a lambda.")
        if kind(value) == "POINTER" and not is_c_string(value):
            if not self.instance_class(value.get_pointee()):
                self._require_known(value.get_pointee())
                raise Unbindable("is a raw pointer. Return a copy, or an fr::Array, from a lambda.")
            fix = "Use the line if it is part of the object, or add" if has_owner else "Add"
            raise Unbindable(
                f"is a pointer with no clear owner. {fix} fr::owned() if the caller deletes it, or "
                "fr::stable() if it lasts; and fr::nullable() if it may be null."
            )
        is_lent = cursors.is_mutable_reference(type_) and self.instance_class(type_)
        if is_lent and not has_owner:
            raise Unbindable("is a reference with no clear owner. Add fr::stable() if it lasts.")
        return self.value(value, is_copied=not is_lent)

    def field(self, type_: CxxType) -> d.Type:
        """A data member that callers get and set by value."""
        value = type_.get_canonical()
        if kind(value) == "POINTER" and self.instance_class(value.get_pointee()):
            raise Unbindable(
                "is a pointer with no clear owner. In a class that never deletes it, use the line."
            )
        if borrows(value):
            raise Unbindable(
                "points to memory. Bind a property that copies, or gives an fr::Array."
            )
        return self.value(value, is_copied=True)

    def value(self, type_: CxxType, *, is_copied: bool = False) -> d.Type:
        """A canonical type. If it `is_copied`, a caller may keep the copy for any time."""
        form = kind(type_)
        if form in _SIMPLE:
            return d.SimpleType(_SIMPLE[form])
        if form in INTEGERS:
            return d.SimpleType(f"{'u' * (form in _UNSIGNED)}int{8 * type_.get_size()}")
        if is_c_string(type_):
            return STRING
        if form in _CHARS:
            raise Unbindable("has a char. Make it a number or a std::string in a lambda.")
        if form in _ARRAYS:
            raise Unbindable("is a C array. Copy it to and from a std::array in lambdas.")
        if form == "POINTER":
            raise Unbindable("holds raw pointers with no clear owner. Adapt it in a lambda.")
        declaration = type_.get_declaration()
        if declared := self.declared.get(cursors.key_of(declaration)):
            if is_copied and isinstance(declared, d.Class) and copies_pointers(declaration):
                raise Unbindable(
                    f"has a {cursors.qualified(declaration)}, whose raw pointers have no clear "
                    "owner. If they point into a method's object, add fr::keeps_self()."
                )
            return d.NamedType(declared.key)
        if found := _is_foreign(declaration) and self._foreign(type_, is_copied):
            return found
        raise Unbindable(self._unknown(type_))

    def _foreign(self, type_: CxxType, is_copied: bool) -> d.Type | None:
        name = cursors.qualified(type_.get_declaration())
        arguments = cursors.template_arguments(type_)

        def item(place: int) -> d.Type:
            return self.value(arguments[place], is_copied=is_copied)

        match name.removeprefix("std::"):
            case "basic_string" | "basic_string_view" if kind(arguments[0]) in _CHARS:
                return STRING
            case "filesystem::path":
                return STRING
            case "chrono::duration":
                return d.SimpleType("duration")
            case "complex" if kind(arguments[0]) in ("FLOAT", "DOUBLE"):
                return d.SimpleType(f"complex{8 * type_.get_size()}")
            case "optional" if not isinstance(item(0), d.OptionalType):
                return d.OptionalType(item(0))
            case "vector" | "deque" | "list" | "array":
                return d.ListType(item(0))
            case "span" if isinstance(element := item(0), d.SimpleType) and element != STRING:
                return d.ArrayType(element.name, (None,))
            case "set" | "unordered_set" if self._is_key(arguments[0]):
                return d.ListType(item(0), unique=True)
            case "map" | "unordered_map" if self._is_key(arguments[0]):
                return d.MapType(item(0), item(1))
            case "pair" | "tuple" if arguments:
                return d.TupleType(tuple(map(item, range(len(arguments)))))
            case "variant":
                return d.VariantType(tuple(map(item, range(len(arguments)))))
            case "unique_ptr" if "default_delete<" not in arguments[1].spelling:
                return None
            case "unique_ptr" | "shared_ptr" if kind(arguments[0]) == "RECORD":
                pointee = self.value(arguments[0])
                return pointee if isinstance(pointee, d.NamedType) else None
            case "function":
                return self._callback(arguments[0])
            case "Eigen::Matrix" | "Eigen::Array" if isinstance(element := item(0), d.SimpleType):
                self.includes.add("<ferrule/eigen.hpp>")
                is_vector = "1" in re.findall(r"-?\b\d+\b", type_.spelling)[:2]
                return d.ArrayType(element.name, (None,) * (1 if is_vector else 2))
            case "Eigen::Ref" | "Eigen::Map":
                return item(0)
            case "cv::Mat":
                self.includes.add("<ferrule/opencv.hpp>")
                return d.ArrayType()
            case _:
                return None

    def _is_key(self, type_: CxxType) -> bool:
        return kind(type_) in ("ENUM", "BOOL", *INTEGERS) or self.value(type_) == STRING

    def _callback(self, function: CxxType) -> d.Type:
        try:
            params = tuple(map(self.parameter, function.argument_types()))
            result = self.field(function.get_result())
        except Unbindable:
            raise Unbindable("is a callback whose own types need adapting in a lambda.") from None
        return d.FunctionType(params, result)

    def _pointer_parameter(self, type_: CxxType, beside_count: bool) -> str:
        pointee = type_.element_type if kind(type_) in _ARRAYS else type_.get_pointee()
        if kind(pointee) == "FUNCTIONPROTO":
            return "is a function pointer. Take a std::function in a lambda, if C++ passes it data."
        if self.instance_class(pointee):
            return (
                "is a pointer with no clear owner. Use the line if only this call uses it, add "
                ".kept() if it is stored, or take a std::unique_ptr in a lambda if it is deleted."
            )
        self._require_known(pointee)
        is_const = pointee.is_const_qualified() or type_.is_const_qualified()
        is_single = _is_foreign(pointee.get_declaration()) or not beside_count
        if kind(pointee) in ("RECORD", "ENUM", "POINTER") and is_single and not is_const:
            return "is a pointer, and likely an output. Return it from a lambda."
        element = spell(pointee) if kind(pointee) in ("FLOAT", "DOUBLE", *INTEGERS) else ""
        view = f"an fr::View<{element}, 1>" if element else "a container"
        if beside_count:
            return f"is a pointer with a length. Take {view} in a lambda, and check its size."
        output = "" if is_const else ", or return it if it is an output"
        return f"is a pointer to an unknown length. Take {view} in a lambda{output}."

    def _require_known(self, pointee: CxxType) -> None:
        if kind(pointee) in ("RECORD", "ENUM"):
            self.value(pointee)

    def _unknown(self, type_: CxxType) -> str:
        declaration = type_.get_declaration()
        name = spell(type_).removeprefix("const ")
        # The compiler's own types, such as va_list, are in no file.
        if not declaration.location.file or _is_foreign(declaration):
            return f"has the type {name}, which has no conversion. {_CONVERT}"
        if cursors.is_specialisation(declaration):
            return f"has the type {name}, from a template. Bind that with m.class_."
        if (definition := declaration.get_definition()) is None:
            return f"has the type {name}, which these headers only declare. Name its header too."
        if not self._headers.has(definition):
            header = self._headers.spelling(Path(definition.location.file.name).absolute())
            return f"has the type {name}, from a header that was not named. Name {header} too."
        return f"has the type {name}, which is not bound. Bind that first."
