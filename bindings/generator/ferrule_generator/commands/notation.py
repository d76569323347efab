"""Values as `ferrule run` prints them, and reads them back."""

from __future__ import annotations

import ast
import dataclasses
import datetime
import enum
import keyword
import struct
from collections.abc import Iterable
from typing import Any

import ferrule

from ..support.errors import UserError

#: The words for values, which may be written in any case.
WORDS = {"none": None, "true": True, "false": False}
#: A larger array is shown only in part.
_WHOLE_ARRAY = 1000


def show(value: object) -> str:
    """A value on one line. `read` gives it back, unless it is a large array or a live object."""
    name = type(value).__name__
    is_spelt = name.isidentifier() and not keyword.iskeyword(name)
    if isinstance(value, enum.IntFlag):
        members = type(value).__members__.items()
        parts = [f"{name}.{key}" for key, each in members if each and each in value]
        if value.name in type(value).__members__:
            parts = [f"{name}.{value.name}"]
        return " | ".join(parts) if is_spelt and parts else str(value.value)
    if isinstance(value, enum.IntEnum):
        return f"{name}.{value.name}" if is_spelt else str(value.value)
    if dataclasses.is_dataclass(value):
        fields = {each.name: getattr(value, each.name) for each in dataclasses.fields(value)}
        listed = ", ".join(f"{key}={show(item)}" for key, item in fields.items())
        return f"{name}({listed})" if is_spelt else show(tuple(fields.values()))
    match value:
        case list():
            return f"[{', '.join(map(show, value))}]"
        case tuple():
            return f"({', '.join(map(show, value))}{',' * (len(value) == 1)})"
        case set() | frozenset() if value:
            return "{" + ", ".join(sorted(map(show, value))) + "}"
        case datetime.timedelta():
            return repr(value).removeprefix("datetime.")
        case dict():
            return "{" + ", ".join(f"{show(k)}: {show(v)}" for k, v in value.items()) + "}"
        case ferrule.NDArray(dtype="float32", device="cpu") if 0 < value.size <= _WHOLE_ARRAY:
            # An array's own text has too few digits to tell every float32 from the next.
            return f"{name}({_shortest(value.tolist())}, shape={value.shape}, dtype=float32)"
        case _:
            return repr(value)


def _shortest(item: Any) -> object:
    if isinstance(item, list):
        return [_shortest(each) for each in item]
    rounded = (float(f"{item:.{digits}g}") for digits in range(6, 10))
    exact = struct.pack("f", item)
    return next((each for each in rounded if struct.pack("f", each) == exact), item)


def read(text: str, module: ferrule.Module) -> object:
    """The value that `show` prints as `text`, else a `ValueError`. No code is run."""
    try:
        node = ast.parse(text.strip(), mode="eval").body
    except (SyntaxError, MemoryError, RecursionError):
        raise ValueError(text) from None
    # 1,5 is more likely a decimal comma than a pair.
    if isinstance(node, ast.Tuple) and not text.strip().startswith("("):
        raise ValueError(text)
    return _value(node, module)


def real(text: str) -> float:
    """A float, which is infinite only if it is written so."""
    number = float(text)
    if abs(number) == float("inf") and "inf" not in text.lower():
        raise UserError(f"{text} is too large for a float")
    return number


def table(pairs: Iterable[tuple[Any, Any]]) -> dict[Any, Any]:
    """A dict that has lost no entry."""
    result: dict[Any, Any] = {}
    for key, value in pairs:
        if key in result:
            raise UserError(f"the key {show(key)} is given twice")
        result[key] = value
    return result


def _value(node: ast.expr | None, module: ferrule.Module) -> Any:
    match node:
        case ast.List(items):
            return [_value(each, module) for each in items]
        case ast.Tuple(items):
            return tuple(_value(each, module) for each in items)
        case ast.Set(items):
            return frozenset(_value(each, module) for each in items)
        case ast.Call(ast.Name("set" | "frozenset"), [], []):
            return frozenset()
        case ast.Call(ast.Name("timedelta"), items, fields):
            parts = table((each.arg, _value(each.value, module)) for each in fields)
            return datetime.timedelta(*(_value(each, module) for each in items), **parts)
        case ast.BinOp(left, ast.BitOr(), right):
            return _value(left, module) | _value(right, module)
        case ast.Dict(keys, values):
            pairs = zip(keys, values, strict=True)
            return table((_value(key, module), _value(item, module)) for key, item in pairs)
        case ast.Attribute(ast.Name(name), member):
            members = getattr(_declared(name, module), "__members__", {})
            if member not in members:
                raise ValueError(f"{name}.{member}")
            return members[member]
        case ast.Call(
            ast.Name("NDArray"), [items], [ast.keyword("shape", shape), ast.keyword("dtype", dtype)]
        ):
            if any(
                isinstance(each, ast.Constant) and each.value is ... for each in ast.walk(items)
            ):
                raise UserError("an array shown in part cannot be read: save it with -o DIR")
            array = ferrule.asarray(_value(items, module), ast.unparse(dtype))
            return array.reshape(_value(shape, module))
        case ast.Call(ast.Name(name), items, fields):
            record = _declared(name, module)
            if not (isinstance(record, type) and dataclasses.is_dataclass(record)):
                raise ValueError(name)
            named = table((each.arg, _value(each.value, module)) for each in fields)
            return record(*(_value(each, module) for each in items), **named)
        case ast.Constant(str() | bytes() | int() as constant):
            return constant
        case None:
            raise ValueError("**")
        case _:
            return _scalar(ast.unparse(node).replace(" ", ""))


def _scalar(text: str) -> object:
    if text.lower() in WORDS:
        return WORDS[text.lower()]
    if text.lstrip("+-").isdigit():
        return int(text)
    return complex(text) if text.endswith("j") else real(text)


def _declared(name: str, module: ferrule.Module) -> object:
    try:
        # A type may have the name of one of Module's own attributes.
        return module.__getattr__(name)
    except AttributeError:
        raise ValueError(name) from None
