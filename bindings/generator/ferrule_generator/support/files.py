"""Trees of files in memory, and writing them so that a failure changes nothing."""

from __future__ import annotations

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TypeAlias

from .errors import UserError

#: Contents by relative POSIX path.
Files: TypeAlias = dict[str, bytes]


def encode(texts: Mapping[str, str]) -> Files:
    """Texts as UTF-8 files."""
    return {path: text.encode() for path, text in texts.items()}


def under(folder: str, files: Files) -> Files:
    """The same files in a folder."""
    return {f"{folder}/{path}".lstrip("/"): data for path, data in files.items()}


def inside(folder: str, files: Files) -> Files:
    """The files in a folder, by their paths from there."""
    start = f"{folder}/"
    return {
        path.removeprefix(start): data for path, data in files.items() if path.startswith(start)
    }


def read_tree(root: Path) -> Files:
    """Every file below a folder."""
    paths = sorted(path for path in root.rglob("*") if path.is_file())
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in paths}


def write_tree(root: Path, files: Files) -> None:
    """Writes into a scratch folder."""
    for name, data in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(data)


@contextlib.contextmanager
def scratch() -> Iterator[Path]:
    """An empty folder for the length of a block."""
    with tempfile.TemporaryDirectory(prefix="ferrule-") as folder:
        yield Path(folder).resolve()


def require_file(path: Path) -> None:
    """Refuses a path that is not a regular file."""
    if not path.is_file():
        raise UserError(f"{path} {'is not a file' if path.exists() else 'does not exist'}")


def require_folder_or_nothing(path: Path) -> None:
    """Refuses a path at which no folder could be made."""
    existing = next(each for each in (path, *path.absolute().parents) if each.exists())
    if not existing.is_dir():
        raise UserError(f"cannot write into {path}: {existing} is not a folder")


def publish(root: Path, files: Files, obsolete: Iterable[Path] = ()) -> None:
    """Adds or replaces all of `files` and removes `obsolete`, or else leaves `root` as it was.

    Other files stay. Each file is replaced by a rename, so no reader sees part of one, and a
    process that has the old one mapped keeps it.
    """
    require_folder_or_nothing(root)
    with contextlib.ExitStack() as undo:
        _make_folder(root, undo)
        with tempfile.TemporaryDirectory(prefix=".ferrule-", dir=root) as stage:
            _swap_all(root, files, obsolete, Path(stage))
        undo.pop_all()


def _swap_all(root: Path, files: Files, obsolete: Iterable[Path], stage: Path) -> None:
    changes: dict[Path, Path | None] = dict.fromkeys(obsolete)
    for number, (name, data) in enumerate(files.items()):
        staged = changes[root / name] = stage / f"new-{number}"
        staged.write_bytes(data)
    with contextlib.ExitStack() as undo:
        for number, (path, new) in enumerate(changes.items()):
            _make_folder(path.parent, undo)
            _swap(path, new, stage / f"old-{number}", undo)
        undo.pop_all()


def _make_folder(folder: Path, undo: contextlib.ExitStack) -> None:
    for each in reversed((folder, *folder.parents)):
        if not each.is_dir():
            require_folder_or_nothing(each)
            each.mkdir(exist_ok=True)
            undo.callback(_remove_if_empty, each)


def _remove_if_empty(folder: Path) -> None:
    with contextlib.suppress(OSError):
        folder.rmdir()


def _swap(path: Path, new: Path | None, backup: Path, undo: contextlib.ExitStack) -> None:
    if path.exists():
        require_file(path)
        try:
            os.link(path, backup, follow_symlinks=False)
        except OSError:
            shutil.copy2(path, backup, follow_symlinks=False)
        undo.callback(backup.replace, path)
    else:
        undo.callback(path.unlink, missing_ok=True)
    if new:
        new.replace(path)
    else:
        path.unlink(missing_ok=True)
