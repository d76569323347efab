"""The `ferrule` package, for one target and version of Python."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from ...native.targets import host_target
from ...support import installation
from ...support.console import Console
from ...support.files import Files, read_tree, under
from .extension import Extension


@dataclass(frozen=True)
class Runtime:
    """Its files by their paths in a wheel, which all start with `ferrule/`."""

    extension: Extension
    #: All that is the same on every target.
    portable: Files
    #: The extension, libferrule and perhaps the ONNX plug-in.
    libraries: Files
    notices: Files

    @classmethod
    def build(cls, extension: Extension, console: Console, *, plugin: bool) -> Runtime:
        """Builds what is not installed here."""
        platform = extension.platform
        libraries = platform.runtime(console) | (platform.plugin(console) if plugin else {})
        libraries = under("lib", libraries) | {extension.file_name: extension.build(console)}
        # The static runtime serves only the target that built it.
        unwanted = (".so",) if platform.target == host_target() else (".so", ".a")
        return cls(
            extension,
            installed(installation.prefix(), unwanted),
            under("ferrule", libraries),
            platform.notices() | installation.notices(extension=True),
        )


def installed(package: Path, unwanted: tuple[str, ...] = ()) -> Files:
    """One of Ferrule's two Python packages, without the files that have some suffixes."""
    files = under(package.name, read_tree(package))
    return {
        name: data
        for name, data in files.items()
        if "__pycache__" not in name and not name.endswith(unwanted)
    }
