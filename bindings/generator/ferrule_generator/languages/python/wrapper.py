"""Python wrappers: names bound straight to the runtime's builtins, and a stub that types them."""

from __future__ import annotations

from pathlib import Path

from ...wrapping.package import Package
from ...wrapping.templates import environment
from . import text
from .view import View

#: The version of `ferrule.spi` that the templates use.
SPI_VERSION = 2

_ENVIRONMENT = environment(
    Path(__file__).parent / "templates", literal=text.literal, docstring=text.docstring
)


def generate(package: Package) -> dict[str, str]:
    """The wrapper's source files, by their POSIX paths under a source root."""
    if package.module.is_model:
        templates = {"__init__.py": "model.py.jinja"}
    else:
        templates = {"__init__.py": "library.py.jinja", "__init__.pyi": "library.pyi.jinja"}
    folder = package.namespace.replace(".", "/")
    files = {f"{folder}/py.typed": ""}
    for name, template in templates.items():
        files[f"{folder}/{name}"] = _ENVIRONMENT.get_template(template).render(
            package=package, module=package.module, view=View(package), spi_version=SPI_VERSION
        )
    return files
