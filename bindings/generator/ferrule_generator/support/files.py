"""Trees of files in memory, and writing them so that a failure changes nothing."""

from __future__ import annotations

import contextlib
import errno
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import TypeAlias

from .errors import UserError

#: Contents by relative POSIX path.
Files: TypeAlias = dict[str, bytes]

#: Why a write may find no room.
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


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
        with _writing(root / name):
            (root / name).write_bytes(data)


@contextlib.contextmanager
def _writing(path: Path) -> Iterator[None]:
    """Names `path` in an error, since one from a write names no file, or only a staged one."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, path) from None


@contextlib.contextmanager
def scratch() -> Iterator[Path]:
    """An empty folder for the length of a block, which an error for lack of room names."""
    with tempfile.TemporaryDirectory(prefix="ferrule-") as folder:
        try:
            yield Path(folder).resolve()
        except OSError as error:
            if error.errno in NO_ROOM and not error.filename:
                error.filename = folder
            raise
        except UserError as error:
            # Another program's message may name no file, or one by its path from here.
            advice = f"The temporary folder is {Path(folder).parent}; TMPDIR chooses another."
            if any(os.strerror(each) in str(error) for each in NO_ROOM):
                raise UserError(f"{str(error).removesuffix(advice).rstrip()}\n{advice}") from None
            raise


def require_file(path: Path) -> None:
    """Refuses a path that is not a regular file."""
    if not path.is_file():
        raise UserError(f"{path} {'is not a file' if path.exists() else 'does not exist'}")


def require_folder_or_nothing(path: Path) -> None:
    """Refuses a path at which no folder could be made."""
    existing = next(each for each in (path, *path.absolute().parents) if each.exists())
    if not existing.is_dir():
        raise UserError(f"cannot write into {path}: {existing} is not a folder")


@contextlib.contextmanager
def locked(folder: Path, note: Callable[[str], None]) -> Iterator[None]:
    """Makes other commands wait to change a folder, from reading it until `publish` is done.

    The lock is on the folder itself, so it leaves no file, and it ends with its process. If the
    block fails, a folder that was made for it is removed.
    """
    # Only some commands need this requirement.
    from filelock import lock_descriptor

    is_current = False
    while not is_current:
        with contextlib.ExitStack() as held, contextlib.ExitStack() as undo:
            _make_folder(folder, undo)
            # A holder that fails removes the folder that it made, and then this starts again.
            try:
                descriptor = os.open(folder, os.O_RDONLY)
                held.callback(os.close, descriptor)
                if not lock_descriptor(descriptor, blocking=False):
                    note(f"Waiting for another command that writes to {folder}")
                    lock_descriptor(descriptor)
                is_current = os.path.samestat(os.fstat(descriptor), folder.stat())
            except FileNotFoundError:
                is_current = False
            if is_current:
                yield
            undo.pop_all()


def publish(root: Path, files: Files, obsolete: Iterable[Path] = ()) -> None:
    """Adds or replaces all of `files` and removes `obsolete`, or else leaves `root` as it was.

    Other files stay. Each file is replaced by a rename, so no reader sees part of one, and a
    process that has the old one mapped keeps it.
    """
    require_folder_or_nothing(root)
    with contextlib.ExitStack() as undo:
        _make_folder(root, undo)
        with _writing(root):
            staging = tempfile.TemporaryDirectory(prefix=".ferrule-", dir=root)
        with staging as stage:
            _swap_all(root, files, obsolete, Path(stage))
        undo.pop_all()


def _swap_all(root: Path, files: Files, obsolete: Iterable[Path], stage: Path) -> None:
    changes: dict[Path, Path | None] = dict.fromkeys(obsolete)
    for number, (name, data) in enumerate(files.items()):
        staged = changes[root / name] = stage / f"new-{number}"
        with _writing(root / name):
            staged.write_bytes(data)
    with contextlib.ExitStack() as undo:
        for number, (path, new) in enumerate(changes.items()):
            _make_folder(path.parent, undo)
            with _writing(path):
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
