"""The fourth number in the version of one of Ferrule's own packages, which tells its targets.

NuGet never fetches a version twice. So a package that gains a target must have a higher one, also
in a new folder, or a consumer would keep the copy that lacks it.
"""

from __future__ import annotations

import re
from pathlib import Path

from ...native import tags
from ...native.natives import Natives
from ...native.targets import TARGETS, Target
from ...support.files import Files
from ...support.versions import Version


def latest(folder: Path, name: str, version: Version) -> Path:
    """The file of the highest revision in a folder. It need not exist."""
    release = ".".join(map(str, version.release))
    found = (
        re.match(rf"{re.escape(f'{name}.{release}')}\.(\d+)", e.name) for e in folder.glob("*")
    )
    revision = max((int(each[1]) for each in found if each), default=0)
    return folder / f"{name}.{revised(version, revision)}.nupkg"


def revised(version: Version, revision: int) -> Version:
    """Revision 0 is the version itself."""
    return Version((*version.release, revision), version.pre_release) if revision else version


def revision_of(natives: Natives) -> int:
    """A number that rises with each further target, and with a Linux that gets an older glibc."""
    return sum(
        (1 + _is_portable(target, natives.libraries[target])) * 3**place
        for place, target in enumerate(TARGETS.values())
        if target in natives.libraries
    )


def _is_portable(target: Target, libraries: Files) -> bool:
    return tags.wheel_tag(target, libraries.values(), zig=True) == target.wheel_tag
