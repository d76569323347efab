"""What each packager is given, and what it gives back."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from ..native.natives import Natives
from ..native.platforms import Platform
from ..support import installation
from ..support.console import Console
from ..support.files import Files
from ..support.versions import Version
from ..wrapping.package import Package
from .standalone import PrivateRuntime


@dataclass(frozen=True)
class Metadata:
    """What a registry shows about a package."""

    version: Version
    description: str = ""
    #: An SPDX expression, or the name of the author's own terms.
    license: str = ""
    url: str = ""
    authors: tuple[str, ...] = ()
    #: The Git repository.
    source_url: str = ""
    #: The texts of a README in Markdown, and of the licence.
    readme: str = ""
    license_text: str = ""


@dataclass(frozen=True)
class Job:
    """One module to pack for one language."""

    package: Package
    #: The generated wrapper.
    sources: Files
    metadata: Metadata
    platforms: tuple[Platform, ...]
    natives: Natives
    #: What is the same on every target: a library's resources, or the model.
    resources: Files = field(default_factory=dict)
    #: libferrule, for the package that this one depends on.
    runtime: Natives = field(default_factory=Natives)
    #: The ONNX plug-in's own package, if this one depends on it.
    operators: Job | None = None
    #: The values of the languages' own options that the user gave, by their options.
    chosen: Mapping[str, Any] = field(default_factory=dict)
    #: What a standalone package uses in place of the shared runtime.
    private: PrivateRuntime | None = None
    #: The author's own sources.
    extra: Files = field(default_factory=dict)
    #: Reads the files from which the module can be packed again, or fails if it came built.
    project: Callable[[], Files] = dict


@dataclass(frozen=True)
class Output:
    """A packager's part of `dist`."""

    files: Files
    #: The package itself, and whom it is for.
    summary: str
    #: Earlier files that a consumer could take in place of the new ones.
    obsolete: tuple[Path, ...] = ()


@dataclass(frozen=True)
class Request:
    """What is known of a job before its module is built."""

    platforms: tuple[Platform, ...]
    standalone: bool
    #: As in `Job`.
    chosen: Mapping[str, Any]


class Packager(Protocol):
    """What makes one language's packages. A module with these functions will do."""

    def missing_toolchain(self, platforms: tuple[Platform, ...]) -> str | None:
        """What to install first, if anything."""

    def prepare(self, request: Request, console: Console) -> None:
        """Gets or misses the headers and keys that `build` will need, before anything is built."""

    def build(self, job: Job, folder: Path, console: Console) -> Output:
        """Makes a package and the runtime that it needs. It only reads `folder`, their place."""


def runtime_metadata(description: str) -> Metadata:
    """The metadata of one of Ferrule's own packages."""
    version = Version.parse(installation.version())
    return Metadata(version, description, authors=("The Ferrule project",))
