"""Turns the inputs of `pack` into what each language's package holds."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ..languages import name_operators, name_packages, require_importable
from ..languages.language import Language
from ..loading import onnx, probe
from ..native import binaries, bundling, compiler, cxx_runtime, renaming
from ..native.natives import Natives
from ..native.platforms import Platform
from ..native.targets import Target, host_target
from ..packaging import extras, licenses, resources
from ..packaging.job import Job, Metadata, runtime_metadata
from ..packaging.standalone import PrivateRuntime
from ..signature import description as d
from ..support import installation, parallel
from ..support.console import Console
from ..support.errors import UserError
from ..support.files import Files, encode, require_file, write_tree
from ..wrapping.package import Package
from . import requirements, settings, snapshot
from .inputs import Inputs, agreed


class Contents:
    """Builds a module for each platform. `work` is a scratch folder."""

    def __init__(
        self, inputs: Inputs, options: settings.Settings, work: Path, console: Console
    ) -> None:
        self._inputs = inputs
        self._options = options
        self._work = work
        self._resource_folder = work / "resources"
        self._console = console
        #: What was stripped from the libraries, if `--symbols` asks for it.
        self.symbols: Files = {}

    def jobs(self, languages: Sequence[Language]) -> dict[Language, Job]:
        """One job for each language."""
        inputs, options = self._inputs, self._options
        builders = [each for each in languages if each.builds_runtime]
        for platform in inputs.platforms:
            compiled = bool(inputs.sources) and platform.target not in inputs.built
            platform.require_tools(module=compiled, plugin=options.minimal, runtime=bool(builders))
            if options.standalone:
                renaming.require_tools(platform.target)
        requirements.require_same_form(options.requires, standalone=options.standalone)
        extra = {
            each: extras.read(folder for language, folder in options.extra if language is each)
            for each in languages
        }
        notices, metadata = _read_notices(options.notices), _read_metadata(options)
        data, models = self._resources()
        loaded = () if inputs.model else inputs.platforms
        libraries = dict(zip(loaded, parallel.each(self._library, loaded), strict=True))
        module = self._describe(libraries, self._resource_folder if data else None)
        metadata = replace(metadata, description=metadata.description or _summary(module))
        required = requirements.read(options.requires, module)
        packages = name_packages(module, options.names, str(metadata.version), required)
        require_importable(packages, languages)
        payload = packages[languages[0].name].payload
        name = Path(payload).stem if inputs.model else Path(payload).stem.removeprefix("lib")
        config = onnx.select(models) if options.minimal else None
        has_own_plugin = bool(models) and (options.minimal or options.standalone)
        private = {
            each: PrivateRuntime.of(packages[each.name], each.name)
            for each in languages
            if options.standalone
        }

        def libraries_of(platform: Platform) -> Files:
            library = platform.target.library
            files = self._bundle(libraries[platform], library(name)) if libraries else {}
            if has_own_plugin:
                # Every package's native files may share one folder in an application.
                files[library(f"{name}_onnx")] = (
                    platform.minimal_plugin(config, self._console)
                    if config
                    else platform.plugin(self._console)[library("ferrule_onnx")]
                )
            return files

        def described(package: Package) -> Package:
            package = resources.added_to(package, data)
            package = replace(package, load_options=options.load_options, chosen=options.chosen)
            own = replace(package, plugin=f"lib{name}_onnx.so", shared_plugins=())
            return own if has_own_plugin else package

        natives = Natives.build(inputs.platforms, libraries_of)
        natives = replace(natives, notices=_merged(natives.notices, notices, metadata))
        stored = {payload: onnx.self_contained(inputs.model)} if inputs.model else data
        runtime, operators = Natives(), {}
        if builders:
            runtime = Natives.build(inputs.platforms, lambda each: each.runtime(self._console))
            operators = self._operator_jobs(builders) if models and not has_own_plugin else {}
        shared = (metadata, inputs.platforms, natives, stored, runtime)

        def job(language: Language) -> Job:
            package = described(packages[language.name])
            sources = encode(language.generate(package))
            made = Job(package, sources, *shared, operators.get(language), options.chosen)
            made = replace(made, project=lambda: snapshot.take(inputs, options))
            return replace(made, private=private.get(language), extra=extra[language])

        return {each: job(each) for each in languages}

    def _resources(self) -> tuple[Files, list[Path]]:
        """The resources, which it also writes out for the module to load, and every model."""
        model, options = self._inputs.model, self._options
        data = resources.gather(options.resources, list(self._inputs.built.values()))
        if model and data:
            raise UserError("--resource needs a module, whose code reads the files")
        if options.load_options and not model:
            raise UserError("load options apply only to an .onnx file as the input")
        write_tree(self._resource_folder, data)
        models = [self._resource_folder / name for name in resources.models_among(data)]
        if options.minimal and not (model or models):
            raise UserError("--minimal applies only to an .onnx file, as the input or a resource")
        return data, [model] if model else models

    def _library(self, platform: Platform) -> Path:
        target, sources = platform.target, self._inputs.sources
        if target in self._inputs.built:
            return self._inputs.built[target]
        path = self._work / target.name / target.library(sources[0].stem)
        # gdb reads only Linux's, and a stand-in is not packed.
        symbols = self._options.symbols and target.system == "linux"
        symbols = symbols and platform in self._inputs.platforms
        built = compiler.build_module(
            sources, self._options.build, self._console, platform.toolchain, symbols=symbols
        )
        write_tree(path.parent, {path.name: built})
        return path

    def _describe(self, libraries: Mapping[Platform, Path], folder: Path | None) -> d.Module:
        """The signature, from what loads here and from every saved one."""
        inputs, host = self._inputs, host_target()
        if inputs.model:
            return probe.describe(inputs.model, options=self._options.load_options)
        loadable = next((path for each, path in libraries.items() if each.target == host), None)
        if not (loadable or inputs.signatures):
            loadable = self._stand_in(host)
        found = {str(path): probe.describe(path) for path in inputs.signatures}
        if loadable:
            origin = str(inputs.built.get(host, "the sources"))
            try:
                found = {origin: probe.describe(loadable, resources=folder), **found}
            except UserError as error:
                # The scratch folder is gone by the time that anyone reads this.
                message = str(error).replace(f"{self._work / host.name}{os.sep}", "")
                raise UserError(message) from None
        for origin, module in found.items():
            if module.is_model:
                raise UserError(
                    f"{origin} calls itself a model, but only an .onnx file packs as one"
                )
            probe.require_prototypes(module, origin)
        for target, path in inputs.built.items():
            if target != host:
                self._console.note(
                    f"{path} cannot load here, so its wrapper will check it on {target.name}"
                )
        return agreed(found)

    def _stand_in(self, host: Target) -> Path:
        """A build for this machine, which is only loaded."""
        advice = (
            f"pack needs a signature, and can load only a module for {host.name}. Give one, or add "
            "the output of `ferrule inspect MODULE --json` from where the module loads as an input"
        )
        if not self._inputs.sources:
            raise UserError(advice)
        self._console.note(f"Building for {host.name} too, to read the signature")
        try:
            return self._library(Platform(host, uses_zig=True))
        except UserError as error:
            raise UserError(f"{error}\n{advice}") from None

    def _bundle(self, path: Path, name: str) -> Files:
        folders = self._options.build.library_dirs
        files, symbols = bundling.bundle(path, name, folders)
        self.symbols |= symbols if self._options.symbols else {}
        if path in self._inputs.built.values() and (why := cxx_runtime.warning_for(path, folders)):
            self._console.note(why)
        for each, data in sorted(files.items()):
            if each != name:
                self._console.note(f"Bundling {each}; add its licence with --notice")
            if binaries.read(data).has_symbols:
                self._console.note(f"{each} keeps its debug symbols; strip it where it is built")
        return files

    def _operator_jobs(self, languages: Sequence[Language]) -> dict[Language, Job]:
        platforms = self._inputs.platforms
        module = onnx.operators(installation.part(f"lib/{host_target().library('ferrule_onnx')}"))
        metadata = runtime_metadata("Ferrule's ONNX plug-in, and its operators as functions.")
        natives = Natives.build(platforms, lambda each: each.plugin(self._console))

        def job(language: Language) -> Job:
            package = name_operators(module, language, installation.version())
            return Job(package, encode(language.generate(package)), metadata, platforms, natives)

        return {each: job(each) for each in languages}


def _read_metadata(options: settings.Settings) -> Metadata:
    readme, terms = (
        settings.read_text(each) if each else "" for each in (options.readme, options.license_file)
    )
    return replace(options.metadata, readme=readme, license_text=terms)


def _read_notices(paths: Sequence[Path]) -> list[tuple[str, bytes]]:
    for path in paths:
        require_file(path)
    return [(resources.portable_name(path), path.read_bytes()) for path in paths]


def _merged(notices: Files, more: Sequence[tuple[str, bytes]], metadata: Metadata) -> Files:
    """Many projects call the file LICENSE, so later ones are numbered. A package's own is first."""
    notices = dict(notices)
    for name, data in more:
        chosen, number = name, 1
        while chosen.casefold() in map(str.casefold, notices | licenses.files(metadata)):
            number += 1
            chosen = f"{number}-{name}"
        notices[chosen] = data
    return notices


def _summary(module: d.Module) -> str:
    first_paragraph = settings.one_line(module.doc.strip().partition("\n\n")[0])
    kind = "model" if module.is_model else "module"
    # A registry demands a description.
    return first_paragraph or settings.one_line(f"Typed wrappers for the {kind} {module.name}.")
