"""Builds and runs what was frozen at a release, against the current build."""

import functools
import hashlib
import os
import shutil
import sys
import zipfile

from current import HERE, JAVA, PREFIX, run, save_model

RELEASES = HERE / "releases"
TARGET = "linux-x64"
LINK = (f"-L{PREFIX / 'lib'}", "-lferrule", f"-Wl,-rpath,{PREFIX / 'lib'}")
PACKAGES = {"python": "python/*.whl", "java": "maven/**/*[0-9].jar", "csharp": "nuget/*.nupkg"}


def releases(program=""):
    """Their folders, oldest first. With the name of a program, only those that have it."""
    folders = (each for each in RELEASES.iterdir() if (each / "programs" / program).exists())
    return sorted(folders, key=lambda each: [int(part) for part in each.name.split(".")])


def _place(source, folder):
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, folder)


class Release:
    """Works in `folder`, where each program finds the modules, the model and the samples.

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
        sources = sorted(each for each in self.programs.glob("*.cpp") if each.stem != "client")
        self.libraries = {each.stem: folder / f"lib{each.stem}.so" for each in sources}
        for source in sources:
            run("c++", *options, source, *LINK, "-o", self.libraries[source.stem])
        _place(self.model, folder / "libsampler.so.resources")

    def config(self, name):
        """A config file of the programs', moved to where its paths lead; else an empty one."""
        source, path = self.programs / f"{name}.toml", self.folder / f"{name}.config.toml"
        path.write_bytes(source.read_bytes() if source.exists() else b"")
        return path

    def signature(self, name):
        """The place of a module's saved signature."""
        return self.frozen / "samples" / f"{'signature' if name == 'sampler' else name}.json"

    def c(self):
        return self._client("cc", "-std=c99", self.programs / "client.c")

    def cpp(self):
        return self._client("c++", "-std=c++17", self.programs / "client.cpp")

    def _client(self, *compile):
        program = self.folder / "client"
        run(*compile, *self._includes, *LINK, "-o", program)
        return run(program, cwd=self.folder)

    def python(self, *arguments):
        site = self.folder / "site"
        shutil.copytree(self.frozen / "wrappers/python", site, dirs_exist_ok=True)
        for name, library in self.libraries.items():
            _place(library, site / name)
        _place(self.model, site / "sampler/libsampler.so.resources")
        _place(self.model, site / "affine")
        return self._python(site, "consumer.py", *arguments)

    def _python(self, site, program, *arguments):
        command = [sys.executable, self.programs / program, *arguments]
        return run(*command, cwd=self.folder, env={**os.environ, "PYTHONPATH": str(site)})

    @functools.cached_property
    def _class_path(self):
        classes = self.folder / "classes"
        for file, folder in (
            *((each, classes / name / "native" / TARGET) for name, each in self.libraries.items()),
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
        return self._java(self._class_path, "Consumer", *arguments)

    def _java(self, class_path, *arguments):
        cache = f"-Dferrule.cacheDir={self.folder / 'extracted'}"
        return run(*JAVA, cache, "-cp", class_path, *arguments, cwd=self.folder)

    def csharp(self):
        home = shutil.copytree(self.build.application, self.folder / "application")
        for library in self.libraries.values():
            _place(library, home / "runtimes" / TARGET / "native")
        _place(self.model, home / "Consumer.resources")
        sources = [self.programs / "Consumer.cs", *self.frozen.glob("wrappers/csharp/**/*.cs")]
        program = self.build.compile_csharp(sources, home / "Consumer.dll")
        return run("dotnet", program, cwd=self.folder)

    def standalone(self, language):
        """The package that the current command makes of a frozen module."""
        pattern = f"standalone/{PACKAGES[language]}"
        if not any(self.folder.glob(pattern)):
            self.build.command("pack", "--config", self.config("standalone"), "--lang", language)
        return next(self.folder.glob(pattern))

    def private_runtime(self, language):
        """Where that has its runtime, by a name that the packages which require it link to."""
        with zipfile.ZipFile(self.standalone(language)) as package:
            return "".join(f"{each}\n" for each in package.namelist() if "/libferrule-" in each)

    def standalone_python(self, *arguments):
        site = self.folder / "standalone-site"
        shutil.unpack_archive(self.standalone("python"), site, "zip")
        return self._python(site, "standalone.py", *arguments)

    def standalone_java(self, *arguments):
        return self._java(self.standalone("java"), self.programs / "Standalone.java", *arguments)
