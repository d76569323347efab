"""Python's subclasses of native classes, whose overrides C++ calls."""

from __future__ import annotations

from . import _builtins, _native
from ._members import find_member, virtual_name
from ._registry import own_type

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

#: Weak references to the classes that have noted a native subclass.
_noted: set[Any] = set()


def find_subclass(cls: type) -> _native.Handle | None:
    """What to attach a class's new objects to, if anything. It refuses an abstract class."""
    natives = [each for each in cls.__mro__ if own_type(each)]
    if not natives:
        return None
    type_, subclass = own_type(natives[0]), None
    declared = _native.declaration(type_)
    if cls is natives[0]:
        if declared.get("abstract"):
            raise TypeError(f"{cls.__name__} is abstract: derive from it and override its methods")
    elif (overrides := _find_overrides(cls, natives)) or declared.get("subclassable"):
        from weakref import ref

        subclass = _native.subclass(type_, overrides)
        _noted.add(ref(cls, _noted.discard))
    type.__setattr__(cls, "_ferrule_subclass", (cls, subclass))
    return subclass


def _find_overrides(cls: type, natives: list[type]) -> dict[str, tuple[str, int]]:
    """The attribute that overrides each virtual method, and its style, by its declared name."""
    return {
        declared: (name, vars(native)["_ferrule_style"])
        for native in natives
        for name, member in vars(native).copy().items()
        if (declared := virtual_name(member))
        and find_member(cls.__mro__, name) is not find_member(natives, name)
    }


def _forget() -> None:
    for reference in _noted.copy():
        _noted.discard(reference)
        if (cls := reference()) is not None:
            type.__setattr__(cls, "_ferrule_subclass", None)


_builtins.cache_clearers.append(_forget)
