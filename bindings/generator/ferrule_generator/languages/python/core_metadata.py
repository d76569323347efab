"""What a wheel and a source archive say of themselves."""

from __future__ import annotations

import base64
import csv
import hashlib
import io
import re
from collections.abc import Iterable, Sequence

from ...packaging import licenses
from ...packaging.job import Metadata
from ...support.files import Files
from ...support.versions import Version
from .interpreters import OLDEST

#: The longest summary that PyPI takes.
MAX_SUMMARY = 512


def write(
    distribution: str,
    metadata: Metadata,
    more: Sequence[tuple[str, str]],
    license_files: Iterable[str],
) -> bytes:
    """METADATA or PKG-INFO, with `more` headers."""
    expression = licenses.expression(metadata.license)
    head = headers(
        ("Metadata-Version", "2.4"),
        ("Name", distribution),
        ("Version", spelt(metadata.version)),
        ("Summary", metadata.description[:MAX_SUMMARY]),
        ("Author", ", ".join(metadata.authors)),
        ("License-Expression", expression) if expression else ("License", metadata.license),
        *(("License-File", name) for name in sorted(license_files)),
        ("Project-URL", metadata.url and f"Homepage, {metadata.url}"),
        ("Project-URL", metadata.source_url and f"Source, {metadata.source_url}"),
        ("Requires-Python", f">=3.{OLDEST}"),
        *more,
        ("Description-Content-Type", "text/markdown" if metadata.readme else "text/plain"),
    )
    return head + f"\n{metadata.readme.rstrip() or metadata.description}\n".encode()


def record(files: Files, own_name: str) -> Files:
    """A wheel's RECORD."""
    text = io.StringIO()
    rows = csv.writer(text, lineterminator="\n")
    for name, data in sorted(files.items()):
        digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
        rows.writerow([name, f"sha256={digest}", len(data)])
    rows.writerow([own_name, "", ""])
    return {own_name: text.getvalue().encode()}


def stem(distribution: str, version: Version) -> str:
    """How the names of a release's files start."""
    return f"{re.sub(r'[-_.]+', '_', distribution).lower()}-{spelt(version)}"


def spelt(version: Version) -> str:
    """A version in Python's normal form."""
    return str(version).replace("-alpha.", "a").replace("-beta.", "b").replace("-rc.", "rc")


def headers(*fields: tuple[str, str]) -> bytes:
    """A line for each field that has a value."""
    return "".join(f"{key}: {value}\n" for key, value in fields if value).encode()
