"""The one naming pass: every identifier, by any language's convention.

No identifier starts with an underscore or holds a `$`, which leaves those to generated code.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from ..signature import description as d
from ..support.errors import UserError
from .conventions import Convention, type_case

_Entry = TypeVar("_Entry", d.Field, d.Parameter, d.EnumValue)


def name_module(module: d.Module, convention: Convention, class_name: str) -> d.Module:
    """A description with each `identifier` filled in for one language."""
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
        self, name: str, case: Callable[[str], str], reserved: frozenset[str], stand_in: str
    ) -> str:
        """Gives `name` its identifier. `stand_in` goes before one that has no leading letter."""
        stem = case(name)
        if not stem[:1].isalpha():
            stem = case(f"{stand_in}_{name}".rstrip("_"))
        if stem in self._convention.keywords:
            identifier = self._convention.escape.format(stem)
        else:
            identifier = f"{stem}_" if stem in reserved else stem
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
        functions = self._types if convention.types_beside_functions else _Scope(convention, where)
        self._scopes: dict[str | None, _Scope] = {None: functions}
        self._declared: dict[str, d.Declared] = {}
        self._identifiers: dict[tuple[str, d.Role], str] = {}

    def named_module(self) -> d.Module:
        self._declared = {each.key: self._declare(each) for each in self._module.types}
        return replace(
            self._module,
            types=tuple(self._declared.values()),
            functions=tuple(self._function(each) for each in self._module.functions),
        )

    def _declare(self, declared: d.Declared) -> d.Declared:
        rules, where = self._rules, repr(declared.name)
        reserved = rules.reserved_types
        if isinstance(declared, d.Record):
            reserved |= rules.reserved_records
        name = self._types.claim(declared.name, type_case, reserved, "type")
        match declared:
            case d.Enum():
                values = self._entries(
                    declared.values, where, rules.enum_value, rules.reserved_enum_values, "value"
                )
                return replace(declared, identifier=name, values=values)
            case d.Record():
                reserved = rules.reserved_fields | self._own(name)
                fields = self._entries(declared.fields, where, rules.field, reserved, "field")
                return replace(declared, identifier=name, fields=fields)
            case d.Class():
                self._scopes[declared.key] = _Scope(rules, where)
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
        return replace(
            function, identifier=self._function_name(function), params=params, result=result
        )

    def _function_name(self, function: d.Function) -> str:
        rules, name, role = self._rules, function.short_name, function.role
        owner = self._declared[function.owner] if function.owner else None
        if not isinstance(owner, d.Class):
            reserved = rules.reserved_functions | self._own(self._class_name)
        elif role == "constructor":
            return owner.identifier
        else:
            reserved = rules.reserved_members | self._own(owner.identifier)
            if owner.array:
                reserved |= rules.reserved_array_members
        if role == "setter":
            name = rules.setter.format(name)
            role = "getter" if name == function.short_name else role
        if (key := (function.name, role)) not in self._identifiers:
            scope = self._scopes[function.owner]
            self._identifiers[key] = scope.claim(name, rules.function, reserved, "call")
        return self._identifiers[key]
