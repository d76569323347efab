"""The builds of CPython that wheels are made for, and their headers."""

from __future__ import annotations

import re
import sys
import sysconfig
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ...native.targets import Target
from ...support.errors import UserError
from ...support.files import Files, read_tree, under

OLDEST = 10
_OLDEST_FREE_THREADED = 13


@dataclass(frozen=True, order=True)
class Interpreter:
    """A minor version of Python 3. Each needs an extension of its own."""

    minor: int
    free_threaded: bool = False

    @classmethod
    def running(cls) -> Interpreter:
        """This one."""
        return cls(sys.version_info.minor, bool(sysconfig.get_config_var("Py_GIL_DISABLED")))

    @classmethod
    def parse(cls, text: str) -> Interpreter:
        """Reads `3.12` or `3.13t`."""
        match = re.fullmatch(r"3\.([0-9]{2})(t?)", text)
        if not match or int(match[1]) < (_OLDEST_FREE_THREADED if match[2] else OLDEST):
            raise UserError(
                f"--python takes `all`, or versions from 3.{OLDEST} and free-threaded ones from "
                f"3.{_OLDEST_FREE_THREADED}t, and not {text!r}"
            )
        return cls(int(match[1]), bool(match[2]))

    def __str__(self) -> str:
        return f"3.{self.minor}{'t' * self.free_threaded}"

    @property
    def tag(self) -> str:
        """The first two parts of a wheel's tag."""
        return f"cp3{self.minor}-cp3{self.minor}{'t' * self.free_threaded}"


def held_in(folders: Sequence[Path], target: Target) -> Mapping[Interpreter, Path]:
    """The installations of Python in folders that have them as `TARGET/VERSION`."""

    def found() -> Iterator[tuple[Interpreter, Path]]:
        for folder in reversed(folders):
            if not folder.is_dir():
                raise UserError(f"--python-headers needs a folder, which {folder} is not")
            for path in (folder / target.name).glob("3.*"):
                yield Interpreter.parse(path.name), path

    return dict(found())


def headers_in(prefix: Path, target: Target, interpreter: Interpreter) -> Files:
    """What building an extension needs of an installation of Python, or of its unpacked package."""
    places = ("include/Python.h", f"include/python{interpreter}/Python.h")
    main = next((prefix / each for each in places if (prefix / each).is_file()), None)
    if main is None:
        raise UserError(f"{prefix} has neither {' nor '.join(places)}")
    files = {name: data for name, data in read_tree(main.parent).items() if name.endswith(".h")}
    minor = re.search(rb"define\s+PY_MINOR_VERSION\s+(\d+)", files.get("patchlevel.h", b""))
    if not minor or int(minor[1]) != interpreter.minor or "pyconfig.h" not in files:
        raise UserError(f"{main.parent} does not hold all the headers of Python {interpreter}")
    if target.system != "win":
        if (b"\n#define Py_GIL_DISABLED 1" in files["pyconfig.h"]) != interpreter.free_threaded:
            raise UserError(f"{main.parent} is for another build than Python {interpreter}")
        return under("include", files)
    library = prefix / f"libs/python{str(interpreter).replace('.', '')}.lib"
    if not library.is_file():
        raise UserError(f"{library} does not exist, and an extension for Windows links to it")
    # Windows's one pyconfig.h leaves these to Microsoft's compiler and to the build.
    defined = b"#define MS_WIN64\n" + b"#define Py_GIL_DISABLED 1\n" * interpreter.free_threaded
    files["pyconfig.h"] = defined + files["pyconfig.h"]
    return under("include", files) | {"python.lib": library.read_bytes()}
