"""`ferrule pack`."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from .. import compiler, installation, naming, probe, settings
from .. import description as d
from ..console import Console, open_console
from ..conventions import CONVENTIONS
from ..errors import UserError
from ..files import Files, publish, require_file, require_folder_or_nothing, scratch, under
from ..packaging import maven, natives, nuget, wheel
from ..packaging.job import Ecosystem, Job, Output, runtime_metadata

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
    _check_inputs(options)
    require_folder_or_nothing(options.output)
    languages, left_out = _choose_languages(options.languages)
    with open_console() as console, scratch() as work, ThreadPoolExecutor() as pool:
        if config:
            console.note(f"Using {config}")
        jobs = _jobs(_module_file(options, work, console), options, languages, console)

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


def _is_source(path: Path) -> bool:
    return path.suffix in compiler.SOURCE_SUFFIXES


def _check_inputs(options: settings.Settings) -> None:
    if not options.inputs:
        raise UserError(
            f"give sources, a built module or an .onnx file, or list inputs in {settings.FILE_NAME}"
        )
    for path in options.inputs:
        require_file(path)
    first, others = options.inputs[0], [path for path in options.inputs if not _is_source(path)]
    if others and len(options.inputs) > 1:
        raise UserError(
            f"{others[0]} is not a source file, and a built module or a model is packed alone"
        )
    if options.minimal and not probe.is_model(first):
        raise UserError("--minimal applies only to an .onnx file")
    if others and probe.is_saved_signature(first):
        raise UserError(f"{first} is only a signature: pack needs the module itself")


def _choose_languages(named: Sequence[str]) -> tuple[list[str], dict[str, str]]:
    """The languages to pack, and why each other one is left out."""
    wanted = named or list(_ECOSYSTEMS)
    missing = {each: why for each in wanted if (why := _ECOSYSTEMS[each][1].missing_toolchain())}
    if named and missing:
        reasons = (
            f"cannot pack for {CONVENTIONS[each].title}: {missing[each]}" for each in missing
        )
        raise UserError("\n".join(reasons))
    return [each for each in wanted if each not in missing], missing


def _module_file(options: settings.Settings, work: Path, console: Console) -> Path:
    if not _is_source(options.inputs[0]):
        return options.inputs[0]
    path = work / f"lib{options.inputs[0].stem}.so"
    path.write_bytes(compiler.build_module(options.inputs, options.build, console))
    return path


def _jobs(
    path: Path, options: settings.Settings, languages: Sequence[str], console: Console
) -> list[Job]:
    module = probe.describe(path)
    if module.is_model and not probe.is_model(path):
        raise UserError(f"{module.name} calls itself a model, but only an .onnx file packs as one")
    metadata = replace(
        options.metadata, description=options.metadata.description or _summary(module)
    )
    packages = naming.name_packages(module, options.names, str(metadata.version))
    payload = packages["python"].payload
    plugin, operators = None, {}
    if not probe.is_model(path):
        binaries = natives.bundle(path, payload)
        for name in sorted(binaries.keys() - {payload}):
            console.note(f"Bundling {name}; see that its licence allows it")
    else:
        from .. import models

        binaries = {payload: models.self_contained(path)}
        if options.minimal:
            # Every package's native files share one folder in a .NET application.
            plugin = f"lib{Path(payload).stem}_onnx.so"
            binaries[plugin] = models.minimal_plugin(path, console)
        elif set(languages) - {"python"}:
            operators = _operator_jobs(models.operators(installation.part(f"lib/{natives.PLUGIN}")))
    resources = tuple(sorted(binaries.keys() - {payload}))
    return [
        Job(
            language,
            replace(packages[language], resources=resources, plugin=plugin),
            binaries,
            metadata,
            operators.get(language),
        )
        for language in languages
    ]


def _operator_jobs(operators: d.Module) -> dict[str, Job]:
    metadata = runtime_metadata("Ferrule's ONNX plug-in, and its operators as functions.")
    binaries = {natives.PLUGIN: natives.installed(natives.PLUGIN)}
    return {
        language: Job(language, package, binaries, metadata)
        for language, package in naming.name_operators(operators, installation.version()).items()
    }


def _summary(module: d.Module) -> str:
    first_paragraph = settings.one_line(module.doc.strip().partition("\n\n")[0])
    kind = "model" if module.is_model else "module"
    return first_paragraph or settings.one_line(f"The {module.name} {kind}.")
