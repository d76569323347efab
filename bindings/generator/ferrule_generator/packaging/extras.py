"""The author's own sources, which go into a package beside the generated ones."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from ..support.errors import UserError
from ..support.files import Files
from . import resources


def read(folders: Iterable[Path]) -> Files:
    """The files in some folders, but for hidden ones and Python's caches."""
    files: Files = {}
    for folder in folders:
        if not folder.is_dir():
            raise UserError(f"--extra needs a folder, which {folder} is not")
        paths = resources.walk(folder, wanted=_is_source)
        found = {name: path.read_bytes() for name, path in paths}
        if not found:
            raise UserError(f"the folder {folder} of --extra is empty")
        files = joined(files, found)
    return files


def joined(files: Files, extra: Files) -> Files:
    """Both, if no name is taken twice on any system."""
    taken = {name.casefold() for name in files}
    for name in extra:
        if name.casefold() in taken:
            raise UserError(f"--extra has {name}, but the package has a file of that name already")
        taken.add(name.casefold())
    return files | extra


def text_of(name: str, data: bytes) -> str:
    """A source file's text."""
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise UserError(f"{name} of --extra must be saved as UTF-8") from None


def _is_source(path: Path) -> bool:
    return not path.name.startswith(".") and path.name != "__pycache__"
