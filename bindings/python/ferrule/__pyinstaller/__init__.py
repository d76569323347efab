"""Shows PyInstaller the hook beside this file. Each generated wheel has a copy of both."""

from pathlib import Path


def hook_dirs() -> list[str]:
    """The entry point."""
    return [str(Path(__file__).parent)]
