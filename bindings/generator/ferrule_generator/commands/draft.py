"""`ferrule draft`."""

from __future__ import annotations

import argparse
import re
import shlex
from pathlib import Path

from ..drafting import entries
from ..drafting.drafter import Drafter, source_flags
from ..drafting.headers import Headers
from ..drafting.plan import Planner
from ..drafting.selection import Selection
from ..languages import LANGUAGES, name_packages, require_importable
from ..native.compiler import CXX_SUFFIXES
from ..project import settings
from ..signature import description as d
from ..support.console import open_console
from ..support.errors import UserError
from ..support.files import publish, require_folder_or_nothing


def main(arguments: argparse.Namespace) -> None:
    """Writes a module's source for what some headers declare."""
    name, output, namespace = arguments.name, arguments.output, arguments.namespace.strip(":")
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name):
        raise UserError(
            f"{name!r} cannot name a module: "
            "start with a letter, and use only ASCII letters, digits and '_'"
        )
    require_importable(name_packages(d.Module(name)), LANGUAGES.values())
    _require_writable(output, arguments.force)
    options = settings.resolve(vars(arguments)).build
    selection = Selection(namespace, arguments.only or (), arguments.skip or ())
    with open_console() as console:
        with console.step("Reading the headers"):
            headers = Headers(arguments.inputs, source_flags(options))
            planner = Planner(headers, namespace, selection)
        drafter = Drafter(name, options, [namespace.partition(":")[0].lower(), name], console)
        plan = drafter.settle(planner)
    pack = shlex.join(["ferrule", "pack", str(output), *drafter.build_arguments()])
    note = f"A draft from `ferrule draft`, for you to edit. To make its packages: {pack}"
    includes = [*plan.includes, *headers.includes(output.parent)]
    text = entries.source(name, includes, plan.entries, note)
    # The checks may have taken minutes.
    _require_writable(output, arguments.force)
    publish(output.parent, {output.name: text.encode()})
    print(f"Wrote {output}. {drafter.verdict} Next:\n  {pack}")
    print(*entries.counts(plan.entries), sep="\n")


def _require_writable(output: Path, force: bool) -> None:
    if output.suffix not in CXX_SUFFIXES:
        raise UserError(f"-o names the C++ source to write, such as NAME.cpp, and not {output}")
    require_folder_or_nothing(output.parent)
    if output.exists() and not force:
        raise UserError(f"{output} already exists; --force replaces it")
