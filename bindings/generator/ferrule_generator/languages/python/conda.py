"""Python's headers for any target, from conda-forge's packages. Each is fetched once."""

from __future__ import annotations

import asyncio
import json
from collections.abc import Coroutine
from pathlib import Path
from typing import TypeVar

from ...native.targets import Target
from ...support.cache import cached
from ...support.console import Console
from ...support.errors import UserError
from ...support.files import Files, scratch
from .interpreters import OLDEST, Interpreter, headers_in

_T = TypeVar("_T")

_SUBDIRS = {
    "linux-x64": "linux-64",
    "linux-arm64": "linux-aarch64",
    # conda-forge has no build for musl. What an extension sees of Python is the same on glibc.
    "linux-musl-x64": "linux-64",
    "win-x64": "win-64",
    "osx-arm64": "osx-arm64",
}
_OFFLINE = "Without a network, give the headers with --python-headers."


def available(target: Target) -> list[Interpreter]:
    """Every build that there was for a target when the cache first asked."""
    subdir = _SUBDIRS[target.name]

    def ask() -> Files:
        return {"list": json.dumps(list(map(str, sorted(_packages(subdir))))).encode()}

    return list(map(Interpreter.parse, json.loads(cached("pythons", [subdir], ask)["list"])))


def headers(target: Target, interpreter: Interpreter, console: Console) -> Files:
    """As `headers_in` gives them."""
    subdir = _SUBDIRS[target.name]

    def fetch() -> Files:
        with console.step(f"Fetching the headers of Python {interpreter} for {target.name}, once"):
            packages = _packages(subdir)
            if interpreter not in packages:
                raise UserError(
                    f"conda-forge has no Python {interpreter} for {target.name}, only "
                    f"{', '.join(map(str, sorted(packages)))}: give its headers with "
                    "--python-headers, or leave it out"
                )
            with scratch() as work:
                _run(_unpack(*packages[interpreter], work))
                return headers_in(work, target, interpreter)

    reader = Path(__file__).with_name("interpreters.py").read_bytes()
    return cached("headers", [subdir, str(interpreter), {"": reader}], fetch)


def _packages(subdir: str) -> dict[Interpreter, tuple[str, bytes | None]]:
    """The address and checksum of each build's latest release."""
    from rattler import Gateway, Subdir

    wanted = f"python >=3.{OLDEST}"
    with scratch() as work:
        query = Gateway(work).query(["conda-forge"], [Subdir(subdir)], [wanted], recursive=False)
        (records,) = _run(query)
    found = {}
    for record in sorted(records):
        major, minor, *rest = str(record.version).split(".")
        kind = str(record.build).rpartition("_")[2]
        is_release = major == "3" and all(map(str.isdigit, [minor, *rest]))
        if is_release and kind.startswith("cp") and "debug" not in str(record.build):
            found[Interpreter(int(minor), kind.endswith("t"))] = (record.url, record.sha256)
    return found


async def _unpack(url: str, checksum: bytes | None, folder: Path) -> None:
    from rattler import Client
    from rattler.package_streaming import download_and_extract

    # Installing it would rewrite and sign its binaries.
    await download_and_extract(Client.default_client(), url, folder, checksum)


def _run(request: Coroutine[object, object, _T]) -> _T:
    try:
        return asyncio.run(request)
    except Exception as error:
        # The library's errors have no common base.
        raise UserError(f"cannot get Python from conda-forge: {error}\n{_OFFLINE}") from None
