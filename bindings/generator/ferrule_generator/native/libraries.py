"""Ferrule's own libraries, built from their installed sources and kept in the cache."""

from __future__ import annotations

import sys
from collections.abc import Callable
from pathlib import Path

from ..support import installation, tools
from ..support.cache import cached
from ..support.console import Console, SilentConsole
from ..support.files import Files, read_tree, scratch, under, write_tree
from . import objects, recipes
from .recipes import Recipe
from .toolchains import Host, Toolchain, shims

#: Given a library's installed files, it adds those that are generated, and names the sources.
_Configure = Callable[[Files], tuple[Files, list[str]]]
_SILENT = SilentConsole()


def runtime(toolchain: Toolchain, console: Console = _SILENT) -> bytes:
    """libferrule."""
    if isinstance(toolchain, Host):
        return installation.part(f"lib/{toolchain.target.library('ferrule')}").read_bytes()
    return build(toolchain, "ferrule", "runtime", {}, console)


def runtime_in(work: Path, toolchain: Toolchain, console: Console) -> Path:
    """A copy of libferrule in a scratch folder, to link to."""
    write_tree(work, {toolchain.target.library("ferrule"): runtime(toolchain, console)})
    return work / toolchain.target.library("ferrule")


def plugin(toolchain: Toolchain, config: str = "", console: Console = _SILENT) -> bytes:
    """libferrule_onnx: all of it, or what the text of a Kconfig file selects."""
    more = {"onnx.config": config.encode()}
    return build(toolchain, "ferrule_onnx", "onnx", more, console, _selected)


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
    toolchain: Toolchain,
    name: str,
    part: str,
    more: Files,
    console: Console,
    configure: _Configure = _every_source,
) -> bytes:
    """The library whose recipe and sources are in share/ferrule/`part`.

    It also sees `more`, and is linked to any import library among those.
    """
    folder, file_name = installation.part(f"share/ferrule/{part}"), toolchain.target.library(name)
    recipe = Recipe.read(folder / recipes.FILE_NAME)
    headers = under("include", read_tree(installation.part("include")))
    installed = {path: data for path, data in read_tree(folder).items() if ".pyc" not in path}
    installed |= {path: headers[path] for path in headers if path.endswith(".h")} | more

    def make() -> Files:
        files, sources = configure(installed | {"no_demangler.cpp": shims.NO_DEMANGLER})
        chosen = {each for each in sources if recipe.group_of(each) != "static"}
        chosen.add("no_demangler.cpp")
        title = f"Compiling {file_name} for {toolchain.target.name}"
        with scratch() as work, console.counting(title, len(chosen)) as advance:
            arguments: list[str | Path] = ["-s"]
            arguments += objects.compile_all(toolchain, recipe, files, list(chosen), work, advance)
            arguments += (work / each for each in more if each.endswith(".lib"))
            if name != "ferrule":
                arguments.append(runtime_in(work, toolchain, console))
            elif toolchain.target.system == "linux":
                arguments.append(f"-Wl,-soname,{file_name}")
            toolchain.link(work / file_name, arguments, recipe)
            return {file_name: (work / file_name).read_bytes()}

    here = Path(__file__).parent
    drivers = (here / "objects.py", here / "recipes.py", *here.glob("toolchains/*.py"))
    code = {path.name: path.read_bytes() for path in drivers}
    return cached(name, [*toolchain.identity, code, repr(recipe), installed], make)[file_name]
