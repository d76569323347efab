"""The package-private classes that link a module's functions and make the calls."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ...signature import description as d
from ...wrapping.conventions import camel, upper_snake
from . import mapping, short_calls
from .convention import CONVENTION
from .mapping import NONE, Mapping

# A class's initialiser has at most 64 KiB of code. That holds this many entries, or twice as many
# codecs, and each further prototype takes a quarter of an entry's room.
ENTRIES_PER_CLASS = 1000

_NARROW_INTEGERS = ("byte", "short", "int")


@dataclass(frozen=True)
class Call:
    """A static method that calls an entry with some number of arguments."""

    result: str
    params: tuple[str, ...]
    #: The statement that makes the call, as a chain of method calls and what ends it.
    chain: tuple[str, ...]
    end: str
    #: For a call with all the arguments of a short function, the statement to use instead.
    short: short_calls.Statement | None


@dataclass(frozen=True)
class Entry:
    """The constant through which one function, or one group of overloads, is called."""

    owner: str
    constant: str
    #: The name of its calls.
    method: str
    name: str
    prototypes: tuple[str, ...]
    #: The parameters as `Entry.asShort` takes them, if the function can be called that way.
    kinds: str | None
    calls: tuple[Call, ...]


class Bindings:
    """Collects entries into as many classes as they need. The first also has the codecs."""

    def __init__(self, module: d.Module, types: Mapping) -> None:
        self._module = module
        self._types = types
        # A constant would hide a class of its name, and a parameter would hide the constant.
        self._constants = {each.identifier for each in module.types} | types.variables
        self._methods = set(CONVENTION.keywords | CONVENTION.reserved_functions)
        self._owner = types.bindings
        self._room = ENTRIES_PER_CLASS - mapping.count_codecs(module) / 2
        #: The entries, by their class.
        self.classes: dict[str, list[Entry]] = {self._owner: []}

    def add(self, group: Sequence[d.Function]) -> Entry:
        """Adds the entry of overloads that make one static method."""
        first = group[0]
        size = 1 + (len(group) - 1) / 4
        if size > self._room:
            self._owner = self._types.helper_name(f"{self._types.bindings}{len(self.classes) + 1}")
            self._room = ENTRIES_PER_CLASS
        self._room -= size

        stem = f"{_PREFIXES.get(first.role, '')}_{first.name}"
        stem = stem if upper_snake(stem)[:1].isalpha() else f"call_{stem}"
        constant = _claim(upper_snake(stem), "_", self._constants)
        kinds = short_calls.kinds(self._module, first)
        entry = Entry(
            self._owner,
            constant,
            _claim(camel(stem), "", self._methods),
            first.name,
            tuple(each.prototype for each in group),
            kinds,
            tuple(
                self._call(first, params, None if kinds is None else f"{constant}_short")
                for params in forms(first)
            ),
        )
        self.classes.setdefault(self._owner, []).append(entry)
        return entry

    def _call(self, function: d.Function, params: Sequence[d.Parameter], short: str | None) -> Call:
        types, result = self._types, function.result
        declared, adds = types.declarations(params), list(map(self._add, params))
        if function.has_self:
            declared = (f"{types.boxed(function.params[0].type)} {short_calls.SELF}", *declared)
            adds.insert(0, f"addObject({short_calls.SELF})")

        run, end = "run()", ""
        if function.item is not None:
            start, end = f"return {types.codec(function.item)}.iterate(_call", ")"
        elif result == NONE:
            start = "_call"
        elif kind := mapping.primitive(result):
            wide = "double" if kind == "float" else "long" if kind in _NARROW_INTEGERS else kind
            start = "return _call" if wide == kind else f"return ({kind}) _call"
            run = f"runFor{wide.capitalize()}()"
        else:
            start, end = types.unpack(result, "_call")
            start = f"return {start}"
        is_whole = params == function.explicit_params
        return Call(
            types.returned(function),
            declared,
            (start, *adds, run),
            f"{end};",
            short_calls.statement(function, short) if short and is_whole else None,
        )

    def _add(self, param: d.Parameter) -> str:
        if not mapping.primitive(param.type):
            return f"addObject({self._types.argument(param)})"
        return f"add{'Unsigned' * (param.type == d.SimpleType('uint64'))}({param.identifier})"


_PREFIXES = {"constructor": "new", "setter": "set", "static_setter": "set"}


def forms(function: d.Function) -> list[tuple[d.Parameter, ...]]:
    """Java has no default arguments, so each shorter list of parameters is an overload."""
    params = function.explicit_params
    return [params[:count] for count in range(len(params), function.required - 1, -1)]


def _claim(stem: str, joint: str, taken: set[str]) -> str:
    name, number = stem, 1
    while name in taken:
        number += 1
        name = f"{stem}{joint}{number}"
    taken.add(name)
    return name
