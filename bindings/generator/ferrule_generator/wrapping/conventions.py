"""Ways to spell a name, and the form in which a language states its rules for names."""

from __future__ import annotations

import dataclasses
import re
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass

_WORD_EDGE = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z0-9])(?=[A-Z][a-z])")


def legal(name: str) -> str:
    """A name with `_` for each character that some language refuses in an identifier."""

    def allowed(char: str) -> bool:
        # A compiler that reads UTF-16 units has no letters beyond the first plane.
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

    #: The language's name, for people.
    title: str
    function: Callable[[str], str]
    parameter: Callable[[str], str]
    field: Callable[[str], str]
    enum_value: Callable[[str], str]
    constant: Callable[[str], str]
    #: A setter's name, from its property's, before its case is converted.
    setter: str
    keywords: frozenset[str]
    #: How a keyword becomes an identifier.
    escape: str
    #: Whether a member is kept from having the name of its own type.
    members_differ_from_type: bool
    #: Whether types and free functions share one scope.
    types_beside_functions: bool
    #: The namespaces that belong to the language or to Ferrule, with all that lies in them.
    reserved_namespaces: frozenset[str]
    #: The packages that are Ferrule's own, in lower case.
    reserved_distributions: frozenset[str]
    reserved_types: frozenset[str]
    reserved_functions: frozenset[str]
    reserved_parameters: frozenset[str]
    reserved_fields: frozenset[str]
    reserved_enum_values: frozenset[str]
    #: What a class inherits.
    reserved_members: frozenset[str]
    #: What an array class inherits besides.
    reserved_array_members: frozenset[str]
    #: What a record may not be called, besides `reserved_types`.
    reserved_records: frozenset[str] = frozenset()
    #: What a field of options may not be called, besides `reserved_fields`.
    reserved_options: frozenset[str] = frozenset()
    #: The member names that protocols take, by their keys in `protocols.PROTOCOLS`.
    protocols: Mapping[str, str] = dataclasses.field(default_factory=dict)
    #: The members that come with one of those names, by that name.
    companions: Mapping[str, frozenset[str]] = dataclasses.field(default_factory=dict)


def name_set(text: str) -> frozenset[str]:
    """The names in a text, which has spaces between them."""
    return frozenset(text.split())
