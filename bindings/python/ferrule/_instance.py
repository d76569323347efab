"""The base of native classes."""

from __future__ import annotations

from . import _native


class Instance(_native.Object):
    """An instance of a module's class. It is freed when closed or collected.

    Open wrappers of one object are equal and hash alike, unless the class has its own `__eq__`.
    """

    __slots__ = ()

    def __init__(self, *args: object, **kwargs: object) -> None:
        raise TypeError(f"{type(self).__name__} has no constructor")
