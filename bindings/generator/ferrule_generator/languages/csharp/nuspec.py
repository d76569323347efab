"""A NuGet package's manifest, and the files that it names."""

from __future__ import annotations

import urllib.parse
from collections.abc import Sequence

from ...packaging import licenses
from ...packaging.job import Metadata
from ...support.archive import element, write_xml
from ...support.files import Files

#: The longest description that nuget.org takes.
MAX_DESCRIPTION = 4000
_README = "README.md"


def write(
    name: str, metadata: Metadata, framework: str, needed: Sequence[tuple[str, str]]
) -> bytes:
    """The document. `needed` has each dependency's id and version."""
    dependencies = [
        element("dependency", id=other, version=version, include="all") for other, version in needed
    ]
    fields = [
        element("id", name),
        element("version", str(metadata.version)),
        element("authors", ", ".join(metadata.authors) or name),
        element("description", metadata.description[:MAX_DESCRIPTION]),
        element("projectUrl", metadata.url),
        element("readme", metadata.readme and _README),
        element("dependencies", [element("group", dependencies, targetFramework=framework)]),
    ]
    if metadata.source_url:
        fields.append(element("repository", type="git", url=metadata.source_url))
    expression = licenses.is_open(metadata.license) and licenses.expression(metadata.license)
    if expression or licenses.files(metadata):
        kind = "expression" if expression else "file"
        fields.append(element("license", expression or licenses.FILE_NAME, type=kind))
        fields.append(element("licenseUrl", license_url(expression or None)))
    namespace = "http://schemas.microsoft.com/packaging/2013/05/nuspec.xsd"
    return write_xml(element("package", [element("metadata", fields)], xmlns=namespace))


def named_files(metadata: Metadata) -> Files:
    """The README and the licence."""
    readme = {_README: metadata.readme.encode()} if metadata.readme else {}
    return readme | licenses.files(metadata)


def license_url(expression: str | None) -> str:
    """The one address that nuget.org takes beside an expression, or else beside a file."""
    if expression is None:
        return "https://aka.ms/deprecateLicenseUrl"
    return f"https://licenses.nuget.org/{urllib.parse.quote(expression, safe='()+')}"
