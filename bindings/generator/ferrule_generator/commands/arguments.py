"""Turns the `name=value` words of `ferrule run` into a call's arguments."""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path

import ferrule

from ..signature import description as d
from ..support.errors import UserError
from ..support.files import require_file

_WORDS = {"none": None, "true": True, "false": False}
_STRING, _BYTES, _ANY = (d.SimpleType(name) for name in ("string", "bytes", "any"))


def parse(
    module: d.Module, overloads: Sequence[d.Function], words: Sequence[str]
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
        values[name] = _value(module, name, word[len(name) + 1 :], types[name])
    return values


def _value(module: d.Module, name: str, text: str, types: Sequence[d.Type]) -> object:
    if text == "none" and any(isinstance(each, d.OptionalType) for each in types):
        return None
    kinds = {each.item if isinstance(each, d.OptionalType) else each for each in types}
    enums = {d.NamedType(each.key) for each in module.enums}
    if kinds == {_STRING}:
        return text
    if text.startswith("@"):
        path = Path(text[1:]).expanduser()
        require_file(path)
        return path.read_bytes() if kinds == {_BYTES} else ferrule.NDArray.load(path)
    if kinds == {_BYTES}:
        return text.encode(errors="surrogateescape")
    if text.lower() in _WORDS and not kinds & enums:
        return _WORDS[text.lower()]
    try:
        return json.loads(text, parse_float=_number)
    except RecursionError:
        raise UserError(f"the value of {name!r} is nested too deeply") from None
    except ValueError:
        if kinds & {_STRING, _ANY, *enums}:
            return text
    for convert in (int, _number):
        try:
            return convert(text)
        except ValueError:
            continue
    raise UserError(
        f"cannot read {text!r} for {name!r}: give a number, true or false, JSON, or @FILE.npy"
    )


def _number(text: str) -> float:
    number = float(text)
    if abs(number) == float("inf") and "inf" not in text.lower():
        raise UserError(f"{text} is too large for a float")
    return number
