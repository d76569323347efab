"""What the tests take from the Debian mirror that apt uses. It is kept in the cache."""

import functools
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

# Debian 12's hnswlib has no filters, and conda-forge's has no headers.
LIBRARY_SUITE = "trixie"
LIBRARIES = ["libeigen3-dev", "libhnswlib-dev", "libutf8proc-dev", "libutf8proc3"]
# The tests link these where they are installed. The linter needs only their headers, and an
# omp.h that Clang can read.
LINTED = ["libceres-dev", "libfaiss-dev", "libgflags-dev", "libgoogle-glog-dev", "libomp-19-dev"]


def _run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    if done.returncode:
        raise RuntimeError(f"{command[0]} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


@functools.cache
def _archive():
    """The mirror's address and this system's release, or None if apt knows no Debian mirror."""
    if not shutil.which("apt-get"):
        return None
    query = ["Identifier: Packages", "Label: Debian", "--format", "$(REPO_URI) $(CODENAME)"]
    rows = [line.split() for line in _run("apt-get", "indextargets", *query).splitlines()]
    return next((row for row in rows if "-" not in row[1]), None)


def _cached(name, make):
    """The file or folder that `make` gives from an empty folder, made once."""
    cache = Path(os.environ["FERRULE_CACHE"], "debian")
    if not (cache / name).exists():
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as folder:
            made = make(Path(folder))
            if not (cache / name).exists():
                made.rename(cache / name)
    return cache / name


def _extract(folder):
    for package in folder.glob("*.deb"):
        _run("dpkg", "--extract", package, folder / "files")
    return folder / "files"


def _unpack(folder, suite, packages, architecture=None):
    (folder / "lists/partial").mkdir(parents=True)
    (folder / "sources.list").write_text(f"deb {_archive()[0]} {suite} main\n")
    settings = {
        "Dir::Etc::SourceList": folder / "sources.list",
        "Dir::Etc::SourceParts": "-",
        "Dir::State::Lists": folder / "lists",
        "Dir::Cache": folder,
        "Acquire::Languages": "none",
    }
    if architecture:
        settings |= {"APT::Architecture": architecture, "APT::Architectures": architecture}
    apt = ["apt-get", *(f"-o{name}={value}" for name, value in settings.items())]
    _run(*apt, "update", "--error-on=any")
    _run(*apt, "download", *packages, cwd=folder)
    return _extract(folder)


def foreign_root(architecture, packages):
    """A folder with just these packages of this release, for another processor."""
    if not _archive():
        raise RuntimeError("apt knows no Debian mirror: this needs Debian, after apt-get update")

    def make(folder):
        root = _unpack(folder, _archive()[1], packages, architecture)
        for link in root.rglob("*"):
            if link.is_symlink() and (target := link.readlink()).is_absolute():
                link.unlink()
                link.symlink_to(os.path.relpath(root / target.relative_to("/"), link.parent))
        return root

    return _cached("-".join([architecture, *packages]), make)


def library_environment():
    """The variables with which a compiler finds Eigen, hnswlib and utf8proc, uninstalled.

    On another system than Debian there are none, and the three must be installed.
    """
    if not _archive():
        print(
            "apt knows no Debian mirror: install Eigen 3.4, hnswlib 0.8 and utf8proc",
            file=sys.stderr,
        )
        return {}
    prefix = _cached(
        "-".join([LIBRARY_SUITE, *LIBRARIES]),
        lambda folder: _unpack(folder, LIBRARY_SUITE, LIBRARIES) / "usr",
    )
    # GCC prefers an installed library to the second folder, but not to its parent.
    libraries = f"{prefix / 'lib'}:{next(prefix.glob('lib/*/libutf8proc.so')).parent}"
    headers = f"{prefix / 'include'}:{prefix / 'include/eigen3'}"
    return {"CPLUS_INCLUDE_PATH": headers, "LIBRARY_PATH": libraries}


def linted_headers():
    """The folders with the headers of Ceres and faiss. Off Debian, those must be installed."""
    if not _archive():
        return []

    def make(folder):
        _run("apt-get", "download", *LINTED, cwd=folder)
        return _extract(folder) / "usr"

    prefix = _cached("-".join([_archive()[1], *LINTED]), make)
    return [prefix / "include", next(prefix.glob("lib/**/omp.h")).parent]


def extract_root(destination, packages):
    """Fills a folder with a minimal system of this release, with these packages. It needs root."""
    if not _archive():
        raise RuntimeError("apt knows no Debian mirror: this needs Debian, after apt-get update")
    mirror, release = _archive()

    def make(folder):
        include = f"--include={','.join(packages)}"
        _run("debootstrap", "--variant=minbase", include, release, folder / "root", mirror)
        _run("tar", "-cf", "root.tar", "--exclude=*.deb", "-C", "root", ".", cwd=folder)
        return folder / "root.tar"

    _run("tar", "-xf", _cached("-".join([release, *packages]) + ".tar", make), "-C", destination)
