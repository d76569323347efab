"""`ferrule new`."""

from __future__ import annotations

import argparse
import re
import shlex
from pathlib import Path

from ..languages import LANGUAGES, name_packages, require_importable
from ..native.targets import TARGETS
from ..signature import description as d
from ..support.console import listing
from ..support.errors import UserError
from ..support.files import encode, publish
from ..wrapping.templates import environment

_TEMPLATES = Path(__file__).parent / "templates" / "project"
_FILES = {
    ".github/workflows/release.yml": "workflow.yml.jinja",
    ".gitignore": "gitignore.jinja",
    "CMakeLists.txt": "CMakeLists.txt.jinja",
    "README.md": "README.md.jinja",
    "ferrule.toml": "ferrule.toml.jinja",
    "src/{}.cpp": "module.cpp.jinja",
    "tests/__init__.py": "tests.py.jinja",
    "tests/test_{}.py": "test_module.py.jinja",
}


def main(arguments: argparse.Namespace) -> None:
    """Writes a project into a folder that is new or empty."""
    folder: Path = arguments.folder
    name = folder.resolve().name.replace("-", "_")
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name):
        raise UserError(
            f"{folder.resolve().name!r} cannot name a module: "
            "start with a letter, and use only ASCII letters, digits, '_' and '-'"
        )
    packages = name_packages(d.Module(name))
    require_importable(packages, LANGUAGES.values())
    if folder.is_dir() and any(path.name != ".git" for path in folder.iterdir()):
        raise UserError(f"{folder} already exists and is not empty")
    usages = {
        each.title: each.usage(packages[each.name], each.convention.function("ramp"))
        for each in LANGUAGES.values()
    }
    templates = environment(_TEMPLATES, listing=listing)
    values = {"name": name, "usages": usages, "targets": list(TARGETS)}
    texts = {
        path.format(name): templates.get_template(template).render(values)
        for path, template in _FILES.items()
    }
    publish(folder, encode(texts))
    print(f"Wrote {folder}. Next:")
    print(f"  cd {shlex.quote(str(folder))}\n  python -m unittest\n  ferrule pack")
