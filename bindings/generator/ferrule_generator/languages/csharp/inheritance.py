"""Virtual and abstract methods, and how native code calls their overrides."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ...signature import description as d
from ...wrapping.overloads import static_groups
from ...wrapping.package import Package
from .codecs import Codecs
from .forms import Group
from .syntax import Syntax, string
from .view import Method, View

_INHERITED = "<inheritdoc/>"


class Inheritance:
    """One package's methods, with what inheritance adds to them.

    An abstract method has a protected one beside it that calls the native code. With that a
    derived class, perhaps of another package, implements what C++ has implemented.
    """

    def __init__(self, package: Package, syntax: Syntax, view: View, codecs: Codecs) -> None:
        self._hierarchy = package.hierarchy
        self._syntax = syntax
        self._view = view
        self._codecs = codecs

    def methods(self, cls: d.Class) -> Iterator[Method]:
        """A class's instance methods."""
        own = list(self._view.methods("method", cls))
        for method in own:
            yield from self._declared(cls, method) if method.is_whole else [method]
        if not cls.abstract and (base := self._hierarchy.base(cls)):
            taken = {(each.identifier, each.signature) for each in own}
            missing = self.implementations(base)
            yield from (each for each in missing if (each.identifier, each.signature) not in taken)

    def implementations(self, cls: d.Class) -> Iterator[Method]:
        """Overrides of the methods that are abstract in a class, which leave them to C++."""
        for group in self._virtual_groups(self._hierarchy.virtuals(cls)):
            if self._is_abstract(cls, group):
                method = self._view.inherited(group)
                call = f"{_native(method)}({method.names})"
                yield replace(method, doc=_INHERITED, call=call, modifiers="public override")

    def statements(self, cls: d.Class) -> Iterator[str]:
        """The table's definitions of the virtual methods that a class declares."""
        library = self._syntax.name("Ferrule.Interop.Library")
        owner = self._syntax.defined(cls.key)
        for group in self._virtual_groups(self._hierarchy.members(cls)):
            method, first = self._view.inherited(group), group[0]
            twins = [each.base for each in group if each.base]
            twin = ", ".join(map(string, [twins[0].name, *(each.prototype for each in twins)]))
            callee = f"target.{method.identifier}"
            arguments = [
                self._view.entries[group],
                f"_library.Function({twin})",
                f"target => new {self._syntax.delegate(method.types, method.result)}({callee})",
                self._codecs.run(
                    callee, [each.type for each in first.explicit_params], first.result
                ),
            ]
            yield f"{library}.Virtual<{owner}>(\n    " + ",\n    ".join(arguments) + ");"
        for group, entry in self._view.entries.items():
            if group[0].owner == cls.key and (inherited := self._view.redeclared(group)):
                yield f"{library}.Redeclared<{owner}>({entry}, {string(inherited.prototype)});"

    def _declared(self, cls: d.Class, method: Method) -> Iterator[Method]:
        overridden = self._hierarchy.overridden(method.group[0])
        inherited = self._hierarchy.virtual(overridden) if overridden else None
        if self._is_abstract(cls, method.group):
            modifiers = "public abstract override" if inherited else "public abstract"
            yield replace(method, call="", modifiers=modifiers)
            yield replace(method, doc="", identifier=_native(method), modifiers="protected")
        elif all(each.dispatch for each in method.group):
            yield replace(method, modifiers="public override" if inherited else "public virtual")
        elif inherited is None:
            yield method
        elif not self._is_abstract(cls, (inherited,)):
            yield replace(method, modifiers="public override")

    def _is_abstract(self, cls: d.Class, group: Group) -> bool:
        """Whether no class from a method's own down to this one has C++ objects."""
        lineage = [cls, *self._hierarchy.bases(cls)]
        depth = [each.key for each in lineage].index(group[0].owner or "")
        return all(each.dispatch == "abstract" for each in group) and all(
            each.abstract for each in lineage[: depth + 1]
        )

    def _virtual_groups(self, functions: list[d.Function]) -> Iterator[Group]:
        sets: dict[str, list[d.Function]] = {}
        for function in functions:
            sets.setdefault(function.name, []).append(function)
        for overloads in sets.values():
            yield from (g for g in static_groups(overloads) if all(each.dispatch for each in g))


def _native(method: Method) -> str:
    return f"_Native_{method.identifier}"
