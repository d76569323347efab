"""A NuGet folder feed. The SDK only compiles: nothing is restored from a feed."""

from __future__ import annotations

import json
import os
import re
import urllib.parse
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from ...native.natives import Layout, Natives
from ...native.platforms import Platform
from ...packaging.job import Job, Metadata, Output, Request, runtime_metadata
from ...packaging.standalone import PrivateRuntime
from ...support import installation, tools
from ...support.archive import element, write_xml, write_zip
from ...support.cache import cached
from ...support.console import Console
from ...support.errors import UserError
from ...support.files import Files, encode, read_tree, scratch, under, write_tree
from ...support.versions import Version
from ...wrapping.package import Package
from . import nuspec, reference_pack, relocation, revisions
from .wrapper import generate, package_files

_OLDEST_SDK = 8
_ADVICE = f"install .NET SDK {_OLDEST_SDK} or later, and put it on the PATH or in DOTNET_ROOT"
_QUIET = {
    "DOTNET_CLI_TELEMETRY_OPTOUT": "1",
    "DOTNET_NOLOGO": "1",
    "DOTNET_GENERATE_ASPNET_CERTIFICATE": "false",
    "DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE": "true",
    "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1",
}
#: The largest part of an assembly's version.
_MAX_ASSEMBLY_NUMBER = 65534
_LAYOUT = Layout("runtimes/{}/native", "licenses")


@dataclass(frozen=True)
class _Package:
    id: str
    metadata: Metadata
    files: Files
    natives: Natives
    dependency: _Package | None
    #: Other modules' packages, which are packed by themselves.
    requires: tuple[Package, ...] = ()

    @property
    def file_name(self) -> str:
        return f"{self.id}.{self.metadata.version}.nupkg"

    @property
    def closure(self) -> list[_Package]:
        return [self, *(self.dependency.closure if self.dependency else [])]

    @property
    def framework(self) -> str:
        return next(name.split("/")[1] for name in self.files if name.startswith("lib/"))


def missing_toolchain(platforms: tuple[Platform, ...]) -> str | None:
    """The .NET SDK."""
    try:
        _Sdk.find()
    except UserError as error:
        return str(error)
    return None


def prepare(request: Request, console: Console) -> None:
    """Gets the reference pack for net8.0, if the author has a feed for that."""
    sdk, source = _Sdk.find(), request.chosen.get("--nuget-source")
    reference_pack.fetch(sdk.dotnet, _QUIET, sdk.root, source, console)


def build(job: Job, folder: Path, console: Console) -> Output:
    """Makes the module's package and those that it depends on."""
    sdk = _Sdk.find()
    job = _with_own_library_names(job)
    runtime = _runtime(sdk, job.runtime, console, job.private)
    dependency = None if job.private else _merged(runtime, job, folder)
    if operators := job.operators:

        def build_operators() -> Files:
            with console.step("Building Ferrule.Onnx, once"):
                return _wrapper_assembly(sdk, operators, runtime)

        inputs = (sdk.identity, operators.sources, runtime.files, _projects())
        plugin = _package(operators, cached("Ferrule.Onnx", inputs, build_operators), dependency)
        dependency = _merged(plugin, job, folder)
    with console.step("Packing for C#"):
        own = encode(package_files(job.package, runtime.framework))
        own |= under("resources", job.resources)
        package = _package(job, _wrapper_assembly(sdk, job, runtime) | own, dependency)
        if job.private:
            package = _standalone(job.private, package, runtime)
        files = {each.file_name: _nupkg(each) for each in package.closure}
    return Output(files, f"{package.id} {package.metadata.version}, for {package.framework}")


def _merged(package: _Package, job: Job, folder: Path) -> _Package:
    """One of Ferrule's own packages, with what the folder's copy has, and its revision."""
    version = package.metadata.version
    natives = package.natives.keeping(revisions.latest(folder, package.id, version), _LAYOUT)
    if natives.libraries != package.natives.libraries or any(e.uses_zig for e in job.platforms):
        version = revisions.revised(version, revisions.revision_of(natives))
    return replace(package, natives=natives, metadata=replace(package.metadata, version=version))


def _standalone(private: PrivateRuntime, package: _Package, runtime: _Package) -> _Package:
    if private.is_inside:
        natives = package.natives.beside(runtime.natives)
        package = replace(package, files=package.files | runtime.files, natives=natives)
    # One assembly serves every system, and imports each function by its one name.
    renaming = replace(private.renaming, suffix="")
    return replace(package, natives=renaming.of_natives(package.natives))


def _with_own_library_names(job: Job) -> Job:
    """Puts the package's id in its libraries' names, unless they already tell it.

    An application keeps every package's libraries in one folder.
    """
    package = job.package
    name = PurePosixPath(package.payload).stem
    name = name if package.module.is_model else name.removeprefix("lib")
    if name.replace("_", "") == package.distribution.lower():
        return job

    def renamed(file: str) -> str:
        own = re.fullmatch(rf"lib{re.escape(name)}((?:_onnx)?\.(?:so|dll|dylib))", file)
        return f"lib{name}-{package.distribution.lower()}{own[1]}" if own else file

    plugin = package.plugin and renamed(package.plugin)
    package = replace(package, payload=renamed(package.payload), plugin=plugin)
    libraries = {
        target: {renamed(file): data for file, data in files.items()}
        for target, files in job.natives.libraries.items()
    }
    natives = replace(job.natives, libraries=libraries)
    return replace(job, package=package, sources=encode(generate(package)), natives=natives)


@dataclass(frozen=True)
class _Sdk:
    dotnet: Path
    root: Path
    #: The reference pack for net8.0.
    pack: Path | None
    #: The SDK and that pack, which between them decide the framework.
    identity: str

    @classmethod
    def find(cls) -> _Sdk:
        dotnet = tools.find("dotnet") or tools.find("dotnet", os.environ.get("DOTNET_ROOT"))
        if not dotnet:
            raise UserError(f"no dotnet was found; {_ADVICE}")
        listing = tools.run([dotnet, "--list-sdks"], f"{dotnet} failed", env=_QUIET)
        sdks = [line.rstrip("]").split(" [", 1) for line in listing.splitlines() if " [" in line]
        if not sdks or int(sdks[-1][0].partition(".")[0]) < _OLDEST_SDK:
            raise UserError(f"{dotnet} has no SDK that is new enough; {_ADVICE}")
        version, folder = sdks[-1]
        pack = reference_pack.find(root := Path(folder).parent)
        return cls(dotnet, root, pack, f"{version} {pack and pack.name}")

    def compile(self, project: str, name: str, files: Files, **properties: str) -> Files:
        """Builds one of the installed projects, and gives the `lib` folder of its package."""
        with scratch() as work:
            # An empty global.json keeps one in a parent folder from choosing the SDK.
            write_tree(work, {**_projects(), **files, "global.json": b"{}"})
            command = [
                *(str(self.dotnet), "build", f"{project}/{project}.csproj"),
                *(
                    "-c",
                    "Release",
                    "-p:OutDir=../out/",
                    "-v:q",
                    "-clp:NoSummary",
                    "-noAutoResponse",
                ),
                "--disable-build-servers",
                "-p:ImportDirectoryBuildProps=false",
                "-p:ImportDirectoryBuildTargets=false",
            ]
            # As variables, properties need no escaping.
            env = {**_QUIET, **properties, "FerruleAssembly": str(work / "Ferrule.dll")}
            if self.pack:
                (work / "packs" / reference_pack.NAME).mkdir(parents=True)
                (work / "packs" / reference_pack.NAME / self.pack.name).symlink_to(self.pack)
                env["NetCoreTargetingPackRoot"] = str(work / "packs")
            tools.run(command, "dotnet build failed", cwd=work, env=env)
            out = read_tree(work / "out")
        target = json.loads(out[f"{name}.deps.json"])["runtimeTarget"]["name"]
        framework = "net" + target.partition("Version=v")[2]
        return under(
            f"lib/{framework}", {each: out[each] for each in (f"{name}.dll", f"{name}.xml")}
        )


def _projects() -> Files:
    return read_tree(installation.part("share/ferrule/.csharp"))


def _runtime(
    sdk: _Sdk, natives: Natives, console: Console, private: PrivateRuntime | None
) -> _Package:
    name = relocation.assembly(private) if private else "Ferrule"
    sources = relocation.runtime(private, _projects()) if private else _projects()

    def build_assembly() -> Files:
        with console.step("Building the C# runtime, once"):
            return sdk.compile("Ferrule", name, sources, AssemblyName=name)

    files = cached("Ferrule", [sdk.identity, name, sources], build_assembly)
    return _Package(name, runtime_metadata("Ferrule's runtime for .NET."), files, natives, None)


def _wrapper_assembly(sdk: _Sdk, job: Job, runtime: _Package) -> Files:
    folder = f"lib/{runtime.framework}"
    references = {"Ferrule.dll": runtime.files[f"{folder}/{runtime.id}.dll"]}

    def assembly(package: Package, sources: Files) -> Files:
        sources = relocation.relocated(job.private, sources) if job.private else sources
        numbers = (min(n, _MAX_ASSEMBLY_NUMBER) for n in Version.parse(package.version).release)
        return sdk.compile(
            "Wrapper",
            package.distribution,
            under("Wrapper", sources) | references,
            FerruleWrapperName=package.distribution,
            FerruleWrapperVersion=".".join(map(str, numbers)),
        )

    for other in job.package.requires:
        name = f"{other.distribution}.dll"
        references[f"required/{name}"] = assembly(other, encode(generate(other)))[
            f"{folder}/{name}"
        ]
    extra = under("Extra", relocation.sources_among(job.extra))
    return assembly(job.package, job.sources | extra)


def _package(job: Job, files: Files, dependency: _Package | None) -> _Package:
    return _Package(
        job.package.distribution, job.metadata, files, job.natives, dependency, job.package.requires
    )


def _nupkg(package: _Package) -> bytes:
    # Entries are named by URIs.
    contents = package.files | package.natives.placed(_LAYOUT)
    contents |= nuspec.named_files(package.metadata)
    files = {urllib.parse.quote(name): data for name, data in contents.items()}
    own = f"{package.id}.nuspec"
    schemas = "http://schemas.openxmlformats.org/package/2006"
    manifest = element(
        "Relationship",
        Type="http://schemas.microsoft.com/packaging/2010/07/manifest",
        Target=f"/{own}",
        Id="manifest",
    )
    content_types = [
        element(
            "Default",
            Extension="rels",
            ContentType="application/vnd.openxmlformats-package.relationships+xml",
        ),
        *(
            element("Override", PartName=f"/{name}", ContentType="application/octet-stream")
            for name in (own, *sorted(files))
        ),
    ]
    head = {
        "_rels/.rels": element("Relationships", [manifest], xmlns=f"{schemas}/relationships"),
        "[Content_Types].xml": element("Types", content_types, xmlns=f"{schemas}/content-types"),
    }
    documents = {name: write_xml(root) for name, root in head.items()}
    return write_zip({own: _nuspec(package)}, documents, files)


def _nuspec(package: _Package) -> bytes:
    needed = [(each.id, str(each.metadata.version)) for each in package.closure[1:2]]
    needed += [(each.distribution, each.version) for each in package.requires]
    return nuspec.write(package.id, package.metadata, package.framework, needed)
