"""The installed `ferrule` package, whose folder is also a CMake prefix."""

from __future__ import annotations

import functools
import importlib.metadata
import importlib.util
from pathlib import Path

from .errors import UserError
from .files import Files, read_tree

#: The extra of the runtime's wheel in `dist` that brings what the command needs.
EXTRA = "command"
#: How to get what building for other targets, and reading their binaries, needs.
CROSS_ADVICE = "install Ferrule with its extra `cross`, as `pip install '.[cross]'` does in a clone"
#: How to get what `draft` needs.
DRAFT_ADVICE = CROSS_ADVICE.replace("cross", "draft")


@functools.cache
def prefix() -> Path:
    """The folder that holds `include`, `lib` and `share`."""
    spec = importlib.util.find_spec("ferrule")
    if spec is None or spec.origin is None:
        raise UserError("the ferrule package is not installed in this Python")
    return Path(spec.origin).resolve().parent


def part(relative: str) -> Path:
    """A file or folder that every complete installation has."""
    path = prefix() / relative
    if not path.exists():
        raise UserError(f"this installation of Ferrule lacks {path}; install it again")
    return path


def version() -> str:
    """Ferrule's own version, which its runtimes share."""
    return importlib.metadata.version("ferrule")


def has_license() -> bool:
    """Whether Ferrule's owner has given it a licence."""
    fields = ("License", "License-Expression", "License-File")
    return any(field in importlib.metadata.metadata("ferrule") for field in fields)


def notices(*, extension: bool = False) -> Files:
    """The licences of what is compiled into Ferrule's libraries, or its Python extension too."""
    files = read_tree(prefix() / "share/ferrule/licenses")
    if not extension:
        files.pop("pybind11.txt", None)
    if (dlpack := prefix() / "include/dlpack/LICENSE").exists():
        files["DLPack.txt"] = dlpack.read_bytes()
    return files
