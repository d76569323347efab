"""What differs by system in finding native libraries."""

from __future__ import annotations

import os
import sys

_SUFFIX = {"darwin": ".dylib", "win32": ".dll"}.get(sys.platform, ".so")

_PACKAGE = __name__.rpartition(".")[0]
#: The attribute in which an enum or record has its type's number, which only this runtime knows.
TYPE_MARK = f"_{_PACKAGE}_type"


def beside(file: str, name: str) -> str:
    """The path of `name` in the folder of `file`. A library is named as it is on Linux."""
    if name.endswith(".so"):
        name = name.removesuffix(".so") + _SUFFIX
    # pathlib would take longer to import than the rest of the runtime.
    return os.path.join(os.path.dirname(file), name)  # noqa: PTH118, PTH120


#: Where this package's runtime and plug-ins are.
FOLDER = os.path.abspath(os.path.join(sys.modules[_PACKAGE].__path__[0], "lib"))  # noqa: PTH100, PTH118

if sys.platform == "win32":
    # Windows has no run path, by which the extension finds libferrule elsewhere.
    os.add_dll_directory(FOLDER)
