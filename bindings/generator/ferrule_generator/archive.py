"""Zip and XML files whose bytes depend on nothing but their contents."""

from __future__ import annotations

import io
import stat
import zipfile
from collections.abc import Iterable
from xml.etree import ElementTree

from .files import Files

_TIME = (1980, 2, 1, 0, 0, 0)
_UNIX = 3


def write_zip(*sections: Files) -> bytes:
    """An archive of each section's files in turn, sorted within the section."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in (item for section in sections for item in sorted(section.items())):
            entry = zipfile.ZipInfo(name, _TIME)
            entry.create_system = _UNIX
            entry.external_attr = (stat.S_IFREG | 0o644) << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def read_zip(data: bytes) -> Files:
    """An archive's files, each checked against its checksum."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def element(
    tag: str, content: str | Iterable[ElementTree.Element] = "", /, **attributes: str
) -> ElementTree.Element:
    """An element that holds text, or those of the given children that are not empty."""
    result = ElementTree.Element(tag, attributes)
    if isinstance(content, str):
        result.text = content
    else:
        result.extend(child for child in content if child.text or child.attrib or len(child))
    return result


def write_xml(root: ElementTree.Element) -> bytes:
    """A whole document."""
    ElementTree.indent(root)
    body = ElementTree.tostring(root, encoding="unicode")
    return f'<?xml version="1.0" encoding="utf-8"?>\n{body}\n'.encode()
