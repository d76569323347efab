"""What a Java class file has room for."""

from __future__ import annotations

from collections.abc import Iterable

from ...support.errors import UserError

# A method has this many slots for its parameters and `this`. A long or a double takes two.
_SLOTS = 255


def check_limit(name: str, count: int, most: int, what: str) -> None:
    """Refuses too many of something."""
    if count > most:
        raise UserError(
            f"{name!r} has {count:,} {what}, and a Java class file has room for {most:,}. "
            "Split it, or leave Java out with --lang."
        )


def check_slots(name: str, java_types: Iterable[str]) -> None:
    """Refuses too many parameters."""
    if sum(2 if each in ("long", "double") else 1 for each in java_types) >= _SLOTS:
        raise UserError(f"{name!r} has more parameters or fields than a Java method can take")
