"""The part of a copy or a pickle that is Python's: an object's own class and attributes."""

from __future__ import annotations

import copy
from types import MemberDescriptorType
from typing import Any, TypeVar

from . import _native

_Wrapper = TypeVar("_Wrapper", bound=_native.Handle)


def rewrap(cls: type[_Wrapper], wrapper: _native.Handle) -> _Wrapper:
    """A wrapper of the same native object, in a class whose `__init__` is not run."""
    twin = cls.__new__(cls)
    _native.share(wrapper, twin)
    return twin


def state_of(wrapper: Any) -> Any:
    """A wrapper's attributes, as `__reduce__` gives them."""
    if hasattr(wrapper, "__getstate__"):
        return wrapper.__getstate__()
    # Before Python 3.11, `object` has no such method.
    members = (member for cls in type(wrapper).__mro__ for member in vars(cls).values())
    names = (each.__name__ for each in members if isinstance(each, MemberDescriptorType))
    slots = {name: getattr(wrapper, name) for name in names if hasattr(wrapper, name)}
    attributes = getattr(wrapper, "__dict__", None) or None
    return (attributes, slots) if slots else attributes


def complete_copy(original: Any, twin: Any, memo: dict[int, object] | None) -> object:
    """Gives a native copy its original's class and attributes. With a `memo`, those are copied."""
    if type(twin) is not type(original):
        twin = rewrap(type(original), twin)
    state = state_of(original)
    if state is None:
        return twin
    if memo is not None:
        memo[id(original)] = twin
        state = copy.deepcopy(state, memo)
    if hasattr(twin, "__setstate__"):
        twin.__setstate__(state)
        return twin
    attributes, slots = state if isinstance(state, tuple) else (state, {})
    if attributes:
        vars(twin).update(attributes)
    for name, value in slots.items():
        setattr(twin, name, value)
    return twin
