"""Reads a shared library for any target without loading it."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from typing import Protocol, TypeVar

from ...support.errors import UserError
from ..targets import Target
from . import elf
from .binary import ENTRY, PRIVATE, Binary, Symbols

__all__ = ["ENTRY", "PRIVATE", "Binary", "Symbols", "read", "require_reader", "symbols"]

_T = TypeVar("_T")


class _Format(Protocol):
    def read(self, data: bytes) -> Binary: ...

    def symbols(self, data: bytes) -> Symbols: ...


def read(data: bytes, name: object = "a library") -> Binary:
    """Reads a library, and refuses one that is damaged or for no target. `name` is for errors."""
    return _reading(data, name, lambda reader: reader.read(data))


def symbols(data: bytes, name: object = "a library") -> Symbols:
    """Reads a library's symbols, which takes seconds for a large one."""
    return _reading(data, name, lambda reader: reader.symbols(data))


def require_reader(target: Target) -> None:
    """Fails now if a library for this target could not be read later."""
    if target.system != "linux":
        importlib.import_module("lief")


def _reading(data: bytes, name: object, action: Callable[[_Format], _T]) -> _T:
    # The other two formats need LIEF, which is slow to import and comes with the extra.
    try:
        if data.startswith(b"\x7fELF"):
            return action(elf)
        if data.startswith(b"MZ"):
            from . import pe

            return action(pe)
        if data.startswith((b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")):
            from . import mach_o

            return action(mach_o)
    except UserError as error:
        raise UserError(f"{name} {error}") from None
    raise UserError(f"{name} is not a shared library")
