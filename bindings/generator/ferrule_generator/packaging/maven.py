"""A Maven file repository, whose artifacts come with their sources and Javadoc."""

from __future__ import annotations

import contextlib
import hashlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path

from .. import compiler, installation
from ..archive import element, read_zip, write_xml, write_zip
from ..cache import cached
from ..console import Console, SilentConsole
from ..errors import UserError
from ..files import Files, read_tree, under
from ..settings import Metadata
from ..versions import Version
from . import natives
from .jdk import Jdk
from .job import Job, Output, runtime_metadata

_GROUP = "dev.ferrule"


@dataclass(frozen=True)
class _Artifact:
    group: str
    name: str
    metadata: Metadata
    sources: Files
    binaries: Files = field(default_factory=dict)
    dependency: _Artifact | None = None
    #: For sources that have no module-info.java.
    module_name: str | None = None
    #: classes.jar and javadoc.jar.
    compiled: Files = field(default_factory=dict)

    @property
    def closure(self) -> list[_Artifact]:
        return [self, *(self.dependency.closure if self.dependency else [])]


def missing_toolchain() -> str | None:
    """A JDK, and the C++ compiler that builds the runtime's JNI library."""
    try:
        Jdk.find()
    except UserError as error:
        return str(error)
    if not compiler.find_compiler():
        return "no C++ compiler was found for the JNI library; install GCC or Clang, or set CXX"
    return None


def build(job: Job, folder: Path, console: Console) -> Output:
    """Makes the module's artifact and those that it depends on."""
    builder = _Builder(Jdk.find(), console)
    dependency = builder.runtime()
    if job.operators:
        dependency = builder.wrapper(job.operators, dependency)
    with console.step("Packing for Java"):
        files: Files = {}
        for artifact in builder.wrapper(job, dependency).closure:
            files |= _repository_files(artifact, folder)
    return Output(files, f"{job.package.distribution}:{job.metadata.version}")


class _Builder:
    def __init__(self, jdk: Jdk, console: Console) -> None:
        self._jdk = jdk
        self._console = console

    def runtime(self) -> _Artifact:
        metadata = runtime_metadata("Typed, sliceable n-dimensional arrays in pure Java.")
        sources = _shared_sources("ndarray")
        arrays = self._compile(_Artifact(_GROUP, "ferrule-ndarray", metadata, sources))
        binaries = {natives.RUNTIME: natives.installed(natives.RUNTIME), **self._jni_library()}
        runtime = _Artifact(
            _GROUP,
            "ferrule",
            runtime_metadata("Ferrule's runtime for Java."),
            _shared_sources("runtime"),
            under(f"dev/ferrule/native/{installation.host_target()}", binaries),
            arrays,
        )
        return self._compile(runtime)

    def wrapper(self, job: Job, dependency: _Artifact) -> _Artifact:
        group, _, name = job.package.distribution.partition(":")
        sources, binaries = job.sources(), job.placed_binaries()
        return self._compile(
            _Artifact(
                group, name, job.metadata, sources, binaries, dependency, job.package.namespace
            )
        )

    def _compile(self, artifact: _Artifact) -> _Artifact:
        class_path = [each.compiled["classes.jar"] for each in artifact.closure[1:]]

        def build_jars() -> Files:
            with ThreadPoolExecutor() as pool:
                pages = pool.submit(self._jdk.document, artifact.sources, class_path)
                classes = self._jdk.compile(artifact.sources, class_path)
            return {
                "classes.jar": write_zip(classes),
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

    def _jni_library(self) -> Files:
        folder = installation.part("share/ferrule/java/jni")
        options = compiler.BuildOptions(
            include_dirs=self._jdk.include_dirs,
            # Native threads may call back after the class loader has gone.
            flags=("-O2", "-fno-strict-aliasing", "-Wl,-z,nodelete", "-s"),
        )

        def build_library() -> Files:
            sources = sorted(folder.glob("*.cpp"))
            with self._console.step("Building the JNI library, once"):
                library = compiler.build_library(
                    sources, options, SilentConsole(), folder / "exports.map"
                )
            return {"libferrule_jni.so": library}

        return cached("jni", [*compiler.identity(), read_tree(folder)], build_library)


def _shared_sources(name: str) -> Files:
    return read_tree(installation.part(f"share/ferrule/java/{name}"))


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
    notices = under("META-INF/licenses", installation.notices() if artifact.binaries else {})
    classes = read_zip(artifact.compiled["classes.jar"])
    files = {
        f"{stem}.jar": write_zip(
            _manifest(artifact.module_name), notices, classes, artifact.binaries
        ),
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


def _versions(folder: Path) -> list[Version]:
    versions = []
    for pom in folder.glob("*/*.pom"):
        with contextlib.suppress(UserError):
            versions.append(Version.parse(pom.parent.name))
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
    metadata = artifact.metadata
    own, *dependencies = (
        [
            element("groupId", each.group),
            element("artifactId", each.name),
            element("version", str(each.metadata.version)),
        ]
        for each in artifact.closure[:2]
    )
    developers = [element("developer", [element("name", name)]) for name in metadata.authors]
    project = [
        element("modelVersion", "4.0.0"),
        *own,
        element("name", artifact.name),
        element("description", metadata.description),
        element("url", metadata.url),
        element("licenses", [element("license", [element("name", metadata.license)])]),
        element("developers", developers),
        element("dependencies", [element("dependency", each) for each in dependencies]),
    ]
    return write_xml(element("project", project, xmlns="http://maven.apache.org/POM/4.0.0"))
