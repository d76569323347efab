"""What `check` finds in a package, by a registry's rules."""

from __future__ import annotations

import zipfile
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from ..support.archive import read_zip
from ..support.files import Files


@dataclass(frozen=True)
class Finding:
    """A sentence about a package, which says what to do about it."""

    text: str
    #: False if the registry would take the package all the same.
    refuses: bool


#: The findings for each package in a folder.
Report: TypeAlias = Mapping[Path, Sequence[Finding]]


def refusal(text: str) -> Finding:
    """Why a registry would not take a package, or nobody could install it from there."""
    return Finding(text, refuses=True)


def note(text: str) -> Finding:
    """What a package had better have."""
    return Finding(text, refuses=False)


SHARED_RUNTIME = refusal(
    "it is or needs Ferrule's shared runtime, which no registry has, so a stranger could supply "
    "it: pack with --standalone, into an empty folder"
)
DAMAGED = refusal("it is damaged: pack again")
NO_LICENSE = note("it has no licence: add --license")
NO_README = note("its page would have no README: add --readme")


def read_archive(path: Path) -> Files | None:
    """A zip file's contents, unless it is missing or damaged."""
    try:
        return read_zip(path.read_bytes()) if path.is_file() else None
    except (ValueError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error):
        return None
