"""What a class inherits, from its own module and from those that it requires."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeVar

from . import description as d

_Derived = TypeVar("_Derived", d.Class, d.ExceptionClass)


class Hierarchy:
    """Answers questions about one module's classes. Members are matched by their identifiers."""

    def __init__(self, module: d.Module) -> None:
        self._module = module
        self._members: dict[str | None, list[d.Function]] = {}
        for each in (module, *module.requires):
            for function in each.functions:
                self._members.setdefault(function.owner, []).append(function)

    def base(self, derived: _Derived) -> _Derived | None:
        """A type's base, unless that belongs to a module whose signature is not at hand."""
        base = self._module.definitions.get(derived.base or "")
        return base if isinstance(base, type(derived)) else None

    def bases(self, derived: _Derived) -> list[_Derived]:
        """A type's bases, nearest first."""
        found: list[_Derived] = []
        while (base := self.base(found[-1] if found else derived)) is not None:
            found.append(base)
        return found

    def is_a(self, key: str, base: str) -> bool:
        """Whether the class `key` is the class `base`, or derives from it."""
        found = self._module.definitions.get(key)
        parent = found.base if isinstance(found, d.Class | d.ExceptionClass) else None
        return key == base or (parent is not None and self.is_a(parent, base))

    def members(self, owner: d.Class) -> list[d.Function]:
        """The members that a class itself declares."""
        return self._members.get(owner.key, [])

    def inherited(self, owner: d.Class) -> list[d.Function]:
        """The members of a class's bases, nearest first, without their constructors."""
        members = (each for base in self.bases(owner) for each in self.members(base))
        return [each for each in members if each.role != "constructor"]

    def overridden(self, function: d.Function) -> d.Function | None:
        """The nearest inherited member that this one takes the place of."""
        return next((f for f in self._namesakes(function) if same_parameters(f, function)), None)

    def with_inherited(self, overloads: Sequence[d.Function]) -> tuple[d.Function, ...]:
        """A class's overload set, followed by the inherited overloads that it leaves in place."""
        found = list(overloads)
        for function in self._namesakes(overloads[0]):
            if not any(same_parameters(function, each) for each in found):
                found.append(function)
        return tuple(found)

    def virtual(self, function: d.Function) -> d.Function | None:
        """The method with a `dispatch` that this one is, or else the nearest that it overrides."""
        if function.dispatch:
            return function
        overridden = self.overridden(function)
        return self.virtual(overridden) if overridden else None

    def virtuals(self, owner: d.Class) -> list[d.Function]:
        """Each method that a subclass may override, as the nearest class declares it virtual."""
        found: list[d.Function] = []
        for function in (*self.members(owner), *self.inherited(owner)):
            if function.dispatch and not any(
                _same_name(function, each) and same_parameters(function, each) for each in found
            ):
                found.append(function)
        return found

    def _namesakes(self, function: d.Function) -> list[d.Function]:
        owner = self._module.definitions.get(function.owner or "")
        inherited = self.inherited(owner) if isinstance(owner, d.Class) else []
        return [each for each in inherited if _same_name(each, function)]


def same_parameters(first: d.Function, second: d.Function) -> bool:
    """Whether two members take the same types, however they take them."""

    def types(function: d.Function) -> list[object]:
        return [bare(each.type) for each in function.explicit_params]

    return types(first) == types(second)


def bare(type_: d.Type) -> object:
    """A type without what it says of extents, layout, ownership and change."""
    inner = tuple(map(bare, d.children(type_)))
    match type_:
        case d.SimpleType() | d.ResultsType():
            return type_
        case d.NamedType(key):
            return d.NamedType(key)
        case d.ArrayType(dtype, shape):
            return dtype, None if shape is None else len(shape), type_.writable, type_.device
        case d.FunctionType(params):
            return d.FunctionType, params is None, type_.name, inner
        case d.ListType(_, size, unique):
            return d.ListType, size, unique, inner
        case d.OptionalType() | d.StreamType() | d.VariantType() | d.MapType() | d.TupleType():
            return type(type_), inner


def _same_name(first: d.Function, second: d.Function) -> bool:
    return all(
        getattr(first, key) == getattr(second, key) for key in ("short_name", "role", "identifier")
    )
