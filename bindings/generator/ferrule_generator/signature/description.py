"""An immutable description of a module, which docs/internals/signature.md specifies.

A `name` is the signature's own text, and is what the runtime is asked for. An `identifier` is the
same name in one language, and is empty until `naming` fills it in.

As for a `Type`, a `match` over `Declared` names every kind and has no wildcard.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias, get_args

from .types import COMPLEXES as COMPLEXES
from .types import FLOATS as FLOATS
from .types import INTEGERS as INTEGERS
from .types import SIMPLE_TYPES as SIMPLE_TYPES
from .types import ArrayType as ArrayType
from .types import Field as Field
from .types import FunctionType as FunctionType
from .types import Json as Json
from .types import ListType as ListType
from .types import MapType as MapType
from .types import NamedType as NamedType
from .types import OptionalType as OptionalType
from .types import Passing as Passing
from .types import ResultsType as ResultsType
from .types import SimpleType as SimpleType
from .types import StreamType as StreamType
from .types import TupleType as TupleType
from .types import Type as Type
from .types import VariantType as VariantType
from .types import children as children
from .types import walk as walk

_NONE = SimpleType("none")

Role: TypeAlias = Literal[
    "function",
    "constant",
    "constructor",
    "method",
    "base",
    "static",
    "getter",
    "setter",
    "static_getter",
    "static_setter",
]
Lifetime: TypeAlias = Literal["borrowed", "stable", "keeps_self", "copy"]
Dispatch: TypeAlias = Literal["virtual", "abstract"]


@dataclass(frozen=True)
class Parameter:
    """A parameter. `default` has a meaning only if `has_default`."""

    name: str
    type: Type
    doc: str = ""
    has_default: bool = False
    default: Json = None
    identifier: str = ""
    kept: bool = False
    #: The resulting stream refers to it.
    streamed: bool = False
    #: Its strings are paths.
    path: bool = False

    @property
    def passing(self) -> Passing | None:
        """How the callee takes the instances in the argument, if not just for the call."""
        return _passing(self.type)


@dataclass(frozen=True)
class Function:
    """One overload of a function or member. A member's `name` is `Class.member`."""

    name: str
    doc: str = ""
    role: Role = "function"
    owner: str | None = None
    params: tuple[Parameter, ...] = ()
    result: Type = _NONE
    quick: bool = False
    prototype: str = ""
    identifier: str = ""
    lifetime: Lifetime | None = None
    dispatch: Dispatch | None = None
    #: The twin of a method with a `dispatch`, which `super` calls. No module lists it as a member.
    base: Function | None = None
    #: Its key in `protocols.PROTOCOLS`, if it stands for one.
    protocol: str = ""
    #: The language's own name for that protocol, unless another member has it.
    protocol_identifier: str = ""
    stoppable: bool = False
    #: Whether it has an async form too, and that form's name.
    is_async: bool = False
    async_identifier: str = ""

    @property
    def item(self) -> Type | None:
        """The type of each item, if the result is a stream."""
        return self.result.item if isinstance(self.result, StreamType) else None

    @property
    def has_self(self) -> bool:
        """Whether the first parameter is the instance."""
        return self.role in ("method", "base", "getter", "setter")

    @property
    def explicit_params(self) -> tuple[Parameter, ...]:
        """The parameters that a caller writes, which leaves out the instance."""
        return self.params[1:] if self.has_self else self.params

    @property
    def required(self) -> int:
        """How many of `explicit_params` a call by position must give."""
        params = self.explicit_params
        return max((i + 1 for i, param in enumerate(params) if not param.has_default), default=0)

    @property
    def short_name(self) -> str:
        """The name without its class."""
        return self.name.rpartition(".")[2] if self.owner else self.name


@dataclass(frozen=True)
class EnumValue:
    """One value of an enum."""

    name: str
    value: int
    doc: str = ""
    identifier: str = ""


@dataclass(frozen=True)
class Enum:
    """A declared enum. The values of `flags` are bits, which may be combined."""

    name: str
    key: str
    doc: str = ""
    values: tuple[EnumValue, ...] = ()
    identifier: str = ""
    flags: bool = False


@dataclass(frozen=True)
class Record:
    """A declared record."""

    name: str
    key: str
    doc: str = ""
    fields: tuple[Field, ...] = ()
    identifier: str = ""


@dataclass(frozen=True)
class Options:
    """Declared options: fields that cross by name, and that a caller may each leave out."""

    name: str
    key: str
    doc: str = ""
    fields: tuple[Field, ...] = ()
    identifier: str = ""


@dataclass(frozen=True)
class Class:
    """A declared class. It is an array class if it has an `array` to extend."""

    name: str
    key: str
    doc: str = ""
    thread_safe: bool = False
    external: bool = False
    layout: str = ""
    array: ArrayType | None = None
    identifier: str = ""
    #: The key of its base class.
    base: str | None = None
    abstract: bool = False
    subclassable: bool = False


@dataclass(frozen=True)
class ExceptionClass:
    """A class of exceptions, whose errors are of the kind `error`. No value has it as its type."""

    name: str
    key: str
    doc: str = ""
    error: str = "runtime"
    base: str | None = None
    identifier: str = ""


Declared: TypeAlias = Enum | Record | Options | Class


@dataclass(frozen=True)
class Variant:
    """The names of a variant's class, and of one class inside it for each alternative."""

    type: VariantType
    identifier: str
    alternatives: tuple[str, ...]


@dataclass(frozen=True)
class Callback:
    """The names of a function type that has a name, and of its parameters."""

    type: FunctionType
    identifier: str
    params: tuple[Parameter, ...]


@dataclass(frozen=True)
class Property:
    """A getter, a setter or both, under one name."""

    getter: Function | None
    setter: Function | None


@dataclass(frozen=True)
class Module:
    """A module's whole signature, in its own order, except that bases precede what derives."""

    name: str
    doc: str = ""
    metadata: tuple[tuple[str, str], ...] = ()
    types: tuple[Declared, ...] = ()
    functions: tuple[Function, ...] = ()
    exceptions: tuple[ExceptionClass, ...] = ()
    #: The other modules whose signatures are at hand, for their classes that are external here.
    requires: tuple[Module, ...] = ()
    #: What `naming` makes up for types that have no declaration. Several may share one entry.
    names: tuple[tuple[Type, Variant | Callback], ...] = ()

    @cached_property
    def definitions(self) -> Mapping[str, Declared | ExceptionClass]:
        """What this module and those that it requires define, by key."""
        modules = (*self.requires, self)
        return {each.key: each for m in modules for each in (*m.own_types, *m.exceptions)}

    @cached_property
    def _declared(self) -> Mapping[str, Declared]:
        return {each.key: each for module in (*self.requires, self) for each in module.types}

    @property
    def is_model(self) -> bool:
        """Whether this is a model, with a `run` that gives named results."""
        return ("kind", "model") in self.metadata

    @property
    def enums(self) -> tuple[Enum, ...]:
        """The declared enums."""
        return tuple(each for each in self.types if isinstance(each, Enum))

    @property
    def records(self) -> tuple[Record, ...]:
        """The declared records."""
        return tuple(each for each in self.types if isinstance(each, Record))

    @property
    def options(self) -> tuple[Options, ...]:
        """The declared options."""
        return tuple(each for each in self.types if isinstance(each, Options))

    @property
    def variants(self) -> tuple[Variant, ...]:
        """The variants that need a class, each once."""
        return tuple(dict.fromkeys(each for _, each in self.names if isinstance(each, Variant)))

    @property
    def callbacks(self) -> tuple[Callback, ...]:
        """The function types that have a name, each once."""
        return tuple(dict.fromkeys(each for _, each in self.names if isinstance(each, Callback)))

    @cached_property
    def _names(self) -> Mapping[Type, Variant | Callback]:
        return {type_: each for module in (*self.requires, self) for type_, each in module.names}

    def variant(self, type_: VariantType) -> Variant:
        """A variant's names."""
        found = self._names[type_]
        assert isinstance(found, Variant)
        return found

    def callback(self, type_: FunctionType) -> Callback | None:
        """A function type's names, if it has any."""
        found = self._names.get(type_)
        return found if isinstance(found, Callback) else None

    @property
    def classes(self) -> tuple[Class, ...]:
        """The declared classes and array classes, external ones included."""
        return tuple(each for each in self.types if isinstance(each, Class))

    @property
    def own_types(self) -> tuple[Declared, ...]:
        """The types that a wrapper defines: enums, records, options, and then its own classes."""
        own = (each for each in self.types if not (isinstance(each, Class) and each.external))
        return tuple(sorted(own, key=lambda each: get_args(Declared).index(type(each))))

    def declared(self, key: str) -> Declared:
        """The type declared under `key`, here or else in a required module."""
        return self._declared[key]

    def overload_sets(self) -> dict[tuple[str, Role], list[Function]]:
        """Every function and member, in sets that share a name and a role."""
        sets: dict[tuple[str, Role], list[Function]] = {}
        for function in self.functions:
            sets.setdefault((function.name, function.role), []).append(function)
        return sets

    def overloads(
        self, role: Role = "function", owner: Class | None = None
    ) -> tuple[tuple[Function, ...], ...]:
        """The module's functions, or a class's members of one role, in sets that share a name."""
        sets: dict[str, list[Function]] = {}
        for function in self.functions:
            if function.role == role and function.owner == (owner.key if owner else None):
                sets.setdefault(function.name, []).append(function)
        return tuple(tuple(each) for each in sets.values())

    def constants(self, owner: Class | None = None) -> tuple[Function, ...]:
        """The module's constants, or a class's."""
        return tuple(each[0] for each in self.overloads("constant", owner))

    def properties(self, owner: Class, *, static: bool = False) -> tuple[Property, ...]:
        """The properties of a class's instances, or of the class itself."""
        roles: tuple[Role, Role]
        roles = ("static_getter", "static_setter") if static else ("getter", "setter")
        getters, setters = (
            {each[0].name: each[0] for each in self.overloads(role, owner)} for role in roles
        )
        return tuple(Property(getters.get(name), setters.get(name)) for name in getters | setters)

    def used_types(self) -> Iterator[Type]:
        """Every type that a record or function mentions, at any depth, with repeats."""
        for declared in self.types:
            match declared:
                case Record() | Options():
                    for field in declared.fields:
                        yield from walk(field.type)
                case Enum() | Class():
                    pass
        for function in self.functions:
            for param in function.params:
                yield from walk(param.type)
            yield from walk(function.result)


def _passing(type_: Type) -> Passing | None:
    if isinstance(type_, NamedType):
        return type_.passing
    inner = () if isinstance(type_, FunctionType | StreamType) else children(type_)
    return next(filter(None, map(_passing, inner)), None)
