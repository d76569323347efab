"""Checks that imports run one way: each room may use itself and the rooms before it."""

import ast
import re
import subprocess
import sys
from importlib.util import resolve_name
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def includes(path, text):
    return re.findall(r'^\s*#\s*include "(.+/.+)"', text, re.MULTILINE)


def python_imports(path, text):
    package = ".".join(["ferrule_generator", *path.parent.parts])
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            source = "." * getattr(node, "level", 0) + (getattr(node, "module", "") or "")
            prefix = f"{resolve_name(source, package)}." if source else ""
            for alias in node.names:
                top, *rest = (prefix + alias.name).split(".")
                if top == "ferrule_generator":
                    yield "/".join(rest)


def java_imports(path, text):
    names = re.findall(r"^import (?:static )?dev\.ferrule\.([\w.]+)", text, re.MULTILINE)
    for name in names:
        # Java cannot move the API's plain types down without renaming them.
        plain = name.split(".")[0] in ("Callback", "Complex", "DType", "Device", "FerruleException")
        # The API's classes come into being through this one import.
        upward = (path.name, name) == ("Wrappers.java", "Ferrule")
        if not (plain or upward or name.startswith("ndarray.")):
            yield name.replace(".", "/")


# For each tree: its sources, their imports, and its rooms in order. "." is the tree's own folder.
# Rooms that are joined by "|" do not use each other, and nor do those that a "*" stands for.
TREES = {
    "core/runtime": (
        (".h", ".cpp"),
        includes,
        "base value platform instance array signature call module serial .",
    ),
    "core/onnx": (
        (".h", ".cpp", ".inc"),
        includes,
        "base platform kernel simd algorithms engine loader ops/common ops/nn ops/* passes"
        " plugin .",
    ),
    "bindings/generator/ferrule_generator": (
        (".py",),
        python_imports,
        "support signature native loading wrapping packaging languages/language"
        " languages/python|languages/java|languages/csharp languages drafting project commands .",
    ),
    "bindings/java/runtime/src/main/*/dev/ferrule": (
        (".java", ".jinja"),
        java_imports,
        "internal/loading internal/jni internal/lifetime internal/call internal/array"
        " internal/marshal internal/modules . spi",
    ),
}


def room_of(name, order):
    """The rank and name of the innermost room that holds a file or symbol, or None."""
    parts = name.split(".")[0].split("/")
    ranks = {room: rank for rank, rooms in enumerate(order.split()) for room in rooms.split("|")}
    for length in range(len(parts), 0, -1):
        room = "/".join(parts[:length])
        for key in room, "/".join([*parts[: length - 1], "*"]):
            if key in ranks:
                return ranks[key], room
    return (ranks["."], ".") if "." in ranks else None


def faults(tree, suffixes, imports, order):
    listing = subprocess.check_output(["git", "ls-files", f"{tree}/*"], cwd=ROOT, text=True)
    sources = [Path(name) for name in listing.splitlines() if name.endswith(suffixes)]
    if not sources:
        yield f"{tree} has no sources"
    for source in sources:
        path = Path(*source.parts[len(Path(tree).parts) :])
        here = room_of(path.as_posix(), order)
        if here is None or (here[1] == "." and len(path.parts) > 1):
            yield f"{source} is in no room"
            continue
        for name in imports(path, (ROOT / source).read_text(encoding="utf-8")):
            there = room_of(name, order)
            if there and there != here and there[0] >= here[0]:
                yield f"{source} uses {name}, but '{there[1]}' does not come before '{here[1]}'"


if __name__ == "__main__":
    found = [fault for tree, rules in TREES.items() for fault in faults(tree, *rules)]
    sys.exit("\n".join(found) or 0)
