"""Derives the signatures of the eager operators from their schemas."""

from __future__ import annotations

from typing import Any

from schemas import DTYPES, MICROSOFT_DOMAIN, Attribute, Parameter, Schema, snake_case

_TYPES: dict[str, Any] = {
    "int": "int64",
    "float": "float32",
    "string": "string",
    "ints": {"kind": "list", "item": "int64"},
    "floats": {"kind": "list", "item": "float32"},
    "strings": {"kind": "list", "item": "string"},
    "tensor": {"kind": "array", "contiguous": True},
}
_DTYPE_ATTRIBUTES = {"to", "dtype", "output_dtype", "output_datatype", "output_type"}


def is_eager(schema: Schema) -> bool:
    """Whether the operator is a standard one that works on arrays alone."""
    if schema.domain == MICROSOFT_DOMAIN:
        return False
    return all(a.type in _TYPES for a in schema.attributes) and (
        schema.name == "Identity" or all("container" not in v for v in schema.variables.values())
    )


def _optional(name: str, item: Any) -> dict[str, Any]:
    return {"name": name, "type": {"kind": "optional", "item": item}, "default": None}


def _input(formal: Parameter) -> dict[str, Any]:
    name, array = formal.name.lower(), _TYPES["tensor"]
    if formal.mark == "?":
        return _optional(name, array)
    return {"name": name, "type": {"kind": "list", "item": array} if formal.mark else array}


def _is_dtype(formal: Attribute) -> bool:
    return formal.type == "int" and formal.name in _DTYPE_ATTRIBUTES


def _attribute(formal: Attribute) -> dict[str, Any]:
    kind, default = _TYPES[formal.type], formal.default
    if _is_dtype(formal):
        kind, default = "string", {number: name for name, number in DTYPES.items()}.get(default)
    if formal.required:
        return {"name": formal.name, "type": kind}
    if default is None:
        return _optional(formal.name, kind)
    if formal.type == "float":
        default = float(f"{default:.7g}")
    return {"name": formal.name, "type": kind, "default": default}


def describe(schema: Schema, doc: str) -> tuple[dict[str, Any], str, int]:
    """The function's signature, then the roles and the outputs that plugin/eager.cpp describes."""
    params = [(_input(formal), str(index)) for index, formal in enumerate(schema.inputs)]
    params += [(_attribute(a), "#" * _is_dtype(a) + a.name) for a in schema.attributes]
    params.sort(key=lambda entry: "default" in entry[0])

    array = {"kind": "array"}
    count = sum(formal.mark == "" for formal in schema.outputs) or len(schema.outputs)
    result: Any = array if count == 1 else {"kind": "tuple", "items": [array] * count}
    if schema.outputs[0].mark.startswith("*"):
        count, result = 0, {"kind": "list", "item": array}
    elif count > 1:
        doc += f" Returns ({', '.join(formal.name for formal in schema.outputs[:count])})."
    signature = {
        "name": snake_case(schema.name),
        "doc": f"{doc}\n\nONNX's {schema.name}, version {schema.version}.",
        "params": [param for param, _ in params],
        "result": result,
    }
    return signature, " ".join(role for _, role in params), count
