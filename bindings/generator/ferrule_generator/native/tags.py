"""The oldest system that some binaries run on, and the wheel tag that says so."""

from __future__ import annotations

import platform
import re
from collections.abc import Iterable

from . import binaries
from .targets import TARGETS, Target, host_target

_OLDEST_GLIBC = 17
_OLDEST_MACOS = 11
# The newest version of each other system library that manylinux_2_N allows, by N.
_ALLOWED = {
    "GLIBCXX": {17: "3.4.19", 24: "3.4.22", 27: "3.4.24", 31: "3.4.28", 34: "3.4.29", 35: "3.4.30",
                39: "3.4.33"},
    "CXXABI": {17: "1.3.7", 24: "1.3.10", 27: "1.3.11", 31: "1.3.12", 34: "1.3.13", 39: "1.3.15"},
    "GCC": {17: "4.7.0", 27: "7.0.0", 35: "12.0.0", 39: "14.0.0"},
}  # fmt: skip
_UNNUMBERED = {"GLIBC_ABI_DT_RELR": 36, "CXXABI_TM_1": 17, "CXXABI_FLOAT128": 24}


def wheel_tag(target: Target, libraries: Iterable[bytes], *, zig: bool = False) -> str:
    """The widest tag that is true of all the libraries.

    With `zig` it is no wider than the target's own, whose headers they were compiled with.
    """
    if target.system == "win" or target.is_musl:
        return target.wheel_tag
    family, major, minor, machine = target.wheel_tag.split("_", 3)
    found = [binaries.read(data) for data in libraries]
    if target.system == "osx":
        # Tags name only major releases, so one that needs 13.3 can promise only 14.
        releases = [each.oldest_macos[0] + bool(each.oldest_macos[1]) for each in found]
        return f"{family}_{max([int(major) if zig else _OLDEST_MACOS, *releases])}_0_{machine}"
    policies = {name: _policy(name) for each in found for name in each.versions}
    policy = max([int(minor) if zig else _OLDEST_GLIBC, *filter(None, policies.values())])
    if None in policies.values() or (not zig and _runs_only_here(target, found, policy)):
        return f"linux_{machine}"
    return f"{family}_2_{policy}_{machine}"


def glibc(libraries: Iterable[bytes]) -> int:
    """The N of the oldest glibc 2.N that serves some Linux libraries."""
    return _glibc(map(binaries.read, libraries))


def target_of(tag: str) -> Target | None:
    """The target that a wheel's platform tag is for, whichever release of its system it names."""
    for target in TARGETS.values():
        if _without_release(tag.partition(".")[0]) == _without_release(target.wheel_tag):
            return target
    return None


def _without_release(tag: str) -> str:
    tag = tag.replace("universal2", "arm64").removeprefix("many")
    return re.sub(r"^(linux|musllinux|macosx)(\d+|_\d+_\d+)", r"\1", tag)


def _runs_only_here(target: Target, found: list[binaries.Binary], policy: int) -> bool:
    """A C++ runtime that is newer than its system fits no policy that this machine installs."""
    if target != host_target():
        return False
    libc, release = platform.libc_ver()
    return libc != "glibc" or _glibc(found) <= _numbers(release)[1] < policy


def _glibc(found: Iterable[binaries.Binary]) -> int:
    names = (name for each in found for name in each.versions if name.startswith("GLIBC_"))
    return max(filter(None, map(_policy, names)), default=0)


def _policy(version: str) -> int | None:
    family, _, number = version.partition("_")
    if not number[:1].isdigit():
        return _UNNUMBERED.get(version)
    if family == "GLIBC":
        return _numbers(number)[1]
    policies = _ALLOWED.get(family, {}).items()
    return next((minor for minor, most in policies if _numbers(number) <= _numbers(most)), None)


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version)))
