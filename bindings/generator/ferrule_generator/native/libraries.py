"""Ferrule's own libraries, built from their installed sources and kept in the cache."""

from __future__ import annotations

import sys
from collections.abc import Callable
from pathlib import Path

from ..support import installation, tools
from ..support.cache import cached
from ..support.files import Files, read_tree, scratch, under, write_tree
from . import objects, recipes
from .recipes import Recipe
from .toolchains import Host, Toolchain, shims

#: Given a library's installed files, it adds those that are generated, and names the sources.
_Configure = Callable[[Files], tuple[Files, list[str]]]


def runtime(toolchain: Toolchain) -> bytes:
    """libferrule."""
    if isinstance(toolchain, Host):
        return installation.part(f"lib/{toolchain.target.library('ferrule')}").read_bytes()
    return build(toolchain, "ferrule", "runtime", {})


def runtime_in(work: Path, toolchain: Toolchain) -> Path:
    """A copy of libferrule in a scratch folder, to link to."""
    write_tree(work, {toolchain.target.library("ferrule"): runtime(toolchain)})
    return work / toolchain.target.library("ferrule")


def plugin(toolchain: Toolchain, config: str = "") -> bytes:
    """libferrule_onnx: all of it, or what the text of a Kconfig file selects."""
    return build(toolchain, "ferrule_onnx", "onnx", {"onnx.config": config.encode()}, _selected)


def _every_source(files: Files) -> tuple[Files, list[str]]:
    return files, [name for name in files if name.endswith(".cpp")]


def _selected(files: Files) -> tuple[Files, list[str]]:
    with scratch() as work:
        write_tree(work, files)
        command = [sys.executable, "-B", "tools/configure.py", "generated", "--config=onnx.config"]
        tools.run(command, "configuring the ONNX plug-in failed", cwd=work)
        generated = read_tree(work / "generated")
        paths = generated["sources.txt"].decode().splitlines()
        sources = [Path(path).relative_to(work).as_posix() for path in paths]
    return files | under("generated", generated), sources


def build(
    toolchain: Toolchain, name: str, part: str, more: Files, configure: _Configure = _every_source
) -> bytes:
    """The library whose recipe and sources are in share/ferrule/`part`. It also sees `more`."""
    folder, file_name = installation.part(f"share/ferrule/{part}"), toolchain.target.library(name)
    recipe = Recipe.read(folder / recipes.FILE_NAME)
    headers = under("include", read_tree(installation.part("include")))
    installed = {path: data for path, data in read_tree(folder).items() if ".pyc" not in path}
    installed |= {path: headers[path] for path in headers if path.endswith(".h")} | more

    def make() -> Files:
        files, sources = configure(installed | {"no_demangler.cpp": shims.NO_DEMANGLER})
        sources = [each for each in sources if recipe.group_of(each) != "static"]
        with scratch() as work:
            chosen = list({*sources, "no_demangler.cpp"})
            arguments: list[str | Path] = ["-s"]
            arguments += objects.compile_all(toolchain, recipe, files, chosen, work)
            if name != "ferrule":
                arguments.append(runtime_in(work, toolchain))
            elif toolchain.target.system == "linux":
                arguments.append(f"-Wl,-soname,{file_name}")
            toolchain.link(work / file_name, arguments, recipe)
            return {file_name: (work / file_name).read_bytes()}

    code = {
        each: Path(__file__).with_name(each).read_bytes() for each in ("objects.py", "recipes.py")
    }
    inputs = [*objects.identity(toolchain), code, repr(recipe), installed]
    return cached(name, inputs, make)[file_name]
