"""`ferrule inspect`."""

from __future__ import annotations

import argparse
import json
from collections.abc import Iterator

from ..loading import probe
from ..signature import description as d
from ..signature.display import array_text, default_text, function_text, printable, type_text

_MARKS: dict[d.Role, str] = {
    "constant": "constant ",
    "static": "static ",
    "getter": "get ",
    "setter": "set ",
    "static_getter": "static get ",
    "static_setter": "static set ",
}


def main(arguments: argparse.Namespace) -> None:
    """Prints a signature, for a reader or as JSON."""
    text = probe.signature_json(arguments.module)
    module = probe.describe(arguments.module, text)
    if arguments.json:
        print(json.dumps(json.loads(text), indent=2))
    else:
        print("\n".join(map(printable, _lines(module))))


def _lines(module: d.Module) -> Iterator[str]:
    yield from _entry(f"{'model' if module.is_model else 'module'} {module.name}", module.doc, 0)
    for key, value in module.metadata:
        if key != "kind" and value:
            yield f"    {key}: {value}"
    for declared in module.types:
        yield ""
        yield from _declared(module, declared)
    for each in module.exceptions:
        base = f"extends {module.definitions[each.base].name}" if each.base else f"({each.error})"
        yield ""
        yield from _entry(f"exception {each.name} {base}", each.doc, 0)
    for function in module.functions:
        if function.owner is None:
            yield ""
            yield from _function(module, function, 0)


def _entry(head: str, doc: str, depth: int) -> Iterator[str]:
    yield "    " * depth + head
    for line in doc.strip().splitlines():
        yield ("    " * (depth + 1) + line).rstrip()


def _declared(module: d.Module, declared: d.Declared) -> Iterator[str]:
    match declared:
        case d.Enum():
            yield from _entry(
                f"{'flags' if declared.flags else 'enum'} {declared.name}", declared.doc, 0
            )
            for value in declared.values:
                yield from _entry(f"{value.name} = {value.value}", value.doc, 1)
        case d.Record() | d.Options():
            kind = "record" if isinstance(declared, d.Record) else "options"
            yield from _entry(f"{kind} {declared.name}", declared.doc, 0)
            for field in declared.fields:
                default = f" = {default_text(module, field)}" if field.has_default else ""
                text = f"{field.name}: {type_text(module, field.type)}{default}"
                yield from _entry(text, field.doc, 1)
        case d.Class():
            marks = "external " * declared.external + "thread-safe " * declared.thread_safe
            marks += "abstract " * declared.abstract + "subclassable " * declared.subclassable
            base = f" extends {array_text(declared.array)}" if declared.array else ""
            base += f" extends {module.declared(declared.base).name}" if declared.base else ""
            yield from _entry(f"{marks}class {declared.name}{base}", declared.doc, 0)
            for function in module.functions:
                if function.owner == declared.key:
                    yield from _function(module, function, 1)


def _function(module: d.Module, function: d.Function, depth: int) -> Iterator[str]:
    mark = f"{function.dispatch} " if function.dispatch else _MARKS.get(function.role, "")
    mark += "stoppable " * function.stoppable + "async " * function.is_async
    yield from _entry(mark + function_text(module, function), function.doc, depth)
    for param in function.params:
        if param.doc:
            yield "    " * (depth + 1) + f"{param.name}: {' '.join(param.doc.split())}"
