"""Runs clang-tidy on every C and C++ source, or on those named, with the flags that build it."""

import importlib.util
import json
import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from examples import from_debian

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ["FERRULE_BUILD_DIR"])
SEMANTIC = ("-D", "-I", "-std=", "-m", "-isystem")


def built_flags():
    """The flags that change what the code means. The rest are for the compiler that builds it."""
    flags = {}
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"].replace("-isystem ", "-isystem"))
        flags[Path(entry["file"])] = [word for word in words if word.startswith(SEMANTIC)]
    return flags


def other_flags(source, libraries):
    """For examples, benchmarks, fuzzers and the JNI layer, which are built elsewhere."""
    jdk = Path(shutil.which("javac")).resolve().parents[1] / "include"
    packages = [importlib.util.find_spec(name) for name in ("nanobind", "pybind11", "tvm_ffi")]
    system = [BUILD / "ffi/include", jdk, jdk / "linux", sysconfig.get_path("include"), *libraries]
    system += [Path(package.origin).parent / "include" for package in packages]
    ours = [ROOT / "ffi", ROOT / "core/onnx", BUILD / "core/onnx/generated"]
    standard = "-std=gnu99" if source.suffix == ".c" else "-std=c++20"
    return [standard, *(f"-I{each}" for each in ours), *(f"-isystem{each}" for each in system)]


def main():
    listing = ["git", "ls-files", "*.c", "*.cpp", ":!tests/compatibility/releases"]
    names = sys.argv[1:] or subprocess.check_output(listing, cwd=ROOT, text=True).splitlines()
    known = built_flags()
    libraries = []
    if any("examples/" in name or "faiss" in name for name in names):
        os.environ.update(from_debian.library_environment())
        libraries = from_debian.linted_headers()

    def check(name):
        source = ROOT / name
        command = [
            "clang-tidy",
            "--quiet",
            source,
            "--",
            *(known.get(source) or other_flags(source, libraries)),
        ]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode:
            print(done.stdout or done.stderr, flush=True)
        return done.returncode != 0

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        failures = sum(pool.map(check, names))
    sys.exit(f"{failures} of {len(names)} files have findings" if failures else 0)


if __name__ == "__main__":
    main()
