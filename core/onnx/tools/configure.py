"""Turns a Kconfig file into the plug-in's list of sources, config header and operator table.

It writes only to the output folder, and only the files that change.
"""

from __future__ import annotations

import argparse
import hashlib
import io
import json
import os
import re
import textwrap
from collections.abc import Mapping
from pathlib import Path

import eager
import interface
import kconfiglib  # type: ignore[import-untyped]
import registrations
from registrations import Operator, Sources
from schemas import DEFAULT_DOMAIN, DOMAINS, DTYPES, OLDEST_OPSET, Parameter, Schema

ALWAYS = ("float32", "int64", "bool")
MARKS = {"": "kSingle", "?": "kOptional", "*": "kVariadic", "**": "kMixed"}


def _option(name: str, prompt: str, depends: str, default: str, doc: str) -> str:
    wrapped = textwrap.fill(doc, 90, initial_indent="\t  ", subsequent_indent="\t  ")
    head = f'config {name}\n\tbool "{prompt}"\n\tdepends on {depends}\n\tdefault {default}\n'
    return f"{head}\thelp\n{wrapped}\n\n"


def newest_opset(sources: Sources, domain: str) -> int:
    """The last opset that changed one of the domain's operators."""
    found = [op.versions[-1].version for op in sources.operators if op.domain == domain]
    return max(found, default=OLDEST_OPSET)


def menus(sources: Sources) -> str:
    """The part of the Kconfig tree that comes from the registrations."""
    text = 'menu "Element types"\n\n'
    for name in DTYPES:
        if name not in ALWAYS:
            doc = f"Tensors of {name}, and the code that each operator has for them."
            text += _option(f"ONNX_DTYPE_{name.upper()}", name, "y", "ONNX_EVERYTHING", doc)
    for domain, word in DOMAINS.items():
        text += f'endmenu\n\nmenu "Operators of {domain}"\n\tdepends on ONNX_DOMAIN_{word}\n\n'
        for op in sources.operators:
            if op.domain == domain:
                first = op.versions[0].version if domain == DEFAULT_DOMAIN else 1
                depends = f"ONNX_OPSET_MAX >= {first}" if first > OLDEST_OPSET else "y"
                text += _option(op.option, op.name, depends, "ONNX_EVERYTHING", op.doc)
    text += 'endmenu\n\nmenu "Optimisation passes"\n\n'
    for entry in sources.passes:
        groups = [" || ".join(f"ONNX_OP_{name.upper()}" for name in group) for group in entry.needs]
        depends = " && ".join(f"({group})" for group in groups) or "y"
        text += _option(entry.option, entry.name, depends, "y", entry.doc)
    return text + "endmenu\n"


def _mask(names: list[str]) -> int:
    return sum(1 << DTYPES[name] for name in set(names) if name in DTYPES)


def _parameter(schema: Schema, formal: Parameter, newest: Schema) -> str:
    # Exporters use dtypes that only a later version allows, and their meaning is not in doubt.
    allowed = schema.variables[formal.variable]
    if formal in schema.inputs:
        for later in newest.inputs:
            if later.name == formal.name:
                allowed = allowed + newest.variables[later.variable]
    variable = list(schema.variables).index(formal.variable)
    return f"{{{_mask(allowed):#x}, {variable}, Parameter::{MARKS[formal.mark]}}}"


def versions_within(op: Operator, oldest: int, newest: int) -> list[Schema]:
    """The versions that are in force at some opset of that range."""
    if op.domain != DEFAULT_DOMAIN:
        return op.versions
    first = max((s.version for s in op.versions if s.version <= oldest), default=0)
    return [schema for schema in op.versions if first <= schema.version <= newest]


def _json_literal(value: object) -> str:
    return json.dumps(json.dumps(value, separators=(",", ":")))


def _table(kind: str, name: str, rows: list[str]) -> str:
    # C++ has no empty arrays, so each ends in a blank that the span leaves out.
    body = "".join(f"    {row},\n" for row in rows)
    array = f"constexpr {kind} {name}_rows[] = {{\n{body}    {{}}}};\n"
    return f"{array}constinit const std::span<const {kind}> {name}({name}_rows, {len(rows)});\n"


def _declaration(op: Operator) -> str:
    if op.is_rewritten:
        return f"void rewrite_{op.symbol}(Rewrite&);\n"
    return f"std::unique_ptr<Kernel> operator_{op.symbol}(Node&);\n"


def registry(sources: Sources, chosen: Sources, values: Mapping[str, str], name: str) -> str:
    """The definitions that kernel/registry.h declares."""
    oldest, newest = int(values["ONNX_OPSET_MIN"]), int(values["ONNX_OPSET_MAX"])
    parameters: list[str] = []
    schemas: list[str] = []
    operators, eagers, functions = [], [], []
    for op in chosen.operators:
        versions = versions_within(op, oldest, newest)
        flags = f"Domain({list(DOMAINS).index(op.domain)}), {str(op.widens).lower()}"
        code = (
            f"nullptr, rewrite_{op.symbol}" if op.is_rewritten else f"operator_{op.symbol}, nullptr"
        )
        operators.append(f'{{"{op.name}", {code}, {len(schemas)}, {len(versions)}, {flags}}}')
        for schema in versions:
            attributes = " ".join(a.name + "!" * a.required for a in schema.attributes)
            counts = f"{len(parameters)}, {len(schema.inputs)}, {len(schema.outputs)}"
            schemas.append(f'{{"{attributes}", {schema.version}, {counts}}}')
            formals = schema.inputs + schema.outputs
            parameters += [_parameter(schema, formal, op.versions[-1]) for formal in formals]
        if values["ONNX_EAGER"] == "y" and eager.is_eager(versions[-1]):
            function, roles, outputs = eager.describe(versions[-1], op.doc)
            functions.append(function)
            eagers.append(f'{{"{op.name}", "{roles}", {outputs}}}')

    doc = "ONNX's operators, called directly on arrays."
    ops = {
        "format": 1,
        "name": "ops",
        "doc": doc if functions else "This build has no eager operators: enable CONFIG_ONNX_EAGER.",
        "metadata": {"kind": "operators", "plugin": "onnx", "lifetime": "process"},
        "functions": functions,
    }
    newest_opsets = ", ".join(str(newest_opset(sources, domain)) for domain in DOMAINS)
    implemented = " ".join(op.name for op in sources.operators)
    return "".join(
        [
            '#include "kernel/registry.h"\n\nnamespace ferrule::onnx {\n\n',
            *map(_declaration, chosen.operators),
            *(f"void pass_{entry.name}(Graph&);\n" for entry in chosen.passes),
            _table("Parameter", "kParameters", parameters),
            _table("Schema", "kSchemas", schemas),
            _table("Operator", "kOperators", operators),
            _table(
                "Pass", "kFirstPasses", [f"pass_{p.name}" for p in chosen.passes if not p.order]
            ),
            _table("Pass", "kPasses", [f"pass_{p.name}" for p in chosen.passes if p.order]),
            _table("EagerOperator", "kEagerOperators", eagers),
            f"const char kEagerSignature[] = {_json_literal(ops)};\n",
            f"const char kPluginSignature[] = {_json_literal(interface.signature(name))};\n",
            f'const char kImplemented[] = "{implemented}";\n',
            f'const char kPluginName[] = "{name}";\n',
            f"const int kNewestOpsets[] = {{{newest_opsets}}};\n",
            "\n}  // namespace ferrule::onnx\n",
        ]
    )


def header(values: Mapping[str, str]) -> str:
    """The options that the preprocessor sees. Operators are chosen by the linker instead."""
    dtypes = [name for name in DTYPES if values.get(f"ONNX_DTYPE_{name.upper()}", "y") == "y"]
    lines = ["#pragma once", f"#define FERRULE_ONNX_DTYPE_MASK {_mask(dtypes):#x}U"]
    for name, value in values.items():
        if not name.startswith(("ONNX_FORMAT", "ONNX_OP_", "ONNX_PASS_")):
            lines.append(f"#define CONFIG_{name} {({'y': '1', 'n': '0'}).get(value, value)}")
    return "\n".join(lines) + "\n"


def _write(path: Path, text: str) -> None:
    if not path.exists() or path.read_text(encoding="utf-8") != text:
        path.write_text(text, encoding="utf-8")


class Tree(kconfiglib.Kconfig):  # type: ignore[misc]
    """Reads files of values as editors save them, and writes them as plain UTF-8."""

    def _open_config(self, filename: str) -> io.StringIO:
        text = Path(filename).read_text(encoding="utf-8-sig", errors="replace")
        if "\0" in text:
            raise SystemExit(f"{filename} is UTF-16, or is not text: save it as UTF-8")
        # Otherwise an indented "# CONFIG_X is not set" would be taken for a comment.
        lines = (re.sub(r"\s*=\s*", "=", " ".join(line.split())) for line in text.split("\n"))
        return io.StringIO("\n".join(lines))

    def _contents_eq(self, filename: str, contents: str) -> bool:
        return Path(filename).is_file() and Path(filename).read_bytes() == contents.encode()


def load_tree(sources: Sources, output: Path) -> kconfiglib.Kconfig:
    """The whole Kconfig tree, with its defaults."""
    output.mkdir(parents=True, exist_ok=True)
    _write(output / "registered.kconfig", menus(sources))
    os.environ["FERRULE_ONNX_GENERATED"] = str(output.resolve())
    os.environ["FERRULE_ONNX_NEWEST_OPSET"] = str(newest_opset(sources, DEFAULT_DOMAIN))
    return Tree(str(registrations.ROOT / "Kconfig"), warn_to_stderr=False)


def configure(sources: Sources, tree: kconfiglib.Kconfig, output: Path) -> None:
    """Writes the generated files for the tree's present values."""
    values = {symbol.name: symbol.str_value for symbol in tree.unique_defined_syms}
    chosen = Sources(
        [op for op in sources.operators if values[op.option] == "y"],
        [entry for entry in sources.passes if values[entry.option] == "y"],
        sources.common,
    )
    # Differently selected plug-ins declare different classes, and may meet in one process.
    name = "onnx"
    if any(symbol.user_value is not None for symbol in tree.unique_defined_syms):
        name += "_" + hashlib.sha256(json.dumps(values).encode()).hexdigest()[:8]
    files = {*chosen.common, *(op.source for op in chosen.operators)}
    files |= {entry.source for entry in chosen.passes}
    files |= {registrations.ROOT / "entry.cpp", output.resolve() / "registry_table.cpp"}
    _write(output / "sources.txt", "".join(f"{path.as_posix()}\n" for path in sorted(files)))
    _write(output / "ferrule_onnx_config.h", header(values))
    _write(output / "registry_table.cpp", registry(sources, chosen, values, name))


def read_config(tree: kconfiglib.Kconfig, path: str) -> None:
    """Sets the tree's values from a file. A mistake in it ends the program."""
    tree.warnings.clear()
    try:
        tree.load_config(path)
    except OSError as error:
        raise SystemExit(f"cannot read {path}: {error.strerror}") from error
    version = tree.syms["ONNX_FORMAT"]
    if version.user_value not in (None, version.str_value):
        raise SystemExit(
            f"{path} has CONFIG_ONNX_FORMAT={version.user_value}, "
            f"but this Ferrule reads format {version.str_value}"
        )
    for symbol in tree.unique_defined_syms:
        symbol.str_value  # noqa: B018  Evaluating a symbol checks its range.
    # Passes come and go between releases, and change no model's meaning.
    unknown = [name for name, _ in tree.missing_syms if not name.startswith("ONNX_PASS_")]
    # Kconfiglib would carry on after these, and its words say so.
    leniency = r"warning: |ignoring |ignored due to being | -- .*|\. Assignment ignored\."
    mistakes = [re.sub(leniency, "", warning) for warning in tree.warnings]
    mistakes += [f"{path}: there is no option CONFIG_{name}" for name in unknown]
    if mistakes:
        raise SystemExit("\n".join(mistakes))


def main() -> None:
    """The command line, which CMakeLists.txt uses."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="the folder for generated files")
    parser.add_argument("--config", default="", help="a Kconfig file; by default, everything")
    parser.add_argument("--menu", action="store_true", help="edit that file with menuconfig")
    arguments = parser.parse_args()
    sources = registrations.scan()
    tree = load_tree(sources, arguments.output)
    if arguments.menu:
        import menuconfig  # type: ignore[import-untyped]

        os.environ["KCONFIG_CONFIG"] = arguments.config
        menuconfig.menuconfig(tree)
        return
    if arguments.config:
        read_config(tree, arguments.config)
    configure(sources, tree, arguments.output)


if __name__ == "__main__":
    main()
