"""`ferrule pack`."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from ..languages.csharp import nuget
from ..languages.java import maven
from ..languages.python import wheel
from ..native.platforms import Platform
from ..packaging import inputs, resources, settings
from ..packaging.contents import Contents
from ..packaging.job import Ecosystem, Job, Output
from ..support.console import open_console
from ..support.errors import UserError
from ..support.files import Files, publish, require_folder_or_nothing, scratch, under
from ..wrapping.conventions import CONVENTIONS

#: Each language's folder in the output, and what fills it.
_ECOSYSTEMS: dict[str, tuple[str, Ecosystem]] = {
    "python": ("python", wheel),
    "java": ("maven", maven),
    "csharp": ("nuget", nuget),
}


def main(arguments: argparse.Namespace) -> None:
    """Builds every package in memory, and only then touches the output folder."""
    config = settings.find_config(arguments.config)
    options = settings.resolve(vars(arguments), config)
    given = inputs.sort(options.inputs, options.targets)
    require_folder_or_nothing(options.output)
    resources.require_outside(options.output, options.resources)
    languages, left_out = _choose_languages(options.languages, given.platforms)
    with open_console() as console, scratch() as work, ThreadPoolExecutor() as pool:
        if config:
            console.note(f"Using {config}")
        jobs = Contents(given, options, work, console).jobs(languages)

        def build(job: Job) -> Output:
            folder, ecosystem = _ECOSYSTEMS[job.language]
            return ecosystem.build(job, options.output / folder, console)

        folders = [_ECOSYSTEMS[language][0] for language in languages]
        outputs = dict(zip(folders, pool.map(build, jobs), strict=True))
    files: Files = {}
    for folder, output in outputs.items():
        files |= under(folder, output.files)
    publish(options.output, files, [path for each in outputs.values() for path in each.obsolete])
    for folder, output in outputs.items():
        print(f"{options.output / folder}: {output.summary}")
    for language, reason in left_out.items():
        print(f"Left out {CONVENTIONS[language].title}: {reason}.")


def _choose_languages(
    named: Sequence[str], platforms: tuple[Platform, ...]
) -> tuple[list[str], dict[str, str]]:
    """The languages to pack, and why each other one is left out."""
    wanted = named or list(_ECOSYSTEMS)
    missing = {
        each: why for each in wanted if (why := _ECOSYSTEMS[each][1].missing_toolchain(platforms))
    }
    if named and missing:
        reasons = (
            f"cannot pack for {CONVENTIONS[each].title}: {missing[each]}" for each in missing
        )
        raise UserError("\n".join(reasons))
    return [each for each in wanted if each not in missing], missing
