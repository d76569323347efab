"""Finds the entries that a language, or the runtime, refuses."""

from __future__ import annotations

import bisect
from collections.abc import Callable, Iterator, Sequence

from ..languages import LANGUAGES, name_packages
from ..signature import description as d
from ..support.errors import UserError
from .entries import Entry, bound

#: Raises a UserError for entries that cannot stand together.
Check = Callable[[Sequence[Entry]], object]


def require_wrappers(module: d.Module) -> None:
    """Refuses a module that some language has no wrapper for."""
    for name, package in name_packages(module).items():
        LANGUAGES[name].generate(package)


def types_of(entries: Sequence[Entry]) -> list[Entry]:
    """The bound types, each after those that it needs."""
    return sorted(
        (each for each in bound(entries) if each.type), key=lambda each: not each.is_class
    )


def scopes_of(entries: Sequence[Entry]) -> Iterator[tuple[Entry | None, list[Entry]]]:
    """The bound functions, constants and fields: the module's own, and then each class's."""
    yield None, [each for each in bound(entries) if not each.type]
    yield from ((each, bound(each.members)) for each in bound(entries) if each.is_class)


def refusals(entries: Sequence[Entry], check: Check) -> Iterator[tuple[Entry, str]]:
    """Each entry that cannot stand beside the accepted ones before it, with the reason."""
    rest = list(entries)

    def problem(count: int) -> str:
        try:
            check(rest[:count])
        except UserError as error:
            return str(error)
        return ""

    accepted = 0
    while rest[accepted:] and problem(len(rest)):
        places = range(len(rest))
        accepted = bisect.bisect_left(places, True, accepted, key=lambda i: bool(problem(i + 1)))
        reason = problem(accepted + 1)
        yield rest.pop(accepted), reason


def refused_by_languages(name: str, entries: Sequence[Entry]) -> dict[str, str]:
    """Reasons by keys. A refused type ends the search, since what uses it must be planned again."""
    types = types_of(entries)
    for entry, reason in refusals(types, lambda some: require_wrappers(_module(name, some, []))):
        return {entry.key: reason}
    refused: dict[str, str] = {}
    by_key = {each.type.key: each for each in types if each.type}
    visible: dict[str | None, list[Entry]] = {}
    for owner, members in scopes_of(entries):
        base = owner.type.base if owner and isinstance(owner.type, d.Class) else None
        inherited = visible[base] if base else []
        # Free functions share a scope with all types, but a class is checked faster with its own.
        needed = _needed(by_key, [owner, *inherited, *members]) if owner else types
        # Naming alone finds most faults, and is quick.
        for stage in (name_packages, require_wrappers):

            def check(some: Sequence[Entry]) -> object:
                return stage(_module(name, needed, [*inherited, *some]))  # noqa: B023

            members.sort(key=_preference)
            refused |= {entry.key: reason for entry, reason in refusals(members, check)}
            members[:] = [each for each in members if each.key not in refused]
        visible[owner.key if owner else None] = [*inherited, *members]
    return refused


def _preference(entry: Entry) -> tuple[object, ...]:
    """Of overloads that cannot be told apart, the widest stays, and then the const one."""
    params = entry.functions[0].explicit_params
    names = [each.type.name for each in params if isinstance(each.type, d.SimpleType)]
    narrow = sum(
        name in d.INTEGERS | d.FLOATS and name not in ("int64", "float64") for name in names
    )
    return narrow, not entry.arguments[1:] or not entry.arguments[1].startswith("[](const ")


def _needed(types: dict[str, Entry], entries: Sequence[Entry]) -> list[Entry]:
    pending = [key for each in entries for key in _keys_in(each)]
    found = set()
    while pending:
        if (key := pending.pop()) not in found:
            found.add(key)
            pending += _keys_in(types[key])
    return [entry for key, entry in types.items() if key in found]


def _keys_in(entry: Entry) -> Iterator[str]:
    declared = entry.type
    used = [
        type_ for each in entry.functions for type_ in (each.result, *(p.type for p in each.params))
    ]
    if isinstance(declared, d.Class):
        yield from filter(None, (declared.key, declared.base))
    elif isinstance(declared, d.Record | d.Options):
        used += [each.type for each in declared.fields]
    yield from (
        each.key for type_ in used for each in d.walk(type_) if isinstance(each, d.NamedType)
    )


def _module(name: str, types: Sequence[Entry], members: Sequence[Entry]) -> d.Module:
    described = [each.type for each in types if each.type]
    return d.Module(
        name,
        types=tuple(each for each in described if not isinstance(each, d.ExceptionClass)),
        functions=tuple(function for each in members for function in each.functions),
        exceptions=tuple(each for each in described if isinstance(each, d.ExceptionClass)),
    )
