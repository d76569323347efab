"""Collects what the package that this file is named after opens by path, and so never imports."""

from pathlib import Path

_name = Path(__file__).stem.removeprefix("hook-")
_folder = Path(__file__).parents[1]


def _is_opened(path: Path) -> bool:
    if _name == "ferrule":  # The rest is for building modules.
        return path.parts[0] == "lib" and path.suffix in (".so", ".dll", ".dylib")
    is_resource = path.parts[0].endswith(".resources")
    return is_resource or path.suffix not in (".py", ".pyc", ".pyi")


_files = [each.relative_to(_folder) for each in sorted(_folder.rglob("*")) if each.is_file()]
datas = [
    (str(_folder / each), str(Path(*_name.split("."), each.parent)))
    for each in filter(_is_opened, _files)
]
