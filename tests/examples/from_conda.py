"""What the tests take from conda-forge, for any platform. It is kept in the cache."""

import asyncio
import os
import re
import shutil
from pathlib import Path

import rattler

# What the emulators, and this machine, stand for.
_SYSTEMS = {
    "linux": {"__unix": "0", "__linux": "5.10", "__glibc": "2.36"},
    "win": {"__win": "10"},
}


def prefix(subdir, *specs):
    """A folder in which these packages are installed, with what they need."""
    cache = Path(os.environ["FERRULE_CACHE"], "conda").absolute()
    folder = cache / re.sub(r"[^\w.]+", "-", " ".join([subdir, *specs]))
    if not (folder / ".complete").exists():
        shutil.rmtree(folder, ignore_errors=True)
        asyncio.run(_install(folder, cache / "packages", rattler.Subdir(subdir), specs))
        (folder / ".complete").touch()
    return folder


async def _install(folder, downloads, subdir, specs):
    system = [
        rattler.GenericVirtualPackage(
            rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0")
        )
        for name, version in _SYSTEMS[str(subdir).partition("-")[0]].items()
    ]
    records = await rattler.solve(
        ["conda-forge"],
        specs,
        gateway=rattler.Gateway(downloads),
        platforms=[subdir, "noarch"],
        virtual_packages=system,
    )
    options = {"platform": subdir, "execute_link_scripts": False, "show_progress": False}
    await rattler.install(records, folder, downloads, **options)
