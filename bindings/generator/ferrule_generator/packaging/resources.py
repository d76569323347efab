"""The files that travel with a module, which its code finds with `fr::resource`."""

from __future__ import annotations

import os
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from ..loading import onnx
from ..loading.probe import is_model
from ..support.errors import UserError
from ..support.files import Files, require_file
from ..wrapping.package import Package

# What Windows cannot store, a control character, or a byte that was not UTF-8.
_UNPORTABLE = re.compile(
    r'[<>:"\\|?*\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]|[. ]$'
    r"|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)",
    re.IGNORECASE,
)


def folder_of(library: Path) -> Path:
    """Where the runtime looks for a library's resources."""
    return library.with_name(f"{library.name}.resources")


def gather(paths: Sequence[Path], libraries: Sequence[Path] = ()) -> Files:
    """The files and folders that a user named, and what lies in built libraries' own folders."""
    found = [each for path in paths for each in _named(path)]
    for folder in map(folder_of, (library.resolve() for library in libraries)):
        if folder.is_dir():
            found += ((name, path, path.read_bytes()) for name, path in walk(folder))
    files: Files = {}
    origins: dict[str, Path] = {}
    for name, path, data in found:
        if files.setdefault(name, data) != data:
            raise UserError(f"{origins[name]} and {path} differ, but both are the resource {name}")
        origins.setdefault(name, path)
    _require_distinct(files)
    return dict(sorted(files.items()))


def models_among(files: Iterable[str]) -> list[str]:
    """The resources that need the ONNX plug-in."""
    return [name for name in files if is_model(Path(name))]


def added_to(package: Package, files: Files) -> Package:
    """A library's package, whose wrapper knows of these resources."""
    plugins = ("onnx",) if models_among(files) else ()
    return replace(package, resources=tuple(files), shared_plugins=plugins)


def portable_name(path: Path) -> str:
    """The last part of a path, if every target can store a file under it."""
    # A link keeps its own name, which `resolve` would lose.
    name = Path(os.path.normpath(path.absolute())).name
    if not name or _UNPORTABLE.search(name):
        raise UserError(f"{str(path)!r} has a name that not every system can store")
    return name


def require_outside(output: Path, paths: Sequence[Path]) -> None:
    """Refuses to write into a resource, since the next run would take that in as well."""
    for path in paths:
        if output.resolve().is_relative_to(path.resolve()):
            raise UserError(f"the output {output} lies in the resource {path}")


def _named(path: Path) -> Iterator[tuple[str, Path, bytes]]:
    found = list(walk(path, portable_name(path)))
    if not found:
        raise UserError(f"the resource {path} is an empty folder")
    for name, file in found:
        # A model's external data lies in its own folder, so a folder brings that along.
        inlined = is_model(file) and not path.is_dir()
        yield name, file, onnx.self_contained(file) if inlined else file.read_bytes()


def walk(
    path: Path,
    name: str = "",
    above: tuple[Path, ...] = (),
    wanted: Callable[[Path], bool] | None = None,
) -> Iterator[tuple[str, Path]]:
    """A file, or those below a folder, each with its name in a package. Links are followed."""
    if not path.is_dir():
        require_file(path)
        yield name, path
        return
    if (real := path.resolve()) in above:
        raise UserError(f"the resource {path} is a link to a folder that holds it")
    for child in sorted(filter(wanted, path.iterdir())):
        inner = f"{name}/{portable_name(child)}".lstrip("/")
        yield from walk(child, inner, (*above, real), wanted)


def _require_distinct(files: Files) -> None:
    """Windows and macOS ignore case, and macOS also how an accent is encoded."""
    seen: dict[str, str] = {}
    for name in files:
        for each in (name, *(f"{folder}/" for folder in PurePosixPath(name).parents)):
            key = unicodedata.normalize("NFD", each.rstrip("/")).casefold()
            if seen.setdefault(key, each) != each:
                raise UserError(f"the resources {seen[key]} and {each} would have the same name")
