"""Which files of a tree a source may include, so that a change to any other does not rebuild it."""

from __future__ import annotations

import functools
import os
import re
from pathlib import PurePosixPath

from ..support.files import Files

_DIRECTIVE = re.compile(
    rb'(?:^[ \t]*#[ \t]*include(?:_next)?\b|__has_include[ \t]*\()[ \t]*(?:["<]([^">\n]+))?',
    re.MULTILINE,
)


def named_in(source: bytes) -> list[str]:
    """The names that a source may include. One that a macro gives is empty."""
    return [os.fsdecode(name) for name in _DIRECTIVE.findall(source)]


class Includes:
    """Errs only towards more: it ignores conditions, and lets a name mean any path that ends so."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._by_ending: dict[str, list[str]] = {}
        for path in files:
            parts = PurePosixPath(path).parts
            for start in range(len(parts)):
                self._by_ending.setdefault("/".join(parts[start:]), []).append(path)
        self._direct = functools.cache(self._read)

    def closure(self, *names: str) -> Files:
        """The files of these names, and all that they may include."""
        found: Files = {}
        waiting = [path for name in names for path in self._named(name)]
        for path in waiting:
            if path not in found:
                found[path] = self._files[path]
                waiting += self._direct(path)
        return found

    def _read(self, path: str) -> list[str]:
        names = named_in(self._files[path])
        if not all(names):
            # A macro gives the name.
            return list(self._files)
        return [each for name in names for each in self._named(name)]

    def _named(self, name: str) -> list[str]:
        return self._by_ending.get(PurePosixPath(name.rpartition("../")[2]).as_posix(), [])
