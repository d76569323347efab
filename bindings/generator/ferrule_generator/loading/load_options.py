"""A model's load options, as the command line and ferrule.toml give them."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from typing import TypeAlias

from ..support.errors import UserError
from . import onnx

#: The value of an option.
Value: TypeAlias = bool | int | list[str]

_KINDS = {bool: "true or false", int: "a whole number", list: "a list of names"}


def combine(table: Mapping[str, object], words: Iterable[str]) -> dict[str, Value]:
    """Lays `NAME=VALUE` words over a table of values, and checks each by the plug-in's `load`."""
    values = dict(table)
    for word in words:
        name, _, text = (part.strip() for part in word.partition("="))
        values[name] = _parse(text, _kind_of(name))
    checked: dict[str, Value] = {}
    for name, value in values.items():
        kind = _kind_of(name)
        is_names = isinstance(value, list) and all(isinstance(each, str) for each in value)
        if type(value) is not kind or not (is_names or isinstance(value, int)):
            raise UserError(f"the load option {name!r} must be {_KINDS[kind]}, not {value!r}")
        checked[name] = value  # type: ignore[assignment]
    return checked


def _kind_of(name: str) -> type:
    functions = json.loads(onnx.plugin().signature)["functions"]
    [load] = (each for each in functions if each["name"] == "load")
    kinds = {each["name"]: type(each["default"]) for each in load["params"][1:]}
    # Custom operators are functions, which only a program can give.
    del kinds["operators"]
    if name not in kinds:
        raise UserError(f"{name!r} is not one of the load options {', '.join(kinds)}")
    return kinds[name]


def _parse(text: str, kind: type) -> object:
    if kind is list:
        return [each.strip() for each in text.split(",")]
    try:
        return json.loads(text.lower())
    except (ValueError, RecursionError):
        return text
