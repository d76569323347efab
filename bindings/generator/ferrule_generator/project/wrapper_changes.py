"""Judges what a change does to the rest of a wrapper: to other functions' names and overloads."""

from __future__ import annotations

from collections.abc import Iterator, Set

from ..languages import LANGUAGES, name_packages
from ..signature import description as d
from ..support.console import listing
from ..support.errors import UserError
from ..wrapping.package import Package
from .changes import SOURCE, Change


def wrapper_changes(old: d.Module, new: d.Module, intact: Set[str]) -> Iterator[Change]:
    """The breaks that no one entry shows. `intact` names the functions that have no other."""
    try:
        before = _Wrappers(old)
    except UserError:
        # It had no callers to break.
        return
    try:
        after = _Wrappers(new)
    except UserError as error:
        yield Change(str(error).rstrip("."), SOURCE)
        return
    displaced = _displaced(before, after)
    for name, titles in displaced.items():
        breaks = f"source and binaries in {listing(list(dict.fromkeys(titles)))}"
        yield Change(f"{name} no longer has the same name in its wrapper", breaks)
    for title, methods in before.methods.items():
        for name, method in sorted(methods - after.methods[title]):
            if name in intact and name not in displaced:
                text = f"{name} no longer has the overload {method}"
                yield Change(text, f"source or binaries in {title}")


class _Wrappers:
    """A module in each language, by its title. Raises UserError if one cannot express it."""

    def __init__(self, module: d.Module) -> None:
        named = name_packages(module, {} if module.name.isascii() else {"--name": "m"})
        self.packages = {LANGUAGES[name].title: each for name, each in named.items()}
        self.methods = {
            language.title: {(f.name, method) for f, method in language.methods(named[name])}
            for name, language in LANGUAGES.items()
        }


def _displaced(before: _Wrappers, after: _Wrappers) -> dict[str, list[str]]:
    """The members that gave up a name to a new one, each with the languages where it did."""
    losers: dict[str, list[str]] = {}
    for title, package in before.packages.items():
        now = _identifiers(after.packages[title])
        for key, identifiers in _identifiers(package).items():
            if not identifiers <= now.get(key, identifiers):
                losers.setdefault(key[0], []).append(title)
    return losers


def _identifiers(package: Package) -> dict[tuple[str, d.Role], set[str]]:
    return {
        key: {name for f in overloads for name in (f.identifier, f.protocol_identifier) if name}
        for key, overloads in package.module.overload_sets().items()
        if overloads[0].owner
    }
