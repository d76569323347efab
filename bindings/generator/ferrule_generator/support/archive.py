"""Zip, tar and XML files whose bytes depend on nothing but their contents."""

from __future__ import annotations

import calendar
import gzip
import io
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Iterable
from xml.etree import ElementTree

from .files import Files

_TIME = (1980, 2, 1, 0, 0, 0)
_UNIX = 3
_SAMPLE = 1 << 20


def write_zip(*sections: Files) -> bytes:
    """An archive of each section's files in turn, sorted within the section."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in (item for section in sections for item in sorted(section.items())):
            entry = zipfile.ZipInfo(name, _TIME)
            entry.create_system = _UNIX
            entry.external_attr = (stat.S_IFREG | 0o644) << 16
            archive.writestr(entry, data, _method(data))
    return buffer.getvalue()


def _method(data: bytes) -> int:
    """A model's weights barely shrink, and deflating would slow packing and every first load."""
    if len(data) < 8 * _SAMPLE:
        return zipfile.ZIP_DEFLATED
    step = len(data) // 16
    sample = b"".join(data[step * i : step * i + _SAMPLE // 16] for i in range(16))
    shrinks = len(zlib.compress(sample, 1)) < 0.85 * len(sample)
    return zipfile.ZIP_DEFLATED if shrinks else zipfile.ZIP_STORED


def read_zip(data: bytes) -> Files:
    """An archive's files, each checked against its checksum."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def write_tar(files: Files) -> bytes:
    """A .tar.gz file."""
    buffer = io.BytesIO()
    with (
        gzip.GzipFile(fileobj=buffer, mode="wb", compresslevel=6, mtime=0) as packed,
        tarfile.open(fileobj=packed, mode="w", format=tarfile.PAX_FORMAT) as archive,
    ):
        for name, data in sorted(files.items()):
            entry = tarfile.TarInfo(name)
            entry.size, entry.mtime = len(data), calendar.timegm(_TIME)
            archive.addfile(entry, io.BytesIO(data))
    return buffer.getvalue()


def read_tar(data: bytes) -> Files:
    """The regular files of a .tar.gz file, which is checked against its checksum."""
    with tarfile.open(fileobj=io.BytesIO(gzip.decompress(data)), mode="r:") as archive:
        opened = ((entry.name, archive.extractfile(entry)) for entry in archive if entry.isfile())
        return {name: file.read() for name, file in opened if file}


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
