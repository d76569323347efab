"""Reads a shared library for any target without loading it."""

from __future__ import annotations

from ...support.errors import UserError
from . import elf
from .binary import ENTRY, Binary

__all__ = ["ENTRY", "Binary", "read"]


def read(data: bytes, name: object = "a library") -> Binary:
    """Reads a library, and refuses one that is damaged or for no target. `name` is for errors."""
    # The other two formats need LIEF, which is slow to import and comes with the extra.
    try:
        if data.startswith(b"\x7fELF"):
            return elf.read(data)
        if data.startswith(b"MZ"):
            from . import pe

            return pe.read(data)
        if data.startswith((b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")):
            from . import mach_o

            return mach_o.read(data)
    except UserError as error:
        raise UserError(f"{name} {error}") from None
    raise UserError(f"{name} is not a shared library")
