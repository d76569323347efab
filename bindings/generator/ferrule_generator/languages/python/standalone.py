"""Puts the runtime inside a package, as its subpackage `ferrule`."""

from __future__ import annotations

import ast
import io
import tokenize
from dataclasses import replace

from ...native.targets import Target
from ...packaging.standalone import PrivateRuntime
from ...support.files import Files
from .extras import parse
from .runtime import Runtime

_SOURCES = (".py", ".pyi")


def inner(private: PrivateRuntime, runtime: Runtime) -> Runtime:
    """The runtime without what builds modules. Its own imports are relative, and so stay."""
    portable = {name: data for name, data in runtime.portable.items() if name.count("/") == 1}
    renamed = private.renaming.of_libraries(runtime.extension.platform.target, runtime.libraries)
    return replace(runtime, portable=portable, libraries=renamed)


def libraries(private: PrivateRuntime, target: Target, files: Files) -> Files:
    """A package's own libraries. The runtime is loaded before them, but auditwheel looks for it."""
    return private.renaming.of_libraries(target, files, "$ORIGIN/ferrule/lib" * private.is_inside)


def relocated(private: PrivateRuntime, files: Files) -> Files:
    """Sources whose imports of `ferrule` give the private runtime."""
    return {
        name: _relocated(private.holder.namespace, name, data) if name.endswith(_SOURCES) else data
        for name, data in files.items()
    }


def _relocated(holder: str, name: str, data: bytes) -> bytes:
    if b"ferrule" not in data:
        return data
    tree = parse(name, data)
    encoding, _ = tokenize.detect_encoding(io.BytesIO(data).readline)
    # A node's columns count the bytes of UTF-8.
    lines = data.decode(encoding).encode().splitlines(keepends=True)
    imports = [node for node in ast.walk(tree) if isinstance(node, ast.Import | ast.ImportFrom)]
    for node in sorted(imports, key=lambda each: (each.lineno, each.col_offset), reverse=True):
        if statement := _statement(holder, node):
            first, last = node.lineno - 1, (node.end_lineno or node.lineno) - 1
            before, after = lines[first][: node.col_offset], lines[last][node.end_col_offset :]
            # Every other line keeps its number.
            lines[first : last + 1] = [
                before + statement.encode() + after,
                *[b"\n"] * (last - first),
            ]
    return b"".join(lines).decode().encode(encoding)


def _statement(holder: str, node: ast.Import | ast.ImportFrom) -> str | None:
    """What replaces an import, if that names the runtime."""

    def is_ours(module: str | None) -> bool:
        return f"{module}.".startswith("ferrule.")

    if isinstance(node, ast.ImportFrom):
        if node.level or not is_ours(node.module):
            return None
        return f"from {holder}.{node.module} import {', '.join(map(ast.unparse, node.names))}"
    if not any(is_ours(each.name) for each in node.names):
        return None
    statements = []
    for each in node.names:
        if not is_ours(each.name):
            statements.append(f"import {ast.unparse(each)}")
        elif each.asname:
            statements.append(f"import {holder}.{each.name} as {each.asname}")
        else:
            if submodule := each.name.partition(".")[2]:
                statements.append(f"import {holder}.ferrule.{submodule} as _ferrule_part")
            statements.append(f"from {holder} import ferrule as ferrule")
    return "; ".join(statements)
