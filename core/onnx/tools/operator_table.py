"""Writes docs/reference/operators.md from the registrations."""

from __future__ import annotations

import eager
import registrations
import schemas

PAGE = registrations.ROOT.parent.parent / "docs/reference/operators.md"

_INTRODUCTION = """\
# Operators

<!-- core/onnx/tools/operator_table.py writes this page from the sources' registrations. -->

An operator has the meaning that the model's own opset gives it. *Versions* are those at which its
schema changed, from the one in force at opset 7. Its Kconfig option is `CONFIG_ONNX_OP_` and its
name in capitals. *Eager* is its name in `ferrule.ops`; Java and C# spell that in their own case.
[Models](models.md) describes selection, custom operators and the limits.
"""

_MICROSOFT = """
## com.microsoft

These are what ONNX Runtime's quantiser and transformer optimiser, and skl2onnx's text pipelines,
write. An option starts with `CONFIG_ONNX_OP_MICROSOFT_`. Most are rewritten at load to standard
operators of opset 23, whose names errors and profiles then show, and which `ferrule onnx select`
selects too. For a model with any other, use the export that it was made from.

"""


def _row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |\n"


def _table(*headings: str) -> str:
    return _row(*headings) + "|---" * len(headings) + "|\n"


def render() -> str:
    """The page."""
    sources = registrations.scan()
    page = _INTRODUCTION
    for domain in schemas.DEFAULT_DOMAIN, schemas.ML_DOMAIN:
        page += f"\n## {domain}\n\n" + _table("Operator", "Versions", "Eager", "What it does")
        for op in sources.operators:
            if op.domain == domain:
                versions = ", ".join(str(schema.version) for schema in op.versions)
                name = f"`{schemas.snake_case(op.name)}`" * eager.is_eager(op.versions[-1])
                page += _row(op.name, versions, name, op.doc)
    page += _MICROSOFT + _table("Operator", "Runs as", "What it does")
    for op in sources.operators:
        if op.domain == schemas.MICROSOFT_DOMAIN:
            how = "Standard operators" if op.is_rewritten else "A kernel of its own"
            page += _row(op.versions[0].name, how, op.doc)
    missing = sorted(schemas.read().keys() - {op.name for op in sources.operators})
    page += (
        f"\n## Not implemented\n\n{', '.join([*missing, 'the preview and training domains'])}.\n"
    )
    page += (
        "\n## Passes\n\nThey run in this order, unless a model is loaded with `optimize` off.\n\n"
    )
    page += _table("Option", "What it does")
    return page + "".join(_row(f"`CONFIG_{entry.option}`", entry.doc) for entry in sources.passes)


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8")
