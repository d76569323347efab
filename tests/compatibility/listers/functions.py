"""Lists the packed functions of the runtime and of the ONNX plug-in."""

import json
import re
from pathlib import Path

import ferrule

ROOT = Path(__file__).parents[3]


def builtins():
    """The runtime cannot be asked for their names, so those come from its table."""
    source = (ROOT / "core/runtime/builtins.cpp").read_text(encoding="utf-8")
    table = re.search(r"kBuiltins\[\] = \{\n(.*?)^\};", source, re.DOTALL | re.MULTILINE)[1]
    for name in re.findall(r'^    \{"([\w.]+)"', table, re.MULTILINE):
        overloads = json.loads(ferrule.lookup_function(f"ferrule.{name}").signature)
        yield from lines("", {"functions": overloads, "types": []})


def plugin():
    """Its eager operators too, from which each language's `Ops` is generated."""
    onnx = ferrule.lookup_function("ferrule.plugin")("onnx")
    yield from lines("onnx.", json.loads(onnx.signature))
    yield from lines("onnx.ops.", json.loads(onnx["ops"]().signature))


def lines(scope, signature):
    """An optional parameter has a line of its own, so that one more at the end is an addition."""
    stable = [each for each in signature["functions"] if "experimental" not in each["name"]]
    for declared in signature["types"]:
        if any(declared["key"] in each["prototype"] for each in stable):
            for position, field in enumerate(declared.get("fields", [])):
                yield f"{declared['key']}: field {position} {_typed(field)}"
    for function in stable:
        name = scope + function["name"]
        required = [_typed(each) for each in function["params"] if "default" not in each]
        yield f"{name}({', '.join(required)}) -> {_type(function['result'])}"
        for position, each in enumerate(function["params"]):
            if "default" in each and not each["name"].startswith("experimental"):
                yield f"{name}: optional {position} {_typed(each)} = {json.dumps(each['default'])}"


def _typed(entry):
    return f"{entry['name']}: {_type(entry['type'])}"


def _type(description):
    if isinstance(description, list):
        return f"[{', '.join(map(_type, description))}]"
    if not isinstance(description, dict):
        return "_" if description is None else str(description)
    # The runtime copies a strided argument, and lends one as a view, unseen by the caller.
    unseen = ("kind", "view") if description.get("writable") else ("kind", "view", "contiguous")
    parts = [
        key if value is True else _type(value)
        for key, value in description.items()
        if key not in unseen and value not in (None, False)
    ]
    return description["kind"] + (f"<{', '.join(parts)}>" if parts else "")
