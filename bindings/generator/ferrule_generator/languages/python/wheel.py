"""Wheels: the module's for each target, which serve every Python version, and the runtime's."""

from __future__ import annotations

import importlib.metadata
import math
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from ...native import tags
from ...native.platforms import Platform
from ...native.targets import host_target
from ...packaging import licenses, resources
from ...packaging.extras import joined
from ...packaging.job import Job, Metadata, Output, Request, runtime_metadata
from ...packaging.standalone import PrivateRuntime
from ...support import installation, parallel
from ...support.archive import write_zip
from ...support.console import Console
from ...support.errors import UserError
from ...support.files import Files, inside, read_tree, under
from ...support.versions import Version
from . import core_metadata, extension, extras, sdist, standalone
from .annotations import uses_numpy
from .interpreters import OLDEST
from .runtime import Runtime, installed

#: The minor versions of Python 3 that `pack` looks for a runtime for.
_PYTHONS = range(OLDEST, max(15, sys.version_info.minor) + 1)


def missing_toolchain(platforms: tuple[Platform, ...]) -> str | None:
    """Nothing: a wheel needs only this Python."""
    return None


def prepare(request: Request, console: Console) -> None:
    """Fetches the headers of each Python."""
    if request.chosen.get("--sdist") and not request.standalone:
        raise UserError("--sdist needs --standalone")
    _extensions(request, console)


def build(job: Job, folder: Path, console: Console) -> Output:
    """Makes the module's wheels, and the runtime's."""
    if job.private:
        files = _standalone_wheels(job, job.private, console)
        obsolete = tuple(path for name in files for path in _rivals(folder, name))
        source = _sdist(job, folder)
        return Output(
            files | source.files, "\n  ".join([*files, source.summary]), obsolete + source.obsolete
        )
    extensions = _extensions(Request(job.platforms, False, job.chosen), console)
    runtimes = parallel.each(lambda each: Runtime.build(each, console, plugin=True), extensions)
    with console.step("Packing for Python"):
        # A model that has no library of its own is the same everywhere.
        platforms = job.platforms if job.natives.libraries else (None,)
        files = dict(_module_wheel(job, each) for each in platforms)
        shared = parallel.each(_runtime_wheel, runtimes)
        files |= {name: data for name, data in shared if not _is_outdone(folder, name)}
    obsolete = tuple(path for name in files for path in _rivals(folder, name))
    held = {*files, *(path.name for path in folder.glob("*.whl") if path not in obsolete)}
    return Output(files, "\n  ".join([*files, *_lacking(job.platforms, held)]), obsolete)


def _sdist(job: Job, folder: Path) -> Output:
    name = f"{core_metadata.stem(job.package.distribution, job.metadata.version)}.tar.gz"
    wanted, terms = job.chosen.get("--sdist"), job.metadata.license
    reason = "it was not wanted"
    if wanted is None and terms and not licenses.is_open(terms):
        reason = "the licence is not an open one, so it takes --sdist"
    elif wanted is not False:
        try:
            return Output({name: sdist.build(job, job.project(), _requirements(job))}, name)
        except UserError as error:
            if wanted:
                raise UserError(f"cannot write a source archive: {error}") from None
            reason = str(error)
    return Output({}, f"no source archive: {reason}", tuple(folder.glob(name)))


def _standalone_wheels(job: Job, private: PrivateRuntime, console: Console) -> Files:
    if not private.is_inside:
        return dict(_module_wheel(job, each) for each in job.platforms)

    def wheel(built: extension.Extension) -> tuple[str, bytes]:
        runtime = standalone.inner(private, Runtime.build(built, console, plugin=False))
        return _module_wheel(job, built.platform, runtime)

    extensions = _extensions(Request(job.platforms, True, job.chosen), console)
    with console.step("Packing for Python"):
        return dict(parallel.each(wheel, extensions))


def _extensions(request: Request, console: Console) -> list[extension.Extension]:
    """Unless it is asked for more, a shared runtime is the one that is installed here."""
    is_asked = request.standalone or "--python" in request.chosen
    platforms = request.platforms if is_asked else [Platform(host_target(), uses_zig=False)]
    return extension.plan(platforms, request.chosen, console)


def _module_wheel(
    job: Job, platform: Platform | None, runtime: Runtime | None = None
) -> tuple[str, bytes]:
    """`runtime` goes inside it, which ties it to one version of Python."""
    package, libraries, tag = job.package, {}, "any"
    data, python, notices = job.resources, "py3-none", job.natives.notices
    sources = extras.added_to(job.sources, package, job.extra)
    if platform:
        libraries = job.natives.libraries[platform.target]
        if job.private:
            libraries = standalone.libraries(job.private, platform.target, libraries)
            sources = standalone.relocated(job.private, sources)
        libraries = libraries | (runtime.libraries if runtime else {})
        tag = tags.wheel_tag(platform.target, libraries.values(), zig=platform.uses_zig)
        if not package.module.is_model:
            library = Path(package.payload).with_suffix(platform.target.suffix)
            data = under(resources.folder_of(library).name, data)
    if runtime:
        data, notices = data | runtime.portable, runtime.notices | notices
        python = runtime.extension.interpreter.tag
    hook = {
        f"__pyinstaller/{name.replace('ferrule', package.namespace)}": text
        for name, text in read_tree(installation.part("__pyinstaller")).items()
        if name.endswith(".py")
    }
    return _wheel(
        package.distribution,
        job.metadata,
        f"{python}-{tag}",
        joined(under(package.namespace.replace(".", "/"), libraries | data | hook), sources),
        _requirements(job),
        {"entry_points.txt": _hook_entry(package.namespace), **under("licenses", notices)},
    )


def _requirements(job: Job) -> list[tuple[str, str]]:
    required = [] if job.private else [f"ferrule>={installation.version()}"]
    required += (
        f"{e.distribution}>={core_metadata.spelt(Version.parse(e.version))}"
        for e in job.package.requires
    )
    if uses_numpy(job.package):
        required.append("numpy>=1.22")
    return [("Requires-Dist", each) for each in required]


def _hook_entry(package: str) -> bytes:
    return f"[pyinstaller40]\nhook-dirs = {package}.__pyinstaller:hook_dirs\n".encode()


def _lacking(platforms: Iterable[Platform], held: Iterable[str]) -> Iterator[str]:
    """Names the runtime's wheels that a consumer on these platforms would not find."""
    version = re.escape(core_metadata.spelt(Version.parse(installation.version())))
    pattern = re.compile(rf"ferrule-{version}-cp3(\d+)-cp3\1-(.*)\.whl")
    found = {(tags.target_of(m[2]), int(m[1])) for m in map(pattern.fullmatch, held) if m}
    advice = []
    for target in (platform.target for platform in platforms):
        if lacking := [f"3.{minor}" for minor in _PYTHONS if (target, minor) not in found]:
            yield f"lacks the runtime's wheel for {target.name} with Python {', '.join(lacking)}"
            advice = ["to add them, pack with --python"]
    yield from advice


def _runtime_wheel(runtime: Runtime) -> tuple[str, bytes]:
    """All of Ferrule, with its requirements as an extra.

    Only the command needs those, so a consumer installs without an index. The command itself is
    there so that an author loses nothing when pip puts this wheel in place of their own Ferrule.
    """
    platform, interpreter = runtime.extension.platform, runtime.extension.interpreter
    tag = tags.wheel_tag(platform.target, runtime.libraries.values(), zig=platform.uses_zig)
    requirements = map(_optional, importlib.metadata.requires("ferrule") or [])
    metadata = importlib.metadata.metadata("ferrule")
    provided = sorted({installation.EXTRA, *metadata.get_all("Provides-Extra", [])})
    return _wheel(
        "ferrule",
        runtime_metadata(metadata["Summary"]),
        f"{interpreter.tag}-{tag}",
        runtime.portable | runtime.libraries | installed(Path(__file__).parents[2]),
        [
            *(("Provides-Extra", each) for each in provided),
            *(("Requires-Dist", each) for each in requirements),
        ],
        {
            "entry_points.txt": b"[console_scripts]\nferrule = ferrule_generator.cli:main\n"
            + _hook_entry("ferrule"),
            **under("licenses", runtime.notices),
        },
    )


def _optional(requirement: str) -> str:
    name, _, marker = requirement.partition(";")
    if "extra ==" in marker:
        return requirement
    condition = f"({marker.strip()}) and " if marker else ""
    return f'{name.strip()}; {condition}extra == "{installation.EXTRA}"'


def _wheel(
    distribution: str,
    metadata: Metadata,
    tag: str,
    files: Files,
    requirements: list[tuple[str, str]],
    more_info: Files,
) -> tuple[str, bytes]:
    stem = core_metadata.stem(distribution, metadata.version)
    more_info = more_info | under("licenses", licenses.files(metadata))
    notices = inside("licenses", more_info)
    info = under(
        f"{stem}.dist-info",
        {
            "METADATA": core_metadata.write(distribution, metadata, requirements, notices),
            "WHEEL": core_metadata.headers(
                ("Wheel-Version", "1.0"),
                ("Generator", f"ferrule ({installation.version()})"),
                ("Root-Is-Purelib", "true" if tag.endswith("-any") else "false"),
                ("Tag", tag),
            ),
            **more_info,
        },
    )
    record = core_metadata.record(files | info, f"{stem}.dist-info/RECORD")
    return f"{stem}-{tag}.whl", write_zip(files, info, record)


def _rivals(folder: Path, name: str) -> Iterator[Path]:
    """Earlier builds of a wheel under another tag, which pip might prefer where this one fits."""
    head, python, abi, tag = name.removesuffix(".whl").rsplit("-", 3)
    for path in folder.glob(f"{head}-*-*-*.whl"):
        _, *theirs, other = path.stem.rsplit("-", 3)
        same_python = theirs == [python, abi] or "py3" in (python, theirs[0])
        same_target = "any" in (tag, other) or tags.target_of(other) == tags.target_of(tag)
        if path.name != name and same_python and same_target:
            yield path


def _is_outdone(folder: Path, name: str) -> bool:
    """Whether the folder has the runtime's wheel for an older glibc, which others may rely on."""

    def glibc(wheel: str) -> float:
        match = re.search(r"-manylinux_2_(\d+)_", wheel)
        return int(match[1]) if match else math.inf

    return any(glibc(path.name) < glibc(name) for path in _rivals(folder, name))
