"""The one naming pass: every identifier, by any language's convention.

No identifier starts with an underscore or holds a `$`, which leaves those to generated code.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Container, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from ..signature import description as d
from ..signature.hierarchy import Hierarchy, bare
from ..support.errors import UserError
from .conventions import Convention, type_case
from .members import by_member, may_share, member_of
from .variants import alternative_names, variant_name

_Entry = TypeVar("_Entry", d.Field, d.Parameter, d.EnumValue)


def name_module(module: d.Module, convention: Convention, class_name: str) -> d.Module:
    """A description with each `identifier` filled in for one language.

    The modules that it requires must have theirs already.
    """
    return _Namer(module, convention, class_name).named_module()


class _Scope:
    """Identifiers that must differ from each other."""

    def __init__(
        self, convention: Convention, where: str, *, renumber: bool = False, fold: bool = False
    ) -> None:
        self._convention = convention
        self._where = where
        self._renumber = renumber
        self._fold = fold
        self._owners: dict[str, str] = {}

    def claim(
        self,
        name: str,
        case: Callable[[str], str],
        reserved: frozenset[str],
        stand_in: str,
        avoided: Container[str] = (),
    ) -> str:
        """Gives `name` its identifier. `stand_in` goes before one that has no leading letter."""
        stem = case(name)
        if not stem[:1].isalpha():
            stem = case(f"{stand_in}_{name}".rstrip("_"))
        is_keyword = stem in self._convention.keywords
        identifier = self._convention.escape.format(stem) if is_keyword else stem
        # The first escape may give the name of the member's own type, which was escaped alike.
        while identifier in reserved or identifier in avoided:
            identifier += "_"
        number = 1
        while self._renumber and self._key(identifier) in self._owners:
            number += 1
            identifier = f"{stem}_{number}"
        return self.hold(identifier, repr(name))

    def hold(self, identifier: str, owner: str) -> str:
        """Takes an identifier as it is."""
        if (key := self._key(identifier)) in self._owners:
            raise UserError(
                f"{self._owners[key]} and {owner} in {self._where} would both be {identifier!r} "
                f"in {self._convention.title}. Rename one of them."
            )
        self._owners[key] = owner
        return identifier

    def __contains__(self, identifier: object) -> bool:
        return self._key(str(identifier)) in self._owners

    def _key(self, identifier: str) -> str:
        return identifier.casefold() if self._fold else identifier


class _Namer:
    """Fills in a description's identifiers for one language."""

    def __init__(self, module: d.Module, convention: Convention, class_name: str) -> None:
        self._module = module
        self._rules = convention
        self._class_name = class_name
        where = f"the module {module.name!r}"
        # A type may get a file of its own, and some file systems ignore case.
        self._types = _Scope(convention, where, fold=not convention.types_beside_functions)
        if module.is_model or not convention.types_beside_functions:
            self._types.hold(class_name, "the module's own class (see --class-name)")
        beside = convention.types_beside_functions
        self._functions = self._types if beside else _Scope(convention, where)
        self._hierarchy = Hierarchy(module)
        #: The members that have been named, by their classes' keys.
        self._members: dict[str | None, list[d.Function]] = {}
        for function in (each for other in module.requires for each in other.functions):
            self._members.setdefault(function.owner, []).append(function)

    def named_module(self) -> d.Module:
        module, rules = self._module, self._rules
        types = tuple(map(self._declare, module.types))
        reserved = rules.reserved_types
        exceptions = tuple(
            replace(each, identifier=self._types.claim(each.name, type_case, reserved, "type"))
            for each in module.exceptions
        )
        functions = list(map(self._function, module.functions))
        places: dict[str | None, list[int]] = {}
        for place, function in enumerate(functions):
            places.setdefault(function.owner, []).append(place)
        for owner in (None, *(each for each in types if isinstance(each, d.Class))):
            own = places.get(owner.key if owner else None, [])
            group = [functions[place] for place in own]
            named = self._class_members(owner, group) if owner else self._free(group)
            for place, function in zip(own, named, strict=True):
                functions[place] = function
        named_module = replace(
            module, types=types, functions=tuple(functions), exceptions=exceptions
        )
        return replace(named_module, names=tuple(self._undeclared()))

    def _undeclared(self) -> Iterator[tuple[d.Type, d.Variant | d.Callback]]:
        module, rules = self._module, self._rules
        callbacks: dict[str, d.Callback] = {}
        variants: dict[object, d.Variant] = {}
        used = dict.fromkeys(module.used_types())
        for type_ in used:
            if not (isinstance(type_, d.FunctionType) and type_.name):
                continue
            if not (first := callbacks.get(type_.name)):
                identifier = self._types.claim(type_.name, type_case, rules.reserved_types, "type")
                params = list(map(d.Parameter, type_.names, type_.params or ()))
                reserved = rules.reserved_parameters
                named = self._entries(params, repr(type_.name), rules.parameter, reserved, "arg")
                first = callbacks[type_.name] = d.Callback(type_, identifier, named)
            if (bare(first.type), first.type.names) != (bare(type_), type_.names):
                raise UserError(f"two different callbacks are named {type_.name!r}")
            yield type_, first
        for type_ in (each for each in used if isinstance(each, d.VariantType)):
            if bare(type_) not in variants:
                name = variant_name(module, type_)
                identifier = self._types.claim(name, str, rules.reserved_types, "type", self._types)
                variants[bare(type_)] = d.Variant(
                    type_, identifier, alternative_names(module, type_)
                )
            yield type_, variants[bare(type_)]

    def _declare(self, declared: d.Declared) -> d.Declared:
        rules, where = self._rules, repr(declared.name)
        reserved = rules.reserved_types
        if isinstance(declared, d.Record | d.Options):
            reserved |= rules.reserved_records
        name = self._types.claim(declared.name, type_case, reserved, "type")
        match declared:
            case d.Enum():
                values = self._entries(
                    declared.values, where, rules.enum_value, rules.reserved_enum_values, "value"
                )
                return replace(declared, identifier=name, values=values)
            case d.Record() | d.Options():
                reserved = rules.reserved_fields | self._own(name)
                if isinstance(declared, d.Options):
                    reserved |= rules.reserved_options
                fields = self._entries(declared.fields, where, rules.field, reserved, "field")
                return replace(declared, identifier=name, fields=fields)
            case d.Class():
                return replace(declared, identifier=name)

    def _own(self, type_name: str) -> frozenset[str]:
        return frozenset([type_name] if self._rules.members_differ_from_type else [])

    def _entries(
        self,
        entries: Sequence[_Entry],
        where: str,
        case: Callable[[str], str],
        reserved: frozenset[str],
        stand_in: str,
    ) -> tuple[_Entry, ...]:
        # A model's user did not choose its names, so those are numbered instead of refused.
        scope = _Scope(self._rules, where, renumber=self._module.is_model)
        # A name that needs no change is never the one to get a number.
        order = sorted(enumerate(entries), key=lambda item: case(item[1].name) != item[1].name)
        claimed = {i: scope.claim(each.name, case, reserved, stand_in) for i, each in order}
        return tuple(replace(each, identifier=claimed[i]) for i, each in enumerate(entries))

    def _function(self, function: d.Function) -> d.Function:
        rules, is_model = self._rules, self._module.is_model
        params = self._entries(
            function.explicit_params,
            repr(function.name),
            rules.parameter,
            rules.reserved_parameters,
            "input" if is_model else "arg",
        )
        if function.has_self:
            params = (replace(function.params[0], identifier="self"), *params)
        result = function.result
        if isinstance(result, d.ResultsType):
            prefix = "" if is_model and function.name == "run" else type_case(function.name)
            name = self._types.hold(f"{prefix}Results", f"the results of {function.name!r}")
            reserved = rules.reserved_fields | rules.reserved_members | self._own(name)
            where = f"the results of {function.name!r}"
            fields = self._entries(result.fields, where, rules.field, reserved, "output")
            result = d.ResultsType(fields, name)
        base = function.base and replace(function.base, params=params, result=result)
        return replace(function, params=params, result=result, base=base)

    def _free(self, functions: Sequence[d.Function]) -> list[d.Function]:
        reserved = self._rules.reserved_functions | self._own(self._class_name)
        names = {
            slot: self._claim(self._functions, each, reserved)
            for slot, each in {self._slot(each): each for each in functions}.items()
        }
        named = [replace(each, identifier=names[self._slot(each)]) for each in functions]
        return self._with_async(self._functions, named, reserved, ())

    def _with_async(
        self,
        scope: _Scope,
        functions: Sequence[d.Function],
        reserved: frozenset[str],
        inherited: Sequence[d.Function],
    ) -> list[d.Function]:
        """An async form shares an inherited one's name where its plain form does."""
        names = {each.identifier: each.async_identifier for each in inherited if each.is_async}
        taken = {name for each in inherited for name in (each.identifier, each.async_identifier)}
        for each in functions:
            if each.is_async and each.identifier not in names:
                name = f"{each.short_name.strip('_')}_async"
                case = self._rules.function
                names[each.identifier] = scope.claim(name, case, reserved, "call", taken)
        return [
            replace(each, async_identifier=names[each.identifier]) if each.is_async else each
            for each in functions
        ]

    def _class_members(self, owner: d.Class, members: Sequence[d.Function]) -> list[d.Function]:
        """A member takes the inherited name that it overrides or overloads, and no other."""
        rules, scope = self._rules, _Scope(self._rules, repr(owner.name))
        unusable = self._own(owner.identifier)
        if owner.array:
            unusable |= rules.reserved_array_members
        bases = self._hierarchy.bases(owner)
        inherited = [each for base in bases for each in self._members.get(base.key, [])]
        taken = {
            name
            for each in inherited
            for name in (each.identifier, each.protocol_identifier, each.async_identifier)
        }
        taken.update(*(rules.companions.get(each.protocol_identifier, ()) for each in inherited))
        mine, theirs = by_member(members), by_member(inherited)
        slots = {self._slot(each): each for each in members if each.role != "constructor"}
        names: dict[tuple[str, d.Role], str] = {}
        # A protocol's plain name, such as `copy`, gives way to a member that the author called so.
        for slot, first in sorted(slots.items(), key=lambda item: bool(item[1].protocol)):
            member = member_of(first)
            name = self._inherited_name(first, mine[member], theirs.get(member, []))
            if name and name not in unusable:
                names[slot] = scope.hold(name, repr(first.short_name))
            else:
                avoided = taken | set(names.values()) if first.protocol else taken
                names[slot] = self._claim(scope, first, rules.reserved_members | unusable, avoided)
        named = [
            replace(each, identifier=names.get(self._slot(each), owner.identifier))
            for each in members
        ]
        visible = [*named, *inherited]
        named = [self._with_protocol(each, visible, unusable) for each in named]
        named = self._with_async(scope, named, rules.reserved_members | unusable, inherited)
        own = [each for each in named if each.role != "constructor"]
        self._members.setdefault(owner.key, []).extend(own)
        return named

    def _inherited_name(
        self, function: d.Function, own: Sequence[d.Function], namesakes: Sequence[d.Function]
    ) -> str | None:
        for candidate in (each for each in namesakes if self._slot(each) == self._slot(function)):
            sharers = [each for each in namesakes if each.identifier == candidate.identifier]
            if may_share(self._hierarchy, own, sharers):
                return candidate.identifier
        return None

    def _with_protocol(
        self, function: d.Function, others: Sequence[d.Function], unusable: frozenset[str]
    ) -> d.Function:
        name = self._rules.protocols.get(function.protocol)
        if not name or name in unusable:
            return function
        for other in others:
            if member_of(other) == member_of(function):
                # It could not share the plain name of this one, so neither can it share that.
                is_taken = (
                    other.protocol_identifier == name and other.identifier != function.identifier
                )
            else:
                is_taken = other.identifier in (name, *self._rules.companions.get(name, ()))
            if is_taken:
                return function
        return replace(function, protocol_identifier=name)

    def _slot(self, function: d.Function) -> tuple[str, d.Role]:
        """What is equal for the functions that get one identifier."""
        if self._spelling(function) == function.short_name:
            return member_of(function)
        return function.short_name, function.role

    def _spelling(self, function: d.Function) -> str:
        is_setter = function.role in ("setter", "static_setter")
        return self._rules.setter.format(function.short_name) if is_setter else function.short_name

    def _claim(
        self,
        scope: _Scope,
        function: d.Function,
        reserved: frozenset[str],
        avoided: Collection[str] = (),
    ) -> str:
        case = self._rules.constant if function.role == "constant" else self._rules.function
        return scope.claim(self._spelling(function), case, reserved, "call", avoided)
