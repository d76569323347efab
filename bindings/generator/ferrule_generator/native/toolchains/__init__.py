"""The compilers that build from a recipe: this machine's own, and Zig for any target."""

from .host import Host
from .toolchain import Language, Toolchain, linker_flag
from .zig import Zig

__all__ = ["Host", "Language", "Toolchain", "Zig", "linker_flag"]
