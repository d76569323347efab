"""Ferrule's own libraries, built from their installed sources and kept in the cache."""

from __future__ import annotations

import json
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ...support import installation, tools
from ...support.cache import cached
from ...support.files import Files, read_tree, scratch, under, write_tree
from . import shims
from .objects import Project, compile_project
from .zig import Toolchain

_FLAGS = ("-I.", "-Iinclude", "-DNDEBUG")
_PLUGIN_HEADER = "kernel/kernel.h"


def runtime(toolchain: Toolchain) -> bytes:
    """libferrule."""
    folder = installation.part("share/ferrule/runtime")
    files = _sources(folder)
    name = toolchain.target.library("ferrule")

    def build() -> Files:
        flags = ["-std=c++17", "-DFERRULE_BUILDING_RUNTIME", *_FLAGS]
        project = Project(files, json.loads(files["sources.json"]), flags)
        with scratch() as work:
            arguments: list[str | Path] = [*_objects(toolchain, project, work)]
            if toolchain.target.system == "linux":
                arguments += [f"-Wl,-soname,{name}", "-Wl,-z,nodelete", "-Wl,-Bsymbolic"]
            toolchain.link(work / name, arguments, folder / "runtime.map")
            return {name: (work / name).read_bytes()}

    return cached("runtime", [*_identity(toolchain), files], build)[name]


def jni(toolchain: Toolchain, java_include: Path) -> bytes:
    """libferrule_jni. `java_include` is the folder of any platform's jni.h."""
    folder = installation.part("share/ferrule/java/jni")
    files = {**_sources(folder), "jni.h": (java_include / "jni.h").read_bytes()}
    files["jni_md.h"] = shims.JNI_MD

    def build() -> Files:
        sources = {name: ["-O2"] for name in files if name.endswith(".cpp")}
        project = Project(files, sources, ["-std=c++17", *_FLAGS])
        # Native threads may still hold its deleters, so it is never unloaded.
        flags = ["-Wl,-z,nodelete"] if toolchain.target.system == "linux" else []
        return {"jni": _build(toolchain, "ferrule_jni", project, folder / "exports.map", flags)}

    return cached("jni", [*_identity(toolchain), files], build)["jni"]


def plugin(toolchain: Toolchain, config: str | None = None) -> bytes:
    """libferrule_onnx: all of it, or what the text of a Kconfig file selects."""
    files = _sources(installation.part("share/ferrule/onnx"))

    def build() -> Files:
        project = _plugin_project(files, config)
        return {"onnx": _build(toolchain, "ferrule_onnx", project, _module_exports(), [])}

    return cached("onnx", [*_identity(toolchain), files, repr(config)], build)["onnx"]


def link_module(toolchain: Toolchain, output: Path, arguments: Sequence[str | Path]) -> str:
    """Links a module's objects, libraries and flags to the runtime, and gives the warnings."""
    return _link_to_runtime(toolchain, output, arguments, _module_exports())


def _module_exports() -> Path:
    return installation.part("share/ferrule/module.map")


def _plugin_project(files: Files, config: str | None) -> Project:
    with scratch() as work:
        write_tree(work, {**files, "chosen.config": (config or "").encode()})
        command = [sys.executable, "-B", "tools/configure.py", "generated"]
        command += [] if config is None else ["--config=chosen.config"]
        tools.run(command, "configuring the ONNX plug-in failed", cwd=work)
        generated = read_tree(work / "generated")
        sources = {
            (work / path).relative_to(work).as_posix(): flags
            for path, flags in json.loads(generated["sources.json"]).items()
        }
    # The kernels for one instruction set must name it before they include anything.
    precompiled = {name: _PLUGIN_HEADER for name in sources if not name.startswith("simd/")}
    files = {**files, **under("generated", generated)}
    return Project(files, sources, ["-std=c++20", "-Igenerated", *_FLAGS], precompiled)


def _build(
    toolchain: Toolchain, name: str, project: Project, exports: Path, flags: Sequence[str]
) -> bytes:
    with scratch() as work:
        output = work / toolchain.target.library(name)
        _link_to_runtime(toolchain, output, [*_objects(toolchain, project, work), *flags], exports)
        return output.read_bytes()


def _objects(toolchain: Toolchain, project: Project, work: Path) -> list[Path]:
    files = {**project.files, "no_demangler.cpp": shims.NO_DEMANGLER}
    sources = {**project.sources, "no_demangler.cpp": ["-Os"]}
    return compile_project(toolchain, replace(project, files=files, sources=sources), work)


def _link_to_runtime(
    toolchain: Toolchain, output: Path, arguments: Sequence[str | Path], exports: Path
) -> str:
    with scratch() as work:
        library = work / toolchain.target.library("ferrule")
        library.write_bytes(runtime(toolchain))
        return toolchain.link(output, [*arguments, library], exports)


def _sources(folder: Path) -> Files:
    """A folder's files, and under `include` the C headers, which are all that they use."""
    files = {name: data for name, data in read_tree(folder).items() if not name.endswith(".pyc")}
    headers = read_tree(installation.part("include"))
    return files | {f"include/{name}": headers[name] for name in headers if name.endswith(".h")}


def _identity(toolchain: Toolchain) -> list[str | Files]:
    """What decides a library's bytes besides its own sources."""
    recipes = {path.name: path.read_bytes() for path in Path(__file__).parent.glob("*.py")}
    return [*toolchain.identity, recipes, _module_exports().read_text()]
