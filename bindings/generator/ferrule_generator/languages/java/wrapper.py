"""Java wrappers: a class of static methods, and a file for each record, enum and class."""

from __future__ import annotations

from pathlib import Path

from ...wrapping.package import Package
from ...wrapping.templates import environment
from . import source
from .view import View

#: `dev.ferrule.spi.Library.VERSION`.
_SPI_VERSION = 2

_TEMPLATES = environment(
    Path(__file__).parent / "templates",
    use=source.use,
    literal=source.literal,
    long_literal="{}L".format,
    called="{}()".format,
    javadoc=source.javadoc,
    listed=source.listed,
    chained=source.chained,
)


def generate(package: Package) -> dict[str, str]:
    """The wrapper's source files, by their paths under a source root."""
    view = View(package)
    files = view.files()
    own_names = {file.name for file in files}
    folder = package.namespace.replace(".", "/")
    return {
        f"{folder}/{file.name}.java": source.finish(
            _TEMPLATES.get_template(f"{file.template}.jinja").render(
                package=package,
                bindings=view.bindings,
                version=_SPI_VERSION,
                name=file.name,
                **file.values,
            ),
            own_names,
        )
        for file in files
    }
