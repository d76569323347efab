"""A module's signature, indexed by name."""

from __future__ import annotations

from . import _builtins

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Literal, NoReturn, TypeAlias, TypedDict

    #: A function, an enum's value or a record's field.
    Entry: TypeAlias = dict[str, Any]
    #: The overloads of each function, by its name.
    Functions: TypeAlias = dict[str, list[Entry]]

    class Declared(TypedDict, total=False):
        """A type that a module declares."""

        kind: Literal["enum", "record", "options", "class", "array_class", "exception"]
        name: str
        key: str
        doc: str
        external: bool
        base: str
        subclassable: bool
        error: str
        flags: bool
        values: list[Entry]
        fields: list[Entry]


class Signature:
    """What a module says of itself."""

    def __init__(self, text: str) -> None:
        parsed = _builtins.call("parse_json", text)
        self.name: str = parsed["name"]
        self.metadata: dict[str, str] = parsed["metadata"]
        self.types: list[Declared] = parsed["types"]
        #: Each type's key, by its name.
        self.keys: dict[str, str] = {each["name"]: each["key"] for each in reversed(self.types)}
        #: The keys of the classes that belong to other modules.
        self.external = {each["key"] for each in self.types if each.get("external")}
        self.functions: Functions = {}
        #: Each class's functions, by its key.
        self.members: dict[str, Functions] = {}
        for function in parsed["functions"]:
            overloads = self.functions.setdefault(function["name"], [])
            overloads.append(function)
            if owner := function.get("owner"):
                self.members.setdefault(owner, {})[function["name"]] = overloads
        #: The function behind each async form, by the form's name.
        self.async_forms: dict[str, str] = {
            form: each["name"]
            for each in parsed["functions"]
            if each.get("async") and (form := async_name(each["name"])) not in self.functions
        }


def async_name(name: str) -> str:
    """The name of a function's async form. That of `__call__` is `call_async`."""
    owner, dot, member = name.rpartition(".")
    return f"{owner}{dot}{member.strip('_') if member.startswith('__') else member}_async"


def member_values(declared: Declared) -> dict[str, int]:
    """An enum's values by name. The top bit of a flag is no sign."""
    mask = 2**64 - 1 if declared.get("flags") else -1
    return {each["name"]: each["value"] & mask for each in declared["values"]}


def unknown_kind(kind: NoReturn) -> NoReturn:
    """Ends a match over kinds of type. The type checker refuses it while any kind is left."""
    raise TypeError(f"a native type of kind {kind!r} has no Python form; upgrade ferrule")
