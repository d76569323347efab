"""Reads the recipes that CMake builds from. cmake/ferrule-recipes.cmake describes them."""

from __future__ import annotations

import re
import shlex
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from ..support import installation
from .targets import Target

#: What the recipe of one of Ferrule's own libraries is called, among its sources.
FILE_NAME = "recipe.cmake"


@dataclass(frozen=True)
class Recipe:
    """How one library is built."""

    #: The words of each `set()`, with those that all recipes share.
    values: dict[str, list[str]]

    @classmethod
    def read(cls, path: Path) -> Recipe:
        """The recipe in a file."""
        shared = installation.part("lib/cmake/ferrule/ferrule-recipes.cmake")
        text = "\n".join(each.read_text(encoding="utf-8") for each in (shared, path))
        commands = re.findall(r"set\((\w+)(.*?)\)", re.sub("#.*", "", text), re.DOTALL)
        return cls({name: shlex.split(words) for name, words in commands})

    @classmethod
    def of_modules(cls) -> Recipe:
        """The recipe that every module has."""
        return cls.read(installation.part("lib/cmake/ferrule/module-recipe.cmake"))

    def __getitem__(self, name: str) -> list[str]:
        return self.values.get(name, [])

    @property
    def flags(self) -> list[str]:
        """The flags for every source, but for the standard."""
        return [*self["recipe_flags"], *self["common_flags"]]

    @property
    def standard(self) -> str:
        """The flag for C++ sources."""
        return f"-std=c++{self['recipe_standard'][0]}"

    @property
    def version_script(self) -> str:
        """The exports, for Linux's linkers."""
        return f"{{ global: {'; '.join(self['recipe_exports'])}; local: *; }};\n"

    def link_flags(self, target: Target) -> list[str]:
        """The flags for any of the target's linkers."""
        is_checked = target.system == "linux" and not self["recipe_incomplete"]
        complete = self["common_complete_link_flags"] if is_checked else []
        name = f"{target.system}_link_flags"
        return [*self[f"common_{name}"], *complete, *self[f"recipe_{name}"]]

    def group_of(self, source: str) -> str:
        """The first group that has a source."""
        return next(
            group
            for group in self["recipe_groups"]
            if any(map(PurePosixPath(source).match, self[f"recipe_{group}_sources"]))
        )

    def group_flags(self, group: str, target: Target) -> list[str]:
        """All the flags for a group's sources."""
        own = [*self[f"recipe_{group}_flags"], *self[f"recipe_{group}_{target.processor}_flags"]]
        return [self.standard, *self.flags, *own]

    def group_header(self, group: str) -> str:
        """The header that is precompiled for a group, or else an empty string."""
        return "".join(self[f"recipe_{group}_header"])
