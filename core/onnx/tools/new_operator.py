"""Starts a new operator from ONNX's schema: a kernel with its registration, and a test.

It never overwrites a file.
"""

from __future__ import annotations

import argparse
import json
from pathlib import Path

import registrations
import schemas
from schemas import Attribute, Schema

_SCALARS = {"int": ("int64_t", 0), "float": ("float", 0.0), "string": ("std::string", "")}

_KERNEL = """\
#include "kernel/kernel.h"

namespace ferrule::onnx {{
namespace {{

// Versions: {versions}. Tell them apart with node.since().
class {name} final : public Kernel {{
 public:
  explicit {name}([[maybe_unused]] const Node& node){initializers} {{
    // Remove this once run() is written. Until then, models with the operator are refused at load.
    unsupported("operator {name}");
  }}

  void run([[maybe_unused]] Context& context) const override {{
{operands}  }}
{members}}};

}}  // namespace

FERRULE_OPERATOR({name}, "Computes {outputs}.", make<{name}>)

}}  // namespace ferrule::onnx
"""

_TEST = '''\
"""{name}, against an independent implementation."""

import pytest
from operators import agree, floats


@pytest.mark.parametrize("opset", {opsets})
def test_{snake}(opset):
    agree("{name}", opset, [{inputs}]{keywords})
'''


def _member(attribute: Attribute) -> tuple[str, str] | None:
    """The C++ type of an attribute, and the expression that reads it."""
    key = json.dumps(attribute.name)
    if attribute.type in _SCALARS:
        cpp_type, zero = _SCALARS[attribute.type]
        default = json.dumps(zero if attribute.default is None else attribute.default)
        fallback = "" if attribute.required else f", {default}" + "F" * (cpp_type == "float")
        return cpp_type, f"node.get_{attribute.type}({key}{fallback})"
    if attribute.type == "ints":
        return "Dims", f"node.get_dims({key})"
    if attribute.type in ("floats", "strings", "tensor"):
        return "Tensor", f"node.has({key}) ? node.get_tensor({key}) : Tensor()"
    return None


def _operands(schema: Schema) -> str:
    lines = []
    for index, formal in enumerate(schema.inputs):
        allowed = ", ".join(schema.variables[formal.variable])
        read = "optional_input" if formal.mark == "?" else "input"
        more = " and those after it" * formal.mark.startswith("*")
        lines.append(f"{formal.name} is context.{read}({index}){more}: {allowed}")
    for index, formal in enumerate(schema.outputs):
        lines.append(f"{formal.name} is context.output({index}, dtype, shape)")
    return "".join(f"    // {line}.\n" for line in lines)


def kernel_source(versions: list[Schema]) -> str:
    """A kernel that reads the attributes, and refuses to load until it is written."""
    schema = versions[-1]
    members = {f"{a.name}_": member for a in schema.attributes if (member := _member(a))}
    initializers = ",\n        ".join(f"{name}({read})" for name, (_, read) in members.items())
    declarations = "".join(f"  {cpp_type} {name};\n" for name, (cpp_type, _) in members.items())
    return _KERNEL.format(
        name=schema.name,
        versions=", ".join(str(each.version) for each in versions),
        initializers=f"\n      : {initializers}" if members else "",
        operands=_operands(schema),
        members=f"\n private:\n{declarations}" if members else "",
        outputs=" and ".join(formal.name for formal in schema.outputs),
    )


def test_source(versions: list[Schema]) -> str:
    """A test of every version."""
    schema = versions[-1]
    is_default = schema.domain == schemas.DEFAULT_DOMAIN
    return _TEST.format(
        name=schema.name,
        snake=schemas.snake_case(schema.name),
        opsets=[max(each.version, schemas.OLDEST_OPSET * is_default) for each in versions],
        inputs=", ".join("floats(2, 3)" for formal in schema.inputs if formal.mark != "?"),
        keywords="" if is_default else f', domain="{schema.domain}"',
    )


def main() -> None:
    """The command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", help="the operator, as ONNX spells it")
    parser.add_argument("--family", default="elementwise", help="its folder under core/onnx/ops")
    parser.add_argument("--root", type=Path, default=registrations.ROOT.parent.parent)
    arguments = parser.parse_args()
    versions = schemas.read().get(arguments.name)
    if versions is None:
        parser.error(f"ONNX has no operator {arguments.name}; tools/schemas.py updates the table")
    for op in registrations.scan(arguments.root / "core/onnx").operators:
        if op.name == arguments.name:
            parser.error(f"{op.source} already registers {op.name}")

    snake = schemas.snake_case(arguments.name)
    files = {
        arguments.root / "core/onnx/ops" / arguments.family / f"{snake}.cpp": kernel_source,
        arguments.root / "tests/onnx" / f"test_ops_{snake}.py": test_source,
    }
    for path in files:
        if path.exists():
            parser.error(f"{path} exists, and is left as it is")
    for path, source in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(source(versions))
        print(path)


if __name__ == "__main__":
    main()
