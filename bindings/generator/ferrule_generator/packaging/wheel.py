"""Wheels: the module's, which serves every Python version, and the runtime's."""

from __future__ import annotations

import base64
import csv
import hashlib
import importlib.machinery
import importlib.metadata
import io
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from .. import installation
from ..archive import write_zip
from ..console import Console
from ..errors import UserError
from ..files import Files, read_tree, under
from ..naming import Package
from ..settings import Metadata
from . import elf, natives
from .job import Job, Output, runtime_metadata


def missing_toolchain() -> str | None:
    """Nothing: a wheel needs only this Python."""
    return None


def require_importable(package: Package) -> None:
    """Refuses a package that the standard library would hide."""
    if package.namespace in {*sys.stdlib_module_names, "test"}:
        raise UserError(
            f"Python's standard library already has a module named {package.namespace!r}: "
            "choose another name, or give one with --python-package"
        )


def build(job: Job, folder: Path, console: Console) -> Output:
    """Makes the module's wheel and the runtime's."""
    require_importable(job.package)
    with console.step("Packing for Python"):
        name, data = _wheel(
            job.package.distribution,
            job.metadata,
            "py3-none",
            job.sources() | job.placed_binaries(),
            [("Requires-Dist", f"ferrule>={installation.version()}")],
            {},
        )
        runtime_name, runtime = _runtime_wheel()
    major, minor = sys.version_info[:2]
    return Output(
        {name: data, runtime_name: runtime},
        f"{name}, with the runtime for Python {major}.{minor} only",
        (*_rivals(folder, name), *_rivals(folder, runtime_name)),
    )


def _runtime_wheel() -> tuple[str, bytes]:
    """Ferrule as it is installed, with its requirements as an extra.

    Only the command needs those, so a consumer installs without an index. The command itself is
    there so that an author loses nothing when pip puts this wheel in place of their own Ferrule.
    """
    files = {}
    for root in (installation.prefix(), Path(__file__).parent.parent):
        for name, data in under(root.name, read_tree(root)).items():
            if name.endswith(".so"):
                # A checkout may hold extensions for other versions of Python.
                if "/lib/" in name or name.endswith(importlib.machinery.EXTENSION_SUFFIXES[0]):
                    files[name] = natives.stripped(data)
            elif "__pycache__" not in name:
                files[name] = data
    requirements = map(_optional, importlib.metadata.requires("ferrule") or [])
    python = "cp{}{}".format(*sys.version_info[:2])
    return _wheel(
        "ferrule",
        runtime_metadata(importlib.metadata.metadata("ferrule")["Summary"]),
        f"{python}-{python}{sys.abiflags}",
        files,
        [
            ("Provides-Extra", installation.EXTRA),
            *(("Requires-Dist", each) for each in requirements),
        ],
        {"entry_points.txt": b"[console_scripts]\nferrule = ferrule_generator.cli:main\n"},
    )


def _optional(requirement: str) -> str:
    name, _, marker = requirement.partition(";")
    if "extra ==" in marker:
        return requirement
    condition = f"({marker.strip()}) and " if marker else ""
    return f'{name.strip()}; {condition}extra == "{installation.EXTRA}"'


def _wheel(
    distribution: str,
    metadata: Metadata,
    python: str,
    files: Files,
    requirements: list[tuple[str, str]],
    more_info: Files,
) -> tuple[str, bytes]:
    platform = elf.platform_tag(files.values())
    stem = f"{re.sub(r'[-_.]+', '_', distribution).lower()}-{metadata.version.python}"
    headers = _headers(
        ("Metadata-Version", "2.1"),
        ("Name", distribution),
        ("Version", metadata.version.python),
        ("Summary", metadata.description[:512]),
        ("Author", ", ".join(metadata.authors)),
        ("License", metadata.license),
        ("Project-URL", metadata.url and f"Homepage, {metadata.url}"),
        ("Requires-Python", ">=3.10"),
        *requirements,
        ("Description-Content-Type", "text/plain"),
    )
    info = under(
        f"{stem}.dist-info",
        {
            "METADATA": headers + f"\n{metadata.description}\n".encode(),
            "WHEEL": _headers(
                ("Wheel-Version", "1.0"),
                ("Generator", f"ferrule ({installation.version()})"),
                ("Root-Is-Purelib", "true" if platform == "any" else "false"),
                ("Tag", f"{python}-{platform}"),
            ),
            **more_info,
            **under("licenses", {} if platform == "any" else installation.notices()),
        },
    )
    record = _record(files | info, f"{stem}.dist-info/RECORD")
    return f"{stem}-{python}-{platform}.whl", write_zip(files, info, record)


def _headers(*headers: tuple[str, str]) -> bytes:
    return "".join(f"{key}: {value}\n" for key, value in headers if value).encode()


def _record(files: Files, own_name: str) -> Files:
    text = io.StringIO()
    rows = csv.writer(text, lineterminator="\n")
    for name, data in sorted(files.items()):
        digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
        rows.writerow([name, f"sha256={digest}", len(data)])
    rows.writerow([own_name, "", ""])
    return {own_name: text.getvalue().encode()}


def _rivals(folder: Path, name: str) -> Iterator[Path]:
    """Earlier builds of a wheel under another tag, which pip might prefer on this platform."""
    head, _, platform = name.rpartition("-")
    machine = re.sub(r"^(manylinux_\d+_\d+|linux)_", "", platform)
    for path in folder.glob(f"{head}-*.whl"):
        if path.name != name and (
            machine == "any.whl" or path.name.endswith((machine, "-any.whl"))
        ):
            yield path
