"""Wheels: the module's for each target, which serve every Python version, and the runtime's."""

from __future__ import annotations

import base64
import csv
import hashlib
import importlib.machinery
import importlib.metadata
import io
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from ...native import bundling, tags
from ...native.platforms import Platform
from ...native.targets import host_target
from ...packaging import resources
from ...packaging.job import Job, Metadata, Output, runtime_metadata
from ...support import installation
from ...support.archive import write_zip
from ...support.console import Console
from ...support.files import Files, read_tree, under
from ...support.versions import Version

#: The minor versions of Python 3 that `pack` looks for a runtime for.
_PYTHONS = range(10, max(15, sys.version_info.minor) + 1)


def missing_toolchain(platforms: tuple[Platform, ...]) -> str | None:
    """Nothing: a wheel needs only this Python."""
    return None


def build(job: Job, folder: Path, console: Console) -> Output:
    """Makes the module's wheels, and the runtime's for this platform and Python."""
    with console.step("Packing for Python"):
        # A model that has no library of its own is the same everywhere.
        platforms = job.platforms if job.natives.libraries else (None,)
        files = dict([*(_module_wheel(job, each) for each in platforms), _runtime_wheel()])
    obsolete = tuple(path for name in files for path in _rivals(folder, name))
    held = {*files, *(path.name for path in folder.glob("*.whl") if path not in obsolete)}
    return Output(files, "\n  ".join([*files, *_lacking(job.platforms, held)]), obsolete)


def _module_wheel(job: Job, platform: Platform | None) -> tuple[str, bytes]:
    package, libraries, tag = job.package, {}, "any"
    data = job.resources
    if platform:
        libraries = job.natives.libraries[platform.target]
        tag = tags.wheel_tag(platform.target, libraries.values(), zig=platform.uses_zig)
        if not package.module.is_model:
            library = Path(package.payload).with_suffix(platform.target.suffix)
            data = under(resources.folder_of(library).name, data)
    required = (f"{e.distribution}>={_spelt(Version.parse(e.version))}" for e in package.requires)
    return _wheel(
        package.distribution,
        job.metadata,
        f"py3-none-{tag}",
        job.sources | under(package.namespace, libraries | data),
        [("Requires-Dist", each) for each in (f"ferrule>={installation.version()}", *required)],
        under("licenses", job.natives.notices),
    )


def _lacking(platforms: Iterable[Platform], held: Iterable[str]) -> Iterator[str]:
    """Names the runtime's wheels that a consumer on these platforms would not find."""
    version = re.escape(_spelt(Version.parse(installation.version())))
    pattern = re.compile(rf"ferrule-{version}-cp3(\d+)-cp3\1-(.*)\.whl")
    found = {(tags.target_of(m[2]), int(m[1])) for m in map(pattern.fullmatch, held) if m}
    advice = []
    for target in (platform.target for platform in platforms):
        if lacking := [f"3.{minor}" for minor in _PYTHONS if (target, minor) not in found]:
            yield f"lacks the runtime's wheel for {target.name} with Python {', '.join(lacking)}"
            advice = ["to add one, run `pip wheel --no-deps` on Ferrule's source with that Python"]
    yield from advice


def _runtime_wheel() -> tuple[str, bytes]:
    """Ferrule as it is installed, with its requirements as an extra.

    Only the command needs those, so a consumer installs without an index. The command itself is
    there so that an author loses nothing when pip puts this wheel in place of their own Ferrule.
    """
    files, libraries = {}, []
    for root in (installation.prefix(), Path(__file__).parents[2]):
        for name, data in under(root.name, read_tree(root)).items():
            if name.endswith(".so"):
                # A checkout may hold extensions for other versions of Python.
                if "/lib/" in name or name.endswith(importlib.machinery.EXTENSION_SUFFIXES[0]):
                    files[name] = bundling.stripped(data)
                    libraries.append(files[name])
            elif "__pycache__" not in name:
                files[name] = data
    requirements = map(_optional, importlib.metadata.requires("ferrule") or [])
    metadata = importlib.metadata.metadata("ferrule")
    extras = sorted({installation.EXTRA, *metadata.get_all("Provides-Extra", [])})
    python = "cp{}{}".format(*sys.version_info[:2])
    return _wheel(
        "ferrule",
        runtime_metadata(metadata["Summary"]),
        f"{python}-{python}{sys.abiflags}-{tags.wheel_tag(host_target(), libraries)}",
        files,
        [
            *(("Provides-Extra", each) for each in extras),
            *(("Requires-Dist", each) for each in requirements),
        ],
        {
            "entry_points.txt": b"[console_scripts]\nferrule = ferrule_generator.cli:main\n",
            **under("licenses", installation.notices(extension=True)),
        },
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
    tag: str,
    files: Files,
    requirements: list[tuple[str, str]],
    more_info: Files,
) -> tuple[str, bytes]:
    stem = f"{re.sub(r'[-_.]+', '_', distribution).lower()}-{_spelt(metadata.version)}"
    headers = _headers(
        ("Metadata-Version", "2.1"),
        ("Name", distribution),
        ("Version", _spelt(metadata.version)),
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
                ("Root-Is-Purelib", "true" if tag.endswith("-any") else "false"),
                ("Tag", tag),
            ),
            **more_info,
        },
    )
    record = _record(files | info, f"{stem}.dist-info/RECORD")
    return f"{stem}-{tag}.whl", write_zip(files, info, record)


def _spelt(version: Version) -> str:
    return str(version).replace("-alpha.", "a").replace("-beta.", "b").replace("-rc.", "rc")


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
    head, _, tag = name.removesuffix(".whl").rpartition("-")
    for path in folder.glob(f"{head}-*.whl"):
        other = path.stem.rpartition("-")[2]
        if other != tag and ("any" in (tag, other) or tags.target_of(other) == tags.target_of(tag)):
            yield path
