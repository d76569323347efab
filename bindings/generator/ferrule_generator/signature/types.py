"""The types of a signature's values. `description` has these names too.

A `match` over `Type` names every kind and has no wildcard, so that mypy finds each one that a new
kind must join.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, TypeAlias

INTEGERS = frozenset(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64))
FLOATS = frozenset({"float32", "float64"})
COMPLEXES = frozenset({"complex64", "complex128"})
SIMPLE_TYPES = (
    INTEGERS | FLOATS | COMPLEXES | {"none", "bool", "duration", "string", "bytes", "module", "any"}
)

Passing: TypeAlias = Literal["shared", "unique"]

#: A JSON value, with tuples for its lists.
Json: TypeAlias = "bool | int | float | str | tuple[Json, ...] | None"


@dataclass(frozen=True)
class SimpleType:
    """One of `SIMPLE_TYPES`."""

    name: str


@dataclass(frozen=True)
class OptionalType:
    """An item, or nothing."""

    item: Type


@dataclass(frozen=True)
class ListType:
    """Items of one type: any number, or else `size`. If `unique`, it is a set."""

    item: Type
    size: int | None = None
    unique: bool = False


@dataclass(frozen=True)
class StreamType:
    """Items that are pulled one at a time."""

    item: Type


@dataclass(frozen=True)
class VariantType:
    """A value of one of several types. `Module.variant` has its names."""

    items: tuple[Type, ...]


@dataclass(frozen=True)
class MapType:
    """Keys of one type with values of another."""

    key: Type
    value: Type


@dataclass(frozen=True)
class TupleType:
    """A fixed number of items, each of its own type."""

    items: tuple[Type, ...]


@dataclass(frozen=True)
class ResultsType:
    """A model's named results. `identifier` names the class that holds them."""

    fields: tuple[Field, ...]
    identifier: str = ""


@dataclass(frozen=True)
class FunctionType:
    """A function as a value. `params` is None for any PackedFunc.

    If it has a `name`, its parameters have `names`, and `Module.callback` has their identifiers.
    """

    params: tuple[Type, ...] | None
    result: Type
    name: str = ""
    names: tuple[str, ...] = ()


@dataclass(frozen=True)
class NamedType:
    """A reference to the declared type that `Module.declared` finds by `key`."""

    key: str
    mutable: bool = False
    passing: Passing | None = None


@dataclass(frozen=True)
class ArrayType:
    """An array. None stands for any dtype, rank, extent or device."""

    dtype: str | None = None
    shape: tuple[int | str | None, ...] | None = None
    writable: bool = False
    contiguous: bool = False
    device: str | None = "cpu"
    view: bool = False
    #: These two change what `contiguous` means.
    column_major: bool = False
    padded: bool = False


Type: TypeAlias = (
    SimpleType
    | OptionalType
    | ListType
    | StreamType
    | VariantType
    | MapType
    | TupleType
    | ResultsType
    | FunctionType
    | NamedType
    | ArrayType
)


@dataclass(frozen=True)
class Field:
    """A field of a record or of options, or one named result. Only an option has a default."""

    name: str
    type: Type
    doc: str = ""
    identifier: str = ""
    has_default: bool = False
    default: Json = None


def children(type_: Type) -> tuple[Type, ...]:
    """The types directly inside a type. A declared type's fields are not followed."""
    match type_:
        case OptionalType(item) | ListType(item) | StreamType(item):
            return (item,)
        case MapType(key, value):
            return (key, value)
        case TupleType(items) | VariantType(items):
            return items
        case ResultsType(fields):
            return tuple(field.type for field in fields)
        case FunctionType(params, result):
            return (*(params or ()), result)
        case SimpleType() | NamedType() | ArrayType():
            return ()


def walk(type_: Type) -> Iterator[Type]:
    """A type, and then every type inside it."""
    yield type_
    for child in children(type_):
        yield from walk(child)
