"""What every toolchain does, and the little in which they differ."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, TypeAlias

from ...support import parallel, tools
from ...support.files import Files, scratch
from ..recipes import Recipe
from ..targets import Target

Language: TypeAlias = Literal["C", "C++"]
Words: TypeAlias = Sequence[str | Path]


class Toolchain(ABC):
    """A compiler with GCC's command line, set to one target. Each run gives its warnings."""

    #: What a link gets unless its symbols are wanted.
    _stripping_flags: Sequence[str] = ()

    def __init__(self, target: Target) -> None:
        self.target = target

    @property
    def identity(self) -> Sequence[str]:
        """What decides an object's bytes besides its source and the caller's arguments."""
        return (*self._release, *self._flags("C++"))

    @abstractmethod
    def driver(self, language: Language) -> Words:
        """The command for a language, or else an error that says what to install."""

    def notices(self) -> Files:
        """The licences of what it links into a library, by file name."""
        return {}

    def compile(
        self, arguments: Words, failure: str, *, language: Language = "C++", cwd: Path | None = None
    ) -> str:
        """`arguments` name the source, the output, the standard and the level of optimisation."""
        command = [*self.driver(language), *self._flags(language), *arguments]
        return self.run(command, failure, cwd=cwd)

    def link(
        self,
        output: Path,
        arguments: Words,
        recipe: Recipe,
        *,
        shared_cxx: bool = False,
        symbols: bool = False,
    ) -> str:
        """Links objects and libraries into a shared library, which looks for others beside it.

        It has a C++ library of its own, unless `shared_cxx` asks for the host's shared one.
        On Linux it exports what the recipe lists, and elsewhere what its code marks.
        With `symbols` it keeps its debug information, and has the id by which gdb finds that.
        """
        with scratch() as work:
            flags = ["-shared", *recipe.link_flags(self.target)]
            if self.target.system == "linux":
                (work / "exports").write_text(recipe.version_script)
                flags += linker_flag(f"--version-script={work / 'exports'}")
                flags += ["-Wl,--as-needed", "-Wl,-rpath,$ORIGIN"]
            flags += ["-Wl,--build-id=sha1"] if symbols else self._stripping_flags
            own = self._link_flags(output, work)
            command = [*self.driver("C++"), *flags, *own, *arguments, "-o", output]
            unwanted = [*recipe["common_harmful_link_flags"], *["-static-libstdc++"] * shared_cxx]
            return self.run([word for word in command if word not in unwanted], "linking failed")

    def run(self, command: Words, failure: str, *, cwd: Path | None = None) -> str:
        """Runs a command that starts with a driver."""
        with parallel.processor():
            return self._run(command, failure, cwd)

    def _run(self, command: Words, failure: str, cwd: Path | None) -> str:
        return tools.run(command, failure, cwd=cwd)

    def _flags(self, language: Language) -> list[str]:
        hidden = ["-fvisibility-inlines-hidden"] * (language == "C++")
        return ["-fPIC", "-fvisibility=hidden", *self._compile_flags(), *hidden]

    @property
    @abstractmethod
    def _release(self) -> Sequence[str]:
        """Which compiler it is, and for what."""

    @abstractmethod
    def _compile_flags(self) -> Sequence[str]: ...

    @abstractmethod
    def _link_flags(self, output: Path, work: Path) -> Words:
        """`work` is a folder for files that they name."""


def linker_flag(*arguments: str | Path) -> list[str]:
    """The driver's words that pass these to the linker."""
    # -Wl would split a path at a comma.
    if any("," in str(each) for each in arguments):
        return [word for each in arguments for word in ("-Xlinker", str(each))]
    return [",".join(["-Wl", *map(str, arguments)])]
