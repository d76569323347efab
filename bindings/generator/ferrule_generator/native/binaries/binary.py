"""What every format's reader gives. Their errors read as if the file's name came first."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass

from ...support.errors import UserError
from ..targets import TARGETS, Target

#: What every module exports.
ENTRY = "ferrule_module_entry"
#: The `cxx_runtime` of a library that has one inside it.
PRIVATE = "private"


@dataclass(frozen=True)
class Symbols:
    """The names that a library must get from others, and those that it gives them."""

    imports: frozenset[str]
    exports: frozenset[str]


@dataclass(frozen=True)
class Binary:
    """What a library is for, and what it asks of the system that loads it."""

    target: Target
    is_module: bool
    #: Whether it has tables that only a debugger reads.
    has_symbols: bool
    #: The libraries that it needs, besides the system's and Ferrule's runtime.
    libraries: tuple[str, ...]
    #: The shared C++ library that it loads, or `PRIVATE`. It is empty if it needs none.
    cxx_runtime: str
    #: On Linux, the folders that it names for those.
    run_path: tuple[str, ...] = ()
    #: On Linux, the symbol versions that it needs of system libraries, such as `GLIBC_2.34`.
    versions: frozenset[str] = frozenset()
    #: On Windows, those of `libraries` that load at their first use.
    delayed: tuple[str, ...] = ()
    #: On macOS, the oldest release that it runs on.
    oldest_macos: tuple[int, int] = (0, 0)


def target_named(system: str, processor: str) -> Target:
    """The target that a header names."""
    name = f"{system}-{processor.lower()}"
    if name not in TARGETS:
        raise UserError(f"is built for {name}, which is none of {', '.join(TARGETS)}")
    return TARGETS[name]


def cxx_runtime_among(libraries: Iterable[str], *, handles_exceptions: bool) -> str:
    """The `cxx_runtime` of a binary that loads these libraries."""
    shared = (name for name in libraries if re.search(r"lib(std)?c\+\+[-.]", name))
    return next(shared, PRIVATE if handles_exceptions else "")


def require_whole(data: bytes, *ends: int) -> None:
    """Refuses a file that stops before the end of one of its parts."""
    if max(ends) > len(data):
        raise UserError("is cut off")
