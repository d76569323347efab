"""What pip calls in an unpacked source archive. It builds Ferrule there, and packs the project."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

#: The archive's folders for the author's files, and for Ferrule's.
PROJECT, FERRULE = "source", "_ferrule"


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    """Writes the wheel for this Python, and gives its name."""
    from ...support.files import scratch

    with scratch() as work:
        # The libraries are built into a copy, and no other Ferrule that is installed is used.
        shutil.copytree(FERRULE, work / FERRULE)
        path = os.pathsep.join(filter(None, [str(work / FERRULE), os.environ.get("PYTHONPATH")]))
        pack = ["ferrule_generator", "pack", "--lang=python", "--no-sdist", "--no-symbols"]
        for arguments in ([__name__], [*pack, "-o", str(work)]):
            command = [sys.executable, "-m", *arguments]
            env = {**os.environ, "PYTHONPATH": path}
            if status := subprocess.call(command, cwd=PROJECT, env=env):
                sys.exit(status)
        (wheel,) = work.glob("python/*.whl")
        shutil.move(wheel, Path(wheel_directory, wheel.name))
        return wheel.name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    """Writes the archive again, and gives its name."""
    from ...support.archive import write_tar
    from ...support.files import read_tree, under

    files = {name: data for name, data in read_tree(Path()).items() if "__pycache__" not in name}
    stem = Path.cwd().name
    Path(sdist_directory, f"{stem}.tar.gz").write_bytes(write_tar(under(stem, files)))
    return f"{stem}.tar.gz"


def _build_ferrule() -> None:
    """Adds the libraries that an installation has, in the order in which they need each other."""
    from ...native import libraries
    from ...native.toolchains import Host
    from ...support import installation
    from ...support.console import Console
    from ...support.errors import UserError
    from ...support.files import read_tree, under, write_tree
    from .extension import pybind11_headers

    prefix, include = installation.prefix(), Path(sysconfig.get_path("include"))
    try:
        host, console = Host(), Console()
        if not (include / "Python.h").is_file():
            raise UserError(f"{include} has no Python.h: install this Python's headers")
        name = host.target.library
        runtime = libraries.build(host, "ferrule", "runtime", {}, console)
        write_tree(prefix / "lib", {name("ferrule"): runtime})
        headers = pybind11_headers() | under("include", read_tree(include))
        extension = libraries.build(host, "_native", "python", headers, console)
        write_tree(prefix, {"_native.so": extension})
        if (prefix / "share/ferrule/onnx").is_dir():
            write_tree(prefix / "lib", {name("ferrule_onnx"): libraries.plugin(host, "", console)})
    except UserError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    _build_ferrule()
