"""Finds the shared libraries that a module needs."""

from __future__ import annotations

import functools
import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from ..support import tools
from . import binaries
from .binaries import Binary
from .targets import host_target


class Finder:
    """Looks where the loader would, in the run path, beside the user and in `folders`."""

    def __init__(self, module: Path, folders: Sequence[Path]) -> None:
        self._module = module
        self._folders = folders

    def find(self, library: str, user: Path, binary: Binary) -> Path | None:
        """The file of that name and target, for the `binary` at the path `user`."""
        origin = str(user.absolute().parent)
        named = (re.sub(r"\$\{?ORIGIN\}?", lambda _: origin, each) for each in binary.run_path)
        folders = [*map(Path, named), user.parent, *self._folders]
        paths = [Path(library)] if "/" in library else [folder / library for folder in folders]
        if binary.target.system == "win":
            files = (path for folder in folders for path in sorted(folder.glob("*")))
            paths = [path for path in files if path.name.lower() == library.lower()]
        elif binary.target.system == "osx":
            paths += [folder / PurePosixPath(library).name for folder in folders]
        elif binary.target == host_target() and library in self._loaded_here:
            paths.insert(0, Path(self._loaded_here[library]))
        for path in paths:
            if path.is_file() and binaries.read(path.read_bytes(), path).target == binary.target:
                return path.resolve()
        return None

    def find_all(self, module: Binary) -> tuple[dict[Path, Binary], list[str]]:
        """What the module needs, directly or not, and the names of those that were not found."""
        found: dict[Path, Binary] = {}
        missing, seen = [], set()
        users = [(self._module, module)]
        for user, binary in users:
            for library in (each for each in binary.libraries if each not in seen):
                seen.add(library)
                if path := self.find(library, user, binary):
                    found[path] = binaries.read(path.read_bytes(), path)
                    users.append((path, found[path]))
                else:
                    missing.append(library)
        return found, missing

    @functools.cached_property
    def _loaded_here(self) -> dict[str, str]:
        failure = f"cannot list the libraries of {self._module}"
        listing = tools.run(["ldd", self._module.absolute()], failure, env={"LC_ALL": "C"})
        return dict(re.findall(r"^\s*(.+?) => (.+) \(0x\w+\)$", listing, re.MULTILINE))
