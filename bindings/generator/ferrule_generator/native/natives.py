"""The shared libraries in a package, for each of its targets."""

from __future__ import annotations

import urllib.parse
import zipfile
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..support import parallel
from ..support.archive import read_zip
from ..support.errors import UserError
from ..support.files import Files, inside, under
from . import tags
from .platforms import Platform
from .targets import TARGETS, Target


@dataclass(frozen=True)
class Layout:
    """Where an archive keeps libraries and their notices."""

    #: A folder, in which `{}` stands for the target.
    libraries: str
    notices: str


@dataclass(frozen=True)
class Natives:
    """Libraries, and the licences of what is compiled into them."""

    libraries: Mapping[Target, Files] = field(default_factory=dict)
    notices: Files = field(default_factory=dict)

    @classmethod
    def build(cls, platforms: Sequence[Platform], make: Callable[[Platform], Files]) -> Natives:
        """What `make` gives for each platform."""
        libraries: dict[Target, Files] = {}
        notices: Files = {}
        for platform, files in zip(platforms, parallel.each(make, platforms), strict=True):
            if files:
                libraries[platform.target] = files
                notices |= platform.notices()
        return cls(libraries, notices)

    def beside(self, other: Natives) -> Natives:
        """These and some others together."""
        libraries = dict(other.libraries)
        for target, files in self.libraries.items():
            libraries[target] = libraries.get(target, {}) | files
        return Natives(libraries, other.notices | self.notices)

    def placed(self, layout: Layout) -> Files:
        """Every file, under its name in an archive."""
        files = under(layout.notices, self.notices)
        for target, libraries in self.libraries.items():
            files |= under(layout.libraries.format(target.name), libraries)
        return files

    def keeping(self, earlier: Path, layout: Layout) -> Natives:
        """These, and what only an earlier copy of one of Ferrule's own packages serves.

        Other packages in the folder depend on that copy, so it loses no target and no older glibc.
        """
        try:
            files = read_zip(earlier.read_bytes()) if earlier.is_file() else {}
        except (ValueError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error):
            raise UserError(
                f"{earlier} is damaged: remove it, and pack for all of its targets"
            ) from None
        files = {urllib.parse.unquote(name): data for name, data in files.items()}
        kept = {}
        for target in TARGETS.values():
            old = inside(layout.libraries.format(target.name), files)
            new = self.libraries.get(target)
            if old and not (new and _serves_as_widely(target, new, old)):
                kept[target] = old
        notices = inside(layout.notices, files) if kept else {}
        return Natives({**self.libraries, **kept}, notices | self.notices)


def _serves_as_widely(target: Target, new: Files, old: Files) -> bool:
    if new == old or target.system != "linux":
        return True
    return tags.glibc(new.values()) <= tags.glibc(old.values())
