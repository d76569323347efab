"""A package's version."""

from __future__ import annotations

import re
from dataclasses import dataclass

from .errors import UserError

_STAGES = {"a": "alpha", "alpha": "alpha", "b": "beta", "beta": "beta", "rc": "rc"}
_PATTERN = re.compile(
    r"([0-9]{1,9}(?:\.[0-9]{1,9}){0,2})(?:[-.]?(a|alpha|b|beta|rc)[-.]?([0-9]{1,9}))?"
)


@dataclass(frozen=True)
class Version:
    """Three numbers, and perhaps a pre-release, which every package manager orders alike."""

    release: tuple[int, ...] = (0, 1, 0)
    pre_release: tuple[str, int] | None = None

    @classmethod
    def parse(cls, text: str) -> Version:
        """Reads `1.2.3`, `1.2`, `1.2.3-rc.1` or `1.2.3rc1`."""
        match = _PATTERN.fullmatch(text)
        if not match:
            raise UserError(
                f"{text!r} is not a version that every package manager accepts: "
                "write it like 1.2.3, 1.2.3-alpha.1, 1.2.3-beta.1 or 1.2.3-rc.1"
            )
        numbers = (*map(int, match[1].split(".")), 0, 0)[:3]
        return cls(numbers, (_STAGES[match[2]], int(match[3])) if match[2] else None)

    def __str__(self) -> str:
        """The spelling of semantic versioning."""
        suffix = "-{}.{}".format(*self.pre_release) if self.pre_release else ""
        return ".".join(map(str, self.release)) + suffix

    @property
    def sort_key(self) -> tuple[object, ...]:
        """Orders versions, with a pre-release before its release."""
        return (self.release, self.pre_release is None, self.pre_release)
