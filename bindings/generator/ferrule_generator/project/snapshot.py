"""A project's own files, with a ferrule.toml that packs them again on another machine."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ..languages import own_options
from ..loading import onnx, probe
from ..native import compiler, includes
from ..packaging import extras, resources
from ..support.errors import UserError
from ..support.files import Files
from . import settings
from .inputs import Inputs

#: What belongs to one run on one machine.
_LOCAL_KEYS = (
    *("output", "lang", "target", "symbols"),
    *settings.keys_of(name for name, each in own_options().items() if not each.for_gen),
)


def take(inputs: Inputs, options: settings.Settings) -> Files:
    """Only what `pack` reads, so nothing else that lies in the project's folders is published."""
    linked = (each for each in inputs.sources if each.suffix in compiler.LINKED_SUFFIXES)
    if binary := next(
        iter([*linked, *(inputs.built.values() if not inputs.sources else ())]), None
    ):
        raise UserError(f"{binary} is built, and not a source")
    given = [inputs.model] if inputs.model else inputs.sources
    own = [each for each in (*options.notices, options.readme, options.license_file) if each]
    headers = _headers(inputs.sources, _own_include_dirs(options))
    found: dict[Path, bytes] = {path: path.read_bytes() for path in (*given, *own, *headers)}
    if inputs.model:
        found[inputs.model] = onnx.self_contained(inputs.model)
    for path in options.requires:
        is_config = path.suffix.lower() == ".toml"
        found[path] = path.read_bytes() if is_config else probe.signature_json(path)
    for path in options.resources:
        parent = _absolute(path).parent
        found |= {parent / name: data for name, data in resources.gather([path]).items()}
    for _, folder in options.extra:
        found |= {folder / name: data for name, data in extras.read([folder]).items()}
    root = Path(os.path.commonpath([_absolute(path).parent for path in found]))
    root = Path.cwd() if root.is_relative_to(Path.cwd()) else root

    def moved(path: Path) -> str:
        return os.path.relpath(path, root) if _absolute(path).is_relative_to(root) else str(path)

    values = {key: value for key, value in options.values.items() if key not in _LOCAL_KEYS}
    values["inputs"] = list(given)
    values["extra"] = [f"{language.name}={moved(folder)}" for language, folder in options.extra]
    values["load_options"] = options.load_options
    lines = (f"{key.replace('_', '-')} = {_toml(value, moved)}\n" for key, value in values.items())
    files = {moved(path): data for path, data in found.items()}
    return files | {settings.FILE_NAME: "".join(lines).encode()}


def _absolute(path: Path) -> Path:
    # A link keeps its own name, which `resolve` would lose.
    return Path(os.path.normpath(path.absolute()))


def _own_include_dirs(options: settings.Settings) -> list[Path]:
    """An absolute folder outside the project holds a library that the other machine must have."""
    flagged = (Path(flag[2:]) for flag in options.build.flags if flag.startswith("-I") and flag[2:])
    return [
        folder
        for folder in (*options.build.include_dirs, *flagged)
        if not folder.is_absolute() or folder.is_relative_to(_absolute(options.folder))
    ]


def _headers(sources: Iterable[Path], folders: Sequence[Path]) -> Iterator[Path]:
    """What the sources may include, on any target."""
    waiting = list(map(_absolute, sources))
    seen = set(waiting)
    for path in waiting:
        for name in filter(None, includes.named_in(path.read_bytes())):
            for header in (_absolute(folder / name) for folder in (path.parent, *folders)):
                if header not in seen and not Path(name).is_absolute() and header.is_file():
                    seen.add(header)
                    waiting.append(header)
                    yield header


def _toml(value: Any, moved: Callable[[Path], str]) -> str:
    if isinstance(value, Mapping):
        return f"{{ {', '.join(f'{key} = {_toml(value[key], moved)}' for key in value)} }}"
    # JSON's texts, numbers and lists are TOML's too, but for this one character.
    return json.dumps(value, ensure_ascii=False, default=moved).replace("\x7f", "\\u007f")
