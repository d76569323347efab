"""A package, and the names that it gets from its module and from the user."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from ..signature import description as d
from ..signature.hierarchy import Hierarchy
from ..support.errors import UserError
from .conventions import Convention, snake, type_case

#: The options that name something in every language, with their help.
NAME_OPTIONS = {
    "--name": "stands in for the module's name in all the other names",
    "--class-name": "the class that holds the functions, or a model's class",
}

_SEGMENT = r"[A-Za-z][A-Za-z0-9_]*"
_REGISTRY_NAME = r"[A-Za-z0-9]+([._-][A-Za-z0-9]+)*"
_OWN_LIBRARIES = ("ferrule", "ferrule_jni", "ferrule_onnx")


@dataclass(frozen=True)
class Package:
    """A module as one language sees it: all that a language's templates need."""

    #: The description, with each `identifier` filled in.
    module: d.Module
    #: What a program imports.
    namespace: str
    #: `ImagingModule`, or `Model`. A language with free functions has it only for a model.
    class_name: str
    #: What a package manager installs.
    distribution: str
    version: str
    #: The file that the wrapper loads: `libimaging.so`, as Linux names it, or `wine.onnx`.
    payload: str
    #: The files in a library's resource folder.
    resources: tuple[str, ...] = ()
    #: The package's own plug-in, which loads its models in place of the shared one.
    plugin: str | None = None
    #: The formats whose shared plug-ins must be registered before a library loads.
    shared_plugins: tuple[str, ...] = ()
    #: The other modules' packages that this one depends on.
    requires: tuple[Package, ...] = ()
    #: What a model is loaded with, unless its constructor is told otherwise.
    load_options: Mapping[str, bool | int | list[str]] = field(default_factory=dict)
    #: The values of the languages' own options that were given.
    chosen: Mapping[str, object] = field(default_factory=dict)

    @cached_property
    def hierarchy(self) -> Hierarchy:
        """What its classes inherit."""
        return Hierarchy(self.module)

    def home(self, key: str) -> Package | None:
        """The required package that defines a type, if one does."""
        for package in self.requires:
            if any(each.key == key for each in package.module.own_types):
                return package
        return None


@dataclass(frozen=True)
class Address:
    """A package's `namespace` and `distribution`."""

    namespace: str
    distribution: str


class Names:
    """The names that a user chose, by their options. Each other one follows from the module's."""

    def __init__(self, module: d.Module, chosen: Mapping[str, str]) -> None:
        self._chosen = chosen
        #: What the default names are made from.
        self.base = _base_name(module, chosen.get("--name", module.name))
        default = "Model" if module.is_model else f"{type_case(self.base)}Module"
        #: `Package.class_name`.
        self.class_name = chosen.get("--class-name") or default
        _require(self.class_name, r"[A-Z][A-Za-z0-9_]*", "--class-name")
        stem = snake(self.base)
        #: `Package.payload`.
        self.payload = f"{stem}.onnx" if module.is_model else f"lib{stem}.so"

    def namespace(self, option: str, default: str, rules: Convention) -> str:
        """What a program imports."""
        name = self._chosen.get(option, f"{default}_" if default in rules.keywords else default)
        _require(name, rf"{_SEGMENT}(\.{_SEGMENT})*", option)
        if keywords := rules.keywords.intersection(name.split(".")):
            raise UserError(f"{option} cannot hold the {rules.title} keyword {min(keywords)!r}")
        if any(f"{name}.".startswith(f"{each}.") for each in rules.reserved_namespaces):
            raise UserError(f"the name {name!r} is taken: choose another with --name or {option}")
        return name

    def distribution(self, option: str, default: str, rules: Convention) -> str:
        """A name in a package registry, or one part of such a name."""
        name = self._chosen.get(option, default.rstrip("_"))
        _require(name, _REGISTRY_NAME, option)
        if name.lower() in rules.reserved_distributions:
            raise UserError(f"the name {name!r} is taken: choose another with {option}")
        return name


def _base_name(module: d.Module, name: str) -> str:
    if not (snake(name) and name.isascii()):
        raise UserError(f"a package cannot be named after {name!r}: give an ASCII name with --name")
    if snake(name) in _OWN_LIBRARIES:
        # An application may keep every package's libraries in one folder.
        raise UserError(f"the name {name!r} is taken: choose another with --name")
    if snake(name)[0].isdigit():
        return f"{'model' if module.is_model else 'module'}_{name}"
    return name


def _require(name: str, pattern: str, option: str) -> None:
    if not re.fullmatch(pattern, name) or len(name) > 100:
        raise UserError(f"{name!r} is not a valid name for {option}")
