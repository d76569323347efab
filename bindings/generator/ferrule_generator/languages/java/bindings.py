"""The package-private classes that link a module's functions and make the calls."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import starmap

from ...signature import description as d
from ...wrapping.conventions import camel, upper_snake
from . import mapping, short_calls
from .convention import CONVENTION
from .forms import Form, Substitute
from .mapping import NONE, Mapping
from .source import use

# A class's initialiser has at most 64 KiB of code. That holds this many entries, or twice as many
# codecs, and each further prototype takes a quarter of an entry's room.
ENTRIES_PER_CLASS = 1000

_NARROW_INTEGERS = ("byte", "short", "int")


@dataclass(frozen=True)
class Call:
    """A static method that calls an entry in one of its forms."""

    name: str
    result: str
    params: tuple[str, ...]
    #: The entry's method that starts it.
    begin: str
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

    def add(self, group: Sequence[d.Function], forms: Sequence[Form]) -> Entry:
        """Adds the entry of overloads that make one static method, with a call for each form."""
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
        names = {
            is_async: _claim(camel(stem) + "Async" * is_async, "", self._methods)
            for is_async in dict.fromkeys(each.is_async for each in forms)
        }
        short = None if kinds is None else f"{constant}_short"
        entry = Entry(
            self._owner,
            constant,
            first.name,
            tuple(each.prototype for each in group),
            kinds,
            tuple(self._call(each, names[each.is_async], short) for each in forms),
        )
        self.classes.setdefault(self._owner, []).append(entry)
        return entry

    def _call(self, form: Form, name: str, short: str | None) -> Call:
        types, function, result = self._types, form.function, form.function.result
        declared, adds = form.declarations(types), list(starmap(self._add, form.pairs()))
        if function.has_self:
            declared = (f"{types.boxed(function.params[0].type)} {short_calls.SELF}", *declared)
            adds.insert(0, f"addObject({short_calls.SELF})")
        adds += ["exact()"] * types.has_variant(result)
        run, end = "run()", ""
        if form.is_async:
            start, run = "return _call", f"runAsync({types.codec(result)})"
        elif result == NONE:
            start = "_call"
        elif kind := mapping.primitive(result):
            wide = "double" if kind == "float" else "long" if kind in _NARROW_INTEGERS else kind
            start = "return _call" if wide == kind else f"return ({kind}) _call"
            run = f"runFor{wide.capitalize()}()"
        else:
            start, end = types.unpack(result, "_call")
            start = f"return {start}"
        return Call(
            name,
            form.returned(types),
            declared,
            "beginAsync" if form.is_async else "begin",
            (start, *adds, run),
            f"{end};",
            short_calls.statement(function, short) if short and form.is_whole else None,
        )

    def _add(self, param: d.Parameter, own: Substitute | None) -> str:
        if own and own.dtype:
            given = f"{param.identifier}, {use('dev.ferrule.DType')}.{own.dtype.upper()}"
            writable = "true" if own.writable else "false"
            return f"addList({given})" if own.is_list else f"addArray({given}, {writable})"
        if not mapping.primitive(param.type):
            return f"addObject({self._types.argument(param)})"
        return f"add{'Unsigned' * (param.type == d.SimpleType('uint64'))}({param.identifier})"


_PREFIXES = {"constructor": "new", "setter": "set", "static_setter": "set"}


def _claim(stem: str, joint: str, taken: set[str]) -> str:
    name, number = stem, 1
    while name in taken:
        number += 1
        name = f"{stem}{joint}{number}"
    taken.add(name)
    return name
