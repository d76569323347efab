"""Turns the `name=value` words of `ferrule run` into a call's arguments."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Iterable, Sequence
from pathlib import Path

import ferrule

from ..signature import description as d
from ..support.errors import UserError
from ..support.files import require_file
from . import notation

_STRING, _BYTES, _ANY = (d.SimpleType(name) for name in ("string", "bytes", "any"))
_TEXTS = {_STRING, _ANY}


def parse(
    loaded: ferrule.Module, module: d.Module, overloads: Sequence[d.Function], words: Sequence[str]
) -> dict[str, object]:
    """Reads each value as the types of its parameter suggest. The runtime checks the result."""
    types: dict[str, list[d.Type]] = {}
    for function in overloads:
        for param in function.params:
            types.setdefault(param.name, []).append(param.type)
    values: dict[str, object] = {}
    for word in words:
        # A model's input may have "=" in its name.
        name = max((each for each in types if word.startswith(f"{each}=")), key=len, default=None)
        if name is None:
            raise UserError(
                f"{word!r} is not name=value for a parameter of {overloads[0].name}; "
                f"it has {', '.join(types) or 'no parameters'}"
            )
        if name in values:
            raise UserError(f"the argument {name!r} is given twice")
        try:
            values[name] = _Reader(loaded, module).value(name, word[len(name) + 1 :], types[name])
        except RecursionError:
            raise UserError(f"the value of {name!r} is nested too deeply") from None
    return values


class _Reader:
    def __init__(self, loaded: ferrule.Module, module: d.Module) -> None:
        self._loaded = loaded
        self._module = module
        self._enums = {d.NamedType(each.key) for each in module.enums}

    def value(self, name: str, text: str, types: Sequence[d.Type]) -> object:
        """A parameter's value. It has several `types` only among overloads."""
        if text == "none" and any(isinstance(each, d.OptionalType) for each in types):
            return None
        kinds = _required(types)
        if kinds == {_STRING}:
            return text
        if text.startswith("@"):
            path = Path(text[1:]).expanduser()
            require_file(path)
            return path.read_bytes() if kinds == {_BYTES} else ferrule.NDArray.load(path)
        if kinds == {_BYTES}:
            data = self._as_printed(text)
            return data if isinstance(data, bytes) else text.encode(errors="surrogateescape")
        try:
            value = self._parsed(text, kinds)
        except ValueError:
            raise UserError(
                f"cannot read {text!r} for {name!r}: give a number, true or false, JSON, "
                "a value as run prints it, or @FILE.npy"
            ) from None
        # The runtime chooses among overloads, so no one of them may reshape the value.
        return self._fitted(value, kinds.pop()) if len(kinds) == 1 else value

    def _parsed(self, text: str, kinds: set[d.Type]) -> object:
        if text.lower() in notation.WORDS and not kinds & self._enums:
            return notation.WORDS[text.lower()]
        with contextlib.suppress(ValueError):
            return json.loads(text, parse_float=notation.real, object_pairs_hook=notation.table)
        if kinds & {_STRING, _ANY, *self._enums}:
            printed = self._as_printed(text)
            return text if printed is None or isinstance(printed, str | bool) else printed
        for convert in (int, notation.real):
            with contextlib.suppress(ValueError):
                return convert(text)
        return notation.read(text, self._loaded)

    def _as_printed(self, text: str) -> object:
        """Where any text will do, it is another value only if `run` prints that value just so."""
        with contextlib.suppress(ValueError, TypeError, UserError):
            if notation.show(value := notation.read(text, self._loaded)) == text:
                return value
        return None

    def _fitted(self, value: object, type_: d.Type) -> object:
        """A value with what JSON could give only as text, such as a map's keys, read by type."""
        match type_:
            case d.OptionalType(item):
                return self._fitted(value, item)
            case d.ListType(item) | d.StreamType(item) if isinstance(value, list | tuple):
                return tuple(self._fitted(each, item) for each in value)
            case d.TupleType(items):
                return self._in_order(value, items)
            case d.MapType():
                return self._map(value, type_)
            case d.ResultsType(fields):
                return self._fields(value, fields)
            case d.NamedType(key):
                return self._declared(value, self._module.declared(key))
            case d.SimpleType() | d.ListType() | d.StreamType() | d.VariantType():
                return value
            case d.FunctionType() | d.ArrayType():
                return value

    def _map(self, value: object, type_: d.MapType) -> object:
        def key(given: object) -> object:
            if isinstance(given, str) and not (kinds := _required([type_.key])) & _TEXTS:
                with contextlib.suppress(ValueError):
                    given = self._parsed(given, kinds)
            return self._fitted(given, type_.key)

        # A signature gives a map's default as pairs, and `inspect` shows it so.
        pairs = list(value.items()) if isinstance(value, dict) else value
        if not (isinstance(pairs, list) and all(map(_is_pair, pairs))):
            return value
        return notation.table((key(k), self._fitted(v, type_.value)) for k, v in pairs)

    def _declared(self, value: object, declared: d.Declared) -> object:
        match declared:
            case d.Enum(name, values=values) if isinstance(value, str):
                is_bare = any(each.name == value for each in values)
                return value if is_bare else value.removeprefix(f"{name}.")
            case d.Record(fields=fields) | d.Options(fields=fields):
                return self._fields(value, fields)
            case d.Enum() | d.Class():
                return value

    def _fields(self, value: object, fields: Sequence[d.Field]) -> object:
        if not isinstance(value, dict):
            return self._in_order(value, [each.type for each in fields])
        types = {each.name: each.type for each in fields}
        return {key: self._fitted(item, types.get(key, _ANY)) for key, item in value.items()}

    def _in_order(self, value: object, types: Sequence[d.Type]) -> object:
        if isinstance(value, list | tuple) and len(value) == len(types):
            return tuple(map(self._fitted, value, types))
        return value


def _required(types: Iterable[d.Type]) -> set[d.Type]:
    """The types, with those inside each optional and variant in its place."""
    choices = d.OptionalType | d.VariantType
    return {
        kind
        for each in types
        for kind in (_required(d.children(each)) if isinstance(each, choices) else [each])
    }


def _is_pair(value: object) -> bool:
    return isinstance(value, list | tuple) and len(value) == 2
