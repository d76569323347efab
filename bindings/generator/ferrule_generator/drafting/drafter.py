"""Plans and checks in turn, until all that is left in the plan works."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Sequence
from dataclasses import replace

from ..native import compiler
from ..native.compiler import BuildOptions
from ..native.recipes import Recipe
from ..native.toolchains import linker_flag
from ..support.console import Console, listing
from ..support.errors import UserError
from ..support.files import scratch
from . import checks
from .plan import Plan, Planner
from .trial import Trial

_LIBRARY = re.compile(r"-l.+|[^-].*\.(a|o|so[.\d]*|dylib|cc|cpp|cxx)")


def source_flags(options: BuildOptions) -> list[str]:
    """What decides the meaning of a header, as `build` would give it."""
    flags = (each for each in options.flags if not _LIBRARY.fullmatch(each))
    return [
        *(Recipe.of_modules().standard, "-DNDEBUG"),
        *(f"-I{folder}" for folder in options.include_dirs),
        *compiler.compile_flags(),
        *(f"-D{define}" for define in options.defines),
        *(each for each in flags if not each.startswith(("-L", "-Wl,"))),
    ]


class Drafter:
    """If the author has named no library, it links with the first of `likely` that helps."""

    def __init__(
        self, name: str, options: BuildOptions, likely: Sequence[str], console: Console
    ) -> None:
        self._name, self._options, self._likely, self._console = name, options, likely, console
        #: How far the last trial got.
        self.verdict = ""

    def settle(self, planner: Planner) -> Plan:
        """The last plan."""
        struck: dict[str, str] = {}
        while True:
            plan = planner.plan(struck)
            with self._console.step("Checking names and overloads"):
                found = checks.refused_by_languages(self._name, plan.entries)
            if not found:
                title = f"Building a trial{f', with {len(struck)} struck out' * bool(struck)}"
                with scratch() as work, self._console.step(title):
                    found = self._try(Trial(self._name, plan, work))
            if not found:
                return plan
            struck |= found

    def build_arguments(self) -> list[str]:
        """What `build` and `pack` need besides the draft."""
        options = self._options
        lists = options.include_dirs, options.defines, options.library_dirs, options.libraries
        words = [
            f"-{letter}{each}" for letter, some in zip("IDLl", lists, strict=True) for each in some
        ]
        return [*words, *["--"] * bool(options.flags), *options.flags]

    def _try(self, trial: Trial) -> dict[str, str]:
        if found := trial.compile(source_flags(self._options)):
            return found
        missing = trial.link(_link_flags(self._options))
        if missing and not self._libraries():
            missing = self._find_library(trial, missing)
        if not missing:
            self.verdict = "It compiles, links and loads."
            return trial.load()
        if not self._libraries():
            self.verdict = (
                "It compiles. Give the library with -l, and whatever the headers declare but the "
                "library does not define will be left out."
            )
            return {}
        names = listing(self._libraries())
        self.verdict = (
            f"It compiles. To link, {names} needs more libraries, for {min(missing)} first."
        )
        reason = f"it needs code that is not in {names}. If another library has that, link it too."
        return trial.users_of(missing, reason)

    def _libraries(self) -> list[str]:
        named = (f"-l{each}" for each in self._options.libraries)
        return [*named, *filter(_LIBRARY.fullmatch, self._options.flags)]

    def _find_library(self, trial: Trial, missing: set[str]) -> set[str]:
        """Gives the symbols that are then still missing."""
        for name in filter(None, self._likely):
            options = replace(self._options, libraries=(name,))
            with contextlib.suppress(UserError):
                if missing - (rest := trial.link(_link_flags(options))):
                    self._options = options
                    return rest
        return missing


def _link_flags(options: BuildOptions) -> list[str]:
    """They compile any source among the author's flags too."""
    flags = ["-fPIC", *source_flags(replace(options, flags=()))]
    for folder in options.library_dirs:
        flags += [f"-L{folder}", *linker_flag("-rpath", folder.resolve())]
    return [*flags, *(f"-l{each}" for each in options.libraries), *options.flags]
