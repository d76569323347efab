"""A source archive, from which pip builds a standalone wheel with only a compiler and PyPI.

It has Ferrule's sources inside. To require Ferrule instead would run whatever a stranger had put
on the index under that name.
"""

from __future__ import annotations

import importlib.metadata
import json
from pathlib import Path

from ...packaging import licenses
from ...packaging.job import Job
from ...packaging.resources import models_among
from ...support import installation
from ...support.archive import write_tar
from ...support.files import Files, under
from . import backend, core_metadata
from .runtime import installed


def build(job: Job, project: Files, fields: list[tuple[str, str]]) -> bytes:
    """The archive. `fields` are those that the wheel's metadata adds."""
    # The command's own requirements, without its extras but the one that may hold them all.
    requirements = [
        each.replace(f'extra == "{installation.EXTRA}"', 'python_version >= "3"')
        for each in importlib.metadata.requires("ferrule") or []
        if "extra ==" not in each or f'"{installation.EXTRA}"' in each
    ]
    settings = (
        f"[build-system]\nrequires = {json.dumps(requirements)}\n"
        f'build-backend = "{backend.__name__}"\nbackend-path = ["{backend.FERRULE}"]\n'
    )
    # Which notices a wheel has depends on its compiler.
    fields = [*fields, ("Dynamic", "License-File")]
    files = licenses.files(job.metadata)
    files |= {
        "PKG-INFO": core_metadata.write(job.package.distribution, job.metadata, fields, files),
        "pyproject.toml": settings.encode(),
        **under(backend.PROJECT, project),
        **under(backend.FERRULE, _ferrule(job)),
    }
    stem = core_metadata.stem(job.package.distribution, job.metadata.version)
    return write_tar(under(stem, files))


def _ferrule(job: Job) -> Files:
    """Ferrule as it is installed, without its binaries and what this wheel does not need."""
    parts = ["runtime", "python", "licenses"]
    if job.package.module.is_model or models_among(job.resources):
        parts.append("onnx")
    files = {
        name: data
        for name, data in installed(installation.prefix(), (".so", ".a")).items()
        if not name.startswith("ferrule/share/") or name.split("/")[3] in parts
    }
    version = installation.version()
    about = core_metadata.headers(("Name", "ferrule"), ("Version", version))
    files[f"ferrule-{version}.dist-info/METADATA"] = about
    return files | installed(Path(__file__).parents[2])
