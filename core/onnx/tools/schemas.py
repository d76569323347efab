"""Reads schemas.txt, the table of ONNX's operator schemas. Run it to update the table.

The table lets the plug-in build without the `onnx` package. A line is one version of an operator:

    DOMAIN NAME VERSION | INPUTS | OUTPUTS | ATTRIBUTES | TYPE VARIABLES

An input or output is NAME:VARIABLE, then `?` if optional, `*` if variadic, or `**` if variadic
with mixed types. An attribute is NAME:TYPE, then `!` if required or `=DEFAULT` in JSON. A variable
is NAME=DTYPE,... where `container` says that it may be a sequence, map or optional.
"""

from __future__ import annotations

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

TABLE = Path(__file__).resolve().parent.parent / "schemas.txt"
MICROSOFT_TABLE = TABLE.with_name("schemas_microsoft.txt")
HEADER = "# Format 1. Written by tools/schemas.py, which describes it, from onnx {version}.\n"
DEFAULT_DOMAIN = "ai.onnx"
ML_DOMAIN = "ai.onnx.ml"
MICROSOFT_DOMAIN = "com.microsoft"
# Each domain's word in Kconfig symbols, in the order of kernel/registry.h's Domain.
DOMAINS = {DEFAULT_DOMAIN: "DEFAULT", ML_DOMAIN: "ML", MICROSOFT_DOMAIN: "MICROSOFT"}
OLDEST_OPSET = 7

# The numbers of ONNX's TensorProto, as in base/dtype.h.
DTYPES = {
    "float32": 1,
    "uint8": 2,
    "int8": 3,
    "uint16": 4,
    "int16": 5,
    "int32": 6,
    "int64": 7,
    "string": 8,
    "bool": 9,
    "float16": 10,
    "float64": 11,
    "uint32": 12,
    "uint64": 13,
    "complex64": 14,
    "complex128": 15,
    "bfloat16": 16,
    "float8_e4m3fn": 17,
    "float8_e4m3fnuz": 18,
    "float8_e5m2": 19,
    "float8_e5m2fnuz": 20,
    "float8_e8m0fnu": 24,
}


@dataclass(frozen=True)
class Parameter:
    """An input or output. `mark` is "", "?", "*" or "**"."""

    name: str
    variable: str
    mark: str


@dataclass(frozen=True)
class Attribute:
    """An attribute. `default` is None if it has none."""

    name: str
    type: str
    required: bool
    default: Any


@dataclass(frozen=True)
class Schema:
    """One version of an operator."""

    domain: str
    name: str
    version: int
    inputs: list[Parameter]
    outputs: list[Parameter]
    attributes: list[Attribute]
    variables: dict[str, list[str]]


def _parameter(word: str) -> Parameter:
    bare = word.rstrip("?*")
    name, variable = bare.split(":")
    return Parameter(name, variable, word[len(bare) :])


def _attribute(word: str) -> Attribute:
    head, _, default = word.partition("=")
    name, kind = head.rstrip("!").split(":")
    return Attribute(name, kind, head.endswith("!"), json.loads(default) if default else None)


def read(path: Path = TABLE) -> dict[str, list[Schema]]:
    """Each operator's versions, oldest first."""
    table: dict[str, list[Schema]] = {}
    for line in path.read_text(encoding="utf-8").splitlines()[1:]:
        head, inputs, outputs, attributes, variables = (part.split() for part in line.split("|"))
        schema = Schema(
            head[0],
            head[1],
            int(head[2]),
            [_parameter(word) for word in inputs],
            [_parameter(word) for word in outputs],
            [_attribute(word) for word in attributes],
            {word.split("=")[0]: word.split("=")[1].split(",") for word in variables},
        )
        table.setdefault(schema.name, []).append(schema)
    return table


def snake_case(name: str) -> str:
    """`reduce_sum` for ReduceSum, and `svm_classifier` for SVMClassifier."""
    name = name.replace("NaN", "Nan").replace("GLU", "Glu")
    return re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z0-9])(?=[A-Z][a-z])", "_", name).lower()


def _line(schema: Any) -> str:
    import onnx

    variables = {c.type_param_str: list(c.allowed_type_strs) for c in schema.type_constraints}
    by_number = {number: name for name, number in DTYPES.items()}
    known = {key.lower(): by_number.get(value) for key, value in onnx.TensorProto.DataType.items()}

    def parameter(formal: Any) -> str:
        variable = formal.type_str
        if variable not in variables:
            variable = f"_{formal.name}"
            variables[variable] = [formal.type_str]
        marks = {"Single": "", "Optional": "?", "Variadic": "*" if formal.is_homogeneous else "**"}
        return f"{formal.name}:{variable}{marks[formal.option.name]}"

    def attribute(formal: Any) -> str:
        head = f"{formal.name}:{formal.type.name.lower()}"
        if formal.required or not formal.default_value.type:
            return head + "!" if formal.required else head

        default = onnx.helper.get_attribute_value(formal.default_value)
        if isinstance(default, float):
            default = float(f"{default:.9g}")
        encoded = json.dumps(default, separators=(",", ":"), default=bytes.decode)
        return head + "=" + encoded.replace(" ", "\\u0020")

    def allowed(types: list[str]) -> str:
        found = {known.get(word) for text in types for word in re.findall(r"\w+", text)}
        container = any(not text.startswith("tensor") for text in types)
        names = [name for name in DTYPES if name in found] + ["container"] * container
        return ",".join(names) or "none"

    parts = [
        [schema.domain or DEFAULT_DOMAIN, schema.name, str(schema.since_version)],
        [parameter(formal) for formal in schema.inputs],
        [parameter(formal) for formal in schema.outputs],
        [attribute(formal) for _, formal in sorted(schema.attributes.items())],
        [f"{name}={allowed(types)}" for name, types in variables.items()],
    ]
    return " | ".join(" ".join(part) for part in parts)


def render() -> str:
    """The table for the installed `onnx` package."""
    import onnx

    schemas = [s for s in onnx.defs.get_all_schemas_with_history() if s.domain in ("", ML_DOMAIN)]
    schemas.sort(key=lambda s: (s.domain, s.name, s.since_version))
    lines = []
    for schema, later in zip(schemas, [*schemas[1:], None], strict=True):
        replaced = later and later.name == schema.name and later.since_version <= OLDEST_OPSET
        if schema.domain or not replaced:
            lines.append(_line(schema) + "\n")
    return HEADER.format(version=onnx.__version__) + "".join(lines)


if __name__ == "__main__":
    TABLE.write_text(render(), encoding="utf-8")
