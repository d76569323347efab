"""How each language spells names, and which names it keeps for itself."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass

_WORD_EDGE = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z0-9])(?=[A-Z][a-z])")


def legal(name: str) -> str:
    """A name with `_` for each character that some language refuses in an identifier."""

    def allowed(char: str) -> bool:
        # C# reads identifiers in UTF-16 units, so it has no letters beyond the first plane.
        kind = unicodedata.category(char)
        return kind in ("Lu", "Ll", "Lo", "Nd") and char <= "\uffff" and f"a{char}".isidentifier()

    return "".join(c if allowed(c) else "_" for c in unicodedata.normalize("NFKC", name))


def words(name: str) -> list[str]:
    """The words of a name in any case."""
    return [word for part in legal(name).split("_") for word in _WORD_EDGE.split(part) if word]


def verbatim(name: str) -> str:
    """The author's own spelling, as far as it is legal."""
    return legal(name).lstrip("_") if name == legal(name) else "_".join(words(name))


def snake(name: str) -> str:
    """`byte_count`."""
    return legal("_".join(words(name)).lower())


def upper_snake(name: str) -> str:
    """`BYTE_COUNT`."""
    return legal("_".join(words(name)).upper())


def pascal(name: str) -> str:
    """`ByteCount`."""
    return legal("".join(word.capitalize() for word in words(name)))


def camel(name: str) -> str:
    """`byteCount`."""
    first, *rest = words(name) or [""]
    return legal(first.lower() + "".join(word.capitalize() for word in rest))


def type_case(name: str) -> str:
    """`ByteCount`, keeping the author's own capitals, as in `RGBImage`."""
    return legal("".join(word[0].upper() + word[1:] for word in words(name)))


@dataclass(frozen=True)
class Convention:
    """One language's rules. A reserved name gets a trailing underscore."""

    title: str
    function: Callable[[str], str]
    parameter: Callable[[str], str]
    field: Callable[[str], str]
    enum_value: Callable[[str], str]
    #: A setter's name, from its property's, before its case is converted.
    setter: str
    keywords: frozenset[str]
    #: How a keyword becomes an identifier.
    escape: str
    #: Whether a member is kept from having the name of its own type.
    members_differ_from_type: bool
    #: Whether types and free functions share one scope.
    types_beside_functions: bool
    reserved_types: frozenset[str]
    reserved_functions: frozenset[str]
    reserved_parameters: frozenset[str]
    reserved_fields: frozenset[str]
    reserved_enum_values: frozenset[str]
    #: What a class inherits.
    reserved_members: frozenset[str]
    #: What an array class inherits besides.
    reserved_array_members: frozenset[str]


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


PYTHON = Convention(
    title="Python",
    function=snake,
    # The runtime matches keywords by name, so generated and dynamic calls spell them alike.
    parameter=verbatim,
    field=verbatim,
    enum_value=upper_snake,
    setter="{}",
    keywords=_set(
        """False None True and as assert async await break class continue def del elif else except
        finally for from global if import in is lambda nonlocal not or pass raise return try while
        with yield"""
    ),
    escape="{}_",
    members_differ_from_type=False,
    types_beside_functions=True,
    reserved_types=_set(""),
    reserved_functions=_set(""),
    reserved_parameters=_set("self cls"),
    reserved_fields=_set("mro self"),
    reserved_enum_values=_set(""),
    reserved_members=_set("close closed retain"),
    reserved_array_members=_set(
        """cast contiguous copy device dtype item load ndim numpy read_only reshape save shape size
        strides tolist transpose writable zeros"""
    ),
)

_JAVA_OBJECT = _set("clone equals finalize getClass hashCode notify notifyAll toString wait")

JAVA = Convention(
    title="Java",
    function=camel,
    parameter=camel,
    field=camel,
    enum_value=upper_snake,
    setter="set_{}",
    keywords=_set(
        """abstract assert boolean break byte case catch char class const continue default do double
        else enum extends false final finally float for goto if implements import instanceof int
        interface long native new null package private protected public return short static strictfp
        super switch synchronized this throw throws transient true try void volatile while yield"""
    ),
    escape="{}_",
    members_differ_from_type=False,
    types_beside_functions=False,
    reserved_types=_set(""),
    reserved_functions=_JAVA_OBJECT,
    # A variable of one of these names would hide the package in a qualified name.
    reserved_parameters=_set("dev java"),
    reserved_fields=_JAVA_OBJECT | _set("dev java"),
    reserved_enum_values=_set(""),
    reserved_members=_JAVA_OBJECT | _set("close isClosed retain"),
    reserved_array_members=_set(
        """asArray asByteBuffer cast copy copyOf copyTo data device dtype elements get
        forEachElement forEachScalar getBoolean getByte getDouble getFloat getInt getLong getObject
        getShort isContiguous isReadOnly load loadMapped ofShape rank read readOnly reshape save
        scalarOf scalars set setBoolean setByte setDouble setFloat setInt setLong setObject setShort
        shape size slice toArray toNested transpose vectorOf wrap write zeros"""
    ),
)

_CSHARP_OBJECT = _set(
    "Equals Finalize GetHashCode GetType MemberwiseClone ReferenceEquals ToString"
)

CSHARP = Convention(
    title="C#",
    function=pascal,
    parameter=camel,
    field=pascal,
    enum_value=pascal,
    setter="{}",
    keywords=_set(
        """abstract as base bool break byte case catch char checked class const continue decimal
        default delegate do double else enum event explicit extern false finally fixed float for
        foreach goto if implicit in int interface internal is lock long namespace new null object
        operator out override params private protected public readonly ref return sbyte sealed short
        sizeof stackalloc static string struct switch this throw true try typeof uint ulong
        unchecked unsafe ushort using virtual void volatile while"""
    ),
    escape="@{}",
    members_differ_from_type=True,
    types_beside_functions=False,
    reserved_types=_set(""),
    reserved_functions=_CSHARP_OBJECT | _set("Main"),
    reserved_parameters=_set(""),
    reserved_fields=_CSHARP_OBJECT
    | _set("Clone Deconstruct Dispose EqualityContract PrintMembers"),
    reserved_enum_values=_set(""),
    reserved_members=_CSHARP_OBJECT | _set("Dispose IsClosed Retain TypeKey"),
    reserved_array_members=_set(
        """Assign Cast Copy CopyFrom CopyTo Device DType Fill From GetEnumerator IsContiguous
        IsReadOnly Item Lease LeaseReadOnly Load Rank ReadOnly Reshape Save Scalar Shape Size
        Strides ToArray ToScalar Transpose Wrap Zeros"""
    ),
)

#: Every language, by the name that `--lang` takes.
CONVENTIONS = {"python": PYTHON, "java": JAVA, "csharp": CSHARP}
