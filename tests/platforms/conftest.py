"""Builds for each target with Zig, and runs the result: Arm under qemu-user, Windows under Wine."""

import functools
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ferrule
import numpy as np
import pytest
from ferrule_generator.native import compiler, libraries
from ferrule_generator.native.targets import TARGETS
from ferrule_generator.native.toolchains import Zig
from ferrule_generator.support import installation
from ferrule_generator.support.cache import cached
from ferrule_generator.support.console import SilentConsole
from ferrule_generator.support.files import read_tree

HERE = Path(__file__).parent
RUNNERS = {
    "linux-x64": [],
    "linux-arm64": ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"],
    "linux-musl-x64": [],
    "win-x64": ["wine"],
}


def run_as(target, command, folder, env=None):
    """Gives the output of a program for a target, and checks its status."""
    env = {
        **os.environ,
        "LC_ALL": "C.UTF-8",
        "PYTHONPATH": "",
        "WINEPREFIX": str(Path(os.environ.get("FERRULE_CACHE", folder.parent)).absolute() / "wine"),
        "WINEDEBUG": "-all",
        # Wine would offer to download a .NET runtime and a browser, and debug a crash.
        "WINEDLLOVERRIDES": "mscoree,mshtml,winedbg.exe=",
        **(env or {}),
    }
    # Under Wine, Python starts only with pipes. They close a moment after Wine's last program ends.
    streams = {"input": "", "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    command = [*RUNNERS[target], *command]
    done = subprocess.run(command, cwd=folder, env=env, timeout=1200, errors="replace", **streams)
    assert done.returncode == 0, done.stdout[-4000:]
    return done.stdout


@pytest.fixture(scope="session")
def run_on():
    """`run_as`."""
    return run_as


class Machine:
    """A folder, with a name that no code page has, of programs and libraries for one target."""

    def __init__(self, name, root):
        self.target = TARGETS[name]
        self.zig = Zig(self.target)
        self.folder = root / f"{name} größe 模型"
        self.folder.mkdir()
        self.runtime = self.path("ferrule")
        self.runtime.write_bytes(libraries.runtime(self.zig))

    def path(self, name):
        return self.folder / self.target.library(name)

    def objects(self, sources, *flags):
        headers = read_tree(installation.part("include"))

        def compile_one(source):
            output = self.folder / f"{source.parent.name}-{source.stem}.o"
            standard = "-std=c++17" if source.suffix == ".cpp" else "-std=gnu11"
            options = [standard, "-O0", *flags, f"-I{installation.part('include')}"]

            def build():
                self.zig.compile([*options, "-c", source, "-o", output], f"{source} failed")
                return {"object": output.read_bytes()}

            texts = {path.name: path.read_bytes() for path in (source, *source.parent.glob("*.h*"))}
            inputs = [*self.zig.identity, *options, headers, texts]
            output.write_bytes(cached("test", inputs, build)["object"])
            return output

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            return list(pool.map(compile_one, sources))

    def link(self, path, *arguments):
        # With other flags than Toolchain.link's, Zig would build its runtimes a second time.
        flags = ["-O2", "-s", "-fPIC", *arguments, "-o", path]
        self.zig.run([*self.zig.driver("C++"), *flags], "linking failed")
        return path

    def module(self, name, sources, *flags, libraries=()):
        options = compiler.BuildOptions(flags=tuple(map(str, libraries)))
        compiled = self.objects(sources, *flags)
        # Windows and macOS record the first object's name in the library.
        compiled[0] = compiled[0].replace(self.folder / f"{name}.o")
        self.path(name).write_bytes(
            compiler.build_module(compiled, options, SilentConsole(), self.zig)
        )
        return self.path(name)

    def library(self, name, sources, *flags):
        """A plain shared library, which exports all its functions."""
        path = self.path(name)
        named = [f"-Wl,-soname,{path.name}"] if self.target.system == "linux" else []
        compiled = self.objects(sources, "-fvisibility=default", *flags)
        return self.link(path, "-shared", *compiled, *named)

    def program(self, name, sources):
        path = self.folder / (f"{name}.exe" if self.target.system == "win" else name)
        found = ["-Wl,-rpath,$ORIGIN"] if self.target.system == "linux" else []
        return self.link(path, *self.objects(sources), self.runtime, *found)

    def run(self, program):
        return run_as(self.target.name, [program], self.folder, {"FERRULE_FIXTURES": "."})

    @functools.cached_property
    def plugin(self):
        self.path("ferrule_onnx").write_bytes(libraries.plugin(self.zig))
        return self.path("ferrule_onnx")

    @functools.cached_property
    def driver(self):
        return self.program("driver", [HERE / "driver.c"])

    def perform(self, *jobs):
        """Has driver.c do the jobs, and gives for each its result or "kind: message"."""
        np.save(self.folder / "jobs.npy", np.frombuffer(ferrule.serialize(list(jobs)), np.uint8))
        self.run(self.driver)
        return ferrule.deserialize(np.load(self.folder / "results.npy").tobytes())


@pytest.fixture(scope="session")
def machines(tmp_path_factory):
    root = tmp_path_factory.mktemp("platforms")
    return functools.cache(lambda name: Machine(name, root))


@pytest.fixture(params=TARGETS)
def built(request, machines):
    """Each target."""
    return machines(request.param)


@pytest.fixture(params=RUNNERS)
def machine(request, machines):
    """Each target that can be run here."""
    return machines(request.param)
