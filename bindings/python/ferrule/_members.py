"""Python's own forms of a native class's members, for generated and dynamic classes alike."""

from __future__ import annotations

from abc import ABCMeta

from . import _native
from ._instance import Instance

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any, TypeAlias

    _Function: TypeAlias = Callable[..., Any]

_ARITHMETIC = ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "matmul")
_OPERATORS = (
    *(f"__{side}{name}__" for name in _ARITHMETIC for side in ("", "r")),
    *(f"__{name}__" for name in ("eq", "ne", "lt", "le", "gt", "ge")),
)


class StaticProperty:
    """A constant or a property of a class itself, which its instances have too."""

    def __init__(self, name: str, get: _Function | None, set_: _Function | None, doc: str) -> None:
        self._name, self._get, self._set, self.__doc__ = name, get, set_, doc

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        if self._get is None:
            raise AttributeError(f"{self._name} cannot be read")
        return self._get()

    def __set__(self, instance: object, value: object) -> None:
        if self._set is None:
            raise AttributeError(f"{self._name} cannot be set")
        self._set(value)


class StaticProperties(ABCMeta):
    """The metaclass of a class with static properties, which assignment would otherwise replace."""

    def __setattr__(cls, name: str, value: object) -> None:
        member = find_member(cls.__mro__, name)
        if isinstance(member, StaticProperty) and not isinstance(value, StaticProperty):
            member.__set__(cls, value)
        else:
            super().__setattr__(name, value)


def find_member(classes: Iterable[type], name: str) -> Any:
    """What the first of the classes to define a name has under it, unbound, or None."""
    return next((vars(each)[name] for each in classes if name in vars(each)), None)


def virtual_name(member: object) -> str | None:
    """The declared name of a method that a subclass may override."""
    return getattr(member, "_ferrule_virtual", None)


def asynchronous(function: _Function, name: str, style: int) -> _Function:
    """The async form of a function or a method, under the qualified name `name`."""

    def start(*args: object, **kwargs: object) -> object:
        from . import _async

        return _async.start(function, args, kwargs, style)

    _like(function, start)
    vars(start)["_ferrule_virtual"] = None
    start.__name__, start.__qualname__ = name.rpartition(".")[2], name
    return start


def settle(cls: type, names: Iterable[str], extending: Iterable[str]) -> None:
    """Turns the members `names`, as the module gave them to a class, into what Python expects.

    The methods in `extending` hide some of a base's overloads, or its way past an override.
    """
    members = {name: vars(cls)[name] for name in names}
    for name in extending:
        members[name] = _extend(members[name], cls, name)
    for name in members.keys() & _OPERATORS:
        members[name] = _operator(members[name])
    if items := members.get("__iter__"):
        members["__iter__"] = _like(items, lambda self: iter(items(self)))
    if copy := members.get("__copy__"):
        members["__copy__"] = _like(copy, lambda self: _copy(self, copy, None))
        if "__deepcopy__" not in vars(cls):
            members["__deepcopy__"] = lambda self, memo: _copy(self, copy, memo)
    for name, member in members.items():
        type.__setattr__(cls, name, member)


def disinherit(cls: type) -> None:
    """Hides what would make a mere base object for a derived class."""
    for name, none in ("__init__", Instance.__init__), ("__copy__", None), ("__deepcopy__", None):
        if name not in vars(cls):
            type.__setattr__(cls, name, none)


def invert_flags(flags: Any) -> object:
    """The `~` of flags. Python's own also sets the bits between them, which C++ refuses."""
    known = 0
    for member in type(flags).__members__.values():
        known |= member.value
    return type(flags)(known & ~flags.value)


def _copy(wrapper: _native.Handle, copy: _Function, memo: dict[int, object] | None) -> object:
    from ._copying import complete_copy

    return complete_copy(wrapper, copy(wrapper), memo)


def _operator(member: _Function) -> _Function:
    """Leaves an operand of another type to that type, or to Python's default."""

    def method(self: object, /, *args: object, **kwargs: object) -> object:
        try:
            return member(self, *args, **kwargs)
        except TypeError as error:
            if not _is_refusal(error):
                raise
        return NotImplemented

    return _like(member, method)


def _extend(own: _Function, cls: type, name: str) -> _Function:
    inherited = find_member(cls.__mro__[1:], name)
    passes_overrides = virtual_name(inherited) and not virtual_name(own)

    def method(self: object, /, *args: object, **kwargs: object) -> object:
        is_super_call = passes_overrides and find_member(type(self).__mro__, name) is not method
        first, second = (inherited, own) if is_super_call else (own, inherited)
        try:
            return first(self, *args, **kwargs)
        except TypeError as error:
            if not _is_refusal(error):
                raise
            return second(self, *args, **kwargs)

    _like(own, method)
    vars(method)["_ferrule_virtual"] = virtual_name(own) or virtual_name(inherited)
    return method


def _is_refusal(error: TypeError) -> bool:
    """Whether a member refused its arguments and never ran. The message starts with its name."""
    head = str(error).partition(": ")[0]
    from_callback = error.__traceback__ is not None and error.__traceback__.tb_next is not None
    return "." in head and " " not in head and not from_callback


def _like(member: Any, method: _Function) -> _Function:
    """As functools.wraps, which is slow to import."""
    for name in ("__module__", "__name__", "__qualname__", "__doc__"):
        setattr(method, name, getattr(member, name))
    wrapped = getattr(member, "__func__", member)
    vars(method).update(__wrapped__=wrapped, _ferrule_virtual=virtual_name(member))
    return method
