"""`ferrule pack`."""

from __future__ import annotations

import argparse
from collections.abc import Mapping, Sequence
from pathlib import Path

from ..languages import LANGUAGES
from ..languages.language import Language
from ..native.platforms import Platform
from ..packaging import resources
from ..packaging.job import Job, Output, Request
from ..project import inputs, settings
from ..project.contents import Contents
from ..support import parallel
from ..support.console import Console, open_console
from ..support.errors import UserError
from ..support.files import Files, locked, publish, require_folder_or_nothing, scratch, under


def main(arguments: argparse.Namespace) -> None:
    """Builds every package in memory, and only then touches the output folder."""
    config = settings.find_config(arguments.config)
    options = settings.resolve(vars(arguments), config)
    given = inputs.sort(options.inputs, options.targets)
    require_folder_or_nothing(options.output)
    resources.require_outside(options.output, options.resources)
    resources.require_outside(options.output, [folder for _, folder in options.extra])
    languages, left_out = _choose_languages(options.languages, given.platforms)
    with open_console() as console, scratch() as work:
        if config:
            console.note(f"Using {config}")
        request = Request(given.platforms, options.standalone, options.chosen)
        for language in languages:
            language.packager().prepare(request, console)
        contents = Contents(given, options, work, console)
        jobs = contents.jobs(languages)
        outputs = _add(jobs, contents.symbols, options.output, console)
    for folder, output in outputs.items():
        print(f"{options.output / folder}: {output.summary}")
    if not options.standalone:
        print("These need Ferrule's runtime, so they are for a private feed; see --standalone.")
    for language, reason in left_out.items():
        print(f"Left out {language.title}: {reason}.")


def _add(
    jobs: Mapping[Language, Job], symbols: Files, root: Path, console: Console
) -> dict[str, Output]:
    """Adds packages to the output, and gives each language's part by its folder."""

    def build(language: Language) -> Output:
        return language.packager().build(jobs[language], root / language.folder, console)

    # A packager merges what the folder holds into its own files, such as an index of versions.
    with locked(root, console.note):
        outputs = dict(zip((each.folder for each in jobs), parallel.each(build, jobs), strict=True))
        if symbols:
            outputs["symbols"] = Output(symbols, "for gdb's debug-file-directory")
        files: Files = {}
        for folder, output in outputs.items():
            files |= under(folder, output.files)
        publish(root, files, [path for each in outputs.values() for path in each.obsolete])
    return outputs


def _choose_languages(
    named: Sequence[Language], platforms: tuple[Platform, ...]
) -> tuple[list[Language], dict[Language, str]]:
    """The languages to pack, and why each other one is left out."""
    wanted = named or list(LANGUAGES.values())
    missing = {
        each: why for each in wanted if (why := each.packager().missing_toolchain(platforms))
    }
    if named and missing:
        reasons = (f"cannot pack for {each.title}: {missing[each]}" for each in missing)
        raise UserError("\n".join(reasons))
    return [each for each in wanted if each not in missing], missing
