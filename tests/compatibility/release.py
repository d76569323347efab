"""Builds and runs what was frozen at a release, against the current build."""

import functools
import hashlib
import os
import shutil
import sys

from current import HERE, JAVA, PREFIX, run, save_model

RELEASES = HERE / "releases"
TARGET = "linux-x64"
LINK = (f"-L{PREFIX / 'lib'}", "-lferrule", f"-Wl,-rpath,{PREFIX / 'lib'}")


def releases():
    """Their folders, oldest first."""
    folders = (each for each in RELEASES.iterdir() if each.is_dir())
    return sorted(folders, key=lambda each: [int(part) for part in each.name.split(".")])


def _place(source, folder):
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, folder)


class Release:
    """Works in `folder`, where each program finds the module, the model and the samples.

    It lays packages out by hand, since their layout is among the things that must keep working.
    """

    def __init__(self, frozen, build, folder):
        self.frozen, self.build, self.folder = frozen, build, folder
        self.programs = frozen / "programs"
        self.model, self.library = folder / "affine.onnx", folder / "libsampler.so"
        save_model((self.programs / "affine.txt").read_text(encoding="utf-8"), self.model)
        for sample in frozen.glob("samples/*.hex"):
            (folder / f"{sample.stem}.bin").write_bytes(bytes.fromhex(sample.read_text()))

        # Of the current headers, only DLPack's may be found.
        shutil.copytree(PREFIX / "include/dlpack", folder / "include/dlpack")
        self._includes = (f"-I{frozen / 'include'}", f"-I{folder / 'include'}")
        options = ["-std=c++17", "-shared", "-fPIC", "-fvisibility=hidden", *self._includes]
        options += [f"-Wl,--version-script={frozen / 'include/module.map'}"]
        run("c++", *options, self.programs / "sampler.cpp", *LINK, "-o", self.library)
        _place(self.model, folder / "libsampler.so.resources")

    def c(self):
        source, program = self.programs / "client.c", self.folder / "client"
        run("cc", "-std=c99", *self._includes, source, *LINK, "-o", program)
        return run(program, cwd=self.folder)

    def python(self, *arguments):
        site = self.folder / "site"
        shutil.copytree(self.frozen / "wrappers/python", site, dirs_exist_ok=True)
        _place(self.library, site / "sampler")
        _place(self.model, site / "sampler/libsampler.so.resources")
        _place(self.model, site / "affine")
        program = [sys.executable, self.programs / "consumer.py", *arguments]
        return run(*program, cwd=self.folder, env={**os.environ, "PYTHONPATH": str(site)})

    @functools.cached_property
    def _class_path(self):
        classes = self.folder / "classes"
        for file, folder in (
            (self.library, classes / "sampler/native" / TARGET),
            (self.model, classes / "sampler/native/resources"),
            (self.model, classes / "affine/native/resources"),
        ):
            _place(file, folder)
            data = file.read_bytes()
            entry = f"{hashlib.sha256(data).hexdigest()} {len(data)} {file.name}"
            folder.with_suffix(".list").write_text(f"ferrule-files 1\n{entry}\n")
        sources = [self.programs / "Consumer.java", *self.frozen.glob("wrappers/java/**/*.java")]
        return self.build.compile_java(sources, classes)

    def java(self, *arguments):
        cache = f"-Dferrule.cacheDir={self.folder / 'extracted'}"
        return run(*JAVA, cache, "-cp", self._class_path, "Consumer", *arguments, cwd=self.folder)

    def csharp(self):
        home = shutil.copytree(self.build.application, self.folder / "application")
        _place(self.library, home / "runtimes" / TARGET / "native")
        _place(self.model, home / "Consumer.resources")
        sources = [self.programs / "Consumer.cs", *self.frozen.glob("wrappers/csharp/**/*.cs")]
        program = self.build.compile_csharp(sources, home / "Consumer.dll")
        return run("dotnet", program, cwd=self.folder)
