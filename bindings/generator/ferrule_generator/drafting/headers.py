"""Finds and parses the headers, and lists what they declare in a namespace."""

from __future__ import annotations

import functools
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from clang import cindex

from ..native.toolchains import Host
from ..support import tools
from ..support.errors import UserError
from ..support.files import require_file, scratch
from . import cursors
from .cursors import Cursor, kind

#: The namespaces that libraries keep for themselves.
_PRIVATE = re.compile(r"(\w+_)?(details?|impl|internal)")


class Headers:
    """The named headers, as this machine's compiler and then libclang have read them."""

    def __init__(self, paths: Sequence[Path], flags: Sequence[str]) -> None:
        self._folders = _search_path(flags)
        self._paths = list(dict.fromkeys(map(self._find, paths)))
        self._files = {path.resolve() for path in self._paths}
        #: What `#include` takes for each, in a file that is anywhere.
        self.absolute = [f'"{path}"' for path in self._paths]
        self._unit = self._parse(flags)
        #: The functions of each name that any header declares, once `declarations` has run.
        self.namesakes: dict[str, set[str]] = defaultdict(set)

    def includes(self, beside: Path) -> list[str]:
        """What `#include` takes for each, in a file of the folder `beside`."""
        return [self.spelling(path, beside) for path in self._paths]

    def spelling(self, path: Path, beside: Path | None = None) -> str:
        """What `#include` takes for a header, in a file of the folder `beside`."""
        path = Path(os.path.normpath(path))
        folders = [each for each in self._folders if path.is_relative_to(each)]
        for folder in sorted(folders, key=lambda each: -len(each.parts)):
            if self._search(name := path.relative_to(folder)) == path:
                return f"<{name.as_posix()}>"
        return f'"{Path(os.path.relpath(path.resolve(), (beside or Path()).resolve())).as_posix()}"'

    def has(self, cursor: Cursor) -> bool:
        """Whether something stands in a named header."""
        file = cursor.location.file
        return file is not None and _resolved(file.name) in self._files

    def declarations(self, namespace: str) -> list[Cursor]:
        """What they declare in a namespace and in those inside it, in order."""
        found = list(self._inside(self._unit.cursor, namespace))
        if not found:
            spaces = filter(self.has, cursors.children(self._unit.cursor, "NAMESPACE"))
            names = sorted({each.spelling for each in spaces if not cursors.is_unnamed(each)})
            raise UserError(
                f"the headers declare nothing in the namespace {namespace or '::'}. They have "
                f"{', '.join(names) or 'no namespace'}; the global one is called ::"
            )
        return found

    def _inside(self, scope: Cursor, namespace: str) -> Iterator[Cursor]:
        name = cursors.qualified(scope)
        is_inside = not namespace or f"{name}::".startswith(f"{namespace}::")
        for child in scope.get_children():
            if kind(child) == "LINKAGE_SPEC":
                yield from self._inside(child, namespace)
            elif kind(child) == "NAMESPACE":
                inner = cursors.qualified(child)
                leads_there = f"{namespace}::".startswith(f"{inner}::")
                is_private = _PRIVATE.fullmatch(child.spelling) or cursors.is_unnamed(child)
                is_wanted = is_inside and not is_private and (namespace or self.has(child))
                if leads_there or is_wanted:
                    yield from self._inside(child, namespace)
            elif is_inside:
                if kind(child) in ("FUNCTION_DECL", "FUNCTION_TEMPLATE", "USING_DECLARATION"):
                    self.namesakes[cursors.qualified(child)].add(child.get_usr())
                if self.has(child):
                    yield child

    def _search(self, name: Path) -> Path | None:
        return next((each / name for each in self._folders if (each / name).is_file()), None)

    def _find(self, path: Path) -> Path:
        path = path if path.exists() else self._search(path) or path
        require_file(path)
        if not str(path).isprintable() or re.search(r'["<>\\]', path.absolute().as_posix()):
            raise UserError(f"#include cannot name the file {str(path)!r}: rename it")
        return path.absolute()

    def _parse(self, flags: Sequence[str]) -> cindex.TranslationUnit:
        with scratch() as work:
            source = work / "headers.cpp"
            names = ["<ferrule/ferrule.hpp>", *self.absolute]
            source.write_text("".join(f"#include {name}\n" for name in names), encoding="utf-8")
            Host().compile([*flags, "-w", "-fsyntax-only", source], "a header does not compile")
            # libclang gives comments as UTF-8, whatever they were saved as.
            texts = [(path, path.read_text("utf-8", errors="replace")) for path in self._paths]
            arguments = ["-nostdinc", "-fparse-all-comments", "-ferror-limit=0", "-w", *flags]
            arguments += [f"-isystem{each}" for each in self._folders]
            try:
                unit = cindex.Index.create().parse(source, arguments, texts)
            except cindex.TranslationUnitLoadError:
                raise UserError(f"libclang does not take the flags {' '.join(flags)}") from None
        # It stumbles over some of GCC's own headers, which does no harm to what a library declares.
        for problem in unit.diagnostics:
            if problem.severity == problem.Fatal or self.has(problem):
                raise UserError(f"libclang cannot parse a header: {problem.format()}")
        return unit


@functools.cache
def _resolved(name: str) -> Path:
    return Path(name).resolve()


def _search_path(flags: Sequence[str]) -> list[Path]:
    """The folders in which the compiler looks for `<name>`."""
    command = [*Host().driver("C++"), *flags, "-xc++", "-E", "-v", os.devnull]
    output = tools.run(command, "the compiler refuses its flags", env={"LC_ALL": "C"})
    listed = output.partition("#include <...> search starts here:\n")[2].partition("End of")[0]
    return [Path(os.path.normpath(Path(line.strip()).absolute())) for line in listed.splitlines()]
