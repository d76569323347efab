"""The members of classes, with their bases and trampolines."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from ..signature import description as d
from . import cursors, operators, trampolines
from .cursors import Cursor, key_of, kind, qualified
from .cxx_types import Types, copies_pointers
from .entries import Entry, Unbindable, bound
from .functions import Callee, describe, entries_of, template_entry
from .variables import constant_entry, field_entry


def trampoline_key(entry: Entry) -> str:
    """What a check strikes in order to keep a class without its trampoline."""
    return f"{entry.key} trampoline"


def registered_base(scope: Cursor, types: Types) -> Cursor | None:
    """The first class that it derives from, directly or not, and that is bound."""
    _, *bases = cursors.lineage(scope, public=True)
    return next((each for each in bases if types.instance_class(each.type)), None)


def public_members(scope: Cursor, takes: Callable[[str], bool]) -> Iterator[Cursor]:
    """What a class itself declares, but for its named types."""
    kinds = ("CONSTRUCTOR", "CXX_METHOD", "CONVERSION_FUNCTION", "FUNCTION_TEMPLATE")
    for child in cursors.children(scope, *kinds, "FIELD_DECL", "VAR_DECL", "ENUM_DECL"):
        if child.access_specifier.name != "PUBLIC" or not cursors.is_available(child):
            continue
        if kind(child) != "ENUM_DECL":
            members = [] if operators.is_implied(child) or cursors.is_unnamed(child) else [child]
        else:
            members = cursors.children(child, "ENUM_CONSTANT_DECL") * cursors.is_unnamed(child)
        yield from (each for each in members if takes(qualified(each)))


class Classes:
    """Fills in classes, each after its bases."""

    def __init__(
        self, types: Types, takes: Callable[[str], bool], struck: Mapping[str, str]
    ) -> None:
        self._types, self._takes, self._struck = types, takes, struck
        #: By a class's key: its members with its bases', and those of them that are virtual.
        self._members: dict[str, list[Entry]] = {}
        self._virtuals: dict[str, trampolines.Methods] = {}

    def fill(self, entry: Entry, scope: Cursor, free_operators: Sequence[Cursor]) -> None:
        """Gives a class's entry its members, and its call the base and the trampoline."""
        assert isinstance(entry.type, d.Class)
        owner, base = entry.type, registered_base(scope, self._types)
        base_key = key_of(base) if base else ""
        own: dict[object, Entry] = {}
        for cursor in (*self._declared(scope, base), *free_operators):
            entries = self._strike(self._entries(cursor, scope, owner))
            entry.members += entries
            if kind(cursor) == "CXX_METHOD":
                own[cursors.signature(cursor)] = entries[0]
        entry.members += _other_bases(scope, base)
        self._members[entry.key] = [*self._members.get(base_key, []), *entry.members]
        self._virtuals[entry.key] = self._virtuals.get(base_key, {})

        constructors = self._strike(self._constructors(scope, owner))
        related = [qualified(scope), *([qualified(base)] if base else [])]
        try:
            if name := self._subclassable(entry, scope, own, constructors):
                related.append(name)
        except Unbindable as problem:
            entry.members.append(Entry("", "its subclasses", None, reason=str(problem)))
        if not entry.trampoline:
            is_abstract = scope.is_abstract_record()
            is_usable = {key_of(each) for each in self._own_constructors(scope, "PUBLIC")}
            is_usable.add(f"{entry.key}()")
            constructors = [
                each
                for each in constructors
                if not is_abstract and each.key.split()[0] in is_usable
            ]
        entry.members[:0] = constructors
        entry.call = f"class_<{', '.join(related)}>"
        entry.type = replace(
            owner,
            base=base_key or None,
            abstract=scope.is_abstract_record(),
            subclassable=bool(entry.trampoline),
        )

    def _strike(self, entries: Iterable[Entry]) -> list[Entry]:
        return [
            replace(each, reason=each.reason or self._struck.get(each.key, "")) for each in entries
        ]

    def _declared(self, scope: Cursor, base: Cursor | None) -> Iterator[Cursor]:
        """Its members but constructors, and but the overrides that its base's entries reach."""
        inherited = {
            cursors.signature(method)
            for each in (cursors.lineage(base) if base else ())
            if self._types.instance_class(each.type)
            for method in cursors.children(each, "CXX_METHOD")
            if method.is_virtual_method() and cursors.is_public(method)
        }
        for cursor in public_members(scope, self._takes):
            is_override = kind(cursor) == "CXX_METHOD" and cursors.signature(cursor) in inherited
            if not is_override and kind(cursor) != "CONSTRUCTOR":
                yield cursor

    def _entries(self, cursor: Cursor, scope: Cursor, owner: d.Class) -> list[Entry]:
        if kind(cursor) == "FIELD_DECL":
            return [field_entry(cursor, owner, self._types)]
        if kind(cursor) in ("VAR_DECL", "ENUM_CONSTANT_DECL"):
            return [constant_entry(cursor, owner, self._types)]
        if kind(cursor) == "FUNCTION_TEMPLATE":
            return [template_entry(cursor, "functions")]
        if operators.symbol(cursor):
            return operators.operator_entries(cursor, scope, owner, self._types)
        name, params = cursor.spelling, cursors.parameters(cursor)
        callee = Callee(
            cursor, name, "static", params, f"{qualified(cursor)}({{}})", "", owner, scope
        )
        if not cursor.is_static_method():
            callee.role, callee.call = "method", f"self.{name}({{}})"
            callee.self_type = f"{'const ' * cursor.is_const_method()}{qualified(scope)}&"
        namesakes = Counter(each.spelling for each in cursor.semantic_parent.get_children())
        if namesakes[name] == 1 and cursor.type.get_ref_qualifier().name == "NONE":
            callee.address = f"&{qualified(cursor)}"
        return entries_of(callee, self._types)

    def _own_constructors(self, scope: Cursor, *access: str) -> list[Cursor]:
        return [
            each
            for each in cursors.children(scope, "CONSTRUCTOR")
            if each.access_specifier.name in access
            and cursors.is_available(each)
            and not each.is_move_constructor()
            and self._takes(qualified(each))
        ]

    def _constructors(self, scope: Cursor, owner: d.Class) -> Iterator[Entry]:
        """Its public constructors, and the protected ones that a trampoline could use."""
        if not all(map(cursors.is_public, cursors.children(scope, "DESTRUCTOR"))):
            return
        itself = d.NamedType(owner.key)
        if not cursors.declares_constructor(scope) and cursors.has_default_constructor(scope):
            function = describe("", "constructor", owner, [], itself)
            yield Entry(
                f"{owner.key}()", scope.spelling, "constructors", "init<>", functions=[function]
            )
        for each in self._own_constructors(scope, "PUBLIC", "PROTECTED"):
            if not each.is_copy_constructor():
                callee = Callee(
                    each, "", "constructor", cursors.parameters(each), "", "", owner, scope
                )
                yield from entries_of(callee, self._types)
            elif cursors.is_public(each) and not scope.is_abstract_record():
                function = describe("__copy__", "method", owner, [], itself)
                entry = Entry(
                    key_of(each), scope.spelling, "constructors", "copyable", functions=[function]
                )
                if copies_pointers(scope):
                    entry.reason = "a copy would share its raw pointers. Use the line if it may."
                yield entry

    def _subclassable(
        self, entry: Entry, scope: Cursor, own: trampolines.Methods, constructors: list[Entry]
    ) -> str:
        """Gives a class a trampoline if it can have one, and says what that is called."""
        assert isinstance(entry.type, d.Class)
        nearest = trampolines.nearest_virtuals(scope)
        inherited = self._virtuals[entry.key]
        own = dict(trampolines.overridable(own, self._members[entry.key], nearest))
        name, methods = f"Host{entry.name}", {**inherited, **own}
        if cursors.is_final(scope) or not (methods or scope.is_abstract_record()):
            return ""
        if reason := self._struck.get(trampoline_key(entry)):
            raise Unbindable(reason)
        lines = trampolines.trampoline(scope, name, methods, nearest)
        if not methods or not any(each.call.startswith("init") for each in bound(constructors)):
            return ""
        # What a base leaves abstract and this class defines, a host no longer has to override.
        for signature, method in inherited.items():
            if method.call == "def_abstract" and not nearest[signature].is_pure_virtual_method():
                again = self._entries(nearest[signature], scope, entry.type)[0]
                own[signature] = replace(again, key=trampoline_key(entry), kind=None)
                entry.members.append(own[signature])
        for signature, method in own.items():
            trampolines.make_virtual(method, nearest[signature])
        entry.trampoline, self._virtuals[entry.key] = lines, {**inherited, **own}
        return name


def _other_bases(scope: Cursor, base: Cursor | None) -> Iterator[Entry]:
    for each in cursors.bases(scope, public=True):
        has_members = any(public_members(each, bool)) or cursors.is_specialisation(each)
        if (
            has_members
            and not cursors.is_same(each, base)
            and not qualified(each).startswith("std::")
        ):
            reason = "it is not the one registered base. Bind the members that you need here."
            yield Entry("", f"the members of {cursors.spell(each.type)}", None, reason=reason)
