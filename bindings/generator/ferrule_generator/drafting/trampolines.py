"""Lets other languages subclass a class, where every method that they must override can cross."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from ..signature import description as d
from . import cursors
from .cursors import Cursor, spell
from .cxx_types import borrows
from .entries import BREAK, Entry, Unbindable, bound, fill, literal
from .functions import declaration, parameter_names, passed

#: A C# delegate has no room for more.
_MOST_PARAMETERS = 16
_THROWING = ("NONE", "MS_ANY")

#: Methods by their `cursors.signature`.
Methods = Mapping[object, Entry]


def nearest_virtuals(scope: Cursor) -> dict[object, Cursor]:
    """Each virtual method that a class has, as the nearest class declares it."""
    found: dict[object, Cursor] = {}
    for each in cursors.lineage(scope):
        for method in cursors.children(each, "CXX_METHOD"):
            if method.is_virtual_method():
                found.setdefault(cursors.signature(method), method)
    return found


def overridable(
    own: Methods, members: Sequence[Entry], nearest: Mapping[object, Cursor]
) -> Methods:
    """Those of a class's own methods that a host may override. `members` are all that it has."""
    names = Counter(each.functions[0].short_name for each in bound(members) if each.functions)
    return {
        signature: entry
        for signature, entry in own.items()
        if signature in nearest
        and not entry.reason
        and _can_cross(nearest[signature])
        # An override is found by its name alone.
        and names[entry.functions[0].short_name] == 1
    }


def trampoline(
    scope: Cursor, name: str, methods: Methods, nearest: Mapping[object, Cursor]
) -> list[str]:
    """The class that passes `methods` on to a host."""
    for signature, method in nearest.items():
        if signature in methods and not _can_cross(method):
            raise Unbindable(f"it closes {method.spelling} to overriding.")
        if signature not in methods and method.is_pure_virtual_method():
            raise Unbindable(
                f"a host cannot override its pure method {method.spelling} as that stands. "
                "Write a trampoline that adapts it with find_override."
            )
    lines = [f"struct {name} : fr::Trampoline<{cursors.qualified(scope)}> {{"]
    lines.append("  using Trampoline::Trampoline;")
    for signature, entry in methods.items():
        lines += _override(nearest[signature], entry.functions[0].short_name)
    return [*lines, "};"]


def make_virtual(entry: Entry, method: Cursor) -> None:
    """Registers a method as one that a host may, or must, override."""
    dispatch: d.Dispatch = "abstract" if method.is_pure_virtual_method() else "virtual"
    function = entry.functions[0]
    base = replace(function, name=f"{function.name}.base", role="base")
    entry.call, entry.functions = (
        f"def_{dispatch}",
        [replace(function, dispatch=dispatch, base=base)],
    )


def _can_cross(method: Cursor) -> bool:
    return (
        method.access_specifier.name == "PUBLIC"
        and not cursors.is_final(method)
        and not borrows(method.result_type)
        and method.exception_specification_kind.name in _THROWING
        and method.type.get_ref_qualifier().name == "NONE"
        and len(cursors.parameters(method)) <= _MOST_PARAMETERS
    )


def _override(method: Cursor, registered: str) -> list[str]:
    params = cursors.parameters(method)
    names = parameter_names(params)
    is_renamed = registered != method.spelling
    macro = f"FERRULE_OVERRIDE{'_PURE' * method.is_pure_virtual_method()}{'_AS' * is_renamed}"
    arguments = [*[literal(registered)] * is_renamed, method.spelling, *map(passed, params, names)]
    declared = f",{BREAK}".join(map(declaration, params, names))
    const = " const" * method.is_const_method()
    head = f"  {spell(method.result_type)} {method.spelling}({declared}){const} override {{"
    return [*fill(head), *fill(f"    {macro}({f',{BREAK}'.join(arguments)});"), "  }"]
