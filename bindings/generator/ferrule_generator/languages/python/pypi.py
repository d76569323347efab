"""PyPI's rules for wheels and source archives."""

from __future__ import annotations

import csv
import re
import sys
import tarfile
import zlib
from collections.abc import Iterator
from pathlib import Path

from packaging import metadata, utils

from ...packaging import findings
from ...packaging.findings import Finding, Report, note, refusal
from ...support.archive import read_tar
from ...support.files import Files, inside
from . import core_metadata

_MAX_SIZE = 100 << 20
_PLATFORM = re.compile(
    r"any|win(32|_amd64|_arm64)|macosx_(10_\d+|\d+_0)_\w+|(many|musl)linux(1|201[04]|_\d+_\d+)_\w+"
)


def check(folder: Path) -> Report:
    """What PyPI would say of each file in a folder."""
    paths = sorted([*folder.glob("*.whl"), *folder.glob("*.tar.gz")])
    return {path: list(_findings(path)) for path in paths}


def _findings(path: Path) -> Iterator[Finding]:
    is_wheel = path.suffix == ".whl"
    try:
        parse = utils.parse_wheel_filename if is_wheel else utils.parse_sdist_filename
        name, version = parse(path.name)[:2]
    except ValueError as error:
        yield refusal(f"its name is not valid: {error}")
        return
    if name == "ferrule":
        yield findings.SHARED_RUNTIME
        return
    if name.replace("-", "_") in map(str.lower, sys.stdlib_module_names):
        yield refusal(
            "the standard library has its name: choose another with --python-distribution"
        )
    if path.stat().st_size > _MAX_SIZE:
        yield refusal("it is larger than 100 MiB: ask PyPI to raise your project's limit")
    stem = f"{name.replace('-', '_')}-{version}"
    files = findings.read_archive(path) if is_wheel else _read_sdist(path)
    if files is None or (is_wheel and not _is_recorded(files, f"{stem}.dist-info/RECORD")):
        yield findings.DAMAGED
    elif is_wheel:
        yield from _of_platforms(path.stem.rpartition("-")[2])
        info = inside(f"{stem}.dist-info", files)
        yield from _of_metadata(info.get("METADATA", b""), stem, inside("licenses", info))
    else:
        files = inside(stem, files)
        yield from _of_metadata(files.get("PKG-INFO", b""), stem, files)


def _read_sdist(path: Path) -> Files | None:
    try:
        return read_tar(path.read_bytes())
    except (tarfile.TarError, OSError, EOFError, zlib.error):
        return None


def _is_recorded(files: Files, record: str) -> bool:
    def rows(data: bytes) -> set[tuple[str, ...]]:
        return set(map(tuple, csv.reader(data.decode(errors="replace").splitlines())))

    others = {name: data for name, data in files.items() if name != record and name[-1:] != "/"}
    return rows(files.get(record, b"")) == rows(core_metadata.record(others, record)[record])


def _of_platforms(tags: str) -> Iterator[Finding]:
    for tag in tags.split("."):
        if not _PLATFORM.fullmatch(tag):
            yield refusal(f"PyPI takes no wheel for {tag}: pack with --target, for a portable one")


def _of_metadata(text: bytes, stem: str, license_files: Files) -> Iterator[Finding]:
    try:
        found = metadata.Metadata.from_email(text)
    except metadata.ExceptionGroup as group:
        yield from (refusal(f"its metadata is not valid: {each}") for each in group.exceptions)
        return
    name = utils.canonicalize_name(found.name).replace("-", "_")
    if f"{name}-{found.version}" != stem:
        yield refusal(f"its metadata is for {found.name} {found.version}: do not rename a package")
    if found.version.local:
        yield refusal(f"its version has a local part, +{found.version.local}")
    if len(found.summary or "") > core_metadata.MAX_SUMMARY:
        yield refusal(f"its summary is longer than {core_metadata.MAX_SUMMARY} characters")
    for requirement in found.requires_dist or ():
        if utils.canonicalize_name(requirement.name) == "ferrule":
            yield findings.SHARED_RUNTIME
        if requirement.url:
            yield refusal(f"it requires {requirement.name} by a URL")
    if found.license and found.license_expression:
        yield refusal("it has both License and License-Expression")
    for file in found.license_files or ():
        if file not in license_files:
            yield refusal(f"it names the licence file {file}, and lacks it")
    if not (found.license or found.license_expression):
        yield findings.NO_LICENSE
    if found.description_content_type != "text/markdown":
        yield findings.NO_README
    if not found.project_urls:
        yield note("its page would have no link: add --url")
