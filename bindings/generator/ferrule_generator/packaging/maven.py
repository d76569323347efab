"""A Maven file repository, whose artifacts come with their sources and Javadoc."""

from __future__ import annotations

import contextlib
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .. import compiler, installation
from ..console import Console, SilentConsole
from ..errors import UserError
from ..files import Files, read_tree, under
from ..settings import Metadata
from ..versions import Version
from . import natives
from .archive import element, write_xml, write_zip
from .cache import cached
from .jdk import Jdk
from .job import Job, Output, runtime_metadata


@dataclass(frozen=True)
class _Artifact:
    group: str
    name: str
    metadata: Metadata
    #: By what follows the version in each file's name.
    jars: Files
    dependency: _Artifact | None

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
        dependency = builder.plugin(job.operators, dependency)
    with console.step("Packing for Java"):
        artifact = builder.wrapper(job, dependency)
    files: Files = {}
    for each in artifact.closure:
        files |= _repository_files(each, folder)
    return Output(files, f"{job.package.distribution}:{job.metadata.version}")


class _Builder:
    def __init__(self, jdk: Jdk, console: Console) -> None:
        self._jdk = jdk
        self._console = console

    def runtime(self) -> _Artifact:
        arrays = self._own(
            "ferrule-ndarray",
            runtime_metadata("Typed, sliceable n-dimensional arrays in pure Java."),
            _shared_sources("ndarray"),
            {},
            None,
        )
        binaries = {natives.RUNTIME: natives.installed(natives.RUNTIME), **self._jni_library()}
        return self._own(
            "ferrule",
            runtime_metadata("Ferrule's runtime for Java."),
            _shared_sources("runtime"),
            under(f"dev/ferrule/native/{installation.host_target()}", binaries),
            arrays,
        )

    def plugin(self, job: Job, runtime: _Artifact) -> _Artifact:
        return self._own(
            job.package.distribution.partition(":")[2],
            job.metadata,
            job.sources(),
            job.placed_binaries(),
            runtime,
            job.package.namespace,
        )

    def wrapper(self, job: Job, dependency: _Artifact) -> _Artifact:
        group, _, name = job.package.distribution.partition(":")
        jars = self._jars(job.sources(), job.placed_binaries(), dependency, job.package.namespace)
        return _Artifact(group, name, job.metadata, jars, dependency)

    def _own(
        self,
        name: str,
        metadata: Metadata,
        sources: Files,
        binaries: Files,
        dependency: _Artifact | None,
        module_name: str | None = None,
    ) -> _Artifact:
        def build_jars() -> Files:
            with self._console.step(f"Building dev.ferrule:{name}, once"):
                return self._jars(sources, binaries, dependency, module_name)

        below = dependency.jars if dependency else {}
        inputs = (self._jdk.version, sources, binaries, below, installation.notices())
        return _Artifact(
            "dev.ferrule", name, metadata, cached(name, inputs, build_jars), dependency
        )

    def _jars(
        self,
        sources: Files,
        binaries: Files,
        dependency: _Artifact | None,
        module_name: str | None,
    ) -> Files:
        """`module_name` is for sources that have no module-info.java."""
        manifest = {"Automatic-Module-Name": module_name} if module_name else {}
        class_path = [each.jars[".jar"] for each in dependency.closure] if dependency else []
        notices = under("META-INF/licenses", installation.notices() if binaries else {})
        classes = self._jdk.compile(sources, class_path)
        return {
            ".jar": write_zip(_manifest(manifest), notices, classes, binaries),
            "-sources.jar": write_zip(_manifest({}), sources),
            "-javadoc.jar": write_zip(_manifest({}), self._jdk.document(sources, class_path)),
        }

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


def _manifest(attributes: dict[str, str]) -> Files:
    text = ""
    for key, value in {"Manifest-Version": "1.0", **attributes}.items():
        line = f"{key}: {value}"
        # A line holds 72 bytes, and continues after a space.
        text += "\r\n ".join(line[i : i + 69] for i in range(0, len(line), 69)) + "\r\n"
    return {"META-INF/MANIFEST.MF": f"{text}\r\n".encode()}


def _repository_files(artifact: _Artifact, repository: Path) -> Files:
    folder = f"{artifact.group.replace('.', '/')}/{artifact.name}"
    version = artifact.metadata.version
    stem = f"{folder}/{version}/{artifact.name}-{version}"
    files = {stem + suffix: jar for suffix, jar in artifact.jars.items()}
    files[f"{stem}.pom"] = _pom(artifact)
    files[f"{folder}/maven-metadata.xml"] = _index(artifact, _versions(repository / folder))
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
