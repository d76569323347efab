"""Which names a draft takes."""

from __future__ import annotations

from collections.abc import Sequence
from fnmatch import fnmatchcase

from ..support.errors import UserError


class Selection:
    """Patterns such as `Index*::search`, for names with or without the drafted namespace."""

    def __init__(self, namespace: str, only: Sequence[str], skip: Sequence[str]) -> None:
        self._prefix = f"{namespace}::"
        self._only, self._skip = only, skip
        self._unused = dict.fromkeys([*only, *skip])

    def takes(self, name: str) -> bool:
        """Whether a qualified name is wanted, for itself or for something inside it."""
        parts = self._parts(name)

        def agrees(pattern: str) -> bool:
            return all(map(fnmatchcase, parts, self._parts(pattern)))

        whole = [
            each for each in (*self._only, *self._skip) if len(self._parts(each)) <= len(parts)
        ]
        matched = list(filter(agrees, whole))
        for pattern in matched:
            self._unused.pop(pattern, None)
        is_skipped = any(each in self._skip for each in matched)
        return not is_skipped and (not self._only or any(map(agrees, self._only)))

    def require_used(self) -> None:
        """Refuses a pattern that no name has matched."""
        for pattern in self._unused:
            raise UserError(f"the headers declare nothing that is called {pattern!r}")

    def _parts(self, name: str) -> list[str]:
        return name.removeprefix("::").removeprefix(self._prefix).split("::")
