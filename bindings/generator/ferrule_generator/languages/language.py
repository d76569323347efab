"""All that the generator asks of a language."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Protocol

from ..signature import description as d
from ..wrapping.conventions import Convention
from ..wrapping.package import Address, Names, Package

if TYPE_CHECKING:
    from ..packaging.findings import Report
    from ..packaging.job import Packager


@dataclass(frozen=True)
class Usage:
    """How a program gets a package and calls it, for a new project's README."""

    #: Where the package comes from, in Markdown.
    source: str
    requirement: str
    call: str


@dataclass(frozen=True)
class Option:
    """An option of `pack` that only one language reads. It is a key of ferrule.toml too."""

    metavar: str
    help: str
    #: One text, a list that commas separate, paths for which the option repeats, or on and off.
    kind: Literal["text", "words", "paths", "switch"] = "text"
    #: Whether it changes the wrapper, so that `gen` takes it too.
    for_gen: bool = False
    #: The only texts that it takes, if there is such a list.
    choices: tuple[str, ...] = ()


class Language(Protocol):
    """One back end.

    Every command imports each of these, even where the command's own requirements are not
    installed. So `generate`, `methods`, `packager` and `check` import their modules only when they
    are called.
    """

    #: What `--lang` takes.
    name: str
    #: What `pack` makes, as in "a wheel", and the folder of the output that gets it.
    product: str
    folder: str
    #: Where anyone gets such a package.
    registry: str
    convention: Convention
    #: The options that `address` reads, with their help. Each is also a key of ferrule.toml.
    name_options: Mapping[str, str]
    #: Its other options. `Job.chosen` has the values of those that were given.
    options: Mapping[str, Option]
    #: Where the ONNX plug-in's eager operators are, in a package of Ferrule's own.
    operators: Address
    #: Whether a call may name its arguments, so that renaming a parameter breaks it.
    has_named_arguments: bool
    #: Whether its jobs carry `runtime` and `operators`, to make Ferrule's own packages from.
    builds_runtime: bool

    @property
    def title(self) -> str:
        """Its name, for people."""
        return self.convention.title

    def address(self, names: Names) -> Address:
        """The names under which a module is imported and installed."""

    def ambiguity(self, first: d.Function, second: d.Function) -> str | None:
        """Its rule for overloads: why a call could not choose between two, if it could not."""

    def generate(self, package: Package) -> dict[str, str]:
        """The wrapper's source files, by their POSIX paths under a source root."""

    def methods(self, package: Package) -> Iterable[tuple[d.Function, str]]:
        """Each overload that a compiled caller may name: its function, and its name and types."""
        return ()

    def packager(self) -> Packager:
        """What makes its packages."""

    def check(self, folder: Path) -> Report:
        """What its registry would say of each package in its folder of the output."""

    def usage(self, package: Package, function: str) -> Usage:
        """How to call `function`, by its identifier, once the package is in `dist`."""

    def obstacle(self, package: Package) -> str | None:
        """Why a program could not import the package once it is installed, if it could not."""
        return None
