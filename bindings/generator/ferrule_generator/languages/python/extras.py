"""Adds the author's own Python to a generated package."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from ...packaging import extras
from ...support.errors import UserError
from ...support.files import Files, inside, under
from ...wrapping.package import Package

#: The module that the author's `__init__.py` becomes. Pickles of its classes hold this name.
_OWN = "_extra"


def added_to(sources: Files, package: Package, extra: Files) -> Files:
    """`extra` is either the package's own folder, or a source root that has that folder."""
    folder = package.namespace.replace(".", "/")
    files = inside(folder, extra)
    if files and (stray := [name for name in extra if not name.startswith(f"{folder}/")]):
        raise UserError(f"--extra has {stray[0]}, which lies outside its folder {folder}")
    files = dict(files or extra)
    if "__init__.py" in files:
        ending = _imports(parse("__init__.py", files["__init__.py"])).encode()
        own = {
            f"{_OWN}{s}": files.pop(n) for s in (".py", ".pyi") if (n := f"__init__{s}") in files
        }
        files = extras.joined(own, files)
        sources = {name: data + ending * ("/__init__." in name) for name, data in sources.items()}
    return extras.joined(sources, under(folder, files))


def parse(name: str, data: bytes) -> ast.Module:
    """A source file's tree."""
    try:
        return ast.parse(data, name)
    except (SyntaxError, ValueError) as error:
        raise UserError(f"this Python cannot read {name} of --extra: {error}") from None


def _imports(own: ast.Module) -> str:
    """The last statements of the generated `__init__` and its stub, which run the author's."""
    deleted = {
        ast.unparse(each)
        for node in own.body
        if isinstance(node, ast.Delete)
        for each in node.targets
    }
    names = [each for each in dict.fromkeys(_defined(own)) if each not in deleted]
    public = [each for each in names if not each.startswith("_")]
    special = [each for each in names if each.endswith("__") and each != "__all__"]
    # A star passes over such names as __version__, and for a type checker over imported ones.
    lines = [f"from .{_OWN} import *"]
    lines += [f"from .{_OWN} import {each} as {each}" for each in (*special, *public)]
    if "__all__" in names:
        lines += [f"from . import {_OWN}", f"__all__ += {_OWN}.__all__"]
    else:
        lines.append(f"__all__ += {public}")
    return "\n\n" + "".join(f"{line}\n" for line in lines)


def _defined(module: ast.Module) -> Iterator[str]:
    """The names that a module always defines, or takes from another module of its package."""
    for node in module.body:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.Assign):
            yield from (each.id for each in node.targets if isinstance(each, ast.Name))
        elif isinstance(node, ast.AnnAssign) and node.value and isinstance(node.target, ast.Name):
            yield node.target.id
        elif isinstance(node, ast.ImportFrom) and node.level == 1 and node.module:
            yield from (each.asname or each.name for each in node.names if each.name != "*")
