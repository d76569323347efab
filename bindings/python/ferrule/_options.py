"""Options: frozen dataclasses that hold only what their maker set, and read the rest from C++."""

from __future__ import annotations

import copy
import dataclasses
import json
from collections.abc import Mapping
from typing import Any

from . import _builtins, _native
from ._registry import mark

#: Each type's defaults, by identifier. They may hold native arrays.
_defaults: dict[type, dict[str, object]] = {}
_builtins.cache_clearers.append(_defaults.clear)


class _Default:
    """An option that its instance does not have. A default that only C++ knows reads as `...`."""

    def __init__(self, cls: type, type_: int, style: int, name: str) -> None:
        self._cls, self._type, self._style, self._name = cls, type_, style, name

    def __get__(self, instance: object, owner: type | None = None) -> object:
        if instance is None:
            return self
        value = self._read()
        if isinstance(value, list | dict | set) or dataclasses.is_dataclass(value):
            # A change to it must count, and for this instance alone.
            return vars(instance).setdefault(self._name, copy.deepcopy(value))
        return value

    def __repr__(self) -> str:
        return repr(self._read())

    def _read(self) -> object:
        if (known := _defaults.get(self._cls)) is None:
            declared, module = _builtins.call("type", self._type)
            cast = _native.lookup("ferrule.cast")
            _native.add_style(cast, self._style)
            filled = cast({}, json.dumps({"kind": "named", "key": declared["key"]}), module)
            known = _defaults[self._cls] = vars(filled)
        return known.get(self._name, ...)


def define(cls: Any, type_: int, names: Mapping[str, str], style: int) -> None:
    """Completes a class that has only annotations. `names` has each one's declared name."""
    identifiers = {declared: name for name, declared in names.items()}
    defaults = {name: _Default(cls, type_, style, name) for name in names}

    def forget_unset(self: object) -> None:
        values = vars(self)
        for name, default in defaults.items():
            if values[name] is default or values[name] is ...:
                del values[name]

    def given(self: object) -> dict[str, object]:
        return {names[name]: value for name, value in vars(self).copy().items() if name in names}

    def receive(values: dict[str, object]) -> object:
        options = object.__new__(cls)
        vars(options).update((identifiers[k], v) for k, v in values.items() if k in identifiers)
        return options

    for name, default in defaults.items():
        setattr(cls, name, default)
    cls.__post_init__, cls._ferrule_given = forget_unset, given
    cls._ferrule_receive = staticmethod(receive)
    doc = cls.__doc__
    # A dataclass without a doc would show its defaults in one, before they can be read.
    cls.__doc__ = cls.__name__
    dataclasses.dataclass(frozen=True, kw_only=True)(cls)
    cls.__doc__ = doc
    mark(cls, type_)
