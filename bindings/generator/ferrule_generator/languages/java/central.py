"""Maven Central: the signed bundle that it takes, and its rules."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from ...packaging.findings import SHARED_RUNTIME, Finding, Report, note, read_archive, refusal
from ...support.archive import write_zip
from ...support.files import Files
from . import signing

_ENDINGS = (".pom", ".jar", "-sources.jar", "-javadoc.jar")
_CHECKSUMS = ("md5", "sha1")
_OWN_GROUP = "dev.ferrule"
_MAX_BUNDLE = 10**9
#: What a POM must have, and what gives it.
_REQUIRED = {
    "name": "a name",
    "description": "a description: add --description",
    "url": "a URL: add --url",
    "licenses/license/name": "a licence: add --license",
    "developers/developer/name": "a developer: add --author",
    "scm/url": "a source repository: add --source-url or --url",
}
_UNSIGNED = "it is not signed: make a key with `gpg --gen-key`, and pack with --sign auto"


def bundle_name(coordinates: str) -> str:
    """The bundle's file, at the top of the repository."""
    return f"{coordinates.replace(':', '-')}-bundle.zip"


def additions(coordinates: str) -> list[str]:
    """The files that signing adds to a repository."""
    return [bundle_name(coordinates), *(name + signing.SUFFIX for name in _parts(coordinates))]


def signed(coordinates: str, repository: Files, signer: signing.Signer) -> Files:
    """Those files, for an artifact among a repository's."""
    parts = _parts(coordinates)
    signatures = {name + signing.SUFFIX: signer.sign(repository[name]) for name in parts}
    files = repository | signatures
    bundle = write_zip({name: files[name] for name in _bundled(coordinates)})
    return signatures | {bundle_name(coordinates): bundle}


def check(folder: Path) -> Report:
    """What Central would say of each artifact in a repository."""
    return {path: list(_findings(folder, path)) for path in sorted(folder.rglob("*.pom"))}


def _parts(coordinates: str) -> list[str]:
    group, name, version = coordinates.split(":")
    stem = f"{group.replace('.', '/')}/{name}/{version}/{name}-{version}"
    return [stem + ending for ending in _ENDINGS]


def _bundled(coordinates: str) -> list[str]:
    suffixes = ("", signing.SUFFIX, *(f".{each}" for each in _CHECKSUMS))
    return [name + suffix for name in _parts(coordinates) for suffix in suffixes]


def _findings(folder: Path, path: Path) -> Iterator[Finding]:
    try:
        project = ElementTree.parse(path).getroot()
    except ElementTree.ParseError as error:
        yield refusal(f"it is not XML: {error}")
        return

    def texts(place: str) -> list[str]:
        found = project.iterfind("/".join(f"{{*}}{tag}" for tag in place.split("/")))
        return [text for each in found if (text := (each.text or "").strip())]

    group, name, version = ("".join(texts(tag)) for tag in ("groupId", "artifactId", "version"))
    coordinates = f"{group}:{name}:{version}"
    if coordinates.count(":") != 2 or folder / _parts(coordinates)[0] != path:
        yield refusal(f"it is not where a repository keeps {coordinates}")
        return
    if _OWN_GROUP in (group, *texts("dependencies/dependency/groupId")):
        yield SHARED_RUNTIME
    if group == _OWN_GROUP:
        return
    yield from (refusal(f"it lacks {what}") for tag, what in _REQUIRED.items() if not texts(tag))
    if version.endswith("-SNAPSHOT"):
        yield refusal("its version is a snapshot")
    if "." not in group:
        yield note(
            f"a new group must be a domain of yours in reverse, and {group!r} is none: "
            "set --maven-group to one such as io.github.YOU"
        )
    problems = [each for part in _parts(coordinates) for each in _of_part(folder / part)]
    yield from dict.fromkeys(problems)
    if not any(each.refuses for each in problems):
        yield from _of_bundle(folder, coordinates)


def _of_part(path: Path) -> Iterator[Finding]:
    if not path.is_file():
        yield refusal(f"{path.name} is missing: pack again")
        return
    data = path.read_bytes()
    for algorithm in _CHECKSUMS:
        saved = Path(f"{path}.{algorithm}")
        digest = hashlib.new(algorithm, data, usedforsecurity=False).hexdigest()
        if not saved.is_file() or saved.read_bytes().strip().lower() != digest.encode():
            yield refusal(f"{saved.name} is missing or wrong: pack again")
    if not Path(f"{path}{signing.SUFFIX}").is_file():
        yield refusal(_UNSIGNED)
    elif (is_good := signing.verdict(path)) is None:
        yield note("its signatures were not verified, since gpg or their public key is not here")
    elif not is_good:
        yield refusal(f"the signature of {path.name} is wrong, or its key has lapsed: pack again")


def _of_bundle(folder: Path, coordinates: str) -> Iterator[Finding]:
    path = folder / bundle_name(coordinates)
    if read_archive(path) != {name: (folder / name).read_bytes() for name in _bundled(coordinates)}:
        yield refusal(f"{path.name} is missing, or holds other files than these: pack again")
    elif path.stat().st_size > _MAX_BUNDLE:
        yield refusal(f"{path.name} is larger than 1 GB")
