"""Keeps what is slow to build and the same for every package: the runtimes.

An entry is one zip file, named by a hash of all that went into it. It appears by a rename and
has checksums, so neither a concurrent nor an interrupted `pack` can leave one that is trusted.
"""

from __future__ import annotations

import contextlib
import hashlib
import inspect
import os
import threading
import zipfile
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path

from . import installation
from .archive import read_zip, write_zip
from .errors import UserError
from .files import Files, publish

_FORMAT = "v1"
_MISSING_OR_DAMAGED = (OSError, ValueError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error)
#: A thread that wants an entry waits for one that is building it.
_BUILDING: dict[Path, threading.Lock] = {}


def cached(name: str, inputs: Iterable[str | Files], build: Callable[[], Files]) -> Files:
    """What the function `build` gives, which must follow from `inputs` and its own file."""
    if (root := folder()) is None:
        return build()
    # The code that builds an entry is as much an input as the sources are.
    recipe = Path(inspect.getfile(build)).read_bytes()
    entry = root / f"{name}-{_key([installation.version(), {'': recipe}, *inputs])}.zip"
    with _BUILDING.setdefault(entry, threading.Lock()):
        with contextlib.suppress(*_MISSING_OR_DAMAGED):
            return read_zip(entry.read_bytes())
        files = build()
        with contextlib.suppress(OSError, UserError):
            publish(root, {entry.name: write_zip(files)})
        return files


def folder() -> Path | None:
    """The cache's folder, unless it cannot be made or someone else could put code in it."""
    try:
        home = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
        root = Path(os.environ.get("FERRULE_CACHE") or Path(home, "ferrule"), _FORMAT)
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        status = root.stat()
    except (OSError, RuntimeError):
        return None
    return root if status.st_uid == os.getuid() and not status.st_mode & 0o022 else None


def _key(inputs: Iterable[str | Files]) -> str:
    digest = hashlib.sha256()
    for each in inputs:
        for name, data in sorted(({"": each.encode()} if isinstance(each, str) else each).items()):
            digest.update(f"{name}\0{len(data)}\0".encode())
            digest.update(data)
    return digest.hexdigest()[:32]
