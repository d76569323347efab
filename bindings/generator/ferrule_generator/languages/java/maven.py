"""A Maven file repository, whose artifacts come with their sources and Javadoc."""

from __future__ import annotations

import contextlib
import hashlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path

from ...native.natives import Layout, Natives
from ...native.platforms import Platform
from ...packaging import licenses
from ...packaging.extras import joined
from ...packaging.job import Job, Metadata, Output, Request, runtime_metadata
from ...packaging.standalone import PrivateRuntime
from ...support import installation
from ...support.archive import element, read_zip, write_xml, write_zip
from ...support.cache import cached
from ...support.console import Console
from ...support.errors import UserError
from ...support.files import Files, encode, read_tree, under
from ...support.versions import Version
from ...wrapping.package import Package
from . import central, jni, pom, relocation
from .jdk import Jdk
from .signing import Signer
from .wrapper import generate

_GROUP = "dev.ferrule"
#: The first line of a list of files, which has the version of its format.
_LIST_HEADER = "ferrule-files 1"


@dataclass(frozen=True)
class _Artifact:
    group: str
    name: str
    metadata: Metadata
    sources: Files
    dependency: _Artifact | None = None
    #: The Java package whose folder holds the native files.
    package: str = ""
    natives: Natives = field(default_factory=Natives)
    resources: Files = field(default_factory=dict)
    #: classes.jar and javadoc.jar.
    compiled: Files = field(default_factory=dict)
    #: Other modules' packages, which are packed by themselves.
    requires: tuple[Package, ...] = ()
    #: What a standalone artifact uses in place of the shared runtime.
    private: PrivateRuntime | None = None
    #: The libraries of that runtime, if it is inside.
    runtime: Natives = field(default_factory=Natives)

    @property
    def closure(self) -> list[_Artifact]:
        return [self, *(self.dependency.closure if self.dependency else [])]


def missing_toolchain(platforms: tuple[Platform, ...]) -> str | None:
    """A JDK, and the C++ compiler that builds the runtime's JNI library."""
    try:
        jdk = Jdk.find()
        for platform in platforms:
            jni.require_tools(jdk, platform)
    except UserError as error:
        return str(error)
    return None


def prepare(request: Request, console: Console) -> None:
    """Tries the key, which also makes gpg's agent ask for its passphrase now."""
    if signer := Signer.chosen(request.chosen.get("--sign", "none")):
        signer.sign(b"")


def build(job: Job, folder: Path, console: Console) -> Output:
    """Makes the module's artifact and those that it depends on."""
    builder = _Builder(Jdk.find(), console)
    dependency = None if job.private else builder.runtime(job)
    if job.operators:
        dependency = builder.wrapper(job.operators, dependency)
    with console.step("Packing for Java"):
        files: Files = {}
        for artifact in builder.wrapper(job, dependency).closure:
            files |= _repository_files(artifact, folder)
        coordinates = f"{job.package.distribution}:{job.metadata.version}"
        signer = Signer.chosen(job.chosen.get("--sign", "none"))
        signed = central.signed(coordinates, files, signer) if signer else {}
    summary = f"{coordinates}, unsigned" if "--sign" in job.chosen else coordinates
    if signed:
        summary = f"{coordinates}, signed\n  {central.bundle_name(coordinates)}"
    # They vouch for the bytes of an earlier build.
    stale = (folder / name for name in central.additions(coordinates) if name not in signed)
    return Output(files | signed, summary, tuple(filter(Path.exists, stale)))


class _Builder:
    def __init__(self, jdk: Jdk, console: Console) -> None:
        self._jdk = jdk
        self._console = console

    def runtime(self, job: Job) -> _Artifact:
        metadata = runtime_metadata("Typed, sliceable n-dimensional arrays in pure Java.")
        sources = _shared_sources("ndarray")
        arrays = self._compile(_Artifact(_GROUP, "ferrule-ndarray", metadata, sources))
        metadata = runtime_metadata("Ferrule's runtime for Java.")
        sources, natives = _shared_sources("runtime"), self._runtime_libraries(job)
        return self._compile(
            _Artifact(_GROUP, "ferrule", metadata, sources, arrays, _GROUP, natives)
        )

    def _runtime_libraries(self, job: Job) -> Natives:
        def libraries(platform: Platform) -> Files:
            own = jni.build(self._jdk, platform, self._console)
            return job.runtime.libraries[platform.target] | own

        return Natives.build(job.platforms, libraries)

    def wrapper(self, job: Job, dependency: _Artifact | None) -> _Artifact:
        group, _, name = job.package.distribution.partition(":")
        contents = (job.package.namespace, job.natives, job.resources)
        sources = joined(
            relocation.shielded(job.package, job.sources), relocation.placed(job.extra)
        )
        artifact = _Artifact(group, name, job.metadata, sources, dependency, *contents)
        if private := job.private:
            sources = _standalone_sources(private, job.package, sources)
            natives = private.renaming.of_natives(job.natives)
            artifact = replace(artifact, sources=sources, natives=natives, private=private)
            if private.is_inside:
                runtime = private.renaming.of_natives(self._runtime_libraries(job))
                artifact = replace(artifact, runtime=runtime)
        return self._compile(replace(artifact, requires=job.package.requires))

    def _compile(self, artifact: _Artifact) -> _Artifact:
        class_path = [each.compiled["classes.jar"] for each in artifact.closure[1:]]
        for package in artifact.requires:
            sources = encode(generate(package))
            if artifact.private:
                sources = _standalone_sources(artifact.private, package, sources)
            class_path.append(write_zip(self._classes(sources, class_path)))

        def build_jars() -> Files:
            with ThreadPoolExecutor() as pool:
                pages = pool.submit(self._jdk.document, artifact.sources, class_path)
                classes = self._classes(artifact.sources, class_path)
            others = {n: data for n, data in artifact.sources.items() if not n.endswith(".java")}
            return {
                "classes.jar": write_zip(classes, others),
                "javadoc.jar": write_zip(_manifest(None), pages.result()),
            }

        def build_once() -> Files:
            with self._console.step(f"Building {_GROUP}:{artifact.name}, once"):
                return build_jars()

        if artifact.group != _GROUP:
            return replace(artifact, compiled=build_jars())
        inputs = [each.sources for each in artifact.closure]
        return replace(
            artifact, compiled=cached(artifact.name, [self._jdk.version, *inputs], build_once)
        )

    def _classes(self, sources: Files, class_path: Sequence[bytes]) -> Files:
        if class_path or "module-info.java" in sources:
            return self._jdk.compile(sources, class_path)
        # The runtime is inside. Its sealed types span packages, which javac takes only in a module.
        module = {"module-info.java": b"module standalone { requires java.se; }"}
        classes = self._jdk.compile(sources | module, [])
        del classes["module-info.class"]
        return classes


def _shared_sources(name: str) -> Files:
    return read_tree(installation.part(f"share/ferrule/java/{name}"))


def _standalone_sources(private: PrivateRuntime, package: Package, sources: Files) -> Files:
    sources = relocation.relocated(private, sources)
    if package.namespace != private.holder.namespace:
        return sources
    runtime = _shared_sources("ndarray") | _shared_sources("runtime")
    return joined(relocation.runtime(private, runtime), sources)


def _manifest(module_name: str | None) -> Files:
    text = "Manifest-Version: 1.0\r\n"
    if module_name:
        line = f"Automatic-Module-Name: {module_name}"
        # A line holds 72 bytes, and continues after a space.
        text += "\r\n ".join(line[i : i + 69] for i in range(0, len(line), 69)) + "\r\n"
    return {"META-INF/MANIFEST.MF": f"{text}\r\n".encode()}


def _repository_files(artifact: _Artifact, repository: Path) -> Files:
    folder = f"{artifact.group.replace('.', '/')}/{artifact.name}"
    version = artifact.metadata.version
    stem = f"{folder}/{version}/{artifact.name}-{version}"
    classes = read_zip(artifact.compiled["classes.jar"])
    module_name = None if "module-info.java" in artifact.sources else artifact.package
    native_files = _native_files(artifact, repository / f"{stem}.jar")
    native_files |= under("META-INF", licenses.files(artifact.metadata))
    if artifact.private:
        root = relocation.namespace(artifact.private)
        inner = replace(artifact, package=root, natives=artifact.runtime, resources={})
        native_files |= _native_files(inner, repository / f"{stem}.jar")
    files = {
        f"{stem}.jar": write_zip(_manifest(module_name), classes, native_files),
        f"{stem}-sources.jar": write_zip(_manifest(None), artifact.sources),
        f"{stem}-javadoc.jar": artifact.compiled["javadoc.jar"],
        f"{stem}.pom": _pom(artifact),
        f"{folder}/maven-metadata.xml": _index(artifact, _versions(repository / folder)),
    }
    return files | {
        f"{name}.{algorithm}": hashlib.new(algorithm, data, usedforsecurity=False)
        .hexdigest()
        .encode()
        for name, data in files.items()
        for algorithm in ("md5", "sha1")
    }


def _native_files(artifact: _Artifact, earlier: Path) -> Files:
    """What the runtime extracts. A class loader cannot list a folder, so each has a list."""
    root = f"{artifact.package.replace('.', '/')}/native"
    layout = Layout(f"{root}/{{}}", "META-INF/licenses")
    natives = artifact.natives
    if artifact.group == _GROUP:
        natives = natives.keeping(earlier, layout)
    files = natives.placed(layout) | under(f"{root}/resources", artifact.resources)
    folders = {target.name: each for target, each in natives.libraries.items()}
    for folder, contents in {**folders, "resources": artifact.resources}.items():
        if contents:
            lines = (
                f"{hashlib.sha256(data).hexdigest()} {len(data)} {name}\n"
                for name, data in sorted(contents.items())
            )
            files[f"{root}/{folder}.list"] = f"{_LIST_HEADER}\n{''.join(lines)}".encode()
    return files


def _versions(folder: Path) -> list[Version]:
    versions = []
    for path in folder.glob("*/*.pom"):
        with contextlib.suppress(UserError):
            versions.append(Version.parse(path.parent.name))
    return versions


def _index(artifact: _Artifact, earlier: Sequence[Version]) -> bytes:
    versions = sorted({*earlier, artifact.metadata.version}, key=lambda each: each.sort_key)
    versioning = [
        element("latest", str(versions[-1])),
        element("release", str(versions[-1])),
        element("versions", [element("version", str(each)) for each in versions]),
    ]
    names = [element("groupId", artifact.group), element("artifactId", artifact.name)]
    return write_xml(element("metadata", [*names, element("versioning", versioning)]))


def _pom(artifact: _Artifact) -> bytes:
    coordinates = [(e.group, e.name, str(e.metadata.version)) for e in artifact.closure[:2]]
    for package in artifact.requires:
        group, _, name = package.distribution.partition(":")
        coordinates.append((group, name, package.version))
    return pom.write(coordinates[0], artifact.metadata, coordinates[1:])
