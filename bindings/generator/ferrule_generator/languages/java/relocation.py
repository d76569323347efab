"""Moves the runtime's classes to another package, and readies a wrapper for others to move it."""

from __future__ import annotations

import re
from collections.abc import Callable

from ...packaging import extras
from ...packaging.standalone import PrivateRuntime
from ...support.errors import UserError
from ...support.files import Files
from ...wrapping.package import Package

_SHARED = r"(?<![\w.])dev\.ferrule\b(?!:)"
_COMMENT = r"/\*.*?\*/|//[^\n]*"
_LITERAL = r'''"""(?:\\.|[^\\])*?"""|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])+\''''


def namespace(private: PrivateRuntime) -> str:
    """What stands for `dev.ferrule`."""
    return f"{private.holder.namespace}.ferrule"


def runtime(private: PrivateRuntime, sources: Files) -> Files:
    """The runtime's sources. They join the holder's module, and so declare none."""
    root = namespace(private)
    moved = {
        root.replace(".", "/") + name.removeprefix("dev/ferrule"): data
        for name, data in sources.items()
        if name != "module-info.java"
    }
    return _edited(moved, lambda text: re.sub(_SHARED, root, text))


def relocated(private: PrivateRuntime, sources: Files) -> Files:
    """Sources that use the private runtime. Their strings and prose stay as they are."""
    root = namespace(private)

    def token(found: re.Match[str]) -> str:
        if found["comment"]:
            return re.sub(rf"(@(?:link|linkplain|see|throws) +){_SHARED}", rf"\1{root}", found[0])
        return found["literal"] or root

    pattern = re.compile(f"(?P<comment>{_COMMENT})|(?P<literal>{_LITERAL})|{_SHARED}", re.DOTALL)
    return _edited(sources, lambda text: pattern.sub(token, text))


def shielded(package: Package, sources: Files) -> Files:
    """A wrapper in which no string starts as a package's name does, unless it names a class.

    Maven Shade rewrites every such constant: a library `imaging`, or a key `imaging.Image`.
    """
    namespaces = ["dev.ferrule", *(each.namespace for each in (package, *package.requires))]
    starts = tuple('"' + ".".join(each.split(".")[:2]) for each in namespaces)

    def token(found: re.Match[str]) -> str:
        text = found[0]
        if found["kept"] or not text.replace("/", ".").replace('".', '"', 1).startswith(starts):
            return text
        cut = 2 + (text[1] in "./")
        return f'{text[:cut]}".concat("{text[cut:]})'

    # A label and an annotation need constants, and a required class's name must move with it.
    kept = rf"{_COMMENT}|@[\w.]+\([^)]*\)|(?:\bcase |\.require\(\w+\.class,\s+)(?:{_LITERAL})"
    pattern = re.compile(f"(?P<kept>{kept})|{_LITERAL}", re.DOTALL)
    return _edited(sources, lambda text: pattern.sub(token, text))


def placed(extra: Files) -> Files:
    """An author's files, with each source in the folder of the package that it declares."""
    files: Files = {}
    for name, data in extra.items():
        if name.upper() == "META-INF/MANIFEST.MF":
            raise UserError(f"--extra has {name}, which pack writes itself")
        if name.endswith(".java"):
            text = extras.text_of(name, data)
            code = re.sub(f"{_LITERAL}|{_COMMENT}", " ", text, flags=re.DOTALL)
            declared = re.search(r"\bpackage\s+([\w.]+)\s*;", code)
            folders = declared[1].split(".") if declared else []
            name, data = "/".join([*folders, name.rpartition("/")[2]]), text.encode()
        if files.setdefault(name, data) is not data:
            raise UserError(f"--extra has two sources for {name}")
    return files


def _edited(files: Files, edit: Callable[[str], str]) -> Files:
    return {
        name: edit(data.decode()).encode() if name.endswith(".java") else data
        for name, data in files.items()
    }
