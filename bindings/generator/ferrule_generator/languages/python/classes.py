"""What a class's place in its hierarchy, and its protocols, mean for Python."""

from __future__ import annotations

from collections.abc import Sequence

from ...signature import description as d
from ...wrapping.package import Package

#: Pickles go through the runtime, which calls these two itself.
_STATE = ("__getstate__", "__setstate__")
#: An array's own, which its class cannot replace.
_OF_ARRAYS = (
    *("__len__", "__getitem__", "__setitem__", "__iter__"),
    *("__eq__", "__lt__", "__hash__", "__str__", "__repr__"),
)


class Classes:
    """What the templates ask about one package's classes."""

    def __init__(self, package: Package) -> None:
        self._module = package.module
        self._hierarchy = package.hierarchy

    def depth(self, key: str) -> int:
        """How many bases a type has."""
        declared = self._module.declared(key)
        return len(self._hierarchy.bases(declared)) if isinstance(declared, d.Class) else 0

    def has_unknown_base(self, owner: d.Class) -> bool:
        """Whether the base is of a module whose package is unknown, and so found on import."""
        return owner.base is not None and self._hierarchy.base(owner) is None

    def protocol(self, owner: d.Class, overloads: Sequence[d.Function]) -> str:
        """The name of Python's that a method has besides its own, if any."""
        name = next((each.protocol for each in overloads if each.protocol), "")
        return "" if name in _STATE or (owner.array and name in _OF_ARRAYS) else name

    def extending(self, owner: d.Class) -> list[str]:
        """The methods that need their bases' of that name: for their overloads, or for `super`."""
        names: list[str] = []
        for own in self._module.overloads("method", owner):
            is_plain = owner.subclassable and not any(each.dispatch for each in own)
            hides_virtual = is_plain and any(map(self._hierarchy.virtual, own))
            if hides_virtual or self._hierarchy.with_inherited(own) != own:
                names += filter(None, [own[0].identifier, self.protocol(owner, own)])
        return names

    def typed_methods(self, owner: d.Class) -> list[tuple[d.Function, ...]]:
        """A stub's methods. It repeats inherited abstract ones, to say whether they still are."""
        sets = list(self._module.overloads("method", owner))
        names = {each[0].identifier for each in sets}
        base = self._hierarchy.base(owner)
        if owner.abstract or (base and base.abstract):
            for each in self._hierarchy.virtuals(owner):
                if each.dispatch == "abstract" and each.identifier not in names:
                    names.add(each.identifier)
                    sets.append((each,))
        return [self._hierarchy.with_inherited(each) for each in sets]

    def is_abstract(self, owner: d.Class, overloads: Sequence[d.Function]) -> bool:
        """Whether a subclass must override a method."""
        virtuals = filter(None, map(self._hierarchy.virtual, overloads))
        return owner.abstract and any(each.dispatch == "abstract" for each in virtuals)
