"""Builds modules and Ferrule's own libraries for any platform, with Zig."""

from .libraries import jni, link_module, plugin, runtime
from .targets import TARGETS, Target, host
from .zig import Toolchain, is_installed

__all__ = [
    "TARGETS",
    "Target",
    "Toolchain",
    "host",
    "is_installed",
    "jni",
    "link_module",
    "plugin",
    "runtime",
]
