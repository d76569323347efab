"""nuget.org's rules for a package."""

from __future__ import annotations

import contextlib
import re
import urllib.parse
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from xml.etree import ElementTree

from ...packaging import findings, licenses
from ...packaging.findings import Finding, Report, note, refusal
from ...support.files import Files
from . import nuspec, reference_pack

_MAX_SIZE = 250 << 20
#: The largest README or licence.
_MAX_TEXT = 1 << 20
_SHARED = ("ferrule", "ferrule.onnx")


def check(folder: Path) -> Report:
    """What nuget.org would say of each package in a folder."""
    return {path: list(_findings(path)) for path in sorted(folder.glob("*.nupkg"))}


def _findings(path: Path) -> Iterator[Finding]:
    entries = findings.read_archive(path) or {}
    files = {urllib.parse.unquote(name): data for name, data in entries.items()}
    manifest = _manifest(files)
    if manifest is None:
        yield findings.DAMAGED
        return

    def text(tag: str) -> str:
        return manifest.findtext(f"{{*}}{tag}", "").strip()

    needed = (each.get("id", "") for each in manifest.iterfind(".//{*}dependency"))
    if any(name.lower() in _SHARED for name in (text("id"), *needed)):
        yield findings.SHARED_RUNTIME
    if text("id").lower() in _SHARED:
        return
    if not re.fullmatch(r"\w+([.-]\w+)*", text("id")) or len(text("id")) > 100:
        yield refusal("its id is not valid: choose another with --nuget-id")
    if path.stat().st_size > _MAX_SIZE:
        yield refusal("it is larger than 250 MB")
    if len({name.casefold() for name in files}) < len(entries):
        yield refusal("two of its files have the same name")
    for tag, option in (("authors", "--author"), ("description", "--description")):
        if not 0 < len(text(tag)) <= nuspec.MAX_DESCRIPTION:
            yield refusal(f"its {tag} must have 1 to {nuspec.MAX_DESCRIPTION} characters: {option}")
    yield from _of_license(manifest.find("{*}license"), text("licenseUrl"), files)
    yield from _of_text(text("readme"), (".md",), files) if text("readme") else [findings.NO_README]
    if not any(name.startswith(f"lib/{reference_pack.FRAMEWORK}/") for name in files):
        yield note(f"a {reference_pack.FRAMEWORK} project cannot use it: {reference_pack.ADVICE}")


def _manifest(files: Files) -> ElementTree.Element | None:
    names = [name for name in files if name.endswith(".nuspec") and "/" not in name]
    with contextlib.suppress(ElementTree.ParseError, ValueError):
        (name,) = names
        return ElementTree.fromstring(files[name]).find("{*}metadata")
    return None


def _of_license(element: ElementTree.Element | None, url: str, files: Files) -> Iterator[Finding]:
    if element is None:
        yield findings.NO_LICENSE
        return
    value, is_file = (element.text or "").strip(), element.get("type") == "file"
    if url != (expected := nuspec.license_url(None if is_file else value)):
        yield refusal(f"its licenseUrl must be {expected}: pack again")
    if is_file:
        yield from _of_text(value, ("", ".txt", ".md"), files)
        if len(files.get(value, b"").splitlines()) == 1:
            yield note("its licence file has one line: give your terms with --license-file")
    elif not licenses.is_open(value) or len(value) > 500:
        yield refusal(f"the OSI and the FSF do not approve {value!r}, so it must be a file")


def _of_text(name: str, suffixes: tuple[str, ...], files: Files) -> Iterator[Finding]:
    if name not in files or PurePosixPath(name).suffix.lower() not in suffixes:
        yield refusal(f"it names {name}, which must be a {suffixes[-1]} file inside it")
    elif len(files[name]) > _MAX_TEXT:
        yield refusal(f"its {name} is larger than 1 MB: shorten it")
