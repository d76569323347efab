"""Decides whether a derived class's member may share the name of an inherited one."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

from ..signature import description as d
from ..signature.hierarchy import Hierarchy, bare, same_parameters
from .overloads import are_rivals

_GETTERS: dict[d.Role, d.Role] = {"setter": "getter", "static_setter": "static_getter"}


def member_of(function: d.Function) -> tuple[str, d.Role]:
    """What is equal for a member's overloads and accessors, in its class and in derived ones."""
    return function.short_name, _GETTERS.get(function.role, function.role)


def by_member(functions: Sequence[d.Function]) -> dict[tuple[str, d.Role], list[d.Function]]:
    """Functions in order, grouped by `member_of`."""
    groups: dict[tuple[str, d.Role], list[d.Function]] = {}
    for function in functions:
        groups.setdefault(member_of(function), []).append(function)
    return groups


def may_share(
    hierarchy: Hierarchy, own: Sequence[d.Function], inherited: Sequence[d.Function]
) -> bool:
    """Whether each of `own` overrides or overloads `inherited` as every language allows."""

    def agree(mine: d.Function, theirs: d.Function) -> bool:
        if mine.role != theirs.role:
            return bare(_value(mine)) == bare(_value(theirs))
        if same_parameters(mine, theirs):
            return _passes_for(hierarchy, mine.result, theirs.result)
        return mine.role not in _GETTERS and not are_rivals(mine, theirs)

    return all(itertools.starmap(agree, itertools.product(own, inherited)))


def _value(accessor: d.Function) -> d.Type:
    return accessor.params[-1].type if accessor.role in _GETTERS else accessor.result


def _passes_for(hierarchy: Hierarchy, mine: d.Type, theirs: d.Type) -> bool:
    if isinstance(mine, d.OptionalType) and isinstance(theirs, d.OptionalType):
        return _passes_for(hierarchy, mine.item, theirs.item)
    if isinstance(mine, d.NamedType) and isinstance(theirs, d.NamedType):
        return hierarchy.is_a(mine.key, theirs.key)
    return bare(mine) == bare(theirs)
