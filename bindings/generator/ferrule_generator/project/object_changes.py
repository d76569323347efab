"""Judges changes to bases, overriding and ownership, none of which a prototype shows."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TypeVar

from ..signature import description as d
from ..signature.display import function_text
from ..signature.hierarchy import Hierarchy, same_parameters
from .changes import BINARIES, CALLS, EVERYONE, HANDLERS, SUBCLASSES, Change

_Derived = TypeVar("_Derived", d.Class, d.ExceptionClass)
_TAKEN = {None: "only lent", "shared": "shared", "unique": "taken"}
_GIVEN = {
    None: "the caller's own",
    "borrowed": "borrowed",
    "stable": "a live part",
    "keeps_self": "an object that keeps its source",
    "copy": "a copy that keeps what its source keeps",
}


class ObjectChanges:
    """Compares what two signatures say of objects."""

    def __init__(self, old: d.Module, new: d.Module) -> None:
        self._old, self._new = old, new
        self._before, self._after = Hierarchy(old), Hierarchy(new)
        # Only a reference can be const, or be ended by a change.
        self._has_references = any(f.lifetime in ("borrowed", "stable") for f in new.functions)

    def exceptions(self) -> Iterator[Change]:
        """The changes to classes of exceptions."""
        added = {each.name: each for each in self._new.exceptions}
        for old in self._old.exceptions:
            if (new := added.pop(old.name, None)) is None:
                yield Change(f"the exception {old.name} was removed", EVERYONE)
                continue
            if old.key != new.key:
                yield Change(f"{old.name}: the key changed from {old.key} to {new.key}", BINARIES)
            if old.error != new.error:
                text = f"{old.name}: the kind of error changed from {old.error} to {new.error}"
                yield Change(text, HANDLERS)
            yield from self._base(old, new, HANDLERS)
        yield from (Change(f"the exception {name} was added") for name in added)

    def of_class(self, old: d.Class, new: d.Class) -> Iterator[Change]:
        """The changes to a class's place among others."""
        yield from self._base(old, new, EVERYONE)
        if old.abstract != new.abstract:
            was_made = new.abstract and self._old.overloads("constructor", old)
            yield Change(f"{old.name} is {_now(new.abstract)} abstract", EVERYONE * bool(was_made))
        if old.subclassable != new.subclassable:
            text = f"{old.name} is {_now(new.subclassable)} open to subclasses"
            yield Change(text, SUBCLASSES * old.subclassable)
        elif old.subclassable:
            known = _demanded(self._before, old)
            for method in _demanded(self._after, new):
                if not any(_same_member(method, each) for each in known):
                    text = function_text(self._new, method)
                    yield Change(f"a subclass of {old.name} must now override {text}", SUBCLASSES)

    def of_function(self, where: str, old: d.Function, new: d.Function) -> Iterator[Change]:
        """The changes to how a function is overridden, and to who owns what."""
        if old.dispatch and not new.dispatch:
            # A wrapper asks for the method's twin, which is gone.
            yield Change(f"{where} can no longer be overridden", f"{SUBCLASSES}, and binaries")
        elif new.dispatch == "virtual" != old.dispatch:
            yield Change(f"{where} is now virtual")
        afterwards = {each.name: each for each in new.params}
        for param in old.params:
            if after := afterwards.get(param.name):
                yield from self._parameter(f"{where}: the parameter '{param.name}'", param, after)
        yield from _result(f"{where}: the result", old, new)

    def heir(self, removed: d.Function) -> d.Function | None:
        """The member that a class now inherits in place of one of its own."""
        owner = self._new.definitions.get(removed.owner or "")
        inherited = self._after.inherited(owner) if isinstance(owner, d.Class) else []
        same = (each for each in inherited if _same_member(each, removed))
        return next((each for each in same if each.result == removed.result), None)

    def passes_for(self, given: d.Type, wanted: d.Type) -> bool:
        """Whether source that has an instance of one type may use it as the other."""
        if isinstance(wanted, d.OptionalType):
            wanted = wanted.item
            given = given.item if isinstance(given, d.OptionalType) else given
        if not (isinstance(given, d.NamedType) and isinstance(wanted, d.NamedType)):
            return False
        is_class = isinstance(self._new.definitions.get(wanted.key), d.Class)
        return is_class and self._after.is_a(given.key, wanted.key)

    def _base(self, old: _Derived, new: _Derived, breaks: str) -> Iterator[Change]:
        if old.base == new.base:
            return
        if old.base is None or self._after.is_a(new.key, old.base):
            yield Change(f"{old.name} now derives from {new.base}")
        else:
            yield Change(f"{old.name} no longer derives from {old.base}", breaks)

    def _parameter(self, subject: str, old: d.Parameter, new: d.Parameter) -> Iterator[Change]:
        # A borrowed reference can be lent, but not shared or kept; a share cannot be taken.
        if old.passing != new.passing:
            asks_more = old.passing is None or new.passing == "unique"
            text = f"{subject} is now {_TAKEN[new.passing]}, not {_TAKEN[old.passing]}"
            yield Change(text, CALLS * asks_more)
        elif _changes(new.type) and not _changes(old.type):
            yield Change(f"{subject} is no longer const", CALLS * self._has_references)
        if old.kept != new.kept:
            yield Change(f"{subject} is {_now(new.kept)} kept", CALLS * new.kept)


def _result(subject: str, old: d.Function, new: d.Function) -> Iterator[Change]:
    was_reference, is_reference = (f.lifetime in ("borrowed", "stable") for f in (old, new))
    if old.lifetime != new.lifetime:
        if is_reference:
            breaks = old.lifetime != "borrowed"
        else:
            # A caller's changes to it no longer reach its owner.
            breaks = old.lifetime == "stable" or (was_reference and _changes(old.result))
        text = f"{subject} is now {_GIVEN[new.lifetime]}, not {_GIVEN[old.lifetime]}"
        yield Change(text, CALLS * breaks)
    if was_reference and is_reference and _changes(old.result) and not _changes(new.result):
        yield Change(f"{subject} is now const", CALLS)


def _changes(type_: d.Type) -> bool:
    return any(isinstance(each, d.NamedType) and each.mutable for each in d.walk(type_))


def _demanded(hierarchy: Hierarchy, owner: d.Class) -> list[d.Function]:
    methods = hierarchy.virtuals(owner) if owner.abstract else []
    return [each for each in methods if each.dispatch == "abstract"]


def _same_member(first: d.Function, second: d.Function) -> bool:
    same_name = (first.short_name, first.role) == (second.short_name, second.role)
    return same_name and same_parameters(first, second)


def _now(is_so: bool) -> str:
    return "now" if is_so else "no longer"
